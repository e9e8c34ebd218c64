#include "parsing.h"

#include <string.h>

#define ID_MAX 128
#define ADDRESS_MAX 320
#define DETAIL_MAX 255
#define TEXT_MAX 2000

static const char *const kind_names[] = {
    [REPORT_NOT_FOUND] = "not_found",
    [REPORT_PENDING] = "pending",
    [REPORT_FAILED] = "failed",
    [REPORT_DELIVERED] = "delivered",
    [REPORT_DELAYED] = "delayed",
    [REPORT_COMPLAINT] = "complaint",
    [REPORT_UNSUBSCRIBED] = "unsubscribed",
    [REPORT_STOP] = "stop",
    [REPORT_START] = "start",
    [REPORT_REPLY] = "reply",
};

const char *report_kind_name(enum report_kind kind)
{
    return kind_names[kind];
}

enum report_kind report_kind_named(const char *name)
{
    for (unsigned kind = 0; kind < G_N_ELEMENTS(kind_names); kind++)
        if (g_strcmp0(name, kind_names[kind]) == 0)
            return kind;
    return REPORT_NONE;
}

/* The table's end if the word is not listed. */
static const struct term *find_term(const struct term *terms, const char *word)
{
    while (terms->word && (!word || g_ascii_strcasecmp(terms->word, word) != 0))
        terms++;
    return terms;
}

enum report_kind kind_of(const struct term *terms, const char *word)
{
    return find_term(terms, word)->kind;
}

enum report_kind reports_kind_of(struct reports *reports, const struct term *terms,
                                 const char *word)
{
    const struct term *term = find_term(terms, word);
    if (word && !term->word && reports->unknown++ == 0)
        reports->unknown_kind = reports_keep(reports, word, ID_MAX);
    return term->kind;
}

bool is_dead_number_code(const char *code)
{
    static const char *const codes[] = {
        /* Twilio: no number, no mobile, a landline or a service's number; an unknown handset. */
        "21211", "21217", "21265", "21266", "21268", "21614", "21635", "30005", "30006",
        /* Aliyun. Its reports have no code that tells a dead number from a phone that is off. */
        "isv.MOBILE_NUMBER_ILLEGAL",
        /* Tencent. */
        "InvalidParameterValue.IncorrectPhoneNumber",
        /* The mainland's carriers, as both pass them on: an unknown subscriber. */
        "MK:0001", "MN:0001",
        /* Kannel, for SMPP's ESME_RINVDSTADR. */
        "NACK/0x0000000b/Invalid Destination Address", NULL};
    return code && g_strv_contains(codes, code);
}

struct reports *reports_new(void)
{
    struct reports *reports = g_new(struct reports, 1);
    *reports = (struct reports){.list = g_array_new(false, false, sizeof(struct report)),
                                .text = g_string_chunk_new(4096)};
    return reports;
}

void reports_free(struct reports *reports)
{
    g_array_unref(reports->list);
    g_string_chunk_free(reports->text);
    g_free(reports);
}

const char *reports_keep(struct reports *reports, const char *text, size_t most)
{
    if (!text)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, most + 4));
    const char *end;
    g_utf8_validate_len(valid, strnlen(valid, most), &end);
    return g_string_chunk_insert_len(reports->text, valid, end - valid);
}

/* Ids reach the ledger as text, of which only ASCII suits every encoding. */
static bool may_be_id(const char *text)
{
    return text && *text && g_str_is_ascii(text);
}

void reports_add(struct reports *reports, struct report report)
{
    if (report.kind == REPORT_NONE)
        return;
    report.delivery =
        may_be_id(report.delivery) ? reports_keep(reports, report.delivery, ID_MAX) : NULL;
    report.reference =
        may_be_id(report.reference) ? reports_keep(reports, report.reference, ID_MAX) : NULL;
    report.address = reports_keep(reports, report.address, ADDRESS_MAX);
    report.alias = reports_keep(reports, report.alias, ADDRESS_MAX);
    report.detail = reports_keep(reports, report.detail, DETAIL_MAX);
    report.text = reports_keep(reports, report.text, TEXT_MAX);
    report.is_dead_address &= report.kind == REPORT_FAILED;
    g_array_append_val(reports->list, report);
}

void reports_skip(struct reports *reports, const char *problem)
{
    if (reports->unreadable++ == 0)
        reports->problem = problem;
}

char *detail_of(const char *code, const char *words)
{
    if (code && *code && words && *words)
        return g_strconcat(code, " ", words, NULL);
    return g_strdup(code && *code ? code : words);
}

GHashTable *form_read(const char *text, size_t length, GError **error)
{
    GHashTable *form = g_uri_parse_params(text ? text : "", (gssize)length, "&",
                                          G_URI_PARAMS_WWW_FORM | G_URI_PARAMS_PARSE_RELAXED, NULL);
    if (!form)
        error_set(error, ERROR_INVALID, "not a URL-encoded form in UTF-8");
    return form;
}

const char *query_of(const struct push *push)
{
    const char *mark = strchr(push->target, '?');
    return mark ? mark + 1 : "";
}

char *report_url(const struct config *config, const struct channel *channel)
{
    if (!channel->feedback.secret)
        return NULL;
    GString *url = g_string_new(config->web.public_url);
    g_string_append_printf(url, PUSH_PATH "%s/", channel->name);
    g_string_append_uri_escaped(url, channel->feedback.secret, NULL, false);
    return g_string_free(url, false);
}
