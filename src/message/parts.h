/* Words one part of a letter: by the operator's template, or else by the built-in text.
 * The caller frees the results. */
#pragma once

#include "variables.h"
#include "wording.h"

char *part_write(const struct scope *scope, const struct topic *topic, enum part part,
                 GError **error);

/* Who signs it, or NULL. */
char *part_signature(const struct scope *scope, const struct topic *topic);

/* 0 unless it is a digest. */
unsigned part_count_rows(const struct letter_facts *facts);
/* A digest's rows, one a line, with their values escaped. */
char *part_write_rows(const struct scope *scope, const struct topic *topic, enum escape escape,
                      GError **error);

/* As the config names it. */
const char *part_name(enum part part);
