#include "address_list.h"

#include "dialled.h"
#include "e164.h"
#include "words.h"

#include <string.h>

#define EXIT_00 (1U << 2) /* as numbering_exit_lengths() gives it */
#define SHORTEST_NUMBER 7

/* No exchange in North America starts with 0 or 1. Made-up numbers do, so this only settles a
 * choice between readings. */
static bool is_implausible(const char *number)
{
    return number[1] == '1' && number[strlen("+1212")] < '2';
}

static char *refuse_two_readings(GError **error)
{
    return address_refuse(error,
                          "the number's exit prefix can be read in two ways; write it with +");
}

/* Reads what follows each exit prefix in `lengths`. In Thailand 001 65 is Singapore, and to someone
 * who thinks of 00 it is the United States, so only one of the readings may be a number. */
static char *clean_after_exit(const struct dialled *dialled, unsigned lengths, GError **error)
{
    g_autofree char *chosen = NULL;
    g_autoptr(GError) fault = NULL;
    for (int length = g_bit_nth_msf(lengths, -1); length > 0;
         length = g_bit_nth_msf(lengths, length)) {
        g_autofree char *number = e164_from_international(
            dialled->digits + length, dialled->has_optional_zero, fault ? NULL : &fault);
        if (!number || g_strcmp0(number, chosen) == 0 || (chosen && is_implausible(number)))
            continue;
        if (chosen && !is_implausible(chosen))
            return refuse_two_readings(error);
        g_free(chosen);
        chosen = g_steal_pointer(&number);
    }
    if (!chosen)
        g_propagate_error(error, g_steal_pointer(&fault));
    return g_steal_pointer(&chosen);
}

/* In 008 247 542011 the gap shows that the prefix is 008, though 00 82 gives a number too. */
static bool contradicts_first_group(const struct dialled *dialled, unsigned exits,
                                    const char *number)
{
    unsigned shown = exits & 1U << dialled->first_group;
    g_autofree char *as_shown = shown ? clean_after_exit(dialled, shown, NULL) : NULL;
    return shown && g_strcmp0(number, as_shown) != 0;
}

/* People write 00 even where it is not what they would dial. Where the digits can also be a longer
 * prefix and a country code, the reading that fails may be a kind of number that our table lacks,
 * such as a freephone. So a doubtful reading is not believed just because it is the only one. */
static char *clean_dialled_abroad(const struct numbering *home, const struct dialled *dialled,
                                  unsigned exits, GError **error)
{
    const char *digits = dialled->digits;
    if (!g_str_has_prefix(digits, "00"))
        return clean_after_exit(dialled, exits, error);
    g_autofree char *number = clean_after_exit(dialled, exits | EXIT_00, error);
    int longest = g_bit_nth_msf(exits, -1);
    if (!number || longest <= 2)
        return g_steal_pointer(&number);
    bool is_at_home = e164_is_mobile_in(home, number);
    bool groups_home_code = is_at_home && dialled->first_group == strlen("00") + strlen(home->code);
    if (!groups_home_code && contradicts_first_group(dialled, exits, number))
        return refuse_two_readings(error);
    if (is_at_home || !numbering_find(digits + longest))
        return g_steal_pointer(&number);

    g_autofree char *after_00 = clean_after_exit(dialled, EXIT_00, NULL);
    bool dials_00 = exits & EXIT_00, is_doubtful;
    if (g_strcmp0(number, after_00) == 0)
        is_doubtful = !dials_00;
    else /* the table lacks nothing under code 1, where all numbers have one length */
        is_doubtful = dials_00 && digits[2] != '1';
    return is_doubtful ? refuse_two_readings(error) : g_steal_pointer(&number);
}

static const struct numbering *find_home(const char *country_code)
{
    if (!country_code || !g_utf8_validate(country_code, -1, NULL))
        return NULL;
    g_autofree char *plain = words_plain(country_code);
    const char *code = g_strstrip(plain);
    code += strspn(code, "+0");
    const struct numbering *country = numbering_find(code);
    return country && g_str_equal(country->code, code) ? country : NULL;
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
    const char *fault = dialled_read(text, &dialled);
    if (fault)
        return address_refuse(error, fault);

    const char *digits = dialled.digits;
    bool has_00 = g_str_has_prefix(digits, "00");
    if (dialled.has_plus)
        return e164_from_international(digits + (has_00 ? 2 : 0), dialled.has_optional_zero, error);

    const struct numbering *home = find_home(country_code);
    unsigned exits = home ? numbering_exit_lengths(home, digits) : 0;
    if (exits || has_00)
        return clean_dialled_abroad(home, &dialled, exits, error);
    if (address_is_blank(country_code))
        return address_refuse(error, "the number has no + or 00, and no country_code is set");
    if (!home)
        return address_refuse(error, "country_code is not a calling code such as 44");
    return e164_from_national(home, digits, error);
}

static size_t measure_member(const char *text)
{
    return strcspn(text, LIST_SEPARATORS);
}

/* A few digits right after a comma are an extension, or the rest of the number. */
static size_t measure_entry(const char *list G_GNUC_UNUSED, const char *at)
{
    size_t end = measure_member(at);
    while (at[end] == ',' && g_ascii_isdigit(at[end + 1]) &&
           measure_member(at + end + 1) < SHORTEST_NUMBER)
        end += 1 + measure_member(at + end + 1);
    return end;
}

char *address_clean_phones(const char *typed, const char *country_code, GError **error)
{
    struct address_reader reader = {measure_member, clean_member, country_code, measure_entry};
    return address_clean_list(typed, reader, error);
}

char *address_salvage_phones(const char *typed, const char *country_code, char **left_out,
                             GError **error)
{
    struct address_reader reader = {measure_member, clean_member, country_code, measure_entry};
    return address_salvage_list(typed, reader, left_out, error);
}
