/* Answers "was this customer warned?", on which a billing system may cut them off. */
#include "alertd/ops/episodes.h"
#include "alertd/ops/names.h"
#include "alertd/ops/phrases.h"
#include "lookup.h"
#include "period.h"

static bool check_time(const struct ops *ops, wall_time at, GError **error)
{
    wall_time now = ops_now(ops);
    millis kept = ops->config->postgres.keep_history;
    if (at > now + MINUTE)
        return ops_fail(error, FAILURE_USAGE, "--at lies in the future");
    return at >= now - kept ||
           ops_fail(error, FAILURE_REFUSED, "that is longer ago than keep_history, which is %s",
                    clock_format_length(kept).text);
}

/* While no scan looks, a top-up would go unseen. */
static bool check_scans(const struct ops *ops, const struct rule *only, wall_time at,
                        GError **error)
{
    bool is_covered = false;
    for (size_t i = 0; i < ops->config->rule_count; i++) {
        const struct rule *rule = &ops->config->rules[i];
        wall_time since;
        wall_time until;
        if (rule->channel_count == 0 || (only && rule != only))
            continue;
        if (!ledger_episodes_known(ops->ledger, rule, &since, &until, error))
            return false;
        if (!since || at < since)
            continue;
        if (at - MAX(since, until) > 2 * rule->interval + SCAN_GRACE)
            return ops_fail(error, FAILURE_UNAVAILABLE,
                            "it cannot be known: %s has not been scanned since %s", rule->name,
                            local_time(MAX(since, until)).text);
        is_covered = true;
    }
    return is_covered || ops_fail(error, FAILURE_UNAVAILABLE,
                                  "it cannot be known: no scan had recorded episodes%s%s by %s",
                                  only ? " of " : "", only ? only->name : "", local_time(at).text);
}

static const struct rule *rule_of(const struct config *config, const struct episode_report *episode)
{
    for (const struct rule *rule = config->rules; rule < config->rules + config->rule_count; rule++)
        if (rule->channel_count > 0 && g_str_equal(rule->ledger_name, episode->origin))
            return rule;
    return NULL;
}

/* A top-up since the last scan has ended the episode, although the ledger does not know yet. */
static bool has_just_ended(const struct ops *ops, const struct rule *rule,
                           const struct episode_report *episode, bool *has_ended, GError **error)
{
    OWNED(account) account = NULL;
    if (!lookup_row(ops, rule, episode->account, &account, error))
        return false;
    *has_ended = !account || account_is_healthy(account) ||
                 (episode->ran_out_at && account->is_due &&
                  !policy_has_run_out(&rule->policy, account_figures(account)));
    return true;
}

static bool read_episodes(const struct ops *ops, struct warning *warning, const struct rule *only,
                          bool is_now, GError **error)
{
    g_autofree char *customer = lookup_owner(ops, only, warning->account, error);
    if (!customer)
        return false;
    GArray *episodes = ledger_episode_reports(
        ops->ledger, customer, is_now ? warning->at + DAY : warning->at, warning->text, error);
    warning->episodes = episodes;
    for (unsigned i = episodes ? episodes->len : 0; i-- > 0;) {
        const struct episode_report *episode = &g_array_index(episodes, struct episode_report, i);
        const struct rule *rule = rule_of(ops->config, episode);
        bool is_left_out =
            !rule || (only && (rule != only || !g_str_equal(episode->account, warning->account)));
        if (!is_left_out && is_now && !has_just_ended(ops, rule, episode, &is_left_out, error))
            return false;
        if (is_left_out)
            g_array_remove_index(episodes, i);
    }
    return episodes != NULL;
}

static void judge(struct warning *warning)
{
    wall_time latest = 0;
    for (unsigned i = 0; i < warning->episodes->len; i++) {
        const struct episode_report *episode =
            &g_array_index(warning->episodes, struct episode_report, i);
        wall_time warned_at = episode->warned_at ? episode->warned_at : FOREVER;
        if (warned_at > latest) {
            latest = warned_at;
            warning->worst = episode;
        }
    }
    warning->warned_at = latest <= warning->at ? latest : 0;
    warning->is_warned = warning->warned_at && warning->at - latest >= warning->notice;
}

static bool find(const struct ops *ops, const struct warning_query *query, struct warning *warning,
                 GError **error)
{
    const struct rule *only = query->rule ? names_rule(ops->config, query->rule, error) : NULL;
    if ((query->rule && !only) || !period_read_notice(query->notice, &warning->notice, error) ||
        !period_read_time(ops, "at", query->at ? query->at : "now", &warning->at, error) ||
        !check_time(ops, warning->at, error))
        return false;
    warning->account = lookup_in_rule(ops, only, query->account, error);
    if (!warning->account || !check_scans(ops, only, warning->at, error) ||
        !read_episodes(ops, warning, only, !query->at, error))
        return false;
    judge(warning);
    return true;
}

struct warning *warning_find(const struct ops *ops, const struct warning_query *query,
                             GError **error)
{
    struct warning *warning = g_new(struct warning, 1);
    *warning = (struct warning){.config = ops->config, .text = g_string_chunk_new(256)};
    if (!find(ops, query, warning, error))
        g_clear_pointer(&warning, warning_free);
    return warning;
}

void warning_free(struct warning *warning)
{
    g_free(warning->account);
    g_clear_pointer(&warning->episodes, g_array_unref);
    g_string_chunk_free(warning->text);
    g_free(warning);
}

json_t *warning_json(const struct warning *warning)
{
    json_t *json = json_object();
    put_text(json, "account", warning->account);
    put_flag(json, "warned", warning->is_warned);
    put_time(json, "warned_at", warning->warned_at);
    json_object_set_new(json, "notice_s",
                        warning->warned_at
                            ? json_integer((warning->at - warning->warned_at) / SECOND)
                            : json_null());
    put_text(json, "why_not",
             warning->worst && !warning->is_warned ? warning->worst->why_not : NULL);
    json_object_set_new(json, "episodes", episodes_json(warning->config, warning->episodes));
    return json;
}
