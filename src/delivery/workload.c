#include "workload.h"

/* What a send is taken to last until some have been timed. */
#define FIRST_GUESS 250.0
#define MEAN_WEIGHT 0.1
/* About this much work is kept ready: enough to batch the claims, and little enough to leave the
 * rest to other daemons and other origins. */
#define RESERVE_TIME 250.0
#define LARGEST_RESERVE 400.0

struct workload workload_of(const struct channel *channel)
{
    return (struct workload){channel, {.send_takes = FIRST_GUESS}, {.send_takes = FIRST_GUESS}};
}

static struct job_class *class_of(struct workload *workload, enum tier tier)
{
    return tier == TIER_FIRST ? &workload->first_tries : &workload->retries;
}

static unsigned size_of(const struct job_class *class)
{
    return class->ready.length + class->sending;
}

unsigned workload_size(const struct workload *workload)
{
    return size_of(&workload->first_tries) + size_of(&workload->retries);
}

bool workload_has_ready(const struct workload *workload)
{
    return workload->first_tries.ready.length + workload->retries.ready.length > 0;
}

bool workload_has_first_tries(const struct workload *workload)
{
    return size_of(&workload->first_tries) > 0;
}

static unsigned most_retry_workers(const struct channel *channel)
{
    return MAX(channel->workers / 2, 1);
}

/* How many more jobs `workers` could use, of which `idle` are free; 0 until it is worth a claim. */
static unsigned shortfall(const struct channel *channel, const struct job_class *class,
                          unsigned workers, unsigned idle)
{
    double usable = workers * RESERVE_TIME / MAX(class->send_takes, 0.01);
    /* Under `rate`, a job that waited past its slot would go out in a burst with the next. */
    unsigned reserve = channel->rate.count ? 0 : (unsigned)MIN(usable, LARGEST_RESERVE);
    unsigned ready = class->ready.length;
    return ready < idle + (reserve + 1) / 2 ? idle + reserve - ready : 0;
}

struct claim_limits workload_demand(const struct workload *workload)
{
    const struct channel *channel = workload->channel;
    unsigned idle = channel->workers - workload->first_tries.sending - workload->retries.sending;
    unsigned retry_workers = most_retry_workers(channel);
    struct claim_limits limits = {
        .first_tries = shortfall(channel, &workload->first_tries, channel->workers, idle),
        .retries = shortfall(channel, &workload->retries, retry_workers,
                             MIN(idle, retry_workers - workload->retries.sending)),
    };
    limits.total = limits.first_tries + limits.retries;
    if (channel->rate.count) {
        millis slots = 1 + SLOT_HORIZON * channel->rate.count / channel->rate.period;
        limits.total = (unsigned)MIN(MAX(limits.first_tries, limits.retries), slots);
    }
    return limits;
}

void workload_add(struct workload *workload, struct job *job)
{
    g_queue_push_tail(&class_of(workload, job->claim.tier)->ready, job);
}

/* Retries may hold half of the workers, and a quarter while first tries wait, so that neither kind
 * can starve the other. With fewer than four workers, first tries simply go first. */
struct job *workload_take(struct workload *workload)
{
    const struct channel *channel = workload->channel;
    unsigned share =
        workload->first_tries.ready.length > 0 ? channel->workers / 4 : most_retry_workers(channel);
    bool takes_retry = workload->retries.ready.length > 0 && workload->retries.sending < share;
    struct job_class *class = takes_retry ? &workload->retries : &workload->first_tries;
    class->sending += class->ready.length > 0;
    return g_queue_pop_head(&class->ready);
}

void workload_time(struct workload *workload, const struct job *job)
{
    struct job_class *class = class_of(workload, job->claim.tier);
    class->send_takes += ((double)job->took - class->send_takes) * MEAN_WEIGHT;
}

void workload_finish(struct workload *workload, enum tier tier)
{
    class_of(workload, tier)->sending--;
}

static struct job *take_stale(GQueue *ready, instant now, instant *changes_at)
{
    const struct job *oldest = g_queue_peek_head(ready);
    if (!oldest || now >= oldest->read_at + JOB_FRESHNESS)
        return g_queue_pop_head(ready);
    *changes_at = MIN(*changes_at, oldest->read_at + JOB_FRESHNESS);
    return NULL;
}

struct job *workload_take_stale(struct workload *workload, instant now, instant *changes_at)
{
    struct job *job = take_stale(&workload->first_tries.ready, now, changes_at);
    return job ? job : take_stale(&workload->retries.ready, now, changes_at);
}
