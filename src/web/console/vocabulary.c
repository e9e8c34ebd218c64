#include "vocabulary.h"

#include "alertd/ops/phrases.h"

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
    {"imported", {PLAIN, PHRASE("Imported"), PHRASE("Another system sent this alert.")}},
    {0},
};

static const struct entry verdicts[] = {
    {"send", {GOOD, PHRASE("To be alerted"), PHRASE("The next scan will send an alert.")}},
    {"waiting", {PLAIN, PHRASE("On its way"), PHRASE("An alert is waiting to be sent.")}},
    {"cooldown",
     {GOOD, PHRASE("Already alerted"), PHRASE("No other alert is sent during the cooldown.")}},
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

static const struct entry states[] = {
    {"due", {WARY, PHRASE("Due"), ""}},
    {"healthy", {GOOD, PHRASE("Healthy"), ""}},
    {"no_amount", {PLAIN, PHRASE("No balance or threshold"), ""}},
    {"bad_row", {BAD, PHRASE("Bad data"), ""}},
    {"omitted",
     {PLAIN, PHRASE("Not watched"), PHRASE("This rule's query leaves the account out.")}},
    {"failed", {BAD, PHRASE("Failing"), PHRASE("This rule's query cannot be read just now.")}},
    {0},
};

/* In `label`, {1} is the note's name and {2} its time. `meaning` is the advice. */
static const struct term notes_by_kind[] = {
    [NOTE_POSTGRES] = {BAD, PHRASE("PostgreSQL cannot be used"),
                       PHRASE("Alerts wait until it is back, and none is lost. Check the server "
                              "and the url in [postgres].")},
    [NOTE_REDIS] = {BAD, PHRASE("Redis cannot be used"),
                    PHRASE("Alerts go on, but events wait. Check the server and the url in "
                           "[redis].")},
    [NOTE_NO_DAEMON] = {BAD, PHRASE("No daemon is at work"),
                        PHRASE("Nothing is scanned or sent. The daemon's log says why.")},
    [NOTE_SCAN_FAILED] = {BAD, PHRASE("The scan of {1} fails"),
                          PHRASE("It alerts nobody until its query works. Run alertd check.")},
    [NOTE_SCAN_OVERDUE] = {BAD, PHRASE("The scan of {1} is overdue"),
                           PHRASE("Look for a slow query, or a daemon that lacks this rule.")},
    [NOTE_BRAKE] = {WARY, PHRASE("The brake holds {1}"),
                    PHRASE("Unusually many accounts are due at once. Open the rule to see what "
                           "would go out, and release it if that is right.")},
    [NOTE_CONFIG] = {WARY, PHRASE("The config does not fit the data"),
                     PHRASE("Ask the operator to run alertd check.")},
    [NOTE_CHANNEL_DOWN] = {BAD, PHRASE("The channel {1} is down"),
                           PHRASE("Its messages wait, and go out once it works. Check the "
                                  "provider, then try alertd test.")},
    [NOTE_FALLBACK] = {WARY, PHRASE("A fallback channel is sending instead"), NULL},
    [NOTE_DAILY_LIMIT] = {WARY, PHRASE("The daily limit is used up"), NULL},
    [NOTE_DELAY] = {PLAIN, PHRASE("This channel sends after a delay"), NULL},
    [NOTE_QUIET_HOURS] = {PLAIN, PHRASE("Quiet hours last until {2}"), NULL},
    [NOTE_OUTAGE] = {BAD, PHRASE("Something has been failing since {2}"),
                     PHRASE("Work that needs it waits, and goes on by itself once it is mended.")},
    [NOTE_STALL] = {WARY, PHRASE("Messages are waiting too long"),
                    PHRASE("Mend the cause below, or raise the channel's rate or workers.")},
    [NOTE_STRANDED] = {WARY, PHRASE("Messages wait for a rule or channel that is gone"),
                       PHRASE("If it was renamed, give it was = OLD-NAME. Otherwise cancel them.")},
    [NOTE_LOSSES] = {BAD, PHRASE("Most messages on {1} did not arrive in the last hour"),
                     PHRASE("Check the reason below with the provider. Accounts that are still due "
                            "are alerted again after a pause.")},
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

static void show_note(struct page *page, const struct note *note)
{
    const struct term *term = &notes_by_kind[note->kind];
    const char *title = say(page, term->label, note->name, page_time(page, note->at));
    html(page->out, "<div class='notice %s'><strong>%s</strong>", term->tone, title);
    if (term->meaning)
        html(page->out, "<p>%s</p>", say(page, term->meaning));
    /* The text is worded for a terminal, which shows times without their zone. */
    g_autoptr(GString) text = g_string_new(note->text);
    if (note->at)
        g_string_replace(text, local_time(note->at).text, page_time(page, note->at), 0);
    html(page->out, "<small lang='en'>%s</small>", text->str);
    if (note->kind == NOTE_BRAKE && note->name)
        html(page->out, "<p><a href='%s'>%s</a></p>", page_link(page, "rule", "rule", note->name),
             say(page, "See what would go out"));
    html(page->out, "</div>");
}

void show_notes(struct page *page, const GPtrArray *notes)
{
    for (unsigned i = 0; i < notes->len; i++)
        show_note(page, notes->pdata[i]);
}
