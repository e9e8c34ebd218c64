#include "address_list.h"

#include "numbering.h"
#include "words.h"

#include <string.h>

#define MAX_E164_DIGITS 15
#define MAX_DIGITS_BEFORE_SLASH 7 /* 0049 171/1234567; a later slash starts another number */

/* How well a length suits a country. The better reading of a number wins. */
enum fit {
    FIT_NONE,
    FIT_LANDLINE,
    FIT_MOBILE,
};

struct dialled {
    char digits[24];
    bool has_plus;
    bool has_optional_zero; /* +44 (0)7700 */
};

static bool is_within(struct lengths lengths, size_t length)
{
    return length >= lengths.least && length <= lengths.most;
}

static enum fit fit(const struct numbering *country, const char *number)
{
    size_t length = strlen(number);
    if (is_within(country->mobile, length))
        return FIT_MOBILE;
    return is_within(country->any, length) ? FIT_LANDLINE : FIT_NONE;
}

static bool is_country(const struct numbering *country, const char *code)
{
    return strcmp(country->code, code) == 0;
}

static const char *fault_in_text(const char *rest)
{
    static const char *const extensions[] = {"x", "ext", "#", "转", "轉", "分机"};
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
        if (g_ascii_strncasecmp(rest, extensions[i], strlen(extensions[i])) == 0)
            return "the number has an extension, which an SMS cannot reach";
    }
    if (*rest == '+' || *rest == '/')
        return "a misplaced + or /; separate numbers with commas";
    return "the number holds letters or symbols";
}

/* Returns the fault, or NULL. */
static const char *read_digits(const char *text, struct dialled *dialled)
{
    const char *point = strchr(text, '.');
    if (point && (strcmp(point, ".0") == 0 || strcmp(point, ".00") == 0))
        return "the number ends in .0, as if it had been stored as a decimal";
    size_t count = 0;
    for (const char *at = text; *at; at++) {
        if (g_ascii_isdigit(*at)) {
            if (count == sizeof dialled->digits - 1)
                return "too many digits; separate numbers with commas";
            dialled->digits[count++] = *at;
        } else if (*at == '+' && count == 0 && !dialled->has_plus) {
            dialled->has_plus = true;
        } else if (!strchr(" -.()", *at) && (*at != '/' || count > MAX_DIGITS_BEFORE_SLASH)) {
            return fault_in_text(at);
        }
    }
    dialled->has_optional_zero = strstr(text, "(0)") != NULL;
    return count ? NULL : "the number has no digits";
}

static const char *without_trunk(const struct numbering *country, const char *number)
{
    /* Mexico's mobiles took a 1 after the country code until 2019, and address books keep it. */
    const char *trunk = is_country(country, "52") ? "1" : country->trunk;
    if (!g_str_has_prefix(number, trunk))
        return number;
    const char *rest = number + strlen(trunk);
    /* Russia's trunk prefix is 8, and so is the first digit of some of its area codes. */
    return *trunk == '0' || fit(country, rest) > fit(country, number) ? rest : number;
}

static char *compose(const struct numbering *country, const char *number, GError **error)
{
    if (!fit(country, number) || strlen(country->code) + strlen(number) > MAX_E164_DIGITS) {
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

static char *clean_international(const char *digits, bool has_optional_zero, GError **error)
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

static char *clean_national(const struct numbering *country, const char *digits, GError **error)
{
    const char *national = without_trunk(country, digits);
    enum fit as_national = fit(country, national);
    if (g_str_has_prefix(digits, country->code)) {
        const char *international = without_trunk(country, digits + strlen(country->code));
        enum fit as_international = fit(country, international);
        bool could_be_national = may_start_with_its_code(country);
        if (as_international > as_national ||
            (as_international == FIT_MOBILE && !could_be_national))
            return compose(country, international, error);
        if (as_international && (as_international == as_national || !could_be_national))
            return address_refuse(error, "the number may or may not start with its country code; "
                                         "write it with +");
    }
    /* This may be a local number, and nothing says of which town. */
    if (*country->trunk && national == digits && as_national == FIT_LANDLINE)
        return address_refuse(error, "the number lacks an area code or a country code");
    return compose(country, national, error);
}

static const struct numbering *find_home(const char *country_code)
{
    if (!country_code || !g_utf8_validate(country_code, -1, NULL))
        return NULL;
    g_autofree char *plain = words_plain(country_code);
    const char *code = g_strstrip(plain);
    code += strspn(code, "+0");
    const struct numbering *country = numbering_find(code);
    return country && is_country(country, code) ? country : NULL;
}

bool address_is_country_code(const char *country_code)
{
    return find_home(country_code) != NULL;
}

static char *clean_member(char *member, const char *country_code, GError **error)
{
    const char *text = address_after_scheme(member, "tel:");
    if (!text)
        text = member + (*member == '\''); /* how a spreadsheet marks a number as text */
    struct dialled dialled = {0};
    const char *fault = read_digits(text, &dialled);
    if (fault)
        return address_refuse(error, fault);

    const char *digits = dialled.digits;
    bool has_exit_code = g_str_has_prefix(digits, "00");
    if (dialled.has_plus || has_exit_code)
        return clean_international(digits + (has_exit_code ? 2 : 0), dialled.has_optional_zero,
                                   error);
    if (address_is_blank(country_code))
        return address_refuse(error, "the number has no + or 00, and no country_code is set");
    const struct numbering *home = find_home(country_code);
    if (!home)
        return address_refuse(error, "country_code is not a calling code such as 44");
    if (is_country(home, "1") && g_str_has_prefix(digits, "011"))
        return clean_international(digits + 3, dialled.has_optional_zero, error);
    return clean_national(home, digits, error);
}

static size_t measure_member(const char *text)
{
    return strcspn(text, LIST_SEPARATORS);
}

char *address_clean_phones(const char *typed, const char *country_code, GError **error)
{
    struct address_reader reader = {measure_member, clean_member, country_code};
    return address_clean_list(typed, reader, error);
}
