#include "alertd/route/emit.h"

#include "direct.h"
#include "router.h"

#include <string.h>

bool emit_now(struct runtime *runtime, const char *text, struct emitted *emitted, GError **error)
{
    *emitted = (struct emitted){0};
    OWNED(gate) gate = gate_new(runtime->prefix, runtime->stop);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *place = g_strconcat("emit:", runtime->id.text, NULL);
    struct routing routing = {runtime, gate, .is_synchronous = true,
                              .on_waiting = direct_note_waiting, .context = waiting};
    struct inbound inbound = {.text = text, .length = strlen(text), .place = place};
    bool is_done = router_route(&routing, &inbound, 1, error);
    if (is_done && inbound.postponement)
        is_done = error_set(error, ERROR_UNREACHABLE, "%s", inbound.postponement);
    is_done = is_done && direct_deliver(runtime, gate, waiting, error);
    if (is_done)
        *emitted = (struct emitted){g_steal_pointer(&inbound.key),
                                    g_steal_pointer(&inbound.refusal), inbound.is_repeat};
    inbound_clear(&inbound);
    return is_done;
}
