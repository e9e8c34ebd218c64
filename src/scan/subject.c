#include "census.h"
#include "subject_keys.h"

/* With more doubtful keys than this, a scan trusts none. */
#define MOST_DOUBTFUL 50000

static void observer_clear(void *observer)
{
    recipient_clear(&((struct observer *)observer)->recipient);
}

const char *observer_reason(const struct observer *observer)
{
    enum verdict verdict = observer->judgement.verdict;
    bool is_from_row = verdict == observer->recipient.verdict && verdict != VERDICT_SEND;
    return is_from_row ? recipient_reason(&observer->recipient) : verdict_reason(verdict);
}

void observer_stand_by(struct observer *observer)
{
    if (observer->judgement.verdict != VERDICT_NOT_DUE)
        observer->judgement = (struct judgement){.verdict = VERDICT_STANDBY};
}

bool observer_wake(struct observer *observer)
{
    if (observer->judgement.verdict != VERDICT_STANDBY)
        return false;
    observer->judgement.verdict = observer->recipient.verdict;
    return true;
}

void observer_reject(struct observer *observer, const char *flaw)
{
    if (observer->judgement.verdict != VERDICT_SEND)
        return;
    recipient_clear(&observer->recipient);
    observer->recipient = (struct recipient){VERDICT_BAD_ROW, .detail = g_strdup(flaw)};
    observer->judgement = (struct judgement){.verdict = VERDICT_BAD_ROW};
}

struct subject *subject_new(const struct rule *rule, const struct channel *channel,
                            struct ledger *ledger, struct gate *gate)
{
    struct subject *subject = g_new(struct subject, 1);
    *subject = (struct subject){
        .rule = rule,
        .channel = channel,
        .ledger = ledger,
        .gate = gate,
        .began = ledger ? ledger_now(ledger) : 0,
        .observers = g_array_new(false, false, sizeof(struct observer)),
        .text = g_string_chunk_new(4096),
    };
    g_array_set_clear_func(subject->observers, observer_clear);
    return subject;
}

void subject_free(struct subject *subject)
{
    g_array_unref(subject->observers);
    g_string_chunk_free(subject->text);
    g_clear_pointer(&subject->doubtful, g_hash_table_unref);
    g_free(subject);
}

bool subject_trust_keys(struct subject *subject, GError **error)
{
    bool are_too_many = false;
    g_autoptr(GHashTable) doubtful = ledger_doubtful_keys(
        subject->ledger, subject->rule, subject->channel, MOST_DOUBTFUL, &are_too_many, error);
    if (!doubtful)
        return false;
    subject->doubtful = are_too_many ? NULL : g_steal_pointer(&doubtful);
    return true;
}

void subject_trust_as(struct subject *subject, const struct subject *other)
{
    subject->doubtful = other->doubtful ? g_hash_table_ref(other->doubtful) : NULL;
    subject->census = other->census;
    subject->began = other->began;
}

void subject_attach(struct subject *subject, const struct account *account)
{
    struct observer observer = {
        .account = account,
        .recipient = recipient_of(subject->channel, account),
        .key.rule = subject->rule->ledger_name,
        .key.channel = subject->channel->ledger_name,
        .key.account = account_id(account),
    };
    bool may_be_due = account->is_due || account->flaw == FLAW_BREAKS_QUERY;
    observer.judgement.verdict = may_be_due ? observer.recipient.verdict : VERDICT_NOT_DUE;
    g_array_append_val(subject->observers, observer);
}

void subject_detach_all(struct subject *subject)
{
    g_array_set_size(subject->observers, 0);
    g_string_chunk_clear(subject->text);
}

struct observer *subject_observer(const struct subject *subject, size_t index)
{
    return &g_array_index(subject->observers, struct observer, index);
}

GPtrArray *keys_of(const GPtrArray *observers)
{
    GPtrArray *keys = g_ptr_array_sized_new(observers->len);
    for (guint i = 0; i < observers->len; i++)
        g_ptr_array_add(keys, &((struct observer *)observers->pdata[i])->key);
    return keys;
}

/* Under `rearm`, a key whose cooldown the ledger has lost would outlast any recovery. So the ledger
 * is asked whenever an episode begins. */
static bool may_be_rearmed(const struct subject *subject, const struct account *account)
{
    return subject->rule->policy.rearm.amount &&
           !(subject->census && census_knows(subject->census, account));
}

