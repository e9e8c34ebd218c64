#include "alertd/ops/preview.h"

static void put_channel(json_t *json, const struct channel_preview *preview)
{
    put_text(json, "channel", preview->channel->name);
    json_t *verdicts = json_object();
    json_object_set_new(json, "verdicts", verdicts);
    for (enum verdict verdict = VERDICT_SEND; verdict < VERDICT_COUNT; verdict++)
        if (preview->verdicts[verdict] || verdict == VERDICT_SEND)
            put_number(verdicts, verdict_name(verdict), preview->verdicts[verdict]);
    put_number(json, "segments", preview->segments);
    put_number(json, "ucs2", preview->ucs2);
    put_number(json, "too_long", preview->too_long);
    put_number(json, "unwritable", preview->unwritable);
    put_number(json, "no_sender", preview->no_sender);
    put_number(json, "escalated", preview->escalated);
    put_text(json, "failure", preview->first_failure);
    put_number(json, "ms_at_rate", preview->time_at_rate);
    put_number(json, "days_at_limit", preview->days_at_limit);
    json_t *samples = put_array(json, "samples");
    for (unsigned i = 0; i < preview->sample_count; i++) {
        const struct sample *sample = &preview->samples[i];
        json_t *entry = add_object(samples);
        put_text(entry, "account", sample->account);
        put_text(entry, "level", sample->level);
        put_text(entry, "locale", sample->locale);
        put_text(entry, "to", sample->to);
        put_text(entry, "subject", sample->subject);
        put_text(entry, "text", sample->text);
        put_text(entry, "html", sample->html);
        put_text(entry, "method", sample->method);
        put_text(entry, "url", sample->url);
        put_text(entry, "headers", sample->headers);
        put_text(entry, "body", sample->body);
    }
}

static void put_faults(json_t *json, const char *key, struct faults faults)
{
    json_t *object = json_object();
    put_number(object, "count", faults.count);
    put_text(object, "examples", faults.examples);
    json_object_set_new(json, key, object);
}

json_t *preview_json(const struct preview *preview)
{
    json_t *json = json_object();
    put_text(json, "rule", preview->rule->name);
    put_number(json, "due", preview->due);
    put_number(json, "alerted", preview->alerted);
    put_flag(json, "held", preview->is_held);
    put_faults(json, "bad_rows", preview->bad_rows);
    put_faults(json, "unreadable_zones", preview->unreadable_zones);
    put_faults(json, "partial_lists", preview->partial_lists);
    put_text(json, "gap", preview->gap);
    json_t *channels = put_array(json, "channels");
    for (size_t i = 0; i < preview->rule->channel_count; i++)
        put_channel(add_object(channels), &preview->channels[i]);
    return json;
}
