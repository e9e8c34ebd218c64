#include "alertd/web/web.h"

#include "alertd/core/meters.h"
#include "alertd/sender/report.h"
#include "faces.h"
#include "guard.h"
#include "port.h"

#include <pthread.h>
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
    struct hosting hosting;
    struct guard *guard;
    struct config *next_config;

    pthread_mutex_t lock; /* the listeners read these: */
    struct config *config;
    struct engine *engine;
    struct link_key link_key; /* the last that an engine had: the next one needs a moment */
    bool has_link_key;
    bool is_stopping;
};

static struct config *take_config(struct web *web)
{
    pthread_mutex_lock(&web->lock);
    struct config *config = config_ref(web->config);
    pthread_mutex_unlock(&web->lock);
    return config;
}

struct web *web_new(void)
{
    struct web *web = g_new(struct web, 1);
    *web = (struct web){
        .ports = {{.face = &operator_face, .next_fd = -1}, {.face = &public_face, .next_fd = -1}},
        .closing = g_ptr_array_new_with_free_func((GDestroyNotify)listener_free),
        .hosting = {.web = web, .workers = workers_new(), .take_config = take_config},
    };
    web->guard = guard_new(web->hosting.workers);
    pthread_mutex_init(&web->lock, NULL);
    return web;
}

void web_free(struct web *web)
{
    web_abandon(web);
    workers_stop(web->hosting.workers);
    for (size_t i = 0; i < G_N_ELEMENTS(web->ports); i++) {
        g_clear_pointer(&web->ports[i].listener, listener_free);
        g_free(web->ports[i].address);
    }
    g_ptr_array_unref(web->closing);
    guard_free(web->guard);
    workers_free(web->hosting.workers);
    g_clear_pointer(&web->config, config_free);
    pthread_mutex_destroy(&web->lock);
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
    port->listener = listener_start(port->face, port->next_fd, &web->hosting);
    port->next_fd = -1;
    LOG(LEVEL_INFO, "listen", TEXT("port", port->face->name), TEXT("address", port->address));
}

/* Under the lock. */
static void copy_link_key(struct web *web)
{
    const struct link_key *key = web->engine ? engine_link_key(web->engine) : NULL;
    if (key)
        web->link_key = *key;
    web->has_link_key |= key != NULL;
}

bool web_link_key(struct web *web, struct link_key *key)
{
    pthread_mutex_lock(&web->lock);
    copy_link_key(web);
    *key = web->link_key;
    bool has_key = web->has_link_key;
    pthread_mutex_unlock(&web->lock);
    return has_key;
}

void web_watch(struct web *web, struct engine *engine)
{
    pthread_mutex_lock(&web->lock);
    copy_link_key(web);
    web->engine = engine;
    pthread_mutex_unlock(&web->lock);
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

void web_apply(struct web *web, struct engine *engine)
{
    web_watch(web, engine);
    struct config *last = web->config;
    pthread_mutex_lock(&web->lock);
    web->config = g_steal_pointer(&web->next_config);
    pthread_mutex_unlock(&web->lock);
    g_clear_pointer(&last, config_free);

    for (size_t i = 0; web->config->web.listen.host && i < web->config->channel_count; i++)
        start_meters(web->config->channels[i].name);
    for (unsigned i = web->closing->len; i-- > 0;)
        if (listener_has_ended(web->closing->pdata[i]))
            g_ptr_array_remove_index(web->closing, i);
    for (size_t i = 0; i < G_N_ELEMENTS(web->ports); i++)
        apply_port(web, &web->ports[i]);
}

void web_stop(struct web *web)
{
    pthread_mutex_lock(&web->lock);
    web->is_stopping = true;
    pthread_mutex_unlock(&web->lock);
}

struct guard *web_guard(struct web *web)
{
    return web->guard;
}

bool web_is_alive(struct web *web)
{
    pthread_mutex_lock(&web->lock);
    bool is_alive = engine_makes_progress(web->engine);
    pthread_mutex_unlock(&web->lock);
    return is_alive;
}

bool web_is_ready(struct web *web)
{
    pthread_mutex_lock(&web->lock);
    bool is_ready = !web->is_stopping && engine_has_begun(web->engine);
    pthread_mutex_unlock(&web->lock);
    return is_ready;
}
