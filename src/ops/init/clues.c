#include "clues.h"

#include <string.h>

#define NUMBER (HOLDS_INTEGER | HOLDS_DECIMAL)
#define SWITCH (HOLDS_FLAG | HOLDS_INTEGER)
#define RANKS 3

/* A pattern for a name that has one of these words. */
#define WITH(words) "(.*_)?(" words ")(_.*)?"
#define UNIT "(_(in_)?(cents?|minor(_units?)?|pence|fen|millis?|micros?|usd|eur|gbp|cny|amount))?"
#define SECRET                                                                                     \
    ".*(pass(w|phrase|code)|secret|token|hash|apikey|credential).*|" WITH(                         \
        "pass|pwd|key|salt|pin|otp|totp|code|digest|session|nonce|cookie|auth|signature|"          \
        "encrypted|card|pan|cvv|iban|ssn|voucher|coupon|license|licence")
#define NO_AMOUNT "id|at|time|date|type|status|enabled|count|sent|days|percent|pct|rate|price|cost"
#define LOW "threshold|low|min|minimum|alert|warn|warning|notify"

/* Patterns match a whole name, in snake case. The likeliest come first. */
static const struct {
    unsigned holds;
    const char *likely[RANKS], *never;
} clues[] = {
    [CLUE_BALANCE] =
        {NUMBER,
         {"((current|available|account|wallet|credits?|prepaid)_?)?balance" UNIT,
          "((available|remaining|prepaid)_)?(credits?|funds|saldo|solde|guthaben)" UNIT,
          WITH("balance|bal|credits?|remaining|remain|left|money|wallet")},
         WITH(NO_AMOUNT "|" LOW "|limit|max|used|spent|total|before|after|opening|"
                        "initial|previous|last|due|owed|score|card|frozen|reserved")},
    [CLUE_THRESHOLD] = {NUMBER,
                        {"((low_)?(balance|credits?)_)?((alert|warning|notify)_)?threshold" UNIT,
                         "(alert|warn|notify)_(at|below|level|limit)" UNIT,
                         WITH("threshold|(low|min|minimum)_(balance|credits?|water)")},
                        WITH(
                            "id|type|enabled|sent|count|days|percent|pct|auto|recharge|topup|top")},
    [CLUE_USED] = {NUMBER,
                   {"used|usage|spend|spent", WITH("used|usage|spend|spent|consumed")},
                   WITH(NO_AMOUNT "|limit|max|quota_limit|cap|last")},
    [CLUE_QUOTA] = {NUMBER,
                    {"quota|budget|allowance", WITH("quota|budget|allowance|limit|cap")},
                    WITH(NO_AMOUNT "|used|spent|consumed|remaining|rpm|tpm|soft")},
    [CLUE_RESET] = {HOLDS_TIME,
                    {"(.*_)?(resets?_(at|on)|next_reset(_.*)?|period_ends?(_at)?)"},
                    WITH("last")},
    [CLUE_CURRENCY] = {HOLDS_TEXT, .likely = {"currency(_code)?|ccy", ".*_currency"}},
    [CLUE_EMAIL] = {HOLDS_TEXT,
                    {"(billing|notification|alert)_e_?mail", "(e_?)?mail(_?addr(ess)?)?",
                     ".*e_?mail(_?addr(ess)?)?"},
                    WITH("old|new|previous|pending|unconfirmed|from|sender|by|referrer|paypal")},
    [CLUE_PHONE] = {HOLDS_TEXT, .likely = {"(mobile|cell)(_?phone)?(_number|_no)?|msisdn",
                                           "(.*_)?(phone|telephone|tel)(_number|_no)?"}},
    [CLUE_NAME] = {HOLDS_TEXT,
                   .likely = {"((full|display)_?)?name|label",
                              "(first|contact|customer|company|account|wallet|nick)_?name",
                              "user_?name|company"}},
    [CLUE_LOCALE] = {HOLDS_TEXT, .likely = {"(preferred_)?(locale|language|lang)"}},
    [CLUE_TIMEZONE] = {HOLDS_TEXT, .likely = {"time_?zone|tz"}},
    [CLUE_WANTS_MAIL] =
        {SWITCH,
         .likely = {"(low_)?balance_(alerts?|notify|notifications?)(_enabled)?",
                    "(e_?mail_(enabled|alerts?|notifications?)|notify_(by_)?email)(_enabled)?",
                    "(alerts?|notify|notifications?)_enabled"}},
    [CLUE_REFUSES_MAIL] =
        {SWITCH | HOLDS_TIME,
         .likely = {"(is_|email_)?(unsubscribed|opt(ed)?_?out)(_at)?|do_not_(email|contact)"}},
    [CLUE_DELETED] = {SWITCH | HOLDS_TIME,
                      .likely = {"(is_?)?(deleted?|discarded|removed)(_at|_on|_time)?|del_flag",
                                 "(is_?)?(closed|archived|terminated)(_at|_on)?"}},
    [CLUE_ACTIVE] = {SWITCH, .likely = {"(is_?)?(active|enabled)"}},
    [CLUE_STATUS] = {HOLDS_TEXT | HOLDS_INTEGER, .likely = {"(account_)?status"}},
};

