/* The readers that only this folder's own tables of keys name. */
#pragma once

#include "loader.h"
#include "text.h"

#define NAME_RULE "use at most " G_STRINGIFY(CONFIG_NAME_MAX) " ASCII letters, digits, _ and -"

/* values_text.c */

/* The distinct members of a list, ending in NULL and the config's own; NULL after a problem. */
const char *const *setting_members(const struct setting *setting);

value_reader read_name, read_words, read_either, read_type;
value_reader read_identifier, read_schema, read_log_destination;
value_reader read_rule, read_channel;

/* values_parsed.c */

value_reader read_comparison;

/* values_quantity.c */

value_reader read_rate, read_measure, read_margin, read_price;
value_reader read_time_of_day, read_quiet_hours, read_weekdays, read_timezone;

/* values_address.c */

value_reader read_redis_url, read_sentinels, read_listen_address, read_base_url;
