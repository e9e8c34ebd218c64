/* What the files of `alertd check` share. For one thread. */
#pragma once

#include "alertd/ops/check.h"

struct checkup {
    const struct ops *ops;
    const struct config *config;
    char part[CONFIG_NAME_MAX + sizeof "channel "]; /* what is being checked */
    enum check_result worst;
    bool is_offline;
    check_callback *on_finding;
    void *context;
};

/* The findings that follow are about this part. */
void checkup_turn_to(struct checkup *checkup, const char *kind, const char *name);
G_GNUC_PRINTF(3, 4)
void checkup_find(struct checkup *checkup, enum check_result result, const char *format, ...);
/* An error that is the config's fault names its place. */
void checkup_find_failure(struct checkup *checkup, struct place place, const GError *error);

/* A rule's query, its rows, and the routes and digests that read it. */
void check_rule(struct checkup *checkup, const struct rule *rule);
void check_routes_without_accounts(struct checkup *checkup);
