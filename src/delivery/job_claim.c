/* From the ledger to a job with its row. The row is read again here, so that nobody is told
 * something stale. */
#include "job.h"

#include <string.h>

/* What a lease allows for besides the send: waiting for a worker, and being settled. */
#define LEASE_MARGIN (12 * SECOND)
#define SLOW_READ (JOB_FRESHNESS / 2)

void job_free(struct job *job)
{
    g_clear_pointer(&job->letter, letter_free);
    g_clear_pointer(&job->account, account_free);

    recipient_clear(&job->recipient);
    event_clear(&job->event);
    claim_clear(&job->claim);
    g_free(job->reason);
    g_free(job->raised_event);
    g_free(job);
}

millis job_lease(millis timeout, millis read_takes)
{
    return timeout + LEASE_MARGIN + 2 * read_takes;
}

static struct job *job_new(struct runtime *runtime, const struct claim_request *request,
                           const struct claim *claim, instant lease_ends)
{
    const struct channel *channel = config_channel_in_ledger(runtime->config, claim->channel);
    struct job *job = g_new(struct job, 1);
    *job = (struct job){
        .runtime = runtime,
        .claim = *claim,
        .lease_ends = lease_ends,
        .channel = channel ? channel : request->carrier,
        .carrier = request->carrier,
        .event_size = claim->event ? strlen(claim->event) : 0,
        .address = claim->address,
        .is_last_address = !claim->others_untried,
        .read_at = clock_now(),
        .settlement.claim = &job->claim,
        .settlement.record = claim->record,
    };
    if (request->origin)
        job->origin = *request->origin;
    else if (!origin_find(runtime->config, claim->origin, NULL, job->channel, &job->origin))
        job_hand_back(job);
    return job;
}

static GPtrArray *unconcluded(const GPtrArray *jobs)
{
    GPtrArray *open = g_ptr_array_sized_new(jobs->len);
    for (guint i = 0; i < jobs->len; i++)
        if (!((struct job *)jobs->pdata[i])->is_concluded)
            g_ptr_array_add(open, jobs->pdata[i]);
    return open;
}

/* A row counts as old as its query's start, or a query that stalled would pass for a fresh read.
 * A query that is slow every time counts from its end, or nothing could ever be sent. */
static instant date_rows(const struct claim_request *request, instant began, instant ended)
{
    bool is_slow_again = ended - began > SLOW_READ && request->read_takes > SLOW_READ;
    return is_slow_again || request->limits.only ? ended : began;
}

static void take_row(struct job *job, const struct account *account, instant read_at)
{
    job->read_at = read_at;
    if (!account)
        job_cancel(job, "the query no longer returns the account");
    else if (account->flaw == FLAW_BREAKS_QUERY)
        job_defer(job, ledger_now(job->runtime->ledger) + job->channel->retry.retry_every,
                  account_flaw(account));
    else
        job->account = account_copy(account);
}

static void read_rows(struct claim_request *request, const GPtrArray *jobs)
{
    const struct job *first = jobs->len > 0 ? jobs->pdata[0] : NULL;
    const struct rule *rule = first ? first->origin.accounts : NULL;
    if (!rule)
        return;
    g_autoptr(GPtrArray) ids = g_ptr_array_sized_new(jobs->len);
    for (guint i = 0; i < jobs->len; i++)
        g_ptr_array_add(ids, ((struct job *)jobs->pdata[i])->claim.account);

    watchdog_expect(first->runtime->watchdog, rule->query_timeout);
    instant began = clock_now();
    OWNED(roster) roster = source_roster(first->runtime->source, rule, ids, NULL);
    instant ended = clock_now();
    for (guint i = 0; i < jobs->len; i++) {
        if (roster)
            take_row(jobs->pdata[i], roster_get(roster, ids->pdata[i]),
                     date_rows(request, began, ended));
        else
            job_hand_back(jobs->pdata[i]);
    }
    request->read_failed = !roster;
    if (roster)
        request->read_takes = ended - began;
}

static int by_id(const void *left, const void *right)
{
    return strcmp(((const struct claim *)left)->id.text, ((const struct claim *)right)->id.text);
}

GPtrArray *jobs_claim(struct runtime *runtime, struct claim_request *request, GError **error)
{
    request->scope.carrier = request->carrier->ledger_name;
    request->limits.lease = job_lease(request->carrier->timeout, request->read_takes);
    request->read_failed = false;
    instant lease_ends = clock_now() + request->limits.lease;
    g_autoptr(GArray) claims =
        ledger_claim(runtime->ledger, &request->scope, &request->limits, error);
    if (!claims)
        return NULL;
    g_array_sort(claims, by_id);
    GPtrArray *jobs = g_ptr_array_sized_new(claims->len);
    for (guint i = 0; i < claims->len; i++)
        g_ptr_array_add(
            jobs, job_new(runtime, request, &g_array_index(claims, struct claim, i), lease_ends));

    for (guint i = 0; i < jobs->len; i++)
        if (!((struct job *)jobs->pdata[i])->is_concluded)
            job_screen(jobs->pdata[i]);
    g_autoptr(GPtrArray) screened = unconcluded(jobs);
    read_rows(request, screened);
    g_autoptr(GPtrArray) read = unconcluded(screened);
    jobs_prepare(read);
    return jobs;
}
