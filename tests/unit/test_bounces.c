#include "alertd/sender/report_mail.h"

#include "alertd/base/thread.h"
#include "checks.h"

#define PART(type, body) "--b\nContent-Type: " type "\n\n" body "\n"
#define REPORT(parts) "Content-Type: multipart/report; boundary=b\n\n" parts "--b--\n"
#define STATUS(fields) PART("message/delivery-status", "Reporting-MTA: dns; x\n\n" fields)
#define FAILED "Final-Recipient: rfc822; a@x\nAction: failed\nStatus: 5.1.1\n"
#define RETURNED PART("message/rfc822", "To: Ann <a@x>\nMessage-ID: <d@x>\n\nHello")

/* Each notice as "kind recipient status message-id;", less what it lacks. */
static void *describe(void *mail)
{
    g_autoptr(GArray) notices = mail_notices(mail, strlen(mail));
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < notices->len; i++) {
        const struct mail_notice *notice = &g_array_index(notices, struct mail_notice, i);
        g_string_append(text, mail_kind_name(notice->kind));
        const char *fields[] = {notice->recipient, notice->status, notice->message_id};
        for (size_t j = 0; j < G_N_ELEMENTS(fields); j++)
            if (fields[j])
                g_string_append_printf(text, " %s", fields[j]);
        g_string_append_c(text, ';');
    }
    return g_string_free(text, false);
}

/* On one of the daemon's threads, whose stack is smaller than the main one's. */
static void check(const char *mail, const char *expected)
{
    g_autofree char *copy = g_strdup(mail);
    void *description;
    pthread_join(thread_start("test", describe, copy), &description);
    check_text(mail, description, expected);
}

static void the_returned_mail_is_found_in_each_form(void **state G_GNUC_UNUSED)
{
    const char *mails[] = {
        REPORT(PART("text/plain", "Sorry") STATUS(FAILED) RETURNED),
        REPORT(STATUS(FAILED) PART("text/rfc822-headers", "Message-Id:\r\n <d@x>")),
        "In-Reply-To: <d@x>\n" REPORT(STATUS(FAILED)),
        "From MAILER-DAEMON Mon Jan  5 09:00:00 2026\n" REPORT(STATUS(FAILED) RETURNED),
        "Content-Type: message/rfc822\n\n" REPORT(STATUS(FAILED) RETURNED),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mails); i++)
        check(mails[i], "bounce a@x 5.1.1 <d@x>;");
}

static void fields_are_read_as_servers_write_them(void **state G_GNUC_UNUSED)
{
    check(REPORT(STATUS("action : Failed (for good)\r\nSTATUS: 4.4.7 (late)\r\n"
                        "Final-recipient: RFC822;\r\n\t<a@x>\r\n")),
          "bounce a@x 4.4.7;");
    check(REPORT(STATUS(FAILED "Final-Recipient: b@x\n\nAction: delayed\n\n"
                               "Action: relayed\nFinal-Recipient: rfc822;c@x\n")),
          "bounce a@x 5.1.1;delay b@x;other c@x;");
    check(REPORT(PART("Message/Global-Delivery-Status\nContent-Transfer-Encoding: base64",
                      "RmluYWwtUmVjaXBpZW50OiBhQHgKQWN0aW9uOiBmYWlsZWQK")),
          "bounce a@x;");
}

static void a_long_header_hides_nothing(void **state G_GNUC_UNUSED)
{
    g_autofree char *folds = repeat("abc\r\n ", 1000);
    for (int shift = 0; shift < 6; shift++) {
        g_autofree char *mail =
            g_strdup_printf("X: %*s%sz\r\n%s", shift, "", folds, REPORT(STATUS(FAILED)));
        check(mail, "bounce a@x 5.1.1;");
    }
}

static void only_some_feedback_is_a_complaint(void **state G_GNUC_UNUSED)
{
    check(REPORT(PART("message/feedback-report", "Feedback-Type: abuse") RETURNED),
          "complaint a@x <d@x>;");
    check(REPORT(PART("message/feedback-report", "Feedback-Type: auth-failure") RETURNED),
          "other;");
    check(REPORT(PART("message/feedback-report", "Feedback-Type: abuse")
                     PART("text/rfc822-headers", "To: a@x, b@x")),
          "complaint;");
}

static void other_mail_is_no_report(void **state G_GNUC_UNUSED)
{
    check("", "other;");
    check("\xff\xfe", "other;");
    check("Auto-Submitted: auto-replied\nIn-Reply-To: <d@x>\n\n" FAILED, "other;");
    check(REPORT(STATUS("") RETURNED), "other;");
}

#define DAEMON(subject) "From: MAILER-DAEMON@mx.test\nTo: us@our.test\nSubject: " subject "\n\n"
#define COPY "\n--- A copy of the message follows.\n\nTo: b@y.test\nMessage-ID: <d@x>\n\n"

