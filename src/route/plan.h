/* Works out what each event leads to. Writes nothing. One thread at a time. */
#pragma once

#include "alertd/delivery/runtime.h"
#include "arrival.h"

/* Parses the event, and finds its routes. */
void arrival_match(const struct runtime *runtime, struct arrival *arrival);
/* Then reads the accounts that the events name, and gives each event its deliveries. */
void arrivals_plan(struct runtime *runtime, struct arrival *arrivals, size_t count);
