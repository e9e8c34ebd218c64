/* What customers write back: who sent it, and the keeping of all that is no STOP or START. */
#pragma once

#include "alertd/feedback/record.h"
#include "alertd/store/ledger_replies.h"

/* Whether the report names only an address, and no message. */
bool report_is_reply(const struct report *report);

/* Sets the replier of each reply among `reports`, with text in `text`, and keeps those of the kind
 * REPORT_REPLY. */
bool replies_record(const struct feedback *feedback, const struct report *reports, size_t count,
                    struct replier *repliers, GStringChunk *text, GError **error);
