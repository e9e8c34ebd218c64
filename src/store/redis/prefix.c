#include "alertd/store/prefix.h"

#include "alertd/base/outage.h"
#include "gate_link.h"

#include <pthread.h>

#define LOOK_LIFE (3 * SECOND)
/* How long a prefix must lie unused before a stranger gets it. Cron may need longer. */
#define SHORTEST_TERM (10 * MINUTE)

/* KEYS[1] describes the owner, with the time at which each other ledger first `asked`. KEYS[2] is
 * the first ledger's tag. A `host` is a machine and a config file. Returns enum answer's words. */
static const char claim_script[] =
    "local mode, tag, server, parent, host, name, term = unpack(ARGV)\n" LUA_NOW
    "local moment, head_start, day = 10000, 30000, 86400000\n"
    "local owner = cjson.decode(redis.call('GET', KEYS[1]) or '{\"asked\":{},\"seen\":0}')\n"
    "local first = redis.call('GET', KEYS[2]) or tag\n"
    "local function save()\n"
    "  if mode == 'look' then return end\n"
    /* A full Redis refuses a script's first write, unless that is a deletion. */
    "  redis.call('DEL', KEYS[1])\n"
    "  redis.call('SET', KEYS[1], cjson.encode(owner))\n"
    "  if owner.tag then redis.call('SET', KEYS[2], first) end\n"
    "end\n"
    "local is_twin, is_same_host = owner.tag == tag, owner.host == host\n"
    "local is_child, is_parent = owner.tag == parent, owner.parent == tag\n"
    "local asker = is_twin and server or tag\n"
    /* A ledger that has been in use beside the owner is no successor of it. */
    "local is_rival = owner.seen > (owner.asked[asker] or owner.seen)\n"
    "local wait = owner.term or 0\n"
    "if not owner.tag then\n"
    "  owner.asked[asker] = owner.asked[asker] or now\n"
    "  if mode == 'yield' and math.abs(now - owner.asked[asker]) < head_start then\n"
    "    save()\n"
    "    return {'pending', '', '', '', '', ''}\n"
    "  end\n"
    "elseif is_twin and (owner.server == server or is_same_host) then wait = 0\n"
    /* An original takes back what its copy took in its absence. */
    "elseif is_parent and not is_child and now - owner.since < day then wait = 0\n"
    "elseif is_rival then wait = math.max(wait, day)\n"
    "elseif is_twin or is_same_host then wait = moment end\n"
    "if math.abs(now - owner.seen) < wait then\n"
    "  owner.asked[asker] = owner.asked[asker] or now\n"
    "  save()\n"
    "  return {is_twin and not is_rival and 'pending' or 'theirs', first, '', owner.tag,\n"
    "          owner.name .. ' of ' .. owner.host, tostring(wait)}\n"
    "end\n"
    "if first == owner.tag and is_same_host and (is_child or is_parent) then first = tag end\n"
    "if mode == 'look' and is_twin then parent = owner.parent end\n"
    "owner = {tag = tag, server = server, parent = parent, host = host, name = name,\n"
    "         term = tonumber(term), seen = now, since = is_twin and owner.since or now,\n"
    "         asked = is_twin and owner.asked or {}}\n"
    "save()\n"
    "return {'ours', first, parent, tag, '', ''}\n";

enum answer {
    ANSWER_TENURE,
    ANSWER_FIRST_TAG,
    ANSWER_PARENT_TAG,
    ANSWER_OWNER_TAG,
    ANSWER_OWNER_NAME,
    ANSWER_WAIT,
    ANSWER_COUNT,
};

struct prefix {
    const struct config *config;
    struct ledger *ledger;
    struct gate_link *link; /* the claiming thread's; without one, under the lock */

    pthread_mutex_t lock;
    struct prefix_standing standing;
    char *refusal;          /* for TENURE_THEIRS */
    enum tenure last_clear; /* the last that was OURS or THEIRS */
    instant look_at;
};

struct prefix *prefix_new(const struct config *config, struct ledger *ledger,
                          const struct latch *stop)
{
    struct prefix *prefix = g_new(struct prefix, 1);
    *prefix = (struct prefix){config, ledger, .link = gate_link_new(&config->redis, stop)};
    pthread_mutex_init(&prefix->lock, NULL);
    return prefix;
}

void prefix_free(struct prefix *prefix)
{
    pthread_mutex_destroy(&prefix->lock);
    gate_link_free(prefix->link);
    g_free(prefix->refusal);
    g_free(prefix);
}

const struct redis_settings *prefix_settings(const struct prefix *prefix)
{
    return &prefix->config->redis;
}

static millis term_of(const struct config *config)
{
    millis term = SHORTEST_TERM;
    for (size_t i = 0; i < config->rule_count; i++)
        term = MAX(term, 2 * config->rules[i].interval);
    return term;
}

/* NULL if Redis does not answer. */
static struct pipeline *ask(struct prefix *prefix, const char *mode,
                            const struct ledger_place *place, struct place_tag parent)
{
    const struct config *config = prefix->config;
    g_autofree char *key = g_strconcat(config->redis.prefix, ":ledger", NULL);
    g_autofree char *first_key = g_strconcat(key, ":first", NULL);
    g_autofree char *path = g_canonicalize_filename(config->path, NULL);
    OWNED(pipeline) pipeline = pipeline_new();
    pipeline_command(pipeline, "EVAL", claim_script, "2", key, first_key, mode, place->tag.text,
                     place->server, parent.text, NULL);
    pipeline_take_word(pipeline, g_strjoin(":", g_get_host_name(), path, NULL));
    pipeline_take_word(pipeline, g_strjoin(".", place->database, config->postgres.schema, NULL));
    pipeline_add_number(pipeline, term_of(config));
    if (!gate_link_is_ready(prefix->link, ACCESS_READ) ||
        !gate_link_run(prefix->link, ACCESS_READ, pipeline))
        return NULL;
    for (size_t i = 0; i < ANSWER_COUNT; i++)
        if (!reply_string_at(pipeline_reply(pipeline, 0), i))
            return NULL;
    return g_steal_pointer(&pipeline);
}

