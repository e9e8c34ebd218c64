#include "alertd/scan/timer.h"

#include "alertd/base/thread.h"
#include "alertd/message/payload.h"
#include "alertd/scan/review.h"
#include "escalation.h"
#include "notifications.h"

#include <poll.h>
#include <stdatomic.h>

/* A hurried scan waits until the last one has been over for this many times its length. */
#define REST_FACTOR 4

struct timer {
    struct runtime *runtime;
    const struct rule *rule;
    pthread_t thread;
    struct latch *woken;
    atomic_bool is_hurried;
    atomic_bool is_done;

    /* The thread's own, until it is done. */
    struct gate *gate;
    instant rested_at;
    GError *failure; /* of the last scan */
    bool is_held;
    bool has_asked;
};

struct timers {
    size_t count;
    struct timer at[];
};

static void log_failure(struct timer *timer, const GError *failure, unsigned in_a_row)
{
    bool is_news = !timer->failure || !g_str_equal(timer->failure->message, failure->message);
    bool is_reminder = (in_a_row & (in_a_row - 1)) == 0;
    LOG(is_news || is_reminder ? LEVEL_ERROR : LEVEL_DEBUG, "scan_failed",
        TEXT("rule", timer->rule->name), TEXT("reason", failure->message),
        NUMBER("failures", in_a_row));
}

static void log_scan(const struct rule *rule, const struct scan_report *report)
{
    const struct tally *tally = &report->tally;
    LOG(LEVEL_INFO, "scan", TEXT("rule", rule->name), NUMBER("due", tally->due),
        NUMBER("queued", tally->queued), NUMBER("suppressed", tally->suppressed),
        NUMBER("skipped", tally->skipped), NUMBER("held", tally->held),
        NUMBER("took_ms", report->took));
}

static char *held_event(const struct timer *timer, int64_t held)
{
    if (held == 0 || !payload_is_wanted(timer->runtime->config, "brake.held"))
        return NULL;
    json_t *fields = json_pack("{ss sI sI}", "rule", timer->rule->name, "held", (json_int_t)held,
                               "brake", (json_int_t)timer->rule->brake);
    return payload_of_own_event("brake.held", ledger_now(timer->runtime->ledger), 1, fields, NULL);
}

/* False if its outcome could not be recorded in the ledger. */
static bool scan(struct timer *timer, const struct scan_turn *turn)
{
    struct runtime *runtime = timer->runtime;
    instant began = clock_now();
    struct scan_report report = {0};
    GError *failure = NULL;
    review_all(runtime, timer->rule, timer->gate, turn, &report.tally, &failure);
    if (failure && failure->code == ERROR_STOPPED) {
        /* The scan stays open in the ledger, so the next daemon takes it up at once. */
        g_error_free(failure);
        return false;
    }

    g_autofree char *event = held_event(timer, report.tally.held);
    report.failure = failure ? failure->message : NULL;
    report.took = clock_now() - began;
    report.held_event = event;
    bool is_recorded =
        ledger_end_scan(runtime->ledger, timer->rule, runtime->id.text, &report, NULL);
    if (event)
        latch_set(runtime->own_events);
    if (failure)
        log_failure(timer, failure, turn->failures + 1);
    else
        log_scan(timer->rule, &report);

    g_clear_error(&timer->failure);
    timer->failure = failure;
    timer->is_held = report.tally.held > 0;
    timer->rested_at = clock_now() + MAX(REST_FACTOR * report.took, SECOND);
    return is_recorded;
}

/* Scans if it is time. Returns how long to wait before asking again. */
static millis take_turn(struct timer *timer)
{
    struct runtime *runtime = timer->runtime;
    bool is_once = runtime->is_once;
    millis rest = timer->rested_at - clock_now();
    bool is_forced = timer->is_hurried && rest <= 0;
    struct scan_turn turn;
    if (!ledger_begin_scan(runtime->ledger, timer->rule, runtime->id.text, is_forced,
                           escalation_is_configured(timer->rule), &turn,
                           is_once ? &timer->failure : NULL)) {
        timer->is_done = is_once;
        return PAUSE_AFTER_FAILURE;
    }
    /* After a start or a reload, retry a failed scan at once: the config may have been mended. */
    if (!timer->has_asked) {
        timer->has_asked = true;
        if (turn.failures > 0)
            timer->is_hurried = true;
    }
    if (turn.wait > 0)
        return timer->is_hurried && !is_forced ? CLAMP(rest, 0, turn.wait) : turn.wait;

    timer->is_hurried = false;
    bool is_recorded = scan(timer, &turn);
    timer->is_done = is_once;
    return is_recorded ? 0 : PAUSE_AFTER_FAILURE;
}

