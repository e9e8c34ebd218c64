/* Bounces in plain words, read by the signs that servers have in common. Pure. */
#pragma once

#include "mail_parts.h"

/* Whether a mail system wrote the message, and neither a person nor their automatic reply. */
bool prose_is_from_mail_system(GMimeMessage *message);

/* What the system says in `text`, without the mail that it returns. For the caller to free. */
char *prose_own_words(const char *text);

/* Adds a struct mail_notice for each recipient, if `words` tell of a loss or a delay. */
void prose_read(GArray *notices, GMimeMessage *message, const char *words);
