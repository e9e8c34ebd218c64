#include "alertd/config/opt_outs.h"
#include "alertd/ops/episodes.h"
#include "alertd/ops/explain.h"
#include "alertd/ops/history.h"
#include "alertd/ops/names.h"

const char *rule_finding_id(const struct rule_finding *finding)
{
    return finding->rule->customer_column && finding->account ? account_id(finding->account) : NULL;
}

const char *rule_finding_state(const struct rule_finding *finding)
{
    const struct account *account = finding->account;
    if (!account)
        return finding->failure ? "failed" : "omitted";
    if (account_flaw(account))
        return "bad_row";
    if (account->is_due)
        return "due";
    if (account_is_healthy(account))
        return "healthy";
    return finding->rule->policy.kind == RULE_EXPIRY ? "expired" : "no_amount";
}

bool finding_was_just_sent(const struct channel_finding *finding, wall_time now)
{
    const struct delivery_report *last = finding->last;
    return last && g_str_equal(last->status, "sent") &&
           g_strcmp0(last->remote_state, "failed") != 0 && now - last->done_at < HOUR;
}

const char *explanation_name(const struct explanation *explanation)
{
    const char *name = NULL;
    for (size_t i = 0; i < explanation->rule_count && !name; i++)
        if (explanation->rules[i].account)
            name = account_get(explanation->rules[i].account, "name");
    return name;
}

static void put_channel(json_t *json, const struct explanation *explanation,
                        const struct channel_finding *finding)
{
    const struct judgement *judgement = &finding->judgement;
    put_text(json, "channel", finding->channel->name);
    put_text(json, "to", finding->address);
    put_text(json, "verdict", finding->reason ? verdict_name(judgement->verdict) : NULL);
    put_text(json, "reason", finding->reason);
    put_text(json, "escalated_from",
             finding->escalated_from ? finding->escalated_from->name : NULL);
    put_time(json, "until", judgement->until >= FOREVER ? 0 : judgement->until);
    json_object_set_new(json, "last",
                        finding->last ? delivery_json(explanation->config, finding->last)
                                      : json_null());
    put_notes(json, "notes", finding->notes);
}

static void put_rule(json_t *json, const struct explanation *explanation,
                     const struct rule_finding *finding)
{
    put_text(json, "rule", finding->rule->name);
    if (finding->rule->customer_column)
        put_text(json, "id", rule_finding_id(finding));
    put_text(json, "state", rule_finding_state(finding));
    put_text(json, "failure", finding->failure ? finding->failure->message : NULL);
    put_text(json, "kind", names_of_kind(finding->rule->policy.kind)->kind);
    put_figures(json, finding->rule->policy.kind,
                (struct figures){finding->balance, finding->threshold,
                                 finding->account ? finding->account->period : 0});
    put_text(json, "level", finding->level);
    put_text(json, "per_day", finding->per_day);
    put_text(json, "days_left", finding->days_left);
    put_text(json, "empty_at", finding->empty_at);
    put_time(json, "scanned_at", finding->scanned_at);
    put_notes(json, "notes", finding->notes);
    json_t *channels = put_array(json, "channels");
    for (size_t i = 0; i < finding->rule->channel_count; i++)
        put_channel(add_object(channels), explanation, &finding->channels[i]);
}

static void put_skips(json_t *array, const struct explanation *explanation)
{
    for (unsigned i = 0; i < explanation->skips->len; i++) {
        const struct skip_report *skip = &g_array_index(explanation->skips, struct skip_report, i);
        json_t *json = add_object(array);
        put_text(json, "rule", names_show_origin(explanation->config, skip->origin));
        put_text(json, "channel", names_show_channel(explanation->config, skip->channel));
        put_text(json, "verdict", skip->verdict);
        put_text(json, "reason", skip->reason);
        put_figures(json, config_kind_in_ledger(explanation->config, skip->origin),
                    (struct figures){.balance = skip->balance, .threshold = skip->threshold});
        put_time(json, "since", skip->since);
        put_time(json, "until", skip->until);
    }
}

static void put_mutes(json_t *array, const struct explanation *explanation)
{
    for (unsigned i = 0; i < explanation->mutes->len; i++) {
        const struct mute_report *mute = &g_array_index(explanation->mutes, struct mute_report, i);
        json_t *json = add_object(array);
        put_time(json, "at", mute->since);
        put_text(json, "channel", names_show_channel(explanation->config, mute->channel));
        put_text(json, "reason", mute->reason);
        put_text(json, "address", mute->address);
        put_text(json, "topic", config_topic_name(explanation->config, mute->topic));
        put_time(json, "until", mute->until);
    }
}

static void put_replies(json_t *array, const struct explanation *explanation)
{
    for (unsigned i = 0; i < explanation->replies->len; i++) {
        const struct reply_report *reply =
            &g_array_index(explanation->replies, struct reply_report, i);
        json_t *json = add_object(array);
        put_time(json, "at", reply->at);
        put_text(json, "channel", names_show_channel(explanation->config, reply->channel));
        put_text(json, "address", reply->address);
        put_text(json, "text", reply->text);
    }
}

static void put_actions(json_t *array, const struct explanation *explanation)
{
    for (unsigned i = 0; i < explanation->actions->len; i++) {
        const struct action_report *action =
            &g_array_index(explanation->actions, struct action_report, i);
        json_t *json = add_object(array);
        put_time(json, "at", action->at);
        put_text(json, "target", names_show_channel(explanation->config, action->target));
        put_text(json, "command", action->command);
        put_text(json, "topic", config_topic_name(explanation->config, action->topic));
        put_time(json, "until", action->until);
        put_text(json, "who", action->who);
    }
}

json_t *explanation_json(const struct explanation *explanation)
{
    json_t *json = json_object();
    const struct config *config = explanation->config;
    put_text(json, "account", explanation->id);
    put_notes(json, "notes", explanation->notes);
    json_t *rules = put_array(json, "rules");
    for (size_t i = 0; i < explanation->rule_count; i++)
        put_rule(add_object(rules), explanation, &explanation->rules[i]);

    json_t *routes = put_array(json, "routes");
    for (unsigned i = 0; i < explanation->latest->len; i++) {
        struct delivery_report *last =
            &g_array_index(explanation->latest, struct delivery_report, i);
        if (g_str_has_prefix(last->origin, ROUTE_PREFIX))
            json_array_append_new(routes, delivery_json(config, last));
    }
    json_object_set_new(json, "episodes", episodes_json(config, explanation->episodes));
    put_skips(put_array(json, "skips"), explanation);
    put_mutes(put_array(json, "mutes"), explanation);
    put_replies(put_array(json, "replies"), explanation);
    put_actions(put_array(json, "actions"), explanation);
    return json;
}
