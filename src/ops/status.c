#include "alertd/ops/status.h"

#include "alertd/core/address.h"
#include "alertd/delivery/schedule.h"
#include "alertd/ops/names.h"
#include "alertd/store/ledger_health.h"

/* Of one rule's failing messages on one channel. */
#define MOST_COUNTED 10000

static bool read_ledger(struct status_report *status, struct ledger *ledger, GError **error)
{
    const struct config *config = status->config;
    status->daemons = ledger_daemons(ledger, status->text, error);
    if (!status->daemons)
        return false;
    for (size_t i = 0; i < config->rule_count; i++)
        if (!ledger_rule_report(ledger, &config->rules[i], &status->rules[i], status->text, error))
            return false;
    for (size_t i = 0; i < config->channel_count; i++) {
        const struct channel *channel = &config->channels[i];
        struct channel_status *found = &status->channels[i];
        if (!ledger_channel_report(ledger, channel, &found->report, status->text, error) ||
            !ledger_backlog(ledger, channel, &found->backlog, error))
            return false;
    }
    status->now = ledger_now(ledger);
    status->waits = health_problems(config, ledger, status->text, error);
    return status->waits != NULL;
}

static bool runs_from_cron(const struct status_report *status)
{
    for (size_t i = 0; i < status->config->rule_count; i++)
        if (status->config->rules[i].channel_count > 0 && status->rules[i].by_once)
            return true;
    return false;
}

static void judge_rule(struct status_report *status, const struct rule *rule,
                       const struct rule_report *report)
{
    wall_time expected_since = report->succeeded_at;
    if (!expected_since && status->daemons->len > 0)
        expected_since = g_array_index(status->daemons, struct daemon_report, 0).started_at;
    millis allowed = (report->succeeded_at ? 2 * rule->interval : 0) + SCAN_GRACE;
    bool is_overdue = !report->is_scanning && status->now - expected_since > allowed;

    if (report->failures > 0)
        NOTE(status->problems, NOTE_SCAN_FAILED, .name = rule->name, .detail = report->failure);
    else if (report->succeeded_at > status->now + SCAN_GRACE)
        NOTE(status->problems, NOTE_CLOCK_SET_BACK, .name = rule->name);
    else if (is_overdue)
        NOTE(status->problems, report->succeeded_at ? NOTE_SCAN_OVERDUE : NOTE_NEVER_SCANNED,
             .name = rule->name, .age = status->now - report->succeeded_at,
             .length = rule->interval);
    if (report->held_since)
        NOTE(status->problems, report->is_released ? NOTE_BRAKE_RELEASED : NOTE_BRAKE,
             .name = rule->name, .at = report->held_since, .count = report->tally.held);
}

static void judge_channel(struct status_report *status, const struct channel *channel,
                          const struct channel_status *found)
{
    const struct channel_report *report = &found->report;
    int64_t waiting = found->backlog.queued + found->backlog.retrying + found->backlog.deferred;
    if (report->down_since && waiting == 0)
        NOTE(status->problems, NOTE_CHANNEL_IDLE, .name = channel->name, .at = report->tried_at,
             .detail = report->down_reason);
    else if (report->down_since)
        NOTE(status->problems, NOTE_CHANNEL_DOWN, .name = channel->name, .at = report->down_since,
             .detail = report->down_reason);
    if (waiting > 0 && daily_limit_is_reached(channel, report->used_today))
        NOTE(status->notes, NOTE_DAILY_LIMIT_HOLDS, .name = channel->name,
             .limit = channel->daily_limit, .count = waiting);
}

static bool is_stalled(const struct status_report *status, const struct queue_report *queue)
{
    for (unsigned i = 0; i < status->waits->len; i++) {
        const struct problem *problem = &g_array_index(status->waits, struct problem, i);
        if (problem->channel && problem_concerns(problem, queue->origin, queue->channel))
            return true;
    }
    return false;
}

/* Failures that are too few to call the channel down, and too young to be a stall. */
static bool note_failures(struct status_report *status, struct ledger *ledger, GError **error)
{
    int64_t retrying = 0;
    for (size_t i = 0; i < status->config->channel_count; i++)
        retrying += status->channels[i].backlog.retrying;
    if (retrying == 0)
        return true;
    g_autoptr(GArray) queues = ledger_queue_reports(ledger, MOST_COUNTED, status->text, error);
    for (unsigned i = 0; queues && i < queues->len; i++) {
        const struct queue_report *queue = &g_array_index(queues, struct queue_report, i);
        if (queue->unanswered == 0 || queue->is_down || is_stalled(status, queue))
            continue;
        g_autofree char *reply = queue->reply && queue->address
                                     ? address_mask_within(queue->reply, queue->address)
                                     : g_strdup(queue->reply);
        NOTE(status->notes, NOTE_CHANNEL_FAILING,
             .name = names_show_channel(status->config, queue->channel), .count = queue->unanswered,
             .at = queue->failed_at, .detail = reply);
    }
    return queues != NULL;
}

