/* A rule's `listen`: a thread that checks each account that a NOTIFY names. Whenever it may have
 * missed one, or a NOTIFY names none, it asks for a scan. */
#pragma once

#include "shared.h"

struct ear;

/* Returns once it listens, or has failed to for the first time. */
struct ear *ear_open(struct engine *engine, const struct rule *rule);
/* Joins the thread, which ends at shutdown. */
void ear_close(struct ear *ear);
