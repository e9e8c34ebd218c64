/* To blame a user silences them for a whole cooldown, so it takes evidence. Neither the step nor
 * the code is enough: Postfix reports a refused sender, greeting or client at RCPT, with 550. */
#include "refusal.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* An RFC 3463 status of either class, such as STATUS("1\\.1") for 4.1.1 and 5.1.1. */
#define STATUS(subject_and_detail) "^\\d+ [45]\\.(" subject_and_detail ")\\b"
#define WORDS(alternatives) "\\b(" alternatives ")"

struct clue {
    const char *pattern;
    const char *key;
    bool blames_user;
    enum smtp_step only_at; /* or 0 */
};

/* The first that matches decides. */
static const struct clue clues[] = {
    {"^421", NULL, false, 0},
    {"^4.*" WORDS("gr[ae]y.?list"), NULL, true, 0},

    {WORDS("starttls|encryption|must use tls"), "tls", false, 0},
    {"^53[0458]|" WORDS("authenticat|auth required|log ?in\\b"), "user", false, 0},
    {WORDS("relay(?! recipient)|rcpthosts"), "user", false, 0},
    {WORDS("helo|ehlo"), "helo", false, 0},
    {STATUS("1\\.[78]|7\\.60") "|" WORDS("sender|mail from|from address|send ?as|not verified|"
                                         "spf|dkim|dmarc"),
     "from", false, 0},
    {WORDS("rate\\b|rate.?limit|too many|frequen|throttl|hl:|mi:|submissionquota|"
           "(sending|daily|hourly) (limit|quota)"),
     "rate", false, 0},
    {STATUS("7\\.\\d+") "|" WORDS("policy|spam|dt:spm|block|blacklist|banned|reputation|"
                                  "client host|access denied|configuration"),
     NULL, false, 0},

    /* After the text, Microsoft 365 means the sender's mailbox by the same words. */
    {STATUS("2\\.[12]") "|" WORDS("mailbox (is )?full|over ?quota"), NULL, true, STEP_RCPT},
    {STATUS("2\\.2|3\\.[125]") "|" WORDS("quota"), NULL, false, 0},

    {STATUS("1\\.(1|2|3|4|6|10)"), NULL, true, 0},
    {WORDS("(no such|unknown|invalid|bad|illegal) (user|recipient|mailbox)|"
           "(user|recipient|mailbox) (is )?(unknown|not found|unavailable|disabled|does ?n.t)|"
           "non-?existent (user|account|mailbox)"),
     NULL, true, 0},
    {WORDS("unroute?able address|invalid address|(address|account) (is )?(unknown|does ?n.t)"),
     NULL, true, STEP_RCPT},
    {STATUS("2\\.3|3\\.4|6\\.\\d+") "|" WORDS("message (size|(is )?too (big|large))|content\\b"),
     NULL, true, 0},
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
        if ((!clue->only_at || clue->only_at == step) &&
            g_regex_match_simple(clue->pattern, text, G_REGEX_CASELESS, 0))
            return clue;
    return NULL;
}

struct blame refusal_blame(enum smtp_step step, const char *reply)
{
    bool is_temporary = reply[0] == '4';
    if (!is_temporary && reply[0] != '5')
        return (struct blame){OUTCOME_CHANNEL_FAULT, "url"};
    if (step < STEP_MAIL)
        return (struct blame){OUTCOME_CHANNEL_FAULT, is_temporary ? NULL : handshake_keys[step]};

    const struct clue *clue = find_clue(step, reply);
    const char *key = clue ? clue->key : NULL;
    if (step == STEP_MAIL)
        return (struct blame){OUTCOME_CHANNEL_FAULT,
                              key || is_temporary ? key : handshake_keys[step]};
    if (clue ? clue->blames_user : is_temporary)
        return (struct blame){is_temporary ? OUTCOME_TEMPORARY : OUTCOME_REFUSED, NULL};
    return (struct blame){OUTCOME_CHANNEL_FAULT, key};
}
