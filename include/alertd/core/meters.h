/* What this process has done since it started, for Prometheus. Safe on any thread. Nothing is
 * counted until a channel is announced. Names and labels must need no escaping. */
#pragma once

#include "alertd/base/clock.h"

#include <glib.h>

/* These start a channel's histograms, and one of its counters, at zero. */
void meters_announce(const char *channel);
void meters_announce_send(const char *channel, const char *status);
void meters_announce_feedback(const char *channel, const char *kind);

/* `status` is that of the log's `send` line. */
void meters_count_send(const char *channel, const char *status);
void meters_count_feedback(const char *channel, const char *kind);
void meters_time_attempt(const char *channel, millis length);
void meters_time_to_sent(const char *channel, millis since_queued);

/* Appends them all in Prometheus's text format. */
void meters_write(GString *out);
