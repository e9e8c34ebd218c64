#include "unit.h"

#include "../../src/sender/mail/refusal.h"

#include <glib.h>

/* What `alertd test` makes of the reply. */
static void expect(enum smtp_step step, const char *reply, enum outcome outcome, const char *key)
{
    struct blame blame = refusal_blame(step, reply);
    if (blame.likely != outcome || g_strcmp0(blame.key, key) != 0)
        fail_msg("%s: outcome %d, key %s", reply, blame.likely, blame.key ? blame.key : "none");
}

static void a_reply_that_names_the_mailbox_blames_the_user(void **state G_GNUC_UNUSED)
{
    static const char *const replies[] = {
        ("550 5.1.1 <a@b.example>: Recipient address rejected: "
         "User unknown in local recipient table"),
        ("550 5.1.1 <a@b.example>: Recipient address rejected: "
         "User unknown in relay recipient table"),
        "550 5.1.1 <sender@relay.example> does not exist, see https://b.example/spam-policy",
        "550 5.1.2 <a@b.example>: Recipient address rejected: Domain not found",
        "501 5.1.3 Bad recipient address syntax",
        "552 5.2.2 The account is over quota",
        "550 5.2.1 This account is disabled",
        "550 Unrouteable address",
        "550 No such user here",
        "550 Mailbox not found",
        "550 User not found: a@b.example",
        "550 Requested action not taken: mailbox unavailable",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++)
        expect(STEP_RCPT, replies[i], OUTCOME_REFUSED, NULL);
}

static void a_reply_that_names_the_text_blames_the_message(void **state G_GNUC_UNUSED)
{
    expect(STEP_DOT, "552 5.3.4 Error: message file too big", OUTCOME_REFUSED, NULL);
    expect(STEP_DOT, "552 Message size exceeds fixed limit", OUTCOME_REFUSED, NULL);
    expect(STEP_DOT, "550 5.6.0 malformed", OUTCOME_REFUSED, NULL);
    expect(STEP_DOT, "550 Mail content denied", OUTCOME_REFUSED, NULL);
}

static void our_own_set_up_never_blames_the_user(void **state G_GNUC_UNUSED)
{
    static const char *const replies[][2] = {
        {"554 5.7.1 <a@b.example>: Relay access denied", "user"},
        {"454 4.7.1 <a@b.example>: Relay access denied", "user"},
        {"550 relay not permitted", "user"},
        {"550 Mailbox unavailable. Unable to relay", "user"},
        {"553 sorry, that domain isn't in my list of allowed rcpthosts", "user"},
        {"530 5.7.0 Authentication required", "user"},
        {"530 5.7.0 Must issue a STARTTLS command first", "tls"},
        {"504 5.5.2 <host>: Helo command rejected: need fully-qualified hostname", "helo"},
        {"550 5.1.0 <a@b.example>: Sender address rejected: User unknown", "from"},
        {"450 4.1.8 <a@b.example>: Sender address rejected: Domain not found", "from"},
        {"550 Unrouteable address Sender verify failed", "from"},
        {"554 Message rejected: Email address is not verified", "from"},
        {"550 5.7.60 Client does not have permissions", "from"},
        {"550 Connection frequency limited", "rate"},
        {"451 MI:SFQ", "rate"},
        {"550 5.4.5 Daily user sending limit exceeded", "rate"},
        {"554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException", "rate"},
        {"554 5.7.1 <a@b.example>: Recipient address rejected: Access denied", NULL},
        {"554 5.7.1 Service unavailable; Client host [192.0.2.1] blocked", NULL},
        {"451 4.3.5 Server configuration error", NULL},
        {"432 4.3.2 Concurrent connections limit exceeded", NULL},
        {"554 DT:SPM", NULL},
        {"421 4.1.1 closing", NULL},
        {"550 Administrative prohibition", NULL},
        {"554 Transaction failed", NULL},
        {"503 5.5.1 Bad sequence of commands", NULL},
    };
    for (enum smtp_step step = STEP_RCPT; step <= STEP_DOT; step++)
        for (size_t i = 0; i < G_N_ELEMENTS(replies); i++)
            expect(step, replies[i][0], OUTCOME_CHANNEL_FAULT, replies[i][1]);
    expect(STEP_DOT, "554 5.2.2 mailbox full", OUTCOME_CHANNEL_FAULT, NULL);
}

