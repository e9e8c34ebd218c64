/* Who is to blame when a mail server says no. Pure. */
#pragma once

#include "alertd/core/outcome.h"

#include <stdbool.h>

/* What a reply answers, in the order of a session. */
enum smtp_step {
    STEP_GREETING,
    STEP_HELLO,
    STEP_STARTTLS,
    STEP_AUTH,
    STEP_MAIL,
    STEP_RCPT,
    STEP_DATA,
    STEP_DOT,
};

struct blame {
    enum outcome outcome;
    const char *key; /* static; or NULL */
    /* As in struct send_result. */
    enum outcome likely;
    bool is_dead_address;
};

/* `reply` is valid UTF-8 on one line, and starts with its code. */
struct blame refusal_blame(enum smtp_step step, const char *reply);

/* Whether a bounce's reason, in valid UTF-8, says that the address is dead. `if_unclear` is the
 * answer where it names no cause that we know. */
bool refusal_says_dead(const char *words, bool if_unclear);
