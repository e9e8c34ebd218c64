#include "explain_notes.h"

#include "alertd/base/outage.h"
#include "alertd/delivery/schedule.h"
#include "alertd/message/query_check.h"
#include "alertd/message/recipient.h"
#include "alertd/ops/phrases.h"

static bool is_about_to_send(const struct rule_finding *rule, const struct channel_finding *finding)
{
    enum verdict verdict = finding->judgement.verdict;
    return (rule->account && (verdict == VERDICT_SEND || verdict == VERDICT_WAITING)) ||
           (finding->last && finding->last->next_at);
}

bool explain_channel_state(const struct ops *ops, const struct channel *channel, GPtrArray *notes,
                           GError **error)
{
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    struct channel_report report = {0};
    if (ops->ledger && !ledger_channel_report(ops->ledger, channel, &report, text, error))
        return false;
    if (report.down_since)
        NOTE(notes, NOTE_WAITS_FOR_CHANNEL, .name = channel->name, .at = report.down_since,
             .detail = report.down_reason);
    if (report.down_since && channel->fallback)
        NOTE(notes, NOTE_FALLBACK, .name = channel->fallback->name);
    if (daily_limit_is_reached(channel, report.used_today))
        NOTE(notes, NOTE_DAILY_LIMIT, .name = channel->name, .limit = channel->daily_limit);
    return true;
}

static void note_timing(const struct explanation *explanation, const struct rule_finding *rule,
                        size_t index)
{
    struct channel_finding *finding = &rule->channels[index];
    const struct channel *channel = finding->channel;
    millis delay =
        rule_channel_delay(&rule->rule->channels[index], finding->escalated_from != NULL);
    if (delay && finding->judgement.verdict == VERDICT_SEND)
        NOTE(finding->notes, NOTE_DELAY, .name = channel->name, .length = delay);
    wall_time quiet_until = recipient_quiet_until(channel, rule->account, explanation->now);
    if (quiet_until > explanation->now)
        NOTE(finding->notes, NOTE_QUIET_HOURS, .name = channel->name, .at = quiet_until);
    const char *zone = recipient_unreadable_zone(channel, rule->account);
    if (zone)
        NOTE(finding->notes, NOTE_UNREADABLE_ZONE, .detail = zone);
}

static void note_left_out(const struct account *account, struct channel_finding *finding)
{
    struct recipient recipient = recipient_of(finding->channel, account);
    if (recipient.left_out)
        NOTE(finding->notes, NOTE_PARTIAL_LIST, .detail = recipient.left_out);
    recipient_clear(&recipient);
}

static bool note_scans(const struct ops *ops, struct explanation *explanation,
                       struct rule_finding *finding, GError **error)
{
    struct rule_report report = {0};
    if (ops->ledger &&
        !ledger_rule_report(ops->ledger, finding->rule, &report, explanation->text, error))
        return false;
    if (report.failures > 0)
        NOTE(finding->notes, NOTE_SCAN_FAILED, .name = finding->rule->name,
             .detail = report.failure);
    if (report.held_since && !report.is_released)
        NOTE(finding->notes, NOTE_HELD, .name = finding->rule->name, .at = report.held_since,
             .count = report.tally.held);
    finding->scanned_at = report.succeeded_at;
    return true;
}

static void note_config_errors(const struct config *config, struct rule_finding *finding)
{
    g_autoptr(GPtrArray) errors = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    query_check_rule(config, finding->rule, finding->account->columns, errors, warnings);
    for (unsigned i = 0; i < errors->len; i++)
        NOTE(finding->notes, NOTE_CONFIG, .detail = errors->pdata[i]);
}

static bool note_rule(const struct ops *ops, struct explanation *explanation,
                      struct rule_finding *rule, GError **error)
{
    if (!note_scans(ops, explanation, rule, error))
        return false;
    if (rule->account)
        note_config_errors(ops->config, rule);
    for (size_t i = 0; i < rule->rule->channel_count; i++) {
        if (rule->account)
            note_left_out(rule->account, &rule->channels[i]);
        if (!is_about_to_send(rule, &rule->channels[i]))
            continue;
        if (rule->account)
            note_timing(explanation, rule, i);
        if (!explain_channel_state(ops, rule->channels[i].channel, rule->channels[i].notes, error))
            return false;
    }
    return true;
}

static bool bears_on(const struct problem *problem, const struct rule_finding *rule,
                     const struct channel_finding *finding)
{
    const struct channel *channel = finding->channel;
    /* They may be why the last alert missed, or why the next one will. */
    if (problem->kind == PROBLEM_LOSSES)
        return (rule->account || finding->last) &&
               (g_str_equal(problem->channel, channel->ledger_name) ||
                (finding->last && g_strcmp0(problem->channel, finding->last->carrier) == 0));
    /* While the query fails, nobody knows whether the account is due. */
    return (rule->failure || is_about_to_send(rule, finding)) &&
           problem_concerns(problem, rule->rule->ledger_name, channel->ledger_name);
}

/* Beside each of the rules' channels that it bears on. Returns whether there was one. */
static bool note_beside_channels(struct explanation *explanation, const struct problem *problem)
{
    bool is_noted = false;
    for (size_t r = 0; r < explanation->rule_count; r++) {
        struct rule_finding *rule = &explanation->rules[r];
        for (size_t i = 0; i < rule->rule->channel_count; i++) {
            struct channel_finding *finding = &rule->channels[i];
            if (bears_on(problem, rule, finding)) {
                note_problem(finding->notes, problem);
                is_noted = true;
            }
        }
    }
    return is_noted;
}

static bool delays_a_delivery(const struct explanation *explanation, const struct problem *problem)
{
    for (unsigned i = 0; i < explanation->latest->len; i++) {
        struct delivery_report *last =
            &g_array_index(explanation->latest, struct delivery_report, i);
        if (last->next_at && problem_concerns(problem, last->origin, last->channel))
            return true;
    }
    return false;
}

static bool note_health(const struct ops *ops, struct explanation *explanation, GError **error)
{
    g_autoptr(GArray) daemons = ledger_daemons(ops->ledger, explanation->text, error);
    g_autoptr(GArray) problems =
        daemons ? health_problems(ops->config, ops->ledger, explanation->text, error) : NULL;
    if (!problems)
        return false;
    if (daemons->len == 0)
        NOTE(explanation->notes, NOTE_NO_DAEMON);
    for (unsigned i = 0; i < problems->len; i++) {
        const struct problem *problem = &g_array_index(problems, struct problem, i);
        if ((!problem->origin && !problem->channel) ||
            (!note_beside_channels(explanation, problem) &&
             delays_a_delivery(explanation, problem)))
            note_problem(explanation->notes, problem);
    }
    return true;
}

bool explain_add_notes(const struct ops *ops, struct explanation *explanation, GError **error)
{
    for (size_t i = 0; i < explanation->rule_count; i++)
        if (!note_rule(ops, explanation, &explanation->rules[i], error))
            return false;
    if (!ops->ledger)
        NOTE(explanation->notes, NOTE_NEVER_RAN);
    else if (!note_health(ops, explanation, error))
        return false;
    if (outage_is_open("redis", NULL))
        NOTE(explanation->notes, NOTE_LEDGER_ALONE);
    return true;
}
