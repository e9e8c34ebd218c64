/* Random histories of balances, time, faults and reloads go through the real policy and retry
 * plan, and through policy_model.h. The two must agree at every step. */
#include "checks.h"
#include "misses.h"
#include "policy_model.h"

#define HISTORIES 500

/* The world as the config and the query spell it. */
struct spelling {
    GStringChunk *text;
    struct level levels[LEVELS];
    struct policy policy;
    struct candidate candidate;
};

static const char *spell_number(struct spelling *spelling, int value, bool is_whole)
{
    char text[32];
    g_snprintf(text, sizeof text, "%.*f", is_whole ? 0 : 2, is_whole ? value : value / 100.0);
    return value == UNSET ? NULL : g_string_chunk_insert(spelling->text, text);
}

static struct measure spell_measure(struct spelling *spelling, struct share_or_cents measure)
{
    return (struct measure){spell_number(spelling, measure.value, measure.is_percent),
                            measure.is_percent};
}

static void spell(struct spelling *spelling, const struct world *world)
{
    g_string_chunk_clear(spelling->text);
    spelling->policy = (struct policy){
        .when = world->when,
        .cooldown = world->cooldown,
        .levels = spelling->levels,
        .rearm = spell_measure(spelling, world->rearm),
        .rearm_after = world->rearm_after,
    };
    for (int i = 0; i < LEVELS; i++)
        if (world->levels[i].value != UNSET)
            spelling->levels[spelling->policy.level_count++] =
                (struct level){level_names[i], spell_measure(spelling, world->levels[i])};
    spelling->candidate = (struct candidate){
        .figures.balance = spell_number(spelling, world->balance, false),
        .figures.threshold = spell_number(spelling, world->threshold, false),
        .address = world->address,
        .is_at_most_once = world->retry.on_unknown == ON_UNKNOWN_SKIP,
    };
}

/* Stands in for the ledger and the engine, which store what the real functions decide. */
struct daemon {
    struct spelling sees;
    struct standing standing;
    const char *overrides_level;
    struct track_record record;
};

static bool daemon_scan(struct daemon *daemon, const struct world *world)
{
    const struct spelling *sees = &daemon->sees;
    struct standing *standing = &daemon->standing;
    const char *rearmed_to =
        policy_rearms_to(&sees->policy, standing->told, sees->candidate.figures);
    if (rearmed_to)
        standing->told.rearmed_to = rearmed_to;
    if (!is_due(world)) {
        if (!standing->pending && world->balance != UNSET &&
            policy_rearms(&sees->policy, sees->candidate.figures))
            standing->told.is_rearmed = true;
        return false;
    }
    struct judgement judgement =
        policy_judge(&sees->policy, &sees->candidate, standing, world->now);
    if (judgement.verdict != VERDICT_SEND)
        return false;
    daemon->overrides_level = judgement.overrides_level;
    daemon->record = (struct track_record){.has_missed = standing->miss.count > 0 &&
                                                         standing->miss.address == world->address};
    standing->pending = "id";
    return true;
}

static struct turn daemon_attempt(struct daemon *daemon, const struct world *world)
{
    const struct policy *policy = &daemon->sees.policy;
    struct figures figures = daemon->sees.candidate.figures;
    struct standing *standing = &daemon->standing;
    if (standing->is_muted || !is_due(world) ||
        (daemon->overrides_level && !policy_is_deeper(policy, figures, daemon->overrides_level))) {
        standing->pending = NULL;
        return (struct turn){.status = STATUS_CANCELLED, .is_final = true};
    }

    struct next_step step = retry_plan(&world->retry, daemon->record, world->provider);
    daemon->record.attempts++;
    daemon->record.unknowns += step.status == STATUS_UNKNOWN;
    daemon->record.refusals += step.is_refusal;
    daemon->record.retrying += step.spent;
    standing->pending = step.is_final ? NULL : "id";
    standing->is_muted = world->provider.outcome == OUTCOME_UNSUBSCRIBED;
    if (!step.is_final || step.status == STATUS_EXPIRED)
        return (struct turn){step.status, step.is_final, .wait = step.wait};

    struct past_alert alert = {.level = policy_level(policy, figures), .since = world->now};
    if (!daemon->overrides_level || standing->told.is_rearmed)
        standing->told = (struct past_alert){0};
    if (step.status == STATUS_SENT) {
        standing->told = alert;
        standing->miss = (struct miss){0};
    } else {
        standing->miss = next_miss(standing->miss, world->provider.outcome, alert, world->address);
    }
    return (struct turn){step.status, true, .level = alert.level};
}

/* The requests are few and round, so that histories land exactly on the boundaries. */
#define ONE_OF(type, ...) PICK(dice, ((const type[]){__VA_ARGS__}))

