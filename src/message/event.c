#include "alertd/message/event.h"

#include <string.h>

#define LONGEST_PLAIN_ID 100

static const char *field(const struct event *event, const char *path)
{
    const char *value = document_get_scalar(event->document, path);
    return value && *value ? value : NULL;
}

bool event_parse(struct event *event, const struct event_settings *settings, const char *text,
                 size_t length, bool is_own, GError **error)
{
    static const struct event_settings own = {
        .type_field = "type", .id_field = "id", .account_field = "account"};
    if (is_own)
        settings = &own;
    if (!(event->document = document_parse(text, length, error)))
        return false;
    if (!document_is_object(event->document))
        return error_set(error, ERROR_INVALID, "not a JSON object");

    event->type = field(event, settings->type_field);
    event->id = field(event, settings->id_field);
    /* Under customer_column the account is an id that only its rule knows. */
    bool has_owner = is_own && document_get(event->document, "customer");
    event->account = field(event, has_owner ? "customer" : settings->account_field);
    const char *hops = is_own ? field(event, "hops") : NULL;
    event->hops = hops ? (unsigned)g_ascii_strtoull(hops, NULL, 10) : 0;

    /* Treating such an id as absent would let the event's repeats through. */
    const char *whole_id = document_get(event->document, settings->id_field);
    if (!event->id && whole_id && *whole_id)
        return error_set(error, ERROR_INVALID, "the field %s is neither a string nor a number",
                         settings->id_field);
    return true;
}

void event_clear(struct event *event)
{
    g_clear_pointer(&event->document, document_free);
}

char *event_key(const char *id)
{
    if (strlen(id) <= LONGEST_PLAIN_ID && g_str_is_ascii(id))
        return g_strconcat("id:", id, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, id, -1);
    return g_strconcat("sha256:", hash, NULL);
}
