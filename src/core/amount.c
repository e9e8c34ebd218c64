#include "alertd/core/amount.h"

#include <glib.h>
#include <openssl/bn.h>
#include <string.h>

#define MAX_DIGITS 1000
#define MAX_EXPONENT 100000
#define MAX_TEXT 100000
#define DIGITS "0123456789"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BN_CTX, BN_CTX_free)

/* A view of decimal text. A digit's place is its power of ten. */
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

static char digit_at(const struct decimal *number, int place)
{
    int index = number->exponent - place - 1; /* into the fraction; negative before the point */
    if (index < -number->whole_length || index >= number->fraction_length)
        return '0';
    const char *digit =
        index < 0 ? &number->whole[number->whole_length + index] : &number->fraction[index];
    return *digit;
}

static int decimals(const struct decimal *number)
{
    return MAX(0, number->fraction_length - number->exponent);
}

/* The place of the first digit when written out: never below the units. */
static int first_place(const struct decimal *number)
{
    int place = number->whole_length + number->exponent - 1;
    while (place > 0 && digit_at(number, place) == '0')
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
static char *write_out(const struct decimal *number, int scale, const char *point)
{
    int first = first_place(number);
    char *text = g_malloc((size_t)(first + scale) + sizeof "-0.");
    char *end = g_stpcpy(text, is_negative(number) ? "-" : "");
    for (int place = first; place >= -scale; place--) {
        if (place == -1)
            end = g_stpcpy(end, point);
        *end++ = digit_at(number, place);
    }
    *end = '\0';
    return text;
}

/* OpenSSL's arithmetic fails only for lack of memory, where g_malloc() aborts too. */
static void must(bool succeeded)
{
    if (!succeeded)
        g_error("out of memory");
}

/* The number of whole units of the `scale`th decimal. */
static BIGNUM *to_units(const struct decimal *number, int scale)
{
    char *digits = write_out(number, scale, "");
    BIGNUM *units = NULL;
    must(BN_dec2bn(&units, digits));
    g_free(digits);
    return units;
}

static char *from_units(const BIGNUM *units, int scale)
{
    char *digits = BN_bn2dec(units);
    must(digits != NULL);
    struct decimal number = view(digits);
    number.exponent = -scale;
    char *text = write_out(&number, scale, ".");
    OPENSSL_free(digits);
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

static char *combine(const char *left, const char *right,
                     int (*operation)(BIGNUM *, const BIGNUM *, const BIGNUM *))
{
    struct decimal a = view(left), b = view(right);
    int scale = MAX(decimals(&a), decimals(&b));
    g_autoptr(BIGNUM) result = to_units(&a, scale);
    g_autoptr(BIGNUM) other = to_units(&b, scale);
    must(operation(result, result, other));
    return from_units(result, scale);
}

char *amount_add(const char *left, const char *right)
{
    return combine(left, right, BN_add);
}

char *amount_subtract(const char *left, const char *right)
{
    return combine(left, right, BN_sub);
}

char *amount_share(const char *amount, const char *percent)
{
    struct decimal a = view(amount), b = view(percent);
    g_autoptr(BIGNUM) result = to_units(&a, decimals(&a));
    g_autoptr(BIGNUM) factor = to_units(&b, decimals(&b));
    g_autoptr(BN_CTX) scratch = BN_CTX_new();
    must(scratch && BN_mul(result, result, factor, scratch));
    return from_units(result, decimals(&a) + decimals(&b) + 2);
}

char *amount_tidy(const char *amount)
{
    struct decimal number = view(amount);
    int scale = decimals(&number);
    while (scale > 2 && digit_at(&number, -scale) == '0')
        scale--;
    return write_out(&number, scale, ".");
}

char *amount_round(const char *amount, unsigned digits)
{
    struct decimal number = view(amount);
    int scale = (int)MIN(digits, MAX_DIGITS);
    g_autoptr(BIGNUM) units = to_units(&number, scale);
    if (digit_at(&number, -scale - 1) >= '5')
        must(number.has_minus ? BN_sub_word(units, 1) : BN_add_word(units, 1));
    return from_units(units, scale);
}
