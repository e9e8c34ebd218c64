#include "alertd/ops/notes.h"

#include "alertd/ops/phrases.h"

#include <inttypes.h>

static const char *value_of(const char *key, const struct note *note, struct spellings spellings)
{
    const char *const values[][2] = {
        {"name", note->name},       {"detail", spellings.detail}, {"at", spellings.at},
        {"count", spellings.count}, {"limit", spellings.limit},   {"length", spellings.length},
        {"age", spellings.age},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (g_str_equal(key, values[i][0]))
            return values[i][1];
    return NULL;
}

char *note_spell(const struct note *note, const char *phrase, struct spellings spellings)
{
    GString *text = g_string_new(NULL);
    g_auto(GStrv) parts = g_strsplit_set(phrase, "{}", -1);
    for (size_t i = 0; parts[i]; i++) {
        char *many = strchr(parts[i], '|');
        if (i % 2 == 0) {
            g_string_append(text, parts[i]);
        } else if (many) {
            *many++ = '\0';
            g_string_append(text, note->count == 1 ? parts[i] : many);
        } else {
            g_string_append(text, text_or(value_of(parts[i], note, spellings), "-"));
        }
    }
    return g_string_free(text, false);
}

static char *line_of(const struct note *note)
{
    g_autofree char *count = g_strdup_printf("%" PRId64, note->count);
    g_autofree char *limit = g_strdup_printf("%" PRId64, note->limit);
    return note_spell(note, note_catalogue[note->kind].line,
                      (struct spellings){note->detail, local_time(note->at).text, count, limit,
                                         clock_format_length(note->length).text,
                                         clock_format_length(note->age).text});
}

struct kept_note {
    struct note note;
    char *name, *detail, *text;
};

static void note_free(void *pointer)
{
    struct kept_note *kept = pointer;
    g_free(kept->name);
    g_free(kept->detail);
    g_free(kept->text);
    g_free(kept);
}

GPtrArray *notes_new(void)
{
    return g_ptr_array_new_with_free_func(note_free);
}

void note_add(GPtrArray *notes, struct note note)
{
    struct kept_note *kept = g_new(struct kept_note, 1);
    kept->note = note;
    kept->note.name = kept->name = g_strdup(note.name);
    kept->note.detail = kept->detail = g_strdup(note.detail);
    kept->note.text = kept->text = note.text ? g_strdup(note.text) : line_of(&note);
    g_ptr_array_add(notes, kept);
}

void note_problem(GPtrArray *notes, const struct problem *problem)
{
    static const enum note_kind kinds[] = {
        [PROBLEM_OUTAGE] = NOTE_OUTAGE,
        [PROBLEM_STALL] = NOTE_STALL,
        [PROBLEM_STRANDED] = NOTE_STRANDED,
        [PROBLEM_LOSSES] = NOTE_LOSSES,
    };
    enum note_kind kind = kinds[problem->kind];
    if (kind == NOTE_STALL && (problem->is_overload || problem->reply))
        kind = problem->reply ? NOTE_STALL_BY_FAILURES : NOTE_STALL_BY_LOAD;
    NOTE(notes, kind, .name = problem->name, .detail = text_or(problem->reply, problem->text),
         .at = problem->since, .count = problem->count, .limit = problem->out_of,
         .text = problem->text);
}

void put_notes(json_t *object, const char *key, const GPtrArray *notes)
{
    json_t *array = put_array(object, key);
    for (unsigned i = 0; i < notes->len; i++)
        add_text(array, ((const struct note *)notes->pdata[i])->text);
}
