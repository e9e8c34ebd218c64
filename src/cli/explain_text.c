#include "explain_text.h"

#include "alertd/config/opt_outs.h"
#include "alertd/ops/names.h"
#include "command.h"
#include "deliveries.h"
#include "episodes.h"

#include <inttypes.h>

/* Of episodes, of skips, of replies and of actions. The JSON has more. */
#define MOST_SHOWN 5

static void print_notes(const GPtrArray *notes, const char *margin)
{
    for (unsigned i = 0; i < notes->len; i++)
        say_in(TONE_WARY, "%sNote: %s", margin, ((const struct note *)notes->pdata[i])->text);
}

/* A further line under a channel. */
static G_GNUC_PRINTF(3, 4) void add_detail(struct table *table, const char *label,
                                           const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table_cell(table, "%s", "");
    table_cell(table, "%s", label);
    table_tone(table, g_str_equal(label, "note") ? TONE_WARY : TONE_PLAIN);
    table_cell(table, "%s", text);
    table_end_row(table);
}

static void add_delivery(struct table *table, const struct explanation *explanation,
                         const char *label, const struct delivery_report *last)
{
    g_autofree char *story = delivery_story(explanation->config, last);
    wall_time at = last->done_at ? last->done_at : MAX(last->attempted_at, last->created_at);
    g_autoptr(GString) evidence = g_string_new(NULL);
    g_autofree char *figures = figures_phrase(
        config_kind_in_ledger(explanation->config, last->origin), last->balance, last->threshold);
    if (last->balance)
        g_string_append_printf(evidence, "; %s", figures);
    if (last->recovered_at)
        g_string_append_printf(evidence, "; seen healthy at %s",
                               local_time(last->recovered_at).text);
    table_cell(table, "%s", label);
    table_cell(table, "last");
    table_cell(table, "%s %s at %s, %" PRId64 " attempt%s%s%s%s", last->id, last->status,
               local_time(at).text, last->attempts, plural(last->attempts), *story ? ": " : "",
               story, evidence->str);
    table_end_row(table);
    if (last->text)
        add_detail(table, "said", "%s", text_or(last->subject, last->text));
}

static void add_verdict(struct table *table, const struct explanation *explanation,
                        const struct channel_finding *finding)
{
    const struct judgement *judgement = &finding->judgement;
    g_autoptr(GString) text = g_string_new(NULL);
    if (finding->address)
        g_string_append_printf(text, "%s: ", finding->address);
    g_string_append(text, finding->reason);
    if (judgement->until >= FOREVER)
        g_string_append(text, "; no time ends it");
    else if (judgement->until)
        g_string_append_printf(text, "; %s left, until %s",
                               clock_format_length(judgement->until - explanation->now).text,
                               local_time(judgement->until).text);
    if (finding->escalated_from)
        g_string_append_printf(text, "; escalated from %s", finding->escalated_from->name);
    table_cell(table, "%s", finding->channel->name);
    table_cell(table, "%s", verdict_name(judgement->verdict));
    table_tone(table, judgement->verdict == VERDICT_SEND ? TONE_GOOD : TONE_WARY);
    table_cell(table, "%s", text->str);
    table_end_row(table);
}

static void print_channels(const struct explanation *explanation, const struct rule_finding *rule)
{
    OWNED(table) table = table_new(2);
    for (size_t i = 0; i < rule->rule->channel_count; i++) {
        const struct channel_finding *finding = &rule->channels[i];
        if (rule->account)
            add_verdict(table, explanation, finding);
        if (finding->last)
            add_delivery(table, explanation, rule->account ? "" : finding->channel->name,
                         finding->last);
        for (unsigned j = 0; j < finding->notes->len; j++)
            add_detail(table, "note", "%s", ((const struct note *)finding->notes->pdata[j])->text);
    }
    table_print(table);
}