static void judge(struct status_report *status)
{
    const struct config *config = status->config;
    if (status->daemons->len == 0 && !runs_from_cron(status))
        NOTE(status->problems, NOTE_NO_DAEMON);
    for (size_t i = 0; i < config->rule_count; i++)
        if (config->rules[i].channel_count > 0)
            judge_rule(status, &config->rules[i], &status->rules[i]);
    for (size_t i = 0; i < config->channel_count; i++)
        judge_channel(status, &config->channels[i], &status->channels[i]);
}

static void judge_waits(struct status_report *status)
{
    for (unsigned i = 0; i < status->waits->len; i++) {
        const struct problem *problem = &g_array_index(status->waits, struct problem, i);
        note_problem(status->problems, problem);
        if (problem->kind == PROBLEM_STRANDED)
            status->stranded += problem->count;
    }
}

static void ask_postgres(struct status_report *status, struct ops ops)
{
    g_autoptr(GError) error = NULL;
    status->postgres_answers = true;
    if (!ops_connect(&ops, LEDGER_OPTIONAL, &error) ||
        (ops.ledger &&
         !(read_ledger(status, ops.ledger, &error) && note_failures(status, ops.ledger, &error)))) {
        status->postgres_answers = ops_failure(error) == FAILURE_CONFIG;
        NOTE(status->problems, NOTE_POSTGRES, .detail = error->message);
    } else if (ops.ledger) {
        status->has_ledger = true;
        judge(status);
        judge_waits(status);
    } else {
        NOTE(status->problems, NOTE_NO_LEDGER, .name = status->config->postgres.schema);
    }
}

static void ask_redis(struct status_report *status, const struct ops *ops)
{
    const struct config *config = status->config;
    OWNED(event_queue) queue = event_queue_new(ops->prefix, config->events.list, ops->stop);
    g_autoptr(GError) error = NULL;
    status->redis_answers = event_queue_count(queue, &status->events, &error);
    bool is_refused = status->redis_answers && status->postgres_answers &&
                      !prefix_require(ops->prefix, &error) && error->code == ERROR_INVALID;
    if (is_refused || !status->redis_answers)
        NOTE(status->problems, NOTE_REDIS, .detail = error->message);
    if (status->redis_answers)
        return;
    for (size_t i = 0; i < config->rule_count; i++)
        if (config->rules[i].warn_before)
            NOTE(status->notes, NOTE_PACES_UNKNOWN, .name = config->rules[i].name);
}

struct status_report *status_take(const struct ops *ops)
{
    struct status_report *status = g_new(struct status_report, 1);
    *status = (struct status_report){
        .config = ops->config,
        .problems = notes_new(),
        .notes = notes_new(),
        .rules = g_new0(struct rule_report, ops->config->rule_count),
        .channels = g_new0(struct channel_status, ops->config->channel_count),
        .text = g_string_chunk_new(1024),
    };
    ask_postgres(status, *ops);
    ask_redis(status, ops);
    return status;
}

void status_ask_sources(struct status_report *status, const struct ops *ops)
{
    const struct config *config = status->config;
    g_autoptr(GHashTable) asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < config->rule_count; i++) {
        const struct rule *rule = &config->rules[i];
        if (!rule->source || status->rules[i].failures > 0 ||
            !g_hash_table_add(asked, g_strdup(rule->source)))
            continue;
        g_autoptr(GError) error = NULL;
        OWNED(columns) columns = source_describe(ops->source, rule, &error);
        if (!columns && ops_failure(error) == FAILURE_UNAVAILABLE)
            NOTE(status->problems, NOTE_SOURCE, .name = rule->name, .detail = error->message);
    }
}

void status_report_free(struct status_report *status)
{
    g_ptr_array_unref(status->problems);
    g_ptr_array_unref(status->notes);
    g_clear_pointer(&status->daemons, g_array_unref);
    g_clear_pointer(&status->waits, g_array_unref);
    g_free(status->rules);
    g_free(status->channels);
    g_string_chunk_free(status->text);
    g_free(status);
}
