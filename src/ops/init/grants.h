#pragma once

#include "draft.h"

/* SQL for a role that may read what the draft's rules read, and no more. The caller frees it. */
char *grants_write(struct draft *draft);
