#include "daemon.h"

#include "alertd/engine/engine.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sysexits.h>
#include <unistd.h>

#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#endif

/* How often the main thread looks around when systemd's watchdog does not ask for more. */
#define TICK (5 * SECOND)
/* A reload that waited longer for the old ledger could alarm systemd's watchdog. */
#define LONGEST_HANDOVER (30 * SECOND)
/* What an exit may take beyond stop_timeout. */
#define EXIT_MARGIN (10 * SECOND)

/* One config and the engine that runs it. */
struct generation {
    struct config *config;
    struct engine *engine;
};

struct daemon {
    const char *path;
    enum engine_mode mode;
    struct generation *current;
    GPtrArray *retired; /* generations that are finishing their sends */
    int signals;
    millis watchdog_every; /* 0 for none */
};

static void notify_systemd(const char *state)
{
#ifdef HAVE_SYSTEMD
    sd_notify(false, state);
#else
    (void)state;
#endif
}

static millis watchdog_interval(void)
{
    uint64_t microseconds = 0;
#ifdef HAVE_SYSTEMD
    sd_watchdog_enabled(false, &microseconds);
#endif
    return (millis)(microseconds / 1000 / 3);
}

static void generation_free(struct generation *generation)
{
    g_clear_pointer(&generation->engine, engine_free);
    g_clear_pointer(&generation->config, config_free);
    g_free(generation);
}

static struct generation *generation_load(const char *path, GError **error)
{
    struct generation *generation = g_new0(struct generation, 1);
    if ((generation->config = config_load(path, error)) &&
        (generation->engine = engine_new(generation->config, error)))
        return generation;
    generation_free(generation);
    return NULL;
}

static bool has_same_ledger(const struct config *left, const struct config *right)
{
    return g_strcmp0(left->postgres.url, right->postgres.url) == 0 &&
           g_strcmp0(left->postgres.password, right->postgres.password) == 0 &&
           g_strcmp0(left->postgres.schema, right->postgres.schema) == 0;
}

static void refuse_reload(const struct daemon *daemon, const GError *error)
{
    /* logrotate sends the same signal, and its file must be let go of whatever the config says. */
    log_open(&daemon->current->config->log, NULL);
    g_auto(GStrv) problems = g_strsplit(error->message, "\n", -1);
    for (char **problem = problems; *problem; problem++)
        if (**problem)
            LOG(LEVEL_ERROR, "reload", TEXT("status", "refused"), TEXT("reason", *problem));
}

static void stop_engines(const struct daemon *daemon, millis patience)
{
    instant deadline = clock_now() + patience;
    engine_stop(daemon->current->engine, deadline);
    for (guint i = 0; i < daemon->retired->len; i++)
        engine_stop(((struct generation *)daemon->retired->pdata[i])->engine, deadline);
}

static void hand_over(struct daemon *daemon, struct generation *next)
{
    struct generation *last = daemon->current;
    /* A server that was left behind may never take the outcomes that are kept for it. */
    if (!has_same_ledger(next->config, last->config))
        stop_engines(daemon, MIN(last->config->stop_timeout, LONGEST_HANDOVER));
    engine_retire(last->engine);
    g_ptr_array_add(daemon->retired, last);
    daemon->current = next;
    LOG(LEVEL_INFO, "reload", TEXT("status", "applied"));
    engine_start(next->engine, engine_has_begun(last->engine) ? ENGINE_RELOAD : ENGINE_START);
}

static void reload(struct daemon *daemon)
{
    g_autofree char *reloading =
        g_strdup_printf("RELOADING=1\nMONOTONIC_USEC=%" PRId64, g_get_monotonic_time());
    notify_systemd(reloading);

    /* A ledger that has moved must answer first: a typing error would stop every alert. */
    g_autoptr(GError) error = NULL;
    struct generation *next = generation_load(daemon->path, &error);
    if (next &&
        (has_same_ledger(next->config, daemon->current->config) ||
         engine_prepare(next->engine, &error)) &&
        log_open(&next->config->log, &error)) {
        hand_over(daemon, next);
    } else {
        g_clear_pointer(&next, generation_free);
        refuse_reload(daemon, error);
    }
    notify_systemd("READY=1");
}

