#include "open_files.h"

#include <inttypes.h>
#include <sys/resource.h>

/* The log, the engine's latches, the event queue, digests and the ports' workers. */
#define FOR_THE_DAEMON 64
/* Each of these is doubled, since two configs run during a reload. */
#define FOR_A_WORKER 4 /* a socket, and what wakes or interrupts its library */
#define FOR_A_CHANNEL 1
#define FOR_A_RULE 2    /* its timer's latch and Redis connection */
#define FOR_A_FEATURE 2 /* as much again for `listen` and for `warn_before` */
/* A socket, a spool, and a latch while it connects. */
#define FOR_A_CONNECTION 3

static uint64_t files_needed(const struct config *config)
{
    uint64_t each = 0;
    for (size_t i = 0; i < config->channel_count; i++)
        each += FOR_A_CHANNEL + (uint64_t)FOR_A_WORKER * config->channels[i].workers;
    for (const struct rule *rule = config->rules; rule < config->rules + config->rule_count; rule++)
        each +=
            FOR_A_RULE + FOR_A_FEATURE * ((rule->listen ? 1U : 0) + (rule->warn_before ? 1U : 0));
    uint64_t own =
        FOR_THE_DAEMON + 2 * each + (uint64_t)FOR_A_CONNECTION * config->postgres.max_connections;
    /* The clients of each port may take a quarter of the limit. */
    unsigned ports = (config->web.listen.host ? 1U : 0) + (config->web.public_listen.host ? 1U : 0);
    return MIN(own * 4 / (4 - ports) + 1, own + (uint64_t)ports * WEB_MOST_CLIENTS);
}

bool open_files_reserve(const struct config *config, GError **error)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    getrlimit(RLIMIT_NOFILE, &files);
    uint64_t needed = files_needed(config);
    return needed <= files.rlim_cur ||
           error_set(error, ERROR_INVALID,
                     "%s: its rules and its channels' workers can need %" PRIu64
                     " open files, and the limit is %" PRIu64
                     "; raise ulimit -n or systemd's LimitNOFILE, or lower workers",
                     config->path, needed, (uint64_t)files.rlim_cur);
}
