#include "alertd/message/recipient.h"

#include "alertd/config/renames.h"
#include "alertd/core/address.h"
#include "alertd/core/amount.h"

#include <string.h>

static char *salvage(const struct channel *channel, const char *typed, const char *country_code,
                     char **left_out, GError **error)
{
    if (channel->medium == MEDIUM_EMAIL)
        return address_salvage_emails(typed, left_out, error);
    if (channel->medium != MEDIUM_SMS)
        return address_clean_destination(typed, channel->descriptor->takes_names, error);
    bool is_given = !address_is_blank(country_code);
    return address_salvage_phones(typed, is_given ? country_code : channel->country_code, left_out,
                                  error);
}

char *recipient_clean(const struct channel *channel, const char *typed, const char *country_code,
                      GError **error)
{
    g_autofree char *left_out = NULL;
    g_autofree char *clean = salvage(channel, typed, country_code, &left_out, error);
    if (!left_out)
        return g_steal_pointer(&clean);
    error_set(error, ERROR_INVALID, "%s", left_out);
    return NULL;
}

/* Applications keep switches as booleans, numbers and words. */
static enum verdict read_switch(const char *value)
{
    static const char *const on[] = {"t", "true", "y", "yes", "on", NULL};
    static const char *const off[] = {"f", "false", "n", "no", "off", "", NULL};
    g_autofree char *word = g_strstrip(g_ascii_strdown(value ? value : "", -1));
    if (g_strv_contains(on, word))
        return VERDICT_SEND;
    if (g_strv_contains(off, word))
        return VERDICT_SWITCHED_OFF;
    if (!amount_is_valid(word))
        return VERDICT_BAD_ROW;
    return amount_compare(word, "0") == 0 ? VERDICT_SWITCHED_OFF : VERDICT_SEND;
}

int recipient_switch_column(const struct channel *channel, const struct columns *columns)
{
    int index = columns_find(columns, channel->enabled_column);
    if (index >= 0 || channel->enabled_is_required)
        return index;
    for (const char *const *name = channel->naming->former_names; *name && index < 0; name++) {
        char before_rename[CONFIG_NAME_MAX + sizeof "_enabled"];
        g_snprintf(before_rename, sizeof before_rename, "%s_enabled", *name);
        index = columns_find(columns, before_rename);
    }
    return index;
}

static struct recipient check_row(const struct channel *channel, const struct account *account)
{
    if (account->flaw != FLAW_NONE)
        return (struct recipient){VERDICT_BAD_ROW, .detail = g_strdup(account_flaw(account))};
    int index = recipient_switch_column(channel, account->columns);
    if (index < 0 && !channel->enabled_is_required)
        return (struct recipient){.verdict = VERDICT_SEND};

    struct recipient recipient = {.verdict = read_switch(account_value(account, index))};
    if (recipient.verdict == VERDICT_BAD_ROW)
        recipient.detail =
            g_strdup_printf("%s is neither on nor off", account->columns->at[index].name);
    return recipient;
}

static struct recipient find_address(const struct channel *channel, const char *typed,
                                     const char *country_code)
{
    if (!channel->to_column)
        return (struct recipient){VERDICT_SEND, .address = g_strdup(channel->fixed_address)};
    if (address_is_blank(typed))
        return (struct recipient){.verdict = VERDICT_NO_ADDRESS};
    g_autoptr(GError) error = NULL;
    char *left_out = NULL;
    char *address = salvage(channel, typed, country_code, &left_out, &error);
    if (!address)
        return (struct recipient){VERDICT_BAD_ADDRESS, .detail = g_strdup(error->message)};
    return (struct recipient){VERDICT_SEND, .address = address, .left_out = left_out};
}

struct recipient recipient_of(const struct channel *channel, const struct account *account)
{
    if (!account)
        return find_address(channel, NULL, NULL);
    struct recipient recipient = check_row(channel, account);
    return recipient.verdict == VERDICT_SEND ? recipient_in_row(channel, account) : recipient;
}

struct recipient recipient_in_row(const struct channel *channel, const struct account *account)
{
    return find_address(channel,
                        channel->to_column ? account_get(account, channel->to_column) : NULL,
                        account_get(account, "country_code"));
}

struct recipient recipient_of_group(const struct channel *channel, const char *group)
{
    return find_address(channel, group, NULL);
}

void recipient_clear(struct recipient *recipient)
{
    g_clear_pointer(&recipient->address, g_free);
    g_clear_pointer(&recipient->detail, g_free);
    g_clear_pointer(&recipient->left_out, g_free);
}

const char *recipient_reason(const struct recipient *recipient)
{
    return recipient->detail ? recipient->detail : verdict_reason(recipient->verdict);
}

static bool has_quiet_hours(const struct channel *channel)
{
    return channel->quiet_hours.from != channel->quiet_hours.until;
}

/* NULL if the row gives none. */
static const char *typed_zone(const struct account *account)
{
    const char *typed = account ? account_get(account, "timezone") : NULL;
    return address_is_blank(typed) ? NULL : typed;
}

wall_time recipient_quiet_until(const struct channel *channel, const struct account *account,
                                wall_time now)
{
    if (!has_quiet_hours(channel))
        return now;
    g_autoptr(GTimeZone) own_zone = calendar_zone_as_typed(typed_zone(account));
    return calendar_quiet_until(channel->quiet_hours, own_zone ? own_zone : channel->timezone, now);
}

const char *recipient_unreadable_zone(const struct channel *channel, const struct account *account)
{
    const char *typed = has_quiet_hours(channel) ? typed_zone(account) : NULL;
    g_autoptr(GTimeZone) zone = calendar_zone_as_typed(typed);
    return zone ? NULL : typed;
}
