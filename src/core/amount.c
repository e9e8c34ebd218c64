#include "alertd/core/amount.h"

#include <glib.h>
#include <string.h>

#define MAX_DIGITS 1000
#define MAX_EXPONENT 100000
#define MAX_TEXT 100000
#define DIGITS "0123456789"

/* A view of decimal text. A digit's place is its power of ten. The arithmetic works on the digits,
 * as on paper: converting them for a library of big numbers would take a sixth of a rescan. */
struct decimal {
    const char *whole, *fraction;
    int whole_length, fraction_length;
    int exponent;
    bool has_minus;
};

static bool read_sign(const char **at)
{
    bool minus = **at == '-';
    if (minus || **at == '+')
        ++*at;
    return minus;
}

static bool read_exponent(const char *at, int *exponent)
{
    bool minus = read_sign(&at);
    guint64 size = 0;
    if (!g_ascii_string_to_unsigned(at, 10, 0, MAX_EXPONENT, &size, NULL))
        return false;
    *exponent = minus ? -(int)size : (int)size;
    return true;
}

static bool read_decimal(const char *at, struct decimal *number)
{
    *number = (struct decimal){0};
    if (!at || strnlen(at, MAX_TEXT) == MAX_TEXT)
        return false;
    number->has_minus = read_sign(&at);
    number->whole = at;
    number->whole_length = (int)strspn(at, DIGITS);
    at += number->whole_length;
    if (*at == '.') {
        number->fraction = ++at;
        number->fraction_length = (int)strspn(at, DIGITS);
        at += number->fraction_length;
    }
    if (number->whole_length + number->fraction_length == 0)
        return false;
    return *at == 'e' || *at == 'E' ? read_exponent(at + 1, &number->exponent) : *at == '\0';
}

static struct decimal view(const char *text)
{
    struct decimal number;
    read_decimal(text, &number);
    return number;
}

static int digit_at(const struct decimal *number, int place)
{
    int index = number->exponent - place - 1; /* into the fraction; negative before the point */
    if (index < -number->whole_length || index >= number->fraction_length)
        return 0;
    const char *digit =
        index < 0 ? &number->whole[number->whole_length + index] : &number->fraction[index];
    return *digit - '0';
}

static int decimals(const struct decimal *number)
{
    return MAX(0, number->fraction_length - number->exponent);
}

/* The place of the first digit when written out: never below the units. */
static int first_place(const struct decimal *number)
{
    int place = number->whole_length + number->exponent - 1;
    while (place > 0 && digit_at(number, place) == 0)
        place--;
    return MAX(0, place);
}

static int compare_sizes(const struct decimal *left, const struct decimal *right)
{
    int last = -MAX(decimals(left), decimals(right));
    for (int place = MAX(first_place(left), first_place(right)); place >= last; place--) {
        int difference = digit_at(left, place) - digit_at(right, place);
        if (difference)
            return difference;
    }
    return 0;
}

static bool is_negative(const struct decimal *number)
{
    return number->has_minus && compare_sizes(number, &(struct decimal){0}) != 0;
}

/* Cut or padded to `scale` decimals. */
static char *write_out(const struct decimal *number, int scale)
{
    int first = first_place(number);
    char *text = g_malloc((size_t)(first + scale) + sizeof "-0.");
    char *end = g_stpcpy(text, is_negative(number) ? "-" : "");
    for (int place = first; place >= -scale; place--) {
        if (place == -1)
            *end++ = '.';
        *end++ = DIGITS[digit_at(number, place)];
    }
    *end = '\0';
    return text;
}

bool amount_is_valid(const char *text)
{
    struct decimal number;
    return read_decimal(text, &number) && first_place(&number) + decimals(&number) < MAX_DIGITS;
}

int amount_compare(const char *left, const char *right)
{
    struct decimal a = view(left), b = view(right);
    bool negative = is_negative(&a);
    if (negative != is_negative(&b))
        return negative ? -1 : 1;
    return negative ? compare_sizes(&b, &a) : compare_sizes(&a, &b);
}

static char *write_units(const char *units, int length, int scale, bool has_minus)
{
    struct decimal number = {
        .whole = units, .whole_length = length, .exponent = -scale, .has_minus = has_minus};
    return write_out(&number, scale);
}

/* Cut to `scale` decimals, after the carry from one more. */
static char *sum(const struct decimal *left, const struct decimal *right, int scale)
{
    const struct decimal *larger = compare_sizes(left, right) >= 0 ? left : right;
    const struct decimal *smaller = larger == left ? right : left;
    int sign = left->has_minus == right->has_minus ? 1 : -1;
    int first = first_place(larger) + 1;
    int length = first + 1 + scale;
    g_autofree char *units = g_malloc((size_t)length + 1);
    for (int place = -scale - 1, carry = 0; place <= first; place++) {
        int column = carry + digit_at(larger, place) + sign * digit_at(smaller, place);
        carry = (column > 9) - (column < 0);
        units[first - place] = DIGITS[column - 10 * carry];
    }
    return write_units(units, length, scale, larger->has_minus);
}

char *amount_add(const char *left, const char *right)
{
    struct decimal a = view(left), b = view(right);
    return sum(&a, &b, MAX(decimals(&a), decimals(&b)));
}

char *amount_subtract(const char *left, const char *right)
{
    struct decimal a = view(left), b = view(right);
    b.has_minus = !b.has_minus;
    return sum(&a, &b, MAX(decimals(&a), decimals(&b)));
}

char *amount_share(const char *amount, const char *percent)
{
    struct decimal a = view(amount), b = view(percent);
    int first_of_b = first_place(&b);
    int first = first_place(&a) + first_of_b + 1;
    int scale = decimals(&a) + decimals(&b);
    int length = first + 1 + scale;
    g_autofree char *units = g_malloc((size_t)length);
    for (int place = -scale, column = 0; place <= first; place++, column /= 10) {
        for (int in_b = -decimals(&b); in_b <= first_of_b; in_b++)
            column += digit_at(&a, place - in_b) * digit_at(&b, in_b);
        units[first - place] = DIGITS[column % 10];
    }
    return write_units(units, length, scale + 2, a.has_minus != b.has_minus);
}

char *amount_tidy(const char *amount)
{
    struct decimal number = view(amount);
    int scale = decimals(&number);
    while (scale > 2 && digit_at(&number, -scale) == 0)
        scale--;
    return write_out(&number, scale);
}

char *amount_round(const char *amount, unsigned digits)
{
    struct decimal number = view(amount);
    int scale = (int)MIN(digits, MAX_DIGITS);
    struct decimal half = {
        .whole = "5", .whole_length = 1, .exponent = -scale - 1, .has_minus = number.has_minus};
    return sum(&number, &half, scale);
}
