/* What `status`, `explain` and the actions have to say: a kind and its values. The catalogue has
 * the words for each kind. */
#pragma once

#include "alertd/delivery/health.h"
#include "alertd/ops/json.h"

enum note_kind {
    NOTE_POSTGRES,
    NOTE_REDIS,
    NOTE_LEDGER_ALONE,
    NOTE_PACES_UNKNOWN,
    NOTE_NO_DAEMON,
    NOTE_NO_LEDGER,
    NOTE_NEVER_RAN,
    NOTE_SOURCE,
    NOTE_SCAN_FAILED,
    NOTE_SCAN_OVERDUE,
    NOTE_NEVER_SCANNED,
    NOTE_CLOCK_SET_BACK,
    NOTE_BRAKE,
    NOTE_BRAKE_RELEASED,
    NOTE_HELD,
    NOTE_CONFIG,
    NOTE_UNREADABLE_ZONE,
    NOTE_PARTIAL_LIST,
    NOTE_CHANNEL_DOWN,
    NOTE_WAITS_FOR_CHANNEL,
    NOTE_CHANNEL_FAILING,
    NOTE_FALLBACK,
    NOTE_DAILY_LIMIT,
    NOTE_DAILY_LIMIT_HOLDS,
    NOTE_DELAY,
    NOTE_QUIET_HOURS,
    NOTE_RECORDS_BEGIN,
    NOTE_CHANNEL_IDLE,
    /* What an action did: */
    NOTE_RETRIED,
    NOTE_RETRIED_IN_DOUBT,
    NOTE_CANCELLED,
    NOTE_CANCELLED_IN_DOUBT,
    NOTE_CANCELLED_REST,
    NOTE_MATCHED,
    NOTE_NONE_MATCHED,
    NOTE_ALL_RETRIED,
    NOTE_ALL_CANCELLED,
    NOTE_IN_BACKGROUND,
    NOTE_RESET,
    NOTE_MUTED,
    NOTE_MUTED_BEFORE,
    NOTE_UNMUTED,
    NOTE_UNMUTED_BEFORE,
    NOTE_RELEASED,
    NOTE_RELEASED_BEFORE,
    NOTE_NOT_HELD,
    NOTE_CLEARED,
    NOTE_NOT_DOWN,
    /* ... and what follows from it: */
    NOTE_GOES_NOW,
    NOTE_GOES_LATER,
    NOTE_DOES_NOT_GO,
    NOTE_JUST_SENT,
    NOTE_SOME_IN_DOUBT,
    NOTE_STILL_MUTED,
    NOTE_KEYS_KEPT,
    NOTE_FORECAST_UNKNOWN,
    /* From note_problem(): */
    NOTE_OUTAGE,
    NOTE_STALL,
    NOTE_STALL_BY_LOAD,
    NOTE_STALL_BY_FAILURES,
    NOTE_STRANDED,
    NOTE_LOSSES,
    NOTE_KINDS,
};

/* The catalogue shows which values a kind has. */
struct note {
    enum note_kind kind;
    const char *name;   /* of the rule, channel, account or delivery that it is about */
    const char *detail; /* as a provider, a server or a row gave it */
    wall_time at;
    int64_t count, limit;
    millis length, age;
    const char *text; /* its line for a terminal, which note_add() fills in */
};

/* An array that owns its `struct note *`. */
GPtrArray *notes_new(void);
/* Copies the note and its text. */
void note_add(GPtrArray *notes, struct note note);
#define NOTE(notes, ...) note_add((notes), (struct note){.kind = __VA_ARGS__})
void note_problem(GPtrArray *notes, const struct problem *problem);
/* An array of their lines. */
void put_notes(json_t *object, const char *key, const GPtrArray *notes);

enum gravity {
    GRAVITY_PLAIN,
    GRAVITY_GOOD,
    GRAVITY_WARY,
    GRAVITY_BAD,
};

/* In English. {name} and the like stand for a note's values, and {one|many} goes by its count. */
struct note_words {
    enum gravity gravity;
    const char *title;  /* for a page */
    const char *line;   /* the facts, for a terminal and a page */
    const char *advice; /* for a page; may be NULL */
};

extern const struct note_words note_catalogue[NOTE_KINDS];

/* A note's values, as its reader writes them. */
struct spellings {
    const char *detail, *at, *count, *limit, *length, *age;
};

/* Fills in one of the kind's phrases, or its translation. The caller frees the result. */
char *note_spell(const struct note *note, const char *phrase, struct spellings spellings);
