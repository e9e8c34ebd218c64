/* A statement's parameters, in PostgreSQL's text form. One thread at a time. */
#pragma once

#include "alertd/base/owned.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct params {
    GPtrArray *values; /* of GString, or NULL for SQL's NULL */
};

struct params *params_new(void);
void params_free(struct params *params);
DEFINE_OWNED(params)

/* Each adds the next parameter, and copies it. NULL text is SQL's NULL. */
void params_text(struct params *params, const char *text);
void params_bytes(struct params *params, const char *text);
void params_number(struct params *params, int64_t number);
void params_flag(struct params *params, bool flag);
void params_texts(struct params *params, const GPtrArray *texts);

/* An array parameter, which belongs to its `params` and may grow until they are sent. */
struct list;

struct list *params_list(struct params *params);
void list_text(struct list *list, const char *text);
void list_bytes(struct list *list, const char *text);
void list_number(struct list *list, int64_t number);
void list_number_if(struct list *list, bool is_known, int64_t number);
void list_flag(struct list *list, bool flag);
