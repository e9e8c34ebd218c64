/* From RCPT on, neither the step nor the code tells whose fault a refusal is: Postfix reports a
 * refused sender, greeting or client there too, with 550. So such a reply is unclear, and other
 * deliveries decide. The clues only spare a plainly dead mailbox its retries, and name the key that
 * the operator should look at. */
#include "refusal.h"

#include "../pattern.h"

#include <string.h>

/* An RFC 3463 status of either class, such as STATUS("1\\.1") for 4.1.1 and 5.1.1. */
#define STATUS(subject_and_detail) "(?<![\\w.])[45]\\.(" subject_and_detail ")(?!\\.?\\d)"
#define WORDS(alternatives) "\\b(" alternatives ")"

enum suspect {
    THE_CHANNEL,
    THE_MESSAGE,
    CERTAINLY_THE_MESSAGE, /* its address or its text */
    A_DEAD_ADDRESS,
};

struct clue {
    const char *pattern;
    const char *key;
    enum suspect suspect;
    enum smtp_step only_at; /* or 0 */
};

/* The first that matches decides. */
static const struct clue clues[] = {
    {"^4.*" WORDS("gr[ae]y.?list"), NULL, CERTAINLY_THE_MESSAGE, 0},

    {WORDS("starttls|encryption|must use tls"), "tls", THE_CHANNEL, 0},
    {"^53[0458]|" WORDS("authenticat|auth required|log ?in\\b|relay(?! recipient)|rcpthosts"),
     "user", THE_CHANNEL, 0},
    {WORDS("helo|ehlo"), "helo", THE_CHANNEL, 0},
    {STATUS("1\\.[78]|7\\.60") "|" WORDS("sender|mail from|from address|send ?as|not verified|"
                                         "spf|dkim|dmarc"),
     "from", THE_CHANNEL, 0},
    {WORDS("rate\\b|rate.?limit|too many|frequen|throttl|hl:|mi:|submissionquota|"
           "(sending|daily|hourly) (limit|quota)"),
     "rate", THE_CHANNEL, 0},
    {STATUS("7\\.\\d+|3\\.[125]") "|" WORDS("policy|spam|dt:spm|block|blacklist|banned|reputation|"
                                            "client host|access denied|configuration"),
     NULL, THE_CHANNEL, 0},

    /* After the text, Microsoft 365 and Yahoo mean the sender's mailbox by the same words. */
    {STATUS("2\\.2") "|" WORDS("(mail|in)box (is )?full|over ?quota|quota exceeded"), NULL,
     CERTAINLY_THE_MESSAGE, STEP_RCPT},
    {STATUS("1\\.(1|2|3|4|6|10)"), NULL, A_DEAD_ADDRESS, 0},
    {STATUS("2\\.1") "|" WORDS(
         "unroute?able address|invalid address|no mailbox here|doesn.t have an? \\S+ account|"
         "(no such|unknown|invalid|bad|illegal|non-?existent) (user|recipient|mailbox|account)|"
         "(user|recipient|mailbox|address|account) +(is |was |has been )?"
         "(unknown|not found|disabled|does ?n.t)"),
     NULL, A_DEAD_ADDRESS, STEP_RCPT},
    /* The standard's own words for any 550. */
    {WORDS("(user|recipient|mailbox|address|account) (is )?unavailable"), NULL,
     CERTAINLY_THE_MESSAGE, STEP_RCPT},
    {STATUS("2\\.3|3\\.4|6\\.\\d+"), NULL, CERTAINLY_THE_MESSAGE, 0},
    {WORDS("message (size|(is )?too (big|large))|content\\b"), NULL, THE_MESSAGE, 0},
};

static const char *const handshake_keys[] = {
    [STEP_GREETING] = NULL,   [STEP_HELLO] = "helo", [STEP_STARTTLS] = "tls",
    [STEP_AUTH] = "password", [STEP_MAIL] = "from",
};

/* An address or a link may spell any word: sender@relay.example. */
static char *without_names(const char *reply)
{
    g_auto(GStrv) words = g_strsplit(reply, " ", -1);
    for (char **word = words; *word; word++)
        if (strchr(*word, '@') || strstr(*word, "://"))
            **word = '\0';
    return g_strjoinv(" ", words);
}

static const struct clue *find_clue(enum smtp_step step, const char *reply)
{
    g_autofree char *text = without_names(reply);
    for (const struct clue *clue = clues; clue < clues + G_N_ELEMENTS(clues); clue++)
        if ((!clue->only_at || clue->only_at == step) && pattern_matches(clue->pattern, text))
            return clue;
    return NULL;
}

static struct blame blame_channel(const char *key)
{
    return (struct blame){OUTCOME_CHANNEL_FAULT, key, .likely = OUTCOME_CHANNEL_FAULT};
}

struct blame refusal_blame(enum smtp_step step, const char *reply)
{
    bool is_temporary = reply[0] == '4';
    if (!is_temporary && reply[0] != '5')
        return blame_channel("url");
    if (g_str_has_prefix(reply, "421"))
        return blame_channel(NULL);
    if (step < STEP_MAIL)
        return blame_channel(is_temporary ? NULL : handshake_keys[step]);

    const struct clue *clue = find_clue(step, reply);
    const char *key = clue ? clue->key : NULL;
    if (step == STEP_MAIL)
        return blame_channel(key || is_temporary ? key : handshake_keys[step]);

    enum suspect suspect = clue ? clue->suspect : is_temporary ? THE_MESSAGE : THE_CHANNEL;
    enum outcome own = is_temporary ? OUTCOME_TEMPORARY : OUTCOME_REFUSED;
    if (suspect >= CERTAINLY_THE_MESSAGE)
        return (struct blame){own, NULL, own, suspect == A_DEAD_ADDRESS && !is_temporary};
    /* A throttle lets some mail through, and what it refuses is no worse than the rest. */
    bool may_pass_later = is_temporary || g_strcmp0(key, "rate") == 0;
    return (struct blame){may_pass_later ? OUTCOME_UNCLEAR_TEMPORARY : OUTCOME_UNCLEAR_REFUSAL, key,
                          .likely = suspect == THE_MESSAGE ? own : OUTCOME_CHANNEL_FAULT};
}

bool refusal_says_dead(const char *words, bool if_unclear)
{
    if (pattern_matches("(^|[ :;])4(\\d\\d[ -]|\\.\\d\\.\\d+( |$))", words))
        return false;
    const struct clue *clue = find_clue(STEP_RCPT, words);
    return clue ? clue->suspect == A_DEAD_ADDRESS : if_unclear;
}
