#include "alertd/ops/preview.h"

#include "alertd/base/outage.h"
#include "alertd/message/query_check.h"
#include "alertd/ops/phrases.h"
#include "alertd/scan/judge.h"
#include "preview_namesakes.h"
#include "preview_writer.h"

#include <inttypes.h>
#include <string.h>

#define MOST_EXAMPLES 10
#define MOST_OWED 100
#define MOST_ALIKE 3

enum extent {
    EXTENT_DUE,
    EXTENT_TABLE,
    EXTENT_ACCOUNT,
};

static const char *keep(struct preview *preview, const char *text)
{
    return text ? g_string_chunk_insert(preview->text, text) : NULL;
}

static unsigned occurrences(const char *text, const char *part)
{
    unsigned count = 0;
    while (text && *part && (text = strstr(text, part))) {
        text += strlen(part);
        count++;
    }
    return count;
}

/* Names only a few with the same fault, so that a common one hides no other. */
static void add_fault(struct preview *preview, struct faults *faults, const struct account *account,
                      const char *what)
{
    faults->count++;
    if (occurrences(faults->examples, "account ") >= MOST_EXAMPLES ||
        occurrences(faults->examples, what) >= MOST_ALIKE)
        return;
    g_autofree char *example = g_strdup_printf("account %s: %s", account_id(account), what);
    if (occurrences(faults->examples, example) > 0)
        return;
    g_autofree char *all =
        faults->examples ? g_strjoin("; ", faults->examples, example, NULL) : NULL;
    faults->examples = keep(preview, all ? all : example);
}

static void count_nulls(struct preview *preview, const struct account *account)
{
    const struct columns *columns = account->columns;
    preview->rows++;
    preview->null_figures +=
        columns->threshold >= 0 &&
        (!account_value(account, columns->balance) || !account_value(account, columns->threshold));
    for (size_t i = 0; i < preview->channel_count; i++) {
        int index = recipient_switch_column(preview->channels[i].channel, columns);
        preview->channels[i].null_switches += index >= 0 && !account_value(account, index);
    }
}

static void look_for_faults(struct preview *preview, const struct account *account)
{
    if (account_flaw(account)) {
        add_fault(preview, &preview->bad_rows, account, account_flaw(account));
        preview->repeated_ids += account->flaw == FLAW_REPEATED_ID;
        return;
    }
    count_nulls(preview, account);
    const char *zone = NULL;
    for (size_t i = 0; !zone && i < preview->channel_count; i++)
        zone = recipient_unreadable_zone(preview->channels[i].channel, account);
    if (zone)
        add_fault(preview, &preview->unreadable_zones, account, zone);
}

static void count_verdict(struct preview *preview, struct channel_preview *channel,
                          const struct observer *observer)
{
    enum verdict verdict = observer->judgement.verdict;
    if (observer->recipient.left_out)
        add_fault(preview, &preview->partial_lists, observer->account,
                  observer->recipient.left_out);
    channel->escalated += verdict == VERDICT_SEND && observer->escalated_from;
    if (channel->verdicts[verdict]++ > 0 || !observer->recipient.detail)
        return;
    g_autofree char *flaw = g_strdup_printf("account %s: %s", account_id(observer->account),
                                            observer->recipient.detail);
    channel->first_flaws[verdict] = keep(preview, flaw);
}

static bool can_be_written(const struct observer *observer)
{
    const struct account *account = observer->account;
    bool has_figures = account->columns->kind == RULE_EXPIRY
                           ? account->period != 0
                           : account->is_due || account_is_healthy(account);
    return observer->recipient.verdict == VERDICT_SEND && has_figures;
}

static void name_owed(struct preview *preview, const struct account *account)
{
    struct figures figures = account_figures(account);
    struct owed_account owed = {keep(preview, account_id(account)),
                                keep(preview, account_get(account, "name")),
                                keep(preview, figures.balance), keep(preview, figures.threshold)};
    g_array_append_val(preview->owed, owed);
}

static void count_page(struct preview *preview, enum extent extent, const struct judge *judge,
                       struct writer *writer, struct namesakes *namesakes, const GPtrArray *page)
{
    for (unsigned i = 0; i < page->len; i++) {
        const struct account *account = page->pdata[i];
        bool is_alerted = false;
        for (size_t c = 0; c < preview->channel_count; c++) {
            const struct observer *observer = judge_observer(judge, c, i);
            bool sends = observer->judgement.verdict == VERDICT_SEND;
            count_verdict(preview, &preview->channels[c], observer);
            if (sends || (extent == EXTENT_ACCOUNT && can_be_written(observer)))
                writer_add(writer, c, observer);
            if (extent == EXTENT_TABLE)
                namesakes_add(namesakes, preview->channels[c].channel, observer);
            is_alerted |= sends;
        }
        preview->due += extent == EXTENT_DUE || account->is_due;
        preview->alerted += is_alerted;
        if (is_alerted && preview->owed->len < MOST_OWED)
            name_owed(preview, account);
    }
}

