#include "syntax.h"

#include "text.h"

#include <string.h>

#define TAB_WIDTH 8
#define LONGEST_KEY 128
#define LAST(array, type) (&g_array_index((array), type, (array)->len - 1))

struct parser {
    struct problems *problems;
    GArray *blocks;
    unsigned number;

    /* The value that deeper lines continue. */
    bool is_in_value;
    GArray *lines; /* NULL if its key was refused */
    size_t key_depth, common_depth;
};

/* Steps over at most `most` columns of indentation, and returns how many there were. */
static size_t skip_indentation(const char **text, size_t most)
{
    size_t depth = 0;
    for (; depth < most && text_is_space(*text); *text += g_utf8_skip[(unsigned char)**text])
        if (!g_unichar_iszerowidth(g_utf8_get_char(*text)))
            depth += **text == '\t' ? TAB_WIDTH - depth % TAB_WIDTH : 1;
    return depth;
}

static void continue_value(struct parser *parser, const char *text)
{
    struct value_line line = {text, parser->number};
    if (parser->lines && (*text || parser->lines->len))
        g_array_append_val(parser->lines, line);
}

static void end_value(struct parser *parser)
{
    GArray *lines = g_steal_pointer(&parser->lines);
    parser->is_in_value = false;
    while (lines && lines->len && !*LAST(lines, struct value_line)->text)
        g_array_set_size(lines, lines->len - 1);
    for (unsigned i = 0; lines && i < lines->len; i++)
        skip_indentation(&g_array_index(lines, struct value_line, i).text, parser->common_depth);
}

static void clear_entry(void *entry)
{
    g_array_unref(((struct entry *)entry)->lines);
}

static void clear_block(void *block)
{
    g_array_unref(((struct block *)block)->entries);
}

static void begin_block(struct parser *parser, const char *header)
{
    struct block block = {header, parser->number, g_array_new(false, false, sizeof(struct entry))};
    g_array_set_clear_func(block.entries, clear_entry);
    g_array_append_val(parser->blocks, block);
}

static void read_header(struct parser *parser, char *text)
{
    char *rest = text + 1;
    char *header = strsep(&rest, "]");
    if (!rest)
        problem(parser->problems, parser->number, "the header is not closed; end it with ]");
    else if (*text_cut_comment(rest, "#;"))
        problem(parser->problems, parser->number,
                "there is text behind the header; give each key a line of its own");
    begin_block(parser, rest ? header : NULL);
}

/* A line that is refused is never repeated: it may be half of a password. */
static void read_entry(struct parser *parser, char *text, size_t depth)
{
    parser->is_in_value = true;
    parser->key_depth = depth;
    parser->common_depth = SIZE_MAX;

    char *value = text;
    const char *key = text_trim(strsep(&value, "="));
    if (!value || !text_is_word(key, "_-.", LONGEST_KEY)) {
        problem(parser->problems, parser->number,
                "this is no setting; write KEY = VALUE, or indent the line to continue a value");
        return;
    }
    if (!parser->blocks->len) {
        problem(parser->problems, parser->number,
                "this is outside any section; put a header such as [postgres] above it");
        begin_block(parser, NULL);
    }
    parser->lines = g_array_new(false, false, sizeof(struct value_line));
    struct entry entry = {key, parser->number, parser->lines};
    g_array_append_val(LAST(parser->blocks, struct block)->entries, entry);
    continue_value(parser, text_trim(value));
}

static void read_line(struct parser *parser, char *line)
{
    const char *start = text_trim_end(line);
    size_t depth = skip_indentation(&start, SIZE_MAX);
    if (!*start) {
        continue_value(parser, "");
    } else if (parser->is_in_value && depth > parser->key_depth) {
        parser->common_depth = MIN(parser->common_depth, depth);
        continue_value(parser, line);
    } else if (!strchr("#;", *start)) {
        end_value(parser);
        if (*start == '[')
            read_header(parser, text_trim(line));
        else
            read_entry(parser, line, depth);
    }
}

GArray *syntax_parse(char *text, struct problems *problems)
{
    struct parser parser = {problems, .blocks = g_array_new(false, false, sizeof(struct block))};
    g_array_set_clear_func(parser.blocks, clear_block);
    while (text) {
        parser.number++;
        read_line(&parser, strsep(&text, "\n"));
    }
    end_value(&parser);
    return parser.blocks;
}
