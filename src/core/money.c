#include "alertd/core/money.h"

#include "alertd/core/amount.h"
#include "icu.h"
#include "memo.h"
#include "words.h"

#include <string.h>

#define USUAL_DECIMALS 2
/* Bitcoin has 8. Any more are left over from a division or a float. */
#define MOST_MEANT_DECIMALS 8

static unsigned count_decimals(const char *number)
{
    const char *point = strchr(number, '.');
    return point ? (unsigned)strlen(point + 1) : 0;
}

/* Rounds to `decimals`. If that leaves zero of what is not, keeps two significant digits. */
static char *round_above_zero(const char *amount, unsigned decimals)
{
    char *rounded = amount_round(amount, decimals);
    if (amount_compare(rounded, "0") != 0 || amount_compare(amount, "0") == 0)
        return rounded;
    g_free(rounded);
    g_autofree char *tidy = amount_tidy(amount);
    rounded = amount_round(amount, (unsigned)strspn(strchr(tidy, '.') + 1, "0") + 2);
    char *last = rounded + strlen(rounded) - 1;
    while (*last == '0')
        *last-- = '\0';
    return rounded;
}

/* `decimals` is -1 for a unit that is no known currency, whose digits may all matter. */
static char *round_for_unit(const char *amount, int decimals)
{
    if (decimals >= 0)
        return round_above_zero(amount, (unsigned)decimals);
    g_autofree char *tidy = amount_tidy(amount);
    return count_decimals(tidy) <= MOST_MEANT_DECIMALS ? g_steal_pointer(&tidy)
                                                       : round_above_zero(amount, USUAL_DECIMALS);
}

/* Writes each digit of `number`, by the first part of an ICU skeleton. */
static char *localize(const char *number, const char *stem, const char *locale)
{
    g_autofree char *zeros = g_strnfill(count_decimals(number), '0');
    g_autofree char *skeleton = g_strconcat(stem, " .", zeros, NULL);
    char *text = icu_format_number(locale, skeleton, number);
    return text ? text : g_strdup(number);
}

/* NULL if it is blank. */
static char *clean_unit(const char *currency)
{
    if (!currency)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(currency, -1);
    const char *unit = words_skip_spaces(valid);
    return *unit ? g_strchomp(g_strdup(unit)) : NULL;
}

static bool ends_in_symbol(const char *unit)
{
    gunichar last = g_utf8_get_char(g_utf8_prev_char(unit + strlen(unit)));
    return g_unichar_type(last) == G_UNICODE_CURRENCY_SYMBOL;
}

/* What it takes to write one unit for one locale. */
struct style {
    int decimals; /* as for round_for_unit() */
    bool is_iso_code;
};

static struct style ask_for_style(const char *unit, const char *locale)
{
    struct style style = {.decimals = -1};
    if (!unit)
        return style;
    g_autofree char *code = g_ascii_strup(unit, -1);
    style.decimals = icu_decimals_of_code(code);
    style.is_iso_code = style.decimals >= 0;
    if (!style.is_iso_code)
        style.decimals = icu_decimals_of_symbol(unit, locale);
    if (style.decimals < 0 && g_str_has_suffix(unit, "$")) /* as in MOP$ */
        style.decimals = USUAL_DECIMALS;
    return style;
}

static struct style style_of(const char *unit, const char *locale)
{
    static struct memo memo = MEMO_INIT;
    g_autofree char *key = g_strconcat(locale ? locale : "", " ", unit, NULL);
    struct style style;
    if (memo_get(&memo, key, &style, sizeof style))
        return style;
    style = ask_for_style(unit, locale);
    memo_put(&memo, key, &style, sizeof style);
    return style;
}

/* ICU takes no symbol of the caller's, so the euro's shows where the locale puts one. */
static char *with_symbol(const char *number, const char *symbol, const char *locale)
{
    g_autofree char *in_euros = localize(number, "currency/EUR unit-width-narrow", locale);
    GString *text = g_string_new(in_euros);
    g_string_replace(text, "€", symbol, 1);
    return g_string_free(text, false);
}

static char *format(const char *amount, const char *currency, const char *width, const char *locale)
{
    g_autofree char *unit = clean_unit(currency);
    struct style style = style_of(unit, locale);
    g_autofree char *number = round_for_unit(amount, style.decimals);
    if (unit && style.is_iso_code) {
        g_autofree char *code = g_ascii_strup(unit, -1);
        g_autofree char *stem = g_strconcat("currency/", code, " unit-width-", width, NULL);
        return localize(number, stem, locale);
    }
    if (unit && ends_in_symbol(unit))
        return with_symbol(number, unit, locale);
    g_autofree char *local = localize(number, "", locale);
    return g_strjoin(" ", local, unit, NULL);
}

char *money_format(const char *amount, const char *currency, const char *locale)
{
    return format(amount, currency, "short", locale);
}

char *money_format_code(const char *amount, const char *currency, const char *locale)
{
    return format(amount, currency, "iso-code", locale);
}
