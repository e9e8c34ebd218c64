/* Takes a stranger's mail apart with GMime, within bounds. A message is for one thread. */
#pragma once

#include <gmime/gmime.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeMessage, g_object_unref)

/* For the caller to free. NULL if it is no mail. */
GMimeMessage *mail_parse(const char *mail, size_t length);

/* The first part of one of these types, which belongs to the message. It does not look into
 * enclosed messages. */
GMimeObject *mail_find_part(GMimeMessage *message, const char *const *types);

/* A part's lines, decoded and unfolded, for the caller to free. */
GStrv mail_part_lines(GMimeObject *part);

/* All that a person would read, outside enclosed messages, as valid UTF-8 for the caller to
 * free. */
char *mail_text(GMimeMessage *message);
