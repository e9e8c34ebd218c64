#include "result.h"

json_t *action_result(bool is_changed, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_t *result = json_object();
    put_flag(result, "changed", is_changed);
    put_text(result, "message", message);
    return result;
}

json_t *action_conclude(const struct ops *ops, bool is_changed, const GPtrArray *notes)
{
    g_autoptr(GString) message = g_string_new(NULL);
    for (unsigned i = 0; i < notes->len; i++) {
        const struct note *note = notes->pdata[i];
        g_string_append_printf(message, i ? " Note: %s." : "%s", note->text);
        if (ops->outcome)
            note_add(ops->outcome, *note);
    }
    return action_result(is_changed, "%s", message->str);
}

bool action_read_most(const char *typed, int64_t *most, GError **error)
{
    *most = 0;
    return !typed || g_ascii_string_to_signed(typed, 10, 1, INT64_MAX, most, NULL) ||
           ops_fail(error, FAILURE_USAGE, "--at-most takes a number from 1");
}
