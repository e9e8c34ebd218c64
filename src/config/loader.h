/* A config while it is being loaded: its sections, and the settings in them. */
#pragma once

#include "arena.h"
#include "keys.h"
#include "syntax.h"

struct loader {
    struct config *config;
    struct arena *arena;   /* the config's */
    struct arena *scratch; /* ends with the load */
    struct problems *problems;
    GPtrArray *warnings;   /* of the config's own text */
    const char *directory; /* the config file's, absolute */
    const struct section_kind *kinds;
    const struct channel_type *const *types;
    GTimeZone *local_zone; /* the config's */
    size_t included_bytes;
    unsigned guesses; /* comparisons spent on "did you mean" */

    GPtrArray *sections[KIND_COUNT]; /* in the file's order */
    GHashTable *by_name[KIND_COUNT]; /* by lower-case "NAME", or "NAME LOCALE" */
    GHashTable *template_names;      /* lower-case, of any locale */
    GHashTable *used_templates;      /* lower-case */
    GHashTable *ledger_names[KIND_COUNT];
};

struct section {
    struct loader *loader;
    enum kind kind;
    const char *name, *locale; /* the config's own; `name` is empty for [daemon] and its like */
    unsigned line;
    const GArray *entries;

    void *target;                    /* the struct that its keys fill */
    const struct channel_type *type; /* of a channel, if it has a good one */
    GPtrArray *settings;
    GHashTable *by_key; /* lower-case, and without _file or _env */
};

/* section.c */

/* As key_resolve(), among the section's keys. */
const struct key *section_key(const struct section *section, char *lower);

/* sections.c */

void sections_declare(struct loader *loader, const GArray *blocks);
/* Whether to spend one more comparison on "did you mean", which would else be quadratic. */
bool loader_may_guess(struct loader *loader);
/* The section of that name, ignoring case; NULL if there is none. */
struct section *section_find(const struct loader *loader, enum kind kind, const char *name);
/* The name of a section that `typed` may be a slip for, or NULL. */
const char *section_guess(struct loader *loader, enum kind kind, const char *typed);
/* As section_find(), but a problem of `setting` if there is none. */
struct section *section_refer(const struct setting *setting, enum kind kind, const char *name);

/* renames.c */

struct renames *renames_new(struct arena *arena);
/* Sets `ledger_name` to `prefix` and `was`, or else the name; a problem if another section has it.
 */
const struct naming *section_claim_ledger_name(struct section *section, const char *prefix,
                                               const char *_Atomic *ledger_name);

/* settings.c */

/* Fills the section's target from its entries and the defaults. */
void settings_apply(struct section *section);
/* Reads one key ahead of the rest, which depend on it. Whether it is there and good. */
bool settings_peek(struct section *section, const char *key);
/* Where the setting's value is stored. */
void *setting_field(struct setting *setting);

/* setting_text.c */

/* Sets `text` and `place` from the entry: comments and quotes are gone, and a file or a
 * variable of the environment has been read. */
bool setting_take_text(struct setting *setting, const struct entry *entry);
/* Where line `index` of the text, from 0, was written. */
struct place setting_place_of(const struct setting *setting, unsigned index);
/* The text as an absolute path that the config owns, or NULL after a problem. */
const char *setting_path(const struct setting *setting);

/* Each kind's own work: its keys, and what one key cannot check alone. A kind refers only to
 * those loaded before it. */

void services_load(struct loader *loader);
void accesses_load(struct loader *loader);
void channels_load(struct loader *loader);
void wordings_load(struct loader *loader);
void rules_load(struct loader *loader);
void routes_load(struct loader *loader);
void wordings_check_use(struct loader *loader);

/* channels.c */

/* The distinct channels that `list`, which may be NULL, names to send `template`. The caller
 * unrefs the array. */
GPtrArray *channels_listed(const struct setting *list, const char *template);

/* rule_kinds.c */

/* Completes the rule's policy by its kind, and refuses the keys of other kinds. */
void rule_apply_kind(const struct section *section, struct rule *rule);

/* siblings.c */

/* Sets `siblings` in each. */
void siblings_find(struct arena *arena, struct channel *channels, size_t count);

/* feedback.c */

void feedback_check(const struct section *section);

/* wordings.c */

/* The template of a rule or a route: the one that it names, or else that of its own name. */
const char *wording_choose(const struct section *user);
/* A problem of `list` if `channel`, or a fallback of it, needs a template_id that is not there. */
void wording_check_approved(const struct setting *list, const char *template,
                            const struct channel *channel);
