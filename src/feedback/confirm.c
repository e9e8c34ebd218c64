#include "alertd/feedback/confirm.h"

#include "alertd/feedback/apply.h"
#include "alertd/feedback/arrival.h"
#include "alertd/feedback/record.h"
#include "alertd/store/ledger_feedback.h"

static enum confirmation ask(const struct confirmer *confirmer, const struct reported *delivery,
                             const struct reported_address *to, GError **error)
{
    struct inquiry inquiry = {delivery->id, delivery->account, to->address, to->reference,
                              delivery->attempted_at};
    struct remote_answer answer = {0};
    if (!connection_ask(confirmer->connection, &inquiry,
                        deadline_after(confirmer->carrier->timeout, confirmer->stop), &answer,
                        error))
        return CONFIRMATION_NO_ANSWER;

    struct feedback feedback = {confirmer->config, confirmer->ledger, confirmer->carrier,
                                WAY_QUESTION};
    struct report report = {report_kind_named(remote_state_name(answer.state)), delivery->id,
                            .address = to->address, .detail = answer.detail,
                            .is_dead_address = answer.is_dead_address};
    enum fate fate;
    return feedback_try(&feedback, &report, 1, &fate, error) ? CONFIRMATION_RECORDED
                                                             : CONFIRMATION_NO_LEDGER;
}

enum confirmation confirm_delivery(const struct confirmer *confirmer, const char *id,
                                   GError **error)
{
    g_autoptr(GStringChunk) text = g_string_chunk_new(512);
    g_autoptr(GArray) found = ledger_find_reported(
        confirmer->ledger, &(struct report_key){.delivery = id}, 1, text, error);
    if (!found || found->len == 0)
        return found ? CONFIRMATION_RECORDED : CONFIRMATION_NO_LEDGER;

    const struct reported *delivery = &g_array_index(found, struct reported, 0);
    g_autoptr(GError) unaskable = NULL;
    bool has_answer = false;
    for (size_t i = 0; i < delivery->address_count; i++) {
        const struct reported_address *to = &delivery->addresses[i];
        if (to->was_refused || arrival_is_final(report_kind_named(to->state)))
            continue;
        g_clear_error(&unaskable);
        enum confirmation result = ask(confirmer, delivery, to, &unaskable);
        has_answer |= result == CONFIRMATION_RECORDED;
        /* An address of a list that has no id at the provider does not keep us from the next. */
        if (result == CONFIRMATION_NO_LEDGER || (unaskable && unaskable->code != ERROR_INVALID)) {
            g_propagate_error(error, g_steal_pointer(&unaskable));
            return result;
        }
    }
    if (has_answer || !unaskable)
        return CONFIRMATION_RECORDED;
    g_propagate_error(error, g_steal_pointer(&unaskable));
    return CONFIRMATION_NO_ANSWER;
}
