#include "command.h"

#include "alertd/feedback/apply.h"
#include "alertd/ops/phrases.h"
#include "alertd/sender/report_mail.h"
#include "output.h"

#include <errno.h>
#include <stdio.h>

/* A mail server on this machine can bounce faster than the daemon settles the send. */
#define SETTLE_PATIENCE (10 * SECOND)
#define SETTLE_PAUSE ((millis)200)

/* Reads to the end, as a mail server takes a closed pipe for a failure. NULL after a complaint. */
static GArray *read_notices(void)
{
    g_autofree char *mail = g_malloc(REPORT_MAIL_MAX_BYTES);
    size_t length = fread(mail, 1, REPORT_MAIL_MAX_BYTES, stdin);
    for (char rest[BUFSIZ]; !feof(stdin) && fread(rest, 1, sizeof rest, stdin) > 0;)
        continue;
    if (!ferror(stdin))
        return mail_notices(mail, length);
    complain("cannot read standard input: %s", g_strerror(errno));
    return NULL;
}

static void show(const struct invocation *call, const GArray *notices)
{
    json_t *rows = json_array();
    for (guint i = 0; i < notices->len; i++) {
        const struct mail_notice *notice = &g_array_index(notices, struct mail_notice, i);
        const char *kind = mail_kind_name(notice->kind);
        /* Only a delivery status has these two fields. */
        const char *recipient =
            notice->kind == MAIL_COMPLAINT ? "" : text_or(notice->recipient, "");
        const char *status = text_or(notice->status, "");
        json_array_append_new(
            rows, json_pack("{ss ss ss}", "kind", kind, "recipient", recipient, "status", status));
        g_autofree char *line = g_strjoin(" ", kind, text_or(notice->recipient, ""), status, NULL);
        if (!call->options[OPTION_JSON])
            say("%s", g_strchomp(line));
    }
    if (call->options[OPTION_JSON])
        print_json(rows);
    else
        json_decref(rows);
}

/* `*counted` is how many of them were about our deliveries. */
static bool record(const struct ops *ops, const struct reports *reports, unsigned *counted,
                   GError **error)
{
    struct feedback feedback = {ops->config, ops->ledger, NULL, WAY_MAIL};
    const struct report *list = (const void *)reports->list->data;
    size_t count = MIN(reports->list->len, FEEDBACK_BATCH);
    enum fate fates[FEEDBACK_BATCH];
    for (instant end = clock_now() + SETTLE_PATIENCE; clock_now() < end;) {
        if (!feedback_try(&feedback, list, count, fates, error))
            return false;
        bool is_early = false;
        *counted = 0;
        for (size_t i = 0; i < count; i++) {
            *counted += fates[i] >= FATE_OPEN;
            is_early |= fates[i] == FATE_EARLY;
        }
        if (!is_early)
            return true;
        deadline_sleep(deadline_after(SETTLE_PAUSE, NULL));
    }
    return ops_fail(error, FAILURE_BUSY, "the delivery is still being sent; try again later");
}

static int read_and_record(const struct invocation *call)
{
    g_autoptr(GArray) notices = read_notices();
    if (!notices)
        return EX_IOERR;
    OWNED(reports) reports = reports_new();
    reports_add_notices(reports, notices);

    /* The report counts even if the mail server's user may not write to the log. */
    log_open(&call->config->log, NULL);
    g_autoptr(GError) error = NULL;
    unsigned counted = 0;
    struct ops ops = *call->ops;
    bool is_recorded = reports->list->len == 0 || (ops_connect(&ops, LEDGER_REQUIRED, &error) &&
                                                   record(&ops, reports, &counted, &error));
    log_close();
    if (!is_recorded) {
        /* On EX_UNAVAILABLE a mail server would give the mail up. */
        int code = command_fail(error);
        return code == EX_UNAVAILABLE ? EX_TEMPFAIL : code;
    }
    show(call, notices);
    if (counted == 0 && !call->options[OPTION_JSON])
        say("It reports on no delivery of ours, so nothing is recorded.");
    return EX_OK;
}

static int bounce(const struct invocation *call)
{
    if (!call->options[OPTION_DRY_RUN]) {
        struct invocation recording = *call;
        recording.command = &(struct command){.needs = NEEDS_STORES, .run = read_and_record};
        return command_run(&recording);
    }
    g_autoptr(GArray) notices = read_notices();
    if (notices)
        show(call, notices);
    return notices ? EX_OK : EX_IOERR;
}

const struct command bounce_command = {
    .name = "bounce",
    .operands = "",
    .summary = "Record the bounce or complaint on standard input",
    .options = TAKES(OPTION_DRY_RUN) | TAKES(OPTION_JSON),
    .needs = NEEDS_NOTHING, /* a dry run needs no config */
    .run = bounce,
};
