#include "janitor.h"

#include "alertd/store/ledger_upkeep.h"

#define INTERVAL HOUR

void janitor_tidy(struct engine *engine)
{
    struct pruning pruning = {0};
    while (!pruning.is_done) {
        instant began = clock_now();
        /* Resting as long as it worked leaves the database to those who need it. */
        if (!ledger_prune(engine->ledger, engine->config->postgres.keep_history, &pruning, NULL) ||
            !engine_pause(engine, pruning.is_done ? 0 : clock_now() - began))
            break;
    }
    if (pruning.removed > 0 || pruning.orphans > 0)
        LOG(pruning.orphans > 0 ? LEVEL_WARN : LEVEL_INFO, "prune",
            NUMBER("removed", pruning.removed), NUMBER("orphans", pruning.orphans));
}

void *janitor_run(void *argument)
{
    struct engine *engine = argument;
    janitor_tidy(engine);
    while (engine_pause(engine, INTERVAL))
        if (ledger_enrol(engine->ledger, engine->config, false, NULL))
            janitor_tidy(engine);
    return NULL;
}
