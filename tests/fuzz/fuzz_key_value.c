/* Input: what a cooldown key holds in Redis. */
#include "../../src/store/redis/key_value.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *value = g_strndup((const char *)data, size);
    struct cooldown_key key = {0};
    key_value_parse(value, &key);
    g_assert((key.state != KEY_FOREIGN) == g_str_has_prefix(value, KEY_VALUE_MARK));
    if (key.state != KEY_SENT)
        return 0;
    g_assert(key_lifetime(key.cooldown, key.sent_at, 0) >= 0);

    g_autofree char *written = key_value_sent(&key, "5e1f");
    struct cooldown_key again = {0};
    key_value_parse(written, &again);
    g_assert(again.state == KEY_SENT && again.sent_at == key.sent_at);
    g_assert_cmpstr(again.level, ==, key.level);
    return 0;
}
