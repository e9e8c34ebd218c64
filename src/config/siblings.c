/* Finds the channels that send through one number or one provider account. */
#include "loader.h"

#include <string.h>

#define SHORTEST_NUMBER 3 /* digits, of a short code */

static void add_part(GString *mark, const char *part)
{
    g_string_append_printf(mark, "\n%s", part ? part : "");
}

/* Each of these gives a text that only siblings share, or NULL. */

/* A relay that takes mail without a login has no accounts, so there the sender tells. */
static char *mark_of_login(const struct channel *channel)
{
    GString *mark = g_string_new(channel->descriptor->name);
    add_part(mark, channel->url);
    add_part(mark, channel->user);
    add_part(mark, channel->password);
    for (size_t i = 0; channel->medium == MEDIUM_SMS && i < channel->header_count; i++)
        add_part(mark, channel->headers[i].text);
    if (channel->medium == MEDIUM_EMAIL && !channel->user)
        add_part(mark, channel->fixed_sender ? channel->fixed_sender : channel->name);
    return g_string_free(mark, false);
}

static char *mark_of_reports(const struct channel *channel)
{
    if (!channel->descriptor->reports_by_account || !channel->feedback.secret)
        return NULL;
    return g_strjoin("\n", "reports", channel->descriptor->name, channel->feedback.secret,
                     channel->feedback.format, NULL);
}

static char *mark_of_number(const struct channel *channel)
{
    const char *from = channel->fixed_sender;
    if (!from || from[strspn(from, G_CSET_DIGITS "+-() ")])
        return NULL;
    GString *digits = g_string_new(NULL);
    for (; *from; from++)
        if (g_ascii_isdigit(*from))
            g_string_append_c(digits, *from);
    return g_string_free(digits, digits->len < SHORTEST_NUMBER);
}

/* Channels are known by their index. Each points to a sibling, and the first of them to itself. */
static size_t first_sibling(size_t *links, size_t channel)
{
    while (links[channel] != channel)
        channel = links[channel] = links[links[channel]];
    return channel;
}

static void link_by(char *(*mark_of)(const struct channel *), const struct channel *channels,
                    size_t count, size_t *links)
{
    g_autoptr(GHashTable) marked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        bool is_personal = channels[i].medium == MEDIUM_EMAIL || channels[i].medium == MEDIUM_SMS;
        char *mark = channels[i].descriptor && is_personal ? mark_of(&channels[i]) : NULL;
        if (!mark)
            continue;
        const size_t *other = g_hash_table_lookup(marked, mark);
        size_t mine = first_sibling(links, i);
        size_t theirs = other ? first_sibling(links, *other) : mine;
        links[MAX(mine, theirs)] = MIN(mine, theirs);
        g_hash_table_insert(marked, mark, &links[i]);
    }
}

void siblings_find(struct arena *arena, struct channel *channels, size_t count)
{
    size_t *links = g_new(size_t, count);
    for (size_t i = 0; i < count; i++)
        links[i] = i;
    link_by(mark_of_login, channels, count, links);
    link_by(mark_of_reports, channels, count, links);
    link_by(mark_of_number, channels, count, links);

    size_t *unplaced = g_new0(size_t, count);
    const struct channel ***groups = g_new0(const struct channel **, count);
    for (size_t i = 0; i < count; i++)
        unplaced[first_sibling(links, i)]++;
    for (size_t i = 0; i < count; i++) {
        size_t first = first_sibling(links, i);
        if (!groups[first])
            groups[first] = ARENA_NEW(arena, const struct channel *, unplaced[first] + 1);
        groups[first][--unplaced[first]] = &channels[i];
        channels[i].siblings = groups[first];
    }
    g_free(groups);
    g_free(unplaced);
    g_free(links);
}
