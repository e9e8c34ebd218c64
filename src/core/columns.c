#include "alertd/core/account.h"

#include "alertd/core/amount.h"

#include <inttypes.h>
#include <string.h>

struct columns *columns_new(int count)
{
    struct columns *columns = g_malloc0(sizeof *columns + (size_t)count * sizeof *columns->at);
    columns->references = 1;
    columns->period = columns->customer = -1;
    columns->count = count;
    return columns;
}

struct columns *columns_share(struct columns *columns)
{
    columns->references++;
    return columns;
}

void columns_free(struct columns *columns)
{
    if (--columns->references > 0)
        return;
    for (int i = 0; i < columns->count; i++)
        g_free(columns->at[i].name);
    g_free(columns->notice);
    g_free(columns->zone);
    g_free(columns);
}

int columns_find(const struct columns *columns, const char *name)
{
    for (int i = 0; i < columns->count; i++)
        if (strcasecmp(columns->at[i].name, name) == 0)
            return i;
    return -1;
}

bool columns_are_alike(const struct columns *left, const struct columns *right)
{
    bool are_alike = left->count == right->count;
    for (int i = 0; are_alike && i < left->count; i++)
        are_alike = left->at[i].kind == right->at[i].kind &&
                    g_str_equal(left->at[i].name, right->at[i].name);
    return are_alike;
}

/* In its shortest form: 007 and 7.0 are both 7. */
static char *clean_number(const char *typed)
{
    if (!amount_is_valid(typed))
        return NULL;
    char *number = amount_add(typed, "0");
    if (strchr(number, '.')) {
        char *last = number + strlen(number) - 1;
        while (*last == '0')
            last--;
        last[*last != '.'] = '\0';
    }
    return number;
}

static char *clean_integer(const char *typed)
{
    bool is_plain = *typed != '0' && !typed[strspn(typed, "0123456789")];
    g_autofree char *number = is_plain ? g_strdup(typed) : clean_number(typed);
    bool fits = number && g_ascii_string_to_signed(number, 10, INT64_MIN, INT64_MAX, NULL, NULL);
    return fits ? g_steal_pointer(&number) : NULL;
}

static char *clean_uuid(const char *typed)
{
    g_autoptr(GString) uuid = g_string_new(NULL);
    for (const char *c = typed; *c; c++) {
        if (strchr("{-}", *c))
            continue;
        if (uuid->len == 8 || uuid->len == 13 || uuid->len == 18 || uuid->len == 23)
            g_string_append_c(uuid, '-');
        g_string_append_c(uuid, g_ascii_tolower(*c));
    }
    return g_uuid_string_is_valid(uuid->str) ? g_strdup(uuid->str) : NULL;
}

static char *clean_key(enum column_kind kind, const char *typed)
{
    if (strlen(typed) > ACCOUNT_ID_MAX || !g_utf8_validate(typed, -1, NULL))
        return NULL;
    g_autofree char *bare = g_strstrip(g_strdup(typed));
    switch (kind) {
    case COLUMN_INTEGER:
        return clean_integer(bare);
    case COLUMN_DECIMAL:
        return clean_number(bare);
    case COLUMN_UUID:
        return clean_uuid(bare);
    default:
        return g_strdup(typed);
    }
}

char *columns_clean_id(const struct columns *columns, const char *typed)
{
    return clean_key(columns->at[columns->id].kind, typed);
}

char *columns_clean_customer(const struct columns *columns, const char *typed)
{
    return clean_key(columns->at[columns->customer].kind, typed);
}
