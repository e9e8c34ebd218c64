#include "monitor.h"

#include "alertd/delivery/health.h"
#include "alertd/store/ledger_health.h"

#define CHECK_EVERY (10 * SECOND)
/* An outage that nobody has run into for this long may well be over. */
#define OUTAGE_LIFE (35 * SECOND)

struct monitor {
    struct runtime *runtime;
    char *published; /* a summary of the outages that the ledger has */
    instant check_at;
};

/* The peers under which the ledger's problems are logged. */
static const char *const problem_peers[] = {"queue", "scan", "losses", NULL};
/* `status` learns of these in other ways. */
static const char *const unpublished_peers[] = {
    "queue", "scan", "losses", "channel", "postgres", "ledger", "migration", "prefix", NULL};

struct monitor *monitor_new(struct runtime *runtime)
{
    struct monitor *monitor = g_new(struct monitor, 1);
    *monitor = (struct monitor){runtime, .published = g_strdup("")};
    return monitor;
}

void monitor_free(struct monitor *monitor)
{
    g_free(monitor->published);
    g_free(monitor);
}

static void publish_outages(struct monitor *monitor, GStringChunk *text)
{
    g_autoptr(GArray) outages = outage_list(OUTAGE_LIFE, text);
    g_autoptr(GString) summary = g_string_new(NULL);
    for (guint i = outages->len; i-- > 0;) {
        const struct outage *it = &g_array_index(outages, struct outage, i);
        if (g_strv_contains(unpublished_peers, it->peer))
            g_array_remove_index(outages, i);
        else
            g_string_append_printf(summary, "%s %s %s\n", it->peer, it->name ? it->name : "",
                                   it->reason);
    }
    const struct runtime *runtime = monitor->runtime;
    if (!g_str_equal(summary->str, monitor->published) &&
        ledger_publish_outages(runtime->ledger, runtime->id.text, outages, NULL)) {
        g_free(monitor->published);
        monitor->published = g_strdup(summary->str);
    }
}

static bool is_among(const GArray *problems, const struct outage *outage)
{
    for (guint i = 0; i < problems->len; i++) {
        const struct problem *it = &g_array_index(problems, struct problem, i);
        if (g_str_equal(it->peer, outage->peer) && g_strcmp0(it->name, outage->name) == 0)
            return true;
    }
    return false;
}

static void log_problems(const struct runtime *runtime, GStringChunk *text)
{
    g_autoptr(GArray) problems = health_problems(runtime->config, runtime->ledger, text, NULL);
    if (!problems)
        return;
    for (guint i = 0; i < problems->len; i++) {
        const struct problem *it = &g_array_index(problems, struct problem, i);
        if (it->kind == PROBLEM_STALL && !it->has_outage)
            outage_report(it->peer, it->name, it->text, "alerts are late");
        else if (it->kind == PROBLEM_LOSSES)
            outage_report(it->peer, it->name, it->text, "messages do not arrive");
    }
    g_autoptr(GArray) logged = outage_list(FOREVER, text);
    for (guint i = 0; i < logged->len; i++) {
        const struct outage *it = &g_array_index(logged, struct outage, i);
        if (g_strv_contains(problem_peers, it->peer) && !is_among(problems, it))
            outage_end(it->peer, it->name);
    }
}

void monitor_warn_of_stranded(struct runtime *runtime)
{
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    g_autoptr(GArray) problems = health_problems(runtime->config, runtime->ledger, text, NULL);
    for (guint i = 0; problems && i < problems->len; i++) {
        const struct problem *it = &g_array_index(problems, struct problem, i);
        if (it->kind == PROBLEM_STRANDED)
            LOG(LEVEL_WARN, "warning", TEXT("reason", it->text));
    }
}

void monitor_check(struct monitor *monitor)
{
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    publish_outages(monitor, text);
    if (clock_now() < monitor->check_at)
        return;
    log_problems(monitor->runtime, text);
    monitor->check_at = clock_now() + MIN(CHECK_EVERY, monitor->runtime->config->stall_after / 2);
}