static void print_pace(const struct explanation *explanation, const struct rule_finding *finding)
{
    struct outlook outlook = finding->account->outlook;
    struct time_text horizon = clock_format_length(finding->rule->warn_before);
    const char *otherwise = finding->rule->policy.kind == RULE_QUOTA
                                ? "the levels alone decide"
                                : "the threshold alone decides";
    if (outlook.verdict == PACE_UNKNOWN)
        say("  Its pace is not known yet, so %s.", otherwise);
    else if (outlook.is_reset_first)
        say("  At %s a day it lasts until its reset, so %s.", text_or(finding->per_day, "0"),
            otherwise);
    else if (outlook.time_left >= FOREVER)
        say("  It spends nothing, so %s.", otherwise);
    else if (outlook.time_left == 0)
        say("  It spends %s a day, and has run out.", text_or(finding->per_day, "0"));
    else
        say("  At %s a day it lasts %s, until %s; warn_before = %s%s.",
            text_or(finding->per_day, "0"), clock_format_length(outlook.time_left).text,
            local_time(explanation->now + outlook.time_left).text, horizon.text,
            outlook.verdict == PACE_SHORT && finding->account->is_due ? ", so it is due" : "");
}

static void print_state(const struct rule_finding *finding)
{
    const struct account *account = finding->account;
    enum rule_kind kind = finding->rule->policy.kind;
    g_autofree char *figures = figures_phrase(kind, finding->balance, finding->threshold);
    g_autofree char *period = account->period
                                  ? g_strdup_printf(", %s %s", names_of_kind(kind)->period,
                                                    local_time(account->period).text)
                                  : NULL;
    const char *id = rule_finding_id(finding);
    say_heading("%s%s%s: %s%s: %s%s%s", finding->rule->name, id ? " " : "", text_or(id, ""),
                figures, text_or(period, ""),
                text_or(account_flaw(account), account->is_due ? "due" : "not due"),
                *finding->level ? ", at the level " : "", finding->level);
}

static void print_rule(const struct explanation *explanation, const struct rule_finding *finding)
{
    const struct account *account = finding->account;
    const char *name = finding->rule->name;
    if (finding->failure)
        say_heading("%s: its query fails: %s", name, finding->failure->message);
    else if (!account)
        say_heading("%s: its query omits this account", name);
    else
        print_state(finding);
    if (account && finding->rule->warn_before)
        print_pace(explanation, finding);
    print_channels(explanation, finding);
    print_notes(finding->notes, "  ");
    if (finding->rule->channel_count == 0)
        say("  It has no channels, and only finds accounts for routes.");
    else if (finding->scanned_at)
        say("  Scanned %s.", relative_time(finding->scanned_at, explanation->now).text);
}

static void print_routes(const struct explanation *explanation)
{
    for (unsigned i = 0; i < explanation->latest->len; i++) {
        struct delivery_report *last =
            &g_array_index(explanation->latest, struct delivery_report, i);
        if (!g_str_has_prefix(last->origin, ROUTE_PREFIX))
            continue;
        if (i == 0 || !g_str_equal(last[-1].origin, last->origin))
            say_heading("%s", last->origin);
        OWNED(table) table = table_new(2);
        add_delivery(table, explanation, names_show_channel(explanation->config, last->channel),
                     last);
        table_print(table);
    }
}

/* NULL for one that an older release recorded. */
static const struct episode_report *episode_of(const struct explanation *explanation,
                                               const struct skip_report *skip)
{
    for (unsigned i = 0; i < explanation->episodes->len; i++) {
        const struct episode_report *episode =
            &g_array_index(explanation->episodes, struct episode_report, i);
        if (g_str_equal(episode->origin, skip->origin) && episode->due_at <= skip->since)
            return episode;
    }
    return NULL;
}

