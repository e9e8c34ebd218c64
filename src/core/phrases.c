#include "alertd/core/phrases.h"

#include "alertd/core/locale.h"

#include <glib.h>
#include <pthread.h>
#include <string.h>

struct language {
    char *locale;
    GHashTable *phrases;
};

static const unsigned char files[] = {
#include "languages.inc"
};

static struct language *languages;
static size_t language_count;
static const struct language *english;

static struct language read_language(GKeyFile *file, const char *tag)
{
    struct language language = {locale_clean(tag), g_hash_table_new(g_str_hash, g_str_equal)};
    g_autofree char **keys = g_key_file_get_keys(file, tag, NULL, NULL);
    for (char **key = keys; *key; key++)
        g_hash_table_insert(language.phrases, *key, g_key_file_get_string(file, tag, *key, NULL));
    return language;
}

static void read_languages(void)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) error = NULL;
    if (!g_key_file_load_from_data(file, (const char *)files, sizeof files - 1, G_KEY_FILE_NONE,
                                   &error))
        g_error("a file in src/core/languages is damaged: %s", error->message);
    g_auto(GStrv) tags = g_key_file_get_groups(file, &language_count);
    languages = g_new(struct language, language_count);
    for (size_t i = 0; i < language_count; i++) {
        languages[i] = read_language(file, tags[i]);
        if (strcmp(tags[i], "en") == 0)
            english = &languages[i];
    }
}

const struct language *language_for(const char *locale)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_languages);
    const struct language *best = english;
    enum locale_match best_match = MATCH_NONE;
    for (size_t i = 0; i < language_count; i++) {
        enum locale_match match = locale_match(locale, languages[i].locale);
        if (match > best_match) {
            best = &languages[i];
            best_match = match;
        }
    }
    return best;
}

const char *language_phrase(const struct language *language, const char *key)
{
    const char *text = g_hash_table_lookup(language->phrases, key);
    return text ? text : g_hash_table_lookup(english->phrases, key);
}

const char *phrase(const char *locale, const char *key)
{
    return language_phrase(language_for(locale), key);
}

char *phrase_in_all_languages(const char *key)
{
    language_for(NULL);
    GString *all = g_string_new(NULL);
    for (size_t i = 0; i < language_count; i++)
        g_string_append_printf(all, "%s%s", i ? "," : "", language_phrase(&languages[i], key));
    return g_string_free(all, false);
}
