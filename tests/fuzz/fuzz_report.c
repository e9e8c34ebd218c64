/* Input: a query on the first line, then a body. Every provider's parser reads them. */
#include "alertd/sender/report.h"

#include "fuzz.h"

static const char *header(void *request G_GNUC_UNUSED, const char *name G_GNUC_UNUSED)
{
    return "AAAAAAAAAAAAAAAAAAAAAAAAAAA=";
}

static void check(const struct report *report)
{
    const char *texts[] = {report->delivery, report->reference, report->address, report->detail};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_assert(!texts[i] || (g_utf8_validate(texts[i], -1, NULL) && strlen(texts[i]) <= 320));
    g_assert(report->kind != REPORT_NONE);
    if (report->kind == REPORT_STOP || report->kind == REPORT_START)
        g_assert(g_regex_match_simple("^\\+[0-9]+$|@", report->address, 0, 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    HALVES input = halves_of(data, size);
    g_autofree char *target = g_strconcat("/feedback/a/b?", input.first, NULL);
    /* With nothing after its end, so that reading on is a finding. */
    g_autofree char *body = g_memdup2(input.second, strlen(input.second));
    struct push push = {"POST", target, body, strlen(input.second), .header = header};
    struct config config = {.web.public_url = "https://example.com"};
    struct channel channel = {.password = "token", .country_code = "44"};
    g_assert(!twilio_reports.is_signed(&config, &channel, &push));

    const struct report_format *formats[] = {
        &twilio_reports,
        &aliyun_reports,
        &tencent_reports,
        &kannel_reports,
        &json_reports,
        mail_report_format("ses"),
        mail_report_format("sendgrid"),
        mail_report_format("mailgun"),
        mail_report_format("postmark"),
    };
    json_auto_t *whole =
        json_loads(input.second, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        OWNED(reports) reports = reports_new();
        g_autoptr(GError) error = NULL;
        bool is_read = reports_read(reports, formats[i], &channel, &push, &error);
        g_assert(is_read == !error);
        /* To read it an item at a time refuses nothing but what is past the limits. */
        if (formats[i]->read_item && whole)
            g_assert(is_read || strstr(error->message, "levels"));
        for (guint j = 0; j < reports->list->len; j++)
            check(&g_array_index(reports->list, struct report, j));
    }
    return 0;
}
