#include "alertd/delivery/runtime.h"

struct pool *runtime_pool(const struct runtime *runtime, const struct channel *channel)
{
    return runtime->pools[channel - runtime->config->channels];
}

void runtime_note_progress(const struct runtime *runtime)
{
    if (runtime->is_once)
        latch_set(runtime->progress);
}

bool runtime_pause(const struct runtime *runtime, millis length)
{
    return deadline_sleep(deadline_after(length, runtime->stop));
}
