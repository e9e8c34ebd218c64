#include "standing.h"

#include "alertd/config/opt_outs.h"
#include "alertd/ops/names.h"
#include "alertd/ops/phrases.h"
#include "figures.h"
#include "timeline.h"
#include "vocabulary.h"

static void show_pace(struct page *page, const struct rule_finding *finding)
{
    const char *per_day = finding->per_day;
    show_fact(page, say(page, "Spending"),
              per_day ? say(page, "About {1} a day", per_day)
              : finding->rule->policy.kind == RULE_QUOTA
                  ? say(page, "Not known yet, so the levels alone decide")
                  : say(page, "Not known yet, so the threshold alone decides"),
              NULL);
    millis left = finding->account->outlook.time_left;
    if (finding->empty_at && left > 0)
        show_fact(page, say(page, "Runs out"),
                  say(page, "In about {1}, on {2}", page_length(page, left),
                      page_time(page, ops_now(page->exchange->ops) + left)),
                  NULL);
}

static void show_amounts(struct page *page, const struct rule_finding *finding)
{
    html(page->out, "<dl class='facts'>");
    show_figures(page, finding->rule->policy.kind,
                 (struct figures){finding->balance, finding->threshold, finding->account->period});
    show_fact(page, say(page, "Level"), finding->level, NULL);
    if (finding->rule->warn_before)
        show_pace(page, finding);
    show_fact(page, say(page, "Bad data"), page_reason(page, account_flaw(finding->account)), NULL);
    show_fact(page, say(page, "Last scan"), page_time(page, finding->scanned_at), NULL);
    html(page->out, "</dl>");
}

static void show_channel(struct page *page, const struct account *account,
                         const struct channel_finding *finding)
{
    const struct judgement *judgement = &finding->judgement;
    struct term term = verdict_term(page, verdict_name(judgement->verdict));
    html(page->out, "<div class='part'><div class='row spread'><h3>%s</h3>",
         finding->channel->name);
    show_badge(page, term.tone, term.label);
    html(page->out, "</div><p>%s", term.meaning);
    if (judgement->until && judgement->until < FOREVER)
        html(page->out, " %s",
             judgement->verdict == VERDICT_REFUSED || judgement->verdict == VERDICT_UNANSWERED
                 ? say(page, "It is tried again after {1}.", page_time(page, judgement->until))
                 : say(page, "The cooldown ends at {1}.", page_time(page, judgement->until)));
    if (finding->escalated_from)
        html(page->out, " %s",
             say(page, "It stands in for {1}, which cannot reach the customer.",
                 finding->escalated_from->name));
    html(page->out, "</p>");
    if (judgement->verdict == VERDICT_BAD_ADDRESS) {
        /* Any other kind of address is a secret. */
        enum medium medium = finding->channel->medium;
        if (medium == MEDIUM_EMAIL || medium == MEDIUM_SMS)
            show_detail(page, account_get(account, finding->channel->to_column));
        show_detail(page, page_reason(page, finding->reason));
    } else {
        show_detail(page, finding->address);
    }
    show_notes(page, finding->notes);
    html(page->out, "</div>");
}

static void show_rule(struct page *page, const struct rule_finding *finding)
{
    struct term state = state_term(page, rule_finding_state(finding));
    const char *id = rule_finding_id(finding);
    html(page->out, "<section class='card'><header><h2>%s%s%s</h2>", finding->rule->name,
         id ? " " : "", text_or(id, ""));
    show_badge(page, state.tone, state.label);
    html(page->out, "</header>");
    if (finding->account)
        show_amounts(page, finding);
    if (!finding->account || finding->notes->len > 0) {
        html(page->out, "<div class='part'>");
        if (!finding->account)
            html(page->out, "<p>%s</p>", state.meaning);
        show_detail(page, finding->failure ? finding->failure->message : NULL);
        show_notes(page, finding->notes);
        html(page->out, "</div>");
    }
    for (size_t i = 0; finding->account && i < finding->rule->channel_count; i++)
        show_channel(page, finding->account, &finding->channels[i]);
    card_close(page);
}

