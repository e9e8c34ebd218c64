#include "alertd/ops/status.h"

static void put_daemon(json_t *json, const struct daemon_report *daemon)
{
    put_text(json, "host", daemon->host);
    put_number(json, "pid", daemon->pid);
    put_text(json, "version", daemon->version);
    put_time(json, "started_at", daemon->started_at);
    put_flag(json, "once", daemon->is_once);
}

static void put_rule(json_t *json, const char *name, const struct rule_report *rule)
{
    put_text(json, "rule", name);
    put_time(json, "scanned_at", rule->succeeded_at);
    put_number(json, "took_ms", rule->took);
    put_number(json, "due", rule->tally.due);
    put_number(json, "queued", rule->tally.queued);
    put_number(json, "suppressed", rule->tally.suppressed);
    put_number(json, "skipped", rule->tally.skipped);
    put_number(json, "held", rule->tally.held);
    put_time(json, "held_since", rule->held_since);
    put_number(json, "failures", rule->failures);
    put_text(json, "failure", rule->failure);
}

static void put_channel(json_t *json, const char *name, const struct channel_status *channel)
{
    put_text(json, "channel", name);
    put_time(json, "down_since", channel->report.down_since);
    put_text(json, "down_reason", channel->report.down_since ? channel->report.down_reason : NULL);
    put_number(json, "queued", channel->backlog.queued);
    put_number(json, "retry", channel->backlog.retrying);
    put_number(json, "deferred", channel->backlog.deferred);
    put_number(json, "lost", channel->backlog.lost);
    put_number(json, "lag_ms", channel->backlog.lag);
}

json_t *status_json(const struct status_report *status)
{
    const struct config *config = status->config;
    json_t *json = json_object();
    put_flag(json, "healthy", status->problems->len == 0);
    put_notes(json, "problems", status->problems);
    put_notes(json, "notes", status->notes);
    json_t *daemons = put_array(json, "daemons");
    json_t *rules = put_array(json, "rules");
    json_t *channels = put_array(json, "channels");
    if (status->has_ledger) {
        for (unsigned i = 0; i < status->daemons->len; i++)
            put_daemon(add_object(daemons),
                       &g_array_index(status->daemons, struct daemon_report, i));
        for (size_t i = 0; i < config->rule_count; i++)
            if (config->rules[i].channel_count > 0)
                put_rule(add_object(rules), config->rules[i].name, &status->rules[i]);
        for (size_t i = 0; i < config->channel_count; i++)
            put_channel(add_object(channels), config->channels[i].name, &status->channels[i]);
    }
    put_number(json, "stranded", status->stranded);
    json_object_set_new(json, "events",
                        status->redis_answers
                            ? json_pack("{sI, sI}", "waiting", (json_int_t)status->events.waiting,
                                        "dead", (json_int_t)status->events.dead)
                            : json_null());
    return json;
}
