#include "alertd/message/query_check.h"

#include "alertd/message/recipient.h"
#include "parts.h"

struct query_check {
    const struct config *config;
    const struct columns *columns; /* NULL for a route without accounts */
    const struct rule *rule;       /* whose query gave the columns */
    const struct route *route;
    const struct digest *digest;
    const struct channel *channel, *carrier; /* being checked: the latter may be a fallback */
    struct topic topic;
    GPtrArray *errors;
};

G_GNUC_PRINTF(3, 4)
static void complain(GPtrArray *complaints, struct place place, const char *format, ...)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s:%u: ", place.file, place.line);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
    /* Several channels may share a template. */
    if (!g_ptr_array_find_with_equal_func(complaints, text->str, g_str_equal, NULL))
        g_ptr_array_add(complaints, g_strdup(text->str));
    g_string_free(text, true);
}

static bool has_column(const struct query_check *check, const char *name)
{
    return check->columns && columns_find(check->columns, name) >= 0;
}

static void complain_of_column(const struct query_check *check, struct place place,
                               const char *name)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < check->columns->count; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", check->columns->at[i].name);
    complain(check->errors, place, "the query of rule %s returns no column for {{%s}}; it has %s",
             check->rule->name, name, names->str);
}

/* What a template words, which decides the variables that it has. */
enum usage {
    USAGE_MESSAGE,
    USAGE_CHANNEL_KEY,
    USAGE_DIGEST_ROW,
};

/* The topic has no language or level, so this finds the id that every reader falls back on. */
static bool has_template_id(const struct query_check *check)
{
    return wording_approved(check->config, &check->topic, check->carrier) != NULL;
}

static bool has_variable(const struct query_check *check, const char *name, enum usage usage)
{
    if (!check->digest || usage == USAGE_DIGEST_ROW) {
        if (has_column(check, name) || (check->digest && !check->columns))
            return true;
    } else if (check->digest->group_by && g_ascii_strcasecmp(name, check->digest->group_by) == 0) {
        return true;
    }
    switch (variable_source(name)) {
    case SOURCE_EVENT:
        return check->route != NULL;
    case SOURCE_MESSAGE:
        return usage == USAGE_CHANNEL_KEY;
    case SOURCE_APPROVAL:
        return usage == USAGE_CHANNEL_KEY && has_template_id(check);
    case SOURCE_ALERT:
        return true;
    case SOURCE_LINK:
        return check->channel->feedback.unsubscribe || check->carrier->feedback.unsubscribe;
    case SOURCE_OUTLOOK:
        return check->rule &&
               (check->rule->warn_before || (check->rule->policy.kind == RULE_EXPIRY &&
                                             g_ascii_strcasecmp(name, "days_left") == 0));
    case SOURCE_QUOTA:
        return check->rule && check->rule->policy.kind == RULE_QUOTA;
    case SOURCE_DIGEST:
        return check->digest &&
               (usage != USAGE_DIGEST_ROW || g_ascii_strcasecmp(name, "rows") != 0);
    default:
        return false;
    }
}

static void complain_of_variable(const struct query_check *check, struct place place,
                                 const char *name, enum usage usage)
{
    enum variable_source source = variable_source(name);
    if (source == SOURCE_LINK)
        complain(check->errors, place,
                 "{{%s}} has no value on channel %s; set unsubscribe = yes there", name,
                 check->channel->name);
    else if (source == SOURCE_APPROVAL && usage == USAGE_CHANNEL_KEY)
        complain(check->errors, place, "{{%s}} has no value; set %s.template_id in [template %s]",
                 name, check->carrier->name, check->topic.template);
    else if (source == SOURCE_OUTLOOK && check->rule && check->rule->policy.kind != RULE_EXPIRY)
        complain(check->errors, place, "{{%s}} has no value in rule %s; set warn_before there",
                 name, check->rule->name);
    else if (check->digest && usage != USAGE_DIGEST_ROW)
        complain(check->errors, place,
                 "{{%s}} has no value in a digest, which has count, group and rows; use columns in "
                 "the key row",
                 name);
    else if (check->columns)
        complain_of_column(check, place, name);
    else
        complain(check->errors, place,
                 "{{%s}} has no value in a route without accounts; write {{event.%s}}, or set "
                 "accounts",
                 name, name);
}

static void check_template(const struct query_check *check, const struct placed_template *placed,
                           enum usage usage)
{
    const struct template_variable *used;
    for (size_t i = 0; placed->template && (used = template_variable(placed->template, i)); i++) {
        struct place place = {placed->place.file, placed->place.line + used->line};
        if (!used->has_default && !has_variable(check, used->name, usage))
            complain_of_variable(check, place, used->name, usage);
    }
}

static bool needs_subject(const struct query_check *check)
{
    return check->carrier->medium == MEDIUM_EMAIL ||
           (wording_channel_uses(check->carrier, "subject") && !has_column(check, "subject"));
}

