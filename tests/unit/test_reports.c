/* The providers' pushes. The bodies follow their documents; ' stands for " in them. */
#include "alertd/sender/report.h"

#include "checks.h"

static const struct channel channel = {
    .password = "token",
    .country_code = "44",
    .medium = MEDIUM_SMS,
    .feedback = {.stop_words = "basta, non più", .start_words = "avanti"}};

static const char *shown(const char *text)
{
    return text ? text : "-";
}

/* Each report as "kind delivery reference address;", or else the error. */
static char *read_push(const struct report_format *format, const char *target, const char *quoted)
{
    g_autofree char *body = g_strdelimit(g_strdup(quoted), "'", '"');
    struct push push = {"POST", target, body, .length = strlen(body)};
    OWNED(reports) reports = reports_new();
    g_autoptr(GError) error = NULL;
    if (!reports_read(reports, format, &channel, &push, &error))
        return g_strdup(error->message);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < reports->list->len; i++) {
        const struct report *report = &g_array_index(reports->list, struct report, i);
        g_string_append_printf(
            text, "%s %s %s %s;", report->is_dead_address ? "dead" : report_kind_name(report->kind),
            shown(report->delivery), shown(report->reference), shown(report->address));
    }
    if (reports->unknown > 0)
        g_string_append_printf(text, "%u like %s;", reports->unknown, reports->unknown_kind);
    if (reports->unreadable > 0)
        g_string_append_printf(text, "%u unreadable", reports->unreadable);
    return g_string_free(text, false);
}

static void check(const struct report_format *format, const char *body, const char *expected)
{
    check_text(body, read_push(format, "/?delivery=d", body), expected);
}

static void a_batch_is_read_whole_or_refused_whole(void **state G_GNUC_UNUSED)
{
    check(&json_reports, " [ ] ", "");
    check(&json_reports, "\xef\xbb\xbf{'delivery':'a','status':'Delivered'}\n", "delivered a - -;");
    check(&json_reports,
          "[{'delivery':'a','status':'failed','detail':'],\\\\'}, 7, {'delivery':'b'},"
          "{'delivery':'c','status':'unsubscribed','n':123456789012345678901234,'z':'\\u0000'}]",
          "failed a - -;unsubscribed c - -;2 unreadable");
    const char *malformed[] = {"",    "[",       "[{}", "[{},]", "[{}]]",       "{}{}",
                               "{},", "[{} {}]", "{'a", "[{}}",  "{'a':'\xff'}"};
    for (size_t i = 0; i < G_N_ELEMENTS(malformed); i++)
        check(&json_reports, malformed[i], "not a JSON object or an array of them");
    g_autofree char *deep = repeat("[", 100000);
    g_autofree char *values = repeat("{},", 100000);
    g_autofree char *wide = g_strconcat("{'a':[", values, "0]}", NULL);
    check(&json_reports, deep, "an item has more than 32 levels or 10000 values");
    check(&json_reports, wide, "an item has more than 32 levels or 10000 values");
}

static void twilio(void **state G_GNUC_UNUSED)
{
    check(&twilio_reports, "MessageSid=S&MessageStatus=sent", "");
    check(&twilio_reports, "MessageSid=S&MessageStatus=read&To=%2B1", "delivered d S +1;");
    check(&twilio_reports, "MessageStatus=undelivered&ErrorCode=21610",
          "failed d - -;unsubscribed d - -;");
    check(&twilio_reports, "From=%2B12025550100&Body=Arret&OptOutType=STOP",
          "stop - - +12025550100;");
    check(&twilio_reports, "", "neither MessageStatus nor From is given");
}

static const char *signature(void *request, const char *name G_GNUC_UNUSED)
{
    return request;
}

/* The signature is what Twilio's Python SDK gives for https://example.com/t?d=1. */
static void twilio_signs_the_public_url(void **state G_GNUC_UNUSED)
{
    char known[] = "Wsl6nMBjxpmFctiJViaKwIZEhf8=";
    const char *body = "MessageStatus=delivered&MessageSid=SM1&MessageSid=SM1";
    struct push push = {"POST", "/t?d=1", body, strlen(body), signature, known};
    const char *urls[] = {"https://example.com", "https://example.com:443", "http://example.com",
                          "https://example.com/alertd"};
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        struct config config = {.web.public_url = urls[i]};
        assert_int_equal(twilio_reports.is_signed(&config, &channel, &push), i < 2);
    }
}

