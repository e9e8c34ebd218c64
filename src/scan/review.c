#include "alertd/scan/review.h"

#include "alertd/message/query_check.h"
#include "recovery.h"
#include "review_pages.h"

/* After a scan with this many due, the next is mostly reading keys. */
#define LARGE_RESCAN 5000

/* After a pass that only counted. */
static bool hold_all(struct review *review, GError **error)
{
    review->is_held = true;
    review->tally.held = review->tally.queued;
    review->tally.queued = 0;
    return review_pages(review, PASS_RECORD, error);
}

static bool check_columns(const struct review *review, bool warns, GError **error)
{
    g_autoptr(GPtrArray) errors = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    query_check_rule(review->runtime->config, review->rule, spool_columns(review->spool), errors,
                     warnings);
    for (guint i = 0; warns && i < warnings->len; i++)
        LOG(LEVEL_WARN, "warning", TEXT("rule", review->rule->name),
            TEXT("reason", warnings->pdata[i]));
    return errors->len == 0 || error_set(error, ERROR_INVALID, "%s", (char *)errors->pdata[0]);
}

static struct review review_of(struct runtime *runtime, const struct rule *rule, struct gate *gate)
{
    /* Under warn_before a scan reads `history`, the due rows, all amounts and the short rows. */
    watchdog_expect(runtime->watchdog, (rule->warn_before ? 4 : 1) * rule->query_timeout);
    return (struct review){.runtime = runtime,
                           .rule = rule,
                           .began = {clock_now(), ledger_now(runtime->ledger)},
                           .judge = judge_new(rule, runtime->source, runtime->ledger, gate)};
}

static void review_clear(struct review *review)
{
    review_log_finish(&review->log, review->rule);
    judge_free(review->judge);
    g_clear_pointer(&review->spool, spool_free);
    g_clear_pointer(&review->census, census_free);
}

static bool take_census(struct review *review, GError **error)
{
    watchdog_expect(review->runtime->watchdog, review->rule->query_timeout);
    review->census = census_new(review->runtime->ledger, review->rule, review->spool, error);
    return review->census != NULL;
}

static bool trust_keys(struct review *review, GError **error)
{
    for (size_t c = 0; spool_count(review->spool) > 0 && c < review->rule->channel_count; c++) {
        struct subject *subject = judge_subject(review->judge, c);
        subject->census = review->census;
        if (!subject_trust_keys(subject, error))
            return false;
    }
    return true;
}

static bool apply_to_all(struct review *review, const struct scan_turn *turn, GError **error)
{
    const struct rule *rule = review->rule;
    if (turn->is_released && !ledger_use_release(review->runtime->ledger, rule, error))
        return false;
    bool is_free = turn->is_released && !turn->released_most;
    if (!is_free && policy_brake_holds(rule->brake, (int64_t)spool_count(review->spool))) {
        if (!review_pages(review, PASS_COUNT, error))
            return false;
        bool is_as_released = turn->is_released && review->tally.queued <= turn->released_most;
        if (!is_as_released && policy_brake_holds(rule->brake, review->accounts_owed)) {
            LOG(LEVEL_ERROR, "brake", TEXT("rule", rule->name),
                NUMBER("accounts", review->accounts_owed), NUMBER("brake", rule->brake),
                TEXT("effect", "none is alerted until there are fewer, or alertd release"));
            return hold_all(review, error);
        }
    }
    return review_pages(review, PASS_ACT, error);
}

/* Each is looked up by its id, so a scan that read only a part ends no episode wrongly. */
static bool check_absent(struct review *review, GError **error)
{
    for (;;) {
        g_autoptr(GPtrArray) ids = census_absent(review->census, error);
        if (!ids || ids->len == 0)
            return ids != NULL;
        if (!recovery_check(review->runtime, review->rule, ids, error))
            return false;
    }
}

static bool find_recoveries(struct review *review, GError **error)
{
    struct runtime *runtime = review->runtime;
    const struct rule *rule = review->rule;
    /* What only reports count can wait for a scan that finds some change. */
    if (!census_differs(review->census) && !recovery_is_urgent(runtime, rule))
        return true;
    bool has_alerts_elsewhere = rule->policy.rearm.amount &&
                                columns_find(spool_columns(review->spool), "last_alerted_at") >= 0;
    return recovery_check_watched(runtime, rule, error) && check_absent(review, error) &&
           (!has_alerts_elsewhere || recovery_sweep_alerted_elsewhere(runtime, rule, error));
}

