/* The arguments by which several of the ledger's functions choose deliveries. */
#pragma once

#include "alertd/base/identifier.h"
#include "alertd/store/ledger_reports.h"
#include "params.h"

/* The ids between which lie the deliveries that ended at some time, but for those that waited
 * long. The ledger finds those by the index delivery_ended_late. */
struct identifier first_id_ending_at(wall_time time);
struct identifier last_id_ending_at(wall_time time);

/* Those with which history() and order_bulk() begin. */
struct params *params_of_filter(const struct history_filter *filter);
