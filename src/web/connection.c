#include "connection.h"

#include <netdb.h>
#include <sys/socket.h>

#define MOST_BODY_BYTES_IN_HAND ((size_t)8 << 20)
/* A body this small, such as a STOP, is taken however much is in hand. */
#define SMALL_BODY_BYTES ((size_t)8 << 10)
/* Closing a socket with unread data resets it, and the client may lose the reply. So the body of
 * a refused request is read and thrown away, up to this size. */
#define MOST_BYTES_DISCARDED ((size_t)2 << 20)

struct connection {
    struct task task; /* first, so that a task is its connection */
    struct clients *clients;
    struct MHD_Connection *link;
    GList place;       /* in `waiting`; its data is NULL while it is not there */
    bool is_uploading; /* a body has begun and not ended */
    size_t discarded;
};

void clients_init(struct clients *clients, const struct face *face, struct hosting *hosting,
                  unsigned most)
{
    *clients = (struct clients){
        .face = face, .hosting = hosting, .most = most, .has_returned = latch_new()};
    pthread_mutex_init(&clients->lock, NULL);
}

void clients_clear(struct clients *clients)
{
    pthread_mutex_destroy(&clients->lock);
    latch_free(clients->has_returned);
}

static void start_waiting(struct connection *connection)
{
    connection->place.data = connection;
    g_queue_push_tail_link(&connection->clients->waiting, &connection->place);
}

static void stop_waiting(struct connection *connection)
{
    if (g_steal_pointer(&connection->place.data))
        g_queue_unlink(&connection->clients->waiting, &connection->place);
}

static void note_progress(struct connection *connection)
{
    stop_waiting(connection);
    start_waiting(connection);
}

/* At the limit the longest wait ends, so that idle connections cannot lock a provider out. */
static void make_room(struct clients *clients)
{
    if (clients->waiting.length + clients->in_lanes <= clients->most)
        return;
    struct connection *oldest = g_queue_peek_head(&clients->waiting);
    stop_waiting(oldest);
    shutdown(MHD_get_connection_info(oldest->link, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
             SHUT_RDWR);
}

static void hand_back(struct task *task)
{
    struct connection *connection = (struct connection *)task;
    struct clients *clients = connection->clients;
    pthread_mutex_lock(&clients->lock);
    g_queue_push_tail(&clients->returned, connection);
    latch_set(clients->has_returned);
    pthread_mutex_unlock(&clients->lock);
}

void clients_resume(struct clients *clients)
{
    pthread_mutex_lock(&clients->lock);
    latch_clear(clients->has_returned);
    for (struct connection *connection; (connection = g_queue_pop_head(&clients->returned));) {
        clients->in_lanes--;
        start_waiting(connection);
        MHD_resume_connection(connection->link);
    }
    pthread_mutex_unlock(&clients->lock);
}

static void end_exchange(struct connection *connection)
{
    if (connection->task.exchange)
        connection->clients->body_bytes -= connection->task.exchange->body->len;
    g_clear_pointer(&connection->task.exchange, exchange_free);
    connection->is_uploading = false;
    connection->discarded = 0;
}

void connection_on_change(void *context, struct MHD_Connection *link, void **state,
                          enum MHD_ConnectionNotificationCode change)
{
    struct connection *connection = *state;
    if (change == MHD_CONNECTION_NOTIFY_CLOSED) {
        stop_waiting(connection);
        end_exchange(connection);
        g_free(connection);
        return;
    }
    struct clients *clients = context;
    *state = connection = g_new(struct connection, 1);
    *connection =
        (struct connection){.task = {.most_waiting = clients->most, .hand_back = hand_back},
                            .clients = clients,
                            .link = link};
    start_waiting(connection);
    make_room(clients);
}

void *connection_on_target(void *context G_GNUC_UNUSED, const char *target,
                           struct MHD_Connection *link)
{
    struct connection *connection =
        MHD_get_connection_info(link, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    end_exchange(connection);
    connection->task.exchange = exchange_new(target ? target : "");
    return connection;
}

void connection_on_completed(void *context G_GNUC_UNUSED, struct MHD_Connection *link G_GNUC_UNUSED,
                             void **state, enum MHD_RequestTerminationCode cause G_GNUC_UNUSED)
{
    struct connection *connection = *state;
    if (!connection)
        return;
    end_exchange(connection);
    note_progress(connection);
}

static enum MHD_Result copy_header(void *exchange, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                   const char *name, const char *value)
{
    exchange_add_request_header(exchange, name, value ? value : "");
    return MHD_YES;
}

static char *client_address(struct MHD_Connection *link)
{
    char host[NI_MAXHOST] = "";
    getnameinfo(MHD_get_connection_info(link, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
                sizeof(struct sockaddr_in6), host, sizeof host, NULL, 0, NI_NUMERICHOST);
    return g_strdup(host);
}

static void refuse_size(struct exchange *exchange)
{
    exchange_refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE, "the body is over %zu bytes",
                    exchange->most_bytes);
}

/* Returns whether the body should be read. */
static bool admit(struct connection *connection, const char *method)
{
    const struct clients *clients = connection->clients;
    struct exchange *exchange = connection->task.exchange;
    exchange->hosting = clients->hosting;
    exchange->config = hosting_take_config(exchange->hosting);
    exchange->method = g_str_equal(method, "HEAD") ? "GET" : method;
    exchange->client = client_address(connection->link);
    MHD_get_connection_values(connection->link, MHD_HEADER_KIND, copy_header, exchange);
    if (clients->is_closing)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "this port is closing");
    else if (!exchange->path)
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "the path must start with a slash");
    else
        clients->face->admit(exchange);

    const char *announced = exchange_header(exchange, "content-length");
    uint64_t length = announced ? g_ascii_strtoull(announced, NULL, 10) : 0;
    if (!exchange->status && length > exchange->most_bytes) {
        refuse_size(exchange);
        return false;
    }
    return !exchange->status ||
           (length <= MOST_BYTES_DISCARDED && !exchange_header(exchange, "expect"));
}

