#include "alertd/ops/trial.h"
#include "alertd/config/opt_outs.h"
#include "alertd/store/ledger_renames.h"

#include "alertd/core/address.h"
#include "alertd/message/letter.h"
#include "alertd/message/recipient.h"
#include "alertd/ops/names.h"
#include "alertd/ops/phrases.h"
#include "alertd/store/ledger_opt_outs.h"
#include "lookup.h"

#define SAMPLE_ID "sample"

/* For a channel that nothing uses yet. */
static const struct rule stand_in = {
    .name = "test", .ledger_name = "test", .topic = TOPIC_ALERTS, .template = "test"};

static bool carries(const struct channel *carrier, const struct channel *channel)
{
    return channel == carrier || channel->fallback == carrier;
}

/* Takes the wording of the named rule or route, or else of the first that uses the channel. */
static bool choose_origin(struct letter_facts *facts, const struct trial_request *request,
                          GError **error)
{
    const struct config *config = facts->config;
    const char *typed = request->rule;
    if (typed) {
        facts->rule = config_rule(config, typed);
        facts->route = facts->rule ? NULL : names_find_route(config, typed);
        return names_origin(config, typed, error) != NULL;
    }
    for (size_t i = 0; i < config->rule_count; i++)
        for (size_t j = 0; j < config->rules[i].channel_count; j++)
            if (carries(facts->carrier, config->rules[i].channels[j].channel)) {
                facts->rule = &config->rules[i];
                return true;
            }
    for (size_t i = 0; i < config->route_count; i++)
        for (size_t j = 0; j < config->routes[i].notify_count; j++)
            if (carries(facts->carrier, config->routes[i].notify[j]) &&
                (config->routes[i].accounts || !request->account)) {
                facts->route = &config->routes[i];
                return true;
            }
    facts->rule = &stand_in;
    return true;
}

/* One that is due under the rule's kind. */
static struct account *sample_account(const struct rule *rule, const char *locale, wall_time now)
{
    enum rule_kind kind = rule ? rule->policy.kind : RULE_BALANCE;
    const struct kind_names *own = names_of_kind(kind);
    bool is_above = rule && rule->policy.when == WHEN_ABOVE;
    struct time_text tomorrow = clock_format(now + DAY);
    const char *const names[] = {"id", "locale", own->period, own->balance, own->threshold};
    const char *const values[][G_N_ELEMENTS(names)] = {
        [RULE_BALANCE] = {SAMPLE_ID, locale, tomorrow.text, is_above ? "14.50" : "4.50", "10.00"},
        [RULE_QUOTA] = {SAMPLE_ID, locale, tomorrow.text, "85", "100"},
        [RULE_EXPIRY] = {SAMPLE_ID, locale, tomorrow.text},
    };

    OWNED(columns) columns = columns_new(G_N_ELEMENTS(names) - (own->balance ? 0 : 2));
    for (int i = 0; i < columns->count; i++)
        columns->at[i].name = g_strdup(names[i]);
    columns->kind = kind;
    columns->id = columns_find(columns, "id");
    columns->period = columns_find(columns, own->period);
    columns->balance = own->balance ? columns_find(columns, own->balance) : -1;
    columns->threshold = own->threshold ? columns_find(columns, own->threshold) : -1;
    columns->notice = kind == RULE_EXPIRY ? g_strdup(rule->policy.levels[0].at.amount) : NULL;

    g_autoptr(GByteArray) block = g_byte_array_new();
    struct account *account = account_append(block, columns, values[kind], true);
    if (kind != RULE_BALANCE)
        account_set_period(account, now + DAY, now);
    return account_copy(account);
}

/* The row that the message's own rule or route would read. */
static struct account *real_account(const struct ops *ops, struct letter_facts *facts,
                                    const char *id, GError **error)
{
    if (facts->rule == &stand_in && ops->config->rule_count > 0)
        facts->rule = &ops->config->rules[0];
    const struct rule *rule = facts->route ? facts->route->accounts : facts->rule;
    if (!rule || rule == &stand_in) {
        ops_fail(error, FAILURE_USAGE, "no query finds accounts for this message; name a --rule");
        return NULL;
    }
    OWNED(account) account = NULL;
    g_autofree char *trimmed = g_strstrip(g_strdup(id));
    if (!lookup_row(ops, rule, trimmed, &account, error))
        return NULL;
    if (!account)
        ops_fail(error, FAILURE_NOT_FOUND, "the query of %s omits the account %s", rule->name, id);
    else if (account_flaw(account))
        ops_fail(error, FAILURE_REFUSED, "account %s: %s", id, account_flaw(account));
    else if (facts->rule && rule->policy.kind == RULE_EXPIRY && !account->period)
        ops_fail(error, FAILURE_REFUSED, "account %s never expires", id);
    else if (facts->rule && rule->policy.kind != RULE_EXPIRY && !account->is_due &&
             !account_is_healthy(account))
        ops_fail(error, FAILURE_REFUSED, "account %s has no %s or no %s", id,
                 names_of_kind(rule->policy.kind)->balance,
                 names_of_kind(rule->policy.kind)->threshold);
    else
        return g_steal_pointer(&account);
    return NULL;
}