static bool assess(const struct ops *ops, struct preview *preview, enum extent extent,
                   struct spool *spool, GError **error)
{
    OWNED(writer) writer = writer_new(ops, preview, extent == EXTENT_ACCOUNT, error);
    OWNED(judge) judge = judge_new(preview->rule, ops->source, ops->ledger, ops->gate);
    OWNED(namesakes) namesakes = namesakes_new();
    const GPtrArray *page = NULL;
    while (writer && (page = spool_read(spool, error)) && page->len > 0) {
        g_autoptr(GPtrArray) judged = g_ptr_array_sized_new(page->len);
        for (unsigned i = 0; i < page->len; i++) {
            const struct account *account = page->pdata[i];
            look_for_faults(preview, account);
            if (extent != EXTENT_TABLE || account->is_due)
                g_ptr_array_add(judged, page->pdata[i]);
        }
        if (!judge_assess(judge, judged, error))
            return false;
        count_page(preview, extent, judge, writer, namesakes, judged);
        ops_progress(ops, "%s: %" PRId64 " due", preview->rule->name, preview->due);
    }
    preview->namesakes = namesakes_count(namesakes, preview->text);
    preview->gap = keep(preview, spool_gap(spool));
    return page != NULL;
}

static struct spool *read_rows(const struct ops *ops, const struct rule *rule, enum extent extent,
                               const char *id, GError **error)
{
    ops_progress(ops, "%s: running the query", rule->name);
    if (extent != EXTENT_ACCOUNT)
        return (extent == EXTENT_DUE ? source_scan : source_all)(ops->source, rule, error);
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(ids, g_strstrip(g_strdup(id)));
    OWNED(spool) spool = source_find(ops->source, rule, ids, error);
    if (!spool || spool_count(spool) > 0)
        return g_steal_pointer(&spool);
    ops_fail(error, FAILURE_NOT_FOUND, "its query omits the account %s", id);
    return NULL;
}

/* A scan sends nothing for a rule that does not fit its query. */
static bool check_columns(const struct ops *ops, struct preview *preview, GError **error)
{
    OWNED(columns) columns = source_describe(ops->source, preview->rule, error);
    if (!columns)
        return false;
    g_autoptr(GPtrArray) errors = g_ptr_array_new_with_free_func(g_free);
    query_check_rule(ops->config, preview->rule, columns, errors, preview->warnings);
    if (errors->len == 0)
        return true;
    g_ptr_array_add(errors, NULL);
    g_autofree char *all = g_strjoinv("\n", (char **)errors->pdata);
    return ops_fail(error, FAILURE_CONFIG, "its scans would fail:\n%s", all);
}

static void apply_limits(struct preview *preview)
{
    preview->is_held = policy_brake_holds(preview->rule->brake, preview->alerted);
    for (size_t i = 0; i < preview->channel_count; i++) {
        struct channel_preview *channel = &preview->channels[i];
        int64_t sends = channel->verdicts[VERDICT_SEND];
        struct rate rate = channel->channel->rate;
        int64_t limit = channel->channel->daily_limit;
        channel->time_at_rate = rate.count ? sends * rate.period / rate.count : 0;
        channel->days_at_limit = limit ? (sends + limit - 1) / limit : 0;
    }
}

static struct preview *make(const struct ops *ops, const struct rule *rule, enum extent extent,
                            const char *id, GError **error)
{
    struct preview *preview = g_new(struct preview, 1);
    *preview = (struct preview){.rule = rule,
                                .channels = g_new0(struct channel_preview, rule->channel_count),
                                .channel_count = rule->channel_count,
                                .owed = g_array_new(false, false, sizeof(struct owed_account)),
                                .notes = notes_new(),
                                .warnings = g_ptr_array_new_with_free_func(g_free),
                                .text = g_string_chunk_new(4096)};
    for (size_t i = 0; i < rule->channel_count; i++) {
        preview->channels[i].channel = rule->channels[i].channel;
        preview->channels[i].delay = rule->channels[i].delay;
    }
    OWNED(spool) spool =
        check_columns(ops, preview, error) ? read_rows(ops, rule, extent, id, error) : NULL;
    if (!spool || !assess(ops, preview, extent, spool, error)) {
        g_prefix_error(error, "rule %s: ", rule->name);
        preview_free(preview);
        return NULL;
    }
    if (rule->warn_before && outage_is_open("redis", NULL))
        NOTE(preview->notes, NOTE_PACES_UNKNOWN, .name = rule->name);
    apply_limits(preview);
    return preview;
}

struct preview *preview_make(const struct ops *ops, const struct rule *rule, GError **error)
{
    return make(ops, rule, EXTENT_DUE, NULL, error);
}

struct preview *preview_table(const struct ops *ops, const struct rule *rule, GError **error)
{
    return make(ops, rule, EXTENT_TABLE, NULL, error);
}

struct preview *preview_account(const struct ops *ops, const struct rule *rule, const char *id,
                                GError **error)
{
    return make(ops, rule, EXTENT_ACCOUNT, id, error);
}

int64_t preview_messages(const struct preview *preview)
{
    int64_t messages = 0;
    for (size_t i = 0; i < preview->channel_count; i++)
        messages += preview->channels[i].verdicts[VERDICT_SEND];
    return messages;
}

void preview_free(struct preview *preview)
{
    g_free(preview->channels);
    g_array_unref(preview->owed);
    g_ptr_array_unref(preview->notes);
    g_ptr_array_unref(preview->warnings);
    g_string_chunk_free(preview->text);
    g_free(preview);
}
