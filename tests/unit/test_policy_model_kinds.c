/* Random histories of a quota and of an expiry go through the real policy, behind keys that Redis
 * may lose, and through the manual's rules, which keep a flag for each level. The two must agree
 * at every scan. test_policy_model.c does the same for a balance, and for messages that fail. */
#include "alertd/core/policy.h"
#include "checks.h"

#include <inttypes.h>

#define HISTORIES 300
#define SCANS 300
#define LEVELS 3
#define NONE (-1)
#define ONE_OF(type, ...) PICK(dice, ((const type[]){__VA_ARGS__}))

static const int shares[LEVELS] = {50, 80, 100};
static const millis notices[LEVELS] = {7 * DAY, DAY, 0};

static const struct policy policies[] = {
    [RULE_QUOTA] = {RULE_QUOTA, WHEN_ABOVE, FOREVER,
                    (const struct level[]){
                        {"50", {"50", true}}, {"80", {"80", true}}, {"100", {"100", true}}},
                    LEVELS, .rearm = {"5", true}},
    [RULE_EXPIRY] = {RULE_EXPIRY, WHEN_BELOW, FOREVER,
                     (const struct level[]){
                         {"7d", {"604800", false}}, {"1d", {"86400", false}}, {"0", {"0", false}}},
                     .level_count = LEVELS},
};

struct row {
    enum rule_kind kind;
    wall_time now, period;
    int used, quota;
};

static int level_reached(const struct row *row)
{
    int level = LEVELS - 1;
    if (row->kind == RULE_EXPIRY && row->period < row->now - DAY)
        return NONE;
    while (level != NONE && (row->kind == RULE_QUOTA ? 100 * row->used < shares[level] * row->quota
                                                     : row->period - row->now > notices[level]))
        level--;
    return level;
}

struct model {
    bool is_told[LEVELS];
    struct row told;
    unsigned periods, rises; /* how often levels have started anew */
};

/* The level to send, or NONE. */
static int model_scan(struct model *model, const struct row *row)
{
    bool is_quota = row->kind == RULE_QUOTA;
    for (int i = 0; is_quota && i < LEVELS; i++) {
        bool is_below = 100 * row->used <= (shares[i] - 5) * row->quota;
        model->rises += is_below && model->is_told[i];
        model->is_told[i] &= !is_below;
    }
    int level = level_reached(row);
    if (level == NONE)
        return NONE;
    wall_time told = model->told.period;
    bool is_new_period =
        is_quota ? told && told <= row->now && row->period > told : row->period - told > DAY;
    bool was_raised = is_quota && 100 * model->told.used <= (shares[level] - 5) * row->quota;
    if (model->is_told[level] && !is_new_period && !was_raised)
        return NONE;
    model->periods += model->is_told[level] && is_new_period;
    for (int i = 0; i < LEVELS; i++)
        model->is_told[i] = i <= level;
    model->told = *row;
    return level;
}

/* Stands in for the ledger, Redis and the scan, which store what the real functions decide. */
struct daemon {
    GStringChunk *text;
    struct standing standing;
    struct stamp key;
    bool has_key;
    unsigned by_key;
};

static const char *spell(struct daemon *daemon, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, number);
    return g_string_chunk_insert_const(daemon->text, text);
}

static const char *daemon_scan(struct daemon *daemon, const struct row *row)
{
    const struct policy *policy = &policies[row->kind];
    struct standing *standing = &daemon->standing;
    struct figures figures = {spell(daemon, row->used), spell(daemon, row->quota), row->period};
    if (row->kind == RULE_EXPIRY)
        figures = (struct figures){spell(daemon, (row->period - row->now) / SECOND), "604800",
                                   row->period};
    bool is_due = level_reached(row) != NONE;
    if (is_due && daemon->has_key && !standing->is_key_void &&
        policy_stamp_holds(policy, daemon->key.text, figures)) {
        daemon->by_key++;
        return NULL;
    }

    struct candidate candidate = {.figures = figures};
    bool sends =
        is_due && policy_judge(policy, &candidate, standing, row->now).verdict == VERDICT_SEND;
    const char *rearmed_to = policy_rearms_to(policy, standing->told, figures);
    if (rearmed_to)
        standing->told.rearmed_to = rearmed_to;
    standing->told.is_rearmed |= !is_due && policy_rearms(policy, figures);
    standing->is_key_void |= rearmed_to || standing->told.is_rearmed;
    if (sends)
        *standing = (struct standing){
            .told = {policy_level(policy, figures), row->now, .figures = figures}};
    if (is_due) {
        daemon->key = policy_stamp(policy, standing->told.level, standing->told.figures);
        daemon->has_key = true;
    }
    return sends ? standing->told.level : NULL;
}