static bool uses_part(const struct query_check *check, const struct wording *wording,
                      enum part part)
{
    enum medium medium = check->carrier->medium;
    switch (part) {
    case PART_SUBJECT:
        return needs_subject(check) || medium == MEDIUM_CHAT;
    case PART_SMS:
        return medium == MEDIUM_CHAT ? !wording->parts[PART_CHAT].template
                                     : medium != MEDIUM_EMAIL && wording_is_needed(check->carrier);
    case PART_CHAT:
        return medium == MEDIUM_CHAT;
    case PART_ROW:
        return check->digest != NULL;
    default:
        return medium == MEDIUM_EMAIL;
    }
}

static void check_wording(const struct query_check *check, const struct wording *wording)
{
    for (enum part part = 0; part < PART_COUNT; part++)
        if (uses_part(check, wording, part))
            check_template(check, &wording->parts[part],
                           part == PART_ROW ? USAGE_DIGEST_ROW : USAGE_MESSAGE);
    for (size_t i = 0; i < wording->approved_count; i++)
        if (wording->approved[i].channel == check->carrier)
            check_template(check, &wording->approved[i].params, USAGE_MESSAGE);
}

static void require_column(const struct query_check *check, const struct channel *channel,
                           const char *column, const char *key)
{
    if (check->columns && !has_column(check, column))
        complain(check->errors, check->rule->query_place,
                 "the query returns no column %s for channel %s; add it, or set the channel's %s",
                 column, channel->name, key);
}

/* The built-in text is about a low balance, which an event need not be. */
static void require_words(const struct query_check *check)
{
    const struct config *config = check->config;
    const struct topic *topic = &check->topic;
    const struct channel *carrier = check->carrier;
    enum part body = carrier->medium == MEDIUM_EMAIL  ? PART_TEXT
                     : carrier->medium == MEDIUM_CHAT ? PART_CHAT
                                                      : PART_SMS;
    bool has_body = !wording_is_needed(carrier) || wording_part(config, topic, body) ||
                    (carrier->descriptor->approval != APPROVAL_NONE && has_template_id(check));
    if (has_body && (!needs_subject(check) || wording_part(config, topic, PART_SUBJECT)))
        return;
    const char *keys = body == PART_TEXT ? "subject and text"
                       : has_body        ? "subject"
                                         : part_name(body);
    complain(check->errors, check->route->place,
             "route %s has no words for channel %s; set %s in [template %s]", check->route->name,
             carrier->name, keys, check->route->template);
}

static void check_channel(struct query_check *check, const struct channel *channel)
{
    if (channel->to_column && !check->digest)
        require_column(check, channel, channel->to_column, "to");
    if (channel->secret_column && !check->digest)
        require_column(check, channel, channel->secret_column, "secret_column");
    if (channel->enabled_is_required && !check->digest)
        require_column(check, channel, channel->enabled_column, "enabled");

    const struct config *config = check->config;
    check->channel = channel;
    for (const struct channel *carrier = channel; carrier; carrier = carrier->fallback) {
        check->carrier = carrier;
        for (size_t i = 0; i < carrier->template_count; i++)
            check_template(check, &carrier->templates[i], USAGE_CHANNEL_KEY);
        for (size_t i = 0; i < config->wording_count; i++)
            if (wording_serves(&config->wordings[i], &check->topic))
                check_wording(check, &config->wordings[i]);
        if (check->route && !check->digest && channel->to_column)
            require_words(check);
    }
}

static void check_brand_column(const struct query_check *check, const char *column)
{
    if (column && check->columns && !has_column(check, column))
        complain(check->errors, check->rule->query_place,
                 "the query returns no column %s; add it, or change brand_column", column);
}

static bool is_stray_switch(const struct config *config, const struct columns *columns, int index)
{
    g_autofree char *name = g_ascii_strdown(columns->at[index].name, -1);
    for (size_t i = 0; i < config->channel_count; i++)
        if (recipient_switch_column(&config->channels[i], columns) == index)
            return false;
    return g_str_has_suffix(name, "_enabled");
}

void query_check_rule(const struct config *config, const struct rule *rule,
                      const struct columns *columns, GPtrArray *errors, GPtrArray *warnings)
{
    struct query_check check = {
        .config = config,
        .columns = columns,
        .rule = rule,
        .topic = {.template = rule->template, .rule = rule->name, .level = ""},
        .errors = errors,
    };
    check_brand_column(&check, rule->brand_column);
    for (size_t i = 0; i < rule->channel_count; i++)
        check_channel(&check, rule->channels[i].channel);
    for (int i = 0; i < columns->count; i++)
        if (is_stray_switch(config, columns, i))
            complain(warnings, rule->query_place,
                     "the column %s is no channel's switch, so it stops nothing; name it "
                     "CHANNEL_enabled, or set the channel's enabled",
                     columns->at[i].name);
}

void query_check_route(const struct config *config, const struct route *route,
                       const struct columns *columns, GPtrArray *errors)
{
    struct query_check check = {
        .config = config,
        .columns = columns,
        .rule = route->digest ? route->digest->rule : route->accounts,
        .route = route,
        .digest = route->digest,
        .topic = {.template = route->template},
        .errors = errors,
    };
    check_brand_column(&check, route->brand_column);
    for (size_t i = 0; i < route->notify_count; i++)
        check_channel(&check, route->notify[i]);
}
