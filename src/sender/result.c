#include "alertd/sender/sender.h"

enum outcome result_set(struct send_result *result, enum outcome outcome, const char *key,
                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *text = g_utf8_make_valid(raw, -1);
    g_strlcpy(result->reply, g_strstrip(text), sizeof result->reply);
    const char *whole_until;
    g_utf8_validate(result->reply, -1, &whole_until);
    result->reply[whole_until - result->reply] = '\0';
    result->key = key;
    result->is_dead_address = false;
    bool is_unclear = outcome_is_unclear(outcome);
    result->likely = is_unclear ? OUTCOME_CHANNEL_FAULT : outcome;
    return outcome;
}