static void hurry(void *argument)
{
    struct timer *timer = argument;
    if (!atomic_exchange(&timer->is_hurried, true))
        latch_set(timer->woken);
}

static void *run_timer(void *argument)
{
    struct timer *timer = argument;
    struct runtime *runtime = timer->runtime;
    timer->gate = gate_new(runtime->prefix, runtime->stop);
    /* First listen and then scan, or a drop between the two would wait for the next scan. */
    struct notifications *notifications = NULL;
    if (timer->rule->listen && !runtime->is_once) {
        notifications = notifications_start(runtime, timer->rule, hurry, timer);
        timer->is_hurried = true;
    }
    struct escalation *escalation = NULL;
    if (escalation_is_configured(timer->rule) && !runtime->is_once)
        escalation = escalation_start(runtime, timer->rule);

    while (!latch_is_set(runtime->stop) && !timer->is_done) {
        latch_clear(timer->woken);
        watchdog_expect(runtime->watchdog, 0);
        millis wait = take_turn(timer);
        watchdog_rest(runtime->watchdog);
        if (!timer->is_done)
            deadline_wait(deadline_after(wait, runtime->stop), latch_fd(timer->woken), POLLIN,
                          NULL);
    }
    latch_set(runtime->progress);
    if (notifications)
        notifications_join(notifications);
    if (escalation)
        escalation_join(escalation);
    gate_free(timer->gate);
    return NULL;
}

struct timers *timers_new(struct runtime *runtime)
{
    const struct config *config = runtime->config;
    struct timers *timers = g_malloc0(sizeof *timers + config->rule_count * sizeof(struct timer));
    for (const struct rule *rule = config->rules; rule < config->rules + config->rule_count; rule++)
        if (rule->channel_count > 0)
            timers->at[timers->count++] =
                (struct timer){.runtime = runtime, .rule = rule, .woken = latch_new()};
    return timers;
}

void timers_start(struct timers *timers, bool scans_at_once)
{
    for (struct timer *timer = timers->at; timer < timers->at + timers->count; timer++) {
        timer->is_hurried = scans_at_once;
        timer->thread = thread_start("timer", run_timer, timer);
    }
}

void timers_join(struct timers *timers)
{
    for (size_t i = 0; i < timers->count; i++)
        pthread_join(timers->at[i].thread, NULL);
}

void timers_free(struct timers *timers)
{
    for (size_t i = 0; i < timers->count; i++) {
        g_clear_error(&timers->at[i].failure);
        latch_free(timers->at[i].woken);
    }
    g_free(timers);
}

void timers_wake(struct timers *timers, const struct rule *rule)
{
    for (size_t i = 0; i < timers->count; i++)
        if (timers->at[i].rule == rule)
            latch_set(timers->at[i].woken);
}

void timers_hurry(struct timers *timers, const struct rule *rule)
{
    for (size_t i = 0; i < timers->count; i++)
        if (timers->at[i].rule == rule)
            hurry(&timers->at[i]);
}

bool timers_escalate(struct timers *timers)
{
    bool has_judged = false;
    for (const struct timer *timer = timers->at; timer < timers->at + timers->count; timer++) {
        if (!escalation_is_configured(timer->rule))
            continue;
        OWNED(gate) gate = gate_new(timer->runtime->prefix, timer->runtime->stop);
        has_judged |= escalation_step(timer->runtime, timer->rule, gate);
    }
    return has_judged;
}

bool timers_are_done(const struct timers *timers, const GError **failure, bool *is_held)
{
    *failure = NULL;
    *is_held = false;
    for (const struct timer *timer = timers->at; timer < timers->at + timers->count; timer++) {
        if (!timer->is_done)
            return false;
        *failure = *failure ? *failure : timer->failure;
        *is_held |= timer->is_held;
    }
    return true;
}
