#include "alertd/store/ledger_place.h"

#include "ledger_state.h"

bool ledger_locate(struct ledger *ledger, struct ledger_place *place, GError **error)
{
    g_autoptr(PGresult) row =
        ledger_query(ledger,
                     "SELECT system_identifier, current_database(),"
                     " date_part('epoch', pg_postmaster_start_time())::numeric"
                     " FROM pg_control_system()",
                     error);
    if (!row)
        return false;
    g_autofree char *path =
        g_strjoin("/", cell_text(row, 0, 0), ledger->settings->schema, cell_text(row, 0, 1), NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, path, -1);
    g_strlcpy(place->tag.text, hash, sizeof place->tag.text);
    g_strlcpy(place->database, cell_text(row, 0, 1), sizeof place->database);
    g_strlcpy(place->server, cell_text(row, 0, 2), sizeof place->server);
    return true;
}

bool ledger_note_place(struct ledger *ledger, struct place_tag tag, struct place_tag *parent,
                       GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, tag.text);
    g_autoptr(PGresult) row = ledger_call(ledger, "note_place", params, error);
    if (row)
        g_strlcpy(parent->text, cell_text(row, 0, 0), sizeof parent->text);
    return row != NULL;
}
