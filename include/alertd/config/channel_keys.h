/* Keys that several types of channel take, as rows for their tables. */
#pragma once

#include "alertd/config/key.h"

/* clang-format off */
#define KEY_TO {"to", .traits = SEMICOLONS}
#define KEY_CA_FILE {"ca_file", read_readable_path, CHANNEL(ca_file)}
#define KEY_HEADERS {"header.*", read_header, .traits = SECRET}
#define KEY_FEEDBACK_SECRET \
    {"feedback_secret", read_token, CHANNEL(feedback.secret), .traits = SECRET}
#define KEY_CONFIRM_AFTER \
    {"confirm_after", read_duration, CHANNEL(feedback.confirm_after), .traits = OR_NONE, \
     WITHIN(SECOND, 7 * DAY)}

#define SMS_KEYS \
    KEY_TO, KEY_CA_FILE, KEY_FEEDBACK_SECRET, \
    {"country_code", read_country_code, CHANNEL(country_code)}, \
    {"stop_words", read_text, CHANNEL(feedback.stop_words)}, \
    {"start_words", read_text, CHANNEL(feedback.start_words)}, \
    {"max_segments", read_number, CHANNEL(max_segments), "6", WITHIN(1, 255)}

/* For an SMS provider that has an address of its own. */
#define PROVIDER_KEYS SMS_KEYS, {"url", read_web_url, CHANNEL(url), .traits = FROM_FILE}

/* For a type whose `to` may name a column of customers' own URLs. */
#define DESTINATION_KEYS \
    KEY_TO, KEY_CA_FILE, \
    {"allow_networks", read_networks, CHANNEL(allow_networks), .traits = MANY_LINES}, \
    {"secret_column", read_column, CHANNEL(secret_column)}
/* clang-format on */
