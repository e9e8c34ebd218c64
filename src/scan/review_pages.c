#include "review_pages.h"

#include "episodes.h"
#include "queueing.h"

#include <pthread.h>

/* For a large review. With two, a core is idle whenever both wait for Redis. */
#define REVIEWERS 3

struct pass {
    struct review *review;
    enum pass_kind kind;
    pthread_mutex_t lock; /* several threads may judge at once, but only one acts */
};

/* One thread's part in a pass. */
struct reviewer {
    struct pass *pass;
    struct judge *judge;
    struct gate *gate; /* NULL for the review's own thread, which has the review's judge */
};

static void count_account(const struct reviewer *reviewer, guint index)
{
    struct review *review = reviewer->pass->review;
    bool logs = reviewer->pass->kind == PASS_ACT;
    bool is_owed = false;
    bool may_name_zone = logs;
    for (size_t c = 0; c < review->rule->channel_count; c++) {
        const struct subject *subject = judge_subject(reviewer->judge, c);
        const struct observer *observer = subject_observer(subject, index);
        enum verdict verdict = observer->judgement.verdict;
        if (verdict == VERDICT_NOT_DUE || verdict == VERDICT_STANDBY)
            continue;
        review->tally.due++;
        if (verdict == VERDICT_SEND) {
            review->tally.queued++;
            is_owed = true;
            may_name_zone =
                may_name_zone && !review_log_zone(&review->log, subject, observer->account);
            continue;
        }
        review->tally.skipped += verdict_is_skip(verdict);
        review->tally.suppressed += !verdict_is_skip(verdict);
        review->tally.waiting += verdict == VERDICT_WAITING;
        review->tally.missed += verdict == VERDICT_REFUSED || verdict == VERDICT_UNANSWERED;
        if (logs)
            review_log_verdict(&review->log, subject, observer);
    }
    review->accounts_owed += is_owed;
}

static bool notify_channel(const struct reviewer *reviewer, size_t channel, GError **error)
{
    struct review *review = reviewer->pass->review;
    struct subject *subject = judge_subject(reviewer->judge, channel);
    struct pool *pool = runtime_pool(review->runtime, subject->channel);
    bool is_standby = review->rule->channels[channel].is_standby;
    return queue_alerts(subject, pool, error) &&
           (is_standby || skip_delay_of_escalated(subject, pool, error));
}

static bool act(const struct reviewer *reviewer, const GPtrArray *accounts, GError **error)
{
    struct pass *pass = reviewer->pass;
    struct review *review = pass->review;
    struct judged_page page = {review->rule, reviewer->judge, accounts, review->began,
                               review->is_held};
    pthread_mutex_lock(&pass->lock);
    bool is_done = pass->kind == PASS_COUNT || review->is_escalation ||
                   episodes_note(review->runtime, review->census, &page, error);
    for (size_t c = 0; is_done && pass->kind == PASS_ACT && c < review->rule->channel_count; c++)
        is_done = notify_channel(reviewer, c, error);
    for (guint i = 0; is_done && pass->kind != PASS_RECORD && i < accounts->len; i++)
        count_account(reviewer, i);
    pthread_mutex_unlock(&pass->lock);
    return is_done;
}

static bool review_page(void *context, const GPtrArray *page, GError **error)
{
    const struct reviewer *reviewer = context;
    const struct review *review = reviewer->pass->review;
    g_autoptr(GPtrArray) accounts = g_ptr_array_sized_new(page->len);
    for (guint i = 0; i < page->len; i++)
        if (!review->census || census_wants(review->census, page->pdata[i]))
            g_ptr_array_add(accounts, page->pdata[i]);
    watchdog_expect(review->runtime->watchdog, review->rule->query_timeout);
    bool is_done = deadline_check(deadline_after(FOREVER, review->runtime->stop), error) &&
                   judge_assess(reviewer->judge, accounts, error) && act(reviewer, accounts, error);
    watchdog_rest(review->runtime->watchdog);
    return is_done;
}

static struct reviewer another_reviewer(struct pass *pass)
{
    const struct review *review = pass->review;
    struct runtime *runtime = review->runtime;
    struct gate *gate = gate_new(runtime->prefix, runtime->stop);
    struct judge *judge = judge_new(review->rule, runtime->source, runtime->ledger, gate);
    for (size_t c = 0; c < review->rule->channel_count; c++)
        subject_trust_as(judge_subject(judge, c), judge_subject(review->judge, c));
    return (struct reviewer){pass, judge, gate};
}

bool review_pages(struct review *review, enum pass_kind kind, GError **error)
{
    if (kind != PASS_RECORD) {
        review->tally = (struct tally){0};
        review->accounts_owed = 0;
    }
    struct pass pass = {review, kind, PTHREAD_MUTEX_INITIALIZER};
    struct reviewer reviewers[REVIEWERS] = {{.pass = &pass, .judge = review->judge}};
    void *contexts[REVIEWERS] = {&reviewers[0]};
    size_t count = review->is_large ? REVIEWERS : 1;
    for (size_t i = 1; i < count; i++) {
        reviewers[i] = another_reviewer(&pass);
        contexts[i] = &reviewers[i];
    }
    bool is_done = spool_visit(review->spool, review_page, contexts, count, error);
    for (size_t i = 1; i < count; i++) {
        judge_free(reviewers[i].judge);
        gate_free(reviewers[i].gate);
    }
    return is_done;
}
