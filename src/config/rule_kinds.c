/* What a rule's `kind` means for its other keys: its levels, its defaults, and what it refuses. */
#include "values.h"

#include "alertd/core/amount.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_LEVELS 100
#define LONGEST_LEVEL 16
/* How far, in points, the use of a quota must fall below a level for that to start anew. */
#define QUOTA_MARGIN "5"

static void collect_named_levels(const struct section *section, struct policy *policy)
{
    struct level *levels = ARENA_NEW(section->loader->arena, struct level, section->settings->len);
    for (unsigned i = 0; i < section->settings->len; i++) {
        const struct setting *setting = section->settings->pdata[i];
        if (setting->is_good && g_str_equal(setting->key->name, "level.*"))
            levels[policy->level_count++] = (struct level){
                arena_keep(section->loader->arena, g_ascii_strdown(setting->member, -1)),
                setting->as.measure};
    }
    policy->levels = levels;
}

static bool read_share(const struct setting *member, struct level *level)
{
    if (!read_measure(member, &level->at))
        return false;
    level->name = level->at.amount;
    return (level->at.is_percent && amount_compare(level->name, "0") > 0 &&
            text_is_word(level->name, ".", LONGEST_LEVEL)) ||
           refuse(member, "takes shares of the quota above zero; write such as 80%%, 100%%");
}

static bool read_notice(const struct setting *member, struct level *level)
{
    struct arena *arena = member->section->loader->arena;
    millis length;
    if (!read_duration(member, &length))
        return false;
    if (length % SECOND)
        return refuse(member, "takes whole seconds at the finest; write such as 7d, 1h, 0");
    level->at.amount = arena_keep(arena, g_strdup_printf("%" PRId64, length / SECOND));
    /* As it was typed, less any space: 7d, 7days. */
    g_auto(GStrv) words = g_strsplit(member->text, " ", -1);
    g_autofree char *typed = g_strjoinv("", words);
    level->name = length == 0 ? "0" : arena_keep(arena, g_ascii_strdown(typed, -1));
    if (!text_is_word(level->name, "", LONGEST_LEVEL))
        level->name = arena_copy(arena, clock_format_length(length).text);
    return true;
}

static int rising(const void *left, const void *right)
{
    return amount_compare(((const struct level *)left)->at.amount,
                          ((const struct level *)right)->at.amount);
}

static int falling(const void *left, const void *right)
{
    return -rising(left, right);
}

static void collect_listed_levels(const struct setting *list, struct policy *policy)
{
    bool is_quota = policy->kind == RULE_QUOTA;
    g_auto(GStrv) members = g_strsplit_set(list->text, ",\n", -1);
    struct level *levels =
        ARENA_NEW(list->section->loader->arena, struct level, g_strv_length(members));
    size_t count = 0;
    for (char **text = members; *text; text++) {
        struct setting member = *list;
        member.text = g_strstrip(*text);
        if (*member.text && !(is_quota ? read_share : read_notice)(&member, &levels[count++]))
            return;
    }
    if (count == 0 || count > MOST_LEVELS) {
        refuse(list, "takes 1 to %d members", MOST_LEVELS);
        return;
    }
    qsort(levels, count, sizeof *levels, is_quota ? rising : falling);
    for (size_t i = 1; i < count; i++)
        if (rising(&levels[i - 1], &levels[i]) == 0)
            refuse(list, "has the level %s twice; keep one", levels[i].name);
    policy->levels = levels;
    policy->level_count = count;
}

static void refuse_foreign_keys(const struct section *section, enum rule_kind kind)
{
    enum {
        BALANCE = 1 << RULE_BALANCE,
        QUOTA = 1 << RULE_QUOTA,
        EXPIRY = 1 << RULE_EXPIRY
    };
    static const struct {
        const char *key;
        unsigned kinds;
        const char *advice;
    } own[] = {
        {"when", BALANCE, "remove it"},
        {"level.*", BALANCE, "list the levels in the key levels"},
        {"rearm", BALANCE, "remove it, as these levels start anew by themselves"},
        {"levels", QUOTA | EXPIRY, "set kind, or write level.NAME"},
        {"rearm_after", BALANCE | QUOTA, "remove it"},
        {"warn_before", BALANCE | QUOTA, "list the notice in levels"},
        {"history", BALANCE | QUOTA, "remove it"},
    };
    for (unsigned i = 0; i < section->settings->len; i++) {
        const struct setting *setting = section->settings->pdata[i];
        for (size_t j = 0; j < G_N_ELEMENTS(own); j++)
            if (g_str_equal(setting->key->name, own[j].key) && !(own[j].kinds & 1U << kind))
                refuse(setting, "is not for kind = %s; %s", names_of_kind(kind)->kind,
                       own[j].advice);
    }
}

void rule_apply_kind(const struct section *section, struct rule *rule)
{
    struct policy *policy = &rule->policy;
    const struct setting *kind = setting_find(section, "kind");
    if (kind && !kind->is_good)
        return;
    refuse_foreign_keys(section, policy->kind);
    if (!kind || policy->kind == RULE_BALANCE) {
        collect_named_levels(section, policy);
        if (rule->warn_before && policy->when == WHEN_ABOVE)
            refuse(setting_find(section, "warn_before"),
                   "is for balances that run down to zero; remove it, or when = above");
        return;
    }

    const struct setting *levels = setting_find(section, "levels");
    struct setting preset = *kind;
    preset.key = section_key(section, (char[]){"levels"});
    preset.text = policy->kind == RULE_QUOTA ? "80%, 100%" : "7d, 1d";
    collect_listed_levels(levels && levels->is_good ? levels : &preset, policy);
    if (!setting_find(section, "cooldown"))
        policy->cooldown = FOREVER;
    if (!setting_find(section, "rearm_after"))
        policy->rearm_after = 0;
    if (policy->kind == RULE_QUOTA) {
        policy->when = WHEN_ABOVE;
        policy->rearm = (struct measure){QUOTA_MARGIN, .is_percent = true};
    }
}
