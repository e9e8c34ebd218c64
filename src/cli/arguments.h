/* The command line, and the help that describes it. */
#pragma once

#include "command.h"

/* Complains and returns false if it is wrong. `call` starts zeroed, and borrows from `argv`; the
 * caller frees its array of operands either way. */
bool arguments_read(int argc, char **argv, struct invocation *call);

/* For one command, or for the program if it is NULL. */
void arguments_help(const struct command *command);
