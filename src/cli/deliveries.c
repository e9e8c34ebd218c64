#include "deliveries.h"

#include "alertd/ops/names.h"

#include <inttypes.h>

static enum tone tone_of(const char *status)
{
    static const struct {
        const char *status;
        enum tone tone;
    } tones[] = {
        {"sent", TONE_GOOD},      {"retry", TONE_WARY}, {"unknown", TONE_WARY},
        {"withdrawn", TONE_WARY}, {"failed", TONE_BAD}, {"expired", TONE_BAD},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tones); i++)
        if (g_str_equal(tones[i].status, status))
            return tones[i].tone;
    return TONE_PLAIN;
}

void delivery_add_row(struct table *table, const struct config *config,
                      const struct delivery_report *delivery)
{
    const char *level = text_or(delivery->level, "");
    g_autofree char *story = delivery_story(config, delivery);
    table_cell(table, "%s", local_time(delivery->created_at).text);
    table_cell(table, "%s", delivery->id);
    table_cell(table, "%s%s%s", names_show_origin(config, delivery->origin), *level ? "." : "",
               level);
    table_cell(table, "%s", text_or(delivery->account, "-"));
    table_cell(table, "%s", names_show_channel(config, delivery->channel));
    table_cell(table, "%s", text_or(delivery->address, "-"));
    table_cell(table, "%s", delivery->status);
    table_tone(table, tone_of(delivery->status));
    table_cell(table, "%" PRId64, delivery->attempts);
    table_cell(table, "%s", story);
    table_end_row(table);
}

struct history_query delivery_query(const struct invocation *call, const char *id)
{
    const char *const *options = call->options;
    return (struct history_query){.id = id,
                                  .status = options[OPTION_STATUS],
                                  .rule = options[OPTION_RULE],
                                  .channel = options[OPTION_CHANNEL],
                                  .event = options[OPTION_EVENT],
                                  .since = options[OPTION_SINCE],
                                  .until = options[OPTION_UNTIL],
                                  .limit = options[OPTION_LIMIT],
                                  .by_end = options[OPTION_ENDED] != NULL,
                                  .refreshes = options[OPTION_REFRESH] != NULL};
}
