/* The words for each kind of note. src/web/assets/console.zh.json has their Chinese. */
#include "alertd/ops/notes.h"

const struct note_words note_catalogue[NOTE_KINDS] = {
    [NOTE_POSTGRES] = {GRAVITY_BAD, "PostgreSQL cannot be used", "postgres: {detail}",
                       "Alerts wait until it is back, and none is lost. Check the server and the "
                       "url in [postgres]."},
    [NOTE_REDIS] =
        {GRAVITY_BAD, "Redis cannot be used", "redis: {detail}",
         "Alerts go on, but events wait. Check the server, and the url and prefix in [redis]."},
    [NOTE_LEDGER_ALONE] = {GRAVITY_WARY, "Redis cannot be used",
                           .line = "Redis does not answer, so the ledger decides alone"},
    [NOTE_PACES_UNKNOWN] =
        {GRAVITY_BAD, "Who is due by their spending cannot be known",
         "the paces of {name} are in Redis, which does not answer, so the threshold alone decides",
         "More accounts may be due than are shown."},
    [NOTE_NO_DAEMON] = {GRAVITY_BAD, "No daemon is at work", "no daemon is running",
                        "Nothing is scanned or sent. The daemon's log says why."},
    [NOTE_NO_LEDGER] =
        {GRAVITY_BAD, "No daemon is at work",
         .line =
             "the schema {name} holds no ledger yet: no daemon has run, or it has been dropped"},
    [NOTE_NEVER_RAN] = {GRAVITY_BAD, "No daemon is at work", .line = "no daemon has run yet"},
    [NOTE_SOURCE] = {GRAVITY_BAD, "The accounts of {name} cannot be read",
                     "the source of {name} cannot be used: {detail}",
                     "It alerts nobody until that database is back."},
    [NOTE_SCAN_FAILED] = {GRAVITY_BAD, "The scan of {name} fails",
                          "the last scan of {name} failed: {detail}",
                          "It alerts nobody until its query works. Run alertd check."},
    [NOTE_SCAN_OVERDUE] = {GRAVITY_BAD, "The scan of {name} is overdue",
                           "{name} was last scanned {age} ago, although its interval is {length}",
                           "Look for a slow query, or a daemon that lacks this rule."},
    [NOTE_CLOCK_SET_BACK] =
        {GRAVITY_BAD, "The scan of {name} is overdue",
         .line = "{name} has not been scanned since PostgreSQL's clock was set back"},
    [NOTE_NEVER_SCANNED] = {GRAVITY_BAD, "The scan of {name} is overdue",
                            "{name} has never been scanned",
                            "Look for a slow query, or a daemon that lacks this rule."},
    [NOTE_BRAKE] = {GRAVITY_WARY, "The brake holds {name}",
                    "the brake of {name} holds {count} {alert|alerts} since {at}; see alertd "
                    "preview and alertd release",
                    "Unusually many accounts are due at once. Open the rule to see what would go "
                    "out, and release it if that is right."},
    [NOTE_BRAKE_RELEASED] = {GRAVITY_PLAIN, "The brake of {name} is released",
                             .line = "the brake of {name} holds {count} {alert|alerts} since {at}; "
                                     "the next scan passes it"},
    [NOTE_HELD] = {GRAVITY_WARY, "The brake holds {name}",
                   .line = "the brake holds {count} {alert|alerts} since {at}; see alertd release"},
    [NOTE_CONFIG] = {GRAVITY_WARY, "The config does not fit the data", "{detail}",
                     "Ask the operator to run alertd check."},
    [NOTE_UNREADABLE_ZONE] =
        {GRAVITY_WARY, "The account's time zone cannot be read",
         .line = "the time zone {detail} cannot be read, so quiet hours go by the channel's"},
    [NOTE_PARTIAL_LIST] = {GRAVITY_WARY, "Some of the addresses cannot be read",
                           .line = "a part of its list cannot be read, and gets nothing: {detail}"},
    [NOTE_CHANNEL_DOWN] =
        {GRAVITY_BAD, "The channel {name} is down",
         "the channel {name} is down since {at}: {detail}",
         "What waits for it goes out once it works. Check the provider, then try alertd test."},
    [NOTE_WAITS_FOR_CHANNEL] = {GRAVITY_BAD, "The channel {name} is down",
                                .line = "the channel is down since {at}: {detail}"},
    [NOTE_CHANNEL_FAILING] = {GRAVITY_WARY, "Messages on {name} are failing",
                              "{count} {message|messages} on {name} failed, and none has been "
                              "accepted since {at}: {detail}",
                              "They are tried again. Mend what the reply names."},
    [NOTE_FALLBACK] = {GRAVITY_WARY, "A fallback channel is sending instead",
                       .line = "{name} sends in its place"},
    [NOTE_DAILY_LIMIT] = {GRAVITY_WARY, "The daily limit of {name} is used up",
                          "today's daily_limit of {limit} is used up on {name}",
                          "Its messages wait for the next day."},
    [NOTE_DAILY_LIMIT_HOLDS] = {GRAVITY_WARY, "The daily limit of {name} is used up",
                                "today's daily_limit of {limit} is used up on {name}, and {count} "
                                "{message waits|messages wait}",
                                "They go on the next day, or once daily_limit is raised."},
    [NOTE_DELAY] = {GRAVITY_PLAIN, "{name} sends after a delay",
                    .line = "it is sent only if the account is still due {length} later"},
    [NOTE_QUIET_HOURS] = {GRAVITY_PLAIN, "{name} waits for quiet hours to end",
                          .line = "quiet hours last until {at}"},
    [NOTE_RECORDS_BEGIN] =
        {GRAVITY_WARY, "The records begin at {at}",
         .line = "keep_history is {length}, so the records before {at} are missing or incomplete"},
    [NOTE_CHANNEL_IDLE] = {GRAVITY_BAD, "The channel {name} was down when it was last tried",
                           "the channel {name} was down when it was last tried, at {at}, and "
                           "nothing waits for it: {detail}",
                           "It may be back. The next message will tell, or alertd test."},

    [NOTE_RETRIED] = {GRAVITY_GOOD, "It is queued again", .line = "{name} is due now."},
    [NOTE_RETRIED_IN_DOUBT] = {GRAVITY_GOOD, "It is queued again",
                               .line = "{name} is due now; an earlier attempt may have arrived."},
    [NOTE_CANCELLED] = {GRAVITY_GOOD, "The delivery is cancelled", .line = "{name} is cancelled."},
    [NOTE_CANCELLED_IN_DOUBT] =
        {GRAVITY_GOOD, "It is not tried again",
         .line = "{name} will not be sent again. It may have arrived, so the next "
                 "alert waits as after no answer."},
    [NOTE_CANCELLED_REST] = {GRAVITY_GOOD, "It is not tried again",
                             .line = "{name} will not be sent to the rest of its list."},
    [NOTE_MATCHED] =
        {GRAVITY_PLAIN, "Nothing has changed",
         .line = "{count} {delivery matches|deliveries match}. To go on, add --at-most {count}."},
    [NOTE_NONE_MATCHED] = {GRAVITY_PLAIN, "Nothing has changed",
                           .line = "No delivery matches that this could change."},
    [NOTE_ALL_RETRIED] =
        {GRAVITY_GOOD, "Queued again: {count}",
         .line = "{count} {delivery is|deliveries are} due again, behind other alerts. An "
                 "alert goes only if it is still due, and outside quiet hours."},
    [NOTE_ALL_CANCELLED] =
        {GRAVITY_GOOD, "Cancelled: {count}",
         .line = "{count} {delivery is|deliveries are} cancelled, but for any that had "
                 "just left. The next scan alerts the accounts that are still due."},
    [NOTE_IN_BACKGROUND] = {GRAVITY_PLAIN, "This is still going on",
                            .line = "a daemon works through the rest in the background"},
    [NOTE_RESET] = {GRAVITY_GOOD, "The cooldowns are reset", .line = "Account {name} is reset."},
    [NOTE_MUTED] = {GRAVITY_GOOD, "Muted",
                    .line = "Nothing goes out on {name} while the mute lasts."},
    [NOTE_MUTED_BEFORE] = {GRAVITY_PLAIN, "Muted",
                           .line = "A mute on {name} that lasts as long or longer stays."},
    [NOTE_UNMUTED] = {GRAVITY_GOOD, "The mute is lifted", .line = "That mute on {name} has ended."},
    [NOTE_UNMUTED_BEFORE] = {GRAVITY_PLAIN, "Nothing has changed",
                             .line = "That mute on {name} had ended already."},
    [NOTE_RELEASED] =
        {GRAVITY_GOOD, "Released",
         .line = "The next scan of {name} passes the brake, which holds {count} {alert|alerts}."},
    [NOTE_RELEASED_BEFORE] = {GRAVITY_PLAIN, "Nothing has changed",
                              .line = "The brake of {name} was released already."},
    [NOTE_NOT_HELD] = {GRAVITY_PLAIN, "Nothing has changed",
                       .line = "No brake holds {name}, so nothing is released."},
    [NOTE_CLEARED] = {GRAVITY_GOOD, "Marked as working",
                      .line = "{name} counts as up until a message fails on it again."},
    [NOTE_NOT_DOWN] = {GRAVITY_PLAIN, "Nothing has changed", .line = "{name} is not down."},

    [NOTE_GOES_NOW] = {GRAVITY_GOOD, "An alert goes by {name} now",
                       .line = "an alert goes by {name} now"},
    [NOTE_GOES_LATER] = {GRAVITY_WARY, "An alert by {name} is owed, but may have to wait",
                         .line = "an alert by {name} is owed, but may have to wait"},
    [NOTE_DOES_NOT_GO] = {GRAVITY_WARY, "Nothing goes by {name}",
                          .line = "nothing goes by {name}: {detail}"},
    [NOTE_JUST_SENT] = {GRAVITY_WARY, "An alert has just gone by {name}",
                        .line = "the last alert by {name} went only {age} ago"},
    [NOTE_SOME_IN_DOUBT] = {GRAVITY_WARY, "Some may have arrived already",
                            .line = "{count} of them got no answer, and may have arrived"},
    [NOTE_STILL_MUTED] = {GRAVITY_WARY, "Muted", .line = "another mute or opt-out on {name} stays"},
    [NOTE_KEYS_KEPT] =
        {GRAVITY_WARY, "Redis cannot be used",
         .line = "Redis does not answer, so a key that another program has set there may "
                 "still hold the alert back"},
    [NOTE_FORECAST_UNKNOWN] = {GRAVITY_WARY, "What follows cannot be known now",
                               .line = "the account cannot be read just now: {detail}"},

    /* The log has a line for each of these, which the terminal repeats. */
    [NOTE_OUTAGE] = {GRAVITY_BAD, "Something has been failing since {at}", "{detail}",
                     "Work that needs it waits, and goes on by itself once it is mended."},
    [NOTE_STALL] = {GRAVITY_WARY, "Work has been waiting since {at}", .line = "{detail}"},
    [NOTE_STALL_BY_LOAD] =
        {GRAVITY_WARY, "Messages are waiting too long",
         "{count} {delivery|deliveries} of {name} waited since {at}",
         "They come faster than the channel sends. See its workers and timeout."},
    [NOTE_STALL_BY_FAILURES] = {GRAVITY_BAD, "Messages on {name} are failing",
                                "{count} {message|messages} on {name} failed, and none has been "
                                "accepted since {at}: {detail}",
                                "They are tried again. Mend what the reply names."},
    [NOTE_STRANDED] = {GRAVITY_WARY, "Messages wait for a rule or channel that is gone",
                       "{count} {delivery|deliveries} of {name} waited since {at}",
                       "If it was renamed, give it was = OLD-NAME. Otherwise cancel them."},
    [NOTE_LOSSES] =
        {GRAVITY_BAD, "Most messages on {name} did not arrive in the last hour",
         "{count} of {limit} were refused or reported lost; the commonest reason: {detail}",
         "Check the reason below with the provider. Accounts that are still due are alerted again "
         "after a pause."},
};
