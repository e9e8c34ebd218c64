/* How one attempt to send to one address went. */
#pragma once

/* From the best to the worst. */
enum outcome {
    OUTCOME_ACCEPTED,
    OUTCOME_UNKNOWN,       /* the request left and no answer came */
    OUTCOME_CHANNEL_FAULT, /* only the channel can be at fault: down, TLS, login, credit, throttle
                            */

    /* The reply could be about the channel or about this message. What becomes of other
     * deliveries decides. */
    OUTCOME_UNCLEAR_TEMPORARY,
    OUTCOME_UNCLEAR_REFUSAL,

    /* The reply is known to be about this address or this text. */
    OUTCOME_TEMPORARY,
    OUTCOME_REFUSED,
    OUTCOME_UNSUBSCRIBED, /* refused because the user opted out at the provider */
};
