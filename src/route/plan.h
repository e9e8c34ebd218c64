/* Works out what each event leads to. Writes nothing. One thread at a time. */
#pragma once

#include "alertd/delivery/runtime.h"
#include "inbound.h"

/* Parses the event, and finds its routes. */
void inbound_match(const struct runtime *runtime, struct inbound *inbound);
/* Then reads the accounts that the events name, and gives each event its deliveries. */
void inbounds_plan(struct runtime *runtime, struct inbound *inbounds, size_t count);
