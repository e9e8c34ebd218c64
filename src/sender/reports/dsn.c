/* Finds the report in a mail, and reads its lines of fields. */
#include "alertd/sender/report_mail.h"

#include "../pattern.h"
#include "parsing.h"
#include "prose.h"

#include <string.h>

const char *mail_kind_name(enum mail_kind kind)
{
    static const char *const names[] = {
        [MAIL_OTHER] = "other",
        [MAIL_BOUNCE] = "bounce",
        [MAIL_DELAY] = "delay",
        [MAIL_COMPLAINT] = "complaint",
    };
    return names[kind];
}

/* What follows "NAME:" on the line, or NULL. */
static const char *value_of(const char *line, const char *name)
{
    if (g_ascii_strncasecmp(line, name, strlen(name)) != 0)
        return NULL;
    line += strlen(name);
    line += strspn(line, " \t");
    return *line == ':' ? line + 1 + strspn(line + 1, " \t") : NULL;
}

/* The first such field of `count` lines, or NULL. */
static const char *field_of(char *const *lines, size_t count, const char *name)
{
    const char *value = NULL;
    for (size_t i = 0; i < count && lines[i] && !value; i++)
        value = value_of(lines[i], name);
    return value;
}

/* "rfc822; <ann@example.com>" gives the bare address, and "smtp; 550 No" the reply. */
static char *untyped(const char *value)
{
    if (!value)
        return NULL;
    size_t type = strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "- ");
    return g_strstrip(g_strdup(value[type] == ';' ? value + type + 1 : value));
}

static char *address_of(const char *value)
{
    g_autofree char *text = untyped(value);
    const char *bracket = text ? strrchr(text, '<') : NULL;
    return bracket ? g_strndup(bracket + 1, strcspn(bracket + 1, ">")) : g_steal_pointer(&text);
}

static char *first_word(const char *value)
{
    return value ? g_ascii_strdown(value, (gssize)strcspn(value, " \t(;")) : NULL;
}

/* A header of the mail that the report is about, which comes whole or as its headers alone. */
static char *returned_header(GMimeMessage *report, const char *name)
{
    GMimeObject *part = mail_find_part(
        report, (const char *[]){"message/rfc822", "text/rfc822-headers", "message/rfc822-headers",
                                 "message/global", "message/global-headers", NULL});
    if (GMIME_IS_MESSAGE_PART(part)) {
        GMimeMessage *returned = g_mime_message_part_get_message((void *)part);
        return returned ? g_strdup(g_mime_object_get_header((void *)returned, name)) : NULL;
    }
    g_auto(GStrv) lines = part ? mail_part_lines(part) : NULL;
    return lines ? g_strdup(field_of(lines, SIZE_MAX, name)) : NULL;
}

static void add_recipient(GArray *notices, char *const *lines, size_t count)
{
    const char *final = field_of(lines, count, "Final-Recipient");
    const char *original = field_of(lines, count, "Original-Recipient");
    g_autofree char *action = first_word(field_of(lines, count, "Action"));
    if (!action || (!final && !original))
        return;
    struct mail_notice notice = {
        .kind = g_str_equal(action, "failed") || g_str_equal(action, "expired") ? MAIL_BOUNCE
                : g_str_equal(action, "delayed")                                ? MAIL_DELAY
                                                                                : MAIL_OTHER,
        .recipient = address_of(final ? final : original),
        .alias = address_of(original),
        .status = first_word(field_of(lines, count, "Status")),
        .diagnosis = untyped(field_of(lines, count, "Diagnostic-Code")),
    };
    g_array_append_val(notices, notice);
}

/* A blank line should end each recipient's fields. Some servers leave it out, and others put one
 * in the middle. */
static void read_status(GArray *notices, char *const *lines)
{
    static const char *const fields[] = {"Final-Recipient", "Action", "Original-Recipient"};
    const unsigned needed = 1U << 0 | 1U << 1;
    unsigned seen = 0;
    size_t start = 0;
    for (size_t i = 0; lines[i]; i++) {
        unsigned field = 0;
        for (unsigned j = 0; j < G_N_ELEMENTS(fields); j++)
            field |= value_of(lines[i], fields[j]) ? 1U << j : 0;
        if ((seen & field) || (!*lines[i] && (seen & needed) == needed)) {
            add_recipient(notices, lines + start, i - start);
            start = i;
            seen = 0;
        }
        seen |= field;
    }
    add_recipient(notices, lines + start, SIZE_MAX);
}

