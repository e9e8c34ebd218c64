#include "template_steps.h"

#include "alertd/core/amount.h"
#include "alertd/core/locale.h"
#include "alertd/core/money.h"
#include "escape.h"
#include "words.h"

#include <string.h>

/* Where the template's own text has got to, read as JSON. */
enum json_place {
    OUTSIDE_STRING,
    INSIDE_STRING,
    AFTER_BACKSLASH,
};

struct value {
    const char *text; /* NULL is SQL's NULL */
    const char *name; /* for messages */
    bool is_missing;
    enum value_kind kind;
    bool is_literal; /* the operator wrote it */
};

struct renderer {
    const struct variables *variables;
    enum escape escape;
    GString *output;
    enum json_place place;
    struct value value; /* of the current tag */
    char *filtered;     /* owns the value's text after a filter */

    /* The last value that was written into the current step of a URL's path, or NULL. */
    const char *in_path_step;
};

static enum json_place place_after(enum json_place place, const char *text)
{
    for (; *text; text++) {
        if (place == AFTER_BACKSLASH)
            place = INSIDE_STRING;
        else if (*text == '"')
            place = place == INSIDE_STRING ? OUTSIDE_STRING : INSIDE_STRING;
        else if (*text == '\\' && place == INSIDE_STRING)
            place = AFTER_BACKSLASH;
    }
    return place;
}

static struct value evaluate(const struct renderer *renderer, const struct step *step)
{
    if (!step->is_variable)
        return (struct value){.text = step->text, .name = step->text, .is_literal = true};
    const struct variables *variables = renderer->variables;
    const char *text = NULL;
    bool found = variables->find(variables->context, step->text, &text);
    bool has_kind = found && variables->kind_of;
    return (struct value){
        .text = found ? text : NULL,
        .name = step->text,
        .is_missing = !found,
        .kind = has_kind ? variables->kind_of(variables->context, step->text) : VALUE_TEXT,
    };
}

static bool is_empty(const struct value *value)
{
    return !value->text || !*value->text;
}

static bool require(const struct renderer *renderer, const struct value *value, GError **error)
{
    return !value->is_missing || renderer->variables->is_sample ||
           error_set(error, ERROR_INVALID, "there is no variable %s", value->name);
}

/* Takes over `text`. */
static void replace_value(struct renderer *renderer, char *text)
{
    g_free(renderer->filtered);
    renderer->value.text = renderer->filtered = text;
    renderer->value.kind = VALUE_TEXT;
}

/* PostgreSQL's infinities pass through the filters for numbers and times. */
static bool has_no_digits(const struct value *value)
{
    return is_empty(value) ||
           g_ascii_strcasecmp(value->text + (*value->text == '-'), "infinity") == 0;
}

static bool round_value(struct renderer *renderer, struct value argument, GError **error)
{
    struct value *value = &renderer->value;
    if (!require(renderer, &argument, error))
        return false;
    if (has_no_digits(value) || is_empty(&argument))
        return true;
    unsigned digits = 0;
    if (!template_read_digits(argument.text, &digits, error)) {
        g_prefix_error(error, "%s: ", argument.name);
        return false;
    }
    if (!amount_is_valid(value->text))
        return error_set(error, ERROR_INVALID, "cannot round %s, which is not a number",
                         value->name);
    replace_value(renderer, amount_round(value->text, digits));
    return true;
}

static char *readers_locale(const struct renderer *renderer)
{
    const char *typed = NULL;
    renderer->variables->find(renderer->variables->context, "locale", &typed);
    return locale_clean(typed);
}

static void replace_by_local(struct renderer *renderer, const char *text)
{
    replace_value(renderer,
                  renderer->escape == ESCAPE_HTML ? g_strdup(text) : words_breakable(text));
}

static bool format_money(struct renderer *renderer, struct value currency, GError **error)
{
    const struct value *value = &renderer->value;
    if (!require(renderer, &currency, error))
        return false;
    if (has_no_digits(value))
        return true;
    if (!amount_is_valid(value->text))
        return error_set(error, ERROR_INVALID, "cannot write %s as money, as it is not a number",
                         value->name);
    g_autofree char *locale = readers_locale(renderer);
    g_autofree char *money = money_format(value->text, currency.text, locale);
    replace_by_local(renderer, money);
    return true;
}

