/* How fast an account spends, learnt from its balances, and so how long the rest will last.
 * Pure: the caller brings the time. Balances are finite. */
#pragma once

#include "alertd/base/clock.h"

#include <stdbool.h>
#include <stddef.h>

#define PACE_AVERAGES 3

/* All that is kept of an account. Zeroed, it has seen nothing. Rates are per day. */
struct pace {
    double balance;             /* the last one seen */
    wall_time moved_at;         /* when that was first seen */
    float rates[PACE_AVERAGES]; /* moving averages of the spending, as of moved_at */
    float busy_rate;            /* the rate at which a typical unit was spent */
    float watched;              /* the days that those cover */
    float gap;                  /* the days between the last two moves */
    float step;                 /* the largest fall of late */
    float low_mark; /* the lowest balance since it was last short; 0 once it has recovered */

    /* Credit that is held and given back is no spending. */
    float hold;        /* how much has of late been given back at once */
    float unusual;     /* the recent falls beyond the usual rate, which may yet be given back */
    float unusual_age; /* the days that those have stood */
};

/* What an account's balances are held against. */
struct pace_terms {
    millis horizon; /* the rule's warn_before, which also sets how fast the past is forgotten */
    double credit;  /* how far below zero it runs out: a quota, whose use is a balance below 0 */
    wall_time resets_at; /* 0 for never */
};

/* Learns from a balance seen at `now`. `unmoved_at` is the last time that the old one was seen,
 * such as the scan before, or 0 if that is unknown. Returns whether `pace` changed, which it does
 * only if the balance did. A sighting older than the last move is ignored. */
bool pace_observe(struct pace *pace, struct pace_terms terms, double balance, wall_time unmoved_at,
                  wall_time now);

enum pace_verdict {
    PACE_UNKNOWN,   /* too little has been seen: the threshold alone decides */
    PACE_AMPLE,     /* the threshold alone decides */
    PACE_SHORT,     /* due: it runs out within the horizon */
    PACE_UNSETTLED, /* it was short, and has only slowed down: not due by time, nor recovered */
};

struct outlook {
    enum pace_verdict verdict;
    bool is_reset_first; /* it would run out only after its reset */
    double per_day;      /* 0 if unknown */
    millis time_left;    /* FOREVER if unknown, or if it never runs out */
};

/* For the last balance observed. While that stays, an account never becomes PACE_SHORT. */
struct outlook pace_outlook(const struct pace *pace, struct pace_terms terms, wall_time now);

/* The stored form, the same on every machine. It may hold any byte. */
#define PACE_PACKED_SIZE 60

void pace_pack(const struct pace *pace, unsigned char bytes[PACE_PACKED_SIZE]);
/* False, with `pace` zeroed, for bytes that pace_pack() cannot have written. The members
 * about holds may be missing. */
bool pace_unpack(struct pace *pace, const unsigned char *bytes, size_t size);
