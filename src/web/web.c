#include "alertd/web/web.h"

#include "alertd/core/meters.h"
#include "alertd/sender/report.h"
#include "faces.h"
#include "port.h"

#include <unistd.h>

struct port {
    const struct face *face;
    struct listener *listener; /* NULL while it is off */
    char *address;
    /* Between web_prepare() and web_apply(): */
    char *next_address;
    int next_fd; /* -1 unless it moves to a new address */
};

struct web {
    struct port ports[2];
    GPtrArray *closing; /* listeners that still answer their last requests */
    struct hosting *hosting;
    struct config *next_config;
};

struct web *web_new(void)
{
    struct web *web = g_new(struct web, 1);
    *web = (struct web){
        .ports = {{.face = &operator_face, .next_fd = -1}, {.face = &public_face, .next_fd = -1}},
        .closing = g_ptr_array_new_with_free_func((GDestroyNotify)listener_free),
        .hosting = hosting_new(),
    };
    return web;
}

void web_free(struct web *web)
{
    web_abandon(web);
    workers_stop(hosting_workers(web->hosting));
    for (size_t i = 0; i < G_N_ELEMENTS(web->ports); i++) {
        g_clear_pointer(&web->ports[i].listener, listener_free);
        g_free(web->ports[i].address);
    }
    g_ptr_array_unref(web->closing);
    hosting_free(web->hosting);
    g_free(web);
}

static bool prepare_port(struct port *port, const struct endpoint *endpoint, GError **error)
{
    port->next_address = endpoint->host ? port_name(endpoint) : NULL;
    if (!port->next_address || g_strcmp0(port->next_address, port->address) == 0)
        return true;
    port->next_fd = port_open(endpoint, error);
    if (port->next_fd < 0)
        g_prefix_error(error, "[http] %s: ", port->face->name);
    return port->next_fd >= 0;
}

bool web_prepare(struct web *web, struct config *config, GError **error)
{
    web->next_config = config_ref(config);
    if (prepare_port(&web->ports[0], &config->web.listen, error) &&
        prepare_port(&web->ports[1], &config->web.public_listen, error))
        return true;
    web_abandon(web);
    return false;
}

void web_abandon(struct web *web)
{
    for (struct port *port = web->ports; port < web->ports + G_N_ELEMENTS(web->ports); port++) {
        g_clear_pointer(&port->next_address, g_free);
        if (port->next_fd >= 0)
            close(port->next_fd);
        port->next_fd = -1;
    }
    g_clear_pointer(&web->next_config, config_free);
}

static void apply_port(struct web *web, struct port *port)
{
    if (port->listener && g_strcmp0(port->next_address, port->address) != 0) {
        listener_close(port->listener);
        g_ptr_array_add(web->closing, g_steal_pointer(&port->listener));
    }
    g_free(port->address);
    port->address = g_steal_pointer(&port->next_address);
    if (port->next_fd < 0)
        return;
    port->listener = listener_start(port->face, port->next_fd, web->hosting);
    port->next_fd = -1;
    LOG(LEVEL_INFO, "listen", TEXT("port", port->face->name), TEXT("address", port->address));
}

/* Prometheus sees no increase in a series that first appears with a count. */
static void start_meters(const char *channel)
{
    meters_announce(channel);
    for (enum status status = STATUS_SENT; status <= STATUS_WITHDRAWN; status++)
        meters_announce_send(channel, status_name(status));
    for (enum report_kind kind = REPORT_NONE + 1; kind <= REPORT_REPLY; kind++)
        meters_announce_feedback(channel, report_kind_name(kind));
}

void web_watch(struct web *web, struct engine *engine)
{
    hosting_watch(web->hosting, engine);
}

void web_apply(struct web *web, struct engine *engine)
{
    web_watch(web, engine);
    struct config *config = g_steal_pointer(&web->next_config);
    hosting_set_config(web->hosting, config);
    for (size_t i = 0; config->web.listen.host && i < config->channel_count; i++)
        start_meters(config->channels[i].name);
    for (unsigned i = web->closing->len; i-- > 0;)
        if (listener_has_ended(web->closing->pdata[i]))
            g_ptr_array_remove_index(web->closing, i);
    for (size_t i = 0; i < G_N_ELEMENTS(web->ports); i++)
        apply_port(web, &web->ports[i]);
}

void web_stop(struct web *web)
{
    hosting_stop(web->hosting);
}
