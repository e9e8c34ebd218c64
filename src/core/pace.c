/* Three moving averages of the spending, each forgetting at its own multiple of the horizon. They
 * are weighted by time, not by sighting, so the scans may be uneven. docs/pace.md has the method
 * and the trial by which the constants were chosen. */
#include "alertd/core/pace.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <string.h>

enum {
    FAST,
    MEDIUM,
    SLOW
};

/* How long each average remembers, in horizons. */
static const double memories[PACE_AVERAGES] = {0.05, 0.23, 3};
/* The share of the horizon for which an account must be watched before its pace counts. */
#define ENOUGH_WATCHED 0.1

#define SURGE_WEIGHT 0.38
#define MOST_BURSTINESS 5

/* A fall stands alone if it is this many times what the account has shown before. */
#define LONE_CHARGE 8
/* The burstiness below which an account is regular. */
#define REGULAR 1.5
/* In horizons. A fall that stands for longer was no hold. */
#define LONGEST_HOLD 0.05
/* Holds vary in size by this factor. */
#define HOLD_MARGIN 2
/* To recover, a balance must exceed both its low mark and what the horizon needs by this factor. */
#define RECOVERY_MARGIN 1.25
/* In days. A balance that lasts longer lasts for ever. */
#define LONGEST_FORESIGHT 36500

static double days(millis length)
{
    return (double)length / (double)DAY;
}

/* To the stored width. A float cannot hold every double. */
static float narrow(double value)
{
    return (float)MIN(value, FLT_MAX);
}

/* Adds a stretch of `length` days in which it spent at `rate`. */
static void watch(struct pace *pace, millis horizon, double length, double rate)
{
    if (length <= 0)
        return;
    double watched = pace->watched + length, share = 0;
    for (int i = 0; i < PACE_AVERAGES; i++) {
        /* The stretch's share of all the weight so far: no average starts from an invented zero. */
        double memory = memories[i] * days(horizon);
        share = expm1(-length / memory) / expm1(-watched / memory);
        pace->rates[i] = narrow(pace->rates[i] + share * (rate - pace->rates[i]));
    }
    pace->watched = narrow(watched);
    /* `share` is now the slow average's, so these two forget as slowly. */
    pace->step = narrow(pace->step * (1 - share));
    if (rate > 0 && pace->rates[SLOW] > 0) {
        double of_spending = MIN(share * rate / pace->rates[SLOW], 1);
        pace->busy_rate =
            narrow(pace->busy_rate + of_spending * (pace->rates[MEDIUM] - pace->busy_rate));
    }
}

/* 1 for an account that spends evenly, and more the more of its spending comes in bursts. */
static double burstiness(const struct pace *pace)
{
    double ratio = pace->rates[SLOW] > 0 ? (double)pace->busy_rate / pace->rates[SLOW] : 1;
    return CLAMP(ratio, 1, MOST_BURSTINESS);
}

/* Even spending gives its plain rate. Where it comes in bursts, the start of one counts for more,
 * the one just past for less, and the next is allowed for. */
static double estimate(const struct pace *pace)
{
    double bursts = burstiness(pace);
    double surge = SURGE_WEIGHT * bursts * sqrt((double)pace->rates[FAST] * pace->busy_rate);
    double recent = pace->rates[MEDIUM] / cbrt(bursts);
    double usual = pace->rates[SLOW] * sqrt(bursts);
    return fmax(surge, fmax(recent, usual));
}

static bool is_known(const struct pace *pace, millis horizon)
{
    return pace->watched >= ENOUGH_WATCHED * days(horizon);
}

/* A new account's first charge, or one far beyond a regular account's, says nothing of the pace
 * until another follows. Then `step` has grown, and that one counts. */
static bool is_lone_charge(const struct pace *pace, millis horizon, double fall, double length)
{
    if (pace->rates[SLOW] == 0 && pace->step == 0)
        return pace->watched + length < ENOUGH_WATCHED * days(horizon);
    return burstiness(pace) < REGULAR &&
           fall > LONE_CHARGE * MAX(pace->step, pace->rates[SLOW] * length);
}

