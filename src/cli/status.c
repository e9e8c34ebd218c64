#include "report.h"
#include "survey.h"
#include "table.h"

#include <inttypes.h>

static void add_numbers(struct table *table, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_cell(table, "%" PRId64, numbers[i]);
}

static void print_daemons(const struct survey *survey)
{
    OWNED(table) table = table_new(0);
    table_titles(table, "DAEMON PID VERSION STARTED");
    for (unsigned i = 0; i < survey->daemons->len; i++) {
        struct daemon_report *daemon = &g_array_index(survey->daemons, struct daemon_report, i);
        table_cell(table, "%s%s", daemon->host, daemon->is_once ? " (once)" : "");
        table_cell(table, "%" PRId64, daemon->pid);
        table_cell(table, "%s", daemon->version);
        table_cell(table, "%s", local_time(daemon->started_at).text);
        table_end_row(table);
    }
    table_print_apart(table);
}

static void print_rules(const struct survey *survey)
{
    OWNED(table) table = table_new(0);
    table_titles(table, "RULE SCANNED TOOK DUE QUEUED SUPPRESSED SKIPPED HELD");
    for (size_t i = 0; i < survey->config->rule_count; i++) {
        const struct rule_report *rule = &survey->rules[i];
        if (survey->config->rules[i].channel_count == 0)
            continue;
        table_cell(table, "%s", survey->config->rules[i].name);
        if (rule->succeeded_at) {
            const int64_t counts[] = {rule->tally.due, rule->tally.queued, rule->tally.suppressed,
                                      rule->tally.skipped, rule->tally.held};
            table_cell(table, "%s", relative_time(rule->succeeded_at, survey->now).text);
            table_cell(table, "%s", clock_format_length(rule->took).text);
            add_numbers(table, counts, G_N_ELEMENTS(counts));
        } else {
            table_cell(table, "never");
        }
        table_end_row(table);
    }
    table_print_apart(table);
}

static void print_channels(const struct survey *survey)
{
    OWNED(table) table = table_new(0);
    table_titles(table, "CHANNEL STATE QUEUED RETRY DEFERRED LOST/24H LAG");
    for (size_t i = 0; i < survey->config->channel_count; i++) {
        const struct backlog *backlog = &survey->channels[i].backlog;
        const int64_t counts[] = {backlog->queued, backlog->retrying, backlog->deferred,
                                  backlog->lost};
        bool is_down = survey->channels[i].report.down_since != 0;
        table_cell(table, "%s", survey->config->channels[i].name);
        table_cell(table, "%s", is_down ? "down" : "up");
        table_tone(table, is_down ? TONE_BAD : TONE_GOOD);
        add_numbers(table, counts, G_N_ELEMENTS(counts));
        table_cell(table, "%s", backlog->lag ? clock_format_length(backlog->lag).text : "-");
        table_end_row(table);
    }
    table_print_apart(table);
}

static void print_text(const struct survey *survey)
{
    if (survey->problems->len == 0)
        say_in(TONE_GOOD, "Healthy.");
    for (unsigned i = 0; i < survey->problems->len; i++)
        say_in(TONE_BAD, "Unhealthy: %s", (const char *)survey->problems->pdata[i]);
    if (survey->has_ledger) {
        print_daemons(survey);
        print_rules(survey);
        print_channels(survey);
    }
    if (survey->redis_answers &&
        (survey->config->route_count > 0 || survey->events.waiting + survey->events.dead > 0)) {
        say("%s", "");
        say("Events: %" PRId64 " waiting, %" PRId64 " dead", survey->events.waiting,
            survey->events.dead);
    }
}

static void put_daemon(json_t *json, const struct daemon_report *daemon)
{
    put_text(json, "host", daemon->host);
    put_number(json, "pid", daemon->pid);
    put_text(json, "version", daemon->version);
    put_time(json, "started_at", daemon->started_at);
    put_flag(json, "once", daemon->is_once);
}

static void put_rule(json_t *json, const char *name, const struct rule_report *rule)
{
    put_text(json, "rule", name);
    put_time(json, "scanned_at", rule->succeeded_at);
    put_number(json, "took_ms", rule->took);
    put_number(json, "due", rule->tally.due);
    put_number(json, "queued", rule->tally.queued);
    put_number(json, "suppressed", rule->tally.suppressed);
    put_number(json, "skipped", rule->tally.skipped);
    put_number(json, "held", rule->tally.held);
    put_time(json, "held_since", rule->held_since);
    put_number(json, "failures", rule->failures);
    put_text(json, "failure", rule->failure);
}

static void put_channel(json_t *json, const char *name, const struct channel_survey *channel)
{
    put_text(json, "channel", name);
    put_time(json, "down_since", channel->report.down_since);
    put_text(json, "down_reason", channel->report.down_since ? channel->report.down_reason : NULL);
    put_number(json, "queued", channel->backlog.queued);
    put_number(json, "retry", channel->backlog.retrying);
    put_number(json, "deferred", channel->backlog.deferred);
    put_number(json, "lost", channel->backlog.lost);
    put_number(json, "lag_ms", channel->backlog.lag);
}

static void print_json(const struct survey *survey)
{
    const struct config *config = survey->config;
    json_t *json = json_object();
    put_flag(json, "healthy", survey->problems->len == 0);
    put_lines(json, "problems", survey->problems);
    json_t *daemons = put_array(json, "daemons");
    json_t *rules = put_array(json, "rules");
    json_t *channels = put_array(json, "channels");
    if (survey->has_ledger) {
        for (unsigned i = 0; i < survey->daemons->len; i++)
            put_daemon(add_object(daemons),
                       &g_array_index(survey->daemons, struct daemon_report, i));
        for (size_t i = 0; i < config->rule_count; i++)
            if (config->rules[i].channel_count > 0)
                put_rule(add_object(rules), config->rules[i].name, &survey->rules[i]);
        for (size_t i = 0; i < config->channel_count; i++)
            put_channel(add_object(channels), config->channels[i].name, &survey->channels[i]);
    }
    json_object_set_new(json, "events",
                        survey->redis_answers
                            ? json_pack("{sI, sI}", "waiting", (json_int_t)survey->events.waiting,
                                        "dead", (json_int_t)survey->events.dead)
                            : json_null());
    report_print(json);
}

static int status(const struct invocation *call)
{
    if (call->options[OPTION_PROMETHEUS] && call->options[OPTION_JSON]) {
        complain("choose --prometheus or --json");
        return EX_USAGE;
    }
    OWNED(survey) survey = survey_take(call);
    if (call->options[OPTION_PROMETHEUS])
        survey_print_metrics(survey);
    else if (call->options[OPTION_JSON])
        print_json(survey);
    else
        print_text(survey);

    if (!survey->postgres_answers || !survey->redis_answers)
        return EX_UNAVAILABLE;
    return survey->problems->len > 0 ? EX_TEMPFAIL : EX_OK;
}

const struct command status_command = {
    .name = "status",
    .operands = "",
    .summary = "Show daemons, scans, backlog and breakers; fail if unhealthy",
    .options = TAKES(OPTION_PROMETHEUS) | TAKES(OPTION_JSON),
    .needs = NEEDS_STORES,
    .run = status,
};
