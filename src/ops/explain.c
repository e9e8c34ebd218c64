#include "alertd/ops/explain.h"

#include "alertd/core/address.h"
#include "alertd/core/amount.h"
#include "alertd/message/payload.h"
#include "alertd/ops/phrases.h"
#include "alertd/scan/judge.h"
#include "explain_notes.h"
#include "lookup.h"
#include "texts.h"

static const char *keep(struct explanation *explanation, const char *text)
{
    return text ? g_string_chunk_insert(explanation->text, text) : NULL;
}

static const char *keep_amount(struct explanation *explanation, const char *amount)
{
    g_autofree char *tidy = amount_is_valid(amount) ? amount_tidy(amount) : NULL;
    return keep(explanation, text_or(tidy, amount));
}

static const struct delivery_report *last_delivery(const struct explanation *explanation,
                                                   const struct rule_finding *finding,
                                                   const struct channel *channel)
{
    const char *id = rule_finding_id(finding);
    for (unsigned i = 0; i < explanation->latest->len; i++) {
        struct delivery_report *last =
            &g_array_index(explanation->latest, struct delivery_report, i);
        if (g_str_equal(last->origin, finding->rule->ledger_name) &&
            (!id || g_strcmp0(last->account, id) == 0) &&
            g_str_equal(last->channel, channel->ledger_name))
            return last;
    }
    return NULL;
}

static void take_verdict(struct explanation *explanation, struct channel_finding *finding,
                         const struct observer *observer)
{
    g_autofree char *address = address_shown(observer->recipient.address);
    finding->judgement = (struct judgement){.verdict = observer->judgement.verdict,
                                            .until = observer->judgement.until};
    finding->address = keep(explanation, address);
    finding->reason = keep(explanation, observer_reason(observer));
    finding->escalated_from = observer->escalated_from;
}

static void take_pace(struct explanation *explanation, struct rule_finding *finding)
{
    json_t *fields = payload_fields_of(finding->account);
    finding->per_day = keep(explanation, json_string_value(json_object_get(fields, "per_day")));
    finding->days_left = keep(explanation, json_string_value(json_object_get(fields, "days_left")));
    finding->empty_at = keep(explanation, json_string_value(json_object_get(fields, "empty_at")));
    json_decref(fields);
}

static bool examine_rule(const struct ops *ops, struct explanation *explanation,
                         struct rule_finding *finding, GError **error)
{
    const struct rule *rule = finding->rule;
    for (size_t i = 0; i < rule->channel_count; i++)
        finding->channels[i].last =
            last_delivery(explanation, finding, finding->channels[i].channel);
    if (!finding->account)
        return true;

    const struct kind_names *names = names_of_kind(rule->policy.kind);
    finding->balance =
        keep_amount(explanation, names->balance ? account_get(finding->account, names->balance)
                                                : account_figures(finding->account).balance);
    if (names->threshold)
        finding->threshold =
            keep_amount(explanation, account_get(finding->account, names->threshold));
    take_pace(explanation, finding);
    if (finding->account->is_due && !account_flaw(finding->account))
        finding->level = policy_level(&rule->policy, account_figures(finding->account));

    g_autoptr(GPtrArray) page = g_ptr_array_new();
    g_ptr_array_add(page, finding->account);
    OWNED(judge) judge = judge_new(rule, ops->source, ops->ledger, ops->gate);
    if (!judge_assess(judge, page, error))
        return false;
    for (size_t i = 0; i < rule->channel_count; i++)
        take_verdict(explanation, &finding->channels[i], judge_observer(judge, i, 0));
    return true;
}

/* Stands for what a ledger that is not there yet would answer. */
static GArray *nothing(void)
{
    return g_array_new(false, false, 1);
}

static bool read_deliveries(const struct ops *ops, struct explanation *explanation, GError **error)
{
    struct ledger *ledger = ops->ledger;
    unsigned with_text = 0;
    explanation->latest =
        ledger ? ledger_latest(ledger, explanation->id, explanation->text, error) : nothing();
    return explanation->latest &&
           (!ledger || texts_add(ops, explanation->latest, &with_text, explanation->text, error));
}

