/* GLib would also take a path, or a POSIX rule in which UTC+8 lies west of Greenwich. So it is
 * given only names from tzdata's own list. */
#include "alertd/core/calendar.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define ZONE_LIST "/usr/share/zoneinfo/tzdata.zi"
#define MAX_NAME 64

struct known_zone {
    char name[MAX_NAME];
    GTimeZone *zone; /* loaded at first use and kept, since rows ask again and again */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *known_zones; /* by lower-case name */

static void add_zone(const struct known_zone *known)
{
    g_hash_table_insert(known_zones, g_ascii_strdown(known->name, -1),
                        g_memdup2(known, sizeof *known));
}

static void read_list(void)
{
    g_autofree char *list = NULL;
    if (!g_file_get_contents(ZONE_LIST, &list, NULL, NULL))
        return;
    known_zones = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    char *rest = list;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        struct known_zone known = {0};
        if (sscanf(line, "Z %63s", known.name) == 1 || sscanf(line, "L %*s %63s", known.name) == 1)
            add_zone(&known);
    }
}

static GTimeZone *find_zone(const char *key)
{
    if (!known_zones)
        read_list();
    struct known_zone *known = known_zones ? g_hash_table_lookup(known_zones, key) : NULL;
    if (!known)
        return NULL;
    if (!known->zone)
        known->zone = g_time_zone_new_identifier(known->name);
    return known->zone ? g_time_zone_ref(known->zone) : NULL;
}

GTimeZone *calendar_zone(const char *name)
{
    if (!name)
        return NULL;
    g_autofree char *key = g_ascii_strdown(name, -1);
    g_strdelimit(g_strstrip(key), " ", '_');
    pthread_mutex_lock(&lock);
    GTimeZone *zone = find_zone(key);
    pthread_mutex_unlock(&lock);
    return zone;
}
