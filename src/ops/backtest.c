/* The history and today's accounts both come in order of id, and are merged. */
#include "alertd/ops/backtest.h"

#include "alertd/core/amount.h"
#include "alertd/ops/names.h"
#include "alertd/ops/phrases.h"
#include "backtest_replay.h"
#include "backtest_score.h"

#include <inttypes.h>
#include <string.h>

#define PROGRESS_EVERY 100000
#define SHORTEST_WARNING (10 * SECOND)
#define LONGEST_WARNING (3650 * DAY)

/* One setting's run over the current account. */
struct run {
    struct replay replay;
    struct scorer scorer;
    struct run_out next; /* as far as it is known yet */
};

struct merge {
    const struct ops *ops;
    const struct backtest_request *request;
    struct backtest *backtest;

    struct spool *accounts;
    const GPtrArray *page;
    guint at; /* in the page */

    GString *id; /* of the current account */
    bool is_known, has_run_out;
    double balance;
    wall_time resets_at;
    bool knows_resets; /* some row of the history has one */
    struct run runs[2];
};

static const struct rule *choose_rule(const struct config *config, const char *typed,
                                      GError **error)
{
    const struct rule *named = typed ? names_rule(config, typed, error) : NULL;
    if (typed && !named)
        return NULL;
    const struct rule *chosen = NULL;
    for (const struct rule *rule = config->rules; rule < config->rules + config->rule_count;
         rule++) {
        if (!rule->history || (named && rule != named))
            continue;
        if (chosen) {
            ops_fail(error, FAILURE_USAGE, "name one rule: both %s and %s have a history",
                     chosen->name, rule->name);
            return NULL;
        }
        chosen = rule;
    }
    if (!chosen)
        ops_fail(error, FAILURE_CONFIG,
                 "there is nothing to replay; give %s%s history = a SELECT of id, at and balance",
                 named ? "rule " : "a rule", named ? named->name : "");
    return chosen;
}

static bool read_warn_before(const struct rule *rule, const char *typed, millis *length,
                             GError **error)
{
    if (g_ascii_strcasecmp(typed, "none") == 0) {
        *length = 0;
        return true;
    }
    if (!config_parse_duration(typed, length) || *length < SHORTEST_WARNING ||
        *length > LONGEST_WARNING)
        return ops_fail(error, FAILURE_USAGE,
                        "--warn-before takes a length from 10s to 3650d, such as 3d, or none");
    return rule->policy.when == WHEN_BELOW || rule->policy.kind == RULE_QUOTA ||
           ops_fail(error, FAILURE_USAGE, "--warn-before needs a rule with when = below");
}

static bool choose_settings(struct backtest *backtest, const struct backtest_request *request,
                            GError **error)
{
    const struct rule *rule = backtest->rule;
    struct backtest_score *tried = &backtest->scores[0];
    tried->warn_before = backtest->scores[1].warn_before = rule->warn_before;
    tried->threshold = request->threshold;
    if (request->warn_before &&
        !read_warn_before(rule, request->warn_before, &tried->warn_before, error))
        return false;
    if (tried->threshold && rule->policy.kind == RULE_QUOTA)
        return ops_fail(error, FAILURE_USAGE,
                        "--threshold is for a balance; change the rule's levels");
    if (tried->threshold && !amount_is_valid(tried->threshold))
        return ops_fail(error, FAILURE_USAGE, "--threshold takes a plain number, such as 12.50");
    backtest->score_count = tried->threshold || tried->warn_before != rule->warn_before ? 2 : 1;
    backtest->yardstick = tried->warn_before ? tried->warn_before : rule->warn_before;
    return true;
}

/* Moves on to today's row for `id`. `*found` is NULL if there is none. */
static bool seek_account(struct merge *merge, const char *id, const struct account **found,
                         GError **error)
{
    for (*found = NULL;; merge->at++) {
        if (!merge->page || (merge->page->len > 0 && merge->at == merge->page->len)) {
            merge->page = spool_read(merge->accounts, error);
            merge->at = 0;
        }
        if (!merge->page || merge->page->len == 0)
            return merge->page != NULL;
        const struct account *account = merge->page->pdata[merge->at];
        int order = balance_history_compare_ids(account->columns, account_id(account), id);
        if (order >= 0) {
            *found = order == 0 ? account : NULL;
            return true;
        }
    }
}

static bool begin_account(struct merge *merge, const struct past_balance *row, GError **error)
{
    struct backtest *backtest = merge->backtest;
    const struct account *account;
    if (!seek_account(merge, row->id, &account, error))
        return false;
    g_string_assign(merge->id, row->id);
    merge->is_known = account && account->flaw == FLAW_NONE;
    if (!merge->is_known) {
        if (backtest->unknown_accounts++ < MOST_NAMED_ROWS)
            add_line(backtest->warnings, "account %.100s is left out: %s", row->id,
                     account ? account_flaw(account) : "the rule's query does not return it");
        return true;
    }

    backtest->accounts++;
    merge->has_run_out = false;
    merge->balance = row->amount;
    merge->resets_at = row->resets_at;
    for (size_t i = 0; i < backtest->score_count; i++) {
        const struct backtest_score *score = &backtest->scores[i];
        const char *threshold =
            score->threshold ? score->threshold : account_figures(account).threshold;
        merge->runs[i].replay =
            replay_begin(&backtest->rule->policy, score->warn_before, threshold);
        merge->runs[i].next = (struct run_out){.account = merge->id->str};
    }
    return true;
}

