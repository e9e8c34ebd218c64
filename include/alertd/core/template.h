/* {{name | filter}} templates. A parsed template is immutable, so threads may share it. */
#pragma once

#include "alertd/base/error.h"
#include "alertd/base/owned.h"
#include "alertd/core/date.h"

#define TEMPLATE_MAX_OUTPUT ((size_t)2 * 1024 * 1024)

enum value_kind {
    VALUE_TEXT,
    VALUE_JSON,    /* outside a JSON string it is written as it is, even an object or an array */
    VALUE_ESCAPED, /* it has been escaped for this very place, and may hold our own markup */
};

/* Where a template's values come from. Filters also ask for `locale`. */
struct variables {
    /* False if there is no such variable. A NULL `*value` is SQL's NULL. `name` is as typed;
     * the value is borrowed from `context`. */
    bool (*find)(const void *context, const char *name, const char **value);
    /* Of a variable that was found. If this is NULL, all are VALUE_TEXT. */
    enum value_kind (*kind_of)(const void *context, const char *name);
    const void *context;
    struct date_zones zones;
    bool is_sample; /* one that is missing, and has no default, is written as [name] */
};

/* Applies to values, never to the template's own text. */
enum escape {
    ESCAPE_NONE,
    ESCAPE_HEADER, /* one line: control characters become spaces */
    ESCAPE_HTML,
    ESCAPE_JSON, /* stays inside a JSON string; outside one, it is exactly one JSON value */
    ESCAPE_URL,  /* and forms: all but unreserved characters are percent-encoded */

    /* For chat. A value can mention nobody, and is no markup. */
    ESCAPE_ENTITIES, /* & < > */
    ESCAPE_MARKDOWN,
    ESCAPE_TAGS, /* where tags are read, but no entities: < becomes its full-width form */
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

/* A value as a template would write it, for the caller to free. */
char *template_escape(const char *value, enum escape escape);

/* The caller frees the result. Fails, naming the variable, rather than leave a hole or let a value
 * make the step . or .. in a URL's path. */
char *template_render(const struct template *template, const struct variables *variables,
                      enum escape escape, GError **error);
