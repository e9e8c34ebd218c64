#include "alertd/store/gate.h"

#include "gate_link.h"
#include "key_value.h"

/* ARGV has a value and a lifetime in milliseconds for each key; 0 deletes it. Returns 1 for each
 * key that is someone else's, and leaves those alone. */
static const char overwrite_script[] =
    "local mark, foreign = '" KEY_VALUE_MARK "', {}\n"
    "for i, key in ipairs(KEYS) do\n"
    "  local old = redis.pcall('GET', key)\n"
    "  if type(old) == 'table' and not old.err:find('WRONGTYPE') then return old end\n"
    "  foreign[i] = 0\n"
    "  if old and (type(old) ~= 'string' or old:sub(1, #mark) ~= mark) then foreign[i] = 1\n"
    "  elseif ARGV[2 * i] == '0' then redis.call('DEL', key)\n"
    "  else redis.call('SET', key, ARGV[2 * i - 1], 'PX', ARGV[2 * i]) end\n"
    "end\n"
    "return foreign\n";

/* Deletes each key that holds its value in ARGV. */
static const char release_script[] =
    "for i, key in ipairs(KEYS) do\n"
    "  if redis.pcall('GET', key) == ARGV[i] then redis.call('DEL', key) end\n"
    "end\n";

struct gate {
    struct prefix *prefix;
    struct gate_link *link;
};

/* Some of a caller's keys. */
struct key_set {
    size_t count;
    struct cooldown_key *keys[];
};

struct gate *gate_new(struct prefix *prefix, const struct latch *stop)
{
    struct gate *gate = g_new(struct gate, 1);
    *gate = (struct gate){prefix, gate_link_new(prefix_settings(prefix), stop)};
    return gate;
}

void gate_free(struct gate *gate)
{
    gate_link_free(gate->link);
    g_free(gate);
}

static struct key_set *key_set_new(size_t capacity)
{
    return g_malloc0(sizeof(struct key_set) + capacity * sizeof(struct cooldown_key *));
}

static void add_names(const struct gate *gate, struct pipeline *pipeline,
                      struct cooldown_key *const *keys, size_t count)
{
    const char *prefix = prefix_settings(gate->prefix)->prefix;
    for (size_t i = 0; i < count; i++)
        pipeline_take_word(pipeline, g_strjoin(":", prefix, "cooldown", keys[i]->rule,
                                               keys[i]->channel, keys[i]->account, NULL));
}

static struct pipeline *command_on(const struct gate *gate, const char *name,
                                   struct cooldown_key *const *keys, size_t count)
{
    struct pipeline *pipeline = pipeline_new();
    pipeline_command(pipeline, name, NULL);
    add_names(gate, pipeline, keys, count);
    return pipeline;
}

static struct pipeline *script_on(const struct gate *gate, const char *script,
                                  struct cooldown_key *const *keys, size_t count)
{
    struct pipeline *pipeline = pipeline_new();
    pipeline_command(pipeline, "EVAL", script, NULL);
    pipeline_add_number(pipeline, (int64_t)count);
    add_names(gate, pipeline, keys, count);
    return pipeline;
}

/* MGET shows a key of another type as missing. They are rare, so one EXISTS looks for any. */
static void find_other_types(struct gate *gate, const struct key_set *missing)
{
    OWNED(pipeline) any = command_on(gate, "EXISTS", missing->keys, missing->count);
    if (!gate_link_run(gate->link, ACCESS_READ, any) || pipeline_reply(any, 0)->integer == 0)
        return;
    OWNED(pipeline) types = pipeline_new();
    for (size_t i = 0; i < missing->count; i++) {
        pipeline_command(types, "TYPE", NULL);
        add_names(gate, types, &missing->keys[i], 1);
    }
    if (!gate_link_run(gate->link, ACCESS_READ, types))
        return;
    for (size_t i = 0; i < missing->count; i++) {
        const char *type = pipeline_reply(types, i)->str;
        if (g_strcmp0(type, "none") != 0 && g_strcmp0(type, "string") != 0)
            missing->keys[i]->state = KEY_FOREIGN;
    }
}

/* What the ledger sent before it was restored here, it need not send again. */
static bool is_ours(const struct prefix_standing *standing, const char *tag)
{
    if (standing->is_twin)
        return false;
    if (!tag)
        return standing->is_first;
    return g_str_equal(tag, standing->tag.text) || g_str_equal(tag, standing->parent.text);
}