static void nothing_before_rcpt_blames_the_user(void **state G_GNUC_UNUSED)
{
    static const char *const keys[] = {NULL, "helo", "tls", "password", "from"};
    for (enum smtp_step step = STEP_GREETING; step <= STEP_MAIL; step++) {
        expect(step, "550 5.1.1 no such user", OUTCOME_CHANNEL_FAULT, keys[step]);
        expect(step, "451 later", OUTCOME_CHANNEL_FAULT, NULL);
    }
    expect(STEP_MAIL, "530 5.7.57 Client not authenticated", OUTCOME_CHANNEL_FAULT, "user");
}

static void other_temporary_replies_concern_one_message(void **state G_GNUC_UNUSED)
{
    expect(STEP_RCPT, "450 4.7.1 Greylisted, see policy", OUTCOME_TEMPORARY, NULL);
    expect(STEP_RCPT, "452 4.2.2 over quota", OUTCOME_TEMPORARY, NULL);
    expect(STEP_DOT, "451 4.3.0 queue file write error", OUTCOME_TEMPORARY, NULL);
    expect(STEP_DOT, "451", OUTCOME_TEMPORARY, NULL);
}

static void only_a_dead_address_or_a_closed_door_is_certain(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *reply;
        enum smtp_step step;
        enum outcome outcome;
    } cases[] = {
        {"550 5.1.1 no such user", STEP_RCPT, OUTCOME_REFUSED},
        {"452 4.2.2 over quota", STEP_RCPT, OUTCOME_TEMPORARY},
        {"421 closing", STEP_RCPT, OUTCOME_CHANNEL_FAULT},
        {"550 no", STEP_MAIL, OUTCOME_CHANNEL_FAULT},
        {"550 Mailbox not found or access denied", STEP_RCPT, OUTCOME_UNCLEAR_REFUSAL},
        {"550 5.7.1", STEP_RCPT, OUTCOME_UNCLEAR_REFUSAL},
        {"554 Postfach unbekannt", STEP_RCPT, OUTCOME_UNCLEAR_REFUSAL},
        {"450 4.7.1", STEP_RCPT, OUTCOME_UNCLEAR_TEMPORARY},
        {"550 Request failed; Mailbox unavailable", STEP_DOT, OUTCOME_UNCLEAR_REFUSAL},
        {"550 5.6.0 malformed", STEP_DOT, OUTCOME_REFUSED},
        {"550 Mail content denied", STEP_DOT, OUTCOME_UNCLEAR_REFUSAL},
        {"451 4.3.0 later", STEP_DOT, OUTCOME_UNCLEAR_TEMPORARY},
        {"550 5.4.5 Daily user sending limit exceeded", STEP_DOT, OUTCOME_UNCLEAR_TEMPORARY},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (refusal_blame(cases[i].step, cases[i].reply).outcome != cases[i].outcome)
            fail_msg("%s was misjudged", cases[i].reply);
}

static void only_a_clear_and_lasting_reply_says_dead(void **state G_GNUC_UNUSED)
{
    static const char *const dead[] = {
        "550 5.1.1 <spam@b.example>: Recipient address rejected: User unknown",
        "550 5.1.10 RESOLVER.ADR.RecipientNotFound",
        "550 5.1.2 Domain not found",
        "550 5.2.1 This account is disabled",
        "550 No such user here",
        "554 delivery error: dd This user doesn't have a b.example account",
    };
    static const char *const alive[] = {
        "450 4.1.1 User unknown",
        "552 5.2.2 The account is over quota",
        "550 5.1.1 Mailbox is full",
        "550 5.1.1 Rejected as spam",
        "550 5.1.1 <we@a.example>: Sender address rejected: User unknown",
        "550 5.2.1 The user is receiving mail at a rate that prevents delivery",
        "550 Requested action not taken: mailbox unavailable",
        "554 5.7.1 Client host [10.5.1.1] blocked",
        "552 5.3.4 Message too big",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(dead); i++)
        if (!refusal_blame(STEP_RCPT, dead[i]).is_dead_address ||
            !refusal_says_dead(dead[i], false))
            fail_msg("%s", dead[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(alive); i++)
        if (refusal_blame(STEP_RCPT, alive[i]).is_dead_address || refusal_says_dead(alive[i], true))
            fail_msg("%s", alive[i]);
    assert_false(refusal_says_dead("host 10.5.1.1 said: 550 No", false));
    assert_true(refusal_says_dead("550 No", true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_clear_and_lasting_reply_says_dead),
        cmocka_unit_test(a_reply_that_names_the_mailbox_blames_the_user),
        cmocka_unit_test(a_reply_that_names_the_text_blames_the_message),
        cmocka_unit_test(our_own_set_up_never_blames_the_user),
        cmocka_unit_test(only_a_dead_address_or_a_closed_door_is_certain),
        cmocka_unit_test(nothing_before_rcpt_blames_the_user),
        cmocka_unit_test(other_temporary_replies_concern_one_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
