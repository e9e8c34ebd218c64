#include "alertd/store/ledger_events.h"

#include "ledger_call.h"

#include <string.h>

static void delivery_clear(void *element)
{
    struct routed_delivery *delivery = element;
    g_free(delivery->account);
    g_free(delivery->address);
}

GArray *routed_deliveries_new(void)
{
    GArray *deliveries = g_array_new(false, false, sizeof(struct routed_delivery));
    g_array_set_clear_func(deliveries, delivery_clear);
    return deliveries;
}

static void add_delivery(struct records *records, const struct routed_event *event,
                         const struct routed_delivery *delivery)
{
    records_add(records);
    field_text(records, "id", delivery->id.text);
    field_text(records, "event", event->key);
    field_text(records, "origin", delivery->route->ledger_name);
    field_text(records, "channel", delivery->channel->ledger_name);
    field_text(records, "account", delivery->account);
    field_text(records, "address", delivery->address);
    field_number_if(records, "version", delivery->route->cooldown > 0, delivery->version);
    field_number(records, "weight", (int64_t)strlen(event->body));
}

static struct params *params_of_events(struct routed_event *const *events, size_t count)
{
    struct params *params = params_new();
    struct list *keys = params_list(params);
    struct list *bodies = params_list(params);
    struct records *deliveries = params_records(params);
    for (size_t i = 0; i < count; i++) {
        list_text(keys, events[i]->key);
        list_bytes(bodies, events[i]->body);
        for (guint j = 0; j < events[i]->deliveries->len; j++) {
            const struct routed_delivery *delivery =
                &g_array_index(events[i]->deliveries, struct routed_delivery, j);
            if (!delivery->is_suppressed)
                add_delivery(deliveries, events[i], delivery);
        }
    }
    return params;
}

bool ledger_record_events(struct ledger *ledger, struct routed_event *const *events, size_t count,
                          millis reserve, waiting_callback *on_waiting, void *context,
                          GError **error)
{
    OWNED(params) params = params_of_events(events, count);
    params_number(params, reserve);
    g_autoptr(PGresult) rows = ledger_call(ledger, "record_events", params, error);
    if (!rows)
        return false;

    /* Keys and delivery ids never look alike, so one set holds both. */
    g_autoptr(GHashTable) recorded = g_hash_table_new(g_str_hash, g_str_equal);
    for (int row = 0; row < PQntuples(rows); row++) {
        bool is_delivery = !PQgetisnull(rows, row, 1);
        g_hash_table_add(recorded, PQgetvalue(rows, row, is_delivery));
        if (is_delivery)
            on_waiting(context, cell_text(rows, row, 1), cell_text(rows, row, 2),
                       cell_text(rows, row, 3));
    }
    for (size_t i = 0; i < count; i++) {
        events[i]->is_new = g_hash_table_contains(recorded, events[i]->key);
        for (guint j = 0; j < events[i]->deliveries->len; j++) {
            struct routed_delivery *delivery =
                &g_array_index(events[i]->deliveries, struct routed_delivery, j);
            delivery->is_recorded = g_hash_table_contains(recorded, delivery->id.text);
        }
    }
    return true;
}

static void own_event_clear(void *element)
{
    struct own_event *event = element;
    g_free(event->key);
    g_free(event->body);
}

GArray *own_events_new(void)
{
    GArray *events = g_array_new(false, false, sizeof(struct own_event));
    g_array_set_clear_func(events, own_event_clear);
    return events;
}

GArray *ledger_own_events(struct ledger *ledger, const char *after, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, after);
    g_autoptr(PGresult) rows = ledger_call(ledger, "own_events", params, error);
    if (!rows)
        return NULL;
    GArray *events = own_events_new();
    for (int row = 0; row < PQntuples(rows); row++) {
        struct own_event event = {g_strdup(cell_text(rows, row, 0)), cell_bytes(rows, row, 1)};
        g_array_append_val(events, event);
    }
    return events;
}
