/* What is wrong with a config, collected so that one run shows it all. */
#pragma once

#include "alertd/config/config.h"

struct problems;

/* Borrows `path`, the config file's. */
struct problems *problems_new(const char *path);
void problems_free(struct problems *problems);
DEFINE_OWNED(problems)

/* Both return false, to allow `return problem(...)`. */
bool problem(struct problems *problems, unsigned line, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* At `place`, which may be in another file; sorted as the config file's `line`. */
bool problem_at(struct problems *problems, unsigned line, struct place place, const char *format,
                ...) G_GNUC_PRINTF(4, 5);

/* True if there are none; else `error` has them all, in the order of their lines. */
bool problems_are_none(struct problems *problems, GError **error);
