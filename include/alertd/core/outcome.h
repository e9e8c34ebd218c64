/* How one attempt to send went. */
#pragma once

/* Ordered so that, of several recipients' outcomes, the least speaks for the delivery. */
enum outcome {
    OUTCOME_ACCEPTED,
    OUTCOME_UNKNOWN,       /* the request left and no answer came */
    OUTCOME_CHANNEL_FAULT, /* login, credit, throttle, policy, TLS, down: no user is to blame */
    OUTCOME_TEMPORARY,     /* this message may pass later; others may pass now */
    OUTCOME_REFUSED,       /* the reply names this address or this text, for good */
    OUTCOME_UNSUBSCRIBED,  /* refused because the user opted out at the provider */
};
