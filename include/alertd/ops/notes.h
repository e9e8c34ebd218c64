/* What keeps messages back, as `status` and `explain` tell it. */
#pragma once

#include "alertd/delivery/health.h"
#include "alertd/ops/json.h"

enum note_kind {
    NOTE_POSTGRES,
    NOTE_REDIS,
    NOTE_NO_DAEMON,
    NOTE_SCAN_FAILED,
    NOTE_SCAN_OVERDUE,
    NOTE_BRAKE,
    NOTE_CONFIG, /* a rule does not fit its query, or a row's value cannot be read */
    NOTE_CHANNEL_DOWN,
    NOTE_FALLBACK,
    NOTE_DAILY_LIMIT,
    NOTE_DELAY,
    NOTE_QUIET_HOURS,
    NOTE_OUTAGE,   /* open in a daemon's log */
    NOTE_STALL,    /* deliveries have been due for longer than `stall_after` */
    NOTE_STRANDED, /* deliveries wait for a rule, route or channel that no daemon has */
    NOTE_LOSSES,   /* most of a channel's recent messages were refused or reported lost */
};

struct note {
    enum note_kind kind;
    char *name;   /* of the rule or channel that it is about, or NULL */
    wall_time at; /* since when; until when for quiet hours; or 0 */
    char *text;   /* all of it, as an English phrase */
};

/* An array that owns its `struct note *`. */
GPtrArray *notes_new(void);
void note_add(GPtrArray *notes, enum note_kind kind, const char *name, wall_time at,
              const char *format, ...) G_GNUC_PRINTF(5, 6);
void note_problem(GPtrArray *notes, const struct problem *problem);
/* An array of their phrases. */
void put_notes(json_t *object, const char *key, const GPtrArray *notes);