/* VERDICT_SEND leaves the decision to the ledger. */
static struct judgement judge_key(const struct subject *subject, const struct observer *observer,
                                  wall_time now)
{
    const struct policy *policy = &subject->rule->policy;
    const struct cooldown_key *key = &observer->key;
    if (key->state == KEY_FOREIGN)
        return (struct judgement){.verdict = VERDICT_FOREIGN_KEY};
    wall_time until = policy_cooldown_end(policy, (struct past_alert){.since = key->sent_at});
    if (key->state == KEY_SENT && key->cooldown == policy->cooldown && now < until &&
        !may_be_rearmed(subject, observer->account) &&
        policy_stamp_holds(policy, key->level, account_figures(observer->account)))
        return (struct judgement){VERDICT_COOLDOWN, .until = until};
    return (struct judgement){.verdict = VERDICT_SEND};
}

/* Judges `reachable` by their keys, and adds to `undecided` those that need the ledger too. */
static void ask_gate(struct subject *subject, const GPtrArray *reachable, wall_time now,
                     GPtrArray *undecided)
{
    g_autoptr(GPtrArray) keys = keys_of(reachable);
    if (subject->gate)
        gate_read(subject->gate, KEYS(keys));
    for (guint i = 0; i < reachable->len; i++) {
        struct observer *observer = reachable->pdata[i];
        observer->judgement = judge_key(subject, observer, now);
        if (observer->judgement.verdict == VERDICT_SEND || !subject->doubtful ||
            g_hash_table_contains(subject->doubtful, observer->key.account))
            g_ptr_array_add(undecided, observer);
    }
}

static bool key_is_outdated(const struct observer *observer, const struct standing *standing)
{
    return observer->judgement.verdict == VERDICT_COOLDOWN && standing->is_key_void;
}

static void apply_standing(const struct subject *subject, struct observer *observer,
                           const struct standing *standing, wall_time now)
{
    if (observer->judgement.verdict != VERDICT_SEND && !standing->is_muted &&
        !key_is_outdated(observer, standing))
        return;
    struct candidate candidate = {
        .figures = account_figures(observer->account),
        .address = observer->recipient.address,
        .last_alerted_at = observer->account->last_alerted_at,
        .is_at_most_once = subject->channel->retry.on_unknown == ON_UNKNOWN_SKIP,
    };
    observer->standing = *standing;
    observer->judgement = policy_judge(&subject->rule->policy, &candidate, standing, now);
}

static bool ask_ledger(struct subject *subject, const GPtrArray *observers, wall_time now,
                       GError **error)
{
    struct standing_query *queries = g_new0(struct standing_query, observers->len);
    for (guint i = 0; i < observers->len; i++) {
        const struct observer *observer = observers->pdata[i];
        queries[i].account = observer->key.account;
        if (subject->rule->customer_column)
            queries[i].customer = account_customer(observer->account);
        queries[i].address = observer->recipient.address;
        if (subject->rule->policy.most_alerts && observer->recipient.verdict == VERDICT_SEND)
            queries[i].level =
                policy_level(&subject->rule->policy, account_figures(observer->account));
    }
    bool is_read =
        !subject->ledger || observers->len == 0 ||
        ledger_standings(subject->ledger, subject->rule->ledger_name, subject->channel->ledger_name,
                         (struct mute_scope){subject->channel, subject->rule->topic}, queries,
                         observers->len, subject->text, error);
    for (guint i = 0; is_read && i < observers->len; i++)
        apply_standing(subject, observers->pdata[i], &queries[i].standing, now);
    g_free(queries);
    return is_read;
}

bool subject_assess(struct subject *subject, GError **error)
{
    g_autoptr(GPtrArray) reachable = g_ptr_array_new();
    g_autoptr(GPtrArray) undecided = g_ptr_array_new();
    for (guint i = 0; i < subject->observers->len; i++) {
        struct observer *observer = subject_observer(subject, i);
        enum verdict verdict = observer->judgement.verdict;
        if (observer->is_assessed || verdict == VERDICT_STANDBY)
            continue;
        observer->is_assessed = true;
        if (verdict == VERDICT_SEND)
            g_ptr_array_add(reachable, observer);
        else if (subject->escalates && policy_escalates(verdict, false))
            g_ptr_array_add(undecided, observer);
    }
    wall_time now = subject->ledger ? ledger_now(subject->ledger) : clock_wall();
    ask_gate(subject, reachable, now, undecided);
    return ask_ledger(subject, undecided, now, error);
}
