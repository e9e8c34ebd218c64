/* Builds the JSON of the commands and the API. What is not known is null. */
#pragma once

#include "alertd/core/policy.h"

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* Any bytes. Null for NULL and for empty text. */
void put_text(json_t *object, const char *key, const char *text);
/* RFC 3339 in UTC. Null for 0. */
void put_time(json_t *object, const char *key, wall_time time);
void put_number(json_t *object, const char *key, int64_t number);
/* Null for 0. */
void put_known_number(json_t *object, const char *key, int64_t number);
/* `balance` and `threshold`, which are null for another kind, and then that kind's own fields. */
void put_figures(json_t *object, enum rule_kind kind, struct figures figures);
void put_flag(json_t *object, const char *key, bool flag);
/* Appends to an array, as put_text() would write it. */
void add_text(json_t *array, const char *text);

/* Each returns what it adds, which its parent owns. */

json_t *put_array(json_t *object, const char *key);
json_t *add_object(json_t *array);
