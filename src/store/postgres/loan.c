#include "loan.h"

#include "alertd/base/outage.h"
#include "alertd/base/thread.h"
#include "alertd/store/connections.h"

#include <poll.h>

#define IDLE_LIFE (10 * SECOND)
/* How soon a thread that waits notices shutdown. */
#define STOP_CHECK ((millis)100)
/* A wait this long is an outage, which ends once there has been none for as long again. */
#define LONG_WAIT (3 * SECOND)
#define PEER "connection_pool"

/* A server that was ever asked for. */
struct host {
    struct server server; /* owns its text */
    /* While connecting fails, one loan at a time tries, or a silent server would take them all. */
    char *failure;
    const struct loan *prober;
};

struct idle {
    PGconn *link;
    const struct host *host;
    instant since;
};

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_QUOTA,
    OBSTACLE_HOST,
    OBSTACLE_CAP
};

struct waiter {
    struct loan *loan;
    struct host *host;
    bool is_favoured;
    enum obstacle obstacle;
    pthread_cond_t served;
};

static struct {
    pthread_mutex_t lock;
    unsigned cap;
    unsigned lent, lent_for[USE_COUNT];
    GQueue waiters[USE_COUNT];
    GQueue idle; /* the newest first */
    GQueue hosts;
    instant long_wait_at; /* when one was last reported, or 0 */
} pool = {PTHREAD_MUTEX_INITIALIZER, .cap = DEFAULT_CONNECTIONS};

static _Thread_local bool is_favoured;

/* What the ledger's reserve leaves for all other uses. */
static unsigned unreserved(unsigned cap)
{
    return cap - MIN(cap / 4, 4);
}

static unsigned share_of(enum use use)
{
    unsigned rest = unreserved(pool.cap);
    if (use == USE_SLOW)
        return MAX((rest - MIN(pool.lent_for[USE_LISTEN], rest)) / 2, 1);
    return use == USE_REQUEST ? pool.cap / 4 : pool.cap;
}

static enum obstacle obstacle_to(const struct waiter *waiter)
{
    const struct loan *loan = waiter->loan;
    const struct host *host = waiter->host;
    bool is_ledger = loan->use == USE_LEDGER;
    if (loan->quota && loan->quota->held >= loan->quota->most + waiter->is_favoured)
        return OBSTACLE_QUOTA;
    if (!is_ledger && host->failure && host->prober)
        return OBSTACLE_HOST;
    bool has_room = pool.lent < pool.cap && pool.lent_for[loan->use] < share_of(loan->use) &&
                    (is_ledger || pool.lent - pool.lent_for[USE_LEDGER] < unreserved(pool.cap));
    return has_room ? OBSTACLE_NONE : OBSTACLE_CAP;
}

static void serve(struct waiter *waiter)
{
    struct loan *loan = waiter->loan;
    loan->host = waiter->host;
    pool.lent++;
    pool.lent_for[loan->use]++;
    if (loan->quota)
        loan->quota->held++;
    if (loan->host->failure && loan->use != USE_LEDGER)
        loan->host->prober = loan;
    g_queue_remove(&pool.waiters[loan->use], waiter);
    pthread_cond_signal(&waiter->served);
}

/* After any change. */
static void serve_waiters(void)
{
    for (enum use use = 0; use < USE_COUNT; use++) {
        for (GList *at = pool.waiters[use].head, *next; at; at = next) {
            struct waiter *waiter = at->data;
            next = at->next;
            waiter->obstacle = obstacle_to(waiter);
            if (waiter->obstacle == OBSTACLE_NONE)
                serve(waiter);
        }
    }
}

static PGconn *remove_idle(GList *at)
{
    g_autofree struct idle *idle = at->data;
    g_queue_delete_link(&pool.idle, at);
    return idle->link;
}

/* NULL if it has none. */
static PGconn *take_idle(const struct host *host)
{
    for (GList *at = pool.idle.head; at; at = at->next)
        if (((struct idle *)at->data)->host == host)
            return remove_idle(at);
    return NULL;
}

