#include "outcome.h"

#include "vocabulary.h"

/* A browser keeps 4 KiB, and base 64 adds a third. */
#define MOST_BYTES 2800
/* The same form that comes later than this is no double click. */
#define DOUBLE_CLICK (10 * SECOND)

/* The words are lines: the tone, the title, and a sentence for each note. */
void outcome_word(struct exchange *exchange, json_t *result, const GPtrArray *notes)
{
    OWNED(page) page = page_new(exchange);
    const struct note *first = notes->pdata[0];
    const struct note *gravest = first;
    for (unsigned i = 0; i < notes->len; i++) {
        const struct note *note = notes->pdata[i];
        if (note_catalogue[note->kind].gravity >= GRAVITY_WARY ||
            (i > 0 && note_catalogue[note->kind].gravity == GRAVITY_PLAIN))
            gravest = note;
        g_string_append_printf(page->out, "\n%s",
                               note_phrase(page, note, note_catalogue[note->kind].line));
    }
    put_text(result, "words",
             page_printf(page, "%s\n%s%s", gravest == first ? note_tone(first) : WARY,
                         note_phrase(page, first, note_catalogue[first->kind].title),
                         page->out->str));
    put_number(result, "done_at", clock_wall());
}

char *outcome_cookie(struct exchange *exchange, const json_t *result)
{
    OWNED(page) page = page_new(exchange);
    const char *words = json_string_value(json_object_get(result, "words"));
    wall_time done_at = json_integer_value(json_object_get(result, "done_at"));
    if (clock_wall() - done_at > DOUBLE_CLICK)
        words = page_printf(page, PLAIN "\n%s",
                            say(page, "That was done at {1}, and has not been done again",
                                page_time(page, done_at)));
    return g_base64_encode((const guchar *)words, MIN(strlen(words), MOST_BYTES));
}

void outcome_show(struct page *page)
{
    g_autofree char *cookie = exchange_cookie(page->exchange, DONE_COOKIE);
    if (!cookie)
        return;
    exchange_add_header(page->exchange, "Set-Cookie", DONE_COOKIE "=; Max-Age=0");
    gsize length = 0;
    g_autofree guchar *bytes = g_base64_decode(cookie, &length);
    g_autofree char *words = g_utf8_make_valid((const char *)bytes, (gssize)length);
    g_auto(GStrv) lines = g_strsplit(words, "\n", -1);
    if (g_strv_length(lines) < 2)
        return;
    html(page->out, "<div class='notice %s' role='status'><strong>%s</strong>", lines[0], lines[1]);
    for (char **line = lines + 2; *line; line++)
        html(page->out, "<p class='sentence'>%s</p>", *line);
    html(page->out, "</div>");
}
