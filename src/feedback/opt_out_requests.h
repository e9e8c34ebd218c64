/* Opt-outs and opt-ins on their way to the ledger, in order. One thread at a time. */
#pragma once

#include "announce.h"

struct opt_out_requests;

/* Borrows `feedback`. */
struct opt_out_requests *opt_out_requests_new(const struct feedback *feedback);
void opt_out_requests_free(struct opt_out_requests *requests);
DEFINE_OWNED(opt_out_requests)

/* Borrows the text. `what.kind` is REPORT_START or one that mutes; `report` and `delivery` are
 * where it comes from, or NULL. */
void opt_out_requests_add(struct opt_out_requests *requests, struct announcement what,
                          const struct report *report, const struct reported *delivery);

/* Announces those that changed something. */
bool opt_out_requests_record(struct opt_out_requests *requests, GError **error);
