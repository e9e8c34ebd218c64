/* The JSON form of a report. What is not known is null. */
#pragma once

#include "alertd/base/clock.h"

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* Any bytes. Null for NULL and for empty text. */
void put_text(json_t *object, const char *key, const char *text);
/* RFC 3339 in UTC. Null for 0. */
void put_time(json_t *object, const char *key, wall_time time);
void put_number(json_t *object, const char *key, int64_t number);
void put_flag(json_t *object, const char *key, bool flag);
/* An array of text. */
void put_lines(json_t *object, const char *key, const GPtrArray *lines);

/* Each returns what it adds, which its parent owns. */

json_t *put_array(json_t *object, const char *key);
json_t *add_object(json_t *array);

/* Both take the value over, and print nothing but ASCII. */

void report_print(json_t *report);
/* On one line, with no line break after it. */
void report_print_inline(json_t *value);
