/* Writes a mail: 7-bit, CRLF, and no line that starts with a dot. Pure. */
#pragma once

#include "mailbox.h"

#include "alertd/sender/sender.h"

/* `reply_to` is left out if it has no address. The caller frees the result. */
GString *mime_write(const struct message *message, const struct mailbox *from,
                    const struct mailbox *reply_to, wall_time now);
