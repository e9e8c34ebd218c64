/* The ledger's record of episodes: the spells in which an account is due under a rule. */
#pragma once

#include "alertd/store/ledger.h"

/* Open episodes fall into buckets by the top bits of their fingerprints. */
#define EPISODE_BUCKETS 1024
#define EPISODE_BUCKET_SHIFT 53
#define EPISODE_LOW_BITS 31

/* Of the fingerprints in one bucket: of their low bits, and of the others. */
struct bucket_sums {
    int64_t high, low;
};

bool ledger_episode_sums(struct ledger *ledger, const struct rule *rule,
                         struct bucket_sums sums[EPISODE_BUCKETS], GError **error);
/* Appends to an array of int64_t those of the open episodes in the wanted buckets, in order. */
bool ledger_episode_fingerprints(struct ledger *ledger, const struct rule *rule,
                                 const bool is_wanted[EPISODE_BUCKETS], GArray *fingerprints,
                                 GError **error);
/* The ids of the accounts whose open episodes have these. */
GPtrArray *ledger_fingerprinted(struct ledger *ledger, const struct rule *rule,
                                const GArray *fingerprints, GError **error);
/* Those of the accounts that have an open episode, each with its last stored balance or NULL. */
GHashTable *ledger_open_episodes(struct ledger *ledger, const struct rule *rule,
                                 const GPtrArray *accounts, GError **error);

enum fullness {
    FULLNESS_UNKNOWN,
    FULLNESS_SOME_LEFT,
    FULLNESS_RUN_OUT,
};

/* An account as a review saw it. Borrows its text, any of which but `account` may be NULL. */
struct account_seen {
    const char *account, *customer;
    bool is_due;
    enum fullness fullness;
    struct figures figures;

    /* If it is due: */
    int64_t fingerprint;       /* never negative */
    const char *cause;         /* what keeps its alerts back */
    const char *run_out_event; /* raised if this is its run-out */
};

/* Collects accounts for one call. It copies what it is given. One thread at a time. */
struct episode_news;

/* When a query began, by both clocks, since the ledger's may be set before its rows are noted. */
struct read_time {
    instant at;
    wall_time by_ledger;
};

struct episode_news *episode_news_new(const struct rule *rule, struct read_time read_at);
void episode_news_free(struct episode_news *news);
DEFINE_OWNED(episode_news)

/* An account's skips come before the account. */
void episode_news_add_skip(struct episode_news *news, const struct channel *channel,
                           enum verdict verdict, const char *reason, struct figures figures);
void episode_news_add(struct episode_news *news, const struct account_seen *seen);

/* Begins, changes and ends episodes. What the ledger knew already writes nothing. */
bool ledger_note_episodes(struct ledger *ledger, const struct episode_news *news, GError **error);
/* Every due account has been noted. From now on, one that is first seen at zero has run out. */
bool ledger_note_whole_scan(struct ledger *ledger, const struct rule *rule, instant read_at,
                            GError **error);

/* A time of 0 is one that has not come. */
struct episode_report {
    const char *origin, *account;
    wall_time due_at, ran_out_at, ended_at, warned_at, delivered_at;
    const char *why_not; /* NULL if it was warned before it ran out, or so far */
};

/* An array of `struct episode_report`, newest first: the last 100, or unless `open_at` is 0, those
 * that were open then. */
GArray *ledger_episode_reports(struct ledger *ledger, const char *account, wall_time open_at,
                               GStringChunk *text, GError **error);

/* The rule's first whole scan, and its last; 0 if there has been none. */
bool ledger_episodes_known(struct ledger *ledger, const struct rule *rule, wall_time *since,
                           wall_time *until, GError **error);

/* The run-outs of one rule that have one cause. */
struct run_out_total {
    const char *origin;
    const char *why_not; /* NULL for those that were warned before */
    int64_t run_outs, in_time;
    millis median_notice;
};

/* An array of `struct run_out_total`. */
GArray *ledger_run_out_totals(struct ledger *ledger, wall_time since, wall_time until,
                              millis notice, GStringChunk *text, GError **error);

/* NULL filters nothing. */
struct run_out_filter {
    const char *origin;
    const char *outcome; /* in_time, late, unwarned or a cause */
    wall_time since, until;
    millis notice;
    int64_t passed, wanted; /* the rows before this page, and on it */
};

/* An array of `struct episode_report`, the last run-out first. */
GArray *ledger_run_outs(struct ledger *ledger, const struct run_out_filter *filter,
                        GStringChunk *text, GError **error);
