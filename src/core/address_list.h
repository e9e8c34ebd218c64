/* What the readers of addresses have in common. */
#pragma once

#include "alertd/core/address.h"

#define LIST_SEPARATORS ",;\r\n"

struct address_reader {
    /* The length of the member that `text` starts with. */
    size_t (*measure)(const char *text);
    /* `member` is trimmed, has been through words_plain() and may be overwritten. */
    char *(*clean)(char *member, const char *context, GError **error);
    const char *context;
    /* The length of the entry at `at` in `list`: up to a separator that is surely no slip. */
    size_t (*measure_entry)(const char *list, const char *at);
};

char *address_clean_list(const char *typed, struct address_reader reader, GError **error);
char *address_salvage_list(const char *typed, struct address_reader reader, char **left_out,
                           GError **error);

/* Whether `typed` is there, is UTF-8 and is not too long. */
bool address_check_typed(const char *typed, GError **error);

/* Sets `error` and returns NULL. */
char *address_refuse(GError **error, const char *reason);

/* `text` without a leading `scheme`, in either case; NULL if it has none. */
char *address_after_scheme(char *text, const char *scheme);
