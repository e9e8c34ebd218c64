#include "announce.h"

#include "alertd/core/meters.h"
#include "alertd/message/payload.h"

static const char *const way_names[] = {
    [WAY_PUSH] = "push",
    [WAY_MAIL] = "mail",
    [WAY_QUESTION] = "question",
    [WAY_LINK] = "link",
};

void announce(const struct feedback *feedback, struct announcement what)
{
    meters_count_feedback(what.channel->name, report_kind_name(what.kind));
    enum log_level level = what.kind == REPORT_FAILED ? LEVEL_WARN : LEVEL_INFO;
    if (!log_wants(level))
        return;
    bool masks = what.address && !feedback->config->log_full_addresses;
    g_autofree char *to = masks ? address_mask(what.address) : address_shown(what.address);
    g_autofree char *detail = masks && what.detail ? address_mask_within(what.detail, what.address)
                                                   : g_strdup(what.detail);
    LOG(level, "feedback", TEXT("id", what.delivery), TEXT("account", what.account),
        TEXT("channel", what.channel->name), TEXT("to", to),
        TEXT("kind", report_kind_name(what.kind)), TEXT("by", way_names[feedback->way]),
        TEXT("detail", detail && *detail ? detail : NULL));
}

/* By its name of today, if the config still has it. */
static json_t *origin_of(const struct config *config, const char *origin)
{
    if (!g_str_has_prefix(origin, ROUTE_PREFIX)) {
        const struct rule *rule = config_rule_in_ledger(config, origin);
        return json_pack("{ss}", "rule", rule ? rule->name : origin);
    }
    for (size_t i = 0; i < config->route_count; i++)
        if (g_str_equal(config->routes[i].ledger_name, origin))
            return json_pack("{ss}", "route", config->routes[i].name);
    return json_pack("{ss}", "route", origin + strlen(ROUTE_PREFIX));
}

char *event_of_arrival(const struct feedback *feedback, const struct channel *channel,
                       const struct reported *delivery, enum report_kind state, const char *detail)
{
    const char *type = state == REPORT_DELIVERED ? "alert.delivered" : "alert.undelivered";
    if (delivery->hops >= MOST_HOPS || !payload_is_wanted(feedback->config, type))
        return NULL;
    json_t *fields =
        json_pack("{ss ss* ss ss* ss*}", "delivery", delivery->id, "account", delivery->account,
                  "channel", channel->name, "level", delivery->level, "detail", detail);
    const struct rule *rule = config_rule_in_ledger(feedback->config, delivery->origin);
    if (rule && rule->customer_column)
        json_object_set_new(fields, "customer",
                            json_string(delivery->customer ? delivery->customer : ""));
    struct figures figures = {.balance = delivery->balance, .threshold = delivery->threshold};
    json_object_update_new(
        fields,
        payload_figures(config_kind_in_ledger(feedback->config, delivery->origin), figures));
    json_object_update_new(fields, origin_of(feedback->config, delivery->origin));
    return payload_of_own_event(type, ledger_now(feedback->ledger), delivery->hops + 1, fields,
                                NULL);
}

void announce_foreign(const struct channel *channel, unsigned count)
{
    if (count > 0)
        LOG(LEVEL_INFO, "feedback_ignored", TEXT("channel", channel->name), NUMBER("count", count),
            TEXT("reason", "no such delivery or address on this channel"));
}
