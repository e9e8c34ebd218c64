/* The way of a delivery to one of its addresses: claim, read the row again, compose, send, settle,
 * log. Pools and `emit --wait` only decide when. A job belongs to one thread at a time. */
#pragma once

#include "alertd/delivery/origin.h"
#include "alertd/delivery/pacing.h"
#include "alertd/delivery/runtime.h"
#include "alertd/message/event.h"
#include "alertd/message/letter.h"
#include "alertd/message/recipient.h"
#include "alertd/store/gate.h"
#include "alertd/store/ledger_queue.h"

/* A job that has waited this long since its row was read goes back to the queue. */
#define JOB_FRESHNESS (5 * SECOND)

struct job {
    struct runtime *runtime;
    struct claim claim;
    instant lease_ends;
    struct origin origin;
    const struct channel *channel; /* whose switch, cooldown and retries apply */
    const struct channel *carrier; /* which sends it: the same, or a fallback */
    struct event event;
    size_t event_size;

    struct account *account;
    instant read_at;
    struct recipient recipient;
    const char *address; /* the one that it goes to, or NULL on a channel without any */
    bool is_muted_address;
    bool is_last_address; /* each other of its list has had a try, or is muted */
    const char *level;
    struct letter *letter;

    instant not_before; /* its slot under `rate` */
    int32_t permit_day; /* the day whose limit it counts against, or 0 */
    bool is_probe;

    bool was_attempted; /* here, so that its outcomes say something about the carrier */
    bool has_own_fault; /* it is known to fail while the channel works */
    wall_time began;
    millis took;
    enum outcome outcome;
    struct send_result result;

    bool is_concluded;
    char *reason; /* why it was cancelled or deferred */
    struct settlement settlement;
    char *raised_event;
};

/* How long a claim lasts. */
millis job_lease(millis timeout, millis read_takes);
void job_free(struct job *job);

/* job_claim.c */

struct claim_request {
    const struct channel *carrier;
    const struct origin *origin; /* NULL with `limits.only` */
    struct claim_scope scope;
    struct claim_limits limits; /* all but the lease */

    /* Updated by jobs_claim(). */
    millis read_takes; /* how long reading the rows took last time */
    bool read_failed;
};

/* Claims deliveries of one origin and prepares them. Each job comes back either concluded or
 * ready to send. The array does not own them. */
GPtrArray *jobs_claim(struct runtime *runtime, struct claim_request *request, GError **error);

/* job_prepare.c */

/* Concludes a job whose fate does not depend on its row. */
void job_screen(struct job *job);
/* Once their rows are read: concludes each job that should not go now. */
void jobs_prepare(const GPtrArray *jobs);
/* Gives it its letter, or concludes it. Left until its send, so that waiting jobs are small. */
bool job_compose(struct job *job);

/* job_mutes.c */

/* Once they have their addresses: concludes each job that a mute stops. */
void jobs_heed_mutes(const GPtrArray *jobs);
/* For one whose provider has said that the customer has opted out. Safe to repeat. */
bool job_record_opt_out(const struct job *job, GError **error);

/* job_permit.c */

/* What `rate` and `daily_limit` leave for later. */
struct allowance {
    instant next_at;    /* no use in asking before this */
    instant full_until; /* the day's limit is used up */
};

/* Gives the ready jobs their slots within `horizon`, and concludes those that get none. */
struct allowance jobs_permit(const GPtrArray *jobs, millis horizon);

/* job_send.c */

/* Whether the ledger must know of this send before it begins, and of its end before the next. */
bool job_must_commit_before_send(const struct job *job);
/* Makes an attempt and leaves the job to job_conclude(), or else concludes it. */
void job_send(struct job *job, struct connection *connection);
/* What an attempt says about its carrier. */
struct sample job_sample(const struct job *job);

/* job_conclude.c: each of these concludes a job. */

/* By its outcome, and by what `pacing` knows of the carrier. */
void job_conclude(struct job *job, const struct pacing *pacing);
/* As if an attempt had had this outcome. */
void job_fail(struct job *job, enum outcome outcome, const char *reason);
void job_hand_back(struct job *job);

/* The whole delivery, or only this address of it. */
void job_cancel(struct job *job, const char *reason);
void job_drop_address(struct job *job, const char *reason);

/* Hands it back, for each address of its recipient to get a row in the queue. */
void job_spread(struct job *job);

void job_defer(struct job *job, wall_time until, const char *reason);

/* The type of the event that tells of a concluded job's end, or NULL. */
const char *job_event_type(const struct job *job);

/* job_settle.c and job_log.c */

/* Records concluded jobs, of which there may be none. Safe to repeat after a failure. */
bool jobs_settle(struct runtime *runtime, const struct channel *carrier, const GPtrArray *jobs,
                 struct health_report *health, GError **error);
/* Afterwards: brings the cooldown keys into line, and writes the log's `send` lines. */
void jobs_publish(const GPtrArray *jobs, struct gate *gate);
/* `is_recorded` is false if the ledger did not take the outcome. */
void job_log(const struct job *job, bool is_recorded);
