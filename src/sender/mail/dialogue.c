#include "dialogue.h"

#include <string.h>

#define REPLY_MAX_BYTES ((size_t)16 * 1024)

static const struct {
    const char *command, *name;
    const char *go_on; /* how a reply starts that lets the session go on */
} steps[] = {
    [STEP_GREETING] = {NULL, "the greeting", "220"},
    [STEP_HELLO] = {"EHLO ", "EHLO", "2"},
    [STEP_STARTTLS] = {"STARTTLS\r", "STARTTLS", "220"},
    [STEP_AUTH] = {"AUTH ", "AUTH", "235"},
    [STEP_MAIL] = {"MAIL ", "MAIL", "2"},
    [STEP_RCPT] = {"RCPT ", "RCPT", "2"},
    [STEP_DATA] = {"DATA\r", "DATA", "354"},
    [STEP_DOT] = {NULL, "the end of the message", "2"},
};

void dialogue_settle(struct dialogue *dialogue, enum outcome outcome, const char *key,
                     const char *reply)
{
    if (dialogue->is_settled)
        return;
    if (key && g_str_equal(key, "password") && smtp_of(dialogue->channel)->oauth_url)
        key = "user";
    dialogue->outcome = result_set(&dialogue->result, outcome, key, "%s", reply);
    dialogue->is_settled = true;
}

void dialogue_restart(struct dialogue *dialogue)
{
    dialogue->is_settled = false;
    dialogue->is_reused = true;
    dialogue->step = STEP_MAIL;
}

/* Whether nothing has been heard of a reused connection since its last message. */
static bool may_be_stale(const struct dialogue *dialogue)
{
    return !dialogue->is_settled && dialogue->is_reused && dialogue->step == STEP_MAIL;
}

void dialogue_cut(struct dialogue *dialogue, const char *key, const char *cause)
{
    dialogue->is_broken = true;
    if (may_be_stale(dialogue))
        dialogue->is_stale = true;
    bool has_left = dialogue->step == STEP_DOT;
    g_autofree char *reply = g_strdup_printf("%s%s at %s", has_left ? "no answer: " : "", cause,
                                             steps[dialogue->step].name);
    /* A server that checks each recipient may hang over one of them. */
    enum outcome unsent =
        dialogue->step >= STEP_RCPT ? OUTCOME_UNCLEAR_TEMPORARY : OUTCOME_CHANNEL_FAULT;
    dialogue_settle(dialogue, has_left ? OUTCOME_UNKNOWN : unsent, key, reply);
}

static const char *missing_offer(const struct smtp_settings *smtp)
{
    if (smtp->oauth_url)
        return "the server does not offer AUTH XOAUTH2";
    if (!smtp->auth)
        return "the server offers neither AUTH PLAIN nor AUTH LOGIN";
    return smtp->mechanisms == MECHANISM_PLAIN ? "the server does not offer AUTH PLAIN"
                                               : "the server does not offer AUTH LOGIN";
}

unsigned dialogue_other_mechanism(const struct dialogue *dialogue)
{
    bool was_refused = dialogue->step == STEP_AUTH && dialogue->reply[0] == '5';
    if (!dialogue->secret || dialogue->is_logged_in || (dialogue->attempted && !was_refused))
        return 0;
    unsigned spent = dialogue->attempted ? dialogue->attempted : dialogue->mechanisms;
    return dialogue->offered & smtp_of(dialogue->channel)->mechanisms & ~spent;
}

bool dialogue_may_begin(struct dialogue *dialogue)
{
    if (smtp_of(dialogue->channel)->tls == TLS_STARTTLS && !dialogue->is_secured)
        dialogue_settle(dialogue, OUTCOME_CHANNEL_FAULT, "tls",
                        "the server does not offer STARTTLS");
    else if (dialogue->secret && !dialogue->is_logged_in)
        dialogue_settle(dialogue, OUTCOME_CHANNEL_FAULT,
                        smtp_of(dialogue->channel)->auth ? "auth" : "user",
                        missing_offer(smtp_of(dialogue->channel)));
    return !dialogue->is_settled;
}

void dialogue_end(struct dialogue *dialogue)
{
    if (dialogue->is_answered && dialogue->step == STEP_HELLO)
        dialogue_may_begin(dialogue);
    if (dialogue->is_answered && dialogue->step == STEP_STARTTLS)
        dialogue_settle(dialogue, OUTCOME_CHANNEL_FAULT, "tls", "the TLS handshake failed");
    dialogue_cut(dialogue, NULL, "the server hung up");
}

static void await_reply(struct dialogue *dialogue, enum smtp_step step)
{
    dialogue->step = step;
    dialogue->is_answered = false;
    dialogue->reply[0] = '\0';
    dialogue->heard = 0;
}

void dialogue_hand_over(struct dialogue *dialogue)
{
    await_reply(dialogue, STEP_DOT);
}

