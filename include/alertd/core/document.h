/* JSON from outside, read by dotted path. Numbers keep every digit as written.
 * One thread at a time. */
#pragma once

#include "alertd/base/error.h"
#include "alertd/base/owned.h"

#define DOCUMENT_MAX_BYTES ((size_t)256 * 1024)
#define DOCUMENT_MAX_DEPTH 32

struct document;

/* Any JSON value within the limits. `text` need not end in NUL. A byte order mark is skipped.
 * A repeated key is refused, since readers disagree on which one counts; so is \u0000. */
struct document *document_parse(const char *text, size_t length, GError **error);
void document_free(struct document *document);
DEFINE_OWNED(document)

bool document_is_object(const struct document *document);

/* The value at a path such as "exts.items.0.id": a string's content, or else its JSON.
 * NULL if it is absent or null. Borrowed from the document. The empty path is the whole. */
const char *document_get(const struct document *document, const char *path);
/* As document_get(), but NULL for an object or an array too. */
const char *document_get_scalar(const struct document *document, const char *path);
/* True for a null too. */
bool document_has(const struct document *document, const char *path);
/* Tells "1" from 1, which document_get() does not. */
bool document_is_string(const struct document *document, const char *path);
