#include "intervene.h"
#include "output.h"

static void follow_up(const struct invocation *call G_GNUC_UNUSED, const char *delivery,
                      const struct intervention *found)
{
    if (found->is_changed)
        say("%s is due now%s.", delivery,
            found->is_in_doubt ? "; an earlier attempt may have arrived" : "");
    else if (g_str_equal(found->status, "sent") || g_str_equal(found->status, "imported"))
        complain("%s was sent; alertd reset lets an account be alerted again", delivery);
    else
        complain("%s stays %s: a later delivery to the account %s has taken its place", delivery,
                 found->status, found->account);
}

static int retry(const struct invocation *call)
{
    return intervene(call, (struct intervener){ledger_retry, follow_up});
}

const struct command retry_command = {
    .name = "retry",
    .operands = "DELIVERY...",
    .summary = "Try again now, whether it waits or has ended unsent",
    .least = 1,
    .most = UINT_MAX,
    .needs = NEEDS_LEDGER,
    .run = retry,
};
