/* {{name | filter}} templates. A parsed template is immutable, so threads may share it. */
#pragma once

#include "alertd/base/error.h"
#include "alertd/base/owned.h"

#define TEMPLATE_MAX_OUTPUT ((size_t)2 * 1024 * 1024)

/* Where a template's values come from. */
struct variables {
    /* False if there is no such variable. A NULL `*value` is SQL's NULL. `name` is as typed;
     * the value is borrowed from `context`. */
    bool (*find)(const void *context, const char *name, const char **value);
    const void *context;
    bool is_sample; /* one that is missing, and has no default, is written as [name] */
};

/* Applies to values, never to the template's own text. */
enum escape {
    ESCAPE_NONE,
    ESCAPE_HEADER, /* one line: control characters become spaces */
    ESCAPE_HTML,
    ESCAPE_JSON, /* stays inside a JSON string; outside one, it is exactly one JSON value */
    ESCAPE_URL,  /* and forms: all but unreserved characters are percent-encoded */
};

struct template_variable {
    const char *name;
    bool has_default;
    unsigned line; /* within the template, from 0 */
};

struct template;

/* On failure `*line`, unless NULL, is the line within `text`, from 0. */
struct template *template_parse(const char *text, unsigned *line, GError **error);
void template_free(struct template *template);
DEFINE_OWNED(template)

/* Every use of a variable, those in filters included; NULL past the last. */
const struct template_variable *template_variable(const struct template *template, size_t index);

/* The caller frees the result. Fails, naming the variable, rather than leave a hole. */
char *template_render(const struct template *template, const struct variables *variables,
                      enum escape escape, GError **error);