static void print_skips(const struct explanation *explanation, const struct episode_report *episode)
{
    OWNED(table) table = table_new(2);
    for (unsigned i = 0, shown = 0; i < explanation->skips->len && shown < MOST_SHOWN; i++) {
        const struct skip_report *skip = &g_array_index(explanation->skips, struct skip_report, i);
        if (episode_of(explanation, skip) != episode)
            continue;
        if (shown++ == 0 && !episode)
            say_heading("Due, and not alerted");
        table_cell(table, "%s", local_time(skip->since).text);
        table_cell(table, "%s", names_show_origin(explanation->config, skip->origin));
        table_cell(table, "%s", names_show_channel(explanation->config, skip->channel));
        table_cell(table, "%s", skip->verdict);
        g_autofree char *figures =
            figures_phrase(config_kind_in_ledger(explanation->config, skip->origin), skip->balance,
                           skip->threshold);
        table_cell(table, "%s; %s; %s%s", text_or(skip->reason, "skipped"), figures,
                   skip->until ? "until " : "still so",
                   skip->until ? local_time(skip->until).text : "");
        table_end_row(table);
    }
    table_print(table);
}

static void print_episodes(const struct explanation *explanation)
{
    for (unsigned i = 0; i < MIN(explanation->episodes->len, MOST_SHOWN); i++) {
        const struct episode_report *episode =
            &g_array_index(explanation->episodes, struct episode_report, i);
        g_autofree char *story = episode_story(explanation->config, episode);
        if (i == 0)
            say_heading("%s", story);
        else
            say_in(TONE_STRONG, "%s", story);
        print_skips(explanation, episode);
    }
    print_skips(explanation, NULL);
}

static void print_replies(const struct explanation *explanation)
{
    OWNED(table) table = table_new(2);
    if (explanation->replies->len > 0)
        say_heading("Replies");
    for (unsigned i = 0; i < MIN(explanation->replies->len, MOST_SHOWN); i++) {
        const struct reply_report *reply =
            &g_array_index(explanation->replies, struct reply_report, i);
        table_cell(table, "%s", local_time(reply->at).text);
        table_cell(table, "%s", names_show_channel(explanation->config, reply->channel));
        table_cell(table, "%s: %s", reply->address, reply->text);
        table_end_row(table);
    }
    table_print(table);
}

/* What narrows a mute, to follow its channel. The caller frees it. */
static char *terms_of(const struct config *config, const char *topic, wall_time until)
{
    return g_strconcat(topic ? ", for the topic " : "",
                       text_or(config_topic_name(config, topic), ""), until ? ", until " : "",
                       until ? local_time(until).text : "", NULL);
}

static void print_mutes_and_actions(const struct explanation *explanation)
{
    const struct config *config = explanation->config;
    OWNED(table) table = table_new(2);
    if (explanation->mutes->len + explanation->actions->len > 0)
        say_heading("Mutes and operators' actions");
    for (unsigned i = 0; i < explanation->mutes->len; i++) {
        const struct mute_report *mute = &g_array_index(explanation->mutes, struct mute_report, i);
        table_cell(table, "%s", local_time(mute->since).text);
        g_autofree char *terms = terms_of(config, mute->topic, mute->until);
        table_cell(table, "%s%smuted on %s since then (%s)%s",
                   mute->is_of_address ? text_or(mute->address, "an erased address") : "",
                   mute->is_of_address ? " " : "", names_show_channel(config, mute->channel),
                   mute->reason, terms);
        table_end_row(table);
    }
    for (unsigned i = 0; i < MIN(explanation->actions->len, MOST_SHOWN); i++) {
        const struct action_report *action =
            &g_array_index(explanation->actions, struct action_report, i);
        table_cell(table, "%s", local_time(action->at).text);
        g_autofree char *terms = terms_of(config, action->topic, action->until);
        table_cell(table, "%s ran %s %s%s", action->who, action->command,
                   text_or(names_show_channel(config, action->target), ""), terms);
        table_end_row(table);
    }
    table_print(table);
}

void print_explanation(const struct explanation *explanation)
{
    const char *name = explanation_name(explanation);
    say_heading("Account %s%s%s", explanation->id, name ? ", " : "", text_or(name, ""));
    print_notes(explanation->notes, "");
    for (size_t i = 0; i < explanation->rule_count; i++)
        print_rule(explanation, &explanation->rules[i]);
    print_routes(explanation);
    print_episodes(explanation);
    print_replies(explanation);
    print_mutes_and_actions(explanation);
}
