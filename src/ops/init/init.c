#include "alertd/ops/init.h"

#include "alertd/ops/phrases.h"
#include "alertd/ops/preview.h"
#include "alertd/sender/types.h"
#include "grants.h"
#include "guess.h"
#include "preset.h"
#include "services.h"

#include <inttypes.h>

#define BRAKE_STEP 100

static struct catalogue *read_catalogue(const struct init_request *request, GError **error)
{
    if (!services_check(request, error))
        return NULL;
    g_autoptr(GError) failure = NULL;
    struct catalogue *catalogue = catalogue_read(request->url, &failure);
    if (!catalogue)
        ops_fail(error, failure->code == ERROR_INVALID ? FAILURE_USAGE : FAILURE_UNAVAILABLE,
                 "the database's URL: %s", failure->message);
    return catalogue;
}

static bool draft_rules(struct draft *draft, const char *preset_name, GError **error)
{
    g_autofree char *preset =
        preset_name ? preset_load(preset_name, error) : preset_recognize(draft->catalogue);
    if (preset)
        return preset_apply(draft, preset, error);
    return !preset_name && guess_rule(draft, error);
}

/* Reminders come in the same wave as the first alerts did, so the brake lies well above it. */
static int64_t brake_for(int64_t alerted)
{
    return (2 * alerted / BRAKE_STEP + 1) * BRAKE_STEP;
}

/* Runs the rule's query, and tells the operator what came of it. */
static int64_t count_alerts(struct draft *draft, const struct ops *ops, const struct rule *rule)
{
    g_autoptr(GError) error = NULL;
    OWNED(preview) preview = preview_make(ops, rule, &error);
    if (!preview || preview->gap) {
        draft_note(draft, NULL, "To do: rule %s cannot be run yet: %s", rule->name,
                   preview ? preview->gap : g_strdelimit(error->message, "\n", ' '));
        return 0;
    }
    draft_note(draft, NULL,
               "Rule %s: %" PRId64 " account%s would be alerted now, of %" PRId64 " due.",
               rule->name, preview->alerted, plural(preview->alerted), preview->due);
    return preview->alerted;
}

/* Gives the rule a brake, as the last key of its section. */
static void add_brake(GString *text, const struct rule *rule, int64_t brake)
{
    g_autofree char *section =
        g_strdup_printf("^\\[rule\\s+%s\\s*\\].*(\\n[^[\\n].*)*\\n", rule->name);
    g_autoptr(GRegex) pattern = g_regex_new(section, G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
    g_autofree char *with_brake = g_strdup_printf(
        "\\0# A scan that would alert more accounts than this waits for alertd release.\n"
        "brake = %" PRId64 "\n",
        brake);
    g_autofree char *changed = g_regex_replace(pattern, text->str, -1, 0, with_brake, 0, NULL);
    g_string_assign(text, changed);
}

/* Reads the text as the daemon would, and sizes each brake by who is due now. */
static bool try_out(struct draft *draft, GString *text, GError **error)
{
    g_autoptr(GError) problems = NULL;
    OWNED(config) config = config_parse(text->str, "alertd.conf", channel_types, &problems);
    OWNED(ledger) ledger = config ? ledger_new(&config->postgres, NULL, &problems) : NULL;
    OWNED(prefix) prefix = ledger ? prefix_new(config, ledger, NULL) : NULL;
    struct source *source = prefix ? source_new(config, prefix, NULL, &problems) : NULL;
    if (!source)
        return ops_fail(error, FAILURE_CONFIG, "with these options the config would be wrong:\n%s",
                        problems->message);
    source_set_patience(source, OPS_PATIENCE);
    struct ops ops = {.config = config, .source = source};
    for (const struct rule *rule = config->rules; rule < config->rules + config->rule_count;
         rule++) {
        int64_t alerted = count_alerts(draft, &ops, rule);
        if (!rule->brake)
            add_brake(text, rule, brake_for(alerted));
    }
    source_free(source);
    return true;
}

char *init_config(const struct init_request *request, GPtrArray *notes, GError **error)
{
    OWNED(catalogue) catalogue = read_catalogue(request, error);
    OWNED(draft) draft = draft_new(catalogue, notes);
    if (!catalogue || !draft_rules(draft, request->preset, error))
        return NULL;
    g_autofree char *services = services_write(draft, request);
    g_autoptr(GString) text = g_string_new(services);
    for (unsigned i = 0; i < draft->paragraphs->len; i++)
        g_string_append_printf(text, "\n%s\n", (const char *)draft->paragraphs->pdata[i]);
    return try_out(draft, text, error) ? g_strdup(text->str) : NULL;
}

char *init_grants(const struct init_request *request, GPtrArray *notes, GError **error)
{
    OWNED(catalogue) catalogue = read_catalogue(request, error);
    OWNED(draft) draft = draft_new(catalogue, notes);
    return catalogue && draft_rules(draft, request->preset, error) ? grants_write(draft) : NULL;
}
