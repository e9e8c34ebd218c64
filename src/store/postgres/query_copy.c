#include "query_copy.h"

#include <string.h>

/* COPY TO writes no other escapes, and none in octal or hexadecimal. */
static void unescape(char *text)
{
    static const char letters[] = "bfnrtv";
    static const char controls[] = "\b\f\n\r\t\v";
    char *to = strchr(text, '\\');
    for (const char *from = to; to && (*to = *from); from++, to++) {
        if (*from != '\\' || !from[1])
            continue;
        const char *letter = strchr(letters, *++from);
        *to = *(letter ? &controls[letter - letters] : from);
    }
}

void query_split_copy(char *line, const char **values, int count)
{
    for (int i = 0; i < count; i++) {
        char *field = strsep(&line, "\t\n");
        if (field && g_str_equal(field, "\\N"))
            field = NULL;
        if (field)
            unescape(field);
        values[i] = field;
    }
}

static bool read_lines(PGconn *link, const char **values, int count, values_handler *on_row,
                       wait_handler *on_wait, void *context, GError **error)
{
    for (;;) {
        char *line;
        int length = PQgetCopyData(link, &line, true);
        if (length < 0)
            return length == -1 || query_lost(link, error);
        if (length == 0) {
            if (!on_wait(context, error))
                return false;
            if (!PQconsumeInput(link))
                return query_lost(link, error);
            continue;
        }
        query_split_copy(line, values, count);
        bool is_taken = on_row(context, values, error);
        PQfreemem(line);
        if (!is_taken)
            return false;
    }
}

bool query_collect_copy(PGconn *link, int count, values_handler *on_row, wait_handler *on_wait,
                        void *context, struct deadline deadline, GError **error)
{
    g_autoptr(PGresult) start = query_collect(link, NULL, NULL, deadline, error);
    if (!start)
        return false;
    const char **values = g_new(const char *, (size_t)count);
    bool is_read = read_lines(link, values, count, on_row, on_wait, context, error);
    g_free(values);
    g_autoptr(PGresult) end = is_read ? query_collect(link, NULL, NULL, deadline, error) : NULL;
    return end != NULL;
}
