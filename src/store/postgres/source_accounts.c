/* A rule's accounts as the rest of alertd gets them: its rows, with their outlooks. */
#include "sighting.h"
#include "source_by_time.h"

static struct spool *find(struct source *source, const struct rule *rule, const GPtrArray *ids,
                          bool learns, GError **error)
{
    struct sighting sighting = {source, rule, learns, clock_now()};
    return sighting_annotate(&sighting, source_read_ids(source, rule, ids, error), error);
}

struct spool *source_find(struct source *source, const struct rule *rule, const GPtrArray *ids,
                          GError **error)
{
    return find(source, rule, ids, false, error);
}

struct spool *source_find_and_learn(struct source *source, const struct rule *rule,
                                    const GPtrArray *ids, GError **error)
{
    return find(source, rule, ids, true, error);
}

struct roster *source_roster(struct source *source, const struct rule *rule, const GPtrArray *ids,
                             GError **error)
{
    OWNED(spool) spool = source_find(source, rule, ids, error);
    return spool ? roster_new(spool, error) : NULL;
}

static struct spool *scan(struct source *source, const struct rule *rule, bool learns,
                          GError **error)
{
    if (rule->warn_before)
        return source_scan_by_time(source, rule, learns, error);
    return source_read_table(source, rule, &(struct selection){.only_due = true}, error);
}

struct spool *source_scan(struct source *source, const struct rule *rule, GError **error)
{
    return scan(source, rule, false, error);
}

struct spool *source_scan_and_learn(struct source *source, const struct rule *rule, GError **error)
{
    return scan(source, rule, true, error);
}

struct spool *source_having(struct source *source, const struct rule *rule, const char *column,
                            GError **error)
{
    struct sighting sighting = {source, rule, false, clock_now()};
    struct selection selection = {.column = column};
    return sighting_annotate(&sighting, source_read_table(source, rule, &selection, error), error);
}

struct spool *source_owned(struct source *source, const struct rule *rule, const char *customer,
                           GError **error)
{
    struct sighting sighting = {source, rule, false, clock_now()};
    struct selection selection = {.column = rule->customer_column, .customer = customer};
    return sighting_annotate(&sighting, source_read_table(source, rule, &selection, error), error);
}

bool source_forget_pace(struct source *source, const struct rule *rule, const char *id,
                        GError **error)
{
    return !rule->warn_before || pace_table_forget(source_paces(source, rule)->table, id, error);
}
