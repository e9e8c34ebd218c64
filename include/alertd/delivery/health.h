/* What waits or is lost when it should not be. A stall is judged by the waiting itself, so it is
 * found whatever its cause. `status`, `explain` and the daemon's log all ask here. Safe on any
 * thread. */
#pragma once

#include "alertd/store/ledger.h"

enum problem_kind {
    PROBLEM_OUTAGE,   /* a daemon has it in its log; a channel that is down is not among them */
    PROBLEM_STALL,    /* work has been due for longer than stall_after */
    PROBLEM_STRANDED, /* deliveries whose rule, route or channel has left the config */
    PROBLEM_LOSSES,   /* most of a channel's recent messages were refused or reported lost */
};

struct problem {
    enum problem_kind kind;
    const char *peer, *name;      /* as in the log's `down` line */
    const char *origin, *channel; /* as in the ledger; NULL if it is not tied to one */
    int64_t count;                /* of deliveries, where it is about some */
    int64_t out_of;               /* for losses */
    wall_time since;
    const char *text;  /* one line, with the cause */
    const char *reply; /* of the provider, if its failures are the cause */
    bool is_overload;  /* the channel works, but too slowly */
    bool has_outage;   /* the cause is an outage, which is told by itself */
};

/* An array of `struct problem`, for the caller to unref. Their text lives in `text`. */
GArray *health_problems(const struct config *config, struct ledger *ledger, GStringChunk *text,
                        GError **error);

/* Whether it may delay what this origin sends on this channel, both named as in the ledger. */
bool problem_concerns(const struct problem *problem, const char *origin, const char *channel);