static double withheld(const struct pace *pace)
{
    return MIN(pace->unusual, pace->hold);
}

/* The days over which an average has spread what it learnt last. */
static double spread(const struct pace *pace, millis horizon, int average)
{
    double memory = memories[average] * days(horizon);
    return -memory * expm1(-pace->watched / memory);
}

/* Takes back a hold that was counted as spending. One that the fast average does not show was left
 * out as a lone charge. */
static void unlearn(struct pace *pace, millis horizon, double amount)
{
    if (amount <= 0 || pace->rates[FAST] * spread(pace, horizon, FAST) < amount / 3)
        return;
    double slow = pace->rates[SLOW], medium = pace->rates[MEDIUM];
    for (int i = 0; i < PACE_AVERAGES; i++)
        pace->rates[i] = narrow(MAX(0, pace->rates[i] - amount / spread(pace, horizon, i)));
    double kept = slow > 0 ? pace->rates[SLOW] / slow : 0;
    double busy = kept > 0.5 ? (pace->busy_rate - (1 - kept) * medium) / kept : 0;
    pace->busy_rate = narrow(MIN(MAX(busy, pace->rates[SLOW]), pace->busy_rate));
}

/* How much of a move is spending by now. Once an account has been given credit back, falls up to
 * that size wait to be given back too, and count only if they are not. */
static double spending_in(struct pace *pace, struct pace_terms terms, double fall, double gap,
                          double length)
{
    millis horizon = terms.horizon;
    double overdue = 0;
    pace->unusual_age = narrow(pace->unusual_age + gap);
    if (pace->unusual_age > LONGEST_HOLD * days(horizon)) {
        overdue = withheld(pace);
        pace->unusual = 0;
    }
    double before = withheld(pace), usual = pace->rates[SLOW] * length;
    pace->hold = narrow(pace->hold * exp(-gap / (memories[SLOW] * days(horizon))));
    if (fall > 0) {
        double excess = MAX(0, fall - usual);
        if (excess >= pace->unusual)
            pace->unusual_age = 0;
        /* A hold is taken at once, so the many falls of a burst do not add up to one. */
        double most = fmax(2 * excess, fmaxf(pace->unusual, pace->hold));
        pace->unusual = narrow(MIN(pace->unusual + excess, most));
        return overdue + fall - (withheld(pace) - before);
    }
    /* What comes after a run-out, or exceeds what was just taken, is a top-up. */
    if (pace->balance + terms.credit > 0 && -fall <= pace->unusual + 2 * usual) {
        unlearn(pace, horizon, -fall - before);
        pace->hold = narrow(MAX(pace->hold, HOLD_MARGIN * -fall));
    }
    pace->unusual = narrow(MAX(0, before + fall));
    pace->unusual_age = 0;
    return 0;
}

static void learn(struct pace *pace, struct pace_terms terms, double fall, wall_time unmoved_at,
                  wall_time now)
{
    millis horizon = terms.horizon;
    /* The fall is spread over the time in which the balance was not seen, or over the usual gap
     * between moves if that is longer: one who is charged once a day spends all day. */
    double gap = days(now - pace->moved_at);
    double unseen = unmoved_at < now ? days(now - MAX(unmoved_at, pace->moved_at)) : gap;
    double length = MAX(unseen, MIN(gap, pace->gap));
    watch(pace, horizon, gap - length, 0);
    double spent = spending_in(pace, terms, fall, gap, length);
    /* A rise hides what was spent beside it, so its stretch is left out. */
    if (fall > 0 && !is_lone_charge(pace, horizon, spent, length))
        watch(pace, horizon, length, spent / length);
    pace->step = narrow(MAX(pace->step, spent));
    pace->gap = narrow(gap);
}

