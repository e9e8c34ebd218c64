#include "alertd/engine/engine.h"
#include "alertd/store/event_queue.h"
#include "command.h"
#include "deliveries.h"

#include <errno.h>

/* Far more than the routes and channels of any config. */
#define MOST_DELIVERIES 100000

/* Reads just past the limit, so that a longer input is refused without waiting for its end. */
static GString *read_input(void)
{
    GString *text = g_string_sized_new(DOCUMENT_MAX_BYTES + sizeof "\r\n");
    g_string_set_size(text, fread(text->str, 1, DOCUMENT_MAX_BYTES + sizeof "\r\n", stdin));
    if (ferror(stdin)) {
        complain("cannot read the event: %s", g_strerror(errno));
        g_string_free(text, true);
        return NULL;
    }
    while (feof(stdin) && text->len > 0 && g_ascii_isspace(text->str[text->len - 1]))
        g_string_truncate(text, text->len - 1);
    return text;
}

static bool is_event(const GString *text)
{
    g_autoptr(GError) error = NULL;
    OWNED(document) document = document_parse(text->str, text->len, &error);
    if (!document)
        return complain("the event is refused: %s", error->message);
    return document_is_object(document) || complain("the event is refused: not a JSON object");
}

static int queue(const struct invocation *call, const char *text)
{
    const char *list = call->config->events.list;
    OWNED(event_queue) events = event_queue_new(&call->config->redis, list, NULL);
    g_autoptr(GError) error = NULL;
    if (!event_queue_push(events, text, &error)) {
        complain("redis: %s", error->message);
        return EX_UNAVAILABLE;
    }
    if (call->options[OPTION_JSON])
        report_print(json_pack("{ss}", "list", list));
    else
        say("Queued on %s.", list);
    return EX_OK;
}

static void print_json(const struct config *config, bool is_repeat, const GArray *deliveries)
{
    json_t *json = json_object();
    put_flag(json, "repeat", is_repeat);
    json_t *array = put_array(json, "deliveries");
    for (unsigned i = deliveries->len; i-- > 0;)
        json_array_append_new(
            array, delivery_json(config, &g_array_index(deliveries, struct delivery_report, i)));
    report_print(json);
}

static void print_text(const struct config *config, bool is_repeat, const GArray *deliveries)
{
    if (is_repeat)
        say("This id was seen before, so only what had been withdrawn was tried again.");
    if (deliveries->len == 0) {
        say("The event has no deliveries.");
        return;
    }
    OWNED(table) table = table_new(0);
    table_titles(table, DELIVERY_TITLES);
    for (unsigned i = deliveries->len; i-- > 0;)
        delivery_add_row(table, config, &g_array_index(deliveries, struct delivery_report, i));
    table_print(table);
}

static int report(const struct invocation *call, const struct emitted *emitted)
{
    if (emitted->refusal) {
        complain("the event is refused: %s", emitted->refusal);
        return EX_DATAERR;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
    OWNED(ledger) ledger = ledger_new(&call->config->postgres, NULL, &error);
    struct history_filter filter = {.event = emitted->key};
    g_autoptr(GArray) deliveries =
        ledger ? ledger_history(ledger, &filter, MOST_DELIVERIES, text, &error) : NULL;
    if (!deliveries)
        return command_fail(error);

    (call->options[OPTION_JSON] ? print_json : print_text)(call->config, emitted->is_repeat,
                                                           deliveries);
    for (unsigned i = 0; i < deliveries->len; i++) {
        const char *status = g_array_index(deliveries, struct delivery_report, i).status;
        if (!g_str_equal(status, "sent") && !g_str_equal(status, "cancelled"))
            return EX_TEMPFAIL;
    }
    return EX_OK;
}

static int handle(const struct invocation *call, const char *text)
{
    g_autoptr(GError) error = NULL;
    struct emitted emitted = {0};
    OWNED(engine) engine = engine_new(call->config, &error);
    show_progress("sending");
    int code = engine && engine_emit(engine, text, &emitted, &error) ? report(call, &emitted)
                                                                     : command_fail(error);
    g_free(emitted.key);
    g_free(emitted.refusal);
    return code;
}

static int emit(const struct invocation *call)
{
    const char *operand = call->operands[0];
    g_autoptr(GString) text = g_str_equal(operand, "-") ? read_input() : g_string_new(operand);
    if (!text)
        return EX_IOERR;
    if (!is_event(text))
        return EX_DATAERR;
    return call->options[OPTION_WAIT] ? handle(call, text->str) : queue(call, text->str);
}

const struct command emit_command = {
    .name = "emit",
    .operands = "JSON",
    .summary = "Queue an event; - reads it from standard input",
    .least = 1,
    .most = 1,
    .options = TAKES(OPTION_WAIT) | TAKES(OPTION_JSON),
    .needs = NEEDS_CONFIG,
    .run = emit,
};
