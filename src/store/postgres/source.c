#include "source_link.h"

#include "alertd/base/outage.h"
#include "alertd/store/connections.h"
#include "bisect.h"
#include "planner.h"

#include <stdatomic.h>

/* A look-up need not wait for a scan. */
#define CONNECTIONS_PER_RULE 2

struct rule_state {
    struct reader reader;
    struct source_paces paces;
    /* The ids of the rows that broke the last scan, and the last reading of the amounts alone.
     * NULL while a thread has taken them. */
    GPtrArray *_Atomic broken_rows, *_Atomic broken_amounts;
};

struct source {
    const struct config *config;
    const struct latch *stop;
    millis patience;
    struct rule_state rules[]; /* one a rule */
};

struct server source_server(const struct source *source, const struct rule *rule)
{
    const struct postgres_settings *ledger = &source->config->postgres;
    if (rule->source)
        return (struct server){.url = rule->source};
    return (struct server){ledger->url, ledger->password, .must_be_primary = true};
}

const struct latch *source_stop(const struct source *source)
{
    return source->stop;
}

static struct rule_state *state_of(struct source *source, const struct rule *rule)
{
    return &source->rules[rule - source->config->rules];
}

struct source_paces *source_paces(struct source *source, const struct rule *rule)
{
    return &state_of(source, rule)->paces;
}

wall_time source_time(struct source *source, const struct rule *rule, instant moment)
{
    return moment + state_of(source, rule)->reader.clock_offset;
}

/* In the log, a `source` has the name of the first rule that reads it. */
static const char *database_name(const struct config *config, const struct rule *rule)
{
    const struct rule *first = config->rules;
    while (g_strcmp0(first->source, rule->source) != 0)
        first++;
    return rule->source ? first->name : NULL;
}

struct source *source_new(const struct config *config, struct prefix *prefix,
                          const struct latch *stop, GError **error)
{
    if (!connections_suffice(config, error))
        return NULL;
    const struct rule *end = config->rules + config->rule_count;
    for (const struct rule *rule = config->rules; rule < end; rule++) {
        if (rule->source && !dial_check_url(rule->source, error)) {
            g_prefix_error(error, "[rule %s] source: ", rule->name);
            return NULL;
        }
    }
    struct source *source =
        g_malloc0(sizeof *source + config->rule_count * sizeof(struct rule_state));
    source->config = config;
    source->stop = stop;
    source->patience = FOREVER;
    for (const struct rule *rule = config->rules; rule < end; rule++) {
        struct rule_state *state = state_of(source, rule);
        state->reader.rule = rule;
        state->reader.stop = stop;
        state->reader.database = database_new(source_server(source, rule), CONNECTIONS_PER_RULE,
                                              database_name(config, rule));
        state->broken_rows = g_ptr_array_new_with_free_func(g_free);
        state->broken_amounts = g_ptr_array_new_with_free_func(g_free);
        if (rule->warn_before)
            state->paces.table = pace_table_new(prefix, rule, stop);
    }
    return source;
}

void source_free(struct source *source)
{
    for (size_t i = 0; i < source->config->rule_count; i++) {
        database_free(source->rules[i].reader.database);
        g_ptr_array_unref(source->rules[i].broken_rows);
        g_ptr_array_unref(source->rules[i].broken_amounts);
        g_clear_pointer(&source->rules[i].paces.table, pace_table_free);
    }
    g_free(source);
}

void source_set_patience(struct source *source, millis patience)
{
    source->patience = patience;
    for (size_t i = 0; i < source->config->rule_count; i++) {
        source->rules[i].reader.is_interactive = true;
        source->rules[i].paces.patience = patience;
    }
}

/* Not if it only finds accounts for routes. */
static bool needs_amounts(const struct config *config, const struct rule *rule)
{
    for (size_t i = 0; i < config->digest_count; i++)
        if (config->digests[i].rule == rule)
            return true;
    return rule->channel_count > 0 || rule->warn_before;
}

static struct reading_terms lookup_terms(const struct source *source, const struct rule *rule)
{
    return (struct reading_terms){.timeout = MIN(rule->query_timeout, source->patience),
                                  .overdue_after = source->config->stall_after,
                                  .needs_amounts = needs_amounts(source->config, rule)};
}

