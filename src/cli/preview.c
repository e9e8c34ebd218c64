#include "alertd/ops/preview.h"
#include "alertd/base/outage.h"
#include "alertd/ops/names.h"
#include "command.h"
#include "table.h"

#include <inttypes.h>

static void print_counts(const struct channel_preview *preview)
{
    const struct channel *channel = preview->channel;
    int64_t sends = preview->verdicts[VERDICT_SEND];
    g_autoptr(GString) line = g_string_new(NULL);
    if (preview->escalated)
        g_string_append_printf(line, ", %" PRId64 " by escalation", preview->escalated);
    if (preview->segments)
        g_string_append_printf(line, ", %" PRId64 " segment%s", preview->segments,
                               plural(preview->segments));
    if (preview->ucs2)
        g_string_append_printf(line, ", %" PRId64 " in UCS-2", preview->ucs2);
    if (sends && preview->delay)
        g_string_append_printf(line, ", after %s", clock_format_length(preview->delay).text);
    if (preview->time_at_rate)
        g_string_append_printf(line, ", %s at its rate",
                               clock_format_length(preview->time_at_rate).text);
    if (preview->days_at_limit > 1)
        g_string_append_printf(line, ", %" PRId64 " days at its daily_limit",
                               preview->days_at_limit);
    say("  %s: %" PRId64 " message%s%s", channel->name, sends, plural(sends), line->str);

    if (preview->too_long)
        say_in(TONE_BAD, "    %" PRId64 " of them would be refused: over max_segments = %u",
               preview->too_long, channel->max_segments);
    if (preview->unwritable)
        say_in(TONE_BAD, "    %" PRId64 " of them cannot be written; %s", preview->unwritable,
               preview->first_failure);
    if (preview->no_sender)
        say_in(TONE_BAD, "    %" PRId64 " of those for want of a sender", preview->no_sender);
    OWNED(table) table = table_new(4);
    for (enum verdict verdict = VERDICT_SEND + 1; verdict < VERDICT_COUNT; verdict++) {
        if (preview->verdicts[verdict] == 0)
            continue;
        table_cell(table, "%" PRId64, preview->verdicts[verdict]);
        const char *flaw = preview->first_flaws[verdict];
        table_cell(table, "%s: %s%s%s", verdict_is_skip(verdict) ? "skipped" : "suppressed",
                   verdict_reason(verdict), flaw ? "; " : "", text_or(flaw, ""));
        table_end_row(table);
    }
    table_print(table);
}

static void print_sample(const struct channel *channel, const struct sample *sample)
{
    say_heading("  %s to account %s%s%s%s%s", channel->name, sample->account,
                sample->to ? ", " : "", text_or(sample->to, ""),
                *sample->level ? ", at the level " : "", sample->level);
    if (sample->subject) {
        say("  | Subject: %s", sample->subject);
        say("  |");
    }
    say_lines("  | ", text_or(sample->text, ""));
}

static void print_faults(const struct preview *preview)
{
    const struct faults *rows = &preview->bad_rows, *zones = &preview->unreadable_zones;
    if (preview->gap)
        say_in(TONE_BAD, "  %s", preview->gap);
    if (rows->count)
        say_in(TONE_BAD, "  %" PRId64 " row%s cannot be used; %s", rows->count, plural(rows->count),
               rows->examples);
    if (zones->count)
        say_in(TONE_WARY,
               "  %" PRId64 " time zone%s cannot be read, so quiet hours go by the channel's; %s",
               zones->count, plural(zones->count), zones->examples);
}

/* A mail's parts are shown before they are encoded, and only its header as it leaves. */
static void print_outgoing(const struct sample *sample)
{
    if (sample->subject) {
        g_auto(GStrv) parts = g_strsplit(sample->body, "\r\n\r\n", 2);
        say_lines("  > ", parts[0]);
        return;
    }
    if (sample->url) {
        say("  > %s %s", sample->method, sample->url);
        say_lines("  > ", text_or(sample->headers, ""));
        say("  >");
    }
    say_lines("  > ", text_or(sample->body, ""));
}

