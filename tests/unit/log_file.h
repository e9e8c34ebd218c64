/* A cmocka fixture: `*state` is the path of a log file that does not exist yet. */
#pragma once

#include "unit.h"

#include "alertd/base/log.h"

#include <string.h>
#include <unistd.h>

static inline int log_file_set_up(void **state)
{
    g_autofree char *folder = g_dir_make_tmp("alertd-log-XXXXXX", NULL);
    *state = g_build_filename(folder, "log", NULL);
    return 0;
}

static inline int log_file_tear_down(void **state)
{
    log_close();
    g_autofree char *path = *state;
    g_autofree char *folder = g_path_get_dirname(path);
    unlink(path);
    return rmdir(folder);
}

#define LOG_FILE_TEST(test)                                                                        \
    cmocka_unit_test_setup_teardown(test, log_file_set_up, log_file_tear_down)

static inline void log_file_open(const char *path)
{
    assert_true(log_open(&(struct log_settings){path, FORMAT_LOGFMT, LEVEL_INFO}, NULL));
}

/* Closes the log, and returns its lines less their times. */
static inline char *log_file_finish(const char *path)
{
    log_close();
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    GString *lines = g_string_new(NULL);
    for (const char *line = text; *line;) {
        const char *rest = rawmemchr(line, ' ');
        line = (const char *)rawmemchr(line, '\n') + 1;
        g_string_append_len(lines, rest + 1, line - rest - 1);
    }
    return g_string_free(lines, FALSE);
}
