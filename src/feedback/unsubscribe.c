#include "alertd/feedback/unsubscribe.h"

#include "alertd/store/ledger_opt_outs.h"
#include "opt_out_requests.h"

bool unsubscribe_knows(const struct config *config, const struct link_key *key, const char *token)
{
    struct link link = {0};
    g_autofree char *text = link_open(key, token, &link);
    return text && config_channel_in_ledger(config, link.channel);
}

bool unsubscribe_act(const struct config *config, struct ledger *ledger, const struct link_key *key,
                     const char *token, enum unsubscribe_action action,
                     struct subscription_state *state, GError **error)
{
    struct link link = {0};
    g_autoptr(GError) failure = NULL;
    g_autofree char *text = link_open(key, token, &link);
    *state = (struct subscription_state){.channel = config_channel_in_ledger(config, link.channel)};
    if (!text || !state->channel)
        return error_set(error, ERROR_INVALID, "no such link");
    g_strlcpy(state->locale, link.locale ? link.locale : "", sizeof state->locale);

    struct feedback feedback = {config, ledger, state->channel, WAY_LINK};
    OWNED(opt_out_requests) requests = opt_out_requests_new(&feedback);
    enum report_kind kind = action == UNSUBSCRIBE_MUTE ? REPORT_UNSUBSCRIBED : REPORT_START;
    if (action != UNSUBSCRIBE_LOOK)
        opt_out_requests_add(requests,
                             (struct announcement){state->channel, kind, .account = link.account,
                                                   .address = link.address},
                             NULL, NULL);
    return (opt_out_requests_record(requests, &failure) &&
            ledger_is_opted_out(ledger, link, &state->is_muted, &failure)) ||
           error_set(error, ERROR_UNREACHABLE, "%s", failure->message);
}
