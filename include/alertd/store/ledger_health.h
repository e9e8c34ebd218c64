/* The ledger's calls that tell what waits, and why. The text of each answer lives in the caller's
 * `text`; a time is 0 where there is none. Arrays are the caller's to unref. */
#pragma once

#include "alertd/base/outage.h"
#include "alertd/store/ledger.h"

/* Replaces what the ledger has of this daemon with an array of `struct outage`. */
bool ledger_publish_outages(struct ledger *ledger, const char *daemon, const GArray *outages,
                            GError **error);
/* An array of `struct outage`: those of all live daemons, each once. */
GArray *ledger_outages(struct ledger *ledger, GStringChunk *text, GError **error);

/* What one origin has waiting on one channel. */
struct queue_report {
    const char *channel, *origin;
    const char *accounts;     /* as for origin_find() */
    bool is_served_elsewhere; /* another live daemon has both in its config */
    int64_t waiting, due;
    wall_time due_since;

    /* Those that have failed since the channel last had a message accepted. */
    int64_t unanswered;
    wall_time failed_at, newest_queued_at;
    const char *reply, *address; /* of one of them */

    /* Of the channel. */
    wall_time accepted_at, last_slot;
    double spacing; /* of its last sends, in units of the gap that `rate` asks for */
    bool is_down;
};

/* An array of `struct queue_report`. Each counts up to `most` in each tier. */
GArray *ledger_queue_reports(struct ledger *ledger, unsigned most, GStringChunk *text,
                             GError **error);

/* A channel on which most messages were refused or reported lost. */
struct loss_report {
    const char *channel;
    int64_t lost, attempted;
    wall_time since; /* the attempt of the first that was lost */
};

/* An array of `struct loss_report`, by the messages that were last attempted `since` then. */
GArray *ledger_losing_channels(struct ledger *ledger, wall_time since, unsigned fewest,
                               GStringChunk *text, GError **error);

struct loss {
    const char *reason, *address; /* either may be NULL */
};

/* An array of `struct loss`: the newest `most` of those that the report counts. */
GArray *ledger_losses(struct ledger *ledger, const struct loss_report *report, unsigned most,
                      GStringChunk *text, GError **error);

struct work_report {
    const char *rule; /* whose scan is running; NULL for alertd's own events that wait */
    wall_time since;
    millis usual; /* the length of the last scan */
};

/* An array of `struct work_report`. */
GArray *ledger_work_in_progress(struct ledger *ledger, GStringChunk *text, GError **error);

/* Now or, where alertd runs from cron, the end of its last scan. */
bool ledger_attended_at(struct ledger *ledger, wall_time *at, GError **error);
