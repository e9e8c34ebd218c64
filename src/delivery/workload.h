/* The jobs that a channel's workers have before them: which goes next, and how many more they can
 * use. Pure: the caller brings the time and the lock. */
#pragma once

#include "job.h"

/* How far ahead of its slot under `rate` a job is claimed. */
#define SLOT_HORIZON ((millis)250)

struct workload {
    const struct channel *channel;
    struct job_class {
        GQueue ready;
        unsigned sending;
        double send_takes; /* a running mean, in milliseconds */
    } first_tries, retries;
};

struct workload workload_of(const struct channel *channel);

/* The jobs that are ready or being sent. */
unsigned workload_size(const struct workload *workload);
bool workload_has_ready(const struct workload *workload);
bool workload_has_first_tries(const struct workload *workload);
/* The counts for the next claim: none until a claim is worthwhile. */
struct claim_limits workload_demand(const struct workload *workload);

void workload_add(struct workload *workload, struct job *job);
/* The job to send now, or NULL. It counts as being sent until workload_finish(). */
struct job *workload_take(struct workload *workload);
/* Learns from an attempt how long a send takes. */
void workload_time(struct workload *workload, const struct job *job);
void workload_finish(struct workload *workload, enum tier tier);
/* Removes a ready job that is stale by `now`. If there is none, brings `*changes_at` forward to
 * when one will be. */
struct job *workload_take_stale(struct workload *workload, instant now, instant *changes_at);