static bool record_changed_verdicts(struct review *review, GError **error)
{
    return census_recount(review->census, error) &&
           (!census_differs(review->census) || review_pages(review, PASS_RECORD, error));
}

/* Those that were read have been alerted, but a scan that missed some is no success. */
static bool is_complete(const struct spool *spool, GError **error)
{
    return !spool_gap(spool) || error_set(error, ERROR_INVALID, "%s", spool_gap(spool));
}

bool review_all(struct runtime *runtime, const struct rule *rule, struct gate *gate,
                const struct scan_turn *turn, struct tally *tally, GError **error)
{
    struct review review = review_of(runtime, rule, gate);
    review.is_large = turn->last_due >= LARGE_RESCAN;
    bool is_done = (review.spool = source_scan_and_learn(runtime->source, rule, error)) &&
                   check_columns(&review, true, error) && take_census(&review, error) &&
                   trust_keys(&review, error) && apply_to_all(&review, turn, error) &&
                   find_recoveries(&review, error) && record_changed_verdicts(&review, error) &&
                   is_complete(review.spool, error) &&
                   ledger_note_whole_scan(runtime->ledger, rule, review.began.at, error);
    *tally = review.tally;
    review_clear(&review);
    return is_done;
}

static bool apply_to_some(struct review *review, GError **error)
{
    struct runtime *runtime = review->runtime;
    const struct rule *rule = review->rule;
    bool is_admitted = true;
    if (rule->brake &&
        (!review_pages(review, PASS_COUNT, error) ||
         (review->accounts_owed > 0 &&
          !ledger_admit(runtime->ledger, rule, review->accounts_owed, &is_admitted, error))))
        return false;
    return is_admitted ? review_pages(review, PASS_ACT, error) : hold_all(review, error);
}

/* Those that were named and are not due, with or without a row. */
static bool check_others(struct review *review, const GPtrArray *named, GError **error)
{
    OWNED(roster) roster = roster_new(review->spool, error);
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; roster && i < named->len; i++) {
        const struct account *account = roster_get(roster, named->pdata[i]);
        if (!account || !account->is_due)
            g_ptr_array_add(ids, g_strdup(account ? account_id(account) : named->pdata[i]));
    }
    return roster && recovery_check(review->runtime, review->rule, ids, error);
}

static void log_recheck(const struct review *review, unsigned accounts)
{
    struct tally tally = review->tally;
    LOG(tally.queued + tally.held > 0 ? LEVEL_INFO : LEVEL_DEBUG,
        review->is_escalation ? "escalate" : "recheck", TEXT("rule", review->rule->name),
        NUMBER("accounts", accounts), NUMBER("due", tally.due), NUMBER("queued", tally.queued),
        NUMBER("suppressed", tally.suppressed), NUMBER("skipped", tally.skipped),
        NUMBER("held", tally.held), NUMBER("took_ms", clock_now() - review->began.at));
}

bool review_some(struct runtime *runtime, const struct rule *rule, struct gate *gate,
                 const GPtrArray *ids, bool *needs_scan, GError **error)
{
    struct review review = review_of(runtime, rule, gate);
    bool is_done = (review.spool = source_find_and_learn(runtime->source, rule, ids, error)) &&
                   check_columns(&review, false, error) && apply_to_some(&review, error) &&
                   check_others(&review, ids, error);
    *needs_scan = review.tally.held > 0;
    if (is_done)
        log_recheck(&review, ids->len);
    review_clear(&review);
    return is_done;
}

bool review_escalations(struct runtime *runtime, const struct rule *rule, struct gate *gate,
                        const GArray *pending_escalations, GError **error)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < pending_escalations->len; i++)
        g_ptr_array_add(
            ids,
            g_strdup(g_array_index(pending_escalations, struct pending_escalation, i).account));
    struct review review = review_of(runtime, rule, gate);
    review.is_escalation = true;
    judge_only_escalations(review.judge, pending_escalations);
    bool is_done = (review.spool = source_find(runtime->source, rule, ids, error)) &&
                   check_columns(&review, false, error) && review_pages(&review, PASS_ACT, error);
    if (is_done)
        log_recheck(&review, ids->len);
    review_clear(&review);
    return is_done;
}
