#include "alertd/feedback/collector.h"

#include "alertd/base/outage.h"
#include "alertd/base/thread.h"
#include "alertd/feedback/confirm.h"
#include "alertd/store/ledger_feedback.h"
#include "early.h"
#include "mailbox.h"

#define EARLY_EVERY ((millis)500)
#define QUESTIONS_EVERY SECOND
#define QUESTIONS_AT_ONCE 20
/* This many questions in a row without an answer are an outage. */
#define MOST_FAILURES 3
/* An outage shows in `status` only while it is reported again and again. */
#define REMIND_EVERY (20 * SECOND)

struct chore {
    const char *name; /* of its thread, and of the peer in an outage */
    void (*run)(struct chore *chore);
    millis every;
    struct runtime *runtime;
    const struct channel *channel; /* NULL for early reports */
    const char *effect;

    pthread_t thread;
    GError *outage;
    unsigned failures;
    wall_time tried_at;    /* the last pass over early reports */
    struct sender *sender; /* made at the first question */
};

struct collector {
    GArray *chores;
};

static void retry_early(struct chore *chore)
{
    /* The ledger tells the log of its own outages. */
    early_retry(chore->runtime->config, chore->runtime->ledger, chore->runtime->stop,
                &chore->tried_at, NULL);
}

static void read_mailbox(struct chore *chore)
{
    const struct runtime *runtime = chore->runtime;
    g_clear_error(&chore->outage);
    mailbox_read(runtime->config, runtime->ledger, chore->channel, runtime->stop, &chore->outage);
}

/* False if the next question should wait. */
static bool ask_about(struct chore *chore, struct connection *connection, const char *id)
{
    const struct runtime *runtime = chore->runtime;
    struct confirmer confirmer = {runtime->config, runtime->ledger, chore->channel, connection,
                                  runtime->stop};
    g_autoptr(GError) error = NULL;
    enum confirmation result = confirm_delivery(&confirmer, id, &error);
    if (result == CONFIRMATION_RECORDED)
        chore->failures = 0;
    else if (result == CONFIRMATION_NO_ANSWER && error->code == ERROR_UNREACHABLE)
        chore->failures++;
    if (result == CONFIRMATION_NO_ANSWER)
        LOG(LEVEL_DEBUG, "feedback_ignored", TEXT("channel", chore->channel->name), TEXT("id", id),
            TEXT("reason", error->message));

    g_clear_error(&chore->outage);
    if (chore->failures >= MOST_FAILURES)
        chore->outage = g_steal_pointer(&error);
    /* `once` has scans to get on with. */
    return result != CONFIRMATION_NO_LEDGER && !latch_is_set(runtime->stop) &&
           !(runtime->is_once && chore->outage);
}

static void ask_questions(struct chore *chore)
{
    const struct runtime *runtime = chore->runtime;
    if (!chore->sender && !(chore->sender = sender_new(runtime->config, chore->channel, NULL)))
        return;
    OWNED(connection) connection = NULL;
    for (bool has_more = true; has_more;) {
        g_autoptr(GPtrArray) ids =
            ledger_take_unconfirmed(runtime->ledger, chore->channel, QUESTIONS_AT_ONCE, NULL);
        has_more = ids && ids->len == QUESTIONS_AT_ONCE;
        for (guint i = 0; ids && i < ids->len; i++) {
            connection = connection ? connection : connection_new(chore->sender);
            if (ids->pdata[i] && !ask_about(chore, connection, ids->pdata[i]))
                return;
        }
        /* A provider that is down gets one batch a round. */
        has_more &= !chore->outage;
    }
}

static void tell_outage(const struct chore *chore)
{
    if (!chore->channel || latch_is_set(chore->runtime->stop))
        return;
    if (chore->outage)
        outage_report(chore->name, chore->channel->name, chore->outage->message, chore->effect);
    else
        outage_end(chore->name, chore->channel->name);
}

static void *repeat(void *argument)
{
    struct chore *chore = argument;
    instant due_at = 0;
    do {
        if (clock_now() >= due_at) {
            chore->run(chore);
            due_at = clock_now() + chore->every;
        }
        tell_outage(chore);
    } while (runtime_pause(chore->runtime, MIN(due_at - clock_now(), REMIND_EVERY)));
    return NULL;
}

static void chore_clear(void *element)
{
    struct chore *chore = element;
    g_clear_error(&chore->outage);
    g_clear_pointer(&chore->sender, sender_free);
}

static GArray *chores_of(struct runtime *runtime)
{
    GArray *chores = g_array_new(false, false, sizeof(struct chore));
    g_array_set_clear_func(chores, chore_clear);
    bool takes_reports = false;
    for (size_t i = 0; i < runtime->config->channel_count; i++) {
        const struct channel *channel = &runtime->config->channels[i];
        const struct feedback_settings *settings = &channel->feedback;
        struct chore mailbox = {"mailbox", read_mailbox, settings->bounce_every,
                                runtime,   channel,      .effect = "bounces wait"};
        struct chore confirm = {"confirm", ask_questions, QUESTIONS_EVERY,
                                runtime,   channel,       .effect = "deliveries stay unconfirmed"};
        if (settings->bounce_url)
            g_array_append_val(chores, mailbox);
        if (settings->confirm_after > 0)
            g_array_append_val(chores, confirm);
        takes_reports |= settings->secret || settings->bounce_url;
    }
    struct chore early = {"early reports", retry_early, EARLY_EVERY, .runtime = runtime};
    return takes_reports ? g_array_append_val(chores, early) : chores;
}

struct collector *collector_start(struct runtime *runtime)
{
    struct collector *collector = g_new(struct collector, 1);
    collector->chores = chores_of(runtime);
    for (guint i = 0; i < collector->chores->len; i++) {
        struct chore *chore = &g_array_index(collector->chores, struct chore, i);
        chore->thread = thread_start(chore->name, repeat, chore);
    }
    return collector;
}

void collector_join(struct collector *collector)
{
    for (guint i = 0; i < collector->chores->len; i++)
        pthread_join(g_array_index(collector->chores, struct chore, i).thread, NULL);
    g_array_unref(collector->chores);
    g_free(collector);
}

void collector_run_once(struct runtime *runtime)
{
    g_autoptr(GArray) chores = chores_of(runtime);
    for (guint i = 0; i < chores->len; i++) {
        struct chore *chore = &g_array_index(chores, struct chore, i);
        chore->run(chore);
        tell_outage(chore);
    }
}
