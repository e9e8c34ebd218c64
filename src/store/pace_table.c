/* An account's field is its pace in base64, and while it is missing " SEEN_AT" after that. The
 * header is "SCANNED_AT[ seeded][ MISSING SWEPT_AT]". */
#include "pace_table.h"

#include "redis/gate_link.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

/* No account has an empty id. */
#define HEADER_FIELD ""
#define SEEDED " seeded"
/* In base64. */
#define PACE_TEXT_LENGTH ((size_t)PACE_PACKED_SIZE / 3 * 4)
G_STATIC_ASSERT(PACE_PACKED_SIZE % 3 == 0);
/* The paces of a rule that is no longer scanned go away by themselves. */
#define SHORTEST_LIFE (7 * DAY)
/* A load that fails on Friday is mended on Monday. */
#define LONGEST_ABSENCE (4 * DAY)

static const char replace_script[] = "if redis.call('HMGET', KEYS[1], ARGV[1])[1] then\n"
                                     "  redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])\n"
                                     "end\n";

struct connection {
    pthread_mutex_t lock;
    struct gate_link *link;
};

struct pace_table {
    struct prefix *prefix;
    const struct rule *rule;
    millis life;
    struct connection connections[2]; /* the second is opened only if the first is busy */
};

struct pace_table *pace_table_new(struct prefix *prefix, const struct rule *rule,
                                  const struct latch *stop)
{
    struct pace_table *table = g_new(struct pace_table, 1);
    table->prefix = prefix;
    table->rule = rule;
    table->life = SHORTEST_LIFE + 3 * MAX(rule->interval, rule->warn_before);
    for (size_t i = 0; i < G_N_ELEMENTS(table->connections); i++) {
        pthread_mutex_init(&table->connections[i].lock, NULL);
        table->connections[i].link = gate_link_new(prefix_settings(prefix), stop);
    }
    return table;
}

void pace_table_free(struct pace_table *table)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table->connections); i++) {
        gate_link_free(table->connections[i].link);
        pthread_mutex_destroy(&table->connections[i].lock);
    }
    g_free(table);
}

static void add_key(struct pipeline *pipeline, const struct pace_table *table)
{
    struct prefix_standing standing = prefix_standing(table->prefix);
    pipeline_take_word(pipeline,
                       g_strconcat(prefix_settings(table->prefix)->prefix,
                                   ":pace:", table->rule->ledger_name,
                                   standing.is_first ? NULL : "@", standing.tag.text, NULL));
}

/* Whether add_key() names a table that is this ledger's. */
static bool is_ours(const struct pace_table *table)
{
    struct prefix_standing standing = prefix_standing(table->prefix);
    return standing.tenure != TENURE_UNKNOWN && !standing.is_twin;
}

static struct pipeline *command_on(const struct pace_table *table, const char *name)
{
    struct pipeline *pipeline = pipeline_new();
    pipeline_command(pipeline, name, NULL);
    add_key(pipeline, table);
    return pipeline;
}

/* The caller unlocks it. */
static struct connection *lock_connection(struct pace_table *table)
{
    if (pthread_mutex_trylock(&table->connections[0].lock) == 0)
        return &table->connections[0];
    pthread_mutex_lock(&table->connections[1].lock);
    return &table->connections[1];
}

static bool run(struct pace_table *table, enum access access, struct pipeline *pipeline)
{
    if (!is_ours(table))
        return false;
    struct connection *connection = lock_connection(table);
    bool is_done = gate_link_is_ready(connection->link, access) &&
                   gate_link_run(connection->link, access, pipeline);
    pthread_mutex_unlock(&connection->lock);
    return is_done;
}

static struct pace parse_pace(const char *text)
{
    struct pace pace = {0};
    unsigned char bytes[PACE_PACKED_SIZE + 3];
    int state = 0;
    unsigned saved = 0;
    size_t length = text ? strcspn(text, " ") : 0;
    if (length > 0 && length <= PACE_TEXT_LENGTH)
        pace_unpack(&pace, bytes, g_base64_decode_step(text, length, bytes, &state, &saved));
    return pace;
}

static int64_t read_number(const char **text)
{
    char *rest;
    int64_t number = g_ascii_strtoll(*text, &rest, 10);
    *text = rest;
    return CLAMP(number, 0, FOREVER);
}

/* Whether the account is marked as missing. Then it sets `*seen_at`. */
static bool parse_absence(const char *text, wall_time *seen_at)
{
    const char *mark = text ? strchr(text, ' ') : NULL;
    if (mark)
        *seen_at = read_number(&mark);
    return mark != NULL;
}

static struct pace_header parse_header(const char *text)
{
    struct pace_header header = {.exists = text != NULL};
    if (!text)
        return header;
    header.scanned_at = read_number(&text);
    header.is_seeded = g_str_has_prefix(text, SEEDED);
    text += header.is_seeded ? strlen(SEEDED) : 0;
    header.missing = (size_t)read_number(&text);
    header.swept_at = read_number(&text);
    return header;
}

static char *format_header(const struct pace_header *header)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRId64 "%s", header->scanned_at, header->is_seeded ? SEEDED : "");
    if (header->missing)
        g_string_append_printf(text, " %zu %" PRId64, header->missing, header->swept_at);
    return g_string_free(text, false);
}