static char *word_refusal(const struct config *config, const redisReply *answer)
{
    g_autofree char *owner = g_utf8_make_valid(reply_string_at(answer, ANSWER_OWNER_NAME), -1);
    millis wait = g_ascii_strtoll(reply_string_at(answer, ANSWER_WAIT), NULL, 10);
    bool list_follows = g_str_has_prefix(config->events.list, config->redis.prefix);
    return g_strdup_printf(
        "the prefix %s belongs to another ledger, %s, until that has not used it "
        "for %s; give each ledger its own prefix in [redis]%s",
        config->redis.prefix, owner, clock_format_length(wait).text,
        list_follows ? "" : ", and its own list in [events]");
}

/* Under the lock. Without an answer the last one stands, unless the ledger has moved. */
static void take_answer(struct prefix *prefix, struct place_tag tag, const struct pipeline *asked)
{
    struct prefix_standing *standing = &prefix->standing;
    if (!g_str_equal(standing->tag.text, tag.text)) {
        *standing = (struct prefix_standing){.tag = tag};
        prefix->last_clear = TENURE_UNKNOWN;
    }
    if (asked) {
        const redisReply *answer = pipeline_reply(asked, 0);
        const char *tenure = reply_string_at(answer, ANSWER_TENURE);
        standing->tenure = g_str_equal(tenure, "ours")     ? TENURE_OURS
                           : g_str_equal(tenure, "theirs") ? TENURE_THEIRS
                                                           : TENURE_PENDING;
        standing->is_first = g_str_equal(reply_string_at(answer, ANSWER_FIRST_TAG), tag.text);
        standing->is_twin = standing->tenure != TENURE_OURS &&
                            g_str_equal(reply_string_at(answer, ANSWER_OWNER_TAG), tag.text);
        g_strlcpy(standing->parent.text, reply_string_at(answer, ANSWER_PARENT_TAG),
                  sizeof standing->parent.text);
        g_free(prefix->refusal);
        prefix->refusal = word_refusal(prefix->config, answer);
    }
    if (standing->tenure != TENURE_PENDING)
        prefix->last_clear = standing->tenure;
}

/* A prefix without an owner may just have been wiped. So a ledger that was refused before, or that
 * may be a copy, gives the owner a head start. */
static bool must_yield(const struct prefix *prefix, struct place_tag parent)
{
    return prefix->last_clear == TENURE_THEIRS ||
           (prefix->last_clear == TENURE_UNKNOWN && *parent.text);
}

bool prefix_claim(struct prefix *prefix, GError **error)
{
    pthread_mutex_lock(&prefix->lock);
    prefix->look_at = FOREVER;
    pthread_mutex_unlock(&prefix->lock);

    struct ledger_place place;
    struct place_tag parent;
    if (!ledger_locate(prefix->ledger, &place, error) ||
        !ledger_note_place(prefix->ledger, place.tag, &parent, error))
        return false;
    pthread_mutex_lock(&prefix->lock);
    const char *mode = must_yield(prefix, parent) ? "yield" : "claim";
    pthread_mutex_unlock(&prefix->lock);
    OWNED(pipeline) asked = ask(prefix, mode, &place, parent);
    pthread_mutex_lock(&prefix->lock);
    take_answer(prefix, place.tag, asked);
    if (prefix->standing.tenure == TENURE_THEIRS)
        outage_report("prefix", NULL, prefix->refusal,
                      "the ledger decides alone, and takes no events");
    else if (prefix->standing.tenure == TENURE_OURS)
        outage_end("prefix", NULL);
    pthread_mutex_unlock(&prefix->lock);
    return true;
}

/* Under the lock. */
static void look_if_due(struct prefix *prefix)
{
    if (clock_now() < prefix->look_at)
        return;
    struct ledger_place place;
    if (ledger_locate(prefix->ledger, &place, NULL)) {
        OWNED(pipeline) asked = ask(prefix, "look", &place, (struct place_tag){""});
        take_answer(prefix, place.tag, asked);
    }
    prefix->look_at = clock_now() + LOOK_LIFE;
}

struct prefix_standing prefix_standing(struct prefix *prefix)
{
    pthread_mutex_lock(&prefix->lock);
    look_if_due(prefix);
    struct prefix_standing standing = prefix->standing;
    pthread_mutex_unlock(&prefix->lock);
    return standing;
}

bool prefix_require(struct prefix *prefix, GError **error)
{
    pthread_mutex_lock(&prefix->lock);
    look_if_due(prefix);
    enum tenure tenure = prefix->standing.tenure;
    if (tenure == TENURE_THEIRS)
        error_set(error, ERROR_INVALID, "%s", prefix->refusal);
    else if (tenure != TENURE_OURS)
        error_set(error, ERROR_UNREACHABLE, "it is not yet known whose the prefix %s is",
                  prefix->config->redis.prefix);
    pthread_mutex_unlock(&prefix->lock);
    return tenure == TENURE_OURS;
}
