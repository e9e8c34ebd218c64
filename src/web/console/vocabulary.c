#include "vocabulary.h"

struct entry {
    const char *name;
    struct term term;
};

static const struct entry statuses[] = {
    {"queued", {PLAIN, PHRASE("Queued"), PHRASE("It is waiting for its turn.")}},
    {"retry", {WARY, PHRASE("Retrying"), PHRASE("An attempt failed, and another will follow.")}},
    {"deferred",
     {PLAIN, PHRASE("Deferred"), PHRASE("It is held back by quiet hours, a delay or a limit.")}},
    {"sent",
     {GOOD, PHRASE("Sent"), PHRASE("The provider took it, and has not said whether it arrived.")}},
    {"delivered", {GOOD, PHRASE("Delivered"), PHRASE("The provider says that it arrived.")}},
    {"undelivered",
     {BAD, PHRASE("Undelivered"),
      PHRASE("The provider took it, but later said that it did not arrive.")}},
    {"failed", {BAD, PHRASE("Failed"), PHRASE("It was refused, and is not tried again.")}},
    {"unknown",
     {WARY, PHRASE("Unknown"), PHRASE("The provider did not answer, so it may have arrived.")}},
    {"expired", {BAD, PHRASE("Expired"), PHRASE("It could not be sent in time.")}},
    {"cancelled", {PLAIN, PHRASE("Cancelled"), PHRASE("It was called off before it was sent.")}},
    {"withdrawn",
     {WARY, PHRASE("Withdrawn"), PHRASE("It failed, and the application was told so at once.")}},
    {"retrying", {WARY, PHRASE("Retrying or unanswered"), ""}},
    {"unsent", {BAD, PHRASE("Failed or expired"), ""}},
    {"unreached", {BAD, PHRASE("Lost in any way"), ""}},
    {"imported", {PLAIN, PHRASE("Imported"), PHRASE("Another system sent this alert.")}},
    {0},
};

static const struct entry verdicts[] = {
    {"send", {GOOD, PHRASE("To be alerted"), PHRASE("The next scan will send an alert.")}},
    {"waiting", {PLAIN, PHRASE("On its way"), PHRASE("An alert is waiting to be sent.")}},
    {"cooldown",
     {GOOD, PHRASE("Already alerted"), PHRASE("No other alert is sent during the cooldown.")}},
    {"reminded",
     {GOOD, PHRASE("Already reminded"),
      PHRASE("It has had all the reminders that the rule allows.")}},
    {"refused",
     {BAD, PHRASE("Address refused"),
      PHRASE("The last alert could not be delivered. A corrected address is alerted at once.")}},
    {"unanswered",
     {BAD, PHRASE("No answer"), PHRASE("The provider never said whether it took the last alert.")}},
    {"alerted_elsewhere",
     {PLAIN, PHRASE("Alerted elsewhere"), PHRASE("Another system has sent an alert recently.")}},
    {"foreign_key",
     {PLAIN, PHRASE("Held by another program"),
      PHRASE("Another program has started a cooldown in Redis.")}},
    {"muted", {WARY, PHRASE("Muted"), PHRASE("Messages on this channel are muted.")}},
    {"switched_off",
     {WARY, PHRASE("Switched off"), PHRASE("The customer has switched this channel off.")}},
    {"no_address",
     {WARY, PHRASE("No address"), PHRASE("The account has no address for this channel.")}},
    {"bad_address",
     {BAD, PHRASE("Bad address"), PHRASE("The account's address cannot be read as one.")}},
    {"bad_row", {BAD, PHRASE("Bad data"), PHRASE("The account's data cannot be used.")}},
    {"standby",
     {PLAIN, PHRASE("On standby"),
      PHRASE("It is used only if another channel cannot reach the customer.")}},
    {"not_due", {PLAIN, PHRASE("Not due"), PHRASE("There is nothing to warn about.")}},
    {0},
};

