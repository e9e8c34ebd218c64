/* What the listeners and their requests share. It outlives them. Safe on any thread. */
#pragma once

#include "alertd/core/link.h"
#include "alertd/engine/engine.h"
#include "guard.h"

struct hosting;

struct hosting *hosting_new(void);
void hosting_free(struct hosting *hosting);

struct workers *hosting_workers(struct hosting *hosting);
struct guard *hosting_guard(struct hosting *hosting);

/* The first takes over a reference, and the second returns a new one. */
void hosting_set_config(struct hosting *hosting, struct config *config);
struct config *hosting_take_config(struct hosting *hosting);

/* As web_watch() and web_stop(). */
void hosting_watch(struct hosting *hosting, struct engine *engine);
void hosting_stop(struct hosting *hosting);
bool hosting_is_alive(struct hosting *hosting);
bool hosting_is_ready(struct hosting *hosting);
/* Asks no store. False until the daemon has first joined the ledger. */
bool hosting_link_key(struct hosting *hosting, struct link_key *key);
