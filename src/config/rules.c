/* [rule NAME]. */
#include "loader.h"

static bool is_of(const struct setting *setting, const char *family)
{
    return setting->is_good && g_str_equal(setting->key->name, family);
}

static void collect_levels(const struct section *section, struct policy *policy)
{
    struct level *levels = ARENA_NEW(section->loader->arena, struct level, section->settings->len);
    for (unsigned i = 0; i < section->settings->len; i++) {
        const struct setting *setting = section->settings->pdata[i];
        if (is_of(setting, "level.*"))
            levels[policy->level_count++] = (struct level){
                arena_keep(section->loader->arena, g_ascii_strdown(setting->member, -1)),
                setting->as.measure};
    }
    policy->levels = levels;
}

static void collect_channels(const struct section *section, struct rule *rule)
{
    g_autoptr(GPtrArray) listed =
        channels_listed(setting_find(section, "channels"), rule->template);
    g_autoptr(GHashTable) by_channel = g_hash_table_new(NULL, NULL);
    struct rule_channel *uses = ARENA_NEW(section->loader->arena, struct rule_channel, listed->len);
    for (unsigned i = 0; i < listed->len; i++) {
        uses[i].channel = listed->pdata[i];
        g_hash_table_insert(by_channel, listed->pdata[i], &uses[i]);
    }
    rule->channels = uses;
    rule->channel_count = listed->len;

    for (unsigned i = 0; i < section->settings->len; i++) {
        const struct setting *delay = section->settings->pdata[i];
        const struct section *channel =
            is_of(delay, "delay.*") ? section_refer(delay, KIND_CHANNEL, delay->member) : NULL;
        struct rule_channel *use =
            channel ? g_hash_table_lookup(by_channel, channel->target) : NULL;
        if (use)
            use->delay = delay->as.duration;
        else if (channel)
            refuse(delay, "is for a channel that this rule does not use; add %s to channels",
                   channel->name);
    }
}

static void load_rule(struct section *section, struct rule *rule)
{
    section->target = rule;
    settings_apply(section);
    rule->name = section->name;
    rule->ledger_name = section_claim_ledger_name(section);
    rule->template = wording_choose(section);
    const struct setting *query = setting_find(section, "query");
    if (query)
        rule->query_place = query->place;
    collect_levels(section, &rule->policy);
    collect_channels(section, rule);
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