static bool send_letter(const struct ops *ops, struct letter_facts facts, struct trial *trial,
                        GError **error)
{
    static const char event_text[] = "{\"sample\":true}";
    OWNED(document) event = document_parse(event_text, strlen(event_text), NULL);
    if (facts.route) {
        facts.event = event;
        facts.event_text = event_text;
        facts.event_type = SAMPLE_ID;
        facts.is_for_customer = facts.carrier->to_column != NULL;
    }
    /* A test needs no ledger. Without one, its unsubscribe link leads nowhere. */
    struct link_key link_key = {0};
    if (facts.carrier->feedback.unsubscribe && ledger_link_key(ops->ledger, &link_key, NULL) &&
        ledger_follow_renames(ops->ledger, ops->config, NULL))
        facts.link_key = &link_key;
    OWNED(sender) sender = sender_new(ops->config, facts.carrier, error);
    OWNED(letter) letter = sender ? letter_compose(&facts, error) : NULL;
    if (!letter)
        return false;
    OWNED(connection) connection = connection_new(sender);
    ops_progress(ops, "sending");
    letter_send(letter, connection, deadline_after(facts.carrier->timeout, ops->stop),
                &trial->result);
    /* No other delivery is there to tell whose fault an unclear refusal is. */
    trial->outcome = trial->result.likely;
    trial->made_up = letter_missing_variable(letter, &(struct place){0});
    return true;
}

static bool attempt(const struct ops *ops, const struct trial_request *request,
                    struct letter_facts facts, struct trial *trial, GError **error)
{
    const struct channel *channel = trial->channel;
    if (!channel->to_column && !channel->fixed_address)
        return send_letter(ops, facts, trial, error);
    /* Never the account's own address: a test must not reach a customer by accident. */
    const char *typed = text_or(request->address, channel->fixed_address);
    if (!typed)
        return ops_fail(error, FAILURE_USAGE, "test needs an ADDRESS for the channel %s",
                        channel->name);
    g_autoptr(GError) failure = NULL;
    facts.address = trial->address = recipient_clean(channel, typed, NULL, &failure);
    if (trial->address)
        return send_letter(ops, facts, trial, error);
    trial->outcome = result_set(&trial->result, OUTCOME_REFUSED, NULL,
                                "cannot read the address: %s", failure->message);
    return true;
}

static bool run(const struct ops *ops, const struct trial_request *request, struct trial *trial,
                GError **error)
{
    wall_time now = clock_wall();
    trial->id = identifier_new(now);
    trial->channel = names_channel(ops->config, request->channel, error);
    struct letter_facts facts = {.config = ops->config,
                                 .carrier = trial->channel,
                                 .id = trial->id.text,
                                 .created_at = now,
                                 .level = ""};
    if (!trial->channel || !choose_origin(&facts, request, error))
        return false;

    OWNED(account) account = request->account ? real_account(ops, &facts, request->account, error)
                                              : sample_account(facts.rule, request->locale, now);
    if (!account)
        return false;
    facts.is_sample = !request->account || facts.route;
    if (!facts.route || facts.route->accounts)
        facts.account = account;
    if (request->account && facts.rule && account->is_due)
        facts.level = policy_level(&facts.rule->policy, account_figures(account));
    return attempt(ops, request, facts, trial, error);
}

struct trial *trial_run(const struct ops *ops, const struct trial_request *request, GError **error)
{
    if (request->account && request->locale) {
        ops_fail(error, FAILURE_USAGE, "choose --account or --locale; the row has its own locale");
        return NULL;
    }
    struct trial *trial = g_new0(struct trial, 1);
    if (!run(ops, request, trial, error))
        g_clear_pointer(&trial, trial_free);
    return trial;
}

void trial_free(struct trial *trial)
{
    g_free(trial->address);
    g_free(trial);
}

json_t *trial_json(const struct trial *trial)
{
    static const char *const outcomes[] = {
        [OUTCOME_ACCEPTED] = "accepted",
        [OUTCOME_UNKNOWN] = "unknown",
        [OUTCOME_CHANNEL_FAULT] = "channel_fault",
        [OUTCOME_TEMPORARY] = "temporary",
        [OUTCOME_REFUSED] = "refused",
        [OUTCOME_UNSUBSCRIBED] = "unsubscribed",
    };
    json_t *json = json_object();
    put_text(json, "outcome", outcomes[trial->outcome]);
    put_text(json, "reply", trial->result.reply);
    put_text(json, "key", trial->result.key);
    put_text(json, "id", trial->id.text);
    g_autofree char *to = address_shown(trial->address);
    put_text(json, "to", to);
    put_text(json, "reference", trial->result.reference);
    return json;
}
