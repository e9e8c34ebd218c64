/* How far an opt-out reaches: over a topic, or over all that shares a sender. Pure. Results are
 * borrowed from the arguments. */
#pragma once

#include "alertd/config/config.h"

/* That of every rule that names no other. */
#define TOPIC_ALERTS "alerts"

const char *route_topic(const struct route *route);
/* The topic of a route that names none. It is the same after a rename. */
const char *route_own_topic(const char *ledger_name);

/* The topic with this name, or else that of the route or digest with it. NULL if there is none. */
const char *config_topic(const struct config *config, const char *name);
/* What people call a topic today. NULL for NULL. */
const char *config_topic_name(const struct config *config, const char *topic);

/* Whether the channel, or any in its chain of fallbacks, is `other` or a sibling of it. */
bool channel_sends_through(const struct channel *channel, const struct channel *other);
/* Whom the reader takes the channel's messages to be from, unless a brand signs. May be NULL. */
const char *channel_signature(const struct config *config, const struct channel *channel);
