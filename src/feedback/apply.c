#include "alertd/feedback/apply.h"

#include "changes.h"
#include "match.h"
#include "opt_out_requests.h"
#include "replies.h"

/* A write is refused if a claim, a settlement or another report came between it and its read. */
#define MOST_ROUNDS 10

/* One reading of the ledger, and the writes that follow from it. */
struct round {
    const struct feedback *feedback;
    struct opt_out_requests *requests;
    struct changes *changes;
    const struct replier *repliers; /* one for each report */
    bool is_first;
};

static void add_reply(const struct round *round, const struct report *report,
                      const struct replier *replier)
{
    struct announcement what = {round->feedback->channel, report->kind, .account = replier->account,
                                .address = replier->address, .detail = report->detail};
    opt_out_requests_add(round->requests, what, report, NULL);
}

static enum fate add_report(const struct round *round, const struct report *report,
                            const struct reported *delivery)
{
    struct match match = match_report(round->feedback, report, delivery);
    bool is_opt_out = report->kind == REPORT_COMPLAINT || report->kind == REPORT_UNSUBSCRIBED;
    for (size_t place = 0; delivery && place < delivery->address_count; place++) {
        if (!(match.places & UINT64_C(1) << place))
            continue;
        struct announcement what = {
            .channel = match.channel,
            .kind = report->kind,
            .delivery = delivery->id,
            .account = is_opt_out ? delivery->customer : delivery->account,
            .address = delivery->addresses[place].address,
            .detail = report->detail,
            .is_dead_address = report->is_dead_address,
        };
        if (is_opt_out)
            opt_out_requests_add(round->requests, what, report, delivery);
        else if (report->kind != REPORT_DELAYED)
            changes_add(round->changes, what, delivery, place);
        else if (round->is_first)
            announce(round->feedback, what);
    }
    return match.fate;
}

static bool run_round(struct round round, const struct report *reports, size_t count,
                      enum fate *fates, bool *is_whole, GError **error)
{
    struct report_key keys[FEEDBACK_BATCH] = {0};
    for (size_t i = 0; i < count; i++)
        if (!report_is_reply(&reports[i]))
            keys[i] = (struct report_key){reports[i].delivery, reports[i].reference};
    g_autoptr(GStringChunk) text = g_string_chunk_new(16384);
    g_autoptr(GArray) found =
        ledger_find_reported(round.feedback->ledger, keys, count, text, error);
    if (!found)
        return false;

    OWNED(opt_out_requests) requests = round.requests = opt_out_requests_new(round.feedback);
    OWNED(changes) changes = round.changes = changes_new(round.feedback);
    for (size_t i = 0; i < count; i++) {
        bool is_reply = report_is_reply(&reports[i]);
        fates[i] = is_reply ? FATE_COUNTED : add_report(&round, &reports[i], NULL);
        if (is_reply && reports[i].kind != REPORT_REPLY && round.is_first)
            add_reply(&round, &reports[i], &round.repliers[i]);
    }
    for (guint i = 0; i < found->len; i++) {
        const struct reported *delivery = &g_array_index(found, struct reported, i);
        if (fates[delivery->place] < FATE_OPEN)
            fates[delivery->place] = add_report(&round, &reports[delivery->place], delivery);
    }
    /* Opt-outs first: a message that failed because of one must not be escalated. */
    *is_whole = true;
    return opt_out_requests_record(requests, error) && changes_record(changes, is_whole, error);
}

bool feedback_try(const struct feedback *feedback, const struct report *reports, size_t count,
                  enum fate *fates, GError **error)
{
    struct replier repliers[FEEDBACK_BATCH];
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    if (!replies_record(feedback, reports, count, repliers, text, error))
        return false;
    bool is_whole = count == 0;
    for (unsigned rounds = 0; !is_whole && rounds < MOST_ROUNDS; rounds++)
        if (!run_round((struct round){feedback, .repliers = repliers, .is_first = rounds == 0},
                       reports, count, fates, &is_whole, error))
            return false;
    return is_whole || error_set(error, ERROR_UNREACHABLE, "a delivery keeps changing");
}
