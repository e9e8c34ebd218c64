#include "e164.h"

#include "address_list.h"

#include <string.h>

#define MAX_E164_DIGITS 15
#define ARGENTINE_LENGTH 10

/* How well a length suits a country. The better reading of a number wins. */
enum length_match {
    LENGTH_WRONG,
    LENGTH_OF_LANDLINE,
    LENGTH_OF_MOBILE,
};

static bool is_within(struct lengths lengths, size_t length)
{
    return length >= lengths.least && length <= lengths.most;
}

static enum length_match match_length(const struct numbering *country, const char *number)
{
    size_t length = strlen(number);
    if (is_within(country->mobile, length))
        return LENGTH_OF_MOBILE;
    return is_within(country->any, length) ? LENGTH_OF_LANDLINE : LENGTH_WRONG;
}

static bool is_mobile(const struct numbering *country, const char *number)
{
    return is_within(country->mobile, strlen(number)) && numbering_may_be_mobile(country, number);
}

static bool is_country(const struct numbering *country, const char *code)
{
    return strcmp(country->code, code) == 0;
}

static const char *without_trunk(const struct numbering *country, const char *number)
{
    /* Address books keep prefixes that have been given up: the 1 of Mexico's mobiles, and the 8 of
     * Lithuania and Uzbekistan. */
    const char *trunk = is_country(country, "52") ? "1" : country->trunk;
    if (*number == '8' && (is_country(country, "370") || is_country(country, "998")))
        trunk = "8";
    if (!g_str_has_prefix(number, trunk))
        return number;
    const char *rest = number + strlen(trunk);
    /* Russia's trunk prefix is 8, and so is the first digit of some of its area codes. */
    return *trunk == '0' || match_length(country, rest) > match_length(country, number) ? rest
                                                                                        : number;
}

/* Argentina's area codes are 11, or else 3 or 4 digits that start with 2 or 3. A mobile number has
 * a 9 before that abroad, and 15 after it at home. */
static char *compose_argentine(const char *number, GError **error)
{
    bool has_nine = *number == '9';
    number += has_nine;
    bool is_capital = g_str_has_prefix(number, "11");
    if (!is_capital && !(*number && strchr(has_nine ? "23" : "2368", *number)))
        return address_refuse(error, "the number has no area code");
    size_t length = strlen(number);
    if (length == ARGENTINE_LENGTH)
        return g_strconcat(has_nine ? "+549" : "+54", number, NULL);
    for (int area = is_capital ? 2 : 3; area <= (is_capital ? 2 : 4); area++)
        if (length == ARGENTINE_LENGTH + 2 && g_str_has_prefix(number + area, "15"))
            return g_strdup_printf("+549%.*s%s", area, number, number + area + 2);
    return address_refuse(error, "too few or too many digits for country code 54");
}

static char *compose(const struct numbering *country, const char *number, GError **error)
{
    if (is_country(country, "54"))
        return compose_argentine(number, error);
    if (!match_length(country, number) ||
        strlen(country->code) + strlen(number) > MAX_E164_DIGITS) {
        error_set(error, ERROR_INVALID, "too %s digits for country code %s",
                  strlen(number) < country->any.least ? "few" : "many", country->code);
        return NULL;
    }
    if ((*number == '0' && !numbering_keeps_zero(country)) ||
        (*number == '1' && is_country(country, "1"))) {
        error_set(error, ERROR_INVALID, "no number under country code %s starts with %c",
                  country->code, *number);
        return NULL;
    }
    return g_strconcat("+", country->code, number, NULL);
}

char *e164_from_international(const char *digits, bool has_optional_zero, GError **error)
{
    const struct numbering *country = numbering_find(digits);
    if (!country)
        return address_refuse(error, "the number starts with no known country code");
    const char *number = digits + strlen(country->code);
    if (!has_optional_zero || *number != '0')
        return compose(country, without_trunk(country, number), error);
    if (numbering_keeps_zero(country))
        return address_refuse(error, "(0) is ambiguous in a country whose numbers may keep a 0");
    return compose(country, number + 1, error);
}

/* Where there is a trunk prefix, only a mobile number is whole without it, and none starts with
 * its own country code, except in Myanmar. */
static bool may_start_with_its_code(const struct numbering *country)
{
    return !*country->trunk || is_country(country, "95");
}

char *e164_from_national(const struct numbering *country, const char *digits, GError **error)
{
    const char *national = without_trunk(country, digits);
    enum length_match as_national = match_length(country, national);
    if (g_str_has_prefix(digits, country->code)) {
        const char *international = without_trunk(country, digits + strlen(country->code));
        enum length_match as_international = match_length(country, international);
        bool could_be_national = may_start_with_its_code(country);
        if (as_international > as_national ||
            (as_international == LENGTH_OF_MOBILE && !could_be_national))
            return compose(country, international, error);
        if (as_international && (as_international == as_national || !could_be_national))
            return address_refuse(error, "the number may or may not start with its country code; "
                                         "write it with +");
    }
    /* This may be a local number, and nothing says of which town. */
    if (*country->trunk && national == digits && as_national && !is_mobile(country, national))
        return address_refuse(error, "the number lacks an area code or a country code");
    return compose(country, national, error);
}

bool e164_is_mobile_in(const struct numbering *home, const char *number)
{
    const char *national = number + 1 + strlen(home->code);
    if (numbering_find(number + 1) != home || !is_mobile(home, national))
        return false;
    /* 0055 is one of Brazil's own exit prefixes too, so there it takes a mobile's 9 to be sure. */
    return !is_country(home, "55") || (strlen(national) == home->mobile.most && national[2] == '9');
}
