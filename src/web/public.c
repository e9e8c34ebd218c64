/* The port that faces the internet: providers' reports and unsubscribing, and nothing else. */
#include "alertd/feedback/push.h"
#include "alertd/ops/ops.h"
#include "alertd/store/ledger_renames.h"
#include "faces.h"
#include "unsubscribe_page.h"

static const char *push_header(void *exchange, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return exchange_header(exchange, lower);
}

static void take_push(struct exchange *exchange)
{
    if (!ledger_follow_renames(exchange->ops->ledger, exchange->config, NULL)) {
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "alertd waits for the ledger");
        return;
    }
    struct push push = {
        .method = exchange->method,
        .target = exchange->target,
        .body = exchange->body->str,
        .length = exchange->body->len,
        .header = push_header,
        .request = exchange,
    };
    struct push_reply reply = feedback_take_push(exchange->config, exchange->ops->ledger, &push);
    g_string_append(exchange_reply(exchange, reply.status, reply.content_type), reply.body);
    g_free(reply.body);
}

static void admit(struct exchange *exchange)
{
    /* Behind a proxy all have one address, so the link or the channel tells callers apart. */
    exchange->caller = exchange->path[0] ? exchange->path[1] : NULL;
    if (g_strcmp0(exchange->path[0], "unsubscribe") == 0) {
        unsubscribe_page_admit(exchange);
    } else if (g_strcmp0(exchange->path[0], "feedback") != 0) {
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "there is nothing at this address");
    } else if (!feedback_knows(exchange->config, exchange->target)) {
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "no channel has this name and secret");
    } else {
        exchange->most_bytes = PUSH_MAX_BYTES;
        exchange_then(exchange, LANE_PUBLIC, take_push);
    }
}

const struct face public_face = {
    .name = "public_listen",
    .most_connections = WEB_MOST_CLIENTS,
    .most_head_bytes = (size_t)16 << 10,
    .logs_every_refusal = true,
    .admit = admit,
};
