#include "alertd/store/ledger_episodes.h"

#include "ledger_call.h"
#include "row.h"

/* Of a million open episodes, that is 16,000 rows. */
#define BUCKETS_AT_ONCE 16

static struct params *params_of_rule(const struct rule *rule)
{
    struct params *params = params_new();
    params_text(params, rule->ledger_name);
    return params;
}

bool ledger_episode_sums(struct ledger *ledger, const struct rule *rule,
                         struct bucket_sums sums[EPISODE_BUCKETS], GError **error)
{
    OWNED(params) params = params_of_rule(rule);
    g_autoptr(PGresult) rows = ledger_call_slow(ledger, "episode_sums", params, error);
    for (int bucket = 0; bucket < EPISODE_BUCKETS; bucket++)
        sums[bucket] = (struct bucket_sums){0};
    for (struct row row = {.rows = rows}; row.index < PQntuples(rows); row.index++)
        sums[row_number(row, "bucket")] =
            (struct bucket_sums){row_number(row, "high"), row_number(row, "low")};
    return rows != NULL;
}

bool ledger_episode_fingerprints(struct ledger *ledger, const struct rule *rule,
                                 const bool is_wanted[EPISODE_BUCKETS], GArray *fingerprints,
                                 GError **error)
{
    for (int bucket = 0;;) {
        OWNED(params) params = params_of_rule(rule);
        struct list *buckets = params_list(params);
        int count = 0;
        for (; bucket < EPISODE_BUCKETS && count < BUCKETS_AT_ONCE; count += is_wanted[bucket++])
            if (is_wanted[bucket])
                list_number(buckets, bucket);
        if (count == 0)
            return true;
        g_autoptr(PGresult) rows = ledger_call(ledger, "episode_fingerprints", params, error);
        if (!rows)
            return false;
        for (int row = 0; row < PQntuples(rows); row++)
            g_array_append_vals(fingerprints, &(int64_t){cell_number(rows, row, 0)}, 1);
    }
}

GPtrArray *ledger_fingerprinted(struct ledger *ledger, const struct rule *rule,
                                const GArray *fingerprints, GError **error)
{
    OWNED(params) params = params_of_rule(rule);
    struct list *list = params_list(params);
    for (guint i = 0; i < fingerprints->len; i++)
        list_number(list, g_array_index(fingerprints, int64_t, i));
    g_autoptr(PGresult) rows = ledger_call(ledger, "fingerprinted", params, error);
    GPtrArray *accounts = rows ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (int row = 0; row < PQntuples(rows); row++)
        g_ptr_array_add(accounts, g_strdup(cell_text(rows, row, 0)));
    return accounts;
}

GHashTable *ledger_open_episodes(struct ledger *ledger, const struct rule *rule,
                                 const GPtrArray *accounts, GError **error)
{
    OWNED(params) params = params_of_rule(rule);
    params_texts(params, accounts);
    g_autoptr(PGresult) rows = ledger_call(ledger, "open_episodes", params, error);
    GHashTable *open = rows ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) : NULL;
    for (struct row row = {.rows = rows}; row.index < PQntuples(rows); row.index++)
        g_hash_table_insert(open, row_copy(row, "account"), row_copy(row, "balance"));
    return open;
}

struct episode_news {
    struct params *params;
    struct records *accounts, *skips;
    struct read_time read_at;
    int skip_count, skips_taken;
    bool has_any;
};

struct episode_news *episode_news_new(const struct rule *rule, struct read_time read_at)
{
    struct episode_news *news = g_new(struct episode_news, 1);
    *news = (struct episode_news){.params = params_of_rule(rule), .read_at = read_at};
    news->accounts = params_records(news->params);
    news->skips = params_records(news->params);
    return news;
}

void episode_news_free(struct episode_news *news)
{
    params_free(news->params);
    g_free(news);
}

void episode_news_add_skip(struct episode_news *news, const struct channel *channel,
                           enum verdict verdict, const char *reason, struct figures figures)
{
    records_add(news->skips);
    field_text(news->skips, "channel", channel->ledger_name);
    field_text(news->skips, "verdict", verdict_name(verdict));
    field_bytes(news->skips, "reason", reason);
    field_text(news->skips, "balance", figures.balance);
    field_text(news->skips, "threshold", figures.threshold);
    news->skip_count++;
}

