#include "log_file.h"

#include "alertd/base/thread.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define WRITERS 4
#define BURST 25000
/* More lines of 2 KB than the queue holds. */
#define FLOOD 20000

static void flood(void)
{
    g_autofree char *padding = g_strnfill(2000, 'x');
    for (int i = 0; i < FLOOD; i++)
        LOG(LEVEL_INFO, "flood", TEXT("padding", padding));
}

/* How many lines of the log this one stands for. */
static int64_t weight(const char *line)
{
    const char *dropped = strstr(line, "event=log_dropped lines=");
    return dropped ? g_ascii_strtoll(strrchr(dropped, '=') + 1, NULL, 10) : 1;
}

static void levels_filter_and_a_failed_reopen_changes_nothing(void **state)
{
    log_write(LEVEL_ERROR, "early", NULL);
    log_file_open(*state);
    g_autoptr(GError) error = NULL;
    g_autofree char *impossible = g_build_filename(*state, "log", NULL);
    assert_false(log_open(&(struct log_settings){impossible, FORMAT_JSON, LEVEL_DEBUG}, &error));
    assert_non_null(strstr(error->message, impossible));
    assert_false(log_wants(LEVEL_DEBUG));
    log_write(LEVEL_DEBUG, "hidden", NULL);
    log_write(LEVEL_INFO, "shown", NULL);

    g_autofree char *text = log_file_finish(*state);
    assert_string_equal(text, "level=info event=shown\n");
}

static void reopening_follows_the_path(void **state)
{
    log_file_open(*state);
    unlink(*state);
    log_file_open(*state);
    log_write(LEVEL_WARN, "after", NULL);
    g_autofree char *text = log_file_finish(*state);
    assert_string_equal(text, "level=warn event=after\n");
}

static void *write_burst(void *writer)
{
    g_autofree char *padding = g_strnfill(120, 'x');
    for (int i = 0; i < BURST; i++)
        LOG(LEVEL_INFO, "burst", TEXT("padding", padding), TEXT("by", writer), NUMBER("n", i));
    return NULL;
}

static void a_burst_loses_nothing_and_keeps_its_order(void **state)
{
    log_file_open(*state);
    char names[WRITERS][2] = {"0", "1", "2", "3"};
    pthread_t threads[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        threads[i] = thread_start("burst", write_burst, names[i]);
    for (int i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    log_close();

    FILE *file = fopen(*state, "re");
    int64_t next[WRITERS] = {0};
    for (char line[256]; fgets(line, sizeof line, file);) {
        const char *writer = strstr(line, " by=");
        assert_non_null(writer);
        assert_int_equal(g_ascii_strtoll(strrchr(line, '=') + 1, NULL, 10),
                         next[writer[strlen(" by=")] - '0']++);
    }
    fclose(file);
    for (int i = 0; i < WRITERS; i++)
        assert_int_equal(next[i], BURST);
}

static int open_on_unread_pipe(const char *path)
{
    assert_int_equal(mkfifo(path, 0600), 0);
    int reader = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    log_file_open(path);
    return reader;
}

static void a_blocked_pipe_holds_nobody_up_and_drops_are_counted(void **state)
{
    int reader = open_on_unread_pipe(*state);
    flood();

    fcntl(reader, F_SETFL, 0);
    FILE *pipe = fdopen(reader, "r");
    int64_t lines = 0;
    int64_t accounted = 0;
    for (char line[4096]; accounted < FLOOD && fgets(line, sizeof line, pipe); lines++)
        accounted += weight(line);
    fclose(pipe);
    assert_int_equal(accounted, FLOOD);
    assert_in_range(lines, FLOOD / 2, FLOOD - 1000);
}

static void closing_gives_up_on_a_blocked_pipe(void **state)
{
    int reader = open_on_unread_pipe(*state);
    flood();
    log_close();
    /* The pipe holds whole lines only. */
    g_autofree char *text = g_malloc(1 << 20);
    ssize_t length = read(reader, text, 1 << 20);
    close(reader);
    assert_true(length > 0);
    assert_int_equal(text[length - 1], '\n');
}

static void a_full_disk_tears_no_line(void **state)
{
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 1000, .rlim_max = usual.rlim_max});
    log_file_open(*state);
    for (int i = 0; i < BURST; i++)
        log_write(LEVEL_INFO, "whole", NULL);
    struct stat status = {0};
    while (stat(*state, &status) == 0 && status.st_size < 1000)
        sched_yield();
    setrlimit(RLIMIT_FSIZE, &usual);

    g_autofree char *text = log_file_finish(*state);
    int64_t accounted = 0;
    char *rest = text;
    for (const char *line; *(line = strsep(&rest, "\n"));) {
        if (!g_str_has_prefix(line, "level=error event=log_dropped lines="))
            assert_string_equal(line, "level=info event=whole");
        accounted += weight(line);
    }
    assert_int_equal(accounted, BURST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOG_FILE_TEST(levels_filter_and_a_failed_reopen_changes_nothing),
        LOG_FILE_TEST(reopening_follows_the_path),
        LOG_FILE_TEST(a_burst_loses_nothing_and_keeps_its_order),
        LOG_FILE_TEST(a_blocked_pipe_holds_nobody_up_and_drops_are_counted),
        LOG_FILE_TEST(closing_gives_up_on_a_blocked_pipe),
        LOG_FILE_TEST(a_full_disk_tears_no_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