/* After the rules, whose rows tell the account's addresses. */
static bool read_past(struct ledger *ledger, struct explanation *explanation, GError **error)
{
    if (!ledger) {
        explanation->episodes = nothing();
        explanation->skips = nothing();
        explanation->mutes = nothing();
        explanation->replies = nothing();
        explanation->actions = nothing();
        return true;
    }
    g_autoptr(GPtrArray) addresses = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < explanation->rule_count; i++)
        if (explanation->rules[i].account)
            lookup_addresses_in(addresses, explanation->config, NULL,
                                explanation->rules[i].account);
    const char *id = explanation->id;
    GStringChunk *text = explanation->text;
    return (explanation->episodes = ledger_episode_reports(ledger, id, 0, text, error)) &&
           (explanation->skips = ledger_skip_reports(ledger, id, text, error)) &&
           (explanation->mutes = ledger_mutes(ledger, id, addresses, text, error)) &&
           (explanation->replies = ledger_replies(ledger, id, addresses, text, error)) &&
           (explanation->actions = ledger_actions(ledger, id, addresses, text, error));
}

static struct rule_finding blank_finding(const struct rule *rule)
{
    struct rule_finding finding = {.rule = rule,
                                   .level = "",
                                   .channels = g_new0(struct channel_finding, rule->channel_count),
                                   .notes = notes_new()};
    for (size_t i = 0; i < rule->channel_count; i++)
        finding.channels[i] =
            (struct channel_finding){.channel = rule->channels[i].channel, .notes = notes_new()};
    return finding;
}

/* One for each of the customer's rows, or one that says that there is none. */
static void add_findings(GArray *findings, const struct ops *ops, const struct rule *rule,
                         const char *customer)
{
    GError *failure = NULL;
    g_autoptr(GPtrArray) rows = lookup_rows(ops, rule, customer, &failure);
    unsigned count = rows ? rows->len : 0;
    for (unsigned i = 0; i < MAX(count, 1); i++) {
        struct rule_finding finding = blank_finding(rule);
        finding.account = count > 0 ? account_copy(rows->pdata[i]) : NULL;
        finding.failure = g_steal_pointer(&failure);
        g_array_append_val(findings, finding);
    }
}

struct explanation *explanation_make(const struct ops *ops, const char *id, GError **error)
{
    const struct config *config = ops->config;
    struct explanation *explanation = g_new(struct explanation, 1);
    *explanation = (struct explanation){.config = config,
                                        .now = ops_now(ops),
                                        .notes = notes_new(),
                                        .text = g_string_chunk_new(1024)};
    explanation->id = keep(explanation, id);
    GArray *findings = g_array_new(false, false, sizeof(struct rule_finding));
    for (size_t i = 0; i < config->rule_count; i++)
        add_findings(findings, ops, &config->rules[i], id);
    explanation->rule_count = findings->len;
    explanation->rules = (void *)g_array_free(findings, false);

    bool is_whole = read_deliveries(ops, explanation, error);
    for (size_t i = 0; is_whole && i < explanation->rule_count; i++)
        is_whole = examine_rule(ops, explanation, &explanation->rules[i], error);
    if (!is_whole || !read_past(ops->ledger, explanation, error) ||
        !explain_add_notes(ops, explanation, error))
        g_clear_pointer(&explanation, explanation_free);
    return explanation;
}

void explanation_free(struct explanation *explanation)
{
    for (size_t r = 0; r < explanation->rule_count; r++) {
        struct rule_finding *finding = &explanation->rules[r];
        for (size_t i = 0; i < finding->rule->channel_count; i++)
            g_ptr_array_unref(finding->channels[i].notes);
        g_free(finding->channels);
        g_ptr_array_unref(finding->notes);
        g_clear_pointer(&finding->account, account_free);
        g_clear_error(&finding->failure);
    }
    g_free(explanation->rules);
    g_clear_pointer(&explanation->latest, g_array_unref);
    g_clear_pointer(&explanation->episodes, g_array_unref);
    g_clear_pointer(&explanation->skips, g_array_unref);
    g_clear_pointer(&explanation->mutes, g_array_unref);
    g_clear_pointer(&explanation->replies, g_array_unref);
    g_clear_pointer(&explanation->actions, g_array_unref);
    g_ptr_array_unref(explanation->notes);
    g_string_chunk_free(explanation->text);
    g_free(explanation);
}
