#include "alertd/store/ledger_reports.h"

#include "ledger_call.h"
#include "row.h"

/* For a function of one argument, or of none if that is NULL. */
static PGresult *ask(struct ledger *ledger, const char *function, const char *argument,
                     GError **error)
{
    OWNED(params) params = params_new();
    if (argument)
        params_text(params, argument);
    return ledger_call(ledger, function, params, error);
}

bool ledger_knows_account(struct ledger *ledger, const char *account, bool *is_known,
                          GError **error)
{
    g_autoptr(PGresult) rows = ask(ledger, "knows_account", account, error);
    *is_known = rows && cell_flag(rows, 0, 0);
    return rows != NULL;
}

bool ledger_owner(struct ledger *ledger, const char *origin, const char *account, char **customer,
                  GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, origin);
    params_text(params, account);
    g_autoptr(PGresult) rows = ledger_call(ledger, "recorded_owner", params, error);
    *customer = rows && !PQgetisnull(rows, 0, 0) ? g_strdup(PQgetvalue(rows, 0, 0)) : NULL;
    return rows != NULL;
}

static PGresult *ask_with_addresses(struct ledger *ledger, const char *function,
                                    const char *account, const GPtrArray *addresses, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, account);
    params_texts(params, addresses);
    return ledger_call(ledger, function, params, error);
}

GArray *ledger_mutes(struct ledger *ledger, const char *account, const GPtrArray *addresses,
                     GStringChunk *text, GError **error)
{
    g_autoptr(PGresult) rows =
        ask_with_addresses(ledger, "mute_reports", account, addresses, error);
    GArray *mutes = rows ? g_array_new(false, false, sizeof(struct mute_report)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct mute_report mute = {
            .channel = row_text(row, "channel"),
            .reason = row_text(row, "reason"),
            .topic = row_text(row, "topic"),
            .is_of_address = row_flag(row, "is_of_address"),
            .address = row_address(row, "address"),
            .since = row_number(row, "since"),
            .until = row_number(row, "until"),
        };
        g_array_append_val(mutes, mute);
    }
    return mutes;
}

GArray *ledger_actions(struct ledger *ledger, const char *account, const GPtrArray *addresses,
                       GStringChunk *text, GError **error)
{
    g_autoptr(PGresult) rows =
        ask_with_addresses(ledger, "action_reports", account, addresses, error);
    GArray *actions = rows ? g_array_new(false, false, sizeof(struct action_report)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct action_report action = {
            .at = row_number(row, "at"),
            .who = row_text(row, "who"),
            .command = row_text(row, "command"),
            .target = row_text(row, "target"),
            .topic = row_text(row, "topic"),
            .until = row_number(row, "until"),
        };
        g_array_append_val(actions, action);
    }
    return actions;
}

GArray *ledger_skip_reports(struct ledger *ledger, const char *account, GStringChunk *text,
                            GError **error)
{
    g_autoptr(PGresult) rows = ask(ledger, "skip_reports", account, error);
    GArray *skips = rows ? g_array_new(false, false, sizeof(struct skip_report)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct skip_report skip = {
            .origin = row_text(row, "origin"),
            .channel = row_text(row, "channel"),
            .verdict = row_text(row, "verdict"),
            .reason = row_text(row, "reason"),
            .balance = row_amount(row, "balance"),
            .threshold = row_amount(row, "threshold"),
            .since = row_number(row, "since"),
            .until = row_number(row, "until"),
        };
        g_array_append_val(skips, skip);
    }
    return skips;
}

GArray *ledger_daemons(struct ledger *ledger, GStringChunk *text, GError **error)
{
    g_autoptr(PGresult) rows = ask(ledger, "daemon_reports", NULL, error);
    GArray *daemons = rows ? g_array_new(false, false, sizeof(struct daemon_report)) : NULL;
    for (struct row row = {rows, 0, text}; row.index < PQntuples(rows); row.index++) {
        struct daemon_report daemon = {
            .host = row_text(row, "host"),
            .version = row_text(row, "version"),
            .pid = row_number(row, "pid"),
            .started_at = row_number(row, "started_at"),
            .is_once = row_flag(row, "is_once"),
        };
        g_array_append_val(daemons, daemon);
    }
    return daemons;
}

bool ledger_rule_report(struct ledger *ledger, const struct rule *rule, struct rule_report *report,
                        GStringChunk *text, GError **error)
{
    g_autoptr(PGresult) rows = ask(ledger, "rule_report", rule->ledger_name, error);
    struct row row = {rows, 0, text};
    *report = (struct rule_report){
        .failure = row_text(row, "failure"),
        .failures = row_number(row, "failures"),
        .succeeded_at = row_number(row, "succeeded_at"),
        .held_since = row_number(row, "held_since"),
        .tally.due = row_number(row, "due"),
        .tally.queued = row_number(row, "queued"),
        .tally.suppressed = row_number(row, "suppressed"),
        .tally.skipped = row_number(row, "skipped"),
        .tally.held = row_number(row, "held"),
        .tally.waiting = row_number(row, "waiting"),
        .tally.missed = row_number(row, "missed"),
        .took = row_number(row, "took_ms"),
        .is_scanning = row_flag(row, "is_scanning"),
        .by_once = row_flag(row, "by_once"),
        .is_released = row_flag(row, "released"),
    };
    return rows != NULL;
}

bool ledger_channel_report(struct ledger *ledger, const struct channel *channel,
                           struct channel_report *report, GStringChunk *text, GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, channel->ledger_name);
    params_number(params, calendar_day(channel->timezone, ledger_now(ledger)).number);
    g_autoptr(PGresult) rows = ledger_call(ledger, "channel_report", params, error);
    struct row row = {rows, 0, text};
    *report = (struct channel_report){
        .down_reason = row_text(row, "down_reason"),
        .down_since = row_number(row, "down_since"),
        .tried_at = row_number(row, "tried_at"),
        .used_today = row_number(row, "used_today"),
    };
    return rows != NULL;
}

bool ledger_backlog(struct ledger *ledger, const struct channel *channel, struct backlog *backlog,
                    GError **error)
{
    OWNED(params) params = params_new();
    params_text(params, channel->ledger_name);
    params_text(params, identifier_floor(ledger_now(ledger) - DAY).text);
    g_autoptr(PGresult) rows = ledger_call(ledger, "backlog", params, error);
    struct row row = {.rows = rows};
    *backlog = (struct backlog){
        .queued = row_number(row, "queued"),
        .retrying = row_number(row, "retrying"),
        .deferred = row_number(row, "deferred"),
        .lag = row_number(row, "lag_ms"),
        .lost = row_number(row, "lost"),
    };
    return rows != NULL;
}
