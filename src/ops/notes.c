#include "alertd/ops/notes.h"

static void note_free(void *pointer)
{
    struct note *note = pointer;
    g_free(note->name);
    g_free(note->text);
    g_free(note);
}

GPtrArray *notes_new(void)
{
    return g_ptr_array_new_with_free_func(note_free);
}

void note_add(GPtrArray *notes, enum note_kind kind, const char *name, wall_time at,
              const char *format, ...)
{
    struct note *note = g_new(struct note, 1);
    va_list arguments;
    va_start(arguments, format);
    *note = (struct note){kind, g_strdup(name), at, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_ptr_array_add(notes, note);
}

void note_problem(GPtrArray *notes, const struct problem *problem)
{
    static const enum note_kind kinds[] = {
        [PROBLEM_OUTAGE] = NOTE_OUTAGE,
        [PROBLEM_STALL] = NOTE_STALL,
        [PROBLEM_STRANDED] = NOTE_STRANDED,
        [PROBLEM_LOSSES] = NOTE_LOSSES,
    };
    note_add(notes, kinds[problem->kind], problem->name, problem->since, "%s", problem->text);
}

void put_notes(json_t *object, const char *key, const GPtrArray *notes)
{
    json_t *array = put_array(object, key);
    for (unsigned i = 0; i < notes->len; i++)
        add_text(array, ((const struct note *)notes->pdata[i])->text);
}
