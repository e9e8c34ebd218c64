/* [template NAME LOCALE], and whether rules and routes have the text that they need. */
#include "alertd/core/locale.h"

#include "loader.h"

#include <string.h>

static bool needs_approval(const struct channel *channel)
{
    return channel->descriptor && channel->descriptor->approval != APPROVAL_NONE;
}

/* As India's gateways want each text's registered id beside it. */
static bool passes_id_on(const struct channel *channel)
{
    const struct template_variable *used;
    for (size_t i = 0; channel->medium == MEDIUM_SMS && i < channel->template_count; i++)
        for (size_t j = 0; (used = template_variable(channel->templates[i].template, j)); j++)
            if (g_ascii_strcasecmp(used->name, "template_id") == 0)
                return true;
    return false;
}

static const struct setting *find_for(const struct section *section, const char *channel,
                                      const char *key)
{
    g_autofree char *name = g_strjoin(".", channel, key, NULL);
    return section ? setting_find(section, name) : NULL;
}

static bool check_params(const struct setting *params, const struct channel *channel)
{
    if (!needs_approval(channel))
        return refuse(params, "is not for type %s; put the values in the channel's body",
                      channel->descriptor->name);
    bool is_object = channel->descriptor->approval == APPROVAL_WITH_OBJECT;
    return params->text[strspn(params->text, " \t\n")] == (is_object ? '{' : '[') ||
           refuse(params, "is not what %s takes; write JSON such as %s", channel->descriptor->name,
                  is_object ? "{\"balance\": \"{{balance}}\"}" : "[\"{{balance}}\"]");
}

/* `setting` is a CHANNEL.template_id, which brings its CHANNEL.params along, or the latter. */
static bool read_approved(const struct setting *setting, struct approved_template *approved)
{
    const struct section *target = section_refer(setting, KIND_CHANNEL, setting->member);
    const struct channel *channel = target ? target->target : NULL;
    if (!channel || !channel->descriptor)
        return false;
    if (!needs_approval(channel) && !passes_id_on(channel))
        return refuse(setting,
                      "is for providers that send only approved text, but %s is of type %s; remove "
                      "it, or put {{template_id}} in an http gateway's url or body",
                      channel->name, channel->descriptor->name);
    const struct setting *id = find_for(setting->section, channel->name, "template_id");
    const struct setting *params = find_for(setting->section, channel->name, "params");
    if (!id)
        return refuse(setting, "is of no use without %s.template_id; add that", channel->name);
    if (setting != id || (params && !(params->is_good && check_params(params, channel))))
        return false;
    *approved = (struct approved_template){.channel = channel, .id = id->as.text};
    if (params)
        approved->params = params->as.template;
    return true;
}

static char *without_brand(const char *name)
{
    return g_strndup(name, strcspn(name, "@"));
}

static void load_wording(struct section *section, struct wording *wording)
{
    const char *brand = strchr(section->name, '@');
    wording->name = arena_keep(section->loader->arena, without_brand(section->name));
    wording->brand =
        brand ? arena_keep(section->loader->arena, g_utf8_casefold(brand + 1, -1)) : NULL;
    wording->locale = section->locale;
    section->target = wording;
    settings_apply(section);

    struct approved_template *approved =
        ARENA_NEW(section->loader->arena, struct approved_template, section->settings->len);
    for (unsigned i = 0; i < section->settings->len; i++) {
        const struct setting *setting = section->settings->pdata[i];
        if (setting->member && setting->is_good &&
            read_approved(setting, &approved[wording->approved_count]))
            wording->approved_count++;
    }
    wording->approved = approved;
}

static bool has_html(const struct loader *loader, const char *name, const char *locale)
{
    g_autofree char *title = g_strjoin(" ", name, locale, NULL);
    const struct section *section = section_find(loader, KIND_TEMPLATE, title);
    return section && setting_find(section, "html");
}

/* Another section's html would hide this one's text, so it is left out. The operator may not
 * expect that. */
static void warn_of_plain_mail(const struct section *section, const struct wording *wording)
{
    const struct loader *loader = section->loader;
    const struct setting *text = setting_find(section, "text");
    if (!text || setting_find(section, "html"))
        return;
    const char *locale = section->locale;
    g_autofree char *language = locale ? g_strndup(locale, strcspn(locale, "-")) : NULL;
    bool language_has_html = language && has_html(loader, section->name, language);
    if (language_has_html && locale_match(locale, language) != MATCH_OTHER_SCRIPT)
        return;

    g_autofree char *base = g_strndup(wording->name, strcspn(wording->name, "."));
    const char *const names[] = {section->name, wording->name, base};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (language_has_html || has_html(loader, names[i], NULL) ||
            has_html(loader, names[i], locale)) {
            warn_of(text,
                    "has no html beside it, so these readers get plain text and not the html "
                    "of [template %s]; add html here",
                    names[i]);
            return;
        }
    }
}

