/* The calls behind the forms that mute and unmute. */
#pragma once

#include "../calls.h"

/* Without a `channel`, the first mutes each one. */
action_call submit_mute, submit_unmute;
