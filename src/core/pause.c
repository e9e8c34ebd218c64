#include "alertd/core/pause.h"

#include <glib.h>

#define STAND_IN_FOR_NEVER (48 * HOUR)
#define FIRST_SHARE 64 /* of the cooldown */
#define GROWTH 4
#define LONGEST (30 * DAY)
/* An address that keeps failing can itself look like an outage, which would then excuse it without
 * end. Past this many misses, the end of an outage only shortens the pause to one cooldown. */
#define MOST_EXCUSED 4

millis pause_after(struct miss miss, millis cooldown)
{
    if (cooldown >= FOREVER)
        cooldown = STAND_IN_FOR_NEVER;
    if (miss.is_excused && miss.count <= MOST_EXCUSED)
        return 0;
    millis longest = miss.is_excused ? cooldown : MAX(LONGEST, cooldown);
    millis pause = miss.kind == MISS_DEAD ? cooldown : MAX(cooldown / FIRST_SHARE, 1);
    for (unsigned i = 1; i < miss.count && pause < longest; i++)
        pause *= GROWTH;
    return MIN(pause, longest);
}

bool pause_gives_way(struct miss miss)
{
    return miss.dead_count < 2;
}
