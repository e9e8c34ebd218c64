/* Who gets an alert, and when. Pure: the caller brings the time. */
#pragma once

#include "alertd/core/kind.h"
#include "alertd/core/pause.h"

#include <stdbool.h>
#include <stddef.h>

enum direction {
    WHEN_BELOW,
    WHEN_ABOVE,
};

/* An amount, or a percentage of the account's threshold. */
struct measure {
    const char *amount; /* NULL when not set */
    bool is_percent;
};

struct level {
    const char *name;
    struct measure at;
};

struct policy {
    enum rule_kind kind;
    enum direction when;
    millis cooldown;            /* FOREVER for `never` */
    const struct level *levels; /* but for a balance, one or more, and the mildest first */
    size_t level_count;
    struct measure rearm;
    millis rearm_after;
    unsigned most_alerts; /* of one level in an episode: the first and its reminders; 0 for any */
};

/* What its kind makes of a row: see kind.h. Borrowed. */
struct figures {
    const char *balance, *threshold;
    wall_time period; /* 0 for none */
};

/* Whether each amount is a valid amount, Infinity or -Infinity, as the functions below require. */
bool figures_are_numbers(struct figures figures);

/* An alert whose cooldown may still run. */
struct past_alert {
    const char *level; /* empty for the threshold itself; NULL if there was no such alert */
    wall_time since;
    bool is_rearmed;
    const char *rearmed_to; /* the levels deeper than this one have been re-armed; or NULL */
    struct figures figures; /* as they were then, as far as that is known */
};

/* What one rule has done for one account on one channel. Borrows its text. */
struct standing {
    int version;         /* of the ledger's record */
    const char *pending; /* the delivery that waits, or NULL */
    bool is_muted;
    bool is_key_void;       /* its key in Redis may be out of date */
    struct past_alert told; /* the last that was accepted, and not reported lost */
    wall_time last_told_at; /* which outlasts a reset */
    unsigned times_told;    /* of today's level in this episode; needed only for most_alerts */
    struct miss miss;       /* one that came after it */
    struct figures missed_figures; /* known only of one that was left unanswered */
    wall_time read_at;             /* by the clock that dated the above; 0 if it is not known */
};

enum verdict {
    VERDICT_SEND,
    /* Suppressed. */
    VERDICT_WAITING,
    VERDICT_COOLDOWN,
    VERDICT_REMINDED,
    VERDICT_REFUSED,
    VERDICT_UNANSWERED,
    VERDICT_ALERTED_ELSEWHERE, /* says last_alerted_at */
    VERDICT_FOREIGN_KEY,
    /* Skipped. */
    VERDICT_MUTED,
    VERDICT_SWITCHED_OFF,
    VERDICT_NO_ADDRESS,
    VERDICT_BAD_ADDRESS,
    VERDICT_BAD_ROW,
    /* Owed nothing. */
    VERDICT_STANDBY, /* the channel only takes escalations, and there is none */
    VERDICT_NOT_DUE,
};

struct judgement {
    enum verdict verdict;
    wall_time until; /* when a cooldown or pause ends: FOREVER or more if it never does, else 0 */
    const char *overrides_level; /* VERDICT_SEND: the level whose silence still runs, or NULL */
};

/* A due account that can be reached. */
struct candidate {
    struct figures figures;
    const char *address;
    wall_time last_alerted_at; /* 0 for never */
    bool is_at_most_once;      /* on_unknown = skip */
};

struct judgement policy_judge(const struct policy *policy, const struct candidate *candidate,
                              const struct standing *standing, wall_time now);

/* Ignores case; NULL if there is none. */
const struct level *policy_find_level(const struct policy *policy, const char *name);
/* The name of the deepest level reached; empty for none. */
const char *policy_level(const struct policy *policy, struct figures figures);
/* Whether that level is deeper than `earlier`. Never, if the policy no longer knows `earlier`. */
bool policy_is_deeper(const struct policy *policy, struct figures figures, const char *earlier);
/* Whether an account that is not due has recovered by the `rearm` margin. */
bool policy_rearms(const struct policy *policy, struct figures figures);
/* The alert's new `rearmed_to`, if the account is back past more of its levels by that margin;
 * else NULL. */
const char *policy_rearms_to(const struct policy *policy, struct past_alert alert,
                             struct figures figures);
/* Whether the balance is at zero or less, the quota used up, or the expiry passed. The figures
 * need not be numbers. */
bool policy_has_run_out(const struct policy *policy, struct figures figures);

/* What a key in Redis keeps of an alert: its level, and for other kinds than a balance, enough of
 * its figures to tell whether they have changed. */
struct stamp {
    char text[64];
};

struct stamp policy_stamp(const struct policy *policy, const char *level, struct figures figures);
/* Whether the stamp alone shows that nothing is owed or re-armed, while its cooldown runs. */
bool policy_stamp_holds(const struct policy *policy, const char *stamp, struct figures figures);

/* When the alert stops suppressing others: FOREVER or more if it never does. */
wall_time policy_cooldown_end(const struct policy *policy, struct past_alert alert);
/* Whether a rule's `brake`, which is 0 for none, holds a scan that would alert so many accounts. */
bool policy_brake_holds(unsigned brake, int64_t accounts);
/* Whether a channel cannot reach the account, by its verdict and by whether an alert has just
 * ended without arriving. An opt-out never counts. */
bool policy_escalates(enum verdict verdict, bool has_failure);

bool verdict_is_skip(enum verdict verdict);
/* One word, for the log and for JSON: cooldown, switched_off. */
const char *verdict_name(enum verdict verdict);
/* A phrase, for people. */
const char *verdict_reason(enum verdict verdict);
