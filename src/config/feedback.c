/* What a channel's keys for reports and unsubscribing need of [http]. */
#include "loader.h"

#include <string.h>

/* With a public_url, the listener may be another daemon's. */
static void needs_public_side(const struct section *section, const char *key, bool needs_url)
{
    const struct section *web = section_find(section->loader, KIND_WEB, "");
    const struct setting *setting = setting_find(section, key);
    bool listens = setting_find(web, "public_listen") != NULL;
    if (!setting_find(web, "public_url") && (needs_url || !listens))
        refuse(setting, "is of no use without %s in [http]; add that, or remove this",
               needs_url ? "public_url" : "public_listen");
    else if (!listens)
        warn_of(setting, "needs a daemon with public_listen in [http], and this file has none");
}

/* RFC 8058 allows one click only over https. */
static void check_one_click(const struct section *section)
{
    const char *url = section->loader->config->web.public_url;
    if (url && g_ascii_strncasecmp(url, "https:", strlen("https:")) != 0)
        warn_of(setting_find(section, "unsubscribe"),
                "gives mail no List-Unsubscribe-Post, which large mailbox providers ask for; "
                "make public_url in [http] start with https://");
}

void feedback_check(const struct section *section)
{
    struct feedback_settings *feedback = &((struct channel *)section->target)->feedback;
    if (feedback->unsubscribe)
        needs_public_side(section, "unsubscribe", true);
    if (feedback->unsubscribe && section->type->medium == MEDIUM_EMAIL)
        check_one_click(section);
    if (!feedback->secret)
        return;
    needs_public_side(section, "feedback_secret", section->type->sends_callback);
    if (!feedback->reports)
        feedback->reports = section->type->reports;
}