/* userEmail and "User Email" are both user_email. */
static char *snake_case(const char *name)
{
    GString *snake = g_string_new(NULL);
    for (const char *c = name; *c; c++) {
        if (c > name && g_ascii_isupper(*c) && g_ascii_islower(c[-1]))
            g_string_append_c(snake, '_');
        g_string_append_c(snake, strchr(" -", *c) ? '_' : g_ascii_tolower(*c));
    }
    return g_string_free(snake, false);
}

/* `pattern` is a constant, so each is compiled once. */
static bool is_named(const char *name, const char *pattern)
{
    static GHashTable *compiled;
    if (!pattern)
        return false;
    if (!compiled)
        compiled = g_hash_table_new(g_str_hash, g_str_equal);
    GRegex *regex = g_hash_table_lookup(compiled, pattern);
    if (!regex) {
        g_autofree char *whole = g_strdup_printf("^(?:%s)$", pattern);
        regex = g_regex_new(whole, 0, 0, NULL);
        g_hash_table_insert(compiled, g_strdup(pattern), regex);
    }
    g_autofree char *snake = snake_case(name);
    return g_regex_match(regex, snake, 0, NULL);
}

int clue_strength(const struct attribute *attribute, enum clue clue)
{
    const char *name = attribute->name;
    if (!(attribute->holds & clues[clue].holds) || is_named(name, clues[clue].never))
        return 0;
    /* An amount such as token_balance is no secret, and nor is a currency's code. */
    if (attribute->holds == HOLDS_TEXT && clue != CLUE_CURRENCY && is_named(name, SECRET))
        return 0;
    for (int rank = 0; rank < RANKS; rank++)
        if (is_named(name, clues[clue].likely[rank]))
            return RANKS - rank;
    return 0;
}

const struct attribute *clue_find(const struct relation *relation, enum clue clue)
{
    const struct attribute *best = NULL;
    int most = 0;
    for (unsigned i = 0; relation && i < relation->attributes->len; i++) {
        int strength = clue_strength(relation->attributes->pdata[i], clue);
        if (strength > most) {
            best = relation->attributes->pdata[i];
            most = strength;
        }
    }
    return best;
}

/* An id shows in the log, so a name that says nothing, or an address, is the last resort. */
static int strength_as_id(const struct attribute *attribute)
{
    if (!(attribute->holds & (NUMBER | HOLDS_TEXT | HOLDS_UUID)) ||
        is_named(attribute->name, SECRET))
        return 0;
    if (is_named(attribute->name, "(.*_)?(id|uuid|uid|no|number)") &&
        (attribute->is_primary || attribute->is_unique))
        return attribute->is_primary ? 5 : 4;
    if (attribute->is_primary)
        return 3;
    /* A view has no keys. */
    if (is_named(attribute->name, "id"))
        return 2;
    return is_named(attribute->name, "(account|customer|user|client|wallet)_id");
}

const struct attribute *clue_find_id(const struct relation *relation)
{
    const struct attribute *best = NULL;
    for (unsigned i = 0; i < relation->attributes->len; i++) {
        const struct attribute *attribute = relation->attributes->pdata[i];
        if (strength_as_id(attribute) > (best ? strength_as_id(best) : 0))
            best = attribute;
    }
    return best;
}

const struct attribute *clue_target(const struct catalogue *catalogue,
                                    const struct attribute *attribute)
{
    if (is_named(attribute->name, SECRET "|" WITH("by|referrer|inviter|manager|agent|reseller")))
        return NULL;
    if (attribute->refers_to || !is_named(attribute->name, ".+_id"))
        return attribute->refers_to;
    g_autofree char *stem = snake_case(attribute->name);
    size_t length = strlen(stem) - strlen("_id");
    stem[length - (stem[length - 1] == 'y')] = '\0'; /* company_id may be of companies */
    for (unsigned i = 0; i < catalogue->relations->len; i++) {
        const struct relation *other = catalogue->relations->pdata[i];
        g_autofree char *name = snake_case(other->name);
        if (other == attribute->relation || !g_str_has_prefix(name, stem) ||
            !is_named(name + strlen(stem), "y?|s|es|ys|ies") ||
            !g_str_equal(other->schema_sql, attribute->relation->schema_sql))
            continue;
        const struct attribute *id = clue_find_id(other);
        return id && id->holds == attribute->holds ? id : NULL;
    }
    return NULL;
}

enum unit clue_unit(const struct attribute *amount)
{
    if (is_named(amount->name, WITH("cents?|minor|pence|fen")))
        return UNIT_MINOR;
    if (is_named(amount->name, WITH("millis?")))
        return UNIT_MILLI;
    return is_named(amount->name, WITH("micros?")) ? UNIT_MICRO : UNIT_UNKNOWN;
}

bool clue_is_record(const struct relation *relation)
{
    return is_named(relation->name,
                    WITH("logs?|history|histories|audits?|snapshots?|backup|bak|old|copy|tmp|temp|"
                         "archived?|deleted") "|(.*_)?(transaction|ledger|entry|entrie|event|"
                                              "invoice|payment|order|refund|record|movement|"
                                              "statement|plan|product|package)s?");
}

bool clue_is_accounts(const struct relation *relation)
{
    return is_named(relation->name,
                    "(.*_)?(account|customer|user|client|wallet|subscriber|tenant|"
                    "organi[sz]ation|org|team|member|profile|balance|company|companie)s?");
}

bool clue_is_people(const struct relation *relation)
{
    return is_named(relation->name, "(.*_)?(contact|user|member|owner|admin|email)s?");
}
