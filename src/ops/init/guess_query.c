#include "guess_query.h"

#include "clues.h"

#define USUAL_THRESHOLD "10"
#define NEXT_COLUMN ",\n               "
#define NEXT_CONDITION "\n           AND "

/* ISO 4217's minor units, for the currency in %s. */
#define MINOR_UNITS                                                                                \
    "CASE\n"                                                                                       \
    "                   WHEN upper(%s::text) IN ('BIF', 'CLP', 'DJF', 'GNF', 'ISK', 'JPY', "       \
    "'KMF',\n"                                                                                     \
    "                       'KRW', 'PYG', 'RWF', 'UGX', 'VND', 'VUV', 'XAF', 'XOF', 'XPF') THEN "  \
    "1.0\n"                                                                                        \
    "                   WHEN upper(%s::text) IN ('BHD', 'IQD', 'JOD', 'KWD', 'LYD', 'OMR', "       \
    "'TND')\n"                                                                                     \
    "                       THEN 1000.0\n"                                                         \
    "                   ELSE 100.0 END"

static const char balance_policy[] =
    "# Once more at zero. A top-up ends the silence of 48 hours.\n"
    "level.empty = 0\n"
    "rearm = 50%\n"
    "# At most two repeats of each, until the balance has recovered.\n"
    "reminders = 2\n";

struct writer {
    struct draft *draft;
    const struct prospect *prospect;
    const struct relation *owner; /* joined to the accounts, or NULL */
    GString *comments, *columns, *conditions;
};

/* How the query names the column, which it thereby reads. */
static const char *use(struct writer *writer, const struct attribute *attribute)
{
    const struct prospect *prospect = writer->prospect;
    draft_read(writer->draft, attribute);
    const char *alias = attribute->relation == prospect->relation ? "a"
                        : prospect->has_many_contacts             ? "c"
                                                                  : "o";
    return draft_format(writer->draft, "%s.%s", alias, attribute->sql);
}

static void guess(struct writer *writer, const struct attribute *attribute, const char *meaning)
{
    draft_note(writer->draft, writer->comments, "Guess: %s.%s %s.", attribute->relation->sql,
               attribute->sql, meaning);
}

static void admit(struct writer *writer, const char *what)
{
    draft_note(writer->draft, writer->comments, "To do: %s.", what);
}

static void select_as(struct writer *writer, const char *expression, const char *name)
{
    g_string_append_printf(writer->columns, "%s%s AS %s", writer->columns->len ? NEXT_COLUMN : "",
                           expression, name);
}

static void select_guess(struct writer *writer, const struct attribute *attribute, const char *name,
                         const char *meaning)
{
    if (!attribute)
        return;
    guess(writer, attribute, meaning);
    select_as(writer, use(writer, attribute), name);
}

static void require(struct writer *writer, const char *condition)
{
    g_string_append_printf(writer->conditions, "%s%s",
                           writer->conditions->len ? NEXT_CONDITION : "\n         WHERE ",
                           condition);
}

/* In the accounts' table, or else in their owners'. */
static const struct attribute *find(const struct writer *writer, enum clue clue)
{
    const struct attribute *own = clue_find(writer->prospect->relation, clue);
    return own ? own : clue_find(writer->owner, clue);
}

/* That a flag, a number or a time is not set. */
static const char *is_unset(struct writer *writer, const struct attribute *mark)
{
    const char *column = use(writer, mark);
    if (mark->holds == HOLDS_INTEGER)
        return draft_format(writer->draft, "coalesce(%s, 0) = 0", column);
    return draft_format(writer->draft, "%s IS %s", column,
                        mark->holds == HOLDS_FLAG ? "NOT TRUE" : "NULL");
}

/* That a flag or a number is on, or says nothing. */
static const char *is_not_off(struct writer *writer, const struct attribute *mark)
{
    return draft_format(writer->draft, "%s %s", use(writer, mark),
                        mark->holds == HOLDS_FLAG ? "IS NOT FALSE" : "IS DISTINCT FROM 0");
}

