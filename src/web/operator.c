/* The operator's port. The probes touch no store, so they answer whatever is down outside. */
#include "alertd/core/meters.h"
#include "alertd/ops/status.h"
#include "api.h"
#include "console/console.h"
#include "faces.h"

static void answer_probe(struct exchange *exchange, bool is_well, const char *otherwise)
{
    exchange_reply_text(exchange, is_well ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE,
                        is_well ? "ok" : otherwise);
}

static void write_metrics(struct exchange *exchange)
{
    OWNED(status_report) status = status_take(exchange->ops);
    GString *out =
        exchange_reply(exchange, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8");
    status_metrics(exchange->ops, status, out);
    meters_write(out);
}

static void admit_staff(struct exchange *exchange)
{
    if (exchange->config->access_count == 0)
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND,
                        "the console and the API are off until the config has an [access] section");
    else if (g_strcmp0(exchange->path[0], "api") == 0)
        api_admit(exchange);
    else
        console_admit(exchange);
}

static void admit(struct exchange *exchange)
{
    bool is_health = exchange_is_at(exchange, "/healthz");
    bool is_readiness = exchange_is_at(exchange, "/readyz");
    if (!is_health && !is_readiness && !exchange_is_at(exchange, "/metrics"))
        admit_staff(exchange);
    else if (!exchange_is(exchange, "GET"))
        exchange_refuse_method(exchange, "GET");
    else if (is_health)
        answer_probe(exchange, hosting_is_alive(exchange->hosting), "a thread is stuck");
    else if (is_readiness)
        answer_probe(exchange, hosting_is_ready(exchange->hosting),
                     "waiting for the ledger, or stopping");
    else
        exchange_then(exchange, LANE_STATUS, write_metrics);
}

const struct face operator_face = {
    .name = "listen",
    .most_connections = 512,
    .most_head_bytes = (size_t)32 << 10,
    .admit = admit,
};
