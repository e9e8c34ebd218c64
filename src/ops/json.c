#include "alertd/ops/json.h"

#include "alertd/message/payload.h"

static json_t *text_value(const char *text)
{
    g_autofree char *valid = text && *text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

void put_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, text_value(text));
}

void put_time(json_t *object, const char *key, wall_time time)
{
    put_text(object, key, time ? clock_format(time).text : NULL);
}

void put_number(json_t *object, const char *key, int64_t number)
{
    json_object_set_new(object, key, json_integer(number));
}

void put_known_number(json_t *object, const char *key, int64_t number)
{
    json_object_set_new(object, key, number ? json_integer(number) : json_null());
}

void put_figures(json_t *object, enum rule_kind kind, struct figures figures)
{
    put_text(object, "balance", kind == RULE_BALANCE ? figures.balance : NULL);
    put_text(object, "threshold", kind == RULE_BALANCE ? figures.threshold : NULL);
    if (kind != RULE_BALANCE)
        json_object_update_new(object, payload_figures(kind, figures));
}

void put_flag(json_t *object, const char *key, bool flag)
{
    json_object_set_new(object, key, json_boolean(flag));
}

void add_text(json_t *array, const char *text)
{
    json_array_append_new(array, text_value(text));
}

json_t *put_array(json_t *object, const char *key)
{
    json_t *array = json_array();
    json_object_set_new(object, key, array);
    return array;
}

json_t *add_object(json_t *array)
{
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}
