#include "alertd/sender/sender.h"

enum outcome receipt_set(struct receipt *receipt, enum outcome outcome, const char *key,
                         const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *text = g_utf8_make_valid(raw, -1);
    g_strlcpy(receipt->reply, g_strstrip(text), sizeof receipt->reply);
    const char *whole_until;
    g_utf8_validate(receipt->reply, -1, &whole_until);
    receipt->reply[whole_until - receipt->reply] = '\0';
    receipt->key = key;
    return outcome;
}
