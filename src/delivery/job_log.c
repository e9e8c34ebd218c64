/* The log's `send` and `recipient` lines, and the counts that go with them. */
#include "job.h"

#include "alertd/core/address.h"
#include "alertd/core/meters.h"
#include "alertd/message/payload.h"

static enum log_level level_of(enum status status)
{
    if (status == STATUS_SENT || status == STATUS_CANCELLED || status == STATUS_DEFERRED)
        return LEVEL_INFO;
    return status == STATUS_EXPIRED ? LEVEL_ERROR : LEVEL_WARN;
}

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

/* Of the delivery, or of one address of its list. */
static void write_line(const struct job *job, bool is_of_address, bool is_recorded)
{
    struct next_step step = is_of_address ? job->settlement.address_step : job->settlement.step;
    bool was_tried = job->settlement.attempted_at != 0;
    const char *words = was_tried ? job->result.reply : job->reason;
    const char *address =
        is_of_address || step.status == STATUS_SENT ? job->address : job->recipient.address;

    const struct config *config = job->runtime->config;
    enum log_level level = is_recorded ? level_of(step.status) : LEVEL_ERROR;
    if (!is_of_address)
        meters_count_send(job->channel->name, status_name(step.status));
    if (!log_wants(level))
        return;

    bool masks = address && !config->log_full_addresses;
    g_autofree char *to = masks ? address_mask(address) : address ? address_shown(address) : NULL;
    g_autofree char *masked = masks && words ? address_mask_within(words, address) : NULL;

    struct log_field attempt = NUMBER("attempt", job->settlement.record.attempts);
    struct log_field took = NUMBER("took_ms", job->took);
    attempt.is_number = took.is_number = was_tried;
    const struct channel *first = config_channel_in_ledger(config, job->claim.escalated_from);
    struct time_text wait = clock_format_length(step.wait);

    LOG(level, is_of_address ? "recipient" : "send", TEXT("id", job->claim.id.text),
        TEXT(origin_kind(job->claim.origin), origin_label(config, job->claim.origin)),
        TEXT("account", unless_empty(job->claim.account)), TEXT("channel", job->channel->name),
        TEXT("via", job->carrier != job->channel ? job->carrier->name : NULL),
        TEXT("escalated_from", first ? first->name : job->claim.escalated_from),
        TEXT("alert_level", unless_empty(job->level)), TEXT("to", to), attempt,
        TEXT("status", status_name(step.status)), took,
        TEXT(was_tried ? "reply" : "reason", masked ? masked : words), TEXT("key", job->result.key),
        TEXT("next_in",
             step.is_final || step.status == STATUS_SENT || !is_recorded ? NULL : wait.text),
        TEXT("recorded", is_recorded ? NULL : "no"));
}

static void measure(const struct job *job)
{
    const char *channel = job->channel->name;
    if (job->was_attempted)
        meters_time_attempt(channel, job->took);
    if (job->settlement.step.status == STATUS_SENT && !job->claim.is_sent)
        meters_time_to_sent(channel, job->began + job->took - job->claim.created_at);
}

void job_log(const struct job *job, bool is_recorded)
{
    struct next_step step = job->settlement.step;
    if (step.status == STATUS_UNCHANGED)
        return;
    /* A list's `send` line is that of its first success, or else comes once all were tried. */
    const struct claim *claim = &job->claim;
    bool is_sent_now = !claim->is_sent && step.status == STATUS_SENT;
    if (claim->list && !is_sent_now && !claim->is_reported)
        write_line(job, true, is_recorded);
    if (is_sent_now || (!claim->is_sent && (step.is_final || job->is_last_address)))
        write_line(job, false, is_recorded);
    measure(job);

    const char *type = job_event_type(job);
    if (type && job->event.hops >= MOST_HOPS && payload_is_wanted(job->runtime->config, type))
        LOG(LEVEL_WARN, "chain_ended", TEXT("id", job->claim.id.text), TEXT("type", type),
            NUMBER("hops", job->event.hops));
}
