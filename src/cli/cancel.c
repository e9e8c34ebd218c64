#include "intervene.h"
#include "output.h"

static void follow_up(const struct invocation *call, const char *delivery,
                      const struct intervention *found)
{
    if (!found->is_changed) {
        complain("%s has ended already, as %s", delivery, found->status);
    } else if (found->is_in_doubt) {
        say("%s will not be sent again. It may have arrived, so it keeps its cooldown.", delivery);
    } else {
        struct cooldown_key key = {.rule = found->origin,
                                   .channel = found->channel,
                                   .account = text_or(found->account, ""),
                                   .delivery = delivery};
        gate_release(call->gate, (struct cooldown_key *[]){&key}, 1);
        say("%s is cancelled.", delivery);
    }
}

static int cancel(const struct invocation *call)
{
    return intervene(call, (struct intervener){ledger_cancel, follow_up});
}

const struct command cancel_command = {
    .name = "cancel",
    .operands = "DELIVERY...",
    .summary = "End a delivery that waits",
    .least = 1,
    .most = UINT_MAX,
    .needs = NEEDS_LEDGER,
    .run = cancel,
};
