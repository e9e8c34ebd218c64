#include "source_link.h"

#include "alertd/base/outage.h"
#include "reading.h"

#include <stdatomic.h>
#include <string.h>

/* Besides one for each rule's scan. */
#define CONNECTIONS_FOR_LOOKUPS 2
#define PAUSE_AFTER_FAILURE SECOND

struct rule_state {
    struct database *database; /* shared by the rules that have the same `source` */
    _Atomic instant failed_at;
};

struct source {
    const struct config *config;
    const struct latch *stop;
    GPtrArray *databases;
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

static void add_database(struct source *source, const struct rule *first)
{
    const struct rule *end = source->config->rules + source->config->rule_count;
    unsigned connections = CONNECTIONS_FOR_LOOKUPS;
    for (const struct rule *rule = first; rule < end; rule++)
        connections += g_strcmp0(rule->source, first->source) == 0;
    struct database *database =
        database_new(source_server(source, first), connections, first->source ? first->name : NULL);
    g_ptr_array_add(source->databases, database);
    for (const struct rule *rule = first; rule < end; rule++)
        if (g_strcmp0(rule->source, first->source) == 0)
            state_of(source, rule)->database = database;
}

struct source *source_new(const struct config *config, const struct latch *stop, GError **error)
{
    for (size_t i = 0; i < config->rule_count; i++) {
        const struct rule *rule = &config->rules[i];
        if (rule->source && !dial_check_url(rule->source, error)) {
            g_prefix_error(error, "[rule %s] source: ", rule->name);
            return NULL;
        }
    }
    struct source *source =
        g_malloc0(sizeof *source + config->rule_count * sizeof(struct rule_state));
    source->config = config;
    source->stop = stop;
    source->databases = g_ptr_array_new_with_free_func((GDestroyNotify)database_free);
    for (size_t i = 0; i < config->rule_count; i++)
        if (!source->rules[i].database)
            add_database(source, &config->rules[i]);
    return source;
}

void source_free(struct source *source)
{
    g_ptr_array_unref(source->databases);
    g_free(source);
}

static bool begin(struct reading *reading, struct source *source, const struct rule *rule,
                  GError **error)
{
    return reading_begin(reading, state_of(source, rule)->database, rule, source->stop, error);
}

struct columns *source_describe(struct source *source, const struct rule *rule, GError **error)
{
    struct reading reading;
    begin(&reading, source, rule, error);
    struct columns *columns = g_steal_pointer(&reading.columns);
    reading_end(&reading);
    return columns;
}

struct spool *source_scan(struct source *source, const struct rule *rule, GError **error)
{
    OWNED(params) none = params_new();
    struct spool *spool = NULL;
    struct reading reading;
    if (begin(&reading, source, rule, error))
        spool = reading_select(&reading, SELECT_DUE, -1, none, error);
    reading_end(&reading);
    return spool;
}

/* A lost connection is the database's story, not the query's. */
static void report_lookup(const struct reading *reading, const GError *failure)
{
    if (!failure)
        outage_end("query", reading->rule->name);
    else if (failure->code != ERROR_STOPPED && PQstatus(reading->link) == CONNECTION_OK)
        outage_report("query", reading->rule->name, failure->message, "its deliveries wait");
}

struct spool *source_find(struct source *source, const struct rule *rule, const GPtrArray *ids,
                          GError **error)
{
    struct spool *spool = NULL;
    struct reading reading;
    GError *failure = NULL;
    if (begin(&reading, source, rule, &failure)) {
        OWNED(params) params = params_new();
        struct list *clean_ids = params_list(params);
        for (guint i = 0; i < ids->len; i++) {
            g_autofree char *id = columns_clean_id(reading.columns, ids->pdata[i]);
            if (id)
                list_text(clean_ids, id);
        }
        spool = reading_select(&reading, SELECT_BY_ID, -1, params, &failure);
    }
    report_lookup(&reading, failure);
    if (failure)
        g_propagate_error(error, failure);
    reading_end(&reading);
    state_of(source, rule)->failed_at = spool ? 0 : clock_now();
    return spool;
}

struct roster *source_roster(struct source *source, const struct rule *rule, const GPtrArray *ids,
                             GError **error)
{
    OWNED(spool) spool = source_find(source, rule, ids, error);
    return spool ? roster_new(spool, error) : NULL;
}

bool source_is_failing(struct source *source, const struct rule *rule)
{
    instant failed_at = state_of(source, rule)->failed_at;
    return failed_at != 0 && clock_now() < failed_at + PAUSE_AFTER_FAILURE;
}

/* Matches a mailbox by its local part, and a number by its last digits however they are spaced.
 * Text outside ASCII may be cleaned into anything, so it matches too. */
static char *pattern_for(const char *address)
{
    GString *pattern = g_string_new("[^\\x01-\\x7f]|");
    const char *at = strrchr(address, '@');
    size_t length = strlen(address);
    const char *end = at ? at + 1 : address + length;
    for (const char *c = at ? address : end - MIN(length, 6); c < end; c++)
        g_string_append_printf(pattern, "%s%c%s", g_ascii_isalnum(*c) ? "" : "\\", *c,
                               at ? "" : "\\D*");
    return g_string_free(pattern, false);
}

struct spool *source_search(struct source *source, const struct rule *rule, const char *column,
                            const char *address, GError **error)
{
    g_autofree char *pattern = pattern_for(address);
    OWNED(params) params = params_new();
    params_text(params, pattern);
    struct spool *spool = NULL;
    struct reading reading;
    if (begin(&reading, source, rule, error)) {
        int searched = columns_find(reading.columns, column);
        spool = searched < 0 ? spool_new(reading.columns)
                             : reading_select(&reading, SELECT_BY_TEXT, searched, params, error);
    }
    reading_end(&reading);
    return spool;
}

bool source_is_indexed(struct source *source, const struct rule *rule, bool *is_indexed,
                       GError **error)
{
    struct reading reading;
    bool is_known =
        begin(&reading, source, rule, error) && reading_is_indexed(&reading, is_indexed, error);
    reading_end(&reading);
    return is_known;
}