static bool starts(const char *bytes, size_t length, const char *prefix)
{
    return prefix && length >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

/* Of a line that starts with AUTH: an offer, or the command. */
static unsigned mechanisms_in(const char *line)
{
    if (g_ascii_strncasecmp(line, "AUTH", strlen("AUTH")) != 0)
        return 0;
    unsigned found = 0;
    g_auto(GStrv) words = g_strsplit_set(line, " =", -1);
    for (char **word = words; *word; word++) {
        if (g_ascii_strcasecmp(*word, "PLAIN") == 0)
            found |= MECHANISM_PLAIN;
        if (g_ascii_strcasecmp(*word, "LOGIN") == 0)
            found |= MECHANISM_LOGIN;
    }
    return found;
}

static void note_credential(struct dialogue *dialogue, const char *command, size_t length)
{
    g_autofree char *line = g_strchomp(g_strndup(command, length));
    dialogue->attempted |= mechanisms_in(line);
    const char *space = strrchr(line, ' ');
    bool names_mechanism = space && space == strchr(line, ' ');
    if (!names_mechanism)
        g_strlcpy(dialogue->credential, space ? space + 1 : line, sizeof dialogue->credential);
}

bool dialogue_say(struct dialogue *dialogue, const char *command, size_t length)
{
    if (starts(command, length, "QUIT\r")) {
        dialogue_end(dialogue);
        return true;
    }
    /* Anything else goes on with the step: HELO, or the answer to a challenge. */
    enum smtp_step step = dialogue->step;
    for (enum smtp_step next = 0; next < G_N_ELEMENTS(steps); next++)
        if (starts(command, length, steps[next].command))
            step = next;
    if (dialogue->is_settled || (step == STEP_MAIL && !dialogue_may_begin(dialogue)))
        return false;
    dialogue->said_helo |= starts(command, length, "HELO ");
    dialogue->is_pipelined = step == STEP_RCPT && g_strstr_len(command, (gssize)length, "\nDATA\r");
    if (step == STEP_HELLO)
        dialogue->offered = 0;
    if (step == STEP_AUTH)
        note_credential(dialogue, command, length);
    await_reply(dialogue, step);
    return true;
}

/* Some servers quote the command that they did not understand. */
static bool quotes_secret(const struct dialogue *dialogue, const char *reply)
{
    return dialogue->step == STEP_AUTH && dialogue->secret &&
           (strstr(reply, dialogue->secret) ||
            (dialogue->credential[0] && strstr(reply, dialogue->credential)));
}

static void refuse(struct dialogue *dialogue)
{
    g_autofree char *reply = g_utf8_make_valid(dialogue->reply, -1);
    if (quotes_secret(dialogue, reply))
        reply[3] = '\0';
    if (may_be_stale(dialogue) && g_str_has_prefix(reply, "421"))
        dialogue->is_stale = true;
    struct blame blame = refusal_blame(dialogue->step, reply);
    if (dialogue->step == STEP_MAIL && g_strcmp0(blame.key, "from") == 0 &&
        smtp_of(dialogue->channel)->envelope_from)
        blame.key = "envelope_from";
    bool was_settled = dialogue->is_settled;
    dialogue_settle(dialogue, blame.outcome, blame.key, reply);
    if (was_settled)
        return;
    dialogue->result.likely = blame.likely;
    dialogue->result.is_dead_address = blame.is_dead_address;
}

static void take_reply(struct dialogue *dialogue)
{
    const char *reply = dialogue->reply;
    dialogue->is_answered = true;
    if (g_str_has_prefix(reply, steps[dialogue->step].go_on)) {
        dialogue->is_secured |= dialogue->step == STEP_STARTTLS;
        dialogue->is_logged_in |= dialogue->step == STEP_AUTH;
        if (dialogue->step == STEP_DOT)
            dialogue_settle(dialogue, OUTCOME_ACCEPTED, NULL, reply);
        else if (dialogue->step == STEP_RCPT && dialogue->is_pipelined)
            await_reply(dialogue, STEP_DATA);
        return;
    }
    bool is_challenge = dialogue->step == STEP_AUTH && g_str_has_prefix(reply, "334");
    bool wants_helo = dialogue->step == STEP_HELLO && !dialogue->said_helo &&
                      (g_str_has_prefix(reply, "500") || g_str_has_prefix(reply, "502"));
    if (dialogue->step == STEP_DOT && reply[0] != '4' && reply[0] != '5')
        dialogue_cut(dialogue, NULL, "a reply that makes no sense");
    else if (!is_challenge && !wants_helo)
        refuse(dialogue);
}

/* A reply is kept as one line: the code, then the text of each of its lines. */
static void take_line(struct dialogue *dialogue, char *line)
{
    if (strspn(g_strchomp(line), "0123456789") != 3) {
        dialogue_cut(dialogue, "url", "a reply that is not SMTP");
        return;
    }
    bool is_last = line[3] != '-';
    if (!is_last)
        line[3] = ' ';
    if (dialogue->step == STEP_HELLO && line[3])
        dialogue->offered |= mechanisms_in(line + 4);
    g_strlcat(dialogue->reply, dialogue->reply[0] ? line + 3 : line, sizeof dialogue->reply);
    if (is_last)
        take_reply(dialogue);
}

void dialogue_hear(struct dialogue *dialogue, const char *bytes, size_t length)
{
    for (const char *at = bytes; at < bytes + length && !dialogue->is_broken; at++) {
        /* A farewell, or text slipped in behind STARTTLS to pass for protected. */
        if (dialogue->is_answered) {
            dialogue_cut(dialogue, NULL, "the server spoke out of turn");
        } else if (++dialogue->heard > REPLY_MAX_BYTES) {
            dialogue_cut(dialogue, NULL, "an endless reply");
        } else if (*at == '\n') {
            dialogue->line[dialogue->line_length] = '\0';
            dialogue->line_length = 0;
            take_line(dialogue, dialogue->line);
        } else if (dialogue->line_length < sizeof dialogue->line - 1) {
            dialogue->line[dialogue->line_length++] = g_ascii_iscntrl(*at) ? ' ' : *at;
        }
    }
}
