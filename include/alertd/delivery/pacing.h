/* Whether a channel is up, and what may be sent on it: the breaker, the provider's throttle, and
 * what a fallback may take over. Pure: the caller brings the time and the lock. A zeroed pacing
 * is up. */
#pragma once

#include "alertd/base/identifier.h"
#include "alertd/core/retry.h"

/* One delivery that keeps failing may be at fault itself; this many different ones are not. */
#define SUSPECTS_NEEDED 3

struct suspects {
    struct identifier ids[SUSPECTS_NEEDED];
    unsigned count;
};

enum breaker {
    BREAKER_CLOSED,
    BREAKER_REFUSING, /* down: the provider answers, and takes nothing. First tries go on */
    BREAKER_FAILING,  /* down: it cannot be reached or used. Only probes go */
};

struct pacing {
    enum breaker breaker;
    struct suspects faults;   /* since the last answer */
    struct suspects refusals; /* since the last acceptance */
    instant refusals_began, last_first_try;
    wall_time accepted_at; /* by any daemon */

    bool is_probing; /* the caller sets it while a probe is under way */
    instant probe_at;
    unsigned failed_probes;
    instant throttled_until;
};

/* An attempt, as it bears on the channel. */
struct sample {
    struct identifier delivery;
    enum outcome outcome;
    millis retry_after;
    bool is_first_try, is_probe;
    bool has_own_fault;      /* it is known to fail while the channel works */
    wall_time waiting_since; /* when it came due for its first try */
    wall_time began;
};

void pacing_note(struct pacing *pacing, const struct sample *sample, instant now);
/* Some daemon's attempt that began at `at` was accepted. */
void pacing_note_acceptance(struct pacing *pacing, wall_time at);
/* Calls the channel down if all that it was given has been refused. Call it about once a second.
 * `has_first_tries` says that some are waiting, of which one may yet be accepted. */
void pacing_review(struct pacing *pacing, bool has_first_tries, instant now);
/* Whether pacing_review() will call it down, unless something is accepted first. */
bool pacing_is_in_question(const struct pacing *pacing);
/* Ends the throttle and the pause before the next probe, as an operator's `retry` does. */
void pacing_hurry(struct pacing *pacing);

struct passage {
    unsigned open;      /* the tiers that flow freely */
    unsigned probed;    /* those from which one delivery may go now, as a probe */
    instant changes_at; /* when time alone changes this */
};

struct passage pacing_passage(const struct pacing *pacing, instant now);

/* What a fallback may send in the channel's place. */
struct handover {
    unsigned tiers;
    instant until; /* then the channel needs a delivery to probe with */
};

struct handover pacing_handover(const struct pacing *pacing);