static void only_a_whole_keyword_is_a_choice(void **state G_GNUC_UNUSED)
{
    const char *stops[] = {"STOP",       " Stop.\\n", "stop all", "Opt-out",
                           "ＳＴＯＰ！", "退订",      "td",       "N"};
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++) {
        g_autofree char *body =
            g_strdup_printf("[{'phone_number':'13800000000','content':'%s'}]", stops[i]);
        check(&aliyun_reports, body, "stop - - +8613800000000;");
    }
    const char *others[] = {"N", "do+not+stop", "stop+2", "HELP"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autofree char *body = g_strconcat("From=%2B12025550100&Body=", others[i], NULL);
        check(&twilio_reports, body, "reply - - +12025550100;");
    }
    check(&tencent_reports, "{'nationcode':'1','mobile':'2025550100','text':'Start','time':1e99}",
          "start - - +12025550100;");
}

static void check_replies(const char *const *texts, const char *expected)
{
    for (; *texts; texts++) {
        g_autofree char *text = g_uri_escape_string(*texts, NULL, false);
        g_autofree char *body = g_strconcat("From=%2B12025550100&Body=", text, NULL);
        check_text(*texts, read_push(&twilio_reports, "/", body), expected);
    }
}

static void courtesies_and_signatures_do_not_hide_a_choice(void **state G_GNUC_UNUSED)
{
    check_replies(
        (const char *[]){"Stop. Thanks", "please stop", "STOP STOP!!! 🙏", "ARRET",
                         "Arrêt s’il vous plaît", "SAIR", "配信停止", "配信停止をお願いします。",
                         "请退订，谢谢", "Стоп, пожалуйста", "Bitte abmelden", "BAJA por favor",
                         "Hi,\nplease unsubscribe\n\nRegards\nA. Name\nSales\n+44 7400 123456",
                         "stop\r\nSent from my phone", "Stop\n-- \nlive and let live", "退订\n张三",
                         "Basta, thanks", "NON PIU", NULL},
        "stop - - +12025550100;");
    check_replies((const char *[]){"Start, please", "配信再開", "avanti\nAnn", NULL},
                  "start - - +12025550100;");
    check_replies((const char *[]){"Please don't stop my service", "Don't\nstop", "Stop my service",
                                   "Thanks", "no stop", "Stop\ncharging my card twice",
                                   "Cancel\nWhy?", "不要退订", "停止しないでください", "weekend",
                                   "endya", "stop start", "...", NULL},
                  "reply - - +12025550100;");
    check(&json_reports, "{'from':'+12025550100','text':'stop','id':'r'}",
          "stop - r +12025550100;");
}

static void no_loss_and_no_unknown_kind_goes_unnoticed(void **state G_GNUC_UNUSED)
{
    check(mail_report_format("postmark"),
          "[{'RecordType':'Bounce','Type':'SpamNotification','Email':'a'},"
          "{'RecordType':'Bounce','Type':'VirusNotification','Email':'b'},"
          "{'RecordType':'Bounce','Type':'Novel','Email':'c'},{'RecordType':'Open'},"
          "{'RecordType':'SubscriptionChange','SuppressSending':false,'Recipient':'d@X.example'}]",
          "failed - - a;failed - - b;start - - d@x.example;1 like Novel;");
    check(mail_report_format("sendgrid"),
          "[{'event':'group_resubscribe','email':'a@x.example'},{'event':'novel','email':'a'}]",
          "start - - a@x.example;1 like novel;");
    check(mail_report_format("ses"),
          "[{'eventType':'Reject','mail':{'destination':['a']},'reject':{'reason':'Bad content'}},"
          "{'eventType':'Send','mail':{'destination':['b']}},{'eventType':'Novel','mail':{}},"
          "{'mail':{},'bounce':{'bounceType':'Undetermined','bouncedRecipients':[{'emailAddress':'"
          "c'}]}}]",
          "failed - - a;failed - - c;1 like Novel;");
}

