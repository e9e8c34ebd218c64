#include "keys.h"

#include "alertd/config/opt_outs.h"
#include "values.h"

#define CONFIG(field) .offset = offsetof(struct config, field)
#define RULE(field) .offset = offsetof(struct rule, field)
#define DIGEST(field) .offset = offsetof(struct digest, field)
#define ROUTE(field) .offset = offsetof(struct route, field)
#define ACCESS(field) .offset = offsetof(struct access_token, field)
#define PART(part) .offset = offsetof(struct wording, parts[part])

#define DECADE (3650 * DAY)
#define BILLION 1000000000

static const struct key daemon_keys[] = {
    {"company", read_text, CONFIG(company), .traits = FREE_TEXT},
    {"log", read_log_destination, CONFIG(log.destination), .preset = "stderr"},
    {"log_format", read_keyword, CONFIG(log.format), "logfmt", WORDS("logfmt", "json")},
    {"log_level", read_keyword, CONFIG(log.level), "info", WORDS("debug", "info", "warn", "error")},
    {"log_addresses", read_either, CONFIG(log_full_addresses), "masked", WORDS("masked", "full")},
    {"stop_timeout", read_duration, CONFIG(stop_timeout), "10s", WITHIN(0, HOUR)},
    {"stall_after", read_duration, CONFIG(stall_after), "1m", WITHIN(SECOND, DAY)},
    {0},
};

static const struct key postgres_keys[] = {
    {"url", read_text, CONFIG(postgres.url), NEEDED(FROM_FILE, "postgresql://USER@HOST/DATABASE")},
    {"password", read_text, CONFIG(postgres.password), .traits = SECRET},
    {"schema", read_schema, CONFIG(postgres.schema), .preset = "alertd"},
    {"max_connections", read_number, CONFIG(postgres.max_connections),
     G_STRINGIFY(DEFAULT_CONNECTIONS), WITHIN(5, 1000)},
    {"keep_history", read_duration, CONFIG(postgres.keep_history), "90d", WITHIN(SECOND, DECADE)},
    {0},
};

static const struct key redis_keys[] = {
    {"url", read_redis_url, CONFIG(redis), "redis://localhost:6379/0", .traits = FROM_FILE},
    {"password", .traits = SECRET},
    {"ca_file", read_readable_path, CONFIG(redis.ca_file)},
    {"sentinels", read_sentinels, CONFIG(redis), .traits = MANY_LINES},
    {"master", read_word, CONFIG(redis.master)},
    {"prefix", read_word, CONFIG(redis.prefix), .preset = "alertd"},
    {0},
};

static const struct key events_keys[] = {
    {"list", read_word, CONFIG(events.list)},
    {"type_field", read_word, CONFIG(events.type_field), .preset = "type"},
    {"id_field", read_word, CONFIG(events.id_field), .preset = "id"},
    {"account_field", read_word, CONFIG(events.account_field), .preset = "account"},
    {0},
};

static const struct key web_keys[] = {
    {"listen", read_listen_address, CONFIG(web.listen)},
    {"public_listen", read_listen_address, CONFIG(web.public_listen)},
    {"public_url", read_base_url, CONFIG(web.public_url)},
    {0},
};

static const struct key rule_keys[] = {
    {"query", read_text, RULE(query),
     NEEDED(LONG_TEXT, "SELECT id, email, balance, threshold FROM accounts")},
    {"kind", read_keyword, RULE(policy.kind), "balance", WORDS("balance", "quota", "expiry")},
    {"query_timeout", read_duration, RULE(query_timeout), "5m", WITHIN(1, DAY)},
    {"source", read_text, RULE(source), .traits = FROM_FILE},
    {"interval", read_duration, RULE(interval), "10m", WITHIN(SECOND, DECADE)},
    {"cooldown", read_duration, RULE(policy.cooldown), "48h", OR_NEVER, WITHIN(SECOND, DECADE)},
    {"when", read_keyword, RULE(policy.when), "below", WORDS("below", "above")},
    {"channels", .traits = MANY_LINES},
    {"levels", .traits = MANY_LINES, WITHIN(0, DECADE)},
    {"level.*", .read = read_measure},
    {"rearm", read_margin, RULE(policy.rearm), .traits = OR_NONE},
    {"reminders", read_reminders, RULE(policy.most_alerts), "unlimited", WITHIN(0, 1000)},
    {"rearm_after", read_duration, RULE(policy.rearm_after), "1h", WITHIN(0, DECADE)},
    {"delay.*", read_duration, WITHIN(0, DECADE)},
    {"brake", read_number, RULE(brake), .traits = OR_NONE, WITHIN(1, BILLION)},
    {"listen", read_identifier, RULE(listen)},
    {"customer_column", read_identifier, RULE(customer_column)},
    {"escalate.*", .read = read_channel},
    {"warn_before", read_duration, RULE(warn_before), .traits = OR_NONE,
     WITHIN(10 * SECOND, DECADE)},
    {"history", read_text, RULE(history), .traits = LONG_TEXT},
    {"template", .read = NULL},
    {"was", .read = NULL},
    {"topic", read_name, RULE(topic), .preset = TOPIC_ALERTS},
    {"brand_column", read_column, RULE(brand_column)},
    {0},
};

