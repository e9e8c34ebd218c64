#include "digest_event.h"

#include "alertd/core/amount.h"
#include "alertd/message/payload.h"

/* Leaves room for the other fields, and for an envelope. */
#define ROWS_MAX_BYTES (DOCUMENT_MAX_BYTES * 3 / 4)

static bool uses(const struct template *template, const char *name)
{
    const struct template_variable *variable;
    for (size_t i = 0; template && (variable = template_variable(template, i)); i++)
        if (g_ascii_strcasecmp(variable->name, name) == 0)
            return true;
    return false;
}

static bool is_shown(const struct config *config, const struct digest *digest, const char *column)
{
    static const char *const built_in[] = {"name", "account_label", "currency"};
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        if (g_ascii_strcasecmp(column, built_in[i]) == 0)
            return true;
    for (size_t i = 0; i < config->wording_count; i++)
        if (g_ascii_strcasecmp(config->wordings[i].name, digest->route->template) == 0 &&
            uses(config->wordings[i].parts[PART_ROW].template, column))
            return true;
    return false;
}

GArray *digest_columns(const struct config *config, const struct digest *digest,
                       const struct columns *columns)
{
    GArray *indexes = g_array_new(false, false, sizeof(int));
    for (int i = 0; i < columns->count; i++)
        if (i == columns->id || is_shown(config, digest, columns->at[i].name))
            g_array_append_val(indexes, i);
    return indexes;
}

static json_t *row_of(const struct account *account, const GArray *indexes)
{
    json_t *row = payload_fields_of(account);
    for (guint i = 0; i < indexes->len; i++) {
        int index = g_array_index(indexes, int, i);
        const struct column *column = &account->columns->at[index];
        const char *value = account_value(account, index);
        bool is_amount = column->kind == COLUMN_DECIMAL && index != account->columns->id &&
                         amount_is_valid(value);
        g_autofree char *tidy = is_amount ? amount_tidy(value) : NULL;
        g_autofree char *name = g_ascii_strdown(column->name, -1);
        json_object_set_new(row, name, value ? json_string(tidy ? tidy : value) : json_null());
    }
    return row;
}

/* NULL unless all the listed accounts have the same. */
static const char *common_locale(const GPtrArray *accounts)
{
    const char *locale = account_get(accounts->pdata[0], "locale");
    for (guint i = 1; locale && i < accounts->len; i++)
        if (g_strcmp0(locale, account_get(accounts->pdata[i], "locale")) != 0)
            return NULL;
    return locale;
}

char *digest_event(const struct digest *digest, const GArray *columns, const struct group *group,
                   wall_time now)
{
    json_t *rows = json_array();
    size_t bytes = 0;
    for (guint i = 0; i < group->accounts->len && bytes <= ROWS_MAX_BYTES; i++) {
        json_auto_t *row = row_of(group->accounts->pdata[i], columns);
        bytes += json_dumpb(row, NULL, 0, JSON_COMPACT) + 1;
        if (bytes <= ROWS_MAX_BYTES)
            json_array_append(rows, row);
    }
    json_t *fields =
        json_pack("{ss ss ss* ss* sI so}", "digest", digest->name, "rule", digest->rule->name,
                  "group", group->name, "locale", common_locale(group->accounts), "count",
                  (json_int_t)group->count, "rows", rows);
    return payload_of_own_event(DIGEST_EVENT, now, 1, fields, NULL);
}
