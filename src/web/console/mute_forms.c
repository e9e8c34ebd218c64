#include "mute_forms.h"

static bool says(const json_t *result, const char *key)
{
    return json_is_true(json_object_get(result, key));
}

static json_t *mute_one(struct exchange *exchange, GError **error)
{
    json_t *result = call_mute(exchange, error);
    if (result)
        NOTE(exchange->ops->outcome, says(result, "changed") ? NOTE_MUTED : NOTE_MUTED_BEFORE,
             .name = exchange_field(exchange, "channel"));
    return result;
}

json_t *submit_mute(struct exchange *exchange, GError **error)
{
    if (exchange_field(exchange, "channel"))
        return mute_one(exchange, error);
    json_t *result = NULL;
    for (size_t i = 0; i < exchange->config->channel_count && (i == 0 || result); i++) {
        json_decref(result);
        exchange_default_field(exchange, "channel", exchange->config->channels[i].name);
        result = mute_one(exchange, error);
        g_hash_table_remove(exchange->fields, "channel");
    }
    return result;
}

json_t *submit_unmute(struct exchange *exchange, GError **error)
{
    json_t *result = call_unmute(exchange, error);
    if (!result)
        return NULL;
    const char *channel = exchange_field(exchange, "channel");
    NOTE(exchange->ops->outcome, says(result, "changed") ? NOTE_UNMUTED : NOTE_UNMUTED_BEFORE,
         .name = channel);
    if (says(result, "muted"))
        NOTE(exchange->ops->outcome, NOTE_STILL_MUTED, .name = channel);
    return result;
}
