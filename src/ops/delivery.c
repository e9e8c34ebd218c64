/* One delivery, as JSON and as a phrase. */
#include "alertd/ops/history.h"
#include "alertd/ops/names.h"
#include "alertd/ops/phrases.h"

#include <inttypes.h>

static GString *next_clause(GString *story)
{
    return story->len ? g_string_append(story, "; ") : story;
}

static void add_unreached(GString *story, const struct delivery_report *delivery)
{
    const GArray *list = delivery->recipients;
    for (unsigned i = 0; list->len > 1 && delivery->attempts > 0 && i < list->len; i++) {
        const struct recipient_report *one = &g_array_index(list, struct recipient_report, i);
        if (!g_str_equal(one->status, "sent"))
            g_string_append_printf(next_clause(story), "not reached: %s (%s%s%s)", one->address,
                                   one->status, one->reply ? ": " : "", text_or(one->reply, ""));
        else if (g_strcmp0(one->remote_state, "failed") == 0)
            g_string_append_printf(next_clause(story), "not reached: %s (undelivered)",
                                   one->address);
    }
}

static void put_recipients(json_t *array, const GArray *recipients)
{
    for (unsigned i = 0; i < recipients->len; i++) {
        const struct recipient_report *one = &g_array_index(recipients, struct recipient_report, i);
        json_t *json = add_object(array);
        put_text(json, "address", one->address);
        put_text(json, "status", one->status);
        put_text(json, "reply", one->reply);
    }
}

/* A run of attempts that went alike is told once. */
static void add_earlier_attempts(GString *story, const struct delivery_report *delivery)
{
    const struct attempt_report *all = (void *)delivery->earlier_attempts->data;
    for (unsigned i = 0; delivery->recipients->len <= 1 && i < delivery->earlier_attempts->len;
         i++) {
        const struct attempt_report *next =
            i + 1 < delivery->earlier_attempts->len ? &all[i + 1] : NULL;
        if (g_strcmp0(all[i].address, next ? next->address : delivery->address) == 0 &&
            g_strcmp0(all[i].reply, next ? next->reply : delivery->reply) == 0)
            continue;
        g_string_append_printf(next_clause(story), "attempt %" PRId64 "%s%s: %s", all[i].number,
                               all[i].address ? " to " : "", text_or(all[i].address, ""),
                               text_or(all[i].reply, all[i].status));
    }
}

static void put_attempts(const struct config *config, json_t *array, const GArray *attempts)
{
    for (unsigned i = 0; i < attempts->len; i++) {
        const struct attempt_report *one = &g_array_index(attempts, struct attempt_report, i);
        json_t *json = add_object(array);
        put_number(json, "attempt", one->number);
        put_time(json, "at", one->at);
        put_text(json, "address", one->address);
        put_text(json, "carrier", names_show_channel(config, one->carrier));
        put_text(json, "status", one->status);
        put_text(json, "reply", one->reply);
    }
}

char *delivery_story(const struct config *config, const struct delivery_report *delivery)
{
    GString *story = g_string_new(delivery->reply);
    add_unreached(story, delivery);
    if (delivery->escalated_from)
        g_string_append_printf(next_clause(story), "escalated from %s",
                               names_show_channel(config, delivery->escalated_from));
    if (delivery->carrier && !g_str_equal(delivery->carrier, delivery->channel))
        g_string_append_printf(next_clause(story), "through %s",
                               names_show_channel(config, delivery->carrier));
    if (delivery->next_at && !g_str_equal(delivery->status, "queued"))
        g_string_append_printf(next_clause(story), "waits until %s",
                               local_time(delivery->next_at).text);
    if (delivery->remote_state) {
        g_string_append_printf(next_clause(story), "remote: %s", delivery->remote_state);
        if (!g_str_equal(text_or(delivery->remote_detail, delivery->remote_state),
                         delivery->remote_state))
            g_string_append_printf(story, " (%s)", delivery->remote_detail);
    }
    add_earlier_attempts(story, delivery);
    return g_string_free(story, false);
}

json_t *delivery_json(const struct config *config, const struct delivery_report *delivery)
{
    json_t *json = json_object();
    put_text(json, "id", delivery->id);
    put_text(json, "rule", names_show_origin(config, delivery->origin));
    put_text(json, "level", delivery->level);
    put_text(json, "event", delivery->event);
    put_text(json, "account", delivery->account);
    put_text(json, "channel", names_show_channel(config, delivery->channel));
    put_text(json, "carrier", names_show_channel(config, delivery->carrier));
    put_text(json, "to", delivery->address);
    put_text(json, "status", delivery->status);
    put_number(json, "attempts", delivery->attempts);
    put_number(json, "unknowns", delivery->unknowns);
    put_number(json, "lapses", delivery->lapses);
    put_text(json, "reply", delivery->reply);
    put_text(json, "reference", delivery->reference);
    put_time(json, "created_at", delivery->created_at);
    put_time(json, "attempted_at", delivery->attempted_at);
    put_time(json, "next_at", delivery->next_at);
    put_time(json, "done_at", delivery->done_at);
    put_text(json, "remote_state", delivery->remote_state);
    put_text(json, "remote_detail", delivery->remote_detail);
    put_time(json, "remote_at", delivery->remote_at);
    put_recipients(put_array(json, "recipients"), delivery->recipients);
    put_figures(json, config_kind_in_ledger(config, delivery->origin),
                (struct figures){.balance = delivery->balance, .threshold = delivery->threshold});
    put_known_number(json, "segments", delivery->segments);
    put_text(json, "escalated_from", names_show_channel(config, delivery->escalated_from));
    put_time(json, "recovered_at", delivery->recovered_at);
    put_text(json, "subject", delivery->subject);
    put_text(json, "text", delivery->text);
    put_text(json, "html", delivery->html);
    put_attempts(config, put_array(json, "earlier_attempts"), delivery->earlier_attempts);
    return json;
}
