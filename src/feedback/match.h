/* Whether a report is about a delivery. Pure. */
#pragma once

#include "alertd/feedback/record.h"
#include "alertd/store/ledger_feedback.h"

G_STATIC_ASSERT(ADDRESS_LIST_MAX <= 64);

struct match {
    enum fate fate;
    const struct channel *channel; /* the delivery's */
    uint64_t places;               /* a bit for each of its addresses that the report is about */
};

/* `delivery` is what the ledger found for the report, or NULL. */
struct match match_report(const struct feedback *feedback, const struct report *report,
                          const struct reported *delivery);