bool pace_table_read(struct pace_table *table, struct pace_header *header,
                     struct pace_entry *entries, size_t count)
{
    OWNED(pipeline) pipeline = command_on(table, "HMGET");
    pipeline_take_word(pipeline, g_strdup(HEADER_FIELD));
    for (size_t i = 0; i < count; i++)
        pipeline_take_word(pipeline, g_strdup(entries[i].account));
    if (!run(table, ACCESS_READ, pipeline))
        return false;
    const redisReply *values = pipeline_reply(pipeline, 0);
    *header = parse_header(reply_string_at(values, 0));
    for (size_t i = 0; i < count; i++) {
        const char *text = reply_string_at(values, i + 1);
        entries[i].pace = parse_pace(text);
        entries[i].seen_at = header->scanned_at;
        entries[i].has_changed = parse_absence(text, &entries[i].seen_at);
    }
    return true;
}

static bool run_and_renew(struct pace_table *table, struct pipeline *pipeline)
{
    pipeline_command(pipeline, "PEXPIRE", NULL);
    add_key(pipeline, table);
    pipeline_add_number(pipeline, table->life);
    return run(table, ACCESS_WRITE, pipeline);
}

bool pace_table_write(struct pace_table *table, const struct pace_entry *entries, size_t count)
{
    OWNED(pipeline) pipeline = command_on(table, "HSET");
    bool has_fields = false;
    for (size_t i = 0; i < count; i++) {
        if (!entries[i].has_changed)
            continue;
        unsigned char bytes[PACE_PACKED_SIZE];
        pace_pack(&entries[i].pace, bytes);
        pipeline_take_word(pipeline, g_strdup(entries[i].account));
        pipeline_take_word(pipeline, g_base64_encode(bytes, sizeof bytes));
        has_fields = true;
    }
    return !has_fields || run_and_renew(table, pipeline);
}

bool pace_table_write_header(struct pace_table *table, struct pace_header *header)
{
    OWNED(pipeline) pipeline = pipeline_new();
    if (header->exists)
        pipeline_command(pipeline, "EVAL", replace_script, "1", NULL);
    else
        pipeline_command(pipeline, "HSET", NULL);
    add_key(pipeline, table);
    pipeline_take_word(pipeline, g_strdup(HEADER_FIELD));
    pipeline_take_word(pipeline, format_header(header));
    header->exists = true;
    return run_and_renew(table, pipeline);
}

bool pace_table_needs_sweep(struct pace_table *table, const struct pace_header *header,
                            size_t accounts, wall_time now)
{
    if (header->missing && ABS(now - header->swept_at) >= DAY)
        return true;
    OWNED(pipeline) size = command_on(table, "HLEN");
    return run(table, ACCESS_READ, size) &&
           (size_t)pipeline_reply(size, 0)->integer != accounts + header->missing + header->exists;
}

struct sweep {
    struct pace_table *table;
    wall_time last_scanned_at, now;
    bool (*is_present)(const void *context, const char *account);
    const void *context;
    size_t missing;
};

static bool sweep_page(struct sweep *sweep, const redisReply *pairs)
{
    OWNED(pipeline) marking = command_on(sweep->table, "HSET");
    OWNED(pipeline) removal = command_on(sweep->table, "HDEL");
    bool marks = false, removes = false;
    const char *account, *text;
    for (size_t i = 0;
         (account = reply_string_at(pairs, i)) && (text = reply_string_at(pairs, i + 1)); i += 2) {
        if (g_str_equal(account, HEADER_FIELD) || sweep->is_present(sweep->context, account))
            continue;
        wall_time seen_at = sweep->last_scanned_at ? sweep->last_scanned_at : sweep->now;
        if (!parse_absence(text, &seen_at)) {
            pipeline_take_word(marking, g_strdup(account));
            pipeline_take_word(marking, g_strdup_printf("%s %" PRId64, text, seen_at));
            marks = true;
        } else if (ABS(sweep->now - seen_at) > LONGEST_ABSENCE) {
            pipeline_take_word(removal, g_strdup(account));
            removes = true;
            continue;
        }
        sweep->missing++;
    }
    return (!marks || run_and_renew(sweep->table, marking)) &&
           (!removes || run(sweep->table, ACCESS_WRITE, removal));
}

void pace_table_sweep(struct pace_table *table, struct pace_header *header, wall_time now,
                      bool (*is_present)(const void *context, const char *account),
                      const void *context)
{
    struct sweep sweep = {table, header->scanned_at, now, is_present, context, .missing = 0};
    char cursor[32] = "0";
    do {
        OWNED(pipeline) scan = command_on(table, "HSCAN");
        pipeline_take_word(scan, g_strdup(cursor));
        pipeline_take_word(scan, g_strdup("COUNT"));
        pipeline_add_number(scan, 1000);
        if (!run(table, ACCESS_READ, scan) || !reply_string_at(pipeline_reply(scan, 0), 0) ||
            pipeline_reply(scan, 0)->elements != 2 ||
            !sweep_page(&sweep, pipeline_reply(scan, 0)->element[1]))
            return;
        g_strlcpy(cursor, reply_string_at(pipeline_reply(scan, 0), 0), sizeof cursor);
    } while (!g_str_equal(cursor, "0"));
    header->missing = sweep.missing;
    header->swept_at = now;
}

bool pace_table_forget(struct pace_table *table, const char *account, GError **error)
{
    if (!is_ours(table))
        return prefix_require(table->prefix, error);
    OWNED(pipeline) pipeline = command_on(table, "HDEL");
    pipeline_take_word(pipeline, g_strdup(account));
    struct connection *connection = lock_connection(table);
    bool is_done = gate_link_insist(connection->link, pipeline, error);
    pthread_mutex_unlock(&connection->lock);
    return is_done;
}
