#include "ledger_filter.h"

#include <string.h>

#define LONG_WAIT (10 * MINUTE)
/* An id is made by a daemon's idea of the ledger's clock. */
#define CLOCK_SLACK MINUTE
/* Sorts after every id. */
#define NO_BOUND "~"
#define NO_END ((wall_time)1 << 42)

struct identifier first_id_ending_at(wall_time time)
{
    return identifier_floor(MAX(time - LONG_WAIT - CLOCK_SLACK, 0));
}

struct identifier last_id_ending_at(wall_time time)
{
    return identifier_floor(CLAMP(time + CLOCK_SLACK, 0, NO_END - 1));
}

struct params *params_of_filter(const struct history_filter *filter)
{
    struct identifier first = filter->by_end ? first_id_ending_at(filter->since)
                                             : identifier_floor(MAX(filter->since, 0));
    struct identifier last =
        filter->by_end ? last_id_ending_at(filter->until) : identifier_floor(filter->until);
    const char *before = filter->before ? filter->before : NO_BOUND;
    struct params *params = params_new();
    params_text(params, filter->id);
    params_text(params, filter->event);
    params_text(params, filter->status);
    params_text(params, filter->origin);
    params_text(params, filter->channel);
    params_text(params, first.text);
    params_text(params, filter->until && strcmp(last.text, before) < 0 ? last.text : before);
    if (filter->addresses)
        params_texts(params, filter->addresses);
    else
        params_text(params, NULL);
    if (filter->by_end) {
        struct list *period = params_list(params);
        list_number(period, MAX(filter->since, 0));
        list_number(period, filter->until ? filter->until : NO_END);
    } else {
        params_text(params, NULL);
    }
    return params;
}
