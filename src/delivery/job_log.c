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

/* Borrows everything. */
struct line {
    bool is_of_address; /* in a list; otherwise it is about the delivery */
    const char *to;
    struct next_step step;
    bool was_tried;
    const char *words; /* the provider's reply, or else the reason */
    const char *key;
};

static struct line line_of(const struct job *job, const char *to, struct next_step step)
{
    bool was_tried = job->settlement.attempted_at != 0;
    return (struct line){
        false, to, step, was_tried, was_tried ? job->result.reply : job->reason, job->result.key};
}

static void write_line(const struct job *job, struct line line, bool is_recorded)
{
    struct next_step step = line.step;
    const struct config *config = job->runtime->config;
    enum log_level level = is_recorded ? level_of(step.status) : LEVEL_ERROR;
    if (!line.is_of_address)
        meters_count_send(job->channel->name, status_name(step.status));
    if (!log_wants(level))
        return;

    bool masks = line.to && !config->log_full_addresses;
    g_autofree char *to = masks ? address_mask(line.to) : line.to ? address_shown(line.to) : NULL;
    g_autofree char *masked = masks && line.words ? address_mask_within(line.words, line.to) : NULL;

    struct log_field attempt = NUMBER("attempt", MAX(job->settlement.record.attempts, 1));
    struct log_field took = NUMBER("took_ms", job->took);
    attempt.is_number = took.is_number = line.was_tried;
    const struct channel *first = config_channel_in_ledger(config, job->claim.escalated_from);
    struct time_text wait = clock_format_length(step.wait);

    LOG(level, line.is_of_address ? "recipient" : "send", TEXT("id", job->claim.id.text),
        TEXT(origin_kind(job->claim.origin), origin_label(config, job->claim.origin)),
        TEXT("account", unless_empty(job->claim.account)), TEXT("channel", job->channel->name),
        TEXT("via", job->carrier != job->channel ? job->carrier->name : NULL),
        TEXT("escalated_from", first ? first->name : job->claim.escalated_from),
        TEXT("alert_level", unless_empty(job->level)), TEXT("to", to), attempt,
        TEXT("status", status_name(step.status)), took,
        TEXT(line.was_tried ? "reply" : "reason", masked ? masked : line.words),
        TEXT("key", line.key),
        TEXT("next_in",
             step.is_final || step.status == STATUS_SENT || !is_recorded ? NULL : wait.text),
        TEXT("recorded", is_recorded ? NULL : "no"));
}

/* A list has its `send` line once each address has had a try. That names all who were reached. */
static void write_list(const struct job *job, bool is_recorded)
{
    const struct claim *claim = &job->claim;
    struct next_step own = job->settlement.address_step;
    struct line whole = line_of(job, job->recipient.address, job->settlement.step);
    struct line address = line_of(job, job->address, own);
    address.is_of_address = true;
    bool has_line_to_come = !claim->is_sent || claim->tier == TIER_FIRST;
    if (!claim->is_reported && (own.status != STATUS_SENT || !has_line_to_come))
        write_line(job, address, is_recorded);

    bool ends_round = job->is_last_address || whole.step.is_final;
    bool is_passed_over = job->is_muted_address || own.status == STATUS_DEFERRED;
    if (!has_line_to_come || !ends_round || (claim->is_sent && is_passed_over))
        return;
    const char *reached_now = own.status == STATUS_SENT ? job->address : NULL;
    g_autofree char *reached = claim->reached
                                   ? g_strjoin(ADDRESS_SEPARATOR, claim->reached, reached_now, NULL)
                                   : g_strdup(reached_now);
    if (claim->is_sent)
        whole = (struct line){
            .step.status = STATUS_SENT, .was_tried = true, .words = claim->first_reply};
    whole.to = reached ? reached : whole.to;
    write_line(job, whole, is_recorded);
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
    if (job->claim.list)
        write_list(job, is_recorded);
    else if (!job->claim.is_sent)
        write_line(job, line_of(job, job->recipient.address, step), is_recorded);
    measure(job);

    const char *type = job_event_type(job);
    if (type && job->event.hops >= MOST_HOPS && payload_is_wanted(job->runtime->config, type))
        LOG(LEVEL_WARN, "chain_ended", TEXT("id", job->claim.id.text), TEXT("type", type),
            NUMBER("hops", job->event.hops));
}
