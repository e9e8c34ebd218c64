#include "icu.h"

#include "memo.h"

#include <string.h>
#include <unicode/ucal.h>
#include <unicode/ucurr.h>
#include <unicode/udat.h>
#include <unicode/uloc.h>
#include <unicode/unumberformatter.h>

#define CODE_LENGTH 3
#define MAX_ZONE_NAME 64
#define MAX_DATE 128
#define MOST_KEPT 256

struct locale_id {
    char text[ULOC_FULLNAME_CAPACITY];
};

static GHashTable *decimals_by_symbol;

/* A locale that ICU lacks would otherwise fall back to the daemon's own LANG. */
static void default_to_english(void)
{
    UErrorCode status = U_ZERO_ERROR;
    uloc_setDefault("en", &status);
}

static struct locale_id id_of(const char *locale)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, default_to_english);
    struct locale_id id = {{0}};
    UErrorCode status = U_ZERO_ERROR;
    uloc_forLanguageTag(locale ? locale : "en", id.text, sizeof id.text - 1, NULL, &status);
    return id;
}

static struct locale_id likely_id_of(const char *locale)
{
    struct locale_id likely = {{0}};
    UErrorCode status = U_ZERO_ERROR;
    uloc_addLikelySubtags(id_of(locale).text, likely.text, sizeof likely.text - 1, &status);
    return likely;
}

static struct subtags subtags_of(const char *id)
{
    struct subtags subtags = {0};
    UErrorCode status = U_ZERO_ERROR;
    uloc_getLanguage(id, subtags.language, sizeof subtags.language - 1, &status);
    uloc_getScript(id, subtags.script, sizeof subtags.script - 1, &status);
    uloc_getCountry(id, subtags.region, sizeof subtags.region - 1, &status);
    return subtags;
}

struct subtags icu_subtags(const char *locale)
{
    return subtags_of(id_of(locale).text);
}

struct subtags icu_likely_subtags(const char *locale)
{
    static struct memo memo = MEMO_INIT;
    struct subtags subtags;
    if (memo_get(&memo, locale, &subtags, sizeof subtags))
        return subtags;
    subtags = subtags_of(likely_id_of(locale).text);
    memo_put(&memo, locale, &subtags, sizeof subtags);
    return subtags;
}

static UChar *to_utf16(const char *text)
{
    return g_utf8_to_utf16(text, -1, NULL, NULL, NULL);
}

static char *to_utf8(const UChar *text, int32_t length, UErrorCode status)
{
    return U_SUCCESS(status) && length > 0 ? g_utf16_to_utf8(text, length, NULL, NULL, NULL) : NULL;
}

/* Opening a number's formatter costs far more than using it, and threads may share one. So the
 * first few hundred are kept until exit. */
