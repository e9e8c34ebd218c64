/* Only libpq's blocking call moves on to the next host after connect_timeout, and nothing
 * interrupts its name look-ups. So it runs as an errand. */
#include "dial.h"

#include "alertd/base/errand.h"
#include "query.h"

#include <string.h>

#define CANCEL_PATIENCE ((millis)500)

/* An unescaped @ or / in a password would move the rest of it into a host or database name,
 * which libpq's messages repeat. */
static bool has_stray_at_sign(const char *url)
{
    if (!g_str_has_prefix(url, "postgres://") && !g_str_has_prefix(url, "postgresql://"))
        return false;
    const char *authority = strstr(url, "//") + 2;
    const char *rest = authority + strcspn(authority, "@/");
    rest += *rest == '@';
    return rest[strcspn(rest, "@?")] == '@';
}

/* Without a host, as in postgresql://user:secret/billing, the port is the password. */
static bool has_odd_port(const PQconninfoOption *option)
{
    for (; option->keyword; option++)
        if (option->val && g_str_equal(option->keyword, "port"))
            return option->val[strspn(option->val, "0123456789, ")] != '\0';
    return false;
}

bool dial_check_url(const char *url, GError **error)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool is_read = options && !has_odd_port(options);
    PQconninfoFree(options);
    if (is_read && !has_stray_at_sign(url))
        return true;
    return error_set(error, ERROR_INVALID,
                     "libpq cannot read it; write postgresql://USER@HOST/DATABASE or KEY=VALUE "
                     "pairs, and percent-encode any @, / or %% in a password");
}

struct call {
    char *url, *password;
    bool must_be_primary;
    PGconn *link;
};

static void call_free(void *argument)
{
    struct call *call = argument;
    PQfinish(call->link);
    g_free(call->url);
    g_free(call->password);
    g_free(call);
}

static void run_connect(void *argument)
{
    struct call *call = argument;
    /* The URL overrides what stands before it. */
    const char *settings[][2] = {
        {"fallback_application_name", "alertd"},
        {"connect_timeout", "3"},
        {"keepalives_idle", "30"},
        {"keepalives_interval", "10"},
        {"keepalives_count", "3"},
        {"target_session_attrs", call->must_be_primary ? "primary" : NULL},
        {"dbname", call->url},
        {"password", call->password},
        {"client_encoding", "UTF8"},
    };
    const char *keys[G_N_ELEMENTS(settings) + 1] = {0};
    const char *values[G_N_ELEMENTS(settings) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        keys[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    call->link = PQconnectdbParams(keys, values, true);
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

PGconn *dial_postgres(const struct server *server, struct deadline deadline, GError **error)
{
    struct call *call = g_new0(struct call, 1);
    call->url = g_strdup(server->url);
    call->password = g_strdup(server->password);
    call->must_be_primary = server->must_be_primary;
    if (!errand_run("dial", run_connect, call_free, call, deadline, error)) {
        g_prefix_error(error, "cannot connect: ");
        return NULL;
    }

    PGconn *link = NULL;
    if (PQstatus(call->link) == CONNECTION_OK && PQsetnonblocking(call->link, true) == 0) {
        link = g_steal_pointer(&call->link);
        PQsetNoticeProcessor(link, ignore_notice, NULL);
    } else {
        query_lost(call->link, error);
    }
    call_free(call);
    return link;
}

static void run_cancel(void *cancel)
{
    char reason[256];
    PQcancel(cancel, reason, sizeof reason);
}

static void free_cancel(void *cancel)
{
    PQfreeCancel(cancel);
}

void dial_cancel(PGconn *link)
{
    PGcancel *cancel = PQgetCancel(link);
    struct deadline deadline = deadline_after(CANCEL_PATIENCE, NULL);
    if (errand_run("dial", run_cancel, free_cancel, cancel, deadline, NULL))
        free_cancel(cancel);
}