/* The client gets the refusal once it has sent the rest. */
static void drop_upload(struct connection *connection)
{
    struct exchange *exchange = connection->task.exchange;
    if (!exchange->status)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "too much data is waiting");
    connection->clients->body_bytes -= exchange->body->len;
    g_string_free(exchange->body, true);
    exchange->body = g_string_new(NULL);
}

/* The uploads that have been silent longest give way, so that stalled ones lock nobody out. The
 * one that needs the room is the last in line. */
static void make_room_for_upload(struct connection *uploader, size_t size)
{
    struct clients *clients = uploader->clients;
    for (const GList *link = clients->waiting.head;
         link && clients->body_bytes + size > MOST_BODY_BYTES_IN_HAND; link = link->next) {
        struct connection *connection = link->data;
        if (connection == uploader ||
            (connection->is_uploading && connection->task.exchange->body->len > SMALL_BODY_BYTES))
            drop_upload(connection);
    }
}

/* Returns whether the connection may go on. */
static bool take_upload(struct connection *connection, const char *upload, size_t size)
{
    struct clients *clients = connection->clients;
    struct exchange *exchange = connection->task.exchange;
    connection->is_uploading = true;
    if (!exchange->status && exchange->body->len + size > exchange->most_bytes)
        refuse_size(exchange);
    if (!exchange->status)
        note_progress(connection);
    if (!exchange->status && exchange->body->len + size > SMALL_BODY_BYTES)
        make_room_for_upload(connection, size);
    if (exchange->status)
        return (connection->discarded += size) <= MOST_BYTES_DISCARDED;
    g_string_append_len(exchange->body, upload, (gssize)size);
    clients->body_bytes += size;
    return true;
}

/* A path can hold a secret, so none is logged. */
static void log_refusal(struct clients *clients, const struct exchange *exchange)
{
    unsigned status = exchange->status;
    bool is_everyday = status == MHD_HTTP_BAD_REQUEST || status == MHD_HTTP_NOT_FOUND ||
                       status == MHD_HTTP_CONFLICT;
    if (!exchange->refusal || (is_everyday && !clients->face->logs_every_refusal))
        return;
    if (clock_now() < clients->refusal_logged_at + SECOND) {
        clients->refusals_omitted++;
        return;
    }
    LOG(LEVEL_WARN, "request", TEXT("port", clients->face->name), TEXT("client", exchange->client),
        NUMBER("status", status), TEXT("reason", exchange->refusal),
        NUMBER("omitted", clients->refusals_omitted));
    clients->refusal_logged_at = clock_now();
    clients->refusals_omitted = 0;
}

static enum MHD_Result send_reply(struct connection *connection)
{
    const struct exchange *exchange = connection->task.exchange;
    log_refusal(connection->clients, exchange);
    struct MHD_Response *response = MHD_create_response_from_buffer(
        exchange->reply->len, exchange->reply->str, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    const GPtrArray *headers = exchange->reply_headers;
    for (unsigned i = 0; i < headers->len; i += 2)
        MHD_add_response_header(response, headers->pdata[i], headers->pdata[i + 1]);
    if (!MHD_get_response_header(response, "Cache-Control"))
        MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    enum MHD_Result result = MHD_queue_response(connection->link, exchange->status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result advance(struct connection *connection)
{
    struct clients *clients = connection->clients;
    struct exchange *exchange = connection->task.exchange;
    connection->is_uploading = false;
    while (!exchange->status && exchange->lane == LANE_NONE)
        exchange->step(exchange);
    if (exchange->status || !workers_submit(hosting_workers(clients->hosting), &connection->task))
        return send_reply(connection);
    stop_waiting(connection);
    clients->in_lanes++;
    MHD_suspend_connection(connection->link);
    return MHD_YES;
}

/* Called for the head, for each piece of the body, at its end, and after each lane's step. */
enum MHD_Result connection_on_request(void *context G_GNUC_UNUSED,
                                      struct MHD_Connection *link G_GNUC_UNUSED,
                                      const char *path G_GNUC_UNUSED, const char *method,
                                      const char *version G_GNUC_UNUSED, const char *upload,
                                      size_t *upload_size, void **state)
{
    struct connection *connection = *state;
    if (!connection->task.exchange->method)
        return admit(connection, method) ? MHD_YES : send_reply(connection);
    size_t size = *upload_size;
    if (size == 0)
        return advance(connection);
    *upload_size = 0;
    return take_upload(connection, upload, size) ? MHD_YES : MHD_NO;
}