static struct {
    pthread_mutex_t lock;
    GHashTable *by_key;
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *find_kept(const char *key)
{
    pthread_mutex_lock(&kept.lock);
    void *formatter = kept.by_key ? g_hash_table_lookup(kept.by_key, key) : NULL;
    pthread_mutex_unlock(&kept.lock);
    return formatter;
}

/* False if the formatter stays the caller's to close. */
static bool keep(const char *key, void *formatter)
{
    pthread_mutex_lock(&kept.lock);
    if (!kept.by_key)
        kept.by_key = g_hash_table_new(g_str_hash, g_str_equal);
    bool has_room =
        g_hash_table_size(kept.by_key) < MOST_KEPT && !g_hash_table_contains(kept.by_key, key);
    if (has_room)
        g_hash_table_insert(kept.by_key, g_strdup(key), formatter);
    pthread_mutex_unlock(&kept.lock);
    return has_room;
}

char *icu_format_number(const char *locale, const char *skeleton, const char *number)
{
    UErrorCode status = U_ZERO_ERROR;
    g_autofree char *key = g_strconcat(skeleton, "|", locale, NULL);
    UNumberFormatter *formatter = find_kept(key), *own = NULL;
    if (!formatter) {
        g_autofree UChar *wide = to_utf16(skeleton);
        formatter = own = unumf_openForSkeletonAndLocale(wide, -1, id_of(locale).text, &status);
    }
    UFormattedNumber *result = unumf_openResult(&status);
    unumf_formatDecimal(formatter, number, -1, result, &status);
    int32_t length = 0;
    const UChar *written =
        ufmtval_getString(unumf_resultAsValue(result, &status), &length, &status);
    char *text = to_utf8(written, length, status);
    unumf_closeResult(result);
    if (own && !(text && keep(key, own)))
        unumf_close(own);
    return text;
}

char *icu_format_date(const char *locale, wall_time time, bool has_time_of_day)
{
    UErrorCode status = U_ZERO_ERROR;
    UDateFormat *format = udat_open(has_time_of_day ? UDAT_SHORT : UDAT_NONE, UDAT_MEDIUM,
                                    id_of(locale).text, u"UTC", -1, NULL, 0, &status);
    UChar text[MAX_DATE];
    int32_t length = udat_format(format, (UDate)time, text, MAX_DATE, NULL, &status);
    udat_close(format);
    return to_utf8(text, length, status);
}

static int decimals_of(const UChar *code)
{
    UErrorCode status = U_ZERO_ERROR;
    return ucurr_getDefaultFractionDigits(code, &status);
}

int icu_decimals_of_code(const char *code)
{
    if (strlen(code) != CODE_LENGTH || strspn(code, G_CSET_A_2_Z) != CODE_LENGTH)
        return -1;
    UErrorCode status = U_ZERO_ERROR;
    g_autofree UChar *wide = to_utf16(code);
    return ucurr_isAvailable(wide, U_DATE_MIN, U_DATE_MAX, &status) ? decimals_of(wide) : -1;
}

/* Normalized, since Japanese has a full-width yen sign. */
static char *symbol_of(const UChar *code, const char *id, UCurrNameStyle style)
{
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = 0;
    const UChar *name = ucurr_getName(code, id, style, NULL, &length, &status);
    g_autofree char *symbol = to_utf8(name, length, status);
    return g_utf8_normalize(symbol ? symbol : "", -1, G_NORMALIZE_NFKC);
}

static void add_symbol(const UChar *code, UCurrNameStyle style)
{
    char *symbol = symbol_of(code, "en", style);
    int known = GPOINTER_TO_INT(g_hash_table_lookup(decimals_by_symbol, symbol));
    int decimals = decimals_of(code);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    g_hash_table_insert(decimals_by_symbol, symbol, GINT_TO_POINTER(MAX(known, decimals)));
}

static void list_symbols(void)
{
    decimals_by_symbol = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    UErrorCode status = U_ZERO_ERROR;
    UEnumeration *codes = ucurr_openISOCurrencies(UCURR_COMMON | UCURR_NON_DEPRECATED, &status);
    for (const UChar *code; (code = uenum_unext(codes, NULL, &status));) {
        add_symbol(code, UCURR_SYMBOL_NAME);
        add_symbol(code, UCURR_NARROW_SYMBOL_NAME);
    }
    uenum_close(codes);
}

/* -1 unless the currency of the locale's country is written with `symbol`. */
static int decimals_at_home(const char *symbol, const char *locale)
{
    struct locale_id id = likely_id_of(locale);
    UChar code[CODE_LENGTH + 1] = {0};
    UErrorCode status = U_ZERO_ERROR;
    if (ucurr_forLocale(id.text, code, G_N_ELEMENTS(code), &status) != CODE_LENGTH)
        return -1;
    g_autofree char *own = symbol_of(code, id.text, UCURR_NARROW_SYMBOL_NAME);
    return strcmp(own, symbol) == 0 ? decimals_of(code) : -1;
}

int icu_decimals_of_symbol(const char *symbol, const char *locale)
{
    g_autofree char *normal = g_utf8_normalize(symbol, -1, G_NORMALIZE_NFKC);
    /* A reader in Chile may well be billed in US dollars, so $ never loses its cents. */
    int at_home = locale && strcmp(normal, "$") != 0 ? decimals_at_home(normal, locale) : -1;
    if (at_home >= 0)
        return at_home;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_symbols);
    void *decimals;
    return g_hash_table_lookup_extended(decimals_by_symbol, normal, NULL, &decimals)
               ? GPOINTER_TO_INT(decimals)
               : -1;
}

char *icu_zone_of_windows(const char *name)
{
    g_autofree UChar *wide = to_utf16(name);
    UChar zone[MAX_ZONE_NAME];
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = ucal_getTimeZoneIDForWindowsID(wide, -1, NULL, zone, MAX_ZONE_NAME, &status);
    return to_utf8(zone, length, status);
}