/* The heartbeat's loans call this each second, so no thread is needed for it. */
static void tidy(instant now)
{
    const struct idle *oldest;
    while ((oldest = g_queue_peek_tail(&pool.idle)) &&
           (pool.lent + pool.idle.length > pool.cap || now >= oldest->since + IDLE_LIFE))
        PQfinish(remove_idle(pool.idle.tail));
    if (pool.long_wait_at && now >= pool.long_wait_at + LONG_WAIT) {
        pool.long_wait_at = 0;
        outage_end(PEER, NULL);
    }
}

static struct host *host_of(const struct server *server)
{
    for (GList *at = pool.hosts.head; at; at = at->next) {
        const struct server *known = &((struct host *)at->data)->server;
        if (g_str_equal(known->url, server->url) &&
            g_strcmp0(known->password, server->password) == 0 &&
            known->must_be_primary == server->must_be_primary)
            return at->data;
    }
    struct host *host = g_new0(struct host, 1);
    host->server =
        (struct server){g_strdup(server->url), g_strdup(server->password), server->must_be_primary};
    g_queue_push_tail(&pool.hosts, host);
    return host;
}

static char *describe_wait(const struct waiter *waiter)
{
    if (waiter->obstacle == OBSTACLE_QUOTA)
        return g_strdup("earlier queries have not ended");
    if (waiter->obstacle == OBSTACLE_HOST)
        return g_strdup(waiter->host->failure);
    return g_strdup_printf("no connection is to spare under max_connections = %u, of which slow or "
                           "stuck queries hold %u",
                           pool.cap, pool.lent_for[USE_SLOW]);
}

static void report_long_wait(const struct waiter *waiter, instant now)
{
    if (pool.long_wait_at && now < pool.long_wait_at + SECOND)
        return;
    pool.long_wait_at = now;
    g_autofree char *reason = describe_wait(waiter);
    outage_report(PEER, NULL, reason, "some queries wait");
}

static void enqueue(struct waiter *waiter)
{
    GQueue *queue = &pool.waiters[waiter->loan->use];
    GList *next = waiter->is_favoured ? queue->head : NULL;
    while (next && ((struct waiter *)next->data)->is_favoured)
        next = next->next;
    g_queue_insert_before(queue, next, waiter);
}

bool loan_await(struct loan *loan, struct deadline deadline, GError **error)
{
    if (!deadline_check(deadline, error))
        return false;
    pthread_mutex_lock(&pool.lock);
    struct waiter waiter = {loan, host_of(&loan->server),
                            .is_favoured = is_favoured && loan->use == USE_LEDGER};
    condition_init(&waiter.served);
    enqueue(&waiter);
    serve_waiters();
    for (instant since = clock_now(); !loan->host && deadline_check(deadline, error);) {
        instant now = clock_now();
        if (waiter.obstacle != OBSTACLE_CAP)
            since = now;
        else if (now >= since + LONG_WAIT)
            report_long_wait(&waiter, now);
        condition_wait(&waiter.served, &pool.lock, now + STOP_CHECK);
    }
    if (!loan->host) {
        g_queue_remove(&pool.waiters[loan->use], &waiter);
        g_autofree char *reason = describe_wait(&waiter);
        g_prefix_error(error, "%s: ", reason);
    }
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_destroy(&waiter.served);
    return loan->host != NULL;
}

/* With the lock, once its connection is closed or idle. */
static void give_back(struct loan *loan)
{
    pool.lent--;
    pool.lent_for[loan->use]--;
    if (loan->quota)
        loan->quota->held--;
    loan->host = NULL;
    tidy(clock_now());
    serve_waiters();
}

/* A server writes to an idle client only to end the session. */
static bool was_hung_up(PGconn *link)
{
    return poll(&(struct pollfd){.fd = PQsocket(link), .events = POLLIN}, 1, 0) != 0;
}

