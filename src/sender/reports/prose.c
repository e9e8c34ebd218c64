#include "prose.h"

#include "../pattern.h"
#include "alertd/sender/report_mail.h"

#include <string.h>

#define MOST_WORDS 16384 /* bytes */
#define MOST_RECIPIENTS 20
#define MOST_DIAGNOSIS 500 /* characters */

#define ADDRESS "(?<![\\w.+=-])([\\w.+=-][\\w.+='-]{0,63}@[\\w-]+(?:\\.[\\w-]+)+)"
#define STATUS "(?<![\\w.])([45]\\.\\d\\.\\d{1,3})(?!\\.?\\d)"
#define REPLY_CODE(class) "(?<![\\w.:/+-])" class "[0-5]\\d[ :,-]"

static const char system_name[] =
    "mailer.?daemon|post.?master|mail.?deliver|\\bmdaemon|mail.?administrator|^\\W*$|<>";

static const char automatic_subject[] =
    "^\\W*(auto(matic|mated)?.?(reply|respons)|out of (the )?office|vacation|re:)";

static const char returned_mail[] =
    "^[> ]*(received|dkim-signature|mime-version):|"
    "^[ |]*(-{2,}|={2,}).{0,60}(original|copy of|returned|unsent|message header)|"
    "^ *original (message|mail) (follows|headers)";

/* A server may sum up the mail in its first lines. That is our text, and names every recipient. */
static const char summary_line[] = "^[> \\t]*(from|to|cc|subject|sent|date|message-id):.*";

static const char delay_subject[] =
    "^\\W*(warning|delayed|(mail |message )?(delivery )?(is )?(delay|deferred|warning))|"
    "\\(delay(ed)?\\)";

static const char delay_words[] =
    "warning (message )?only|(only|just) a warning|(not|n.t|no) (need|have) to re-?send|"
    "will (be )?(retr(y|ied)|re-?attempt|try again|keep (on )?trying|"
    "continue (to (try|attempt|retry)|trying|for))|attempts will continue|"
    "still (being|trying|in the queue|queued)|(has been|is|was) delayed|"
    "not (yet been|been yet|yet) delivered|"
    "verzöger|noch nicht|retardé|retrasad|atrasad|задерж|遅延|延迟|延遲";

static const char loss_words[] =
    "undeliver|non-?deliver|returned (e?mail|to sender)|failure notice|\\(failure\\)|"
    "deliver(y|ing)\\b.{0,60}\\b(fail|error|problem|aborted|unsuccessful)|"
    "(not|n.t|unable|fail(ed|ure)|error|trouble)\\b.{0,30}\\bdeliver|did not reach|was aborted|"
    "permanent(ly)? (fatal )?(error|fail)|(unknown|invalid|no such) (user|recipient|mailbox)|"
    "user unknown|mailbox (is )?full|(was|were|been) (rejected|refused)|"
    "unzustellbar|nicht zugestellt|non remis|pas pu être (remis|distribué)|"
    "no se (pudo|puede|ha podido) entregar|não (foi|pôde ser) entregue|"
    "не (может быть )?доставлен|"
    "(送信|配信)(でき|に失敗)|退信|[无無]法(投[递遞]|送[达達])|" REPLY_CODE("5") "5\\.\\d";

/* As valid UTF-8; empty if there is none. */
static char *header_of(GMimeMessage *message, const char *name)
{
    const char *value = g_mime_object_get_header((void *)message, name);
    return g_utf8_make_valid(value ? value : "", -1);
}

static bool header_matches(GMimeMessage *message, const char *name, const char *source)
{
    g_autofree char *value = header_of(message, name);
    return g_mime_object_get_header((void *)message, name) && pattern_matches(source, value);
}

bool prose_is_from_mail_system(GMimeMessage *message)
{
    if (header_matches(message, "X-Failed-Recipients", "."))
        return true;
    if (header_matches(message, "Subject", automatic_subject) ||
        header_matches(message, "X-Autoreply", ".") ||
        header_matches(message, "Precedence", "auto.?reply"))
        return false;
    if (header_matches(message, "From", system_name) ||
        header_matches(message, "Content-Type", "report-type=\"?delivery-status"))
        return true;
    /* Automatic replies have no return path either, but they do not send the mail back. */
    return header_matches(message, "Return-Path", system_name) &&
           !header_matches(message, "Auto-Submitted", "auto-replied") &&
           mail_find_part(message, (const char *[]){"message/rfc822", NULL});
}