static void print_account(const struct preview *preview, const char *id)
{
    say_heading("%s: account %s is %s", preview->rule->name, id, preview->due ? "due" : "not due");
    print_faults(preview);
    for (size_t i = 0; i < preview->channel_count; i++) {
        const struct channel_preview *channel = &preview->channels[i];
        enum verdict verdict = VERDICT_SEND;
        while (channel->verdicts[verdict] == 0)
            verdict++;
        say_heading("  %s: %s", channel->channel->name,
                    text_or(channel->first_flaws[verdict], verdict_reason(verdict)));
        if (channel->too_long)
            say_in(TONE_BAD, "  It would be refused: over max_segments = %u",
                   channel->channel->max_segments);
        if (channel->unwritable)
            say_in(TONE_BAD, "  It cannot be written; %s", channel->first_failure);
        for (unsigned j = 0; j < channel->sample_count; j++) {
            const struct sample *sample = &channel->samples[j];
            print_sample(channel->channel, sample);
            if (sample->html) {
                say_heading("  Its HTML");
                say_lines("  | ", sample->html);
            }
            say_heading("  As it leaves");
            print_outgoing(sample);
        }
    }
}

static void print_text(const struct preview *preview)
{
    const struct rule *rule = preview->rule;
    say_heading("%s: %" PRId64 " account%s due, %" PRId64 " to alert", rule->name, preview->due,
                plural(preview->due), preview->alerted);
    if (preview->is_held)
        say_in(TONE_WARY, "  That is over brake = %u: none is sent before alertd release %s.",
               rule->brake, rule->name);
    else if (rule->brake)
        say("  That is within brake = %u.", rule->brake);
    print_faults(preview);
    for (size_t i = 0; i < rule->channel_count; i++)
        print_counts(&preview->channels[i]);
    for (size_t i = 0; i < rule->channel_count; i++)
        for (unsigned j = 0; j < preview->channels[i].sample_count; j++)
            print_sample(preview->channels[i].channel, &preview->channels[i].samples[j]);
}

/* Adds to `json`, or prints if that is NULL. */
static bool preview_rule(const struct invocation *call, const struct rule *rule, json_t *json,
                         GError **error)
{
    const char *id = call->options[OPTION_ACCOUNT];
    OWNED(preview) preview =
        id ? preview_account(call->ops, rule, id, error) : preview_make(call->ops, rule, error);
    if (!preview)
        return false;
    command_warn(preview->notes);
    for (unsigned i = 0; i < preview->warnings->len; i++)
        complain("warning: %s", (const char *)preview->warnings->pdata[i]);
    if (json)
        json_array_append_new(json, preview_json(preview));
    else if (id)
        print_account(preview, id);
    else
        print_text(preview);
    return true;
}

static int show_previews(const struct invocation *call)
{
    const struct config *config = call->config;
    g_autoptr(GError) error = NULL;
    const struct rule *only =
        call->operands[0] ? names_rule(config, call->operands[0], &error) : NULL;
    if (error)
        return command_fail(error);

    json_t *json = call->options[OPTION_JSON] ? json_array() : NULL;
    int code = EX_OK;
    unsigned rules = 0, omissions = 0;
    for (size_t i = 0; i < config->rule_count; i++) {
        const struct rule *rule = &config->rules[i];
        if (rule->channel_count == 0 || (only && rule != only))
            continue;
        rules++;
        g_clear_error(&error);
        if (preview_rule(call, rule, json, &error))
            continue;
        bool is_omitted = ops_failure(error) == FAILURE_NOT_FOUND;
        int own = is_omitted ? EX_OK : command_fail(error);
        omissions += is_omitted;
        code = MAX(code, own);
    }
    if (json)
        print_json(json);
    else if (rules == 0)
        say("Nothing would be sent: only a rule with channels is scanned.");
    if (outage_is_open("redis", NULL))
        complain("Redis does not answer, so the ledger has decided alone");
    return rules > 0 && omissions == rules ? command_fail(error) : code;
}

const struct command preview_command = {
    .name = "preview",
    .operands = "[RULE]",
    .summary = "Show what a scan would send now, sending nothing",
    .most = 1,
    .options = TAKES(OPTION_ACCOUNT) | TAKES(OPTION_JSON),
    .needs = NEEDS_POSTGRES,
    .run = show_previews,
};
