#include "alertd/ops/episodes.h"

#include "alertd/ops/names.h"

json_t *episodes_json(const struct config *config, const GArray *episodes)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < episodes->len; i++) {
        const struct episode_report *episode = &g_array_index(episodes, struct episode_report, i);
        json_t *json = add_object(array);
        put_text(json, "rule", names_show_origin(config, episode->origin));
        put_text(json, "account", episode->account);
        put_time(json, "due_at", episode->due_at);
        put_time(json, "ran_out_at", episode->ran_out_at);
        put_time(json, "ended_at", episode->ended_at);
        put_time(json, "warned_at", episode->warned_at);
        put_time(json, "delivered_at", episode->delivered_at);
        put_text(json, "why_not", episode->why_not);
    }
    return array;
}
