/* Callers format their own lines and queue them; one thread writes them out. */
#include "alertd/base/log.h"

#include "alertd/base/thread.h"
#include "log_line.h"
#include "log_sink.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

/* Holds 100,000 usual lines even if the writer gets no CPU meanwhile. Allocated as needed. */
#define QUEUE_MAX_BYTES ((size_t)32 << 20)
#define CONFESSION_INTERVAL SECOND
#define LEVEL_OFF (LEVEL_ERROR + 1)

struct queued_line {
    struct queued_line *next;
    enum log_level level;
    unsigned length;
    char text[];
};

static struct {
    atomic_int level, format;
    pthread_t writer;

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t changed;
    bool is_open;
    struct log_sink *new_sink; /* for the writer to take over */
    struct queued_line *first, *last;
    size_t bytes;
    uint64_t dropped;
} journal = {.level = LEVEL_OFF, .lock = PTHREAD_MUTEX_INITIALIZER};

static void discard_lines(size_t count)
{
    for (; count > 0 && journal.first; count--) {
        struct queued_line *line = journal.first;
        journal.first = line->next;
        journal.bytes -= sizeof *line + line->length;
        g_free(line);
    }
}

/* Lets go of the lock while the destination is waited for. */
static enum sink_result write_unlocked(struct log_sink *sink, enum log_level level,
                                       const char *text, size_t length)
{
    pthread_mutex_unlock(&journal.lock);
    enum sink_result result = log_sink_write(sink, level, text, length);
    pthread_mutex_lock(&journal.lock);
    return result;
}

static enum sink_result write_batch(struct log_sink *sink)
{
    char batch[LOG_LINE_MAX];
    size_t length = 0;
    size_t count = 0;
    const struct queued_line *line = journal.first;
    do {
        memcpy(batch + length, line->text, line->length);
        length += line->length;
        count++;
        line = line->next;
    } while (line && log_sink_takes_batches(sink) && length + line->length <= sizeof batch);

    enum sink_result result = write_unlocked(sink, journal.first->level, batch, length);
    if (result == SINK_FAILED)
        journal.dropped += count;
    if (result != SINK_BUSY)
        discard_lines(count);
    return result;
}

static enum sink_result confess_drops(struct log_sink *sink)
{
    uint64_t count = journal.dropped;
    g_autoptr(GString) line =
        log_line_format((enum log_format)journal.format, clock_wall(), LEVEL_ERROR, "log_dropped",
                        (const struct log_field[]){NUMBER("lines", count), {0}});
    enum sink_result result = write_unlocked(sink, LEVEL_ERROR, line->str, line->len);
    if (result == SINK_TAKEN)
        journal.dropped -= count;
    return result;
}

static void *run_writer(void *first_sink)
{
    struct log_sink *sink = first_sink;
    instant next_confession = 0;
    pthread_mutex_lock(&journal.lock);
    for (;;) {
        if (journal.new_sink) {
            log_sink_free(sink);
            sink = g_steal_pointer(&journal.new_sink);
        } else if (journal.dropped && clock_now() >= next_confession) {
            confess_drops(sink);
            next_confession = clock_now() + CONFESSION_INTERVAL;
        } else if (journal.first) {
            if (write_batch(sink) == SINK_BUSY && !journal.is_open)
                break;
        } else if (!journal.is_open) {
            if (journal.dropped)
                confess_drops(sink);
            break;
        } else if (journal.dropped) {
            condition_wait(&journal.changed, &journal.lock, next_confession);
        } else {
            pthread_cond_wait(&journal.changed, &journal.lock);
        }
    }
    discard_lines(SIZE_MAX);
    journal.dropped = 0;
    pthread_mutex_unlock(&journal.lock);
    log_sink_free(sink);
    return NULL;
}

bool log_open(const struct log_settings *settings, GError **error)
{
    struct log_sink *sink = log_sink_open(settings->destination, error);
    if (!sink)
        return false;
    pthread_mutex_lock(&journal.lock);
    if (journal.is_open) {
        g_clear_pointer(&journal.new_sink, log_sink_free);
        journal.new_sink = sink;
        pthread_cond_signal(&journal.changed);
    } else {
        condition_init(&journal.changed);
        journal.is_open = true;
        journal.writer = thread_start("log", run_writer, sink);
    }
    journal.format = (int)settings->format;
    journal.level = (int)settings->level;
    pthread_mutex_unlock(&journal.lock);
    return true;
}

void log_close(void)
{
    if (!journal.is_open)
        return;
    pthread_mutex_lock(&journal.lock);
    journal.level = LEVEL_OFF;
    journal.is_open = false;
    pthread_cond_signal(&journal.changed);
    pthread_mutex_unlock(&journal.lock);
    pthread_join(journal.writer, NULL);
    g_clear_pointer(&journal.new_sink, log_sink_free);
    pthread_cond_destroy(&journal.changed);
}

bool log_wants(enum log_level level)
{
    return (int)level >= journal.level;
}

static void enqueue(enum log_level level, const GString *text)
{
    size_t size = sizeof(struct queued_line) + text->len;
    if (journal.bytes + size > QUEUE_MAX_BYTES) {
        journal.dropped++;
        return;
    }
    struct queued_line *line = g_malloc(size);
    line->next = NULL;
    line->level = level;
    line->length = (unsigned)text->len;
    memcpy(line->text, text->str, text->len);
    *(journal.first ? &journal.last->next : &journal.first) = line;
    journal.last = line;
    journal.bytes += size;
    pthread_cond_signal(&journal.changed);
}

void log_write(enum log_level level, const char *event, const struct log_field *fields)
{
    if (!log_wants(level))
        return;
    int callers_errno = errno;
    GString *text =
        log_line_format((enum log_format)journal.format, clock_wall(), level, event, fields);
    pthread_mutex_lock(&journal.lock);
    if (journal.is_open)
        enqueue(level, text);
    pthread_mutex_unlock(&journal.lock);
    g_string_free(text, TRUE);
    errno = callers_errno;
}