/* `usual` is the unit of an amount whose name gives none. */
static void select_amount(struct writer *writer, const struct attribute *amount, enum unit usual,
                          const char *name, const char *meaning)
{
    static const struct {
        const char *divisor, *words;
    } units[] = {
        [UNIT_UNKNOWN] = {NULL, ""},
        [UNIT_MINOR] = {"100.0", ", in cents"},
        [UNIT_MILLI] = {"1000.0", ", in thousandths"},
        [UNIT_MICRO] = {"1000000.0", ", in millionths"},
    };
    struct draft *draft = writer->draft;
    enum unit unit = clue_unit(amount) ? clue_unit(amount) : usual;
    const char *divisor = units[unit].divisor, *words = units[unit].words;
    const struct attribute *currency = find(writer, CLUE_CURRENCY);
    if (unit == UNIT_MINOR && currency) {
        divisor = draft_format(draft, MINOR_UNITS, use(writer, currency), use(writer, currency));
        words = ", in the smallest unit of its currency";
    }
    guess(writer, amount, draft_format(draft, "%s%s", meaning, words));
    const char *column = use(writer, amount);
    select_as(writer, divisor ? draft_format(draft, "%s / %s", column, divisor) : column, name);
}

static void select_balance(struct writer *writer)
{
    const struct attribute *balance = writer->prospect->balance;
    select_amount(writer, balance, UNIT_UNKNOWN, "balance", "is the balance");
    const GPtrArray *attributes = balance->relation->attributes;
    for (unsigned i = 0; i < attributes->len; i++) {
        const struct attribute *other = attributes->pdata[i];
        if (other != balance && clue_strength(other, CLUE_BALANCE))
            admit(writer, draft_format(writer->draft,
                                       "%s could be the balance too, or a part of it", other->sql));
    }
    if (balance->holds == HOLDS_INTEGER && !clue_unit(balance))
        admit(writer, "the balance is a whole number in an unknown unit, and is told as it is. If "
                      "it counts cents, divide it and the threshold, as queries.md shows");
    const struct attribute *threshold = find(writer, CLUE_THRESHOLD);
    if (threshold) {
        select_amount(writer, threshold,
                      threshold->holds == HOLDS_INTEGER ? clue_unit(balance) : UNIT_UNKNOWN,
                      "threshold", "is the threshold (NULL means no alerts)");
        return;
    }
    admit(writer, "no column looks like a threshold, so it is " USUAL_THRESHOLD " for everyone");
    select_as(writer, USUAL_THRESHOLD, "threshold");
}

static void select_quota(struct writer *writer)
{
    const struct prospect *prospect = writer->prospect;
    select_amount(writer, prospect->used, clue_unit(prospect->quota), "used", "is what is used");
    select_amount(writer, prospect->quota, clue_unit(prospect->used), "quota", "is the quota");
    select_guess(writer, find(writer, CLUE_RESET), "resets_at", "is when the use starts anew");
}

static void select_contacts(struct writer *writer)
{
    const struct prospect *prospect = writer->prospect;
    const struct relation *contacts = prospect->far->relation;
    const struct attribute *email = clue_find(contacts, CLUE_EMAIL);
    guess(writer, email, "has the addresses, and all of an account's get its alerts");
    g_autoptr(GString) list = g_string_new(NULL);
    g_string_printf(
        list, "(SELECT array_agg(%s::text ORDER BY %s) FROM %s c\n                 WHERE %s = %s",
        use(writer, email), use(writer, email), contacts->sql, use(writer, prospect->far),
        use(writer, prospect->near));
    static const enum clue marks[] = {CLUE_DELETED, CLUE_REFUSES_MAIL, CLUE_WANTS_MAIL,
                                      CLUE_ACTIVE};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        const struct attribute *mark = clue_find(contacts, marks[i]);
        if (!mark)
            continue;
        guess(writer, mark, "says which of them to leave out");
        bool is_bar = marks[i] == CLUE_DELETED || marks[i] == CLUE_REFUSES_MAIL;
        g_string_append_printf(list, " AND %s", (is_bar ? is_unset : is_not_off)(writer, mark));
    }
    select_as(writer, g_string_append_c(list, ')')->str, "email");
}

