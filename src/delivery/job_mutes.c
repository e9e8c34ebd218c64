/* The mutes that a job meets, and the one that its provider's answer makes. */
#include "job.h"

#include "alertd/config/opt_outs.h"
#include "alertd/core/address.h"
#include "alertd/message/payload.h"
#include "alertd/store/ledger_mutes.h"
#include "alertd/store/ledger_opt_outs.h"

/* The order of a job's look-ups. Those of its list's untried addresses follow. */
enum {
    OF_ACCOUNT,
    OF_ADDRESS,
    OF_ACCOUNT_AT_CARRIER,
    OF_ADDRESS_AT_CARRIER,
    OF_OTHERS
};

static const char *topic_of(const struct origin *origin)
{
    if (origin->rule)
        return origin->rule->topic;
    return origin->route ? route_topic(origin->route) : route_own_topic(origin->name);
}

/* Empty if that is not known. */
static const char *customer_of(const struct job *job)
{
    if (!job->origin.rule || !job->origin.rule->customer_column)
        return job->claim.account;
    return job->account ? account_customer(job->account) : "";
}

static void add_lookups(GArray *lookups, GStringChunk *text, const struct job *job)
{
    struct mute_scope own = {job->channel, topic_of(&job->origin)};
    struct mute_scope carrier = {job->carrier != job->channel ? job->carrier : NULL, own.topic};
    const struct mute_lookup first[OF_OTHERS] = {
        [OF_ACCOUNT] = {own, .account = customer_of(job)},
        [OF_ADDRESS] = {own, .address = job->address},
        [OF_ACCOUNT_AT_CARRIER] = {carrier, .account = customer_of(job)},
        [OF_ADDRESS_AT_CARRIER] = {carrier, .address = job->address},
    };
    g_array_append_vals(lookups, first, OF_OTHERS);
    if (!job->claim.others_untried)
        return;
    g_auto(GStrv) others = g_strsplit(job->claim.others_untried, ADDRESS_SEPARATOR, -1);
    for (char **it = others; *it; it++) {
        struct mute_lookup other = {own, .address = g_string_chunk_insert(text, *it)};
        g_array_append_val(lookups, other);
    }
}

static void heed(struct job *job, const struct mute_lookup *found, size_t count)
{
    job->is_last_address = true;
    for (size_t i = OF_OTHERS; i < count; i++)
        job->is_last_address &= mute_lookup_is_muted(&found[i]);

    if (mute_lookup_is_muted(&found[OF_ACCOUNT])) {
        job_cancel(job, verdict_reason(VERDICT_MUTED));
    } else if (mute_lookup_is_muted(&found[OF_ADDRESS])) {
        job->is_muted_address = true;
        job_drop_address(job, verdict_reason(VERDICT_MUTED));
    } else if (mute_lookup_is_muted(&found[OF_ACCOUNT_AT_CARRIER]) ||
               mute_lookup_is_muted(&found[OF_ADDRESS_AT_CARRIER])) {
        g_autofree char *reason = g_strdup_printf("muted on the fallback %s, so it waits for %s",
                                                  job->carrier->name, job->channel->name);
        job_defer(job, ledger_now(job->runtime->ledger) + job->channel->retry.retry_every, reason);
    }
}

void jobs_heed_mutes(const GPtrArray *jobs)
{
    const struct job *first = jobs->len > 0 ? jobs->pdata[0] : NULL;
    if (!first || !first->claim.has_mutes)
        return;
    g_autoptr(GArray) lookups = g_array_new(false, false, sizeof(struct mute_lookup));
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    guint *starts = g_new0(guint, jobs->len + 1);
    for (guint i = 0; i < jobs->len; i++) {
        if (!((const struct job *)jobs->pdata[i])->is_concluded)
            add_lookups(lookups, text, jobs->pdata[i]);
        starts[i + 1] = lookups->len;
    }
    struct mute_lookup *found = (void *)lookups->data;
    bool is_known = ledger_find_mutes(first->runtime->ledger, found, lookups->len, NULL);
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        if (!job->is_concluded && is_known)
            heed(job, found + starts[i], starts[i + 1] - starts[i]);
        else if (!job->is_concluded)
            job_hand_back(job);
    }
    g_free(starts);
}

bool job_record_opt_out(const struct job *job, GError **error)
{
    const struct config *config = job->runtime->config;
    const char *account = *customer_of(job) ? customer_of(job) : NULL;
    g_autoptr(GArray) requests = g_array_new(false, false, sizeof(struct opt_out_request));
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
    for (const struct channel *it = config->channels; it < config->channels + config->channel_count;
         it++) {
        if (!(job->address ? channel_sends_through(it, job->carrier)
                           : account && it == job->channel))
            continue;
        struct mute_notice notice = {true,    it->name,     "unsubscribed",
                                     account, job->address, .cause_hops = job->event.hops};
        char *event = payload_of_mute(config, ledger_now(job->runtime->ledger), notice);
        g_ptr_array_add(events, event);
        struct opt_out_request request = {it->ledger_name, job->address,
                                          account,         opt_out_source_on(it, job->carrier),
                                          .mutes = true,   .reason = notice.reason,
                                          .event = event};
        g_array_append_val(requests, request);
    }
    return ledger_record_opt_out_requests(job->runtime->ledger, (void *)requests->data,
                                          requests->len, error);
}