/* An episode's other causes are verdicts. */
static const struct entry causes[] = {
    {"cooldown",
     {WARY, PHRASE("Cooldown"),
      PHRASE("It became due again inside the cooldown of an earlier alert.")}},
    {"refused", {BAD, PHRASE("Refused"), PHRASE("The provider refused the alert.")}},
    {"undelivered",
     {BAD, PHRASE("Undelivered"),
      PHRASE("The provider took it, but later said that it did not arrive.")}},
    {"brake",
     {WARY, PHRASE("Brake"),
      PHRASE("The brake held the alert, as unusually many accounts were due.")}},
    {"quiet_hours",
     {WARY, PHRASE("Quiet hours"), PHRASE("The alert had to wait for quiet hours to end.")}},
    {"delay",
     {PLAIN, PHRASE("Delay"),
      PHRASE("The alert had to wait for its turn, or for the rule's delay.")}},
    {"daily_limit",
     {WARY, PHRASE("Daily limit"),
      PHRASE("The alert had to wait, as the channel's daily limit was used up.")}},
    {"channel_down",
     {BAD, PHRASE("Channel down"), PHRASE("The alert could not go, as the channel was failing.")}},
    {"too_fast",
     {WARY, PHRASE("Too fast"), PHRASE("It had run out already when a scan first found it due.")}},
    {0},
};

static const struct entry states[] = {
    {"due", {WARY, PHRASE("Due"), ""}},
    {"healthy", {GOOD, PHRASE("Healthy"), ""}},
    {"no_amount", {PLAIN, PHRASE("No amount or limit"), ""}},
    {"expired", {PLAIN, PHRASE("Expired over a day ago"), ""}},
    {"bad_row", {BAD, PHRASE("Bad data"), ""}},
    {"omitted",
     {PLAIN, PHRASE("Not watched"), PHRASE("This rule's query leaves the account out.")}},
    {"failed", {BAD, PHRASE("Failing"), PHRASE("This rule's query cannot be read just now.")}},
    {0},
};

static struct term look_up(struct page *page, const struct entry *entries, const char *name)
{
    for (const struct entry *entry = entries; entry->name; entry++)
        if (g_str_equal(entry->name, name))
            return (struct term){entry->term.tone, say(page, entry->term.label),
                                 say(page, entry->term.meaning)};
    return (struct term){PLAIN, name, ""}; /* written by a later release */
}

struct term status_term(struct page *page, const char *status)
{
    return look_up(page, statuses, status);
}

struct term delivery_term(struct page *page, const char *status, const char *remote_state)
{
    bool is_sent = g_str_equal(status, "sent");
    if (is_sent && g_strcmp0(remote_state, "delivered") == 0)
        return status_term(page, "delivered");
    if (is_sent && g_strcmp0(remote_state, "failed") == 0)
        return status_term(page, "undelivered");
    return status_term(page, status);
}

struct term state_term(struct page *page, const char *name)
{
    return look_up(page, states, name);
}

struct term verdict_term(struct page *page, const char *name)
{
    return look_up(page, verdicts, name);
}

struct term cause_term(struct page *page, const char *name)
{
    struct term term = look_up(page, causes, name);
    return *term.meaning ? term : verdict_term(page, name);
}

const char *note_tone(const struct note *note)
{
    static const char *const tones[] = {
        [GRAVITY_PLAIN] = PLAIN, [GRAVITY_GOOD] = GOOD, [GRAVITY_WARY] = WARY, [GRAVITY_BAD] = BAD};
    return tones[note_catalogue[note->kind].gravity];
}

const char *note_phrase(struct page *page, const struct note *note, const char *phrase)
{
    struct spellings spellings = {page_reason(page, note->detail), page_time(page, note->at),
                                  page_number(page, note->count),  page_number(page, note->limit),
                                  page_length(page, note->length), page_length(page, note->age)};
    g_autofree char *text = note_spell(note, say(page, phrase), spellings);
    return page_printf(page, "%s", text);
}

static void show_note(struct page *page, const struct note *note)
{
    const struct note_words *words = &note_catalogue[note->kind];
    html(page->out, "<div class='notice %s'><strong>%s</strong>", note_tone(note),
         note_phrase(page, note, words->title));
    if (words->advice)
        html(page->out, "<p>%s</p>", note_phrase(page, note, words->advice));
    show_detail(page, note_phrase(page, note, words->line));
    if (note->kind == NOTE_BRAKE || note->kind == NOTE_HELD)
        html(page->out, "<p><a href='%s'>%s</a></p>", page_link(page, "rule", "rule", note->name),
             say(page, "See what would go out"));
    if (note->kind == NOTE_CHANNEL_IDLE && page->exchange->access->may_act) {
        confirmation_open(
            page, "clear", say(page, "It works again…"),
            say(page, "This sends nothing. If the next message fails, the channel is down again."));
        page_hidden_field(page, "channel", note->name);
        confirmation_close(page, say(page, "Mark it as working"));
    }
    html(page->out, "</div>");
}

void show_notes(struct page *page, const GPtrArray *notes)
{
    for (unsigned i = 0; i < notes->len; i++)
        show_note(page, notes->pdata[i]);
}