static bool begin_lookup(struct reading *reading, struct source *source, const struct rule *rule,
                         GError **error)
{
    return reading_begin(reading, &state_of(source, rule)->reader, lookup_terms(source, rule),
                         error);
}

/* A scan may be slow, but is overdue once it holds up the next one. */
static struct spool *read_table(struct source *source, const struct rule *rule,
                                const struct selection *selection, bool only_amounts,
                                GError **error)
{
    struct rule_state *state = state_of(source, rule);
    struct reading_terms terms = {.timeout = rule->query_timeout,
                                  .overdue_after = rule->interval + source->config->stall_after,
                                  .needs_amounts = needs_amounts(source->config, rule)};
    GPtrArray *_Atomic *broken = only_amounts ? &state->broken_amounts : &state->broken_rows;
    GPtrArray *known = selection->column ? NULL : atomic_exchange(broken, NULL);
    struct spool *spool = NULL;
    struct reading reading;
    if (reading_begin(&reading, &state->reader, terms, error) &&
        (!only_amounts || reading_narrow(&reading, error))) {
        struct columns *columns = reading.query.columns;
        reading.query.has_unique_ids = selection->only_due && planner_proves_unique_ids(&reading);
        spool = selection->column && columns_find(columns, selection->column) < 0
                    ? spool_new(columns)
                    : bisect_select(&reading, selection, known, error);
    }
    reading_end(&reading);
    if (known)
        *broken = known;
    return spool;
}

static struct columns *describe(struct source *source, const struct rule *rule,
                                struct reading_terms terms, GError **error)
{
    struct reading reading;
    reading_begin(&reading, &state_of(source, rule)->reader, terms, error);
    struct columns *columns = g_steal_pointer(&reading.query.columns);
    reading_end(&reading);
    return columns;
}

struct columns *source_describe(struct source *source, const struct rule *rule, GError **error)
{
    return describe(source, rule, lookup_terms(source, rule), error);
}

struct columns *source_describe_without_figures(struct source *source, const struct rule *rule)
{
    struct reading_terms terms = lookup_terms(source, rule);
    terms.needs_amounts = false;
    g_autoptr(GError) error = NULL;
    return describe(source, rule, terms, &error);
}

struct spool *source_read_table(struct source *source, const struct rule *rule,
                                const struct selection *selection, GError **error)
{
    return read_table(source, rule, selection, false, error);
}

struct spool *source_read_amounts(struct source *source, const struct rule *rule, GError **error)
{
    return read_table(source, rule, &(struct selection){0}, true, error);
}

struct spool *source_all(struct source *source, const struct rule *rule, GError **error)
{
    return source_read_table(source, rule, &(struct selection){0}, error);
}

static struct spool *select_ids(struct reading *reading, const GPtrArray *ids, GError **error)
{
    g_autoptr(GHashTable) distinct = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < ids->len; i++) {
        char *id = columns_clean_id(reading->query.columns, ids->pdata[i]);
        if (id)
            g_hash_table_add(distinct, id);
    }
    guint count;
    g_autofree void *clean = g_hash_table_get_keys_as_array(distinct, &count);
    return bisect_select(reading, &(struct selection){.ids = clean, .id_count = count}, NULL,
                         error);
}

/* A lost connection is the database's outage, not the query's. */
static bool is_querys_fault(const struct reading *reading, const GError *failure)
{
    return failure->code != ERROR_STOPPED && !reading->blames_database &&
           (!reading->loan.link || PQstatus(reading->loan.link) == CONNECTION_OK);
}

struct spool *source_read_ids(struct source *source, const struct rule *rule, const GPtrArray *ids,
                              GError **error)
{
    struct reading reading;
    GError *failure = NULL;
    struct spool *spool =
        begin_lookup(&reading, source, rule, &failure) ? select_ids(&reading, ids, &failure) : NULL;
    if (failure && !reading.reader->is_interactive && is_querys_fault(&reading, failure))
        outage_report("query", rule->name, failure->message, "its deliveries wait");
    if (failure)
        g_propagate_error(error, failure);
    reading_end(&reading);
    return spool;
}

bool source_is_indexed(struct source *source, const struct rule *rule, bool *is_indexed,
                       GError **error)
{
    struct reading reading;
    bool is_known = begin_lookup(&reading, source, rule, error) &&
                    planner_has_index(&reading, is_indexed, error);
    reading_end(&reading);
    return is_known;
}
