#pragma once

#include "alertd/store/source.h"

/* source_scan() for a rule with warn_before. */
struct spool *source_scan_by_time(struct source *source, const struct rule *rule, bool learns,
                                  GError **error);
