#include "daemon.h"

#include "alertd/base/thread.h"
#include "alertd/engine/engine.h"
#include "alertd/sender/types.h"
#include "alertd/web/web.h"
#include "open_files.h"
#include "systemd.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sysexits.h>
#include <unistd.h>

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
    /* The one before, while it finishes its sends. There is never a second, since each has threads
     * and connections of its own: further reloads wait for its end, and are then made as one. */
    struct generation *retired;
    bool reload_waits;
    struct web *web; /* NULL for `once` */
    int signals;
    millis watchdog_every; /* 0 for none */
};

static void generation_free(struct generation *generation)
{
    g_clear_pointer(&generation->engine, engine_free);
    g_clear_pointer(&generation->config, config_free);
    g_free(generation);
}

static struct generation *generation_load(const char *path, GError **error)
{
    struct generation *generation = g_new0(struct generation, 1);
    if ((generation->config = config_load(path, channel_types, error)) &&
        open_files_reserve(generation->config, error) &&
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
    if (daemon->retired)
        engine_stop(daemon->retired->engine, deadline);
}

static void hand_over(struct daemon *daemon, struct generation *next)
{
    struct generation *last = daemon->current;
    /* A server that was left behind may never take the outcomes that are kept for it. */
    if (!has_same_ledger(next->config, last->config))
        stop_engines(daemon, MIN(last->config->stop_timeout, LONGEST_HANDOVER));
    engine_retire(last->engine);
    g_clear_pointer(&daemon->retired, generation_free);
    daemon->retired = last;
    daemon->current = next;
    /* A token that was removed must have stopped working by the time that the log says so. */
    web_apply(daemon->web, last->engine);
    LOG(LEVEL_INFO, "reload", TEXT("status", "applied"));
    engine_start(next->engine, engine_has_begun(last->engine) ? ENGINE_RELOAD : ENGINE_START);
    web_watch(daemon->web, next->engine);
}

static void put_off_reload(struct daemon *daemon)
{
    log_open(&daemon->current->config->log, NULL);
    if (!daemon->reload_waits)
        LOG(LEVEL_INFO, "reload_waits",
            TEXT("reason", "sends from before the last reload are still in flight"));
    daemon->reload_waits = true;
}

/* A ledger that has moved must answer first: a typing error would stop every alert. */
static bool prepare(struct daemon *daemon, struct generation *next, GError **error)
{
    return (has_same_ledger(next->config, daemon->current->config) ||
            engine_prepare(next->engine, error)) &&
           web_prepare(daemon->web, next->config, error) && log_open(&next->config->log, error);
}

static void reload(struct daemon *daemon)
{
    systemd_notify("RELOADING=1\nMONOTONIC_USEC=%" PRId64, g_get_monotonic_time());
    g_autoptr(GError) error = NULL;
    struct generation *next = generation_load(daemon->path, &error);
    if (next && daemon->retired && has_same_ledger(next->config, daemon->current->config)) {
        generation_free(next);
        put_off_reload(daemon);
    } else if (next && prepare(daemon, next, &error)) {
        daemon->reload_waits = false;
        hand_over(daemon, next);
    } else {
        daemon->reload_waits = false;
        web_abandon(daemon->web);
        g_clear_pointer(&next, generation_free);
        refuse_reload(daemon, error);
    }
    systemd_notify("READY=1");
}

/* Returns when the engine has ended or a signal says that it should. */
static void attend(struct daemon *daemon)
{
    for (;;) {
        struct engine *engine = daemon->current->engine;
        if (daemon->watchdog_every && engine_makes_progress(engine))
            systemd_notify("WATCHDOG=1");
        const struct generation *retired = daemon->retired;
        struct pollfd watched[] = {
            {.fd = daemon->signals, .events = POLLIN},
            {.fd = latch_fd(engine_ended(engine)), .events = POLLIN},
            {.fd = retired ? latch_fd(engine_ended(retired->engine)) : -1, .events = POLLIN},
        };
        poll(watched, G_N_ELEMENTS(watched),
             (int)(daemon->watchdog_every ? MIN(daemon->watchdog_every, TICK) : TICK));
        if (watched[2].revents)
            g_clear_pointer(&daemon->retired, generation_free);

        struct signalfd_siginfo signal = {0};
        bool is_signalled = read(daemon->signals, &signal, sizeof signal) > 0;
        if (watched[1].revents || (is_signalled && signal.ssi_signo != SIGHUP))
            return;
        if (is_signalled && daemon->mode == ENGINE_ONCE)
            log_open(&daemon->current->config->log, NULL);
        else if (is_signalled || (daemon->reload_waits && !daemon->retired))
            reload(daemon);
    }
}

static int shut_down(struct daemon *daemon)
{
    millis patience = daemon->current->config->stop_timeout;
    systemd_notify("STOPPING=1\nEXTEND_TIMEOUT_USEC=%" PRId64, (patience + EXIT_MARGIN) * 1000);
    if (daemon->web)
        web_stop(daemon->web);
    stop_engines(daemon, patience);
    g_clear_pointer(&daemon->web, web_free);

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
    threads_limit_address_space();
    g_autoptr(GError) error = NULL;
    daemon.current = generation_load(path, &error);
    daemon.web = mode == ENGINE_ONCE ? NULL : web_new();
    if (!daemon.current ||
        (daemon.web && !web_prepare(daemon.web, daemon.current->config, &error)) ||
        !log_open(&daemon.current->config->log, &error)) {
        g_clear_pointer(&daemon.web, web_free);
        fprintf(stderr, "%s\n", error->message);
        g_clear_pointer(&daemon.current, generation_free);
        return EX_CONFIG;
    }

    daemon.watchdog_every = systemd_watchdog_interval();
    engine_start(daemon.current->engine, mode);
    if (daemon.web)
        web_apply(daemon.web, daemon.current->engine);
    /* Not waiting for PostgreSQL keeps its outage from becoming a failed start. */
    systemd_notify("READY=1");
    attend(&daemon);
    int code = shut_down(&daemon);

    g_clear_pointer(&daemon.retired, generation_free);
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
