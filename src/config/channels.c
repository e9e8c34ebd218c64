/* [channel NAME]. */
#include "alertd/core/address.h"

#include "values.h"

#include <string.h>

static void read_email_or_phone(const struct setting *to, struct channel *channel)
{
    if (!strchr(to->text, '@') && !strchr("+(" G_CSET_DIGITS, *to->text)) {
        read_column(to, &channel->to_column);
    } else if (channel->medium == MEDIUM_EMAIL) {
        read_emails(to, &channel->fixed_address);
    } else {
        g_autoptr(GError) error = NULL;
        channel->fixed_address =
            arena_keep(to->section->loader->arena,
                       address_clean_phones(to->text, channel->country_code, &error));
        if (error)
            refuse(to, "is no usable number: %s; write one such as +12125550100", error->message);
    }
}

/* The column with each customer's webhook or chat, or a chat's own number or @name. */
static void read_destination(const struct setting *to, struct channel *channel)
{
    if (address_is_url(to->text)) {
        refuse(to, "is a URL; write that in url, or here the column with each customer's own");
    } else if (!channel->descriptor->takes_names || !strchr("@-" G_CSET_DIGITS, *to->text)) {
        channel->destinations_fail_alone = read_column(to, &channel->to_column);
    } else {
        g_autoptr(GError) error = NULL;
        channel->fixed_address = arena_keep(to->section->loader->arena,
                                            address_clean_destination(to->text, true, &error));
        if (error)
            refuse(to, "is no usable address: %s", error->message);
    }
}

static void read_recipient(const struct section *section, struct channel *channel)
{
    const struct setting *to = setting_find(section, "to");
    bool is_personal = channel->medium == MEDIUM_EMAIL || channel->medium == MEDIUM_SMS;
    if (!to && is_personal)
        channel->to_column = channel->medium == MEDIUM_EMAIL ? "email" : "phone";
    else if (to && to->is_good)
        (is_personal ? read_email_or_phone : read_destination)(to, channel);
    setting_needs(section, "allow_networks", "to");
}

static struct placed_template template_of(struct setting *setting)
{
    value_reader *read = setting->key->read;
    if (read == read_header)
        return (struct placed_template){setting->as.header.template, setting->place};
    if (read == read_template || read == read_url_template || read == read_mailbox)
        return *(const struct placed_template *)setting_field(setting);
    return (struct placed_template){0};
}

static void collect_headers_and_templates(const struct section *section, struct channel *channel)
{
    struct arena *arena = section->loader->arena;
    unsigned count = section->settings->len;
    struct channel_header *headers = ARENA_NEW(arena, struct channel_header, count);
    struct placed_template *templates = ARENA_NEW(arena, struct placed_template, count);
    for (unsigned i = 0; i < count; i++) {
        struct setting *setting = section->settings->pdata[i];
        if (!setting->is_good)
            continue;
        if (setting->key->read == read_header)
            headers[channel->header_count++] = setting->as.header;
        if (setting_field(setting) == &channel->sender && !strstr(setting->text, "{{"))
            channel->fixed_sender = arena_copy(arena, setting->text);
        if (template_of(setting).template && !(setting->key->traits & NO_MESSAGE))
            templates[channel->template_count++] = template_of(setting);
    }
    channel->headers = headers;
    channel->templates = templates;
}

static void load_channel(struct section *section)
{
    struct loader *loader = section->loader;
    struct channel *channel = section->target;
    channel->name = section->name;
    channel->place = (struct place){loader->config->path, section->line};
    channel->timezone = loader->local_zone;
    if (settings_peek(section, "type")) {
        section->type = channel->descriptor;
        channel->medium = section->type->medium;
        channel->settings = arena_keep(loader->arena, g_malloc0(section->type->settings_size));
    }
    settings_apply(section);
    channel->naming = section_claim_ledger_name(section, "", &channel->ledger_name);
    if (!section->type)
        return;

    channel->enabled_is_required = channel->enabled_column != NULL;
    if (!channel->enabled_column)
        channel->enabled_column =
            arena_keep(loader->arena, g_strconcat(channel->name, "_enabled", NULL));
    read_recipient(section, channel);
    collect_headers_and_templates(section, channel);
    if (section->type->complete)
        section->type->complete(channel, section);
    feedback_check(section);
    if (!loader->config->sender_name)
        loader->config->sender_name = channel->sender_name;
}

/* A fallback is handed the addresses of the channel that it stands in for. */
static bool has_same_destinations(const struct channel *channel, const struct channel *fallback)
{
    return channel->destinations_fail_alone && channel->descriptor == fallback->descriptor &&
           g_ascii_strcasecmp(channel->to_column, fallback->to_column) == 0;
}

static void check_fallback(const struct section *section)
{
    static const char *const media[] = {[MEDIUM_EMAIL] = "email",
                                        [MEDIUM_SMS] = "SMS",
                                        [MEDIUM_DATA] = "data",
                                        [MEDIUM_CHAT] = "chat"};
    const struct channel *channel = section->target;
    const struct channel *next = channel->fallback;
    if (!next)
        return;
    const struct setting *setting = setting_find(section, "fallback");
    if (next->medium != channel->medium && channel->descriptor && next->descriptor)
        refuse(setting, "names %s, which sends %s; name a channel that sends %s", next->name,
               media[next->medium], media[channel->medium]);
    else if (next->destinations_fail_alone && !has_same_destinations(channel, next))
        refuse(setting,
               "names %s, which would get the wrong addresses; name a channel with the "
               "same type and to, or with a destination of its own",
               next->name);

    for (unsigned length = 0; next && next != channel && length < FALLBACKS_MAX; length++)
        next = next->fallback;
    if (next == channel)
        refuse(setting, "leads back to %s; end the chain at a channel without one", channel->name);
    else if (next)
        refuse(setting, "starts too long a chain; end it after at most %d channels", FALLBACKS_MAX);
}

void channels_load(struct loader *loader)
{
    const GPtrArray *sections = loader->sections[KIND_CHANNEL];
    struct channel *channels = ARENA_NEW(loader->arena, struct channel, sections->len);
    loader->config->channels = channels;
    loader->config->channel_count = sections->len;

    /* A fallback may be further down the file. */
    for (unsigned i = 0; i < sections->len; i++)
        ((struct section *)sections->pdata[i])->target = &channels[i];
    for (unsigned i = 0; i < sections->len; i++)
        load_channel(sections->pdata[i]);
    for (unsigned i = 0; i < sections->len; i++)
        check_fallback(sections->pdata[i]);
    siblings_find(loader->arena, channels, sections->len);
}

GPtrArray *channels_listed(const struct setting *list, const char *template)
{
    GPtrArray *channels = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const char *const *names = list && list->is_good ? setting_members(list) : NULL;
    for (; names && *names; names++) {
        struct section *section = section_refer(list, KIND_CHANNEL, *names);
        if (section && g_hash_table_add(seen, section)) {
            g_ptr_array_add(channels, section->target);
            wording_check_approved(list, template, section->target);
        }
    }
    return channels;
}
