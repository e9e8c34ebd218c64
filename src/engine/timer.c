#include "timer.h"

#include "alertd/base/thread.h"
#include "ear.h"
#include "payload.h"
#include "review.h"

#include <poll.h>
#include <stdatomic.h>

/* A hurried scan waits until the last one has been over for this many times its length. */
#define REST_FACTOR 4

struct timer {
    struct engine *engine;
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

static void tell_failure(struct timer *timer, const GError *failure, unsigned in_a_row)
{
    bool is_news = !timer->failure || !g_str_equal(timer->failure->message, failure->message);
    bool is_reminder = (in_a_row & (in_a_row - 1)) == 0;
    LOG(is_news || is_reminder ? LEVEL_ERROR : LEVEL_DEBUG, "scan_failed",
        TEXT("rule", timer->rule->name), TEXT("reason", failure->message),
        NUMBER("failures", in_a_row));
}

static void tell_scan(const struct rule *rule, const struct scan_report *report)
{
    const struct tally *tally = &report->tally;
    LOG(LEVEL_INFO, "scan", TEXT("rule", rule->name), NUMBER("due", tally->due),
        NUMBER("queued", tally->queued), NUMBER("suppressed", tally->suppressed),
        NUMBER("skipped", tally->skipped), NUMBER("held", tally->held),
        NUMBER("took_ms", report->took));
}

static char *held_event(const struct timer *timer, int64_t held)
{
    if (held == 0 || !payload_is_wanted(timer->engine->config, "brake.held"))
        return NULL;
    json_t *fields = json_pack("{ss sI sI}", "rule", timer->rule->name, "held", (json_int_t)held,
                               "brake", (json_int_t)timer->rule->brake);
    return payload_of_own_event("brake.held", ledger_now(timer->engine->ledger), 1, fields, NULL);
}

/* False if the ledger was not told how it went. */
static bool scan(struct timer *timer, const struct scan_turn *turn)
{
    struct engine *engine = timer->engine;
    instant began = clock_now();
    struct scan_report report = {.was_released = turn->is_released};
    GError *failure = NULL;
    review_all(engine, timer->rule, timer->gate, turn->is_released, &report.tally, &failure);
    if (failure && failure->code == ERROR_STOPPED) {
        /* The scan stays open in the ledger, so the next daemon takes it up at once. */
        g_error_free(failure);
        return false;
    }

    g_autofree char *event = held_event(timer, report.tally.held);
    report.failure = failure ? failure->message : NULL;
    report.took = clock_now() - began;
    report.held_event = event;
    bool is_told = ledger_end_scan(engine->ledger, timer->rule, engine->id.text, &report, NULL);
    if (event)
        latch_set(engine->own_events);
    if (failure)
        tell_failure(timer, failure, turn->failures + 1);
    else
        tell_scan(timer->rule, &report);

    g_clear_error(&timer->failure);
    timer->failure = failure;
    timer->is_held = report.tally.held > 0;
    timer->rested_at = clock_now() + MAX(REST_FACTOR * report.took, SECOND);
    return is_told;
}

/* Scans if it is time. Returns how long to wait before asking again. */
static millis take_turn(struct timer *timer)
{
    struct engine *engine = timer->engine;
    bool is_once = engine->mode == ENGINE_ONCE;
    millis rest = timer->rested_at - clock_now();
    bool is_forced = timer->is_hurried && rest <= 0;
    struct scan_turn turn;
    if (!ledger_begin_scan(engine->ledger, timer->rule, engine->id.text, is_forced, &turn,
                           is_once ? &timer->failure : NULL)) {
        timer->is_done = is_once;
        return PAUSE_AFTER_FAILURE;
    }
    /* The new config may have mended what failed. */
    if (!timer->has_asked) {
        timer->has_asked = true;
        if (turn.failures > 0)
            timer->is_hurried = true;
    }
    if (turn.wait > 0)
        return timer->is_hurried && !is_forced ? CLAMP(rest, 0, turn.wait) : turn.wait;

    timer->is_hurried = false;
    bool is_told = scan(timer, &turn);
    timer->is_done = is_once;
    return is_told ? 0 : PAUSE_AFTER_FAILURE;
}

static void *run_timer(void *argument)
{
    struct timer *timer = argument;
    struct engine *engine = timer->engine;
    timer->gate = gate_new(&engine->config->redis, engine->stop);
    /* First listen and then scan, or a drop between the two would wait for the next scan. */
    bool listens = timer->rule->listen && engine->mode != ENGINE_ONCE;
    struct ear *ear = listens ? ear_open(engine, timer->rule) : NULL;
    timer->is_hurried = listens || engine->mode != ENGINE_RELOAD;

    while (!latch_is_set(engine->stop) && !timer->is_done) {
        latch_clear(timer->woken);
        watchdog_expect(engine->watchdog, 0);
        millis wait = take_turn(timer);
        watchdog_rest(engine->watchdog);
        if (!timer->is_done)
            deadline_wait(deadline_after(wait, engine->stop), latch_fd(timer->woken), POLLIN, NULL);
    }
    latch_set(engine->stirred);
    if (ear)
        ear_close(ear);
    gate_free(timer->gate);
    return NULL;
}

struct timer *timer_new(struct engine *engine, const struct rule *rule)
{
    struct timer *timer = g_new0(struct timer, 1);
    timer->engine = engine;
    timer->rule = rule;
    timer->woken = latch_new();
    return timer;
}

void timer_start(struct timer *timer)
{
    timer->thread = thread_start("timer", run_timer, timer);
}

void timer_join(struct timer *timer)
{
    pthread_join(timer->thread, NULL);
}

void timer_free(struct timer *timer)
{
    g_clear_error(&timer->failure);
    latch_free(timer->woken);
    g_free(timer);
}

static struct timer *timer_of(const struct engine *engine, const struct rule *rule)
{
    return engine->timers[rule - engine->config->rules];
}

void timer_wake(struct engine *engine, const struct rule *rule)
{
    if (timer_of(engine, rule))
        latch_set(timer_of(engine, rule)->woken);
}

void timer_hurry(struct engine *engine, const struct rule *rule)
{
    struct timer *timer = timer_of(engine, rule);
    if (timer && !atomic_exchange(&timer->is_hurried, true))
        latch_set(timer->woken);
}

bool timer_is_done(const struct timer *timer, const GError **failure, bool *is_held)
{
    if (!timer->is_done)
        return false;
    *failure = timer->failure;
    *is_held = timer->is_held;
    return true;
}
