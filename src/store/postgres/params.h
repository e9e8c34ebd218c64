/* A statement's parameters, in PostgreSQL's text form. One thread at a time. */
#pragma once

#include "alertd/base/owned.h"
#include "alertd/core/policy.h"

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

/* A parameter that is an array of records, for jsonb_populate_recordset(). It grows likewise. */
struct records;
struct records *params_records(struct params *params);

/* Begins the next record. The rest add a field to it, and leave it NULL for NULL text. */
void records_add(struct records *records);
void field_text(struct records *records, const char *name, const char *text);
void field_bytes(struct records *records, const char *name, const char *text);
void field_number(struct records *records, const char *name, int64_t number);
void field_number_if(struct records *records, const char *name, bool is_known, int64_t number);
/* As balance, threshold and period. */
void field_figures(struct records *records, struct figures figures);
void field_flag(struct records *records, const char *name, bool flag);
