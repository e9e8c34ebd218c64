#pragma once

#include "alertd/ops/explain.h"

/* Once the verdicts are in: notes what else stands between them and a message. */
bool explain_add_notes(const struct ops *ops, struct explanation *explanation, GError **error);

/* Adds to `notes` whether the channel is down, or has used up its daily limit. */
bool explain_channel_state(const struct ops *ops, const struct channel *channel, GPtrArray *notes,
                           GError **error);
