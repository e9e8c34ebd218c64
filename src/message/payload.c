#include "alertd/message/payload.h"

#include "alertd/base/identifier.h"
#include "alertd/config/opt_outs.h"
#include "alertd/core/address.h"
#include "alertd/core/amount.h"

#include <string.h>

static char *dump(json_t *object)
{
    char *dumped = json_dumps(object, JSON_COMPACT);
    char *text = g_strdup(dumped);
    free(dumped);
    json_decref(object);
    return text;
}

/* An event goes in as it came, so that its numbers keep their digits. */
static char *with_member(const char *object, const char *name, const char *event)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (g_str_has_prefix(event, byte_order_mark))
        event += strlen(byte_order_mark);
    return g_strdup_printf("%.*s,\"%s\":%s}", (int)strlen(object) - 1, object, name, event);
}

static void set_amount(json_t *fields, const char *name, const char *amount)
{
    g_autofree char *tidy = amount_is_valid(amount) ? amount_tidy(amount) : NULL;
    if (tidy || (amount && g_str_has_suffix(amount, "Infinity")))
        json_object_set_new(fields, name, json_string(tidy ? tidy : amount));
}

/* Two decimals, or three digits of what is less than one. */
static void set_estimate(json_t *fields, const char *name, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    set_amount(
        fields, name,
        g_ascii_formatd(text, sizeof text, value < 1 || value > 1e15 ? "%.3g" : "%.2f", value));
}

json_t *payload_figures(enum rule_kind kind, struct figures figures)
{
    json_t *fields = json_object();
    if (kind == RULE_EXPIRY) {
        if (amount_is_valid(figures.balance))
            set_estimate(fields, "days_left",
                         MAX(0, g_ascii_strtod(figures.balance, NULL)) * SECOND / DAY);
    } else {
        set_amount(fields, names_of_kind(kind)->balance, figures.balance);
        set_amount(fields, names_of_kind(kind)->threshold, figures.threshold);
    }
    if (kind == RULE_QUOTA) {
        g_autofree char *percent = quota_percent(figures.balance, figures.threshold);
        g_autofree char *left = quota_left(figures.balance, figures.threshold);
        set_amount(fields, "percent", percent);
        set_amount(fields, "left", left);
    }
    if (figures.period)
        json_object_set_new(fields, names_of_kind(kind)->period,
                            json_string(clock_format(figures.period).text));
    return fields;
}

json_t *payload_fields_of(const struct account *account)
{
    enum rule_kind kind = account->columns->kind;
    json_t *fields = json_pack("{ss ss*}", "account", account_id(account), "kind",
                               kind == RULE_BALANCE ? NULL : names_of_kind(kind)->kind);
    if (account->columns->customer >= 0)
        json_object_set_new(fields, "customer", json_string(account_customer(account)));
    json_object_update_new(fields, payload_figures(kind, account_figures(account)));

    const struct outlook *outlook = &account->outlook;
    if (outlook->verdict == PACE_UNKNOWN)
        return fields;
    set_estimate(fields, "per_day", outlook->per_day);
    if (outlook->time_left <= LONGEST_OUTLOOK) {
        set_estimate(fields, "days_left", (double)outlook->time_left / (double)DAY);
        json_object_set_new(fields, "empty_at",
                            json_string(clock_format(clock_wall() + outlook->time_left).text));
    }
    return fields;
}

char *payload_of(const struct letter_facts *facts)
{
    const char *type = facts->event_text ? facts->event_type : "account.due";
    json_t *envelope =
        json_pack("{ss* ss}", "type", type, "timestamp", clock_format(facts->created_at).text);
    if (facts->event_text) {
        g_autofree char *head = dump(envelope);
        return with_member(head, "data", facts->event_text);
    }
    const char *level = facts->level && *facts->level ? facts->level : NULL;
    json_t *data = json_pack("{ss ss* ss*}", "delivery", facts->id, "rule",
                             facts->rule ? facts->rule->name : NULL, "level", level);
    if (facts->account)
        json_object_update_new(data, payload_fields_of(facts->account));
    json_object_set_new(envelope, "data", data);
    return dump(envelope);
}

bool payload_is_wanted(const struct config *config, const char *type)
{
    for (size_t i = 0; i < config->route_count; i++)
        if (g_strv_contains(config->routes[i].on, type))
            return true;
    return false;
}

char *payload_of_own_event(const char *type, wall_time now, unsigned hops, json_t *fields,
                           const char *cause)
{
    json_t *event = json_pack("{ss ss ss si}", "type", type, "id", identifier_new(now).text, "time",
                              clock_format(now).text, "hops", (int)hops);
    json_object_update_new(event, fields);
    char *text = dump(event);
    if (!cause)
        return text;

    char *whole = with_member(text, "cause", cause);
    OWNED(document) within_limits = document_parse(whole, strlen(whole), NULL);
    g_free(within_limits ? text : whole);
    return within_limits ? whole : text;
}

char *payload_of_mute(const struct config *config, wall_time now, struct mute_notice notice)
{
    const char *type = notice.is_muted ? "account.muted" : "account.unmuted";
    if (!payload_is_wanted(config, type) || notice.cause_hops >= MOST_HOPS)
        return NULL;
    g_autofree char *address = address_shown(notice.address);
    json_t *fields = json_pack("{ss* ss ss* ss ss*}", "account",
                               notice.account && *notice.account ? notice.account : NULL, "channel",
                               notice.channel, "address", address, "reason", notice.reason, "topic",
                               config_topic_name(config, notice.topic));
    if (notice.until)
        json_object_set_new(fields, "until", json_string(clock_format(notice.until).text));
    return payload_of_own_event(type, now, notice.cause_hops + 1, fields, NULL);
}