static void select_addresses(struct writer *writer)
{
    const struct attribute *email = find(writer, CLUE_EMAIL);
    if (writer->prospect->has_many_contacts) {
        select_contacts(writer);
    } else if (email) {
        select_guess(writer, email, "email", "is the address");
    } else {
        admit(writer, "no column looks like an email address, so nobody is reached until you add "
                      "a channel for SMS, as providers.md shows");
        select_as(writer, "NULL::text", "email");
    }
    select_guess(writer, find(writer, CLUE_PHONE), "phone", "is the number, if you add SMS");

    const struct attribute *wants = find(writer, CLUE_WANTS_MAIL);
    const struct attribute *refuses = find(writer, CLUE_REFUSES_MAIL);
    if (wants)
        guess(writer, wants, "is the customer's switch for alerts, and NULL is on");
    if (refuses)
        guess(writer, refuses, "marks those who want no mail");
    if (wants || refuses)
        select_as(writer,
                  draft_format(writer->draft, "%s%s%s", wants ? is_not_off(writer, wants) : "",
                               wants && refuses ? " AND " : "",
                               refuses ? is_unset(writer, refuses) : ""),
                  "email_enabled");
}

static void select_wording(struct writer *writer)
{
    const struct attribute *name = clue_find(writer->prospect->relation, CLUE_NAME);
    if (writer->owner) {
        select_guess(writer, name, "account_label", "says which account is meant");
        name = clue_find(writer->owner, CLUE_NAME);
    }
    select_guess(writer, name, "name", "is the name to greet");
    const struct attribute *currency = find(writer, CLUE_CURRENCY);
    select_guess(writer, currency, "currency", "is the currency");
    if (!currency)
        admit(writer, "no column looks like a currency, so amounts are told without one. Add such "
                      "as 'USD' AS currency");
    select_guess(writer, find(writer, CLUE_LOCALE), "locale", "is the reader's language");
    select_guess(writer, find(writer, CLUE_TIMEZONE), "timezone", "is the reader's time zone");
}

static void leave_out_the_gone(struct writer *writer, const struct relation *relation)
{
    struct draft *draft = writer->draft;
    const struct prospect *prospect = writer->prospect;
    const struct attribute *mark = clue_find(relation, CLUE_DELETED);
    if (mark) {
        guess(writer, mark, "marks rows to leave out");
        require(writer, is_unset(writer, mark));
    }
    if ((mark = clue_find(relation, CLUE_ACTIVE))) {
        guess(writer, mark, "may be cleared by a cut-off, so those who have run out are kept");
        const char *has_run_out =
            prospect->balance
                ? draft_format(draft, "%s::numeric <= 0", use(writer, prospect->balance))
                : draft_format(draft, "%s >= %s", use(writer, prospect->used),
                               use(writer, prospect->quota));
        require(writer, draft_format(draft, "(%s OR %s)", is_not_off(writer, mark), has_run_out));
    }
    if ((mark = clue_find(relation, CLUE_STATUS)) && mark->holds == HOLDS_TEXT) {
        guess(writer, mark, "marks rows to leave out, by words such as closed");
        require(writer, draft_format(draft,
                                     "coalesce(%s::text, '') !~* "
                                     "'^(deleted|closed|cancell?ed|terminated|archived|banned)$'",
                                     use(writer, mark)));
    } else if (mark) {
        admit(writer,
              draft_format(draft, "the numbers in %s.%s are unknown, so they leave nobody out",
                           mark->relation->sql, mark->sql));
    }
}

static const char *join_owner(struct writer *writer)
{
    const struct prospect *prospect = writer->prospect;
    if (!writer->owner)
        return "";
    guess(writer, prospect->near,
          draft_format(writer->draft, "names the owner, in %s", writer->owner->sql));
    return draft_format(writer->draft, " LEFT JOIN %s o ON %s = %s", writer->owner->sql,
                        use(writer, prospect->far), use(writer, prospect->near));
}

void guess_write(struct draft *draft, const struct prospect *prospect, GString *text)
{
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) conditions = g_string_new(NULL);
    bool has_owner = prospect->far && !prospect->has_many_contacts;
    struct writer writer = {draft, prospect, has_owner ? prospect->far->relation : NULL,
                            text,  columns,  conditions};
    select_guess(&writer, prospect->id, "id", "tells them apart");
    const char *join = join_owner(&writer);
    (prospect->balance ? select_balance : select_quota)(&writer);
    select_addresses(&writer);
    select_wording(&writer);
    leave_out_the_gone(&writer, prospect->relation);
    leave_out_the_gone(&writer, writer.owner);
    g_string_append_printf(text,
                           "%s\nquery = SELECT %s\n          FROM %s a%s%s\nchannels = email\n%s",
                           prospect->balance ? "[rule low_balance]" : "[rule quota]\nkind = quota",
                           columns->str, prospect->relation->sql, join, conditions->str,
                           prospect->balance ? balance_policy : "levels = 80%, 100%\n");
}