static void show_mute(struct page *page, const char *account, const struct mute_report *mute)
{
    html(page->out, "<div class='part'><p>%s</p>", mute_sentence(page, mute));
    if (page->exchange->access->may_act) {
        bool is_operators = g_str_equal(mute->reason, "operator");
        confirmation_open(page, "unmute", say(page, "Unmute…"),
                          is_operators
                              ? say(page, "An opt-out by the customer stays in force.")
                              : say(page, "Do this only if the customer has asked for it."));
        page_hidden_field(page, "whose", is_operators ? "operator" : "customer");
        if (mute->topic && config_topic(page->config, mute->topic))
            page_hidden_field(page, "topic", mute->topic);
        page_hidden_field(page, "account", account);
        page_hidden_field(page, "channel", names_show_channel(page->config, mute->channel));
        confirmation_close(page, say(page, "Lift the mute"));
    }
    html(page->out, "</div>");
}

static void show_mute_form(struct page *page, const char *account)
{
    confirmation_open(page, "mute", say(page, "Mute…"),
                      say(page, "The customer gets no warning on that channel meanwhile."));
    page_hidden_field(page, "account", account);
    html(page->out, "<div class='row'><label>%s<select name='channel'>", say(page, "Channel"));
    for (size_t i = 0; i < page->config->channel_count; i++)
        html(page->out, "<option>%s</option>", page->config->channels[i].name);
    html(page->out,
         "<option value=''>%s</option></select></label><label>%s<select name='for'><option "
         "value=''>%s</option>"
         "<option value='1d'>%s</option><option value='7d'>%s</option>"
         "<option value='30d'>%s</option></select></label></div>",
         say(page, "All channels"), say(page, "For how long"), say(page, "Until it is lifted"),
         page_length(page, DAY), page_length(page, 7 * DAY), page_length(page, 30 * DAY));
    confirmation_close(page, say(page, "Mute"));
}

static bool is_alerted_on(const struct explanation *explanation, const struct channel *channel)
{
    for (size_t r = 0; r < explanation->rule_count; r++)
        for (size_t i = 0; i < explanation->rules[r].rule->channel_count; i++)
            if (explanation->rules[r].channels[i].channel == channel)
                return true;
    return false;
}

static void show_reset_form(struct page *page, const struct explanation *explanation)
{
    const struct config *config = page->config;
    confirmation_open(
        page, "reset", say(page, "Alert again…"),
        say(page, "This ends the cooldowns. If the account is due, it is alerted now."));
    page_hidden_field(page, "account", explanation->id);
    for (size_t r = 0; r < explanation->rule_count; r++)
        for (size_t i = 0; i < explanation->rules[r].rule->channel_count; i++) {
            const struct channel_finding *finding = &explanation->rules[r].channels[i];
            if (finding_was_just_sent(finding, explanation->now))
                show_notice(
                    page, WARY,
                    say(page, "An alert went by {1} only {2} ago", finding->channel->name,
                        page_length(page, MAX(explanation->now - finding->last->done_at, SECOND))),
                    NULL, NULL);
        }
    html(page->out, "<label>%s<select name='channel'>", say(page, "Channel"));
    for (size_t i = 0; i < config->channel_count; i++)
        if (is_alerted_on(explanation, &config->channels[i]))
            html(page->out, "<option>%s</option>", config->channels[i].name);
    html(page->out, "<option value=''>%s</option></select></label>", say(page, "All channels"));
    confirmation_close(page, say(page, "Alert again"));
}

static void show_controls(struct page *page, const struct explanation *explanation)
{
    bool may_act = page->exchange->access->may_act;
    if (!may_act && explanation->mutes->len == 0)
        return;
    card_open(page, say(page, "Mutes and cooldowns"), NULL);
    for (unsigned i = 0; i < explanation->mutes->len; i++)
        show_mute(page, explanation->id, &g_array_index(explanation->mutes, struct mute_report, i));
    if (may_act) {
        html(page->out, "<div class='part'><div class='row'>");
        show_mute_form(page, explanation->id);
        show_reset_form(page, explanation);
        html(page->out, "</div></div>");
    }
    card_close(page);
}

void show_standing(struct page *page, const struct explanation *explanation)
{
    for (size_t i = 0; i < explanation->rule_count; i++)
        show_rule(page, &explanation->rules[i]);
    show_controls(page, explanation);
}
