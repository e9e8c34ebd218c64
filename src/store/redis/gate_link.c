#include "gate_link.h"

#include "alertd/base/outage.h"

#define PEER "redis"
#define TIMEOUT (2 * SECOND)
#define SHORTEST_PAUSE ((millis)100)
#define MOST_DOUBLINGS 4U

/* Needs all that the gate needs, and changes nothing: the key never exists. */
static const char probe_script[] =
    "redis.call('SET', KEYS[1], '', 'XX')\n"
    "for _, name in ipairs{'GET', 'MGET', 'EXISTS', 'TYPE', 'DEL'} do\n"
    "  redis.call(name, KEYS[1])\n"
    "end\n";

struct gate_link {
    struct redis *redis;
    const struct latch *stop;
    char *probe_key;
    unsigned doublings;
    instant paused_until[ACCESS_WRITE + 1];
};

struct gate_link *gate_link_new(const struct redis_settings *settings, const struct latch *stop)
{
    struct gate_link *link = g_new0(struct gate_link, 1);
    link->redis = redis_new(settings);
    link->stop = stop;
    link->probe_key = g_strconcat(settings->prefix, ":cooldown:probe", NULL);
    return link;
}

void gate_link_free(struct gate_link *link)
{
    redis_free(link->redis);
    g_free(link->probe_key);
    g_free(link);
}

bool gate_link_is_ready(const struct gate_link *link, enum access access)
{
    /* Another link may have seen Redis come back. */
    return clock_now() >= link->paused_until[access] || !outage_is_open(PEER, NULL);
}

bool gate_link_insist(struct gate_link *link, struct pipeline *pipeline, GError **error)
{
    return redis_run(link->redis, pipeline, deadline_after(TIMEOUT, link->stop), error);
}

static bool attempt(struct gate_link *link, enum access access, struct pipeline *pipeline)
{
    instant began = clock_now();
    g_autoptr(GError) error = NULL;
    if (gate_link_insist(link, pipeline, &error))
        return true;
    if (error->code == ERROR_STOPPED)
        return false;

    /* A pause grows with what the failure cost, so a frozen server takes a small share of time. */
    instant now = clock_now();
    instant until = now + (CLAMP(now - began, SHORTEST_PAUSE, TIMEOUT) << link->doublings);
    link->doublings = MIN(link->doublings + 1, MOST_DOUBLINGS);
    link->paused_until[ACCESS_WRITE] = until;
    if (access == ACCESS_READ || !pipeline->refusal)
        link->paused_until[ACCESS_READ] = until;
    outage_report(PEER, NULL, error->message, "the ledger decides alone");
    return false;
}

/* A success proves little: a replica still reads, and a full Redis still deletes. */
static void probe(struct gate_link *link)
{
    OWNED(pipeline) pipeline = pipeline_new();
    pipeline_command(pipeline, "EVAL", probe_script, "1", link->probe_key, NULL);
    if (attempt(link, ACCESS_WRITE, pipeline))
        outage_end(PEER, NULL);
}

bool gate_link_run(struct gate_link *link, enum access access, struct pipeline *pipeline)
{
    if (!attempt(link, access, pipeline))
        return false;
    if (outage_is_open(PEER, NULL) && gate_link_is_ready(link, ACCESS_WRITE))
        probe(link);
    if (!outage_is_open(PEER, NULL))
        link->doublings = 0;
    return true;
}
