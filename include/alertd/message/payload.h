/* The JSON that alertd writes for programs. Results are the caller's to free. */
#pragma once

#include "alertd/message/letter.h"

#include <jansson.h>

/* Each of alertd's own events that another one caused is a hop further. */
#define MOST_HOPS 8

/* Further off than this, nothing is said of when a balance runs out. */
#define LONGEST_OUTLOOK (3650 * DAY)

/* The envelope in which a program gets an alert or an event. */
char *payload_of(const struct letter_facts *facts);

/* Whether a route is on events of this type. */
bool payload_is_wanted(const struct config *config, const char *type);

/* One of alertd's own events. Takes over `fields`. `cause` is the text of the event that led to
 * it, or NULL; it is left out if the result would pass the limits of an event. */
char *payload_of_own_event(const char *type, wall_time now, unsigned hops, json_t *fields,
                           const char *cause);

/* Borrowed. */
struct mute_notice {
    bool is_muted;
    const char *channel, *reason;
    const char *account, *address; /* either may be NULL */
    const char *topic;             /* NULL for all */
    wall_time until;               /* 0 for no end */
    unsigned cause_hops;           /* of the event that led to it; 0 if none did */
};

/* account.muted or account.unmuted. NULL if no route is on it, or past MOST_HOPS. */
char *payload_of_mute(const struct config *config, wall_time now, struct mute_notice notice);

/* By the kind: `balance` and `threshold`; `used`, `quota`, `percent` and `left`; or `days_left`.
 * Then the period's column. All are strings, which keep their digits. One that is not known is
 * left out. */
json_t *payload_figures(enum rule_kind kind, struct figures figures);
/* The same with `account` and any `kind` but balance, and under warn_before `per_day`, `days_left`
 * and `empty_at`. */
json_t *payload_fields_of(const struct account *account);
