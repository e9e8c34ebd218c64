#include "alertd/core/account.h"

#include "alertd/core/amount.h"

#include <inttypes.h>
#include <stdalign.h>
#include <string.h>

static enum flaw flaw_of_value(const char *value, bool is_id)
{
    size_t length = value ? strlen(value) : 0;
    if (is_id && length == 0)
        return FLAW_NO_ID;
    if (is_id && length > ACCOUNT_ID_MAX)
        return FLAW_LONG_ID;
    if (length > ACCOUNT_VALUE_MAX)
        return FLAW_LONG_VALUE;
    return !value || g_utf8_validate_len(value, length, NULL) ? FLAW_NONE : FLAW_ENCODING;
}

static struct account *finish_block(GByteArray *block, guint start)
{
    static const guint8 padding[alignof(struct account)];
    g_byte_array_append(block, padding, -block->len % (guint)sizeof padding);
    struct account *account = (struct account *)(block->data + start);
    account->size = block->len - start;
    return account;
}

struct account *account_append(GByteArray *block, struct columns *columns,
                               const char *const *values, bool is_due)
{
    guint start = block->len;
    size_t head = sizeof(struct account) + (size_t)columns->count * sizeof(uint32_t);
    size_t most = head;
    for (int i = 0; i < columns->count; i++)
        most += values[i] ? strnlen(values[i], ACCOUNT_VALUE_MAX) + 1 : 0;
    g_byte_array_set_size(block, start + (guint)most);
    struct account *account = memset(block->data + start, 0, head);

    /* A flawed value is left out, so that what remains is safe to show. */
    char *end = (char *)account + head;
    for (int i = 0; i < columns->count; i++) {
        enum flaw flaw = flaw_of_value(values[i], i == columns->id);
        if (flaw != FLAW_NONE) {
            account->flaw = flaw;
        } else if (values[i]) {
            account->offsets[i] = (uint32_t)(end - (char *)account);
            end = stpcpy(end, values[i]) + 1;
        }
    }
    account->columns = columns;
    account->is_due = is_due && figures_are_numbers(account_figures(account));
    return finish_block(g_byte_array_set_size(block, start + (guint)(end - (char *)account)),
                        start);
}

struct account *account_append_broken(GByteArray *block, struct columns *columns, const char *id,
                                      const char *failure)
{
    guint start = block->len;
    const char **values = g_new0(const char *, (size_t)columns->count);
    values[columns->id] = id;
    struct account *account = account_append(block, columns, values, false);
    g_free(values);
    account->flaw = FLAW_BREAKS_QUERY;
    account->reason = account->size;

    /* PostgreSQL quotes the value, which may be long and need not be UTF-8. */
    g_autofree char *phrase = g_strdup_printf("the query fails on this row: %.300s", failure);
    g_autofree char *reason = g_utf8_make_valid(phrase, -1);
    g_byte_array_append(block, (const guint8 *)reason, (guint)strlen(reason) + 1);
    return finish_block(block, start);
}

void account_set_period(struct account *account, wall_time period, wall_time now)
{
    /* Rounded up, so that it is 0 only once the time has come. */
    millis left = period - now;
    account->period = period;
    g_snprintf(account->seconds_left, sizeof account->seconds_left, "%" PRId64,
               left / SECOND + (left % SECOND > 0));
    account->is_due = account->is_due && account_figures(account).threshold;
}

void accounts_in_block(const GByteArray *block, GPtrArray *accounts)
{
    g_ptr_array_set_size(accounts, 0);
    for (guint offset = 0; offset < block->len;) {
        struct account *account = (struct account *)(block->data + offset);
        g_ptr_array_add(accounts, account);
        offset += account->size;
    }
}

struct account *account_copy(const struct account *account)
{
    columns_share(account->columns);
    return g_memdup2(account, account->size);
}

void account_free(struct account *account)
{
    columns_free(account->columns);
    g_free(account);
}

void account_set_outlook(struct account *account, struct outlook outlook)
{
    account->outlook = outlook;
    if (outlook.verdict == PACE_SHORT && figures_are_numbers(account_figures(account)))
        account->is_due = true;
}

const char *account_value(const struct account *account, int index)
{
    if (index < 0 || account->offsets[index] == 0)
        return NULL;
    return (const char *)account + account->offsets[index];
}

const char *account_get(const struct account *account, const char *name)
{
    return account_value(account, columns_find(account->columns, name));
}

const char *account_id(const struct account *account)
{
    const char *id = account_value(account, account->columns->id);
    return id ? id : "";
}

const char *account_customer(const struct account *account)
{
    if (account->columns->customer < 0)
        return account_id(account);
    const char *customer = account_value(account, account->columns->customer);
    return customer && strlen(customer) <= ACCOUNT_ID_MAX ? customer : "";
}

static struct figures figures_of_expiry(const struct account *account)
{
    const struct columns *columns = account->columns;
    if (!account->period)
        return (struct figures){.balance = account->flaw == FLAW_BREAKS_QUERY ? NULL : "Infinity",
                                .threshold = columns->notice};
    /* What expired long ago is not due, but it is not healthy either. */
    bool is_stale = g_ascii_strtoll(account->seconds_left, NULL, 10) < -EXPIRY_GRACE / SECOND;
    return (struct figures){account->seconds_left, is_stale ? NULL : columns->notice,
                            account->period};
}

struct figures account_figures(const struct account *account)
{
    const struct columns *columns = account->columns;
    if (columns->kind == RULE_EXPIRY)
        return figures_of_expiry(account);
    struct figures figures = {account_value(account, columns->balance),
                              account_value(account, columns->threshold), account->period};
    if (columns->kind == RULE_QUOTA && amount_is_valid(figures.threshold) &&
        amount_compare(figures.threshold, "0") <= 0)
        figures.threshold = NULL;
    return figures;
}

bool account_is_healthy(const struct account *account)
{
    return !account->is_due && account->outlook.verdict != PACE_UNSETTLED &&
           account->flaw != FLAW_REPEATED_ID && figures_are_numbers(account_figures(account));
}

const char *account_flaw(const struct account *account)
{
    static const char *const phrases[] = {
        [FLAW_NO_ID] = "the id is NULL or empty",
        [FLAW_REPEATED_ID] = "the query returns this id more than once",
        [FLAW_LONG_ID] = ("the id is longer than " G_STRINGIFY(ACCOUNT_ID_MAX) " bytes"),
        [FLAW_LONG_VALUE] = "a value is longer than 64 KiB",
        [FLAW_ENCODING] = "a value is not UTF-8",
    };
    return account->flaw == FLAW_BREAKS_QUERY ? (const char *)account + account->reason
                                              : phrases[account->flaw];
}
