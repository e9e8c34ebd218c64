/* Holds every account's balance against its stored pace. One thread at a time. */
#pragma once

#include "sighting.h"

/* `amounts` has the id, balance and threshold of all accounts. Returns those that may be due by the
 * time left alone. If the sighting learns, it also stores `header` with the time of this scan, and
 * deletes the paces of accounts that are gone. */
struct spool *source_survey(const struct sighting *sighting, struct spool *amounts,
                            struct pace_header header, GError **error);