static void step(struct run *run, const struct past_balance *row, bool is_top_up, bool is_reset)
{
    bool alerts = replay_scan(&run->replay, row);
    run->scorer.score->alerts += alerts;
    run->next.at = row->at;
    if (is_top_up || (is_reset && !run->replay.is_due) || !run->next.was_warned) {
        run->next.was_warned = alerts;
        run->next.warned_at = row->at;
    }
}

static bool replay_row(struct merge *merge, const struct past_balance *row, GError **error)
{
    struct backtest *backtest = merge->backtest;
    bool is_first = backtest->rows++ == 0;
    backtest->first_at = is_first ? row->at : MIN(backtest->first_at, row->at);
    backtest->last_at = is_first ? row->at : MAX(backtest->last_at, row->at);
    /* A reset is nothing that the customer did, so a warning stands unless it ends the trouble. */
    bool is_reset =
        merge->resets_at && merge->resets_at <= row->at && row->resets_at > merge->resets_at;
    double empty = -merge->runs[0].replay.credit;
    bool is_top_up = row->amount > merge->balance && (!is_reset || merge->balance <= empty);
    for (size_t i = 0; i < backtest->score_count; i++)
        step(&merge->runs[i], row, is_top_up, is_reset);
    merge->resets_at = row->resets_at;
    merge->knows_resets |= row->resets_at != 0;
    bool runs_out = merge->balance > empty && row->amount <= empty;
    merge->balance = row->amount;
    if (!runs_out)
        return true;

    backtest->run_outs++;
    backtest->accounts_run_out += !merge->has_run_out;
    merge->has_run_out = true;
    for (size_t i = 0; i < backtest->score_count; i++)
        scorer_add(&merge->runs[i].scorer, &merge->runs[i].next);
    const struct backtest_request *request = merge->request;
    return !request->on_run_out || request->on_run_out(request->context, &merge->runs[0].next) ||
           error_set(error, ERROR_STOPPED, "nobody reads the rest");
}

static bool on_row(void *context, const struct past_balance *row, GError **error)
{
    struct merge *merge = context;
    struct backtest *backtest = merge->backtest;
    if (row->flaw) {
        if (backtest->bad_rows++ < MOST_NAMED_ROWS)
            add_line(backtest->warnings, "the row (%.100s, %s, %.40s) is left out: %s",
                     text_or(row->id, "NULL"), row->at ? clock_format(row->at).text : "NULL",
                     text_or(row->balance, "NULL"), row->flaw);
        return true;
    }
    if (strcmp(row->id, merge->id->str) != 0 && !begin_account(merge, row, error))
        return false;
    if (merge->is_known && backtest->rows % PROGRESS_EVERY == 0)
        ops_progress(merge->ops, "replayed %" PRId64 " rows, of %" PRId64 " out of %zu accounts",
                     backtest->rows, backtest->accounts, spool_count(merge->accounts));
    return !merge->is_known || replay_row(merge, row, error);
}

static bool replay_all(const struct ops *ops, const struct backtest_request *request,
                       struct backtest *backtest, GError **error)
{
    ops_progress(ops, "reading today's thresholds");
    OWNED(spool) accounts = source_all(ops->source, backtest->rule, error);
    if (!accounts)
        return false;
    if (spool_gap(accounts))
        add_line(backtest->warnings, "%s", spool_gap(accounts));

    g_autoptr(GString) id = g_string_new(NULL);
    struct merge merge = {ops, request, backtest, accounts, .id = id};
    for (size_t i = 0; i < backtest->score_count; i++)
        merge.runs[i].scorer = scorer_begin(&backtest->scores[i], backtest->yardstick);
    ops_progress(ops, "waiting for PostgreSQL to sort the history");
    struct history_request history = {backtest->rule, spool_columns(accounts), FOREVER, on_row,
                                      .context = &merge};
    bool is_read = balance_history_read(ops->source, &history, error);
    for (size_t i = 0; i < backtest->score_count; i++)
        scorer_end(&merge.runs[i].scorer);
    if (columns_find(spool_columns(accounts), "resets_at") >= 0 && !merge.knows_resets)
        add_line(backtest->warnings, "each reset is taken for a top-up; let history return "
                                     "resets_at, as it stood at the time");
    return is_read;
}

struct backtest *backtest_run(const struct ops *ops, const struct backtest_request *request,
                              GError **error)
{
    struct backtest *backtest = g_new0(struct backtest, 1);
    backtest->warnings = g_ptr_array_new_with_free_func(g_free);
    backtest->rule = choose_rule(ops->config, request->rule, error);
    if (backtest->rule && choose_settings(backtest, request, error) &&
        replay_all(ops, request, backtest, error))
        return backtest;
    backtest_free(backtest);
    return NULL;
}

void backtest_free(struct backtest *backtest)
{
    g_ptr_array_unref(backtest->warnings);
    g_free(backtest);
}