void wordings_load(struct loader *loader)
{
    const GPtrArray *sections = loader->sections[KIND_TEMPLATE];
    struct wording *wordings = ARENA_NEW(loader->arena, struct wording, sections->len);
    for (unsigned i = 0; i < sections->len; i++)
        load_wording(sections->pdata[i], &wordings[i]);
    for (unsigned i = 0; i < sections->len; i++)
        warn_of_plain_mail(sections->pdata[i], &wordings[i]);
    loader->config->wordings = wordings;
    loader->config->wording_count = sections->len;
}

static bool has_text(const struct loader *loader, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_hash_table_contains(loader->template_names, lower);
}

const char *wording_choose(const struct section *user)
{
    const struct setting *named = setting_find(user, "template");
    bool is_named = named && named->is_good;
    if (is_named && !has_text(user->loader, named->text))
        section_refer(named, KIND_TEMPLATE, named->text);
    const char *name = is_named ? named->text : user->name;
    g_hash_table_add(user->loader->used_templates,
                     arena_keep(user->loader->scratch, g_ascii_strdown(name, -1)));
    return name;
}

void wording_check_approved(const struct setting *list, const char *template,
                            const struct channel *channel)
{
    if (strnlen(template, CONFIG_NAME_MAX + 1) > CONFIG_NAME_MAX)
        return;
    const struct section *section = section_find(list->section->loader, KIND_TEMPLATE, template);
    for (unsigned i = 0; channel && i <= FALLBACKS_MAX; i++, channel = channel->fallback)
        if (needs_approval(channel) && !find_for(section, channel->name, "template_id")) {
            refuse(list,
                   "leads to %s, which sends only approved text; add %s.template_id to "
                   "[template %s]",
                   channel->name, channel->name, template);
            return;
        }
}

static void check_level(const struct section *section)
{
    struct loader *loader = section->loader;
    const struct wording *wording = section->target;
    g_auto(GStrv) parts = g_strsplit(wording->name, ".", 2);
    const struct section *named = section_find(loader, KIND_RULE, parts[0]);
    const struct rule *rule = named ? named->target : NULL;
    if (rule && rule->policy.kind != RULE_BALANCE) {
        /* It has none if its `levels` cannot be read, which has been said. */
        if (rule->policy.level_count > 0 && !policy_find_level(&rule->policy, parts[1]))
            problem(loader->problems, section->line,
                    "[template %s] is for a level that does not exist; name one of the levels of "
                    "[rule %s], such as %s",
                    section->name, parts[0], rule->policy.levels[0].name);
        return;
    }
    g_autofree char *key = g_strconcat("level.", parts[1], NULL);
    if (!named || !setting_find(named, key))
        problem(loader->problems, section->line,
                "[template %s] is for a level that does not exist; it needs %s in [rule %s]",
                section->name, key, parts[0]);
}

/* Text may be kept for later. But a misspelt name would quietly send the built-in text. */
static void check_spelling(const struct section *section)
{
    struct loader *loader = section->loader;
    const struct wording *wording = section->target;
    for (enum kind kind = KIND_RULE; kind <= KIND_ROUTE; kind++) {
        const char *guess = section_guess(loader, kind, wording->name);
        if (guess && (wording->brand || !has_text(loader, guess)) &&
            !setting_find(section_find(loader, kind, guess), "template"))
            problem(loader->problems, section->line, "nothing uses [template %s]; did you mean %s?",
                    section->name, guess);
    }
}

static bool has_brand_column(const struct config *config)
{
    for (size_t i = 0; i < config->rule_count; i++)
        if (config->rules[i].brand_column)
            return true;
    for (size_t i = 0; i < config->route_count; i++)
        if (config->routes[i].brand_column)
            return true;
    return false;
}

void wordings_check_use(struct loader *loader)
{
    bool has_brands = has_brand_column(loader->config);
    for (unsigned i = 0; i < loader->sections[KIND_TEMPLATE]->len; i++) {
        const struct section *section = loader->sections[KIND_TEMPLATE]->pdata[i];
        const struct wording *wording = section->target;
        if (wording->brand && !has_brands && section->settings->len > 0)
            warn_of(section->settings->pdata[0], "is never sent, as nothing chooses a brand; set "
                                                 "brand_column in the rule or route");
        if (wording->locale && !locale_is_known(wording->locale) && section->settings->len > 0)
            warn_of(section->settings->pdata[0],
                    "is for the locale %s, which is no known language; write one such as ja or "
                    "zh-CN",
                    wording->locale);
        g_autofree char *lower = g_ascii_strdown(wording->name, -1);
        if (g_hash_table_contains(loader->used_templates, lower))
            continue;
        if (strchr(wording->name, '.'))
            check_level(section);
        else
            check_spelling(section);
    }
}
