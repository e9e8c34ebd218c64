#include "alertd/ops/check.h"
#include "alertd/store/ledger_renames.h"

#include "alertd/ops/phrases.h"
#include "alertd/sender/report.h"
#include "alertd/sender/sender.h"
#include "alertd/store/redis.h"
#include "checkup.h"
#include "clashes.h"

#define REDIS_TIMEOUT (5 * SECOND)

static void check_postgres(struct checkup *checkup)
{
    checkup_turn_to(checkup, "postgres", "");
    g_autoptr(GError) error = NULL;
    enum ledger_age age;
    const char *schema = checkup->config->postgres.schema;
    if (!ledger_inspect(checkup->ops->ledger, &age, &error) ||
        !(age == LEDGER_CURRENT
              ? ledger_follow_renames(checkup->ops->ledger, checkup->config, &error)
              : ledger_check_rights(checkup->ops->ledger, &error)))
        checkup_find_failure(checkup, (struct place){0}, error);
    else if (age == LEDGER_CURRENT)
        checkup_find(checkup, CHECK_OK, "the ledger is in the schema %s", schema);
    else
        checkup_find(checkup, CHECK_OK, "the first run will %s the ledger in the schema %s",
                     age == LEDGER_OLDER ? "upgrade" : "create", schema);
}

static void check_redis(struct checkup *checkup, bool postgres_answers)
{
    checkup_turn_to(checkup, "redis", "");
    g_autoptr(GError) error = NULL;
    if (!redis_check(&checkup->config->redis, deadline_after(REDIS_TIMEOUT, NULL), &error))
        checkup_find(checkup, CHECK_UNREACHABLE, "%s", error->message);
    else if (postgres_answers && !prefix_require(checkup->ops->prefix, &error) &&
             error->code == ERROR_INVALID)
        checkup_find(checkup, CHECK_ERROR, "%s", error->message);
    else
        checkup_find(checkup, CHECK_OK, "answers, and is a master");
}

static void tell_feedback_url(struct checkup *checkup, const struct channel *channel)
{
    const struct report_format *format = channel->feedback.reports;
    g_autofree char *url = format ? report_url(checkup->config, channel) : NULL;
    if (!url)
        return;
    *strrchr(url, '/') = '\0';
    checkup_find(checkup, CHECK_OK,
                 "takes reports at %s/SECRET%s, where SECRET is its feedback_secret; enter that %s",
                 url, format->url_end ? format->url_end : "", format->where);
}

static void check_channel(struct checkup *checkup, const struct channel *channel)
{
    checkup_turn_to(checkup, "channel", channel->name);
    g_autoptr(GError) error = NULL;
    OWNED(sender) sender = sender_new(checkup->config, channel, &error);
    if (!sender) {
        checkup_find(checkup, CHECK_ERROR, "%s", error->message);
        return;
    }
    tell_feedback_url(checkup, channel);
    if (checkup->is_offline)
        return;
    OWNED(connection) connection = connection_new(sender);
    struct send_result answer = {0};
    if (connection_check(connection, deadline_after(channel->timeout, NULL), &answer))
        checkup_find(checkup, CHECK_OK, "%s", text_or(answer.reply, "answers"));
    else if (answer.key)
        checkup_find(checkup, CHECK_UNREACHABLE, "%s; see %s at %s:%u", answer.reply, answer.key,
                     channel->place.file, channel->place.line);
    else
        checkup_find(checkup, CHECK_UNREACHABLE, "%s", answer.reply);
}

static void check_stores(struct checkup *checkup)
{
    check_postgres(checkup);
    bool postgres_answers = checkup->worst != CHECK_UNREACHABLE;
    check_redis(checkup, postgres_answers);
    for (size_t i = 0; i < checkup->config->rule_count; i++) {
        const struct rule *rule = &checkup->config->rules[i];
        if (postgres_answers || rule->source)
            check_rule(checkup, rule);
    }
    if (postgres_answers)
        clashes_check(checkup);
}

enum check_result check_all(const struct ops *ops, bool is_offline, check_callback *on_finding,
                            void *context)
{
    const struct config *config = ops->config;
    struct checkup checkup = {.ops = ops,
                              .config = config,
                              .is_offline = is_offline,
                              .on_finding = on_finding,
                              .context = context};

    checkup_turn_to(&checkup, "config", "");
    size_t routes = config->route_count - config->digest_count;
    checkup_find(&checkup, CHECK_OK, "%s has %zu rule%s, %zu channel%s and %zu route%s",
                 config->path, config->rule_count, plural((int64_t)config->rule_count),
                 config->channel_count, plural((int64_t)config->channel_count), routes,
                 plural((int64_t)routes));
    for (const char *const *warning = config->warnings; *warning; warning++)
        checkup_find(&checkup, CHECK_WARNING, "%s", *warning);
    if (!is_offline)
        check_stores(&checkup);
    check_routes_without_accounts(&checkup);
    for (size_t i = 0; i < config->channel_count; i++)
        check_channel(&checkup, &config->channels[i]);
    return checkup.worst;
}

json_t *check_finding_json(const struct check_finding *finding)
{
    static const char *const names[] = {
        [CHECK_OK] = "ok",
        [CHECK_WARNING] = "warning",
        [CHECK_UNREACHABLE] = "unreachable",
        [CHECK_ERROR] = "error",
    };
    json_t *json = json_object();
    put_text(json, "part", finding->part);
    put_text(json, "result", names[finding->result]);
    put_text(json, "detail", finding->detail);
    return json;
}