static void read_complaint(GArray *notices, char *const *lines, GMimeMessage *report)
{
    g_autofree char *type = first_word(field_of(lines, SIZE_MAX, "Feedback-Type"));
    if (!is_complaint(type))
        return;
    /* The To of a list does not say who complained. */
    g_autofree char *to = returned_header(report, "To");
    const char *reader = to && strchr(to, '@') == strrchr(to, '@') ? to : NULL;
    const char *named = field_of(lines, SIZE_MAX, "Original-Rcpt-To");
    struct mail_notice notice = {MAIL_COMPLAINT, address_of(named ? named : reader),
                                 address_of(reader), .diagnosis = g_steal_pointer(&type)};
    g_array_append_val(notices, notice);
}

/* This and the next return false if the message is no such report. */
static bool read_standard_form(GArray *notices, GMimeMessage *message)
{
    GMimeObject *status =
        mail_find_part(message, (const char *[]){"message/delivery-status",
                                                 "message/global-delivery-status", NULL});
    GMimeObject *complaint =
        mail_find_part(message, (const char *[]){"message/feedback-report", NULL});
    if (!status && !complaint)
        return false;
    g_auto(GStrv) lines = mail_part_lines(status ? status : complaint);
    if (status)
        read_status(notices, lines);
    else
        read_complaint(notices, lines, message);
    return !status || notices->len > 0;
}

static bool read_other_form(GArray *notices, GMimeMessage *message)
{
    /* Hotmail's complaint is the mail itself, with one more header. */
    g_autofree char *reader = returned_header(message, "X-HmXmrOriginalRecipient");
    if (reader) {
        struct mail_notice notice = {MAIL_COMPLAINT, address_of(reader),
                                     .diagnosis = g_strdup("abuse")};
        g_array_append_val(notices, notice);
    } else if (prose_is_from_mail_system(message)) {
        g_autofree char *text = mail_text(message);
        g_autofree char *words = prose_own_words(text);
        /* Some servers put the standard's fields among their words. */
        g_auto(GStrv) lines = g_strsplit(words, "\n", -1);
        read_status(notices, lines);
        if (notices->len == 0)
            prose_read(notices, message, words);
    }
    return notices->len > 0;
}

/* A gateway or a person may pass a report on as an attachment. */
static GMimeMessage *find_report(GArray *notices, GMimeMessage *message,
                                 bool (*read)(GArray *notices, GMimeMessage *message))
{
    while (message && !read(notices, message)) {
        GMimeObject *part = mail_find_part(message, (const char *[]){"message/rfc822", NULL});
        message =
            GMIME_IS_MESSAGE_PART(part) ? g_mime_message_part_get_message((void *)part) : NULL;
    }
    return message;
}

/* The Message-ID of the mail that the report is about, or NULL. */
static char *returned_id(GMimeMessage *report)
{
    char *id = returned_header(report, "Message-ID");
    id = id ? id : g_strdup(g_mime_object_get_header((void *)report, "In-Reply-To"));
    g_autofree char *text = id ? NULL : mail_text(report);
    id = id ? id : pattern_capture("^[> \\t]*message-id:[\\s>]*(\\S+@\\S+)", text);
    return id ? id : g_strdup(g_mime_object_get_header((void *)report, "References"));
}

static void notice_clear(void *element)
{
    struct mail_notice *notice = element;
    g_free(notice->recipient);
    g_free(notice->alias);
    g_free(notice->status);
    g_free(notice->diagnosis);
    g_free(notice->message_id);
}

GArray *mail_notices(const char *mail, size_t length)
{
    GArray *notices = g_array_new(false, true, sizeof(struct mail_notice));
    g_array_set_clear_func(notices, notice_clear);
    g_autoptr(GMimeMessage) outermost = mail_parse(mail, length);
    GMimeMessage *report = find_report(notices, outermost, read_standard_form);
    report = report ? report : find_report(notices, outermost, read_other_form);
    g_autofree char *id = report ? returned_id(report) : NULL;
    for (guint i = 0; id && i < notices->len; i++)
        g_array_index(notices, struct mail_notice, i).message_id = g_strndup(id, 320);
    return g_array_set_size(notices, MAX(notices->len, 1));
}

void reports_add_notices(struct reports *reports, const GArray *notices)
{
    static const enum report_kind kinds[] = {
        [MAIL_BOUNCE] = REPORT_FAILED,
        [MAIL_DELAY] = REPORT_DELAYED,
        [MAIL_COMPLAINT] = REPORT_COMPLAINT,
    };
    for (guint i = 0; i < notices->len; i++) {
        const struct mail_notice *notice = &g_array_index(notices, struct mail_notice, i);
        bool has_status =
            notice->status && notice->diagnosis && strstr(notice->diagnosis, notice->status);
        g_autofree char *detail = detail_of(has_status ? NULL : notice->status, notice->diagnosis);
        reports_add_mail(reports,
                         (struct report){kinds[notice->kind],
                                         .address = notice->recipient ? notice->recipient : "",
                                         .alias = notice->alias, .detail = detail},
                         notice->message_id);
    }
}
