/* Applies reports to the deliveries that they name. Safe on any thread, and safe to repeat. */
#pragma once

#include "alertd/feedback/record.h"

/* Sets a fate for each of up to FEEDBACK_BATCH reports. After a failure some may have been
 * recorded. */
bool feedback_try(const struct feedback *feedback, const struct report *reports, size_t count,
                  enum fate *fates, GError **error);
