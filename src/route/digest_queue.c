/* The ledger gives a day's digest to one daemon. If that one dies halfway another starts over, and
 * the keys of the events keep each group from getting a second message. */
#include "digest_queue.h"

#include "alertd/base/outage.h"
#include "alertd/message/recipient.h"
#include "alertd/store/ledger_digests.h"
#include "digest_schedule.h"
#include "direct.h"
#include "router.h"

#include <string.h>

#define BATCH_MAX_EVENTS 500
#define BATCH_FULL_BYTES (1 << 20)
/* The time is PostgreSQL's, which may be set, so the thread looks at it often. */
#define TICK SECOND
#define LONGEST_PAUSE (16 * SECOND)

/* Owns what `record` borrows. */
struct entry {
    struct routed_event record;
    char *key, *body;
};

static void entry_free(struct entry *entry)
{
    g_array_unref(entry->record.deliveries);
    g_free(entry->key);
    g_free(entry->body);
    g_free(entry);
}
DEFINE_OWNED(entry)

/* `edition` tells this one from the digest's others: a date, or the id of a command. */
static struct entry *entry_new(const struct runtime *runtime, const struct digest *digest,
                               const char *edition, const struct digest_message *message)
{
    const struct route *route = digest->route;
    g_autofree char *group = g_compute_checksum_for_string(G_CHECKSUM_SHA256, message->key, -1);
    struct entry *entry = g_new(struct entry, 1);
    entry->key = g_strdup_printf("own:%s:%s:%.32s", route->ledger_name + strlen(ROUTE_PREFIX),
                                 edition, group);
    entry->body = g_strdup(message->event);
    entry->record =
        (struct routed_event){entry->key, entry->body, .deliveries = routed_deliveries_new()};
    for (size_t i = 0; i < route->notify_count; i++) {
        /* A group that cannot be reached gets a delivery too: its cancellation says why. */
        struct recipient recipient = recipient_of_group(route->notify[i], message->group);
        struct routed_delivery delivery = {
            .id = identifier_new(ledger_now(runtime->ledger)),
            .route = route,
            .channel = route->notify[i],
            .account = g_strdup(""),
            .address = g_steal_pointer(&recipient.address),
        };
        g_array_append_val(entry->record.deliveries, delivery);
        recipient_clear(&recipient);
    }
    return entry;
}

char *digest_send_now(struct runtime *runtime, const struct digest *digest,
                      const struct digest_message *message, GError **error)
{
    OWNED(entry) entry = entry_new(runtime, digest, runtime->id.text, message);
    struct routed_event *record = &entry->record;
    OWNED(gate) gate = gate_new(runtime->prefix, runtime->stop);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new_with_free_func(g_free);
    bool is_tried = ledger_record_events(runtime->ledger, &record, 1, direct_reserve(record),
                                         direct_note_waiting, waiting, error) &&
                    direct_deliver(runtime, gate, waiting, error);
    return is_tried ? g_strdup(entry->key) : NULL;
}

/* One day's digest on its way into the ledger. */
struct edition {
    struct runtime *runtime;
    const struct digest *digest;
    char date[sizeof "2026-01-05"];
    GPtrArray *entries; /* not yet recorded */
    size_t bytes;
    int64_t due, messages;
};

static bool flush(struct edition *edition, GError **error)
{
    struct runtime *runtime = edition->runtime;
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    for (guint i = 0; i < edition->entries->len; i++)
        g_ptr_array_add(records, &((struct entry *)edition->entries->pdata[i])->record);
    watchdog_expect(runtime->watchdog, 0);
    bool is_recorded =
        records->len == 0 ||
        ledger_record_events(runtime->ledger, (struct routed_event *const *)records->pdata,
                             records->len, 0, routing_wake_pool, runtime, error);
    g_ptr_array_set_size(edition->entries, 0);
    edition->bytes = 0;
    return is_recorded;
}

static bool add_message(void *context, const struct digest_message *message, GError **error)
{
    struct edition *edition = context;
    if (latch_is_set(edition->runtime->stop))
        return error_set(error, ERROR_STOPPED, "shutting down");
    g_ptr_array_add(edition->entries,
                    entry_new(edition->runtime, edition->digest, edition->date, message));
    edition->bytes += strlen(message->event);
    edition->due += message->count;
    edition->messages++;
    return (edition->entries->len < BATCH_MAX_EVENTS && edition->bytes < BATCH_FULL_BYTES) ||
           flush(edition, error);
}

static bool queue(struct runtime *runtime, const struct digest_claim *claim, GError **error)
{
    const struct digest *digest = claim->digest;
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    struct edition edition = {runtime, digest, .entries = entries};
    g_strlcpy(edition.date, clock_format(claim->day * DAY).text, sizeof edition.date);
    struct digest_request request = {runtime->config, digest, ledger_now(runtime->ledger),
                                     add_message, &edition};
    instant began = clock_now();
    watchdog_expect(runtime->watchdog, digest->rule->query_timeout);
    bool is_queued = digest_gather(runtime->source, &request, error) && flush(&edition, error);
    watchdog_rest(runtime->watchdog);
    if (!ledger_end_digest(runtime->ledger, claim, is_queued, is_queued ? error : NULL) ||
        !is_queued)
        return false;
    LOG(LEVEL_INFO, "digest", TEXT("digest", digest->name), TEXT("day", edition.date),
        NUMBER("due", edition.due), NUMBER("messages", edition.messages),
        NUMBER("took_ms", clock_now() - began));
    return true;
}

/* After a failure it answers as if another daemon were busy with it. */
static enum digest_turn attempt(struct runtime *runtime, const struct digest *digest,
                                struct digest_day day)
{
    struct digest_claim claim = {digest, day.number, day.is_today, runtime->id.text};
    enum digest_turn turn = DIGEST_DONE;
    g_autoptr(GError) error = NULL;
    if ((day.is_worth_sending && !ledger_begin_digest(runtime->ledger, &claim, &turn, &error)) ||
        (turn == DIGEST_TAKEN && !queue(runtime, &claim, &error))) {
        if (error->code != ERROR_STOPPED)
            outage_report("digest", digest->name, error->message, "the digest waits");
        return DIGEST_BUSY;
    }
    if (turn != DIGEST_BUSY)
        outage_end("digest", digest->name);
    return turn;
}

void digest_run(struct runtime *runtime, const struct digest *digest)
{
    int32_t done_day = 0;
    millis pause = TICK;
    do {
        struct digest_day day = digest_last_day(digest, ledger_now(runtime->ledger));
        if (day.number != done_day && attempt(runtime, digest, day) != DIGEST_BUSY)
            done_day = day.number;
        pause = day.number == done_day ? TICK : MIN(2 * pause, LONGEST_PAUSE);
    } while (runtime_pause(runtime, pause));
}

bool digest_run_once(struct runtime *runtime, const struct digest *digest)
{
    return attempt(runtime, digest, digest_last_day(digest, ledger_now(runtime->ledger))) ==
           DIGEST_TAKEN;
}
