#include "parts.h"

#include "alertd/core/address.h"
#include "alertd/core/amount.h"

#include <string.h>

const char *part_name(enum part part)
{
    static const char *const names[PART_COUNT] = {
        [PART_SUBJECT] = "subject", [PART_TEXT] = "text", [PART_HTML] = "html",
        [PART_SMS] = "sms",         [PART_CHAT] = "chat", [PART_ROW] = "row",
    };
    return names[part];
}

static enum escape escape_of(const struct channel *carrier, enum part part)
{
    static const enum escape escapes[PART_COUNT] = {
        [PART_SUBJECT] = ESCAPE_HEADER, [PART_HTML] = ESCAPE_HTML};
    return part == PART_CHAT ? carrier->descriptor->escape : escapes[part];
}

/* The name in the channel's "Name <address>", or an SMS's sender id. */
static char *name_in_sender(const struct scope *scope)
{
    const struct channel *carrier = scope->facts->carrier;
    if (carrier->sender_name || !carrier->sender.template)
        return g_strdup(carrier->sender_name);
    g_autofree char *name = variables_render(scope, &carrier->sender, ESCAPE_HEADER, NULL);
    if (!name)
        return NULL;
    char *bracket = strrchr(name, '<');
    if (bracket)
        *bracket = '\0';
    bool is_address = !bracket && (strchr(name, '@') || strchr("+" G_CSET_DIGITS, *name));
    return is_address || address_is_blank(g_strdelimit(name, "\"", ' ')) ? NULL
                                                                         : g_steal_pointer(&name);
}

/* That of the rule's own mail before any other, as two rules may serve two companies. */
static const char *name_in_mail(const struct letter_facts *facts)
{
    for (size_t i = 0; facts->rule && i < facts->rule->channel_count; i++)
        if (facts->rule->channels[i].channel->sender_name)
            return facts->rule->channels[i].channel->sender_name;
    return facts->config->sender_name;
}

/* A reseller's customers must never read the operator's name. */
char *part_signature(const struct scope *scope, const struct topic *topic)
{
    const struct letter_facts *facts = scope->facts;
    bool is_mail = facts->carrier->medium == MEDIUM_EMAIL;
    char *own = is_mail || topic->brand ? name_in_sender(scope) : NULL;
    if (own || topic->brand)
        return own;
    const char *company = facts->config->company;
    return g_strdup(company || is_mail ? company : name_in_mail(facts));
}

static enum alert_news news_of(const struct rule *rule, bool has_run_out)
{
    if (rule->policy.kind == RULE_QUOTA)
        return has_run_out ? NEWS_QUOTA_SPENT : NEWS_QUOTA;
    if (rule->policy.kind == RULE_EXPIRY)
        return has_run_out ? NEWS_EXPIRED : NEWS_EXPIRY;
    if (rule->policy.when == WHEN_ABOVE)
        return NEWS_HIGH;
    return has_run_out ? NEWS_EMPTY : NEWS_LOW;
}

/* "About 300 days left" would belie the advice to act soon. */
static millis time_worth_saying(const struct rule *rule, millis time_left)
{
    return time_left <= 2 * rule->warn_before ? time_left : 0;
}

/* What the text says of the account's figures. */
static struct builtin_facts facts_of(const struct rule *rule, const struct account *account)
{
    struct figures figures = account_figures(account);
    millis until_period = g_ascii_strtoll(account->seconds_left, NULL, 10) * SECOND;
    struct builtin_facts facts = {
        .news = news_of(rule, policy_has_run_out(&rule->policy, figures)),
        .balance = figures.balance,
        .threshold = figures.threshold,
        .time_left = rule->policy.kind == RULE_EXPIRY
                         ? MAX(until_period, 0)
                         : time_worth_saying(rule, account->outlook.time_left),
    };
    /* A reset that is overdue would be no news. */
    if (rule->policy.kind == RULE_EXPIRY || until_period > 0)
        facts.time = account_value(account, account->columns->period);
    /* To name a threshold that has not been reached would only puzzle the reader. */
    if (facts.news == NEWS_LOW && amount_is_valid(figures.balance) &&
        amount_is_valid(figures.threshold) && facts.time_left &&
        amount_compare(figures.balance, figures.threshold) > 0)
        facts.threshold = NULL;
    return facts;
}

static char *builtin_alert(const struct scope *scope, const struct topic *topic, enum part part)
{
    const struct letter_facts *facts = scope->facts;
    const struct account *account = facts->account;
    g_autofree char *sender = part_signature(scope, topic);
    struct builtin_facts builtin = facts_of(facts->rule, account);
    builtin.sender = sender;
    builtin.name = account_get(account, "name");
    builtin.label = account_get(account, "account_label");
    builtin.zones = variables_in(scope).zones;
    builtin.currency = account_get(account, "currency");
    builtin.top_up_url = account_get(account, "top_up_url");
    builtin.unsubscribe_url = scope->unsubscribe_url;
    builtin.max_segments = facts->carrier->max_segments;
    builtin.escape = escape_of(facts->carrier, part);
    return builtin_render(part, topic->locale, &builtin);
}

