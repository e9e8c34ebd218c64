#include "alertd/store/ledger_mutes.h"

#include "ledger_call.h"
#include "mute_channels.h"
#include "row.h"

bool ledger_find_mutes(struct ledger *ledger, struct mute_lookup *lookups, size_t count,
                       GError **error)
{
    if (count == 0)
        return true;
    OWNED(params) params = params_new();
    struct records *records = params_records(params);
    for (size_t i = 0; i < count; i++) {
        if (!lookups[i].scope.channel)
            continue;
        g_autofree char *channels = mute_channels(lookups[i].scope.channel);
        records_add(records);
        field_number(records, "index", (int64_t)i);
        field_text(records, "channels", channels);
        field_text(records, "topic", lookups[i].scope.topic);
        field_text(records, "address", lookups[i].address);
        field_text(records, "account", lookups[i].account);
    }
    g_autoptr(PGresult) rows = ledger_call(ledger, "find_mutes", params, error);
    for (int row = 0; row < PQntuples(rows); row++) {
        struct mute_lookup *lookup = &lookups[cell_number(rows, row, 0)];
        bool is_by_link = g_str_equal(cell_text(rows, row, 1), "link");
        lookup->is_unsubscribed |= is_by_link;
        lookup->is_blocked |= !is_by_link;
    }
    return rows != NULL;
}

bool mute_lookup_is_muted(const struct mute_lookup *lookup)
{
    return lookup->is_unsubscribed || lookup->is_blocked;
}

bool ledger_add_mute(struct ledger *ledger, struct new_mute *mute, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, mute->account);
    params_text(params, mute->address);
    params_text(params, mute->scope.channel->ledger_name);
    params_text(params, mute->scope.topic);
    params_number(params, mute->until);
    params_text(params, mute->who);
    params_bytes(params, mute->event);
    g_autoptr(PGresult) rows = ledger_call(ledger, "add_mute", params, error);
    if (!rows)
        return false;
    struct row row = {.rows = rows};
    mute->is_changed = row_flag(row, "is_changed");
    mute->until = row_number(row, "ends_at");
    return true;
}

bool ledger_lift_mutes(struct ledger *ledger, struct unmuting *unmuting, GError **error)
{
    static const char *const of_operator[] = {[WHOSE_OPERATOR] = "t", [WHOSE_CUSTOMER] = "f"};
    g_autofree char *channels = mute_channels(unmuting->scope.channel);
    OWNED(params) params = params_new();
    params_text(params, unmuting->account);
    params_texts(params, unmuting->addresses);
    params_text(params, channels);
    params_text(params, unmuting->scope.topic);
    params_text(params, of_operator[unmuting->whose]);
    params_text(params, unmuting->who);
    struct list *events = params_list(params);
    for (guint i = 0; i < unmuting->events->len; i++)
        list_bytes(events, unmuting->events->pdata[i]);
    g_autoptr(PGresult) rows = ledger_call(ledger, "lift_mutes", params, error);
    if (!rows)
        return false;
    struct row row = {.rows = rows};
    unmuting->is_changed = row_flag(row, "is_changed");
    unmuting->has_lifted_mute = row_flag(row, "has_lifted_mute");
    unmuting->mute_stays = row_flag(row, "mute_stays");
    unmuting->opt_out_stays = row_flag(row, "opt_out_stays");
    return true;
}
