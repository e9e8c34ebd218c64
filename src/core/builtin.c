#include "alertd/core/builtin.h"

#include "alertd/core/amount.h"
#include "alertd/core/kind.h"
#include "alertd/core/locale.h"
#include "alertd/core/money.h"
#include "alertd/core/phrases.h"
#include "alertd/core/segments.h"
#include "builtin_page.h"
#include "escape.h"
#include "icu.h"
#include "words.h"

#include <inttypes.h>
#include <string.h>

#define IT "{it}"

/* The facts as they are shown: each on one line, and NULL if it is missing. */
struct notice {
    const struct builtin_facts *facts;
    const struct language *language;
    char *sender, *name, *label, *link, *unsubscribe_url;
    char *gist;   /* what a headline names: an amount, a share or a time */
    char *figure; /* the same in full */
    char *threshold, *resets_at, *time_left;
};

/* The phrase for this news, or else for the milder news of its kind, or else for all. */
static const char *phrase_for(const struct language *language, enum alert_news news,
                              const char *key)
{
    static const char *const prefixes[][2] = {
        [NEWS_LOW] = {"below"},
        [NEWS_EMPTY] = {"empty", "below"},
        [NEWS_HIGH] = {"above"},
        [NEWS_QUOTA] = {"quota"},
        [NEWS_QUOTA_SPENT] = {"spent", "quota"},
        [NEWS_EXPIRY] = {"expiry"},
        [NEWS_EXPIRED] = {"expired", "expiry"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(*prefixes) && prefixes[news][i]; i++) {
        g_autofree char *own = g_strconcat(prefixes[news][i], ".", key, NULL);
        const char *text = language_phrase(language, own);
        if (text)
            return text;
    }
    return language_phrase(language, key);
}

static const char *say(const struct notice *notice, const char *key)
{
    return phrase_for(notice->language, notice->facts->news, key);
}

/* Appends `pattern` with `value` in place of its {}, or nothing if `value` is missing. */
static void append(GString *output, const char *pattern, const char *value, enum escape escape)
{
    if (!value)
        return;
    size_t before = strcspn(pattern, "{");
    g_string_append_len(output, pattern, (gssize)before);
    if (!pattern[before])
        return;
    escape_append(output, value, escape);
    g_string_append(output, pattern + before + strlen("{}"));
}

static char *fill(const char *pattern, const char *value)
{
    GString *text = g_string_new(NULL);
    append(text, pattern, value, ESCAPE_HEADER);
    return g_string_free(text, !value);
}

static char *one_line(const char *fact)
{
    g_autofree char *line = fill("{}", fact);
    return line && *words_skip_spaces(line) ? g_strstrip(g_steal_pointer(&line)) : NULL;
}

static bool is_gsm(const char *text)
{
    return !segments_count(text).is_ucs2;
}

/* How values are written. One rupee sign, or the accent in "días", would take a whole SMS out of
 * GSM-7, and so make it cost double. */
struct style {
    const char *locale;
    enum part part;
    bool keeps_to_gsm;
};

/* Takes over what ICU wrote, which may be NULL. */
static char *fit(char *written, struct style style)
{
    g_autofree char *text = written;
    if (!text || style.part == PART_HTML)
        return one_line(text);
    g_autofree char *plain = style.keeps_to_gsm ? words_plain(text) : words_breakable(text);
    return one_line(plain);
}

static char *fit_words(char *written, struct style style)
{
    g_autofree char *text = fit(written, style);
    return text && style.keeps_to_gsm && !is_gsm(text) ? g_str_to_ascii(text, "C")
                                                       : g_steal_pointer(&text);
}

static char *show_amount(const char *amount, const char *currency, struct style style)
{
    if (!amount_is_valid(amount))
        return one_line(amount);
    g_autofree char *money = fit(money_format(amount, currency, style.locale), style);
    return style.keeps_to_gsm && !is_gsm(money)
               ? fit(money_format_code(amount, currency, style.locale), style)
               : g_steal_pointer(&money);
}

static char *show_time(const struct builtin_facts *facts, struct style style)
{
    char *date = facts->time ? date_format(facts->time, style.locale, facts->zones) : NULL;
    return date ? fit_words(date, style) : one_line(facts->time);
}

/* In the largest unit that it nearly fills. */
static char *show_length(millis length, const char *locale)
{
    static const struct {
        const char *skeleton;
        millis size, from;
    } units[] = {
        {"unit/day unit-width-full-name latin", DAY, DAY - HOUR / 2},
        {"unit/hour unit-width-full-name latin", HOUR, HOUR - MINUTE / 2},
        {"unit/minute unit-width-full-name latin", MINUTE, MINUTE - SECOND / 2},
        {"unit/second unit-width-full-name latin", SECOND, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (length < units[i].from)
            continue;
        millis count = MAX(1, (length + units[i].size / 2) / units[i].size);
        g_autofree char *number = g_strdup_printf("%" PRId64, count);
        return icu_format_number(locale, units[i].skeleton, number);
    }
    return NULL;
}

static char *web_link(const char *url)
{
    g_autofree char *line = one_line(url);
    const char *scheme = line ? g_uri_peek_scheme(line) : NULL;
    if (!scheme || (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0))
        return NULL;
    const char *rest = line + strlen(scheme);
    if (!g_str_has_prefix(rest, "://") || !rest[strlen("://")])
        return NULL;
    /* A space would end the link in plain text. */
    return g_uri_escape_string(
        line,
        G_URI_RESERVED_CHARS_GENERIC_DELIMITERS G_URI_RESERVED_CHARS_SUBCOMPONENT_DELIMITERS "%",
        TRUE);
}

static bool opens_with_label(const struct notice *notice)
{
    return g_str_has_prefix(say(notice, "headline"), IT);
}

static void append_news(GString *output, const struct notice *notice, const char *key,
                        enum escape escape)
{
    const char *pattern = say(notice, key);
    if (g_str_has_prefix(pattern, IT)) {
        append(output, "{}", notice->label ? notice->label : say(notice, "it"), escape);
        pattern += strlen(IT);
    }
    append(output, pattern, notice->gist, escape);
}

/* For where one line has to say it all. */
static void append_labelled_news(GString *output, const struct notice *notice, const char *key,
                                 enum escape escape)
{
    if (!opens_with_label(notice))
        append(output, "[{}] ", notice->label, escape);
    append_news(output, notice, key, escape);
}

static void write_subject(GString *output, const struct notice *notice)
{
    append_labelled_news(output, notice, "subject", ESCAPE_NONE);
}

/* The sentences that the text and the page share; NULL where there is nothing to say. */
struct mail {
    char *headline, *greeting, *account, *detail, *time_left;
};

static struct mail mail_of(const struct notice *notice)
{
    GString *headline = g_string_new(NULL);
    append_news(headline, notice, "headline", ESCAPE_NONE);
    bool names_account = notice->label && !opens_with_label(notice);
    return (struct mail){
        .headline = g_string_free(headline, FALSE),
        .greeting = notice->name ? fill(say(notice, "greeting"), notice->name)
                                 : g_strdup(say(notice, "greeting_without_name")),
        .account = names_account ? g_strconcat(say(notice, "account"), say(notice, "colon"),
                                               notice->label, NULL)
                                 : NULL,
        .detail = notice->resets_at ? fill(say(notice, "resets"), notice->resets_at)
                                    : fill(say(notice, "threshold"), notice->threshold),
        .time_left = fill(say(notice, "time_left"), notice->time_left),
    };
}

static void mail_clear(struct mail *mail)
{
    g_free(mail->headline);
    g_free(mail->greeting);
    g_free(mail->account);
    g_free(mail->detail);
    g_free(mail->time_left);
}

static void write_text(GString *output, const struct notice *notice)
{
    const char *colon = say(notice, "colon");
    struct mail mail = mail_of(notice);
    g_string_append_printf(output, "%s\n\n%s%s\n\n", mail.greeting, mail.headline,
                           say(notice, "full_stop"));
    append(output, "{}\n", mail.account, ESCAPE_NONE);
    g_string_append_printf(output, "%s%s", say(notice, "figure"), colon);
    append(output, "{}\n", notice->figure, ESCAPE_NONE);
    append(output, "{}\n", mail.detail, ESCAPE_NONE);
    append(output, "{}\n", mail.time_left, ESCAPE_NONE);
    append(output, "\n{}\n\n", say(notice, "advice"), ESCAPE_NONE);
    if (notice->link)
        g_string_append_printf(output, "%s%s%s\n\n", say(notice, "action"), colon, notice->link);
    append(output, "{}\n", notice->sender, ESCAPE_NONE);
    append(output, "{}\n", say(notice, "footer"), ESCAPE_NONE);
    if (notice->unsubscribe_url)
        g_string_append_printf(output, "%s%s%s\n", say(notice, "unsubscribe"), colon,
                               notice->unsubscribe_url);
    mail_clear(&mail);
}

static void write_html(GString *output, const struct notice *notice)
{
    struct mail mail = mail_of(notice);
    const char *const pieces[][2] = {
        {HTML_HEAD, say(notice, "language")},
        {HTML_OPEN_CARD, mail.headline},
        {HTML_SENDER, notice->sender},
        {HTML_HEADLINE, mail.headline},
        {HTML_PARAGRAPH, mail.greeting},
        {HTML_PARAGRAPH, mail.account},
        {HTML_OPEN_FIGURE, say(notice, "figure")},
        {HTML_FIGURE, notice->figure},
        {HTML_DETAIL, mail.detail},
        {HTML_TIME_LEFT, mail.time_left},
        {HTML_ADVICE, say(notice, "advice")},
        {HTML_OPEN_BUTTON, notice->link},
        {"{}</a></p>\n", notice->link ? say(notice, "action") : NULL},
        {HTML_FOOTER, say(notice, "footer")},
        {HTML_OPEN_UNSUBSCRIBE, notice->unsubscribe_url},
        {"{}</a>", notice->unsubscribe_url ? say(notice, "unsubscribe") : NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++)
        append(output, pieces[i][0], pieces[i][1], ESCAPE_HTML);
    g_string_append(output, HTML_END);
    mail_clear(&mail);
}

/* A time may itself end in a full stop, as in "9:00 a.m." */
static void append_tail(GString *output, const char *pattern, const char *value, enum escape escape)
{
    if (value)
        append(output, pattern + (*pattern == '.' && g_str_has_suffix(output->str, ".")), value,
               escape);
}

/* Appends a tail, unless the SMS would then need more than `most` segments. */
static bool append_within(GString *sms, const char *pattern, const char *value, unsigned most)
{
    size_t length = sms->len;
    append_tail(sms, pattern, value, ESCAPE_NONE);
    if (value && segments_count(sms->str).count <= most)
        return true;
    g_string_truncate(sms, length);
    return false;
}

static void write_short_news(GString *output, const struct notice *notice, enum escape escape)
{
    g_autofree char *sender = notice->sender ? words_plain(notice->sender) : NULL;
    append(output, say(notice, "sms_sender"), sender, escape);
    append_labelled_news(output, notice, "sms", escape);
    if (notice->facts->news != NEWS_EXPIRY)
        append(output, say(notice, "sms_time_left"), notice->time_left, ESCAPE_NONE);
}

/* The link, or else the reset and the advice, go in only if they cost no further segment. */
static void write_sms(GString *output, const struct notice *notice)
{
    write_short_news(output, notice, ESCAPE_NONE);
    unsigned paid_for = segments_count(output->str).count;
    if (!append_within(output, say(notice, "sms_link"), notice->link, paid_for)) {
        append_within(output, say(notice, "sms_resets"), notice->resets_at, paid_for);
        if (!append_within(output, say(notice, "sms_advice"), "", paid_for))
            append_within(output, say(notice, "full_stop"), "", paid_for);
    }
    g_autofree char *way_out = fill(say(notice, "sms_unsubscribe"), notice->unsubscribe_url);
    append_within(output, "\n{}", way_out, notice->facts->max_segments);
}

static void write_chat(GString *output, const struct notice *notice)
{
    enum escape escape = notice->facts->escape;
    write_short_news(output, notice, escape);
    append_tail(output, say(notice, "sms_resets"), notice->resets_at, escape);
    append_tail(output, say(notice, notice->link ? "sms_link" : "sms_advice"),
                notice->link ? notice->link : "", escape);
    g_autofree char *way_out = fill(say(notice, "sms_unsubscribe"), notice->unsubscribe_url);
    append(output, "\n{}", way_out, ESCAPE_NONE);
}

static void write_row(GString *output, const struct notice *notice)
{
    enum escape escape = notice->facts->escape;
    g_autofree char *id = one_line(notice->facts->id);
    append(output, notice->label ? "{}, " : "{} ", notice->name, escape);
    append(output, "{} ", notice->label, escape);
    append(output, notice->name || notice->label ? "({})" : "{}", id, escape);
    g_string_append(output, say(notice, "colon"));
    append(output, "{}", notice->figure, escape);
    append(output, say(notice, "sms_time_left"), notice->time_left, escape);
}

static void show_figures(struct notice *notice, struct style style)
{
    const struct builtin_facts *facts = notice->facts;
    switch (facts->news) {
    case NEWS_EXPIRY:
    case NEWS_EXPIRED:
        notice->figure = show_time(facts, style);
        notice->gist = g_strdup(notice->figure);
        break;
    case NEWS_QUOTA:
    case NEWS_QUOTA_SPENT: {
        g_autofree char *used = show_amount(facts->balance, facts->currency, style);
        g_autofree char *quota = show_amount(facts->threshold, facts->currency, style);
        g_autofree char *percent = quota_percent(facts->balance, facts->threshold);
        notice->figure = g_strjoin(" / ", used, quota, NULL);
        notice->gist = percent ? fit(icu_format_number(style.locale, "percent", percent), style)
                               : g_strdup(notice->figure);
        notice->resets_at = show_time(facts, style);
        break;
    }
    default:
        notice->figure = show_amount(facts->balance, facts->currency, style);
        notice->gist = g_strdup(notice->figure);
        if (facts->news != NEWS_EMPTY && (style.part == PART_TEXT || style.part == PART_HTML))
            notice->threshold = show_amount(facts->threshold, facts->currency, style);
    }
    notice->time_left = fit_words(show_length(facts->time_left, style.locale), style);
}

static void notice_clear(struct notice *notice)
{
    char *const texts[] = {notice->sender,         notice->name,      notice->label,
                           notice->link,           notice->gist,      notice->figure,
                           notice->threshold,      notice->resets_at, notice->time_left,
                           notice->unsubscribe_url};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}

char *builtin_render(enum part part, const char *locale, const struct builtin_facts *facts)
{
    static void (*const writers[PART_COUNT])(GString *, const struct notice *) = {
        [PART_SUBJECT] = write_subject, [PART_TEXT] = write_text, [PART_HTML] = write_html,
        [PART_SMS] = write_sms,         [PART_CHAT] = write_chat, [PART_ROW] = write_row,
    };
    struct notice notice = {
        .facts = facts,
        .language = language_for(locale),
        .sender = one_line(facts->sender),
        .name = one_line(facts->name),
        .label = one_line(facts->label),
        .link = web_link(facts->top_up_url),
        .unsubscribe_url = web_link(facts->unsubscribe_url),
    };
    /* Who gets English for want of their own language gets its numbers and dates too. */
    if (notice.language == language_for(NULL) && locale_match(locale, "en") == MATCH_NONE)
        locale = NULL;
    bool keeps_to_gsm = part == PART_SMS && is_gsm(say(&notice, "sms"));
    show_figures(&notice, (struct style){locale, part, keeps_to_gsm});

    GString *output = g_string_new(NULL);
    writers[part](output, &notice);
    notice_clear(&notice);
    return g_string_free(output, FALSE);
}

char *builtin_digest_heading(const char *locale, enum alert_news news, const char *count)
{
    return fill(phrase_for(language_for(locale), news, "digest"), count);
}

char *builtin_digest_rest(const char *locale, const char *count)
{
    return fill(phrase(locale, "digest_more"), count);
}