/* Good enough for the operator, but not for a customer. */
static char *builtin_notice(const struct letter_facts *facts, enum part part)
{
    const char *about = document_get_scalar(facts->event, "channel");
    if (!about)
        about = document_get_scalar(facts->event, "rule");
    g_autofree char *notice = g_strdup_printf(
        "alertd: %.100s%s%.100s%s%s", facts->event_type, about ? " " : "", about ? about : "",
        part == PART_TEXT ? "\n\n" : "", part == PART_TEXT ? facts->event_text : "");
    return template_escape(notice, escape_of(facts->carrier, part));
}

static char *builtin_row(const struct scope *row, const struct topic *topic, enum escape escape)
{
    const struct rule *rule = row->facts->route->digest->rule;
    const char *days_left = variable_get(row, "days_left");
    double days = amount_is_valid(days_left) ? g_ascii_strtod(days_left, NULL) : 0;
    struct builtin_facts builtin = {
        .news = news_of(rule, false),
        .id = variable_get(row, "id"),
        .name = variable_get(row, "name"),
        .label = variable_get(row, "account_label"),
        .balance = variable_get(row, rule->policy.kind == RULE_QUOTA ? "used" : "balance"),
        .threshold = variable_get(row, "quota"),
        .time = variable_get(row, "expires_at"),
        .zones = variables_in(row).zones,
        .currency = variable_get(row, "currency"),
        .time_left = time_worth_saying(rule, (millis)CLAMP(days * (double)DAY, 0, (double)FOREVER)),
        .escape = escape,
    };
    return builtin_render(PART_ROW, topic->locale, &builtin);
}

unsigned part_count_rows(const struct letter_facts *facts)
{
    for (unsigned count = 0;; count++) {
        char path[32];
        g_snprintf(path, sizeof path, "rows.%u", count);
        if (!facts->route || !facts->route->digest || !document_has(facts->event, path))
            return count;
    }
}

char *part_write_rows(const struct scope *scope, const struct topic *topic, enum escape escape,
                      GError **error)
{
    const struct placed_template *written = wording_part(scope->facts->config, topic, PART_ROW);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_null_terminated(1, g_free, true);
    char path[32];
    struct scope row = {.facts = scope->facts, .row = path, .text = scope->text};
    for (unsigned listed = part_count_rows(scope->facts);
         lines->len + scope->rows_left_out < listed;) {
        g_snprintf(path, sizeof path, "rows.%u", lines->len);
        char *line = written ? variables_render(&row, written, escape, error)
                             : builtin_row(&row, topic, escape);
        if (!line)
            return NULL;
        g_ptr_array_add(lines, line);
    }
    const char *count = variable_get(scope, "count");
    gint64 unlisted = (count ? g_ascii_strtoll(count, NULL, 10) : 0) - lines->len;
    if (unlisted > 0) {
        g_autofree char *rest = g_strdup_printf("%" G_GINT64_FORMAT, unlisted);
        g_ptr_array_add(lines, builtin_digest_rest(topic->locale, rest));
    }
    return g_strjoinv(escape == ESCAPE_HTML ? "<br>\n" : "\n", (char **)lines->pdata);
}

/* An SMS has no room for the rows. */
static char *builtin_digest(const struct scope *scope, const struct topic *topic, enum part part,
                            GError **error)
{
    const struct letter_facts *facts = scope->facts;
    enum escape escape = escape_of(facts->carrier, part);
    const char *count = variable_get(scope, "count"); /* only a sample has none */
    g_autofree char *heading = builtin_digest_heading(
        topic->locale, news_of(facts->route->digest->rule, false), count ? count : "[count]");
    g_autoptr(GString) text = g_string_new(heading);

    /* Groups that share an address need to be told apart. */
    const char *group = facts->is_for_customer ? NULL : variable_get(scope, "group");
    if (group) {
        g_autofree char *escaped = template_escape(group, escape);
        g_string_append_printf(text, " (%s)", escaped);
    }
    if (part == PART_TEXT || part == PART_CHAT) {
        g_autofree char *rows = part_write_rows(scope, topic, escape, error);
        if (!rows)
            return NULL;
        g_string_append_printf(text, part == PART_TEXT ? "\n\n%s\n" : "\n%s", rows);
    }
    return g_strdup(text->str);
}

char *part_write(const struct scope *scope, const struct topic *topic, enum part part,
                 GError **error)
{
    const struct letter_facts *facts = scope->facts;
    bool is_digest = facts->route && facts->route->digest;
    const struct placed_template *written = wording_part(facts->config, topic, part);
    if (written) {
        enum escape escape = escape_of(facts->carrier, part);
        g_autofree char *rows = NULL;
        if (is_digest && wording_uses(written->template, "rows") &&
            !(rows = part_write_rows(scope, topic, escape, error)))
            return NULL;
        if (rows && escape == ESCAPE_HEADER)
            g_strdelimit(rows, "\n", ' ');
        struct scope with_rows = *scope;
        with_rows.rows = rows;
        return variables_render(&with_rows, written, escape, error);
    }
    if (is_digest)
        return builtin_digest(scope, topic, part, error);
    if (!facts->event)
        return builtin_alert(scope, topic, part);
    if (!facts->is_for_customer)
        return builtin_notice(facts, part);
    error_set(error, ERROR_INVALID, "[template %s] has no %s", topic->template, part_name(part));
    return NULL;
}
