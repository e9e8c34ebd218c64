#include "variables.h"

#include "alertd/core/amount.h"
#include "alertd/message/payload.h"

#include <string.h>

struct found {
    bool exists;
    const char *value;
    enum value_kind kind;
};

static struct found text_found(const char *value)
{
    return (struct found){true, value, VALUE_TEXT};
}

static bool is(const char *name, const char *known)
{
    return g_ascii_strcasecmp(name, known) == 0;
}

/* The path in `event` or `event.a.b`; NULL for any other name. */
static const char *event_path(const char *name)
{
    if (g_ascii_strncasecmp(name, "event", 5) != 0)
        return NULL;
    return name[5] == '.' ? name + 6 : name[5] ? NULL : "";
}

enum variable_source variable_source(const char *name)
{
    static const struct {
        const char *name;
        enum variable_source source;
    } known[] = {
        {"template_id", SOURCE_APPROVAL}, {"to", SOURCE_MESSAGE},
        {"text", SOURCE_MESSAGE},         {"delivery", SOURCE_MESSAGE},
        {"subject", SOURCE_MESSAGE},      {"alert_level", SOURCE_ALERT},
        {"unsubscribe_url", SOURCE_LINK}, {"per_day", SOURCE_OUTLOOK},
        {"days_left", SOURCE_OUTLOOK},    {"empty_at", SOURCE_OUTLOOK},
        {"percent", SOURCE_QUOTA},        {"left", SOURCE_QUOTA},
        {"count", SOURCE_DIGEST},         {"group", SOURCE_DIGEST},
        {"rows", SOURCE_DIGEST},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (is(name, known[i].name))
            return known[i].source;
    return event_path(name) ? SOURCE_EVENT : SOURCE_NONE;
}

static struct found find_in_message(const struct message *message, const char *name)
{
    if (!message)
        return (struct found){0};
    return text_found(is(name, "to")         ? message->to
                      : is(name, "text")     ? message->text
                      : is(name, "delivery") ? message->id
                                             : message->subject);
}

static struct found find_in_event(const struct document *event, const char *path)
{
    if (!event || !document_has(event, path))
        return (struct found){0};
    return (struct found){true, document_get(event, path),
                          document_is_string(event, path) ? VALUE_TEXT : VALUE_JSON};
}

static struct found find_in_digest_row(const struct scope *scope, const char *name)
{
    g_autofree char *path = g_strconcat(scope->row, ".", name, NULL);
    struct found found = find_in_event(scope->facts->event, path);
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return found.exists ? found : find_in_event(scope->facts->event, lower);
}

static struct found find_column(const struct scope *scope, const char *name)
{
    if (scope->row)
        return find_in_digest_row(scope, name);
    const struct account *account = scope->facts->account;
    int index = account ? columns_find(account->columns, name) : -1;
    if (index < 0)
        return (struct found){0};
    const char *value = account_value(account, index);
    enum column_kind kind = account->columns->at[index].kind;
    if (kind == COLUMN_DECIMAL && amount_is_valid(value)) {
        g_autofree char *tidy = amount_tidy(value);
        value = g_string_chunk_insert(scope->text, tidy);
    }
    return (struct found){true, value, kind == COLUMN_JSON ? VALUE_JSON : VALUE_TEXT};
}

static struct found find_in_figures(const struct scope *scope, const char *name)
{
    const struct letter_facts *facts = scope->facts;
    json_t *fields = facts->account ? payload_fields_of(facts->account) : NULL;
    g_autofree char *key = g_ascii_strdown(name, -1);
    const char *value = json_string_value(json_object_get(fields, key));
    value = value ? g_string_chunk_insert(scope->text, value) : NULL;
    json_decref(fields);
    return (struct found){value || !facts->is_sample, value, VALUE_TEXT};
}

static struct found find_in_digest(const struct scope *scope, const char *name)
{
    const struct document *event = scope->facts->event;
    const char *group_by = scope->facts->route->digest->group_by;
    if (is(name, "rows") && !scope->row)
        return (struct found){true, scope->rows, scope->message ? VALUE_TEXT : VALUE_ESCAPED};
    if (is(name, "group") || (group_by && is(name, group_by)))
        return text_found(document_get(event, "group"));
    if (is(name, "count"))
        return find_in_event(event, "count");
    return is(name, "locale") ? text_found(document_get(event, "locale")) : (struct found){0};
}

/* The names that 0.1.0 had come before the query's columns. Later ones come after, so that adding
 * one never changes what a template meant. */
static struct found look_up(const struct scope *scope, const char *name)
{
    const struct letter_facts *facts = scope->facts;
    enum variable_source source = variable_source(name);
    struct found found = {0};
    if (source == SOURCE_MESSAGE && !is(name, "subject"))
        found = find_in_message(scope->message, name);
    else if (source == SOURCE_EVENT)
        found = find_in_event(facts->event, event_path(name));
    if (found.exists || (found = find_column(scope, name)).exists)
        return found;

    switch (source) {
    case SOURCE_MESSAGE:
        return find_in_message(scope->message, name);
    case SOURCE_APPROVAL:
        return scope->message ? text_found(scope->message->template_id) : found;
    case SOURCE_ALERT:
        return text_found(facts->level);
    case SOURCE_LINK:
        return text_found(scope->unsubscribe_url);
    case SOURCE_OUTLOOK:
    case SOURCE_QUOTA:
        return find_in_figures(scope, name);
    default:
        return facts->route && facts->route->digest ? find_in_digest(scope, name) : found;
    }
}

static bool find(const void *scope, const char *name, const char **value)
{
    struct found found = look_up(scope, name);
    *value = found.value;
    return found.exists;
}

static enum value_kind kind_of(const void *scope, const char *name)
{
    return look_up(scope, name).kind;
}

struct variables variables_in(const struct scope *scope)
{
    const struct letter_facts *facts = scope->facts;
    const struct channel *channel = facts->channel ? facts->channel : facts->carrier;
    return (struct variables){
        .find = find,
        .kind_of = kind_of,
        .context = scope,
        .zones.own = facts->account ? account_get(facts->account, "timezone") : NULL,
        .zones.usual = channel->timezone,
        .zones.stored = facts->account ? facts->account->columns->zone : NULL,
        .is_sample = facts->is_sample,
    };
}

const char *variable_get(const struct scope *scope, const char *name)
{
    return look_up(scope, name).value;
}

char *variables_render(const struct scope *scope, const struct placed_template *placed,
                       enum escape escape, GError **error)
{
    struct variables variables = variables_in(scope);
    char *text = template_render(placed->template, &variables, escape, error);
    if (!text)
        g_prefix_error(error, "%s:%u: ", placed->place.file, placed->place.line);
    return text;
}
