#include "alertd/core/meters.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#define BUCKETS 12

struct series {
    uint64_t count;
    millis sum;
    uint64_t within[BUCKETS]; /* each counts all that took no longer than its bound */
};

struct meter {
    const char *name, *help;
    const char *second_label; /* a counter has one after `channel`; a histogram has none */
    millis bounds[BUCKETS];
    GTree *series; /* by the text of their labels */
};

static struct meter sends = {
    .name = "alertd_sends_total",
    .help = "What became of each try at a delivery, as in the log.",
    .second_label = "status",
};
static struct meter feedback = {
    .name = "alertd_feedback_total",
    .help = "Reports and replies that were taken in.",
    .second_label = "kind",
};
static struct meter attempts = {
    .name = "alertd_attempt_duration_seconds",
    .help = "How long a provider took over one attempt.",
    .bounds = {10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10000, 30000, 60000},
};
static struct meter waits = {
    .name = "alertd_queued_to_sent_seconds",
    .help = "The time from queueing a delivery to its being sent.",
    .bounds = {100, 250, 500, SECOND, 5 * SECOND, 15 * SECOND, MINUTE, 5 * MINUTE, 15 * MINUTE,
               HOUR, 6 * HOUR, DAY},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_on;

/* Under the lock. */
static struct series *find_series(struct meter *meter, const char *channel, const char *second)
{
    char labels[192];
    if (second)
        g_snprintf(labels, sizeof labels, "channel=\"%s\",%s=\"%s\"", channel, meter->second_label,
                   second);
    else
        g_snprintf(labels, sizeof labels, "channel=\"%s\"", channel);
    if (!meter->series)
        meter->series = g_tree_new((GCompareFunc)strcmp);
    struct series *series = g_tree_lookup(meter->series, labels);
    if (!series) {
        series = g_new0(struct series, 1);
        g_tree_insert(meter->series, g_strdup(labels), series);
    }
    return series;
}

static void observe(struct meter *meter, const char *channel, const char *second, millis length)
{
    if (!is_on)
        return;
    pthread_mutex_lock(&lock);
    struct series *series = find_series(meter, channel, second);
    series->count++;
    series->sum += MAX(length, 0);
    for (size_t i = 0; i < BUCKETS; i++)
        series->within[i] += length <= meter->bounds[i];
    pthread_mutex_unlock(&lock);
}

static void announce(struct meter *meter, const char *channel, const char *second)
{
    pthread_mutex_lock(&lock);
    find_series(meter, channel, second);
    pthread_mutex_unlock(&lock);
}

void meters_announce(const char *channel)
{
    announce(&attempts, channel, NULL);
    announce(&waits, channel, NULL);
    is_on = true;
}

void meters_announce_send(const char *channel, const char *status)
{
    announce(&sends, channel, status);
}

void meters_announce_feedback(const char *channel, const char *kind)
{
    announce(&feedback, channel, kind);
}

void meters_count_send(const char *channel, const char *status)
{
    observe(&sends, channel, status, 0);
}

void meters_count_feedback(const char *channel, const char *kind)
{
    observe(&feedback, channel, kind, 0);
}

void meters_time_attempt(const char *channel, millis length)
{
    observe(&attempts, channel, NULL, length);
}

void meters_time_to_sent(const char *channel, millis since_queued)
{
    observe(&waits, channel, NULL, since_queued);
}

static void write_histogram(GString *out, const struct meter *meter, const char *labels,
                            const struct series *series)
{
    const char *name = meter->name;
    for (size_t i = 0; i < BUCKETS; i++)
        g_string_append_printf(out, "%s_bucket{%s,le=\"%g\"} %" PRIu64 "\n", name, labels,
                               (double)meter->bounds[i] / SECOND, series->within[i]);
    g_string_append_printf(out, "%s_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n", name, labels,
                           series->count);
    g_string_append_printf(out, "%s_sum{%s} %.3f\n", name, labels, (double)series->sum / SECOND);
    g_string_append_printf(out, "%s_count{%s} %" PRIu64 "\n", name, labels, series->count);
}

static void write_meter(GString *out, const struct meter *meter)
{
    if (!meter->series)
        return;
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", meter->name, meter->help,
                           meter->name, meter->second_label ? "counter" : "histogram");
    for (GTreeNode *node = g_tree_node_first(meter->series); node; node = g_tree_node_next(node)) {
        const char *labels = g_tree_node_key(node);
        const struct series *series = g_tree_node_value(node);
        if (meter->second_label)
            g_string_append_printf(out, "%s{%s} %" PRIu64 "\n", meter->name, labels, series->count);
        else
            write_histogram(out, meter, labels, series);
    }
}

void meters_write(GString *out)
{
    pthread_mutex_lock(&lock);
    write_meter(out, &sends);
    write_meter(out, &feedback);
    write_meter(out, &attempts);
    write_meter(out, &waits);
    pthread_mutex_unlock(&lock);
}