static void reload(struct world *world, GRand *dice)
{
    typedef struct share_or_cents measure;
    world->cooldown = ONE_OF(millis, HOUR, 6 * HOUR, 48 * HOUR, FOREVER);
    world->rearm_after = ONE_OF(millis, 0, HOUR, 12 * HOUR);
    world->rearm = ONE_OF(measure, {UNSET, false}, {0, false}, {500, false}, {20, true});
    for (int i = 0; i < LEVELS; i++)
        world->levels[i] = ONE_OF(measure, {UNSET, false}, {0, false}, {-500, false}, {1500, false},
                                  {25, true}, {150, true});
    world->retry = (struct retry_policy){
        .retries = ONE_OF(unsigned, 0, 3, 100),
        .retry_delay = ONE_OF(millis, SECOND, 2 * MINUTE),
        .retry_every = ONE_OF(millis, 5 * MINUTE, HOUR),
        .give_up_after = ONE_OF(millis, 0, 5 * MINUTE, 2 * HOUR, FOREVER),
        .on_unknown = ONE_OF(enum on_unknown, ON_UNKNOWN_RESEND, ON_UNKNOWN_SKIP),
    };
}

static bool happens(GRand *dice, int once_in)
{
    return g_rand_int_range(dice, 0, once_in) == 0;
}

static void change(struct world *world, GRand *dice)
{
    static const char *const addresses[] = {"ann@example.com", "bob@example.com"};
    world->now += ONE_OF(millis, 0, 1, HOUR - 1, HOUR, HOUR, 5 * HOUR);
    if (happens(dice, 3))
        world->balance = ONE_OF(int, UNSET, -1500, -1100, -1000, -900, -800, -500, 0, 250, 251, 500,
                                800, 1000, 1001, 1199, 1200, 1499, 1500, 5000);
    if (happens(dice, 50))
        world->threshold = ONE_OF(int, 1000, 1000, 0, -1000);
    if (happens(dice, 10))
        world->address = PICK(dice, addresses);
    if (happens(dice, 4))
        world->provider = (struct attempt){
            .outcome = (enum outcome)g_rand_int_range(dice, 0, OUTCOME_UNSUBSCRIBED + 1),
            .took = ONE_OF(millis, 0, 30 * SECOND),
            .retry_after = ONE_OF(millis, 0, 0, 10 * MINUTE),
            .channel_is_down = happens(dice, 5),

            .has_witness = happens(dice, 2),
        };
    if (happens(dice, 40))
        reload(world, dice);
}

static void operate(struct daemon *daemon, struct model *model, GRand *dice)
{
    if (happens(dice, 5))
        daemon->standing.is_muted = model->is_muted = happens(dice, 20);
    if (happens(dice, 60)) {
        daemon->standing.told.level = NULL;
        daemon->standing.miss.count = 0;
        model_reset(model);
    }
}

static char *describe(struct turn turn)
{
    return g_strdup_printf("%s%s level=%s wait=%" G_GINT64_FORMAT, status_name(turn.status),
                           turn.is_final ? " (final)" : "", turn.level ? turn.level : "-",
                           turn.wait);
}

/* Counts in `seen` how often each status came up. */
static void live_through(guint32 seed, unsigned *seen)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    struct world world = {.now = DAY, .threshold = 1000, .address = "new@example.com"};
    world.when = ONE_OF(enum direction, WHEN_BELOW, WHEN_ABOVE);
    reload(&world, dice);
    struct daemon daemon = {.sees.text = text};
    struct model model = {0};
    wall_time next_at = 0;
    for (int step = 0; step < STEPS; step++) {
        change(&world, dice);
        operate(&daemon, &model, dice);
        spell(&daemon.sees, &world);
        bool is_owed = model_scan(&model, &world);
        if (daemon_scan(&daemon, &world) != is_owed)
            fail_msg("seed %u, step %d: %s", seed, step, is_owed ? "missed" : "nagged");
        if (!model.is_waiting || world.now < next_at || happens(dice, 4))
            continue;

        struct turn turn = model_attempt(&model, &world);
        g_autofree char *expected = describe(turn);
        g_autofree char *real = describe(daemon_attempt(&daemon, &world));
        if (!g_str_equal(real, expected))
            fail_msg("seed %u, step %d: %s, not %s", seed, step, real, expected);
        next_at = world.now + turn.wait;
        seen[turn.status]++;
    }
}

static void the_policy_agrees_with_the_model(void **state G_GNUC_UNUSED)
{
    unsigned seen[STATUS_CANCELLED + 1] = {0};
    for (guint32 history = 0; history < HISTORIES; history++)
        live_through(PROPERTY_SEED + history, seen);
    for (enum status status = STATUS_SENT; status <= STATUS_CANCELLED; status++)
        assert_in_range(seen[status], HISTORIES, HISTORIES * STEPS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_policy_agrees_with_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
