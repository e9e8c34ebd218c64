#include "changes.h"

#include "alertd/feedback/arrival.h"

struct change {
    struct reported delivery;
    const struct channel *channel;
    struct arrival after;
    const char *detail;
    GArray *news; /* of struct announcement */
    char *event;
};

struct changes {
    const struct feedback *feedback;
    GHashTable *by_id;
};

static void change_free(void *pointer)
{
    struct change *change = pointer;
    g_array_unref(change->news);
    g_free(change->event);
    g_free(change);
}

struct changes *changes_new(const struct feedback *feedback)
{
    struct changes *changes = g_new(struct changes, 1);
    *changes = (struct changes){
        feedback, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, change_free)};
    return changes;
}

void changes_free(struct changes *changes)
{
    g_hash_table_unref(changes->by_id);
    g_free(changes);
}

static struct arrival arrival_of(const struct channel *channel, const struct reported *delivery)
{
    struct arrival arrival = {channel->medium == MEDIUM_EMAIL, .count = delivery->address_count};
    for (size_t i = 0; i < arrival.count; i++) {
        arrival.states[i] = report_kind_named(delivery->addresses[i].state);
        arrival.was_refused[i] = delivery->addresses[i].was_refused;
    }
    return arrival;
}

void changes_add(struct changes *changes, struct announcement what, const struct reported *delivery,
                 size_t place)
{
    struct change *change = g_hash_table_lookup(changes->by_id, delivery->id);
    struct arrival last = change ? change->after : arrival_of(what.channel, delivery);
    struct arrival next = arrival_next(last, place, what.kind);
    bool is_news = next.states[place] != last.states[place];
    /* An answer that is still not final may have new words. */
    bool is_reworded = what.kind == last.states[place] && !arrival_is_final(what.kind);
    /* The rest of a list may have been refused since its state was last worked out. */
    bool is_outdated = !change && arrival_state(&next) != report_kind_named(delivery->state);
    if (!is_news && !is_reworded && !is_outdated)
        return;

    if (!change) {
        change = g_new(struct change, 1);
        *change = (struct change){*delivery, what.channel,
                                  .news = g_array_new(false, false, sizeof what)};
        g_hash_table_insert(changes->by_id, g_strdup(delivery->id), change);
    }
    change->after = next;
    change->delivery.addresses[place].state = report_kind_name(next.states[place]);
    /* One address's bounce does not explain a list that was delivered. */
    if (what.kind == arrival_state(&next) || !arrival_is_final(arrival_state(&next)))
        change->detail = what.detail ? what.detail : "";
    if (is_news)
        g_array_append_val(change->news, what);
}

/* Where a crash left no outcomes for a list, one report says nothing of the other addresses. */
static bool proves_sent(const struct change *change)
{
    size_t finals = 0;
    for (size_t i = 0; i < change->after.count; i++)
        finals += arrival_is_final(change->after.states[i]);
    return change->delivery.has_outcomes ? finals > 0 : finals == change->after.count;
}

static struct arrival_note note_of(const struct feedback *feedback, struct change *change)
{
    enum report_kind state = arrival_state(&change->after);
    if (arrival_is_final(state) && state != report_kind_named(change->delivery.state))
        change->event =
            event_of_arrival(feedback, change->channel, &change->delivery, state, change->detail);
    struct arrival_note note = {&change->delivery,       report_kind_name(state),
                                change->detail,          proves_sent(change),
                                .is_dead_address = true, .event = change->event};
    for (guint i = 0; i < change->news->len; i++) {
        const struct announcement *what = &g_array_index(change->news, struct announcement, i);
        note.has_loss |= what->kind == REPORT_FAILED;
        note.is_dead_address &= what->kind != REPORT_FAILED || what->is_dead_address;
    }
    return note;
}

bool changes_record(struct changes *changes, bool *is_whole, GError **error)
{
    g_autoptr(GList) all = g_hash_table_get_values(changes->by_id);
    g_autofree struct arrival_note *notes = g_new(struct arrival_note, g_list_length(all));
    size_t count = 0;
    for (const GList *each = all; each; each = each->next)
        notes[count++] = note_of(changes->feedback, each->data);
    if (!ledger_note_arrivals(changes->feedback->ledger, notes, count, error))
        return false;

    const struct arrival_note *note = notes;
    for (const GList *each = all; each; each = each->next, note++) {
        const struct change *change = each->data;
        *is_whole &= note->is_written;
        for (guint i = 0; note->is_written && i < change->news->len; i++)
            announce(changes->feedback, g_array_index(change->news, struct announcement, i));
    }
    return true;
}
