#include "stores.h"

static bool make(struct stores *stores, GError **error)
{
    const struct config *config = stores->config;
    struct ops *ops = &stores->owned;
    *ops = (struct ops){.config = config, .stop = stores->stop, .has_daemon = true};
    if (!(ops->ledger = ledger_new(&config->postgres, stores->stop, error)))
        return false;
    ops->prefix = prefix_new(config, ops->ledger, stores->stop);
    if (!(ops->source = source_new(config, ops->prefix, stores->stop, error)))
        return false;
    ops->gate = gate_new(ops->prefix, stores->stop);
    /* A question that times out is no outage: the engine tells of those. */
    ledger_set_on_trial(ops->ledger, true);
    source_set_patience(ops->source, OPS_PATIENCE);
    return true;
}

struct ops *stores_open(struct stores *stores, const struct exchange *exchange, GError **error)
{
    if (stores->config != exchange->config) {
        stores_close(stores);
        stores->config = config_ref(exchange->config);
        if (!make(stores, error)) {
            stores_close(stores);
            return NULL;
        }
    }
    stores->lent = stores->owned;
    stores->lent.who = exchange->access ? exchange->access->name : NULL;
    stores->lent.hides_links = !exchange->access || !exchange->access->may_act;
    stores->lent.includes_until = exchange->is_from_form;
    return &stores->lent;
}

void stores_close(struct stores *stores)
{
    g_clear_pointer(&stores->owned.gate, gate_free);
    g_clear_pointer(&stores->owned.source, source_free);
    g_clear_pointer(&stores->owned.prefix, prefix_free);
    g_clear_pointer(&stores->owned.ledger, ledger_free);
    g_clear_pointer(&stores->config, config_free);
}
