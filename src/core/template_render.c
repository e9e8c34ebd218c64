#include "template_steps.h"

#include "alertd/core/amount.h"
#include "escape.h"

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
};

struct renderer {
    const struct variables *variables;
    enum escape escape;
    GString *output;
    enum json_place place;
    struct value value; /* of the current tag */
    char *rounded;      /* owns the value's text after round */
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
        return (struct value){.text = step->text, .name = step->text};
    const struct variables *variables = renderer->variables;
    const char *text = NULL;
    bool found = variables->find(variables->context, step->text, &text);
    return (struct value){found ? text : NULL, step->text, !found};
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

static bool round_value(struct renderer *renderer, struct value argument, GError **error)
{
    struct value *value = &renderer->value;
    if (!require(renderer, &argument, error))
        return false;
    if (is_empty(value) || is_empty(&argument))
        return true;
    unsigned digits = 0;
    if (!template_read_digits(argument.text, &digits, error)) {
        g_prefix_error(error, "%s: ", argument.name);
        return false;
    }
    if (!amount_is_valid(value->text))
        return error_set(error, ERROR_INVALID, "cannot round %s, which is not a number",
                         value->name);
    char *rounded = amount_round(value->text, digits);
    g_free(renderer->rounded);
    value->text = renderer->rounded = rounded;
    return true;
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
        escape_append_json_value(renderer->output, text);
    else if (text)
        escape_append(renderer->output, text, renderer->escape);
    return true;
}

static bool run_step(struct renderer *renderer, const struct step *step, GError **error)
{
    switch (step->action) {
    case ACTION_COPY:
        g_string_append(renderer->output, step->text);
        if (renderer->escape == ESCAPE_JSON)
            renderer->place = place_after(renderer->place, step->text);
        break;
    case ACTION_LOAD:
        renderer->value = evaluate(renderer, step);
        break;
    case ACTION_DEFAULT:
        if (is_empty(&renderer->value))
            renderer->value = evaluate(renderer, step);
        break;
    case ACTION_ROUND:
        return round_value(renderer, evaluate(renderer, step), error);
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
    g_free(renderer.rounded);
    return g_string_free(renderer.output, !ok);
}
