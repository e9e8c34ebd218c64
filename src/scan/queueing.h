/* From a subject that has been assessed to its channel's pool. For the subject's thread. */
#pragma once

#include "alertd/delivery/pool.h"
#include "alertd/scan/subject.h"

/* Notifies the subject, and tells the pool of the alerts. */
bool queue_alerts(struct subject *subject, struct pool *pool, GError **error);

/* An alert that waits out its channel's delay need not, once it is escalated to. */
bool skip_delay_of_escalated(const struct subject *subject, struct pool *pool, GError **error);