bool loan_connect(struct loan *loan, struct deadline deadline, GError **error)
{
    struct host *host = loan->host;
    pthread_mutex_lock(&pool.lock);
    loan->link = take_idle(host);
    tidy(clock_now());
    bool is_probing = host->prober == loan;
    pthread_mutex_unlock(&pool.lock);
    if (loan->link && was_hung_up(loan->link))
        g_clear_pointer(&loan->link, PQfinish);
    if (loan->link && !is_probing)
        return true;

    GError *failure = NULL;
    if (!loan->link)
        loan->link = dial_postgres(&host->server, deadline, &failure);
    pthread_mutex_lock(&pool.lock);
    g_free(host->failure);
    host->failure = failure ? g_strdup(failure->message) : NULL;
    if (is_probing)
        host->prober = NULL;
    if (failure)
        give_back(loan);
    else
        serve_waiters();
    pthread_mutex_unlock(&pool.lock);
    if (failure)
        g_propagate_error(error, failure);
    return loan->link != NULL;
}

bool loan_begin(struct loan *loan, struct deadline deadline, GError **error)
{
    return loan_await(loan, deadline, error) && loan_connect(loan, deadline, error);
}

static bool is_kept_waiting(enum use use)
{
    for (GList *at = pool.waiters[use].head; at; at = at->next)
        if (((struct waiter *)at->data)->obstacle == OBSTACLE_CAP)
            return true;
    return false;
}

bool loan_prolong(struct loan *loan, bool is_blocked)
{
    pthread_mutex_lock(&pool.lock);
    if (loan->use != USE_SLOW && pool.lent_for[USE_SLOW] < share_of(USE_SLOW)) {
        pool.lent_for[loan->use]--;
        pool.lent_for[loan->use = USE_SLOW]++;
    }
    bool must_yield = false;
    for (enum use use = 0; use < USE_COUNT; use++)
        if (loan->use == USE_SLOW ? is_blocked : use != USE_SLOW)
            must_yield |= is_kept_waiting(use);
    pthread_mutex_unlock(&pool.lock);
    return !must_yield;
}

void loan_end(struct loan *loan, bool is_sound)
{
    if (!is_sound || PQtransactionStatus(loan->link) != PQTRANS_IDLE)
        g_clear_pointer(&loan->link, PQfinish);
    pthread_mutex_lock(&pool.lock);
    for (PGconn *other; !is_sound && (other = take_idle(loan->host));)
        PQfinish(other);
    struct idle idle = {g_steal_pointer(&loan->link), loan->host, clock_now()};
    if (idle.link)
        g_queue_push_head(&pool.idle, g_memdup2(&idle, sizeof idle));
    give_back(loan);
    pthread_mutex_unlock(&pool.lock);
}

void loan_close(struct loan *loan)
{
    if (PQtransactionStatus(loan->link) == PQTRANS_ACTIVE)
        dial_cancel(loan->link);
    g_clear_pointer(&loan->link, PQfinish);
    if (loan->host)
        loan_end(loan, true);
}

bool connections_suffice(const struct config *config, GError **error)
{
    g_autoptr(GHashTable) servers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const struct rule *rule = config->rules; rule < config->rules + config->rule_count; rule++)
        if (rule->listen)
            g_hash_table_add(servers, g_strdup(rule->source ? rule->source : ""));
    /* One for slow queries, and one for the rest. */
    unsigned listening = g_hash_table_size(servers);
    unsigned needed = config->postgres.max_connections;
    while (unreserved(needed) < listening + 2)
        needed++;
    return needed == config->postgres.max_connections ||
           error_set(error, ERROR_INVALID,
                     "[postgres] max_connections is too low, as listen holds a connection to each "
                     "of %u databases; write %u or more",
                     listening, needed);
}

void connections_set_cap(unsigned cap)
{
    pthread_mutex_lock(&pool.lock);
    pool.cap = cap;
    serve_waiters();
    pthread_mutex_unlock(&pool.lock);
}

void connections_favour_thread(void)
{
    is_favoured = true;
}

void connections_close(void)
{
    pthread_mutex_lock(&pool.lock);
    while (pool.idle.head)
        PQfinish(remove_idle(pool.idle.head));
    pthread_mutex_unlock(&pool.lock);
}
