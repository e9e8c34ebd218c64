#include "planner.h"

#include <string.h>

bool planner_has_index(struct reading *reading, bool *is_indexed, GError **error)
{
    /* A small table is read whole even if it has an index, unless that is forbidden. */
    if (!query_do(reading->loan.link, "SET LOCAL enable_seqscan = off", reading_deadline(reading),
                  error))
        return false;
    const struct columns *columns = reading->query.columns;
    bool is_uuid = columns->at[columns->id].kind == COLUMN_UUID;
    const char *id = is_uuid ? "00000000-0000-0000-0000-000000000001" : "1";
    struct selection selection = {.ids = (const char *[]){id, id}, .id_count = 2};
    OWNED(params) params = params_new();
    g_autofree char *select = statement_select(&reading->query, &selection, params);
    g_autoptr(PGresult) plan = reading_explain(reading, select, params, error);
    *is_indexed = false;
    for (int row = 0; row < PQntuples(plan); row++) {
        const char *condition = strstr(cell_text(plan, row, 0), "Index Cond:");
        *is_indexed |= condition && strstr(condition, "= ANY (");
    }
    return plan != NULL;
}

bool planner_proves_unique_ids(struct reading *reading)
{
    OWNED(params) none = params_new();
    g_autofree char *join = statement_self_join(&reading->query);
    g_autoptr(PGresult) plan = reading_explain(reading, join, none, NULL);
    for (int row = 0; row < PQntuples(plan); row++)
        if (strcasestr(cell_text(plan, row, 0), "join"))
            return false;
    return plan != NULL;
}
