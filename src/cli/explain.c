/* Answers "why did this customer get no alert?" in one screen. */
#include "deliveries.h"
#include "dossier.h"
#include "lookup.h"
#include "names.h"

#include <inttypes.h>

#define MOST_ACCOUNTS 10

static const char *state_of(const struct rule_finding *finding)
{
    const struct account *account = finding->account;
    if (!account)
        return finding->failure ? "failed" : "omitted";
    if (account_flaw(account))
        return "bad_row";
    if (account->is_due)
        return "due";
    return account_is_healthy(account) ? "healthy" : "no_amount";
}

static bool is_from_route(const struct delivery_report *delivery)
{
    return g_str_has_prefix(delivery->origin, ROUTE_PREFIX);
}

static bool never_ends(const struct judgement *judgement)
{
    return judgement->until >= FOREVER;
}

static void print_notes(const GPtrArray *notes, const char *margin)
{
    for (unsigned i = 0; i < notes->len; i++)
        say_in(TONE_WARY, "%sNote: %s", margin, (const char *)notes->pdata[i]);
}

static void add_delivery(struct table *table, const struct dossier *dossier, const char *label,
                         const struct delivery_report *last)
{
    g_autofree char *story = delivery_story(dossier->config, last);
    wall_time at = last->done_at ? last->done_at : MAX(last->attempted_at, last->created_at);
    table_cell(table, "%s", label);
    table_cell(table, "last");
    table_cell(table, "%s %s at %s, %" PRId64 " attempt%s%s%s", last->id, last->status,
               local_time(at).text, last->attempts, plural(last->attempts), *story ? ": " : "",
               story);
    table_end_row(table);
}

static void add_verdict(struct table *table, const struct dossier *dossier,
                        const struct channel_finding *finding)
{
    const struct judgement *judgement = &finding->judgement;
    g_autoptr(GString) text = g_string_new(NULL);
    if (finding->address)
        g_string_append_printf(text, "%s: ", finding->address);
    g_string_append(text, finding->reason);
    if (never_ends(judgement))
        g_string_append(text, "; no time ends it");
    else if (judgement->until)
        g_string_append_printf(text, "; %s left, until %s",
                               clock_format_length(judgement->until - dossier->now).text,
                               local_time(judgement->until).text);
    table_cell(table, "%s", finding->channel->name);
    table_cell(table, "%s", verdict_name(judgement->verdict));
    table_tone(table, judgement->verdict == VERDICT_SEND ? TONE_GOOD : TONE_WARY);
    table_cell(table, "%s", text->str);
    table_end_row(table);
}

static void print_channels(const struct dossier *dossier, const struct rule_finding *rule)
{
    OWNED(table) table = table_new(2);
    for (size_t i = 0; i < rule->rule->channel_count; i++) {
        const struct channel_finding *finding = &rule->channels[i];
        if (rule->account)
            add_verdict(table, dossier, finding);
        if (finding->last)
            add_delivery(table, dossier, rule->account ? "" : finding->channel->name,
                         finding->last);
        for (unsigned j = 0; j < finding->notes->len; j++) {
            table_cell(table, "%s", "");
            table_cell(table, "note");
            table_tone(table, TONE_WARY);
            table_cell(table, "%s", (const char *)finding->notes->pdata[j]);
            table_end_row(table);
        }
    }
    table_print(table);
}

static void print_rule(const struct dossier *dossier, const struct rule_finding *finding)
{
    const struct account *account = finding->account;
    const char *name = finding->rule->name;
    if (finding->failure)
        say_heading("%s: its query fails: %s", name, finding->failure->message);
    else if (!account)
        say_heading("%s: its query omits this account", name);
    else
        say_heading("%s: balance %s, threshold %s: %s%s%s", name, text_or(finding->balance, "NULL"),
                    text_or(finding->threshold, "NULL"),
                    text_or(account_flaw(account), account->is_due ? "due" : "not due"),
                    *finding->level ? ", at the level " : "", finding->level);
    print_channels(dossier, finding);
    print_notes(finding->notes, "  ");
    if (finding->rule->channel_count == 0)
        say("  It has no channels, and only finds accounts for routes.");
    else if (finding->scanned_at)
        say("  Scanned %s.", relative_time(finding->scanned_at, dossier->now).text);
}

static void print_routes(const struct dossier *dossier)
{
    for (unsigned i = 0; i < dossier->latest->len; i++) {
        struct delivery_report *last = &g_array_index(dossier->latest, struct delivery_report, i);
        if (!is_from_route(last))
            continue;
        if (i == 0 || !g_str_equal(last[-1].origin, last->origin))
            say_heading("%s", last->origin);
        OWNED(table) table = table_new(2);
        add_delivery(table, dossier, names_show_channel(dossier->config, last->channel), last);
        table_print(table);
    }
}