bool gate_read(struct gate *gate, struct cooldown_key *const *keys, size_t count)
{
    if (count == 0)
        return true;
    for (size_t i = 0; i < count; i++)
        keys[i]->state = KEY_ABSENT;
    if (!gate_link_is_ready(gate->link, ACCESS_READ))
        return false;
    OWNED(pipeline) pipeline = command_on(gate, "MGET", keys, count);
    if (!gate_link_run(gate->link, ACCESS_READ, pipeline))
        return false;

    struct prefix_standing standing = prefix_standing(gate->prefix);
    struct key_set *missing = key_set_new(count);
    for (size_t i = 0; i < count; i++) {
        const char *value = reply_string_at(pipeline_reply(pipeline, 0), i);
        if (!value) {
            missing->keys[missing->count++] = keys[i];
            continue;
        }
        const char *tag = key_value_parse(value, keys[i]);
        if (keys[i]->state == KEY_SENT && !is_ours(&standing, tag))
            keys[i]->state = KEY_PENDING;
    }
    if (missing->count > 0)
        find_other_types(gate, missing);
    g_free(missing);
    return true;
}

static bool may_write(const struct gate *gate, size_t count)
{
    return count > 0 && gate_link_is_ready(gate->link, ACCESS_WRITE) &&
           prefix_standing(gate->prefix).tenure == TENURE_OURS;
}

/* Adds those that exist after all to `existing`. */
static void take_absent(struct gate *gate, const struct key_set *absent, struct key_set *existing)
{
    if (!may_write(gate, absent->count))
        return;
    OWNED(pipeline) pipeline = pipeline_new();
    for (size_t i = 0; i < absent->count; i++) {
        const struct cooldown_key *key = absent->keys[i];
        pipeline_command(pipeline, "SET", NULL);
        add_names(gate, pipeline, &absent->keys[i], 1);
        pipeline_take_word(pipeline, key_value_pending(key));
        pipeline_take_word(pipeline, g_strdup("NX"));
        pipeline_take_word(pipeline, g_strdup("EX"));
        pipeline_add_number(pipeline, (key_lifetime(key->cooldown, 0, 0) + SECOND - 1) / SECOND);
    }
    if (!gate_link_run(gate->link, ACCESS_WRITE, pipeline))
        return;
    for (size_t i = 0; i < absent->count; i++)
        if (pipeline_reply(pipeline, i)->type == REDIS_REPLY_NIL)
            existing->keys[existing->count++] = absent->keys[i];
}

static void take_existing(struct gate *gate, const struct key_set *existing)
{
    if (!may_write(gate, existing->count))
        return;
    OWNED(pipeline) pipeline = script_on(gate, overwrite_script, existing->keys, existing->count);
    for (size_t i = 0; i < existing->count; i++) {
        pipeline_take_word(pipeline, key_value_pending(existing->keys[i]));
        pipeline_add_number(pipeline, key_lifetime(existing->keys[i]->cooldown, 0, 0));
    }
    if (!gate_link_run(gate->link, ACCESS_WRITE, pipeline))
        return;
    const redisReply *foreign = pipeline_reply(pipeline, 0);
    for (size_t i = 0; i < MIN(existing->count, foreign->elements); i++)
        if (foreign->element[i]->integer)
            existing->keys[i]->state = KEY_FOREIGN;
}

void gate_take(struct gate *gate, struct cooldown_key *const *keys, size_t count)
{
    struct key_set *absent = key_set_new(count);
    struct key_set *existing = key_set_new(count);
    for (size_t i = 0; i < count; i++) {
        if (keys[i]->state == KEY_FOREIGN)
            continue;
        struct key_set *group = keys[i]->state == KEY_ABSENT ? absent : existing;
        group->keys[group->count++] = keys[i];
        keys[i]->state = KEY_PENDING;
    }
    /* Losing SET NX to a key of alertd's proves nothing: its delivery may never be recorded. */
    take_absent(gate, absent, existing);
    take_existing(gate, existing);
    g_free(absent);
    g_free(existing);
}

void gate_confirm(struct gate *gate, struct cooldown_key *const *keys, size_t count, wall_time now)
{
    if (!may_write(gate, count))
        return;
    OWNED(pipeline) pipeline = script_on(gate, overwrite_script, keys, count);
    struct place_tag tag = prefix_standing(gate->prefix).tag;
    for (size_t i = 0; i < count; i++) {
        pipeline_take_word(pipeline, key_value_sent(keys[i], tag.text));
        pipeline_add_number(pipeline, key_lifetime(keys[i]->cooldown, keys[i]->sent_at, now));
    }
    gate_link_run(gate->link, ACCESS_WRITE, pipeline);
}

void gate_release(struct gate *gate, struct cooldown_key *const *keys, size_t count)
{
    if (!may_write(gate, count))
        return;
    OWNED(pipeline) pipeline = script_on(gate, release_script, keys, count);
    for (size_t i = 0; i < count; i++)
        pipeline_take_word(pipeline, key_value_pending(keys[i]));
    gate_link_run(gate->link, ACCESS_WRITE, pipeline);
}

bool gate_forget(struct gate *gate, struct cooldown_key *const *keys, size_t count, GError **error)
{
    if (count == 0)
        return true;
    OWNED(pipeline) pipeline = command_on(gate, "DEL", keys, count);
    return gate_link_insist(gate->link, pipeline, error);
}
