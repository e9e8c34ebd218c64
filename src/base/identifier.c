#include "alertd/base/identifier.h"

#include <glib.h>
#include <pthread.h>

#define RANDOM_BITS 38
#define HALF_BITS 40

static struct identifier spell(wall_time time, uint64_t random)
{
    static const char digits[] = "0123456789abcdefghjkmnpqrstvwxyz";
    uint64_t halves[] = {(uint64_t)time >> 2, ((uint64_t)time & 3) << RANDOM_BITS | random};
    struct identifier id = {0};
    for (int i = 0; i < 16; i++)
        id.text[i] = digits[halves[i / 8] >> (HALF_BITS - 5 - i % 8 * 5) & 31];
    return id;
}

struct identifier identifier_new(wall_time now)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static wall_time time;
    static uint64_t random;

    pthread_mutex_lock(&lock);
    if (now > time) {
        time = now;
        /* The top bit stays clear, which leaves room to count. */
        random = ((uint64_t)g_random_int() << 32 | g_random_int()) >> (64 - RANDOM_BITS + 1);
    }
    struct identifier id = spell(time, ++random);
    pthread_mutex_unlock(&lock);
    return id;
}

struct identifier identifier_floor(wall_time time)
{
    return spell(MAX(time, 0), 0);
}
