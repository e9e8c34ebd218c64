#include "episodes.h"

#include "alertd/core/amount.h"
#include "alertd/message/payload.h"

#define RAN_OUT "account.ran_out"

static struct account_seen seen_as(const struct rule *rule, const struct account *account)
{
    const char *customer = account_customer(account);
    return (struct account_seen){
        .account = account_id(account),
        .customer = g_str_equal(customer, account_id(account)) ? NULL : customer,
        .fullness = fullness_of(rule, account),
        .figures = account_figures(account),
    };
}

static bool is_held(const struct judged_page *page, const struct observer *observer)
{
    return page->is_held && observer->judgement.verdict == VERDICT_SEND;
}

/* Sending, waiting and cooling down look alike, so that an alert costs its episode no write. */
static int64_t fingerprint_at(const struct judged_page *page, guint index)
{
    int64_t fingerprint = fingerprint_of(page->rule, page->accounts->pdata[index]);
    for (size_t c = 0; c < page->rule->channel_count; c++) {
        const struct observer *observer = judge_observer(page->judge, c, index);
        if (is_held(page, observer))
            fingerprint = fingerprint_with(fingerprint, "brake");
        else if (verdict_is_skip(observer->judgement.verdict))
            fingerprint = fingerprint_with(
                fingerprint_with(fingerprint, page->rule->channels[c].channel->ledger_name),
                observer_reason(observer));
    }
    return fingerprint;
}

/* The verdict of the channel that came nearest to a message, or of the first among equals. NULL
 * where a message is on its way, as its own end will tell more. */
static const char *cause_at(const struct judged_page *page, guint index)
{
    enum verdict nearest = VERDICT_NOT_DUE;
    for (size_t c = 0; c < page->rule->channel_count; c++) {
        enum verdict verdict = judge_observer(page->judge, c, index)->judgement.verdict;
        if (verdict < nearest && !(verdict_is_skip(verdict) && verdict_is_skip(nearest)))
            nearest = verdict;
    }
    if (nearest == VERDICT_SEND || nearest == VERDICT_WAITING)
        return nearest == VERDICT_SEND && page->is_held ? "brake" : NULL;
    bool is_own_cause =
        nearest == VERDICT_REFUSED || nearest == VERDICT_UNANSWERED || verdict_is_skip(nearest);
    return verdict_name(is_own_cause ? nearest : VERDICT_COOLDOWN);
}

/* The ledger adds `warned_at` and `why_not`. */
static char *run_out_event(const struct runtime *runtime, const struct rule *rule,
                           const struct account *account)
{
    if (fullness_of(rule, account) != FULLNESS_RUN_OUT ||
        !payload_is_wanted(runtime->config, RAN_OUT))
        return NULL;
    json_t *fields = payload_fields_of(account);
    json_object_set_new(fields, "rule", json_string(rule->name));
    return payload_of_own_event(RAN_OUT, ledger_now(runtime->ledger), 1, fields, NULL);
}

static void add_skips(struct episode_news *news, const struct judged_page *page, guint index)
{
    for (size_t c = 0; c < page->rule->channel_count; c++) {
        const struct observer *observer = judge_observer(page->judge, c, index);
        if (verdict_is_skip(observer->judgement.verdict))
            episode_news_add_skip(news, page->rule->channels[c].channel,
                                  observer->judgement.verdict, observer_reason(observer),
                                  account_figures(observer->account));
    }
}

bool episodes_note(struct runtime *runtime, struct census *census, const struct judged_page *page,
                   GError **error)
{
    OWNED(episode_news) news = episode_news_new(page->rule, page->read_at);
    bool may_have_events = false;
    for (guint i = 0; i < page->accounts->len; i++) {
        const struct account *account = page->accounts->pdata[i];
        if (!*account_id(account) || !(account->is_due || account->flaw == FLAW_BREAKS_QUERY))
            continue;
        int64_t fingerprint = fingerprint_at(page, i);
        if (census && !census_count(census, fingerprint))
            continue;
        g_autofree char *event = run_out_event(runtime, page->rule, account);
        may_have_events |= event != NULL;
        struct account_seen seen = seen_as(page->rule, account);
        seen.is_due = true;
        seen.fingerprint = fingerprint;
        seen.cause = cause_at(page, i);
        seen.run_out_event = event;
        add_skips(news, page, i);
        episode_news_add(news, &seen);
    }
    if (!ledger_note_episodes(runtime->ledger, news, error))
        return false;
    if (may_have_events)
        latch_set(runtime->own_events);
    return true;
}

/* An account that was due by its time left has not recovered by slowing down, nor because Redis has
 * lost its pace. */
static bool is_over(const struct rule *rule, const struct account *account, const char *old_balance)
{
    if (account->is_due || account->flaw == FLAW_BREAKS_QUERY ||
        account->flaw == FLAW_REPEATED_ID || account->outlook.verdict == PACE_UNSETTLED)
        return false;
    const char *balance = account_figures(account).balance;
    if (!rule->warn_before || account->outlook.verdict != PACE_UNKNOWN ||
        !account_is_healthy(account) || !amount_is_valid(balance) || !amount_is_valid(old_balance))
        return true;
    int rise = amount_compare(balance, old_balance);
    return rule->policy.when == WHEN_BELOW ? rise > 0 : rise < 0;
}

bool episodes_end(struct ledger *ledger, const struct rule *rule, GHashTable *open,
                  const struct roster *roster, struct read_time read_at, GError **error)
{
    OWNED(episode_news) news = episode_news_new(rule, read_at);
    GHashTableIter each;
    g_hash_table_iter_init(&each, open);
    for (void *id, *old_balance; g_hash_table_iter_next(&each, &id, &old_balance);) {
        const struct account *account = roster_get(roster, id);
        if (account && !is_over(rule, account, old_balance))
            continue;
        struct account_seen seen = account ? seen_as(rule, account) : (struct account_seen){0};
        seen.account = id;
        episode_news_add(news, &seen);
    }
    return ledger_note_episodes(ledger, news, error);
}