bool pace_observe(struct pace *pace, struct pace_terms terms, double balance, wall_time unmoved_at,
                  wall_time now)
{
    if (pace->moved_at == 0) {
        *pace = (struct pace){.balance = balance, .moved_at = now};
        return true;
    }
    if (balance == pace->balance || now <= pace->moved_at)
        return false;
    learn(pace, terms, pace->balance - balance, unmoved_at, now);
    pace->balance = balance;
    pace->moved_at = now;

    enum pace_verdict verdict = pace_outlook(pace, terms, now).verdict;
    float mark = narrow(MAX(balance + terms.credit, FLT_MIN));
    if (verdict == PACE_SHORT || (verdict == PACE_UNSETTLED && mark < pace->low_mark))
        pace->low_mark = mark;
    else if (verdict == PACE_AMPLE)
        pace->low_mark = 0;
    return true;
}

struct outlook pace_outlook(const struct pace *pace, struct pace_terms terms, wall_time now)
{
    millis horizon = terms.horizon;
    /* A pause counts as idleness only once it is longer than the last gap between moves. */
    struct pace current = *pace;
    if (pace->moved_at != 0)
        watch(&current, horizon, days(now - pace->moved_at) - pace->gap, 0);
    /* Waiting alone can show that an account is idle, but never makes it short. */
    if (!is_known(pace->step > 0 ? pace : &current, horizon))
        return (struct outlook){PACE_UNKNOWN, .time_left = FOREVER};

    struct outlook outlook = {PACE_AMPLE, .per_day = estimate(&current), .time_left = FOREVER};
    double rest = pace->balance + terms.credit;
    double need = outlook.per_day * days(horizon);
    double left = outlook.per_day > 0 ? MAX(rest, 0) / outlook.per_day : INFINITY;
    if (terms.resets_at && rest > 0 && isfinite(left) && left > days(terms.resets_at - now)) {
        outlook.is_reset_first = true;
        return outlook;
    }
    if (left < LONGEST_FORESIGHT)
        outlook.time_left = llround(left * (double)DAY);
    if (outlook.time_left <= horizon)
        outlook.verdict = PACE_SHORT;
    else if (pace->low_mark > 0 && rest <= RECOVERY_MARGIN * MAX(need, pace->low_mark))
        outlook.verdict = PACE_UNSETTLED;
    return outlook;
}

/* The struct is two 64-bit words and then floats, with no padding between. Each is stored
 * little-endian. */
G_STATIC_ASSERT(offsetof(struct pace, unusual_age) + sizeof(float) == PACE_PACKED_SIZE);
#define WIDE_BYTES offsetof(struct pace, rates)

static void copy_little_endian(unsigned char *to, const unsigned char *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = from[G_BYTE_ORDER == G_LITTLE_ENDIAN ? i : i ^ (i < WIDE_BYTES ? 7 : 3)];
}

void pace_pack(const struct pace *pace, unsigned char bytes[PACE_PACKED_SIZE])
{
    copy_little_endian(bytes, (const unsigned char *)pace, PACE_PACKED_SIZE);
}

bool pace_unpack(struct pace *pace, const unsigned char *bytes, size_t size)
{
    *pace = (struct pace){0};
    if (size != PACE_PACKED_SIZE && size != offsetof(struct pace, hold))
        return false;
    copy_little_endian((unsigned char *)pace, bytes, size);
    const float sizes[] = {pace->rates[FAST], pace->rates[MEDIUM], pace->rates[SLOW],
                           pace->busy_rate,   pace->watched,       pace->gap,
                           pace->step,        pace->low_mark,      pace->hold,
                           pace->unusual,     pace->unusual_age};
    bool is_sound =
        isfinite(pace->balance) && pace->moved_at > -FOREVER && pace->moved_at < FOREVER;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        is_sound = is_sound && isfinite(sizes[i]) && sizes[i] >= 0;
    if (!is_sound)
        *pace = (struct pace){0};
    return is_sound;
}
