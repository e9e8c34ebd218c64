#include "reply_words.h"

#include "../pattern.h"
#include "alertd/core/phrases.h"

#include <string.h>

#define MOST_BYTES 1000

/* Its words in lower case and without accents, each followed by a space: "Ａrrêt, svp!" gives
 * "arret svp ". Chinese and Japanese have no spaces, so each character is a word. */
static char *words_of(const char *text)
{
    g_autofree char *apart = g_utf8_normalize(text, -1, G_NORMALIZE_NFKD);
    g_autofree char *plain = g_utf8_casefold(apart, -1);
    GString *words = g_string_new(NULL);
    for (const char *at = plain;; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_ismark(character))
            continue;
        bool is_letter = g_unichar_isalnum(character), stands_alone = g_unichar_iswide(character);
        if ((!is_letter || stands_alone) && words->len > 0 && words->str[words->len - 1] != ' ')
            g_string_append_c(words, ' ');
        if (is_letter)
            g_string_append(g_string_append_unichar(words, character), stands_alone ? " " : "");
        if (!character)
            return g_string_free(words, false);
    }
}

static GStrv phrases_of(const char *list)
{
    GStrv phrases = g_regex_split(pattern("[,;，、\\n]"), list, 0);
    for (char **phrase = phrases; *phrase; phrase++) {
        g_autofree char *typed = *phrase;
        *phrase = words_of(typed);
    }
    return phrases;
}

/* The length of the whole words at the start of `words` that spell `phrase`, or 0. Spaces do not
 * count, so "optout" is "opt out". */
static size_t spelt_length(const char *words, const char *phrase)
{
    const char *at = words;
    for (; *phrase; phrase++) {
        if (*phrase == ' ')
            continue;
        at += *at == ' ';
        if (*at++ != *phrase)
            return 0;
    }
    return at > words && *at == ' ' ? (size_t)(at + 1 - words) : 0;
}

enum reading {
    ONLY_COURTESIES = 1 << 0,
    WITH_KEYWORD = 1 << 1,
};

/* The ways in which all of `line` can be read as keywords and courtesies; 0 if there is none. */
static unsigned readings_of(const char *line, GStrv keywords, GStrv courtesies)
{
    g_autofree char *words = words_of(line);
    size_t length = strlen(words);
    unsigned *up_to = g_new0(unsigned, length + 1); /* the readings of each start of the line */
    up_to[0] = ONLY_COURTESIES;
    for (size_t at = 0, step; at < length; at++) {
        for (char **phrase = courtesies; up_to[at] && *phrase; phrase++)
            if ((step = spelt_length(words + at, *phrase)))
                up_to[at + step] |= up_to[at];
        for (char **phrase = keywords; up_to[at] && *phrase; phrase++)
            if ((step = spelt_length(words + at, *phrase)))
                up_to[at + step] |= WITH_KEYWORD;
    }
    unsigned readings = up_to[length];
    g_free(up_to);
    return readings;
}

/* A name, a title or a number has few words in lower case; a sentence has many. */
static bool may_be_signature(const char *line)
{
    if (pattern_matches("^\\W*(sent (from|via|with|using)|envoyé|enviado|отправлено)|gesendet|"
                        "iphone|ipad|android|outlook",
                        line))
        return true;
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    unsigned lower = 0, count = 0;
    for (char **word = words; *word; word++) {
        count += **word != '\0';
        lower += g_unichar_islower(g_utf8_get_char(*word)) && !strchr(*word, '@');
    }
    return (count <= 2 || 2 * lower <= count) && !pattern_matches("(\\?|？|。)\\s*$", line);
}

static bool says(GStrv lines, const char *list, GStrv courtesies)
{
    g_auto(GStrv) keywords = phrases_of(list);
    bool has_keyword = false;
    for (char **line = lines; *line; line++) {
        /* By custom, all that follows such a mark is a signature. */
        if (has_keyword && pattern_matches("^\\s*[-_~—]", *line))
            break;
        unsigned readings = readings_of(*line, keywords, courtesies);
        if (!readings && !(has_keyword && may_be_signature(*line)))
            return false;
        has_keyword |= (readings & WITH_KEYWORD) != 0;
    }
    return has_keyword;
}

enum report_kind reply_meaning(const char *text, const char *stop_words, const char *start_words)
{
    if (strlen(text) > MOST_BYTES)
        return REPORT_REPLY;
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    g_autofree char *list = phrase_in_all_languages("reply.courtesy");
    g_auto(GStrv) courtesies = phrases_of(list);
    if (says(lines, stop_words, courtesies))
        return REPORT_STOP;
    return says(lines, start_words, courtesies) ? REPORT_START : REPORT_REPLY;
}
