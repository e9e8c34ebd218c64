/* Opt-outs and opt-ins on their way to the ledger, in order. One thread at a time. */
#pragma once

#include "announce.h"

struct opt_out_requests;

/* Borrows `feedback`. */
struct opt_out_requests *opt_out_requests_new(const struct feedback *feedback);
void opt_out_requests_free(struct opt_out_requests *requests);
DEFINE_OWNED(opt_out_requests)

/* Both borrow the text. `what.kind` is REPORT_START or one that mutes. */

/* For every channel that sends through the one whose provider tells of it. `delivery` is the one
 * that the report names, or NULL. */
void opt_out_requests_add(struct opt_out_requests *requests, struct announcement what,
                          const struct report *report, const struct reported *delivery);
/* From the unsubscribe page. `topic` is NULL for all. */
void opt_out_requests_add_link(struct opt_out_requests *requests, struct announcement what,
                               const char *topic);

/* Announces those that changed something. */
bool opt_out_requests_record(struct opt_out_requests *requests, GError **error);
