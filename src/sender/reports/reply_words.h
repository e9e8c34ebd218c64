/* What a customer's SMS asks for. Pure. */
#pragma once

#include "alertd/sender/report.h"

/* REPORT_STOP or REPORT_START for one of the lists' words with nothing else but courtesies,
 * punctuation, or a signature on later lines; else REPORT_REPLY. The lists have commas between
 * their words. All text is valid UTF-8. */
enum report_kind reply_meaning(const char *text, const char *stop_words, const char *start_words);