static void free_those_that_ended(GPtrArray *generations)
{
    for (guint i = generations->len; i-- > 0;)
        if (latch_is_set(engine_ended(((struct generation *)generations->pdata[i])->engine)))
            g_ptr_array_remove_index(generations, i);
}

/* Returns when the engine has ended or a signal says that it should. */
static void attend(struct daemon *daemon)
{
    for (;;) {
        struct engine *engine = daemon->current->engine;
        if (daemon->watchdog_every && engine_makes_progress(engine))
            notify_systemd("WATCHDOG=1");
        struct generation *oldest = daemon->retired->len ? daemon->retired->pdata[0] : NULL;
        struct pollfd watched[] = {
            {.fd = daemon->signals, .events = POLLIN},
            {.fd = latch_fd(engine_ended(engine)), .events = POLLIN},
            {.fd = oldest ? latch_fd(engine_ended(oldest->engine)) : -1, .events = POLLIN},
        };
        poll(watched, G_N_ELEMENTS(watched),
             (int)(daemon->watchdog_every ? MIN(daemon->watchdog_every, TICK) : TICK));
        free_those_that_ended(daemon->retired);

        struct signalfd_siginfo signal = {0};
        bool is_signalled = read(daemon->signals, &signal, sizeof signal) > 0;
        if (watched[1].revents || (is_signalled && signal.ssi_signo != SIGHUP))
            return;
        if (is_signalled && daemon->mode == ENGINE_ONCE)
            log_open(&daemon->current->config->log, NULL);
        else if (is_signalled)
            reload(daemon);
    }
}

static int shut_down(struct daemon *daemon)
{
    millis patience = daemon->current->config->stop_timeout;
    g_autofree char *stopping = g_strdup_printf("STOPPING=1\nEXTEND_TIMEOUT_USEC=%" PRId64,
                                                (patience + EXIT_MARGIN) * 1000);
    notify_systemd(stopping);
    stop_engines(daemon, patience);

    struct engine *engine = daemon->current->engine;
    const GError *failure = engine_failure(engine);
    if (failure && failure->code != ERROR_STOPPED) {
        LOG(LEVEL_ERROR, "stop", TEXT("reason", failure->message));
        return failure->code == ERROR_INVALID ? EX_CONFIG : EX_UNAVAILABLE;
    }
    log_write(LEVEL_INFO, "stop", NULL);
    return daemon->mode == ENGINE_ONCE && (failure || engine_left_work(engine)) ? EX_TEMPFAIL
                                                                                : EX_OK;
}

static int take_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static int run(const char *path, enum engine_mode mode)
{
    struct daemon daemon = {.path = path, .mode = mode, .signals = take_signals()};
    g_autoptr(GError) error = NULL;
    daemon.current = generation_load(path, &error);
    if (!daemon.current || !log_open(&daemon.current->config->log, &error)) {
        fprintf(stderr, "%s\n", error->message);
        g_clear_pointer(&daemon.current, generation_free);
        return EX_CONFIG;
    }

    daemon.retired = g_ptr_array_new_with_free_func((GDestroyNotify)generation_free);
    daemon.watchdog_every = watchdog_interval();
    engine_start(daemon.current->engine, mode);
    /* Not waiting for PostgreSQL keeps its outage from becoming a failed start. */
    notify_systemd("READY=1");
    attend(&daemon);
    int code = shut_down(&daemon);

    g_ptr_array_unref(daemon.retired);
    generation_free(daemon.current);
    log_close();
    close(daemon.signals);
    return code;
}

int daemon_run(const char *config_path)
{
    return run(config_path, ENGINE_START);
}

int daemon_once(const char *config_path)
{
    return run(config_path, ENGINE_ONCE);
}
