#include "early.h"

#include "alertd/feedback/apply.h"
#include "announce.h"

static char *body_of(const struct report *report, enum feedback_way way)
{
    json_auto_t *body =
        json_pack("{ss sb sb ss* ss* ss* ss* ss*}", "kind", report_kind_name(report->kind),
                  "by_mail", way == WAY_MAIL, "is_dead", report->is_dead_address, "delivery",
                  report->delivery, "reference", report->reference, "address", report->address,
                  "alias", report->alias, "detail", report->detail);
    return json_dumps(body, JSON_COMPACT);
}

static const char *field(const json_t *body, const char *name)
{
    return json_string_value(json_object_get(body, name));
}

bool early_keep(const struct feedback *feedback, const struct report *reports, size_t count,
                const enum fate *fates, unsigned *dropped, GError **error)
{
    g_autoptr(GPtrArray) ours = g_ptr_array_new_with_free_func(free);
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new_with_free_func(free);
    for (size_t i = 0; i < count; i++)
        if (fates[i] != FATE_FOREIGN && fates[i] != FATE_COUNTED)
            g_ptr_array_add(fates[i] == FATE_UNMATCHED ? unmatched : ours,
                            body_of(&reports[i], feedback->way));
    return ours->len + unmatched->len == 0 ||
           ledger_keep_early_reports(feedback->ledger, feedback->channel->ledger_name, ours,
                                     unmatched, dropped, error);
}

/* Tries those of `due` that came the way of `feedback`, and adds the finished ones to `done`. */
static bool retry_some(const struct feedback *feedback, const GArray *due, GArray *done,
                       GError **error)
{
    OWNED(reports) reports = reports_new();
    const struct early_report *chosen[FEEDBACK_BATCH] = {0};
    for (guint i = 0; i < due->len; i++) {
        const struct early_report *early = &g_array_index(due, struct early_report, i);
        if (!g_str_equal(early->channel, feedback->channel->ledger_name))
            continue;
        json_auto_t *body = json_loads(early->body, 0, NULL);
        if (json_is_true(json_object_get(body, "by_mail")) != (feedback->way == WAY_MAIL))
            continue;
        chosen[reports->list->len] = early;
        reports_add(
            reports,
            (struct report){report_kind_named(field(body, "kind")), field(body, "delivery"),
                            field(body, "reference"), field(body, "address"), field(body, "alias"),
                            .detail = field(body, "detail"),
                            .is_dead_address = json_is_true(json_object_get(body, "is_dead"))});
    }

    enum fate fates[FEEDBACK_BATCH];
    if (!feedback_try(feedback, (void *)reports->list->data, reports->list->len, fates, error))
        return false;
    unsigned foreign = 0;
    for (guint i = 0; i < reports->list->len && chosen[i]; i++) {
        bool may_yet_count = fates[i] == FATE_EARLY || fates[i] == FATE_UNMATCHED;
        if (fates[i] == FATE_OPEN || (may_yet_count && !chosen[i]->is_last_try))
            continue;
        foreign += fates[i] != FATE_COUNTED;
        g_array_append_val(done, chosen[i]->id);
    }
    announce_foreign(feedback->channel, foreign);
    return true;
}

bool early_retry(const struct config *config, struct ledger *ledger, const struct latch *stop,
                 wall_time *tried_at, GError **error)
{
    struct early_pass pass = {*tried_at, .until = ledger_now(ledger)};
    g_autoptr(GArray) done = g_array_new(false, false, sizeof(int64_t));
    for (bool has_more = true; has_more;) {
        g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
        g_autoptr(GArray) due =
            ledger_take_early_reports(ledger, done, &pass, FEEDBACK_BATCH, text, error);
        if (!due)
            return false;
        g_array_set_size(done, 0);
        for (size_t i = 0; due->len > 0 && i < config->channel_count; i++) {
            struct feedback pushed = {config, ledger, &config->channels[i], WAY_PUSH};
            struct feedback mailed = {config, ledger, &config->channels[i], WAY_MAIL};
            if (!retry_some(&pushed, due, done, error) || !retry_some(&mailed, due, done, error))
                return false;
        }
        /* A channel may have left the config. */
        for (guint i = 0; i < due->len; i++) {
            const struct early_report *early = &g_array_index(due, struct early_report, i);
            if (early->is_last_try && !config_channel_in_ledger(config, early->channel))
                g_array_append_val(done, early->id);
        }
        has_more = (done->len > 0 || due->len == FEEDBACK_BATCH) && !latch_is_set(stop);
    }
    *tried_at = pass.until;
    return true;
}
