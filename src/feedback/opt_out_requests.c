#include "opt_out_requests.h"

#include "alertd/config/opt_outs.h"
#include "alertd/message/payload.h"
#include "alertd/store/ledger_opt_outs.h"

struct origin {
    struct announcement what;
    unsigned hops;
};

struct opt_out_requests {
    const struct feedback *feedback;
    GArray *list;    /* of struct opt_out_request */
    GArray *origins; /* one for each */
    GStringChunk *text;
};

struct opt_out_requests *opt_out_requests_new(const struct feedback *feedback)
{
    struct opt_out_requests *requests = g_new(struct opt_out_requests, 1);
    *requests = (struct opt_out_requests){
        feedback, g_array_new(false, false, sizeof(struct opt_out_request)),
        g_array_new(false, false, sizeof(struct origin)), g_string_chunk_new(256)};
    return requests;
}

void opt_out_requests_free(struct opt_out_requests *requests)
{
    g_array_unref(requests->list);
    g_array_unref(requests->origins);
    g_string_chunk_free(requests->text);
    g_free(requests);
}

static void add(struct opt_out_requests *requests, struct origin origin,
                struct opt_out_request request)
{
    if (!origin.what.address && !origin.what.account)
        return;
    request.channel = origin.what.channel->ledger_name;
    request.address = origin.what.address;
    request.account = origin.what.account;
    request.mutes = origin.what.kind != REPORT_START;
    request.reason = report_kind_name(origin.what.kind);
    g_array_append_val(requests->list, request);
    g_array_append_val(requests->origins, origin);
}

/* The channel through whose number or account the customer was reached. */
static const struct channel *carrier_of(const struct feedback *feedback,
                                        const struct channel *channel,
                                        const struct reported *delivery)
{
    if (feedback->way == WAY_PUSH)
        return feedback->channel;
    const struct channel *carrier =
        delivery ? config_channel_in_ledger(feedback->config, delivery->carrier) : NULL;
    return carrier ? carrier : channel;
}

void opt_out_requests_add(struct opt_out_requests *requests, struct announcement what,
                          const struct report *report, const struct reported *delivery)
{
    const struct config *config = requests->feedback->config;
    const struct channel *named = what.channel;
    const struct channel *carrier = carrier_of(requests->feedback, named, delivery);
    const char *name = delivery ? delivery->id : report->reference;
    g_autofree char *tag = name ? g_strconcat(report_kind_name(what.kind), " ", name, NULL) : NULL;
    struct opt_out_request request = {
        /* A mail service's word may be its staff's doing, and a reply is the customer's own. */
        .lifts_topics = carrier->medium == MEDIUM_SMS,
        .tag = tag ? g_string_chunk_insert(requests->text, tag) : NULL,
        .made_at = report->made_at,
    };
    for (size_t i = 0; i < config->channel_count; i++) {
        what.channel = &config->channels[i];
        request.source = opt_out_source_on(what.channel, carrier);
        if (what.channel == named || (what.address && channel_sends_through(what.channel, carrier)))
            add(requests, (struct origin){what, delivery ? delivery->hops : 0}, request);
    }
}

void opt_out_requests_add_link(struct opt_out_requests *requests, struct announcement what,
                               const char *topic)
{
    add(requests, (struct origin){.what = what},
        (struct opt_out_request){.source = OPT_OUT_BY_LINK, .topic = topic});
}

bool opt_out_requests_record(struct opt_out_requests *requests, GError **error)
{
    const struct feedback *feedback = requests->feedback;
    struct opt_out_request *list = (void *)requests->list->data;
    struct origin *origins = (void *)requests->origins->data;
    size_t count = requests->list->len;
    if (!ledger_name_accounts(feedback->ledger, list, count, requests->text, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct mute_notice notice = {list[i].mutes,
                                     origins[i].what.channel->name,
                                     list[i].reason,
                                     list[i].account,
                                     list[i].address,
                                     list[i].topic,
                                     .cause_hops = origins[i].hops};
        g_autofree char *event =
            payload_of_mute(feedback->config, ledger_now(feedback->ledger), notice);
        list[i].event = event ? g_string_chunk_insert(requests->text, event) : NULL;
        origins[i].what.account = list[i].account;
    }
    if (!ledger_record_opt_out_requests(feedback->ledger, list, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (list[i].has_changed)
            announce(feedback, origins[i].what);
    return true;
}
