/* The running daemon for one config. A reload starts a new engine and retires the old one.
 * Its functions are for the thread that made it, unless they say otherwise. */
#pragma once

#include "alertd/base/latch.h"
#include "alertd/core/link.h"
#include "alertd/route/emit.h"

struct engine;

/* Reaches no service and starts no thread. Borrows `config`. */
struct engine *engine_new(const struct config *config, GError **error);
/* Once it has ended, or if it was never started. */
void engine_free(struct engine *engine);
DEFINE_OWNED(engine)

enum engine_mode {
    ENGINE_START,  /* waits for the ledger, scans at once and runs until it is retired */
    ENGINE_RELOAD, /* the same, but keeps to the rules' intervals */
    ENGINE_ONCE,   /* one scan of each rule and the quick retries; waits for no service */
};

/* Creates or migrates the ledger now, to learn whether the engine could run. */
bool engine_prepare(struct engine *engine, GError **error);
void engine_start(struct engine *engine, enum engine_mode mode);
/* False while the daemon still waits for its first ledger. Safe on any thread. */
bool engine_has_begun(const struct engine *engine);
/* The key of unsubscribe links; NULL until the ledger has given it. Borrowed; safe on any thread.
 */
const struct link_key *engine_link_key(const struct engine *engine);

/* Takes no more work, and ends when the sends in flight are settled. Returns at once. */
void engine_retire(struct engine *engine);
/* Retires it and waits for the end, cutting short what still runs at `deadline`. */
void engine_stop(struct engine *engine, instant deadline);

/* Set once the engine has ended, by itself or as asked. */
const struct latch *engine_ended(const struct engine *engine);
/* After the end: why it could not do its work, or NULL. Borrowed. */
const GError *engine_failure(const struct engine *engine);
/* After ENGINE_ONCE has ended: whether deliveries wait, or a brake holds. */
bool engine_left_work(const struct engine *engine);

/* False while one of its threads is stuck. Safe on any thread. */
bool engine_makes_progress(struct engine *engine);

/* For work on the caller's thread, after engine_prepare() and instead of engine_start(). */
struct runtime *engine_runtime(struct engine *engine);

/* Instead of engine_start(): prepares the ledger, and calls emit_now(). */
bool engine_emit(struct engine *engine, const char *text, struct emitted *emitted, GError **error);
