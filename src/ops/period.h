#pragma once

#include "alertd/ops/notes.h"
#include "alertd/ops/ops.h"

/* 0 leaves that end open. */
struct period {
    wall_time since, until;
};

/* Each end is NULL, a duration before now, `today`, `yesterday`, `this month`, `last month`, or a
 * date with or without a time, in the zone of TZ unless it names one. The period stops where
 * `until` begins, unless `ops->includes_until`. */
bool period_read(const struct ops *ops, const char *since, const char *until, struct period *period,
                 GError **error);

/* Adds a note if the period asks for more than `keep_history` keeps. */
void period_note_gap(const struct ops *ops, struct period period, GPtrArray *notes);

/* One time, written in the same way, for the option of that name. */
bool period_read_time(const struct ops *ops, const char *option, const char *typed, wall_time *time,
                      GError **error);
/* How long before a run-out a warning is in time: a day, if `typed` is NULL. */
bool period_read_notice(const char *typed, millis *notice, GError **error);
