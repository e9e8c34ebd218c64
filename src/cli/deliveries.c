#include "deliveries.h"

#include "names.h"

#include <inttypes.h>

static const struct status_style {
    const char *name;
    enum tone tone;
} statuses[] = {
    {"queued", TONE_PLAIN},   {"retry", TONE_WARY},      {"deferred", TONE_PLAIN},
    {"sent", TONE_GOOD},      {"failed", TONE_BAD},      {"unknown", TONE_WARY},
    {"expired", TONE_BAD},    {"cancelled", TONE_PLAIN}, {"withdrawn", TONE_WARY},
    {"imported", TONE_PLAIN},
};

static const struct status_style *find_status(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(statuses); i++)
        if (g_str_equal(statuses[i].name, name))
            return &statuses[i];
    return NULL;
}

bool delivery_is_status(const char *name)
{
    return find_status(name) != NULL;
}

char *delivery_list_statuses(void)
{
    GString *list = g_string_new(statuses[0].name);
    for (size_t i = 1; i < G_N_ELEMENTS(statuses); i++)
        g_string_append_printf(list, ", %s", statuses[i].name);
    return g_string_free(list, false);
}

static GString *next_clause(GString *story)
{
    return story->len ? g_string_append(story, "; ") : story;
}

char *delivery_story(const struct config *config, const struct delivery_report *delivery)
{
    GString *story = g_string_new(delivery->reply);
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
    return g_string_free(story, false);
}

void delivery_add_row(struct table *table, const struct config *config,
                      const struct delivery_report *delivery)
{
    const char *level = text_or(delivery->level, "");
    const struct status_style *style = find_status(delivery->status);
    g_autofree char *story = delivery_story(config, delivery);
    table_cell(table, "%s", local_time(delivery->created_at).text);
    table_cell(table, "%s", delivery->id);
    table_cell(table, "%s%s%s", names_show_origin(config, delivery->origin), *level ? "." : "",
               level);
    table_cell(table, "%s", text_or(delivery->account, "-"));
    table_cell(table, "%s", names_show_channel(config, delivery->channel));
    table_cell(table, "%s", text_or(delivery->address, "-"));
    table_cell(table, "%s", delivery->status);
    table_tone(table, style ? style->tone : TONE_PLAIN);
    table_cell(table, "%" PRId64, delivery->attempts);
    table_cell(table, "%s", story);
    table_end_row(table);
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
    return json;
}
