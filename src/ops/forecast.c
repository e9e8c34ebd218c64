#include "forecast.h"

#include "alertd/ops/phrases.h"
#include "explain_notes.h"

static void add_once(GPtrArray *notes, const GPtrArray *more)
{
    for (unsigned i = 0; i < more->len; i++) {
        const struct note *note = more->pdata[i];
        bool is_known = note->kind == NOTE_LEDGER_ALONE;
        for (unsigned j = 0; j < notes->len; j++)
            is_known |= g_str_equal(note->text, ((const struct note *)notes->pdata[j])->text);
        if (!is_known)
            note_add(notes, *note);
    }
}

static bool holds_up(const GPtrArray *notes)
{
    static const bool harmless[NOTE_KINDS] = {[NOTE_LEDGER_ALONE] = true,
                                              [NOTE_UNREADABLE_ZONE] = true,
                                              [NOTE_PARTIAL_LIST] = true,
                                              [NOTE_LOSSES] = true};
    for (unsigned i = 0; i < notes->len; i++)
        if (!harmless[((const struct note *)notes->pdata[i])->kind])
            return true;
    return false;
}

static struct explanation *explain(const struct ops *ops, const char *origin, const char *account,
                                   GPtrArray *notes)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *customer = lookup_owner(
        ops, origin ? config_rule_in_ledger(ops->config, origin) : NULL, account, &error);
    struct explanation *explanation = customer ? explanation_make(ops, customer, &error) : NULL;
    if (!explanation)
        NOTE(notes, NOTE_FORECAST_UNKNOWN, .detail = error->message);
    return explanation;
}

/* Returns whether an alert is owed. */
static bool forecast_alert(const struct explanation *explanation, const struct rule_finding *rule,
                           const struct channel_finding *finding, GPtrArray *notes)
{
    const char *name = finding->channel->name;
    enum verdict verdict = finding->judgement.verdict;
    if (verdict != VERDICT_SEND && verdict != VERDICT_WAITING) {
        NOTE(notes, NOTE_DOES_NOT_GO, .name = name, .detail = finding->reason);
        return false;
    }
    bool waits = holds_up(finding->notes) || holds_up(rule->notes) ||
                 holds_up(explanation->notes) ||
                 (finding->last && finding->last->next_at > explanation->now);
    NOTE(notes, waits ? NOTE_GOES_LATER : NOTE_GOES_NOW, .name = name);
    add_once(notes, finding->notes);
    add_once(notes, rule->notes);
    add_once(notes, explanation->notes);
    if (finding->last && finding_was_just_sent(finding, explanation->now))
        NOTE(notes, NOTE_JUST_SENT, .name = name,
             .age = MAX(explanation->now - finding->last->done_at, SECOND));
    return true;
}

static bool is_selected(const char *name, const char *selected)
{
    return !selected || g_str_equal(name, selected);
}

/* With an origin, `account` is an id of that one's. */
static bool is_meant(const struct rule_finding *finding, const char *origin, const char *account)
{
    return !origin || (g_str_equal(finding->rule->ledger_name, origin) &&
                       is_selected(account, rule_finding_id(finding)));
}

void forecast_alerts(const struct ops *ops, const char *account, struct selection selection,
                     GPtrArray *notes, GPtrArray *owing)
{
    OWNED(explanation) explanation = explain(ops, selection.origin, account, notes);
    for (size_t r = 0; explanation && r < explanation->rule_count; r++) {
        const struct rule_finding *rule = &explanation->rules[r];
        if (!is_meant(rule, selection.origin, account))
            continue;
        if (rule->failure)
            NOTE(notes, NOTE_FORECAST_UNKNOWN, .detail = rule->failure->message);
        for (size_t i = 0; rule->account && i < rule->rule->channel_count; i++)
            if (is_selected(rule->channels[i].channel->ledger_name, selection.channel) &&
                forecast_alert(explanation, rule, &rule->channels[i], notes))
                g_ptr_array_add(owing, g_strdup(rule->rule->ledger_name));
    }
}

void forecast_channel(const struct ops *ops, const char *channel, GPtrArray *notes)
{
    const struct channel *found = config_channel_in_ledger(ops->config, channel);
    if (found)
        explain_channel_state(ops, found, notes, NULL);
}

void forecast_delivery(const struct ops *ops, const char *account, struct selection selection,
                       GPtrArray *notes)
{
    const struct rule *rule = config_rule_in_ledger(ops->config, selection.origin);
    if (!rule) {
        forecast_channel(ops, selection.channel, notes);
        return;
    }
    OWNED(explanation) explanation = explain(ops, selection.origin, account, notes);
    if (!explanation)
        return;
    const struct rule_finding *found = NULL;
    for (size_t r = 0; r < explanation->rule_count; r++)
        if (is_meant(&explanation->rules[r], selection.origin, account))
            found = &explanation->rules[r];
    if (!found)
        NOTE(notes, NOTE_FORECAST_UNKNOWN, .detail = "the query no longer returns the account");
    for (size_t i = 0; found && i < rule->channel_count; i++) {
        const struct channel_finding *finding = &found->channels[i];
        enum verdict verdict = finding->judgement.verdict;
        if (!is_selected(finding->channel->ledger_name, selection.channel))
            continue;
        if (found->failure)
            NOTE(notes, NOTE_FORECAST_UNKNOWN, .detail = found->failure->message);
        else if (!found->account || verdict == VERDICT_NOT_DUE || verdict_is_skip(verdict))
            NOTE(notes, NOTE_DOES_NOT_GO, .name = finding->channel->name,
                 .detail =
                     found->account ? finding->reason : "the query no longer returns the account");
        else
            add_once(notes, finding->notes);
    }
    add_once(notes, explanation->notes);
}
