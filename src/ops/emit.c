#include "alertd/ops/emit.h"

#include "alertd/engine/engine.h"
#include "alertd/ops/history.h"
#include "alertd/store/event_queue.h"

/* Far more than the routes and channels of any config. */
#define MOST_DELIVERIES 100000

static bool refuse(GError **error, const char *reason)
{
    return ops_fail(error, FAILURE_REFUSED, "the event is refused: %s", reason);
}

static bool is_event(const char *text, size_t length, GError **error)
{
    g_autoptr(GError) failure = NULL;
    OWNED(document) document = document_parse(text, length, &failure);
    if (!document)
        return refuse(error, failure->message);
    return document_is_object(document) || refuse(error, "not a JSON object");
}

json_t *action_emit(const struct ops *ops, const char *text, size_t length, GError **error)
{
    if (!is_event(text, length, error))
        return NULL;
    const char *list = ops->config->events.list;
    OWNED(event_queue) events = event_queue_new(ops->prefix, list, ops->stop);
    g_autoptr(GError) failure = NULL;
    if (event_queue_push(events, text, &failure))
        return json_pack("{ss}", "list", list);
    ops_fail(error, FAILURE_UNAVAILABLE, "redis: %s", failure->message);
    return NULL;
}

struct emission *emission_read(struct ledger *ledger, const char *event_key, GError **error)
{
    g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
    struct history_filter filter = {.event = event_key};
    GArray *deliveries = ledger_history(ledger, &filter, MOST_DELIVERIES, text, error);
    if (!deliveries)
        return NULL;
    struct emission *emission = g_new(struct emission, 1);
    *emission = (struct emission){
        .is_complete = true, .deliveries = deliveries, .text = g_steal_pointer(&text)};
    for (unsigned i = 0; i < deliveries->len; i++) {
        const char *status = g_array_index(deliveries, struct delivery_report, i).status;
        emission->is_complete &= g_str_equal(status, "sent") || g_str_equal(status, "cancelled");
    }
    return emission;
}

struct emission *emission_make(const struct ops *ops, const char *text, size_t length,
                               GError **error)
{
    OWNED(engine) engine = is_event(text, length, error) ? engine_new(ops->config, error) : NULL;
    if (!engine)
        return NULL;
    ops_progress(ops, "sending");
    struct emitted emitted = {0};
    bool is_routed = engine_emit(engine, text, &emitted, error) &&
                     (!emitted.refusal || refuse(error, emitted.refusal));
    struct emission *emission = is_routed ? emission_read(ops->ledger, emitted.key, error) : NULL;
    if (emission)
        emission->is_repeat = emitted.is_repeat;
    g_free(emitted.key);
    g_free(emitted.refusal);
    return emission;
}

void emission_free(struct emission *emission)
{
    g_array_unref(emission->deliveries);
    g_string_chunk_free(emission->text);
    g_free(emission);
}

json_t *emission_json(const struct config *config, const struct emission *emission)
{
    json_t *json = json_object();
    put_flag(json, "repeat", emission->is_repeat);
    json_t *array = put_array(json, "deliveries");
    for (unsigned i = emission->deliveries->len; i-- > 0;)
        json_array_append_new(
            array,
            delivery_json(config, &g_array_index(emission->deliveries, struct delivery_report, i)));
    return json;
}