void episode_news_add(struct episode_news *news, const struct account_seen *seen)
{
    struct records *records = news->accounts;
    bool has_skips = news->skips_taken < news->skip_count;
    records_add(records);
    field_text(records, "account", seen->account);
    field_text(records, "customer", seen->customer);
    field_number_if(records, "fingerprint", seen->is_due, seen->fingerprint);
    if (seen->fullness != FULLNESS_UNKNOWN)
        field_text(records, "is_out", seen->fullness == FULLNESS_RUN_OUT ? "t" : "f");
    field_text(records, "balance", seen->figures.balance);
    field_text(records, "cause", seen->cause);
    field_number_if(records, "first_skip", has_skips, news->skips_taken + 1);
    field_number_if(records, "last_skip", has_skips, news->skip_count);
    field_bytes(records, "run_out_event", seen->run_out_event);
    news->skips_taken = news->skip_count;
    news->has_any = true;
}

bool ledger_note_episodes(struct ledger *ledger, const struct episode_news *news, GError **error)
{
    params_number(news->params, clock_now() - news->read_at.at);
    params_number(news->params, news->read_at.by_ledger);
    return !news->has_any || ledger_do(ledger, "note_episodes", news->params, error);
}

bool ledger_note_whole_scan(struct ledger *ledger, const struct rule *rule, instant read_at,
                            GError **error)
{
    OWNED(params) params = params_of_rule(rule);
    params_number(params, clock_now() - read_at);
    return ledger_do(ledger, "note_whole_scan", params, error);
}

static GArray *read_episodes(const PGresult *rows, GStringChunk *text)
{
    GArray *episodes = rows ? g_array_new(false, false, sizeof(struct episode_report)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct episode_report episode = {
            .origin = row_text(row, "origin"),
            .account = row_text(row, "account"),
            .due_at = row_number(row, "due_at"),
            .ran_out_at = row_number(row, "ran_out_at"),
            .ended_at = row_number(row, "ended_at"),
            .warned_at = row_number(row, "warned_at"),
            .delivered_at = row_number(row, "delivered_at"),
            .why_not = row_text(row, "why_not"),
        };
        g_array_append_val(episodes, episode);
    }
    return episodes;
}

GArray *ledger_episode_reports(struct ledger *ledger, const char *account, wall_time open_at,
                               GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, account);
    params_number(params, open_at);
    g_autoptr(PGresult) rows = ledger_call(ledger, "episode_reports", params, error);
    return read_episodes(rows, text);
}

GArray *ledger_run_outs(struct ledger *ledger, const struct run_out_filter *filter,
                        GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, filter->origin);
    params_text(params, filter->outcome);
    params_number(params, MAX(filter->since, 0));
    params_number(params, filter->until);
    params_number(params, filter->notice);
    params_number(params, filter->passed);
    params_number(params, filter->wanted);
    g_autoptr(PGresult) rows = ledger_call_slow(ledger, "run_out_list", params, error);
    return read_episodes(rows, text);
}

bool ledger_episodes_known(struct ledger *ledger, const struct rule *rule, wall_time *since,
                           wall_time *until, GError **error)
{
    OWNED(params) params = params_of_rule(rule);
    g_autoptr(PGresult) rows = ledger_call(ledger, "episodes_known", params, error);
    if (!rows)
        return false;
    *since = row_number((struct row){.rows = rows}, "since");
    *until = row_number((struct row){.rows = rows}, "until");
    return true;
}

GArray *ledger_run_out_totals(struct ledger *ledger, wall_time since, wall_time until,
                              millis notice, GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    params_number(params, MAX(since, 0));
    params_number(params, until);
    params_number(params, notice);
    g_autoptr(PGresult) rows = ledger_call_slow(ledger, "run_out_totals", params, error);
    GArray *totals = rows ? g_array_new(false, false, sizeof(struct run_out_total)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct run_out_total total = {
            .origin = row_text(row, "origin"),
            .why_not = row_text(row, "why_not"),
            .run_outs = row_number(row, "run_outs"),
            .in_time = row_number(row, "in_time"),
            .median_notice = row_number(row, "median_ms"),
        };
        g_array_append_val(totals, total);
    }
    return totals;
}