char *prose_own_words(const char *text)
{
    g_autofree char *start = g_utf8_make_valid(text, (gssize)strnlen(text, MOST_WORDS));
    start[pattern_offset(returned_mail, start)] = '\0';
    return g_regex_replace_literal(pattern(summary_line), start, -1, 0, "", 0, NULL);
}

/* Servers break their lines anywhere. */
static char *on_one_line(const char *text)
{
    return g_strstrip(g_regex_replace_literal(pattern("\\s+"), text, -1, 0, " ", 0, NULL));
}

static enum mail_kind kind_of_words(GMimeMessage *message, const char *words)
{
    g_autofree char *line = on_one_line(words);
    bool has_failed = header_matches(message, "X-Failed-Recipients", ".");
    if (header_matches(message, "Subject", delay_subject) ||
        (!has_failed && pattern_matches(delay_words, line)))
        return MAIL_DELAY;
    /* What follows a colon may be our own subject. */
    g_autofree char *subject = header_of(message, "Subject");
    subject[strcspn(subject, ":")] = '\0';
    return has_failed || pattern_matches(loss_words, subject) || pattern_matches(loss_words, line)
               ? MAIL_BOUNCE
               : MAIL_OTHER;
}

/* Adds the addresses that `source` finds, but for the mail system's and our own. */
static void find_recipients(GPtrArray *found, const char *source, const char *text, const char *us)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern(source), text, 0, &match);
         g_match_info_matches(match) && found->len < MOST_RECIPIENTS;
         g_match_info_next(match, NULL)) {
        g_autofree char *address = g_match_info_fetch(match, 1);
        if (g_strcmp0(address, us) != 0 &&
            !pattern_matches("^(postmaster|mailer-daemon)@", address) &&
            !g_ptr_array_find_with_equal_func(found, address, g_str_equal, NULL))
            g_ptr_array_add(found, g_steal_pointer(&address));
    }
}

/* At least one, which is NULL if the mail names nobody. The caller takes the addresses. */
static GPtrArray *recipients_of(GMimeMessage *message, const char *words)
{
    g_autofree char *failed = header_of(message, "X-Failed-Recipients");
    g_autofree char *to = header_of(message, "To");
    g_autofree char *us = pattern_capture(ADDRESS, to);
    GPtrArray *found = g_ptr_array_new();
    find_recipients(found, ADDRESS, failed, NULL);
    if (found->len == 0)
        find_recipients(found, "^[^\\w\\n]{0,12}" ADDRESS, words, us);
    if (found->len == 0)
        find_recipients(found, ADDRESS, words, us);
    if (found->len == 0)
        g_ptr_array_add(found, NULL);
    return found;
}

/* From the line that first names recipient `index` to the line that names the next. */
static char *passage_about(const char *words, const GPtrArray *recipients, guint index)
{
    const char *start = recipients->pdata[index] ? strstr(words, recipients->pdata[index]) : NULL;
    if (!start)
        return g_strdup(words);
    const char *end =
        index + 1 < recipients->len ? strstr(start, recipients->pdata[index + 1]) : NULL;
    while (start > words && start[-1] != '\n')
        start--;
    return g_strndup(start, end ? (size_t)(end - start) : strlen(start));
}

/* The other server's reply, if one is quoted, to the end of its paragraph. */
static char *diagnosis_in(const char *passage)
{
    g_autofree char *reply =
        pattern_capture("(" REPLY_CODE("[45]") ".*(?:\\n.*\\S.*){0,9})", passage);
    g_autofree char *line = on_one_line(reply ? reply : passage);
    return g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), MOST_DIAGNOSIS));
}

void prose_read(GArray *notices, GMimeMessage *message, const char *words)
{
    enum mail_kind kind = kind_of_words(message, words);
    if (kind == MAIL_OTHER)
        return;
    g_autoptr(GPtrArray) recipients = recipients_of(message, words);
    for (guint i = 0; i < recipients->len; i++) {
        g_autofree char *passage = passage_about(words, recipients, i);
        struct mail_notice notice = {
            .kind = kind,
            .recipient = recipients->pdata[i],
            .alias = pattern_capture("(?:generated|expanded) (?:from|by)\\W{1,4}" ADDRESS, passage),
            .status = pattern_capture(STATUS, passage),
            .diagnosis = diagnosis_in(passage),
        };
        g_array_append_val(notices, notice);
    }
}
