/* What the libFuzzer targets share. Each checks properties, not only that nothing crashes. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input as two strings, cut at its first newline. */
struct halves {
    char *first;
    const char *second;
};

__attribute__((unused)) static inline struct halves halves_of(const uint8_t *data, size_t size)
{
    char *text = g_strndup((const char *)data, size);
    char *rest = text;
    strsep(&rest, "\n");
    return (struct halves){text, rest ? rest : ""};
}

__attribute__((unused)) static inline void halves_clear(struct halves *halves)
{
    g_free(halves->first);
}

#define HALVES __attribute__((cleanup(halves_clear))) struct halves
