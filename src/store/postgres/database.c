#include "database.h"

#include "alertd/base/outage.h"
#include "query.h"

#include <stdatomic.h>

/* A server with a full disk still reads. One that is short of resources, or has failed again this
 * soon after seeming well, must work for this long before the log calls it up. */
#define STEADY (3 * SECOND)
#define SHORT_OF_RESOURCES "53"

/* When a success may end an outage. */
struct trust {
    _Atomic instant withheld_until; /* only work begun later ends an outage */
    _Atomic instant restored_at;
};

/* The ledger and the rules without a `source` share one outage, which outlives a reload. */
static struct trust trust_in_postgres;

struct database {
    struct server server;
    const char *name;
    struct trust trust; /* used if it has a name */
    struct quota quota;
};

struct database *database_new(struct server server, unsigned most, const char *name)
{
    struct database *database = g_new(struct database, 1);
    *database = (struct database){server, name, .quota.most = most};
    return database;
}

void database_free(struct database *database)
{
    g_free(database);
}

struct loan database_loan(struct database *database, enum use use)
{
    return (struct loan){database->server, use, .quota = &database->quota};
}

void database_report(struct database *database, instant began, const GError *failure)
{
    const char *peer = database->name ? "source" : "postgres";
    struct trust *trust = database->name ? &database->trust : &trust_in_postgres;
    instant now = clock_now();
    if (failure && failure->code != ERROR_STOPPED) {
        bool is_shaky = now < trust->restored_at + STEADY || now < trust->withheld_until ||
                        query_failed_with(failure, SHORT_OF_RESOURCES);
        trust->withheld_until = is_shaky ? now + STEADY : now;
        outage_report(peer, database->name, failure->message, "alerts wait");
    } else if (!failure && began > trust->withheld_until && outage_is_open(peer, database->name)) {
        trust->restored_at = now;
        outage_end(peer, database->name);
    }
}