static void print_marks(const struct dossier *dossier)
{
    OWNED(table) table = table_new(2);
    if (dossier->marks->len > 0)
        say_heading("Mutes and operators' actions");
    for (unsigned i = 0; i < dossier->marks->len; i++) {
        const struct mark *mark = &g_array_index(dossier->marks, struct mark, i);
        const char *target = text_or(names_show_channel(dossier->config, mark->target), "");
        table_cell(table, "%s", local_time(mark->at).text);
        if (mark->reason)
            table_cell(table, "muted on %s since then (%s)", target, mark->reason);
        else
            table_cell(table, "%s ran %s %s", mark->who, mark->command, target);
        table_end_row(table);
    }
    table_print(table);
}

static void print_text(const struct dossier *dossier)
{
    say_heading("Account %s", dossier->id);
    print_notes(dossier->notes, "");
    for (size_t i = 0; i < dossier->config->rule_count; i++)
        print_rule(dossier, &dossier->rules[i]);
    print_routes(dossier);
    print_marks(dossier);
}

static void put_channel(json_t *json, const struct dossier *dossier,
                        const struct channel_finding *finding)
{
    const struct judgement *judgement = &finding->judgement;
    put_text(json, "channel", finding->channel->name);
    put_text(json, "to", finding->address);
    put_text(json, "verdict", finding->reason ? verdict_name(judgement->verdict) : NULL);
    put_text(json, "reason", finding->reason);
    put_time(json, "until", never_ends(judgement) ? 0 : judgement->until);
    json_object_set_new(
        json, "last", finding->last ? delivery_json(dossier->config, finding->last) : json_null());
    put_lines(json, "notes", finding->notes);
}

static void put_rule(json_t *json, const struct dossier *dossier,
                     const struct rule_finding *finding)
{
    put_text(json, "rule", finding->rule->name);
    put_text(json, "state", state_of(finding));
    put_text(json, "failure", finding->failure ? finding->failure->message : NULL);
    put_text(json, "balance", finding->balance);
    put_text(json, "threshold", finding->threshold);
    put_text(json, "level", finding->level);
    put_time(json, "scanned_at", finding->scanned_at);
    put_lines(json, "notes", finding->notes);
    json_t *channels = put_array(json, "channels");
    for (size_t i = 0; i < finding->rule->channel_count; i++)
        put_channel(add_object(channels), dossier, &finding->channels[i]);
}

static void put_dossier(json_t *json, const struct dossier *dossier)
{
    const struct config *config = dossier->config;
    put_text(json, "account", dossier->id);
    put_lines(json, "notes", dossier->notes);
    json_t *rules = put_array(json, "rules");
    for (size_t i = 0; i < config->rule_count; i++)
        put_rule(add_object(rules), dossier, &dossier->rules[i]);

    json_t *routes = put_array(json, "routes");
    for (unsigned i = 0; i < dossier->latest->len; i++) {
        struct delivery_report *last = &g_array_index(dossier->latest, struct delivery_report, i);
        if (is_from_route(last))
            json_array_append_new(routes, delivery_json(config, last));
    }
    json_t *mutes = put_array(json, "mutes");
    json_t *actions = put_array(json, "actions");
    for (unsigned i = 0; i < dossier->marks->len; i++) {
        const struct mark *mark = &g_array_index(dossier->marks, struct mark, i);
        json_t *entry = add_object(mark->reason ? mutes : actions);
        put_time(entry, "at", mark->at);
        put_text(entry, mark->reason ? "channel" : "target",
                 names_show_channel(config, mark->target));
        if (mark->reason) {
            put_text(entry, "reason", mark->reason);
        } else {
            put_text(entry, "command", mark->command);
            put_text(entry, "who", mark->who);
        }
    }
}

/* Adds to `json`, or prints if that is NULL. */
static int explain_account(const struct invocation *call, const char *id, json_t *json)
{
    g_autoptr(GError) error = NULL;
    OWNED(dossier) dossier = dossier_gather(call, id, &error);
    if (!dossier)
        return command_fail(error);
    if (json)
        put_dossier(add_object(json), dossier);
    else
        print_text(dossier);
    for (size_t i = 0; i < call->config->rule_count; i++)
        if (dossier->rules[i].failure)
            return command_exit_code(dossier->rules[i].failure);
    return EX_OK;
}

static int explain(const struct invocation *call)
{
    const char *typed = call->operands[0];
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) ids = lookup_id_or_address(call, typed, MOST_ACCOUNTS + 1, &error);
    if (!ids)
        return command_fail(error);

    json_t *json = call->options[OPTION_JSON] ? json_array() : NULL;
    int code = ids->len > 0 ? EX_OK : EX_DATAERR;
    for (unsigned i = 0; i < MIN(ids->len, MOST_ACCOUNTS); i++) {
        int result = explain_account(call, ids->pdata[i], json);
        code = MAX(code, result);
    }
    if (json)
        report_print(json);
    if (ids->len == 0)
        complain("every rule's query omits %s, as an id and as an address, and the ledger has no "
                 "such account",
                 typed);
    else if (ids->len > MOST_ACCOUNTS)
        complain("more accounts have this address; ask for them by id");
    return code;
}

const struct command explain_command = {
    .name = "explain",
    .operands = "ID-OR-ADDRESS",
    .summary = "Say why an account is alerted, or is not",
    .least = 1,
    .most = 1,
    .options = TAKES(OPTION_JSON),
    .needs = NEEDS_POSTGRES,
    .run = explain,
};
