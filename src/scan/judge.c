#include "alertd/scan/judge.h"

struct judge {
    const struct rule *rule;
    struct source *source;
    const GArray *pending_escalations;
    struct subject *subjects[]; /* one a channel */
};

struct judge *judge_new(const struct rule *rule, struct source *source, struct ledger *ledger,
                        struct gate *gate)
{
    struct judge *judge = g_malloc0(sizeof *judge + rule->channel_count * sizeof(struct subject *));
    judge->rule = rule;
    judge->source = source;
    for (size_t i = 0; i < rule->channel_count; i++) {
        judge->subjects[i] = subject_new(rule, rule->channels[i].channel, ledger, gate);
        judge->subjects[i]->escalates = rule->channels[i].escalates_to != NULL;
    }
    return judge;
}

void judge_free(struct judge *judge)
{
    for (size_t i = 0; i < judge->rule->channel_count; i++)
        subject_free(judge->subjects[i]);
    g_free(judge);
}

void judge_only_escalations(struct judge *judge, const GArray *pending_escalations)
{
    judge->pending_escalations = pending_escalations;
}

struct subject *judge_subject(const struct judge *judge, size_t channel)
{
    return judge->subjects[channel];
}

const struct observer *judge_observer(const struct judge *judge, size_t channel, size_t account)
{
    return subject_observer(judge->subjects[channel], account);
}

static void attach(struct judge *judge, const GPtrArray *accounts)
{
    for (size_t c = 0; c < judge->rule->channel_count; c++) {
        struct subject *subject = judge->subjects[c];
        subject_detach_all(subject);
        for (guint i = 0; i < accounts->len; i++) {
            subject_attach(subject, accounts->pdata[i]);
            if (judge->pending_escalations || judge->rule->channels[c].is_standby)
                observer_stand_by(subject_observer(subject, i));
        }
    }
}

static void wake_pending(struct judge *judge, const GPtrArray *accounts)
{
    g_autoptr(GHashTable) slots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < accounts->len; i++)
        g_hash_table_insert(slots, g_strdup(account_id(accounts->pdata[i])), &accounts->pdata[i]);
    for (guint i = 0; i < judge->pending_escalations->len; i++) {
        const struct pending_escalation *pending =
            &g_array_index(judge->pending_escalations, struct pending_escalation, i);
        void **slot = pending->still_stands ? g_hash_table_lookup(slots, pending->account) : NULL;
        for (size_t c = 0; slot && c < judge->rule->channel_count; c++) {
            if (!g_str_equal(judge->subjects[c]->channel->ledger_name, pending->channel))
                continue;
            struct observer *observer =
                subject_observer(judge->subjects[c], (size_t)(slot - accounts->pdata));
            /* A corrected address gets its own try, at the next scan. */
            observer->has_failure |= g_strcmp0(pending->address, observer->recipient.address) == 0;
            observer_wake(observer);
        }
    }
}

/* Returns whether it woke any observer of the channel that this one escalates to. */
static bool escalate(struct judge *judge, size_t channel)
{
    const struct rule_channel *target = judge->rule->channels[channel].escalates_to;
    /* A channel that gets every alert at once has nothing to gain. */
    if (!target || (!target->is_standby && target->delay == 0))
        return false;
    const struct subject *from = judge->subjects[channel];
    const struct subject *to = judge->subjects[target - judge->rule->channels];
    bool has_woken = false;
    for (guint i = 0; i < from->observers->len; i++) {
        const struct observer *unreached = subject_observer(from, i);
        struct observer *heir = subject_observer(to, i);
        if (!unreached->is_assessed || heir->escalated_from ||
            !policy_escalates(unreached->judgement.verdict, unreached->has_failure))
            continue;
        heir->escalated_from = from->channel;
        has_woken |= observer_wake(heir);
    }
    return has_woken;
}

static bool assess_channels(struct judge *judge, GError **error)
{
    for (bool has_woken = true; has_woken;) {
        for (size_t c = 0; c < judge->rule->channel_count; c++)
            if (!subject_assess(judge->subjects[c], error))
                return false;
        has_woken = false;
        for (size_t c = 0; c < judge->rule->channel_count; c++)
            has_woken |= escalate(judge, c);
    }
    return true;
}

/* A channel that has just failed is tried again by the next scan, not at once. */
static void keep_only_escalations(struct judge *judge)
{
    for (size_t c = 0; c < judge->rule->channel_count; c++) {
        for (guint i = 0; i < judge->subjects[c]->observers->len; i++) {
            struct observer *observer = subject_observer(judge->subjects[c], i);
            if (!observer->escalated_from || observer->has_failure)
                observer_stand_by(observer);
        }
    }
}

static bool is_owed(const struct judge *judge, size_t account)
{
    for (size_t c = 0; c < judge->rule->channel_count; c++)
        if (judge_observer(judge, c, account)->judgement.verdict == VERDICT_SEND)
            return true;
    return false;
}

/* A scan reads only the due rows, so it cannot see a second row with the same id that is not due.
 * Looking is left until an account is owed an alert, which keeps a rescan cheap. */
static bool check_twins(struct judge *judge, const GPtrArray *accounts, GError **error)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < accounts->len; i++) {
        const struct account *account = accounts->pdata[i];
        if (account->may_have_twin && is_owed(judge, i))
            g_ptr_array_add(ids, g_strdup(account_id(account)));
    }
    if (ids->len == 0)
        return true;
    OWNED(roster) roster = source_roster(judge->source, judge->rule, ids, error);
    for (guint i = 0; roster && i < accounts->len; i++) {
        const struct account *whole = roster_get(roster, account_id(accounts->pdata[i]));
        for (size_t c = 0; whole && account_flaw(whole) && c < judge->rule->channel_count; c++)
            observer_reject(subject_observer(judge->subjects[c], i), account_flaw(whole));
    }
    return roster != NULL;
}

bool judge_assess(struct judge *judge, const GPtrArray *accounts, GError **error)
{
    attach(judge, accounts);
    if (judge->pending_escalations)
        wake_pending(judge, accounts);
    if (!assess_channels(judge, error))
        return false;
    if (judge->pending_escalations)
        keep_only_escalations(judge);
    return check_twins(judge, accounts, error);
}