static void a_loss_in_plain_words_is_a_bounce(void **state G_GNUC_UNUSED)
{
    check(
        DAEMON(
            "failure notice") "Ask postmaster@mx.test.\n\n<a@y.test>:\nNo mailbox. (#5.1.1)\n" COPY
                              "Your payment has been delayed.",
        "bounce a@y.test 5.1.1 <d@x>;");
    check(DAEMON("Notice") "Mail from us@our.test could not\r\nbe delivered to a@y.test.\r\n" COPY,
          "bounce a@y.test <d@x>;");
    check(DAEMON("Undeliverable: Hi") "  To: a@y.test, b@y.test\n\nwas lost for\n\nb@y.test "
                                      "today\n" COPY,
          "bounce b@y.test <d@x>;");
    check(DAEMON("Mail delivery failed") "  a@y.test\n    550 5.1.1 No\n  b@y.test\n    552 5.2.2 "
                                         "Full\n",
          "bounce a@y.test 5.1.1;bounce b@y.test 5.2.2;");
    check("X-Failed-Recipients: a@y.test\nIn-Reply-To: <d@x>\n\nEi onnistunut.",
          "bounce a@y.test <d@x>;");
    check(DAEMON("Mail delivery failed") "a@y.test: retry timeout exceeded" COPY,
          "bounce a@y.test <d@x>;");
    check(DAEMON("Report") FAILED COPY, "bounce a@x 5.1.1 <d@x>;");
    check("Content-Type: text/html\n" DAEMON("Hi") "<p>We couldn't <b>deliver</b> it.</p>"
                                                   "<p>a@y.test</p>Message-ID: &lt;d@x&gt;",
          "bounce a@y.test d@x;");
    check("Content-Type: text/plain; charset=iso-8859-1\n" DAEMON(
              "Avis") "Il n'a pas pu \xeatre remis." COPY,
          "bounce <d@x>;");
    check("Content-Type: multipart/mixed; boundary=lost\n" DAEMON(
              "Hi") "Unknown user a@y.test\n" COPY,
          "bounce a@y.test <d@x>;");
    check("From: staff@hotmail.com\nContent-Type: message/rfc822\n\n"
          "X-HmXmrOriginalRecipient: a@y.test\nMessage-ID: <d@x>\n\nHello",
          "complaint a@y.test <d@x>;");
}

static void no_delay_or_reply_in_plain_words_is_a_loss(void **state G_GNUC_UNUSED)
{
    check(DAEMON("Warning: 4 hours") "Could not deliver to a@y.test" COPY, "delay a@y.test <d@x>;");
    check(DAEMON("Undelivered") "Could not deliver to a@y.test. We will\nkeep trying." COPY,
          "delay a@y.test <d@x>;");
    check(DAEMON("Hinweis") "Noch nicht zugestellt: a@y.test" COPY, "delay a@y.test <d@x>;");
    const char *others[] = {
        DAEMON("Delivered: Delivery failed") "It has reached a@y.test." COPY
                                             "We could not deliver.",
        DAEMON("Automatic reply: Hi") "I am away, and cannot deliver anything.",
        ("From: a@y.test\nSubject: Undeliverable\n\nYou failed to deliver my goods." COPY),
        "From: a@y.test\nReturn-Path: <>\nIn-Reply-To: <d@x>\n\nMail will not be delivered to me.",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        check(others[i], "other;");
}

static void plain_words_can_say_that_the_address_is_dead(void **state G_GNUC_UNUSED)
{
    const char *mail =
        DAEMON("failure notice") "<a@y.test>:\nIt said: 550 Sorry,\n no such user\n\n"
                                 "<b@y.test>:\nIt said: 550 Blocked as spam\n" COPY;
    g_autoptr(GArray) notices = mail_notices(mail, strlen(mail));
    OWNED(reports) reports = reports_new();
    reports_add_notices(reports, notices);
    const struct report *list = (void *)reports->list->data;
    assert_int_equal(reports->list->len, 2);
    assert_string_equal(list[0].delivery, "d");
    assert_string_equal(list[0].detail, "550 Sorry, no such user");
    assert_true(list[0].is_dead_address && !list[1].is_dead_address);
}

static void no_nesting_overflows_the_stack(void **state G_GNUC_UNUSED)
{
    const char *pieces[][2] = {{"", "Content-Type: message/rfc822\n\n"},
                               {"", "Content-Type: multipart/mixed; boundary=b\n\n--b\n"},
                               {"To: ", "a:"},
                               {"To: ", "a:\n "},
                               {"To: ", "("},
                               {"", "To: a@x\n"},
                               {"To: ", "a@x,"}};
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++) {
        g_autofree char *many = repeat(pieces[i][1], 100000);
        g_autofree char *mail = g_strconcat(pieces[i][0], many, "\n\n", NULL);
        check(mail, "other;");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_returned_mail_is_found_in_each_form),
        cmocka_unit_test(fields_are_read_as_servers_write_them),
        cmocka_unit_test(a_long_header_hides_nothing),
        cmocka_unit_test(only_some_feedback_is_a_complaint),
        cmocka_unit_test(other_mail_is_no_report),
        cmocka_unit_test(a_loss_in_plain_words_is_a_bounce),
        cmocka_unit_test(no_delay_or_reply_in_plain_words_is_a_loss),
        cmocka_unit_test(plain_words_can_say_that_the_address_is_dead),
        cmocka_unit_test(no_nesting_overflows_the_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