static void kannel(void **state G_GNUC_UNUSED)
{
    const char *cases[][2] = {
        {"/?delivery=d&to=1&status=16&detail=NACK%2F%FF", "failed d - 1;"},
        {"/?delivery=d&status=8", ""},
        {"/?from=447400123456&text=stop+&coding=0", "stop - - +447400123456;"},
        {"/?from=07400123456&text=%90%00%8B%A2&coding=2", "stop - - +447400123456;"},
        {"/?from=00447400123456&text=start", "start - - +447400123456;"},
        {"/?from=Bank&text=stop", "1 unreadable"},
        {"/?from=447400123456&text=", ""},
        {"/", "the query has neither status nor text"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_text(cases[i][0], read_push(&kannel_reports, cases[i][0], ""), cases[i][1]);
}

#define SES(rest) "{'mail':{'messageId':'m'}," rest "}"
#define SES_BOUNCE(type, subtype, more)                                                            \
    SES("'bounce':{'bounceType':'" type "','bounceSubType':'" subtype                              \
        "','bouncedRecipients':[{'emailAddress':'a'" more "}]}")

static void ses(void **state G_GNUC_UNUSED)
{
    const struct report_format *format = mail_report_format("ses");
    check(format, SES_BOUNCE("Permanent", "General", ""), "dead - m a;");
    check(format, SES_BOUNCE("Permanent", "General", ",'diagnosticCode':'smtp; 550 5.7.1 No'"),
          "failed - m a;");
    check(format, SES_BOUNCE("Transient", "MailboxFull", ""), "failed - m a;");
    check(format, SES_BOUNCE("Transient", "General", ""), "delayed - m a;");
    check(format, SES_BOUNCE("Transient", "General", ",'action':'failed'"), "failed - m a;");
    check(format, SES("'delivery':{'recipients':['a','b']}"), "delivered - m a;delivered - m b;");
    check(format,
          SES("'complaint':{'complaintFeedbackType':'not-spam',"
              "'complainedRecipients':[{'emailAddress':'a'}]}"),
          "");
    g_autofree char *many = repeat("'a',", 9000);
    g_autofree char *item = g_strdup_printf(SES("'delivery':{'recipients':[%s'b']}") ",", many);
    g_autofree char *items = repeat(item, 6);
    g_autofree char *batch = g_strconcat("[", items, "{}]", NULL);
    check(format, batch, "more than 50000 reports");
    check(format, "{'Type':'Notification','Message':'Successfully validated SNS topic'}", "");
}

static void other_mail_services(void **state G_GNUC_UNUSED)
{
    check(mail_report_format("sendgrid"),
          "[{'event':'open','email':'a'},{'event':'deferred','email':'a','smtp-id':'<d@x>'},"
          "{'event':'dropped','email':'a','alertd':'e','reason':'Unsubscribed Address'},"
          "{'event':'bounce','alertd':'e'}]",
          "delayed d - a;failed e - a;unsubscribed e - a;1 unreadable");
    check(mail_report_format("mailgun"),
          "{'event-data':{'event':'failed','severity':'temporary','recipient':'a',"
          "'message':{'headers':{'message-id':'d@x'}}}}",
          "delayed d - a;");
    check(mail_report_format("postmark"),
          "[{'RecordType':'Bounce','Type':'AutoResponder','Email':'a','MessageID':'m'},"
          "{'RecordType':'SubscriptionChange','SuppressSending':true,'Recipient':'a',"
          "'SuppressionReason':'HardBounce','MessageID':'m'},"
          "{'RecordType':'SubscriptionChange','SuppressSending':true,'Recipient':'b',"
          "'SuppressionReason':'ManualSuppression','MessageID':'m'}]",
          "unsubscribed - m b;");
}

static void only_a_dead_address_is_called_dead(void **state G_GNUC_UNUSED)
{
    check(&twilio_reports, "MessageStatus=undelivered&ErrorCode=30005", "dead d - -;");
    check(&twilio_reports, "MessageStatus=undelivered&ErrorCode=30034", "failed d - -;");
    check(&twilio_reports, "MessageStatus=undelivered&ErrorCode=30003", "failed d - -;");
    check(&tencent_reports, "{'mobile':'1','report_status':'FAIL','errmsg':'MK:0001'}",
          "dead - - 1;");
    check(&aliyun_reports, "{'phone_number':'1','success':false,'err_code':'CONTENT_KEYWORD'}",
          "failed - - 1;");
    check(&json_reports, "{'delivery':'a','status':'failed','dead_address':true}", "dead a - -;");
    check(mail_report_format("sendgrid"),
          "[{'event':'bounce','type':'bounce','email':'a','reason':'550 No'},"
          "{'event':'bounce','type':'bounce','email':'b','reason':'552 5.2.2 Full'},"
          "{'event':'bounce','type':'blocked','email':'c','reason':'550 No'},"
          "{'event':'dropped','email':'d','reason':'Bounced Address'}]",
          "dead - - a;failed - - b;failed - - c;dead - - d;");
    check(mail_report_format("mailgun"),
          "[{'event-data':{'event':'failed','recipient':'a','reason':'suppress-bounce'}},"
          "{'event-data':{'event':'failed','recipient':'b','reason':'espblock'}}]",
          "dead - - a;failed - - b;");
    check(mail_report_format("postmark"),
          "[{'RecordType':'Bounce','Type':'HardBounce','Email':'a'},"
          "{'RecordType':'Bounce','Type':'SoftBounce','Email':'b'}]",
          "dead - - a;failed - - b;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_is_read_whole_or_refused_whole),
        cmocka_unit_test(twilio),
        cmocka_unit_test(twilio_signs_the_public_url),
        cmocka_unit_test(only_a_whole_keyword_is_a_choice),
        cmocka_unit_test(courtesies_and_signatures_do_not_hide_a_choice),
        cmocka_unit_test(no_loss_and_no_unknown_kind_goes_unnoticed),
        cmocka_unit_test(kannel),
        cmocka_unit_test(ses),
        cmocka_unit_test(other_mail_services),
        cmocka_unit_test(only_a_dead_address_is_called_dead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
