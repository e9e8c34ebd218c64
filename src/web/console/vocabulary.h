/* alertd's terms, in words for someone who has never seen it. */
#pragma once

#include "alertd/ops/notes.h"
#include "widgets.h"

struct term {
    const char *tone, *label;
    const char *meaning; /* a sentence */
};

/* Each is in the reader's language. */

/* A status as `history` names it. */
struct term status_term(struct page *page, const char *status);
/* The same, or what the provider has said since. */
struct term delivery_term(struct page *page, const char *status, const char *remote_state);
/* `name` is from rule_finding_state(). */
struct term state_term(struct page *page, const char *name);
/* `name` is from verdict_name(). */
struct term verdict_term(struct page *page, const char *name);

/* `name` is an episode's `why_not`. */
struct term cause_term(struct page *page, const char *name);

/* `phrase` is one of the catalogue's for that kind of note. */
const char *note_phrase(struct page *page, const struct note *note, const char *phrase);
const char *note_tone(const struct note *note);
/* Each `struct note` as a notice that says what to do. */
void show_notes(struct page *page, const GPtrArray *notes);
