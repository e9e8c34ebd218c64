/* What each of the two ports offers. */
#pragma once

#include "alertd/core/link.h"
#include "listener.h"

extern const struct face operator_face, public_face;

/* Safe on any thread. */
bool web_is_alive(struct web *web);
bool web_is_ready(struct web *web);
/* Asks no store. False until the daemon has first joined the ledger. */
bool web_link_key(struct web *web, struct link_key *key);
struct guard *web_guard(struct web *web);