static const struct key digest_keys[] = {
    {"rule", read_rule, DIGEST(rule), NEEDED(0, "NAME")},
    {"at", read_time_of_day, DIGEST(at), NEEDED(0, "09:00")},
    {"days", read_weekdays, DIGEST(days), .preset = "mon-sun"},
    {"timezone", read_timezone, DIGEST(timezone)},
    {"group_by", read_column, DIGEST(group_by)},
    {"notify", NEEDED(MANY_LINES, "CHANNEL")},
    {"topic", read_name, DIGEST(topic)},
    {"limit", read_number, DIGEST(limit), "50", WITHIN(1, 1000)},
    {"template", .read = NULL},
    {"was", .read = NULL},
    {0},
};

static const struct key route_keys[] = {
    {"on", read_words, ROUTE(on), NEEDED(MANY_LINES, "payment.received")},
    {"require", read_words, ROUTE(require), .traits = MANY_LINES},
    {"if", read_comparison, ROUTE(condition)},
    {"accounts", read_rule, ROUTE(accounts)},
    {"recheck", read_rule, ROUTE(recheck)},
    {"notify", .traits = MANY_LINES},
    {"cooldown", read_duration, ROUTE(cooldown), .traits = OR_NEVER | OR_NONE, WITHIN(0, DECADE)},
    {"template", .read = NULL},
    {"was", .read = NULL},
    {"topic", read_name, ROUTE(topic)},
    {"brand_column", read_column, ROUTE(brand_column)},
    {0},
};

static const struct key template_keys[] = {
    {"subject", read_template, PART(PART_SUBJECT), .traits = LONG_TEXT},
    {"text", read_template, PART(PART_TEXT), .traits = LONG_TEXT},
    {"html", read_template, PART(PART_HTML), .traits = LONG_TEXT},
    {"sms", read_template, PART(PART_SMS), .traits = LONG_TEXT},
    {"chat", read_template, PART(PART_CHAT), .traits = LONG_TEXT},
    {"row", read_template, PART(PART_ROW), .traits = LONG_TEXT},
    {"*.template_id", .read = read_word},
    {"*.params", read_template, .traits = LONG_TEXT},
    {0},
};

static const struct key access_keys[] = {
    {"token", read_token, ACCESS(token), NEEDED(SECRET, "TOKEN")},
    {"role", read_either, ACCESS(may_act), "read", WORDS("read", "act")},
    {0},
};

static const struct key channel_keys[] = {
    {"type", read_type, CHANNEL(descriptor), NEEDED(0, "smtp")},
    {"enabled", read_column, CHANNEL(enabled_column)},
    {"workers", read_number, CHANNEL(workers), "4", WITHIN(1, 256)},
    {"timeout", read_duration, CHANNEL(timeout), "30s", WITHIN(1, HOUR)},
    {"retries", read_number, CHANNEL(retry.retries), "3", WITHIN(0, 100)},
    {"retry_delay", read_duration, CHANNEL(retry.retry_delay), "1s", WITHIN(0, DAY)},
    {"retry_every", read_duration, CHANNEL(retry.retry_every), "5m", WITHIN(1, DECADE)},
    {"give_up_after", read_duration, CHANNEL(retry.give_up_after), "24h", OR_NEVER,
     WITHIN(0, DECADE)},
    {"on_unknown", read_keyword, CHANNEL(retry.on_unknown), "resend", WORDS("resend", "skip")},
    {"rate", read_rate, CHANNEL(rate), .traits = OR_NONE, WITHIN(1, BILLION)},
    {"daily_limit", read_number, CHANNEL(daily_limit), .traits = OR_NONE, WITHIN(1, BILLION)},
    {"fallback", read_channel, CHANNEL(fallback)},
    {"quiet_hours", read_quiet_hours, CHANNEL(quiet_hours), .traits = OR_NONE},
    {"timezone", read_timezone, CHANNEL(timezone)},
    {"price", read_price, CHANNEL(price)},
    {"keep_text", read_switch, CHANNEL(keep_text), .preset = "no"},
    {"unsubscribe", read_switch, CHANNEL(feedback.unsubscribe), .preset = "no"},
    {"was", .read = NULL},
    {0},
};

const struct section_kind section_kinds[KIND_COUNT] = {
    [KIND_DAEMON] = {"daemon", daemon_keys},
    [KIND_POSTGRES] = {"postgres", postgres_keys},
    [KIND_REDIS] = {"redis", redis_keys},
    [KIND_EVENTS] = {"events", events_keys},
    [KIND_WEB] = {"http", web_keys},
    [KIND_RULE] = {"rule", rule_keys},
    [KIND_DIGEST] = {"digest", digest_keys},
    [KIND_ROUTE] = {"route", route_keys},
    [KIND_TEMPLATE] = {"template", template_keys},
    [KIND_ACCESS] = {"access", access_keys},
    [KIND_CHANNEL] = {"channel", channel_keys},
};
