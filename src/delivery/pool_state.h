/* What a pool's threads share. A pool may take its fallback's lock while it holds its own. */
#pragma once

#include "alertd/delivery/pool.h"
#include "alertd/delivery/turns.h"
#include "job.h"

#include <pthread.h>

/* Sends stop when this many outcomes are not yet in the ledger: a crash repeats no more. */
#define MOST_UNSETTLED 100
/* How far ahead of its slot under `rate` a job is claimed. */
#define SLOT_HORIZON ((millis)250)

/* The thread that claims one origin's deliveries and reads their rows. */
struct feeder {
    struct turn turn; /* first, so that a turn leads to its feeder */
    struct pool *pool;
    struct origin origin;
    char *origin_name;
    pthread_t thread;
    instant quick_until; /* when the last of its quick retries is due, or 0 */
};

/* First tries, or retries. */
struct workload {
    GQueue ready;
    unsigned sending;
    double send_takes; /* a running mean, in milliseconds */
};

struct pool {
    struct runtime *runtime;
    const struct channel *channel;
    struct sender *sender;
    pthread_t settler, *workers;

    /* From pacing_handover(), for the fallback to read without this pool's lock. */
    _Atomic unsigned handover_tiers;
    _Atomic instant handover_until;

    pthread_mutex_t lock; /* guards the rest, and the feeders' fields but for `origin` */
    pthread_cond_t to_feeders, to_workers, to_settler, settled;
    bool is_running; /* from its start until its feeders have left */

    GPtrArray *feeders; /* each is made when its origin first has work */
    struct pacing pacing;
    instant paused_until; /* by `rate`, or a failing ledger */
    instant full_until;   /* of the daily limit */
    wall_time retried_at; /* the last `retry` that it has heard of */

    struct workload first_tries, retries;
    int64_t event_bytes; /* in all of its jobs */

    GPtrArray *concluded; /* owns its jobs */
    unsigned unsettled;   /* attempts among them and in the settler's hands */
    bool is_urgent;       /* a worker waits for the settler */
    bool is_settling, cannot_settle;
    uint64_t taken_batches, settled_batches;

    enum health health; /* news for the ledger */
    instant news_at;    /* when it is next worth telling that the channel is up */
    char *last_failure; /* the reply that would explain an outage */
};

void *pool_run_feeder(void *argument);
void *pool_run_worker(void *argument);
void *pool_run_settler(void *argument);

/* The rest need the lock. */

/* Makes one if need be; NULL if it has none and is stopping. */
struct feeder *pool_feeder_for(struct pool *pool, const struct origin *origin);
/* Takes over claimed jobs, for the workers or, if they are concluded, the settler. */
void pool_hand_out(struct feeder *feeder, const GPtrArray *jobs);
/* Says that every origin may have work, here and for the fallback. */
void pool_notify_all(struct pool *pool);
void feeder_notify(struct feeder *feeder, unsigned tiers);
/* Passes a concluded job to the settler. */
void pool_file(struct pool *pool, struct job *job);
struct workload *pool_workload(struct pool *pool, const struct job *job);
bool pool_is_idle(const struct pool *pool);

/* pool_supply.c: how much work the workers can use. */

/* How many first tries it keeps ready. */
unsigned pool_reserve(const struct pool *pool);
/* The most workers that retries may hold. */
unsigned pool_retry_workers(const struct pool *pool);
/* What the next claim may bring, and from which tiers: none until a claim is worthwhile. */
struct claim_limits pool_demand(const struct pool *pool, instant now, unsigned *tiers,
                                instant *changes_at);
/* Adds to `event_bytes`. Routes wait while that is over its limit. */
void pool_count_bytes(struct pool *pool, int64_t change);
/* Wakes the feeders if it is the turn of one. */
void pool_call_feeder(struct pool *pool);

/* pool_health.c: applies `pacing`. */

void pool_note_attempt(struct pool *pool, const struct job *job);
/* Some daemon's attempt that began at `at` was accepted. */
void pool_note_acceptance(struct pool *pool, wall_time at);
/* After any change to `pacing` or to `paused_until`. */
void pool_update_handover(struct pool *pool);
