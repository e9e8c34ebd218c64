#include "alertd/delivery/health.h"

#include "alertd/core/address.h"
#include "alertd/core/gist.h"
#include "alertd/delivery/origin.h"
#include "alertd/delivery/pacing.h"
#include "alertd/store/ledger_health.h"

#include <inttypes.h>

/* Of one origin on one channel. Counting further would make the check slow in a backlog. */
#define MOST_COUNTED 50000
/* A scan is late once it has taken this many times as long as the last. */
#define SCAN_TOLERANCE 3
/* Fewer lost messages in an hour than this say nothing about their channel. */
#define FEWEST_LOSSES 10
/* The commonest reason is sought among so many of the newest. */
#define MOST_REASONS 1000

struct survey {
    const struct config *config;
    wall_time now, attended_at;
    GArray *problems;
    GStringChunk *text;
};

G_GNUC_PRINTF(2, 3) static const char *phrase(struct survey *survey, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(survey->text, text);
}

static bool is_late(const struct survey *survey, wall_time since)
{
    return survey->attended_at - since > survey->config->stall_after;
}

static const char *how_long(struct survey *survey, wall_time since)
{
    millis length = MAX(survey->now - since, SECOND);
    return phrase(survey, "%s", clock_format_length(length - length % SECOND).text);
}

static const char *deliveries(struct survey *survey, int64_t count,
                              const struct queue_report *queue)
{
    const struct channel *channel = config_channel_in_ledger(survey->config, queue->channel);
    return phrase(survey, "%s%" PRId64 " deliver%s of %s on %s",
                  count >= MOST_COUNTED ? "at least " : "", count, count == 1 ? "y" : "ies",
                  origin_label(survey->config, queue->origin),
                  channel ? channel->name : queue->channel);
}

static void add_outage(struct survey *survey, const struct outage *outage)
{
    const struct rule *rule = outage->name ? config_rule(survey->config, outage->name) : NULL;
    struct problem problem = {
        PROBLEM_OUTAGE,
        outage->peer,
        outage->name,
        /* A `source` is named after the first of the rules that share it. */
        .origin = rule && !g_str_equal(outage->peer, "source") ? rule->ledger_name : NULL,
        .since = survey->now - outage->age,
    };
    problem.text = phrase(survey, "%s%s%s has been failing for %s, so %s: %s", outage->peer,
                          outage->name ? " " : "", outage->name ? outage->name : "",
                          how_long(survey, problem.since), outage->effect, outage->reason);
    g_array_append_val(survey->problems, problem);
}

/* The outage that keeps this rule's rows from being read, or NULL. */
static const struct problem *outage_of(const struct survey *survey, const struct rule *rule)
{
    for (guint i = 0; rule && i < survey->problems->len; i++) {
        const struct problem *it = &g_array_index(survey->problems, struct problem, i);
        if (it->kind == PROBLEM_OUTAGE && g_strcmp0(it->name, rule->name) == 0 &&
            (g_str_equal(it->peer, "query") || g_str_equal(it->peer, "source")))
            return it;
    }
    return NULL;
}

/* Whether the channel is sending about as fast as its `rate` allows. */
static bool is_at_its_rate(const struct survey *survey, const struct channel *channel,
                           const struct queue_report *queue)
{
    struct rate rate = channel->rate;
    return rate.count && queue->spacing < 1.5 &&
           survey->now < queue->last_slot + rate.period / rate.count + survey->config->stall_after;
}

static void describe_overdue(struct survey *survey, const struct queue_report *queue,
                             const struct origin *origin, struct problem *problem)
{
    const struct problem *outage = outage_of(survey, origin->accounts);
    const char *cause = "they come faster than the channel sends; see its workers and timeout";
    if (outage)
        cause = phrase(survey, "the %s of %s is failing", outage->peer, outage->name);
    else if (survey->now - queue->accepted_at > survey->config->stall_after)
        cause = "the channel has sent nothing in that time; see whether its provider is slow to "
                "answer, and whether a daemon runs";
    else
        problem->is_overload = true;
    problem->count = queue->due;
    problem->since = queue->due_since;
    problem->has_outage = outage != NULL;
    problem->text =
        phrase(survey, "%s waited for up to %s: %s", deliveries(survey, queue->due, queue),
               how_long(survey, queue->due_since), cause);
}

/* One or two that were queued beside accepted ones are more likely dead addresses. */
static bool is_unanswered(const struct survey *survey, const struct queue_report *queue)
{
    return queue->unanswered > 0 && is_late(survey, queue->failed_at) &&
           (queue->unanswered >= SUSPECTS_NEEDED || queue->newest_queued_at > queue->accepted_at);
}

static void describe_unanswered(struct survey *survey, const struct queue_report *queue,
                                struct problem *problem)
{
    g_autofree char *reply = queue->reply && queue->address
                                 ? address_mask_within(queue->reply, queue->address)
                                 : g_strdup(queue->reply);
    problem->reply = phrase(survey, "%s", reply ? reply : "no reply");
    problem->count = queue->unanswered;
    problem->since = queue->failed_at;
    problem->text = phrase(survey, "%s failed, and nothing has been accepted in the %s since: %s",
                           deliveries(survey, queue->unanswered, queue),
                           how_long(survey, queue->failed_at), problem->reply);
}

static void describe_stranded(struct survey *survey, const struct queue_report *queue,
                              const char *what_left, struct problem *problem)
{
    problem->kind = PROBLEM_STRANDED;
    problem->count = queue->waiting;
    problem->since = MIN(queue->due_since, survey->now);
    problem->text = phrase(survey,
                           "%s cannot be sent, as the config has no such %s; if it was renamed, "
                           "give it `was`, or else cancel them",
                           deliveries(survey, queue->waiting, queue), what_left);
}

