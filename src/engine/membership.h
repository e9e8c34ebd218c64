/* A daemon's place in the ledger: joining it, and the heartbeat that brings its news. For the
 * engine's own thread. */
#pragma once

#include "state.h"

#define HEARTBEAT SECOND

/* Whether the daemon has ever joined, under this config or the last. Safe on any thread. */
bool membership_has_begun(const struct engine *engine);
/* Migrates the ledger, or at start-up creates it, and enrols the config. */
bool membership_enrol(struct engine *engine, bool is_new_config, GError **error);
/* The same, and the first beat. */
bool membership_join(struct engine *engine, GError **error);
/* Shows that the daemon lives, and wakes whichever thread has work. */
bool membership_beat(struct engine *engine, GError **error);
