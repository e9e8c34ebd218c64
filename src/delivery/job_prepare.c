/* Decides whether a claimed delivery should still go, to whom and when, and writes its letter. */
#include "job.h"

#include "alertd/core/address.h"
#include "alertd/delivery/schedule.h"

#include <string.h>

void job_screen(struct job *job)
{
    const struct claim *claim = &job->claim;
    g_autoptr(GError) error = NULL;
    if (claim->event &&
        !event_parse(&job->event, &job->runtime->config->events, claim->event, job->event_size,
                     claim->event_is_own, &error) &&
        !job->event.document)
        job_cancel(job, error->message);
    else if (claim->is_reported)
        job_drop_address(job, "its provider has reported on it");
    else if (claim->was_started)
        job_fail(job, OUTCOME_UNKNOWN, "the daemon that was sending it never said how it went");
    else if (claim->is_superseded)
        job_cancel(job, "a later alert has taken its place");
    else if (job->origin.rule && !rule_channel_find(job->origin.rule, job->channel))
        job_cancel(job, "the rule no longer has this channel");
}

/* NULL if it should go. */
static const char *reason_to_cancel(struct job *job)
{
    const struct rule *rule = job->origin.rule;
    if (rule && !job->account->is_due && job->account->flaw == FLAW_NONE)
        return "no longer due";
    if (job->origin.route && job->origin.route->digest)
        job->recipient =
            recipient_of_group(job->channel, document_get(job->event.document, "group"));
    else
        job->recipient = recipient_of(job->channel, job->account);
    if (job->recipient.verdict != VERDICT_SEND)
        return recipient_reason(&job->recipient);
    if (!rule)
        return NULL;

    struct figures figures = account_figures(job->account);
    job->level = policy_level(&rule->policy, figures);
    if (job->claim.overrides_level &&
        !policy_is_deeper(&rule->policy, figures, job->claim.overrides_level))
        return "no longer deeper than the last alert";
    return NULL;
}

static bool is_listed(const char *list, const char *address)
{
    g_auto(GStrv) members = g_strsplit(list, ADDRESS_SEPARATOR, -1);
    for (char **member = members; *member; member++)
        if (g_ascii_strcasecmp(*member, address) == 0)
            return true;
    return false;
}

/* Whether the recipient is a list, with an address that has no row in the queue yet. */
static bool has_new_address(const struct job *job)
{
    const char *now = job->recipient.address;
    if (!now || !job->claim.list)
        return now && strstr(now, ADDRESS_SEPARATOR);
    g_auto(GStrv) members = g_strsplit(now, ADDRESS_SEPARATOR, -1);
    for (char **member = members; *member; member++)
        if (!is_listed(job->claim.list, *member))
            return true;
    return false;
}

static void find_address(struct job *job)
{
    const char *reason = reason_to_cancel(job);
    if (!job->claim.list && job->recipient.address)
        job->address = job->recipient.address;
    if (reason)
        job_cancel(job, reason);
    else if (job->claim.list && has_new_address(job))
        job_spread(job);
    else if (job->claim.list &&
             !(job->recipient.address && is_listed(job->recipient.address, job->address)))
        job_drop_address(job, "the account no longer has this address");
    else if (!job->recipient.address)
        job->address = NULL;
}

static void defer_if_early(struct job *job)
{
    wall_time now = ledger_now(job->runtime->ledger);
    const struct rule *rule = job->origin.rule;
    const struct rule_channel *place = rule ? rule_channel_find(rule, job->channel) : NULL;
    millis delay = place ? rule_channel_delay(place, job->claim.escalated_from != NULL) : 0;
    if (delay > 0 && now < job->claim.created_at + delay) {
        job_defer(job, job->claim.created_at + delay, "the rule's delay for this channel");
        return;
    }

    wall_time until = recipient_quiet_until(job->channel, job->account, now);
    if (until > now)
        job_defer(job, until, "quiet hours");
}

bool job_compose(struct job *job)
{
    if (job->recipient.left_out && job->claim.place <= 1)
        LOG(LEVEL_WARN, "skip", TEXT("id", job->claim.id.text),
            TEXT("account", job->account ? account_id(job->account) : NULL),
            TEXT("channel", job->channel->name), TEXT("verdict", verdict_name(VERDICT_BAD_ADDRESS)),
            TEXT("reason", job->recipient.left_out));
    struct letter_facts facts = {
        .config = job->runtime->config,
        .channel = job->channel,
        .carrier = job->carrier,
        .link_key = job->runtime->link_key,
        .id = job->claim.id.text,
        .created_at = job->claim.created_at,
        .address = job->recipient.address,
        .account = job->account,
        .rule = job->origin.rule,
        .level = job->level,
        .route = job->origin.route,
        .event = job->event.document,
        .event_text = job->claim.event,
        .event_type = job->event.type,
        .is_for_customer = job->channel->to_column != NULL,
    };
    g_autoptr(GError) error = NULL;
    /* The operator can mend a template, so the customer is not silenced for it. */
    if (!(job->letter = letter_compose(&facts, &error)))
        job_fail(job, OUTCOME_UNCLEAR_TEMPORARY, error->message);
    return job->letter != NULL;
}

void jobs_prepare(const GPtrArray *jobs)
{
    for (guint i = 0; i < jobs->len; i++)
        find_address(jobs->pdata[i]);
    jobs_heed_mutes(jobs);
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        if (!job->is_concluded)
            defer_if_early(job);
        /* Last, so that a list that waits is told of once. */
        if (!job->is_concluded && has_new_address(job))
            job_spread(job);
    }
}