static bool format_date(struct renderer *renderer, GError **error)
{
    const struct value *value = &renderer->value;
    if (has_no_digits(value))
        return true;
    g_autofree char *locale = readers_locale(renderer);
    g_autofree char *date = date_format(value->text, locale, renderer->variables->zones);
    if (!date)
        return error_set(error, ERROR_INVALID,
                         "cannot write %s as a date, as it is no date or time in ISO 8601",
                         value->name);
    replace_by_local(renderer, date);
    return true;
}

static void keep_digits(struct renderer *renderer)
{
    if (!renderer->value.text)
        return;
    g_autofree char *valid = g_utf8_make_valid(renderer->value.text, -1);
    char *digits = words_plain(valid), *end = digits;
    for (const char *at = digits; *at; at++)
        if (g_ascii_isdigit(*at))
            *end++ = *at;
    *end = '\0';
    replace_value(renderer, digits);
}

/* Called where a step of the path ends. Servers resolve . and .. even when they are
 * percent-encoded, so no escaping helps. */
static bool end_path_step(struct renderer *renderer, GError **error)
{
    const char *name = g_steal_pointer(&renderer->in_path_step), *url = renderer->output->str;
    if (!name || !(g_str_has_suffix(url, "/.") || g_str_has_suffix(url, "/..")) ||
        !g_uri_peek_scheme(url) || strpbrk(url, "?#"))
        return true;
    return error_set(error, ERROR_INVALID, "{{%s}} is only dots, which would change the URL's path",
                     name);
}

static bool copy_text(struct renderer *renderer, const char *text, GError **error)
{
    if (renderer->escape == ESCAPE_JSON)
        renderer->place = place_after(renderer->place, text);
    size_t within_step = strcspn(text, "/?#");
    g_string_append_len(renderer->output, text, (gssize)within_step);
    if (text[within_step] && !end_path_step(renderer, error))
        return false;
    g_string_append(renderer->output, text + within_step);
    return true;
}

/* As in {{tags | default "[]"}}. */
static bool is_written_container(const struct value *value)
{
    return value->is_literal && strspn(value->text, "[{") > 0;
}

static bool write_value(struct renderer *renderer, GError **error)
{
    const struct value *value = &renderer->value;
    if (!require(renderer, value, error))
        return false;
    if (renderer->place == AFTER_BACKSLASH)
        return error_set(error, ERROR_INVALID,
                         "the backslash before {{%s}} would undo its escaping; write \\\\",
                         value->name);
    g_autofree char *stand_in = value->is_missing ? g_strdup_printf("[%s]", value->name) : NULL;
    const char *text = stand_in ? stand_in : value->text;
    if (renderer->escape == ESCAPE_JSON && renderer->place == OUTSIDE_STRING)
        escape_append_json_value(renderer->output, text,
                                 value->kind == VALUE_JSON || is_written_container(value));
    else if (text)
        escape_append(renderer->output, text,
                      value->kind == VALUE_ESCAPED ? ESCAPE_NONE : renderer->escape);
    if (renderer->escape == ESCAPE_URL && !value->is_literal)
        renderer->in_path_step = value->name;
    return true;
}

static bool run_step(struct renderer *renderer, const struct step *step, GError **error)
{
    switch (step->action) {
    case ACTION_COPY:
        return copy_text(renderer, step->text, error);
    case ACTION_LOAD:
        renderer->value = evaluate(renderer, step);
        break;
    case ACTION_DEFAULT:
        if (is_empty(&renderer->value))
            renderer->value = evaluate(renderer, step);
        break;
    case ACTION_ROUND:
        return round_value(renderer, evaluate(renderer, step), error);
    case ACTION_MONEY:
        return format_money(renderer, evaluate(renderer, step), error);
    case ACTION_DATE:
        return format_date(renderer, error);
    case ACTION_DIGITS:
        keep_digits(renderer);
        break;
    case ACTION_WRITE:
        return write_value(renderer, error);
    }
    return true;
}

char *template_render(const struct template *template, const struct variables *variables,
                      enum escape escape, GError **error)
{
    struct renderer renderer = {
        .variables = variables, .escape = escape, .output = g_string_new(NULL)};
    bool ok = true;
    for (guint i = 0; ok && i < template->steps->len; i++) {
        ok = run_step(&renderer, &g_array_index(template->steps, struct step, i), error);
        if (ok && renderer.output->len > TEMPLATE_MAX_OUTPUT)
            ok = error_set(error, ERROR_INVALID, "the text would be longer than %zu MiB",
                           TEMPLATE_MAX_OUTPUT >> 20);
    }
    ok = ok && end_path_step(&renderer, error);
    g_free(renderer.filtered);
    return g_string_free(renderer.output, !ok);
}
