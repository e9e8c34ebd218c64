#include "episodes.h"

#include "alertd/ops/names.h"
#include "output.h"

static void add_time(GString *story, const char *what, wall_time time)
{
    if (time)
        g_string_append_printf(story, ", %s %s", what, local_time(time).text);
}

char *episode_story(const struct config *config, const struct episode_report *episode)
{
    GString *story = g_string_new(NULL);
    g_string_printf(story, "Episode of %s: due %s", names_show_origin(config, episode->origin),
                    local_time(episode->due_at).text);
    bool is_late = episode->why_not != NULL;
    add_time(story, "warned", is_late ? 0 : episode->warned_at);
    add_time(story, "ran out", episode->ran_out_at);
    if (is_late)
        g_string_append_printf(story, ", not warned%s (%s)", episode->ran_out_at ? " before" : "",
                               episode->why_not);
    add_time(story, "told", is_late ? episode->warned_at : 0);
    add_time(story, "ended", episode->ended_at);
    return g_string_free(story, false);
}