static void check_queue(struct survey *survey, const struct queue_report *queue)
{
    const struct config *config = survey->config;
    const struct channel *channel = config_channel_in_ledger(config, queue->channel);
    struct origin origin;
    struct problem problem = {PROBLEM_STALL, "queue", .origin = queue->origin,
                              .channel = queue->channel};
    if (!channel || !origin_find(config, queue->origin, queue->accounts, channel, &origin)) {
        if (!queue->is_served_elsewhere)
            describe_stranded(survey, queue, channel ? origin_kind(queue->origin) : "channel",
                              &problem);
    } else if (queue->is_down) {
        return;
    } else if (is_late(survey, queue->due_since) && !is_at_its_rate(survey, channel, queue)) {
        describe_overdue(survey, queue, &origin, &problem);
    } else if (is_unanswered(survey, queue)) {
        describe_unanswered(survey, queue, &problem);
    }
    if (!problem.text)
        return;
    problem.name = phrase(survey, "%s/%s", origin_label(config, queue->origin),
                          channel ? channel->name : queue->channel);
    g_array_append_val(survey->problems, problem);
}

static void check_work(struct survey *survey, const struct work_report *work)
{
    const struct rule *rule = config_rule_in_ledger(survey->config, work->rule);
    if (!is_late(survey, work->since) ||
        survey->now - work->since <= SCAN_TOLERANCE * work->usual || (work->rule && !rule))
        return;
    const char *length = how_long(survey, work->since);
    struct problem problem = {PROBLEM_STALL, "queue", "own_events", .since = work->since};
    if (rule) {
        problem.peer = "scan";
        problem.name = rule->name;
        problem.origin = rule->ledger_name;
        problem.has_outage = outage_of(survey, rule) != NULL;
        problem.text = phrase(survey, "the scan of %s has been running for %s; see its query",
                              rule->name, length);
    } else {
        problem.has_outage = true;
        problem.text = phrase(survey, "alertd's own events have waited %s to be routed", length);
    }
    g_array_append_val(survey->problems, problem);
}

static const char *commonest_reason(struct survey *survey, const GArray *losses)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    const char *commonest = "none was given";
    unsigned most = 0;
    for (guint i = 0; i < losses->len; i++) {
        const struct loss *loss = &g_array_index(losses, struct loss, i);
        if (!loss->reason || !*loss->reason)
            continue;
        g_autofree char *gist = gist_of(loss->reason, loss->address);
        char *reason = g_string_chunk_insert_const(survey->text, gist);
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, reason)) + 1;
        g_hash_table_insert(counts, reason, GUINT_TO_POINTER(count));
        if (count > most) {
            most = count;
            commonest = reason;
        }
    }
    return commonest;
}

static bool check_losses(struct survey *survey, struct ledger *ledger, GError **error)
{
    g_autoptr(GArray) reports =
        ledger_losing_channels(ledger, survey->now - HOUR, FEWEST_LOSSES, survey->text, error);
    for (guint i = 0; reports && i < reports->len; i++) {
        const struct loss_report *it = &g_array_index(reports, struct loss_report, i);
        const struct channel *channel = config_channel_in_ledger(survey->config, it->channel);
        if (!channel)
            continue;
        g_autoptr(GArray) losses = ledger_losses(ledger, it, MOST_REASONS, survey->text, error);
        if (!losses)
            return false;
        struct problem problem = {PROBLEM_LOSSES,         "losses",          channel->name,
                                  .channel = it->channel, .count = it->lost, .since = it->since};
        problem.out_of = it->attempted;
        problem.reply = commonest_reason(survey, losses);
        problem.text = phrase(survey,
                              "%" PRId64 " of %" PRId64 " messages on %s in the last hour were "
                              "refused or reported lost; the commonest reason: %s",
                              it->lost, it->attempted, channel->name, problem.reply);
        g_array_append_val(survey->problems, problem);
    }
    return reports != NULL;
}

GArray *health_problems(const struct config *config, struct ledger *ledger, GStringChunk *text,
                        GError **error)
{
    g_autoptr(GArray) outages = ledger_outages(ledger, text, error);
    g_autoptr(GArray) queues =
        outages ? ledger_queue_reports(ledger, MOST_COUNTED, text, error) : NULL;
    g_autoptr(GArray) work = queues ? ledger_work_in_progress(ledger, text, error) : NULL;
    wall_time attended_at;
    if (!work || !ledger_attended_at(ledger, &attended_at, error))
        return NULL;

    struct survey survey = {config, ledger_now(ledger), attended_at,
                            g_array_new(false, false, sizeof(struct problem)), text};
    for (guint i = 0; i < outages->len; i++)
        add_outage(&survey, &g_array_index(outages, struct outage, i));
    for (guint i = 0; i < queues->len; i++)
        check_queue(&survey, &g_array_index(queues, struct queue_report, i));
    for (guint i = 0; i < work->len; i++)
        check_work(&survey, &g_array_index(work, struct work_report, i));
    if (!check_losses(&survey, ledger, error))
        g_clear_pointer(&survey.problems, g_array_unref);
    return survey.problems;
}

bool problem_concerns(const struct problem *problem, const char *origin, const char *channel)
{
    return (!problem->origin || g_str_equal(problem->origin, origin)) &&
           (!problem->channel || g_str_equal(problem->channel, channel));
}