static bool happens(GRand *dice, int once_in)
{
    return g_rand_int_range(dice, 0, once_in) == 0;
}

/* The job that resets a quota may be late, and the use may be back up before any scan. */
static void change_quota(struct row *row, GRand *dice)
{
    if (row->period && row->period <= row->now && !happens(dice, 3)) {
        row->period = row->now + 3 * DAY;
        row->used = ONE_OF(int, 0, row->used);
    }
    row->used = MAX(0, row->used + ONE_OF(int, 0, 0, 0, 1, 5, 25, -1, -5, -20));
    if (happens(dice, 10))
        row->quota = ONE_OF(int, 60, 100, 105, 110, 200);
    if (row->period && happens(dice, 20))
        row->period += HOUR;
}

/* It creeps, is renewed or is brought forward. */
static void change_expiry(struct row *row, GRand *dice)
{
    row->period += ONE_OF(millis, 0, 0, 0, 0, SECOND, HOUR, -HOUR);
    if (happens(dice, 15))
        row->period =
            MAX(row->period, row->now) + ONE_OF(millis, DAY, DAY + SECOND, 5 * DAY, 9 * DAY);
}

static void agree(enum rule_kind kind)
{
    g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
    unsigned periods = 0, rises = 0, by_key = 0;
    for (guint32 seed = PROPERTY_SEED; seed < PROPERTY_SEED + HISTORIES; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        struct row row = {kind, 1000 * DAY, kind == RULE_EXPIRY || seed % 4 ? 1003 * DAY : 0, 0,
                          100};
        struct daemon daemon = {.text = text};
        struct model model = {0};
        for (int scan = 0; scan < SCANS; scan++) {
            row.now += ONE_OF(millis, SECOND, HOUR, 11 * HOUR, DAY);
            (kind == RULE_QUOTA ? change_quota : change_expiry)(&row, dice);
            daemon.has_key &= !happens(dice, 10);
            int level = model_scan(&model, &row);
            const char *expected = level == NONE ? NULL : policies[kind].levels[level].name;
            const char *sent = daemon_scan(&daemon, &row);
            if (g_strcmp0(sent, expected) != 0)
                fail_msg("seed %u, scan %d: %s, not %s", seed, scan, sent ? sent : "nothing",
                         expected ? expected : "nothing");
        }
        periods += model.periods;
        rises += model.rises;
        by_key += daemon.by_key;
    }
    assert_true(periods > HISTORIES && by_key > HISTORIES &&
                (rises > HISTORIES || kind == RULE_EXPIRY));
}

static void a_quota_agrees_with_the_model(void **state G_GNUC_UNUSED)
{
    agree(RULE_QUOTA);
}

static void an_expiry_agrees_with_the_model(void **state G_GNUC_UNUSED)
{
    agree(RULE_EXPIRY);
}

static void a_percent_is_rounded_down_exactly(void **state G_GNUC_UNUSED)
{
    const char *const cases[][3] = {
        {"29", "100", "29"}, {"0.57", "1", "57"}, {"99.999999999999999999", "100", "99"},
        {"1", "3", "33"},    {"0", "5", "0"},     {"1.2e3", "1000", "120"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_text(cases[i][0], quota_percent(cases[i][0], cases[i][1]), cases[i][2]);
    assert_null(quota_percent("1", "0"));
    assert_null(quota_percent("Infinity", "1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quota_agrees_with_the_model),
        cmocka_unit_test(an_expiry_agrees_with_the_model),
        cmocka_unit_test(a_percent_is_rounded_down_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
