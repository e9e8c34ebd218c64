#include "survey.h"

#include "output.h"

#include <inttypes.h>

/* A rule is overdue once it has missed a whole scan, and this much more. */
#define SCAN_GRACE MINUTE

static bool read_ledger(struct survey *survey, struct ledger *ledger, GError **error)
{
    const struct config *config = survey->config;
    survey->daemons = ledger_daemons(ledger, survey->text, error);
    if (!survey->daemons)
        return false;
    for (size_t i = 0; i < config->rule_count; i++)
        if (!ledger_rule_report(ledger, &config->rules[i], &survey->rules[i], survey->text, error))
            return false;
    for (size_t i = 0; i < config->channel_count; i++) {
        const struct channel *channel = &config->channels[i];
        struct channel_survey *found = &survey->channels[i];
        if (!ledger_channel_report(ledger, channel, &found->report, survey->text, error) ||
            !ledger_backlog(ledger, channel, &found->backlog, error))
            return false;
    }
    survey->now = ledger_now(ledger);
    return true;
}

static bool runs_from_cron(const struct survey *survey)
{
    for (size_t i = 0; i < survey->config->rule_count; i++)
        if (survey->config->rules[i].channel_count > 0 && survey->rules[i].by_once)
            return true;
    return false;
}

static void judge_rule(struct survey *survey, const struct rule *rule,
                       const struct rule_report *report)
{
    wall_time expected_since = report->succeeded_at;
    if (!expected_since && survey->daemons->len > 0)
        expected_since = g_array_index(survey->daemons, struct daemon_report, 0).started_at;
    millis allowed = (report->succeeded_at ? 2 * rule->interval : 0) + SCAN_GRACE;
    bool is_overdue = !report->is_scanning && survey->now - expected_since > allowed;

    if (report->failures > 0)
        add_line(survey->problems, "the last scan of %s failed: %s", rule->name,
                 text_or(report->failure, "no reason was given"));
    else if (is_overdue && report->succeeded_at)
        add_line(survey->problems, "%s was last scanned %s, although its interval is %s",
                 rule->name, relative_time(report->succeeded_at, survey->now).text,
                 clock_format_length(rule->interval).text);
    else if (is_overdue)
        add_line(survey->problems, "%s has never been scanned", rule->name);
    if (report->held_since)
        add_line(survey->problems, "the brake of %s holds %" PRId64 " alert%s since %s; %s",
                 rule->name, report->tally.held, plural(report->tally.held),
                 local_time(report->held_since).text,
                 report->is_released ? "the next scan passes it"
                                     : "see alertd preview and alertd release");
}

static void judge(struct survey *survey)
{
    const struct config *config = survey->config;
    if (survey->daemons->len == 0 && !runs_from_cron(survey))
        add_line(survey->problems, "no daemon is running");
    for (size_t i = 0; i < config->rule_count; i++)
        if (config->rules[i].channel_count > 0)
            judge_rule(survey, &config->rules[i], &survey->rules[i]);
    for (size_t i = 0; i < config->channel_count; i++) {
        const struct channel_report *report = &survey->channels[i].report;
        if (report->down_since)
            add_line(survey->problems, "the channel %s is down since %s: %s",
                     config->channels[i].name, local_time(report->down_since).text,
                     text_or(report->down_reason, "no reason was given"));
    }
}

static void ask_postgres(struct survey *survey, struct ledger *ledger)
{
    g_autoptr(GError) error = NULL;
    bool is_there = false;
    survey->postgres_answers = true;
    if (!command_find_ledger(ledger, &is_there, &error) ||
        (is_there && !read_ledger(survey, ledger, &error))) {
        survey->postgres_answers = error->code == ERROR_INVALID;
        add_line(survey->problems, "postgres: %s", error->message);
    } else if (is_there) {
        survey->has_ledger = true;
        judge(survey);
    } else {
        add_line(survey->problems, "no daemon has run: the schema %s holds no ledger yet",
                 survey->config->postgres.schema);
    }
}

static void ask_redis(struct survey *survey)
{
    const struct config *config = survey->config;
    OWNED(event_queue) queue = event_queue_new(&config->redis, config->events.list, NULL);
    g_autoptr(GError) error = NULL;
    survey->redis_answers = event_queue_count(queue, &survey->events, &error);
    if (!survey->redis_answers)
        add_line(survey->problems, "redis: %s", error->message);
}

struct survey *survey_take(const struct invocation *call)
{
    struct survey *survey = g_new(struct survey, 1);
    *survey = (struct survey){
        .config = call->config,
        .problems = g_ptr_array_new_with_free_func(g_free),
        .rules = g_new0(struct rule_report, call->config->rule_count),
        .channels = g_new0(struct channel_survey, call->config->channel_count),
        .text = g_string_chunk_new(1024),
    };
    ask_postgres(survey, call->ledger);
    ask_redis(survey);
    return survey;
}

void survey_free(struct survey *survey)
{
    g_ptr_array_unref(survey->problems);
    g_clear_pointer(&survey->daemons, g_array_unref);
    g_free(survey->rules);
    g_free(survey->channels);
    g_string_chunk_free(survey->text);
    g_free(survey);
}
