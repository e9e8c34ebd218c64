/* Finds due accounts whose messages would reach one address with nothing to tell them apart. For
 * one thread. It holds about 30 bytes for each address that it is given. */
#pragma once

#include "alertd/ops/preview.h"
#include "alertd/scan/subject.h"

struct namesakes;

struct namesakes *namesakes_new(void);
void namesakes_free(struct namesakes *namesakes);
DEFINE_OWNED(namesakes)

void namesakes_add(struct namesakes *namesakes, const struct channel *channel,
                   const struct observer *observer);
/* How many accounts share an address with another, and two that do. The text goes into `text`. */
struct faults namesakes_count(struct namesakes *namesakes, GStringChunk *text);
