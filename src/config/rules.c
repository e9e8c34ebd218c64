/* [rule NAME]. */
#include "loader.h"

static bool is_of(const struct setting *setting, const char *family)
{
    return setting->is_good && g_str_equal(setting->key->name, family);
}

/* The rule's `escalate.CHANNEL` for `channel`, or NULL. */
static const struct setting *escalation_of(const struct section *section,
                                           const struct channel *channel)
{
    g_autofree char *key = g_strconcat("escalate.", channel->name, NULL);
    const struct setting *setting = setting_find(section, key);
    return setting && setting->is_good ? setting : NULL;
}

/* Channels that `escalate` names are added behind the listed ones, and may escalate in turn. */
static void collect_channels(const struct section *section, struct rule *rule,
                             GHashTable *by_channel)
{
    g_autoptr(GPtrArray) listed =
        channels_listed(setting_find(section, "channels"), rule->template);
    struct rule_channel *uses = ARENA_NEW(section->loader->arena, struct rule_channel,
                                          listed->len + section->settings->len);
    size_t count = 0;
    for (; count < listed->len; count++) {
        uses[count].channel = listed->pdata[count];
        g_hash_table_insert(by_channel, g_strdup(uses[count].channel->name), &uses[count]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct setting *escalation = escalation_of(section, uses[i].channel);
        if (!escalation)
            continue;
        const struct channel *target = escalation->as.channel;
        if (target == uses[i].channel)
            refuse(escalation, "names the same channel; name another one");
        if (!g_hash_table_contains(by_channel, target->name)) {
            wording_check_approved(escalation, rule->template, target);
            uses[count] = (struct rule_channel){.channel = target, .is_standby = true};
            g_hash_table_insert(by_channel, g_strdup(target->name), &uses[count++]);
        }
        uses[i].escalates_to = g_hash_table_lookup(by_channel, target->name);
    }
    rule->channels = uses;
    rule->channel_count = count;
}

/* `delay.CHANNEL` and `escalate.CHANNEL` are about a channel of this rule. */
static void apply_to_channels(const struct section *section, GHashTable *by_channel)
{
    for (unsigned i = 0; i < section->settings->len; i++) {
        const struct setting *setting = section->settings->pdata[i];
        if (!is_of(setting, "delay.*") && !is_of(setting, "escalate.*"))
            continue;
        const struct section *channel = section_refer(setting, KIND_CHANNEL, setting->member);
        struct rule_channel *use = channel ? g_hash_table_lookup(by_channel, channel->name) : NULL;
        if (channel && !use)
            refuse(setting, "is for a channel that this rule does not use; add %s to channels",
                   channel->name);
        else if (use && is_of(setting, "delay.*"))
            use->delay = setting->as.duration;
    }
}

static void load_rule(struct section *section, struct rule *rule)
{
    section->target = rule;
    settings_apply(section);
    rule->name = section->name;
    section_claim_ledger_name(section, "", &rule->ledger_name);
    rule->template = wording_choose(section);
    const struct setting *query = setting_find(section, "query");
    if (query)
        rule->query_place = query->place;
    const struct setting *history = setting_find(section, "history");
    if (history)
        rule->history_place = history->place;
    rule_apply_kind(section, rule);
    g_autoptr(GHashTable) by_channel = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    collect_channels(section, rule, by_channel);
    apply_to_channels(section, by_channel);
}

void rules_load(struct loader *loader)
{
    const GPtrArray *sections = loader->sections[KIND_RULE];
    struct rule *rules = ARENA_NEW(loader->arena, struct rule, sections->len);
    for (unsigned i = 0; i < sections->len; i++)
        load_rule(sections->pdata[i], &rules[i]);
    loader->config->rules = rules;
    loader->config->rule_count = sections->len;
}
