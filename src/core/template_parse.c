#include "template_steps.h"

#include "alertd/core/amount.h"
#include "words.h"

#include <string.h>

#define MAX_ROUND_DIGITS 30

static const struct filter {
    const char *name;
    enum action action;
    const char *argument; /* NULL if it takes none */
} filters[] = {
    {"default", ACTION_DEFAULT, "a value after default, as in {{name | default \"customer\"}}"},
    {"round", ACTION_ROUND, "the digits after round, as in {{balance | round 2}}"},
    {"money", ACTION_MONEY, "a currency after money, as in {{balance | money \"EUR\"}}"},
    {"date", ACTION_DATE, NULL},
    {"digits", ACTION_DIGITS, NULL},
};

struct parser {
    struct template *template;
    const char *at;
    unsigned line;     /* where the current tag opens */
    GArray *uncovered; /* indexes of this tag's variables that a later default would cover */
};

bool template_read_digits(const char *text, unsigned *digits, GError **error)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 0, MAX_ROUND_DIGITS, &number, NULL))
        return error_set(error, ERROR_INVALID, "round takes a whole number of digits from 0 to %d",
                         MAX_ROUND_DIGITS);
    *digits = (unsigned)number;
    return true;
}

static void add_step(struct parser *parser, struct step step)
{
    g_array_append_val(parser->template->steps, step);
}

static void add_variable(struct parser *parser, const struct step *step)
{
    GArray *variables = parser->template->variables;
    if (step->action == ACTION_LOAD || step->action == ACTION_DEFAULT)
        g_array_append_val(parser->uncovered, variables->len);
    struct template_variable variable = {.name = step->text, .line = parser->line};
    g_array_append_val(variables, variable);
}

static void note_default(struct parser *parser)
{
    for (guint i = 0; i < parser->uncovered->len; i++) {
        guint index = g_array_index(parser->uncovered, guint, i);
        g_array_index(parser->template->variables, struct template_variable, index).has_default =
            true;
    }
    g_array_set_size(parser->uncovered, 0);
}

static bool read_operand(struct parser *parser, enum action action, const char *expected,
                         GError **error)
{
    struct word word;
    if (!words_read(&parser->at, expected, &word, error))
        return false;
    struct step step = {action, word.text, !word.is_quoted && !amount_is_valid(word.text)};
    add_step(parser, step);
    if (action == ACTION_DEFAULT)
        note_default(parser);
    if (step.is_variable)
        add_variable(parser, &step);
    unsigned digits;
    if (action == ACTION_ROUND && !step.is_variable)
        return template_read_digits(step.text, &digits, error);
    if (action == ACTION_LOAD && !step.is_variable && !word.is_quoted)
        return error_set(error, ERROR_INVALID, "expected %s", expected);
    return true;
}

static bool read_filter(struct parser *parser, GError **error)
{
    struct word word;
    if (!words_read(&parser->at, "a filter after |: money, date, digits, default or round", &word,
                    error))
        return false;
    g_autofree char *name = word.text;
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        if (g_ascii_strcasecmp(name, filters[i].name) != 0)
            continue;
        if (filters[i].argument)
            return read_operand(parser, filters[i].action, filters[i].argument, error);
        add_step(parser, (struct step){filters[i].action, g_steal_pointer(&name), false});
        return true;
    }
    return error_set(error, ERROR_INVALID,
                     "unknown filter %s; the filters are money, date, digits, default and round",
                     name);
}

static bool read_tag(struct parser *parser, GError **error)
{
    if (parser->at[2] == '{')
        return error_set(error, ERROR_INVALID,
                         "three braces in a row; write {{name}}, or { {{name}} to keep a brace");
    parser->at = words_skip_spaces(parser->at + 2);
    g_array_set_size(parser->uncovered, 0);
    if (!read_operand(parser, ACTION_LOAD, "a name after {{, as in {{balance}}", error))
        return false;
    while (words_take(&parser->at, "|")) {
        if (!read_filter(parser, error))
            return false;
    }
    if (strncmp(parser->at, "}}", 2) != 0) {
        const GArray *steps = parser->template->steps;
        return error_set(error, ERROR_INVALID, "expected }} or | after %s",
                         g_array_index(steps, struct step, steps->len - 1).text);
    }
    parser->at += 2;
    add_step(parser, (struct step){.action = ACTION_WRITE});
    return true;
}

static unsigned count_lines(const char *from, const char *to)
{
    unsigned count = 0;
    for (; from < to; from++)
        count += *from == '\n';
    return count;
}

static bool read_template(struct parser *parser, GError **error)
{
    const char *counted = parser->at, *end = NULL;
    if (!g_utf8_validate(parser->at, -1, &end)) {
        parser->line = count_lines(counted, end);
        return error_set(error, ERROR_INVALID, "the template is not UTF-8; save it as UTF-8");
    }
    while (parser->at < end) {
        const char *tag = memmem(parser->at, (size_t)(end - parser->at), "{{", 2);
        size_t length = (size_t)((tag ? tag : end) - parser->at);
        if (length)
            add_step(parser, (struct step){ACTION_COPY, g_strndup(parser->at, length), false});
        if (!tag)
            break;
        parser->line += count_lines(counted, tag);
        parser->at = counted = tag;
        if (!read_tag(parser, error))
            return false;
    }
    return true;
}

struct template *template_parse(const char *text, unsigned *line, GError **error)
{
    struct template *template = g_new0(struct template, 1);
    template->steps = g_array_new(FALSE, FALSE, sizeof(struct step));
    template->variables = g_array_new(FALSE, FALSE, sizeof(struct template_variable));
    g_autoptr(GArray) uncovered = g_array_new(FALSE, FALSE, sizeof(guint));
    struct parser parser = {.template = template, .at = text, .uncovered = uncovered};
    if (read_template(&parser, error))
        return template;
    if (line)
        *line = parser.line;
    template_free(template);
    return NULL;
}

void template_free(struct template *template)
{
    if (!template)
        return;
    for (guint i = 0; i < template->steps->len; i++)
        g_free(g_array_index(template->steps, struct step, i).text);
    g_array_unref(template->steps);
    g_array_unref(template->variables);
    g_free(template);
}

const struct template_variable *template_variable(const struct template *template, size_t index)
{
    if (index >= template->variables->len)
        return NULL;
    return &g_array_index(template->variables, struct template_variable, index);
}
