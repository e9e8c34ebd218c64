/* Loads configs that the tests spell out, from a folder of their own. */
#pragma once

#include "alertd/config/config.h"
#include "alertd/sender/types.h"

#include "checks.h"

#include <glib/gstdio.h>

#define LEDGER "[postgres]\nurl = dbname=billing\n"
#define MAIL "[channel mail]\ntype = smtp\nurl = smtp://mail.example\nfrom = a@b.example\n"
#define SMS "[channel sms]\ntype = http\nurl = https://sms.example\n"
#define RULE "[rule low]\nquery = SELECT 1\n"
#define ALIYUN                                                                                     \
    "[channel ali]\ntype = aliyun\naccess_key_id = i\naccess_key_secret = s\nsign_name = 示例\n"

static char *folder;

/* The tests run inside the folder. */
__attribute__((unused)) static inline int enter_folder(void **state G_GNUC_UNUSED)
{
    folder = g_dir_make_tmp("alertd-config-XXXXXX", NULL);
    return g_chdir(folder);
}

__attribute__((unused)) static inline int remove_folder(void **state G_GNUC_UNUSED)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));)
        g_remove(name);
    int status = g_rmdir(folder);
    g_free(folder);
    return status;
}

__attribute__((unused)) static inline void save(const char *name, const char *bytes, gssize length)
{
    g_remove(name);
    assert_true(g_file_set_contents_full(name, bytes, length, 0, 0600, NULL));
}

__attribute__((unused)) static inline struct config *load(const char *text)
{
    g_autoptr(GError) error = NULL;
    save("a.conf", text, -1);
    struct config *config = config_load("a.conf", channel_types, &error);
    if (!config) {
        fail_msg("[%.400s] was refused with [%s]", text, error->message);
        abort();
    }
    return config;
}

/* The caller frees the message. */
__attribute__((unused)) static inline char *problems_of(const char *text, gssize length)
{
    g_autoptr(GError) error = NULL;
    save("a.conf", text, length);
    OWNED(config) config = config_load("a.conf", channel_types, &error);
    return g_strdup(config ? "accepted" : error->message);
}

/* There is one problem, it starts as given, and it gives away no hunter2. */
__attribute__((unused)) static inline void check_problem(const char *text, const char *start)
{
    g_autofree char *message = problems_of(text, -1);
    if (!g_str_has_prefix(message, start) || strchr(message, '\n') || strstr(message, "hunter2"))
        fail_msg("[%.400s] gave [%s], not [%s]", text, message, start);
}

/* Of a template without variables. */
__attribute__((unused)) static inline void check_wording(struct placed_template part,
                                                         const char *expected)
{
    check_text("template", template_render(part.template, NULL, ESCAPE_NONE, NULL), expected);
}
