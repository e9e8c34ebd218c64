#include "alertd/message/letter.h"

#include "alertd/config/opt_outs.h"
#include "alertd/core/address.h"
#include "alertd/core/locale.h"
#include "alertd/message/payload.h"
#include "letter_words.h"
#include "parts.h"

#include <string.h>

#define BRAND_MAX 120 /* bytes */

void letter_free(struct letter *letter)
{
    g_string_chunk_free(letter->scope.text);
    g_ptr_array_unref(letter->words);
    g_free(letter->locale);
    g_free(letter->brand);
    g_free(letter->payload);
    g_free(letter->unsubscribe_url);
    g_free(letter);
}

const char *letter_missing_variable(const struct letter *letter, struct place *place)
{
    const struct variables *variables = &letter->message.variables;
    const struct channel *carrier = letter->facts.carrier;
    for (size_t i = 0; i < carrier->template_count; i++) {
        const struct placed_template *key = &carrier->templates[i];
        const struct template_variable *used;
        const char *value;
        for (size_t j = 0; (used = template_variable(key->template, j)); j++) {
            if (used->has_default || variables->find(variables->context, used->name, &value))
                continue;
            *place = (struct place){key->place.file, key->place.line + used->line};
            return used->name;
        }
    }
    return NULL;
}

/* The sender renders these, but by then it is too late to refuse the event. */
static bool check_channel_keys(const struct letter *letter, GError **error)
{
    struct place place;
    const char *name = letter_missing_variable(letter, &place);
    return !name || error_set(error, ERROR_INVALID, "%s:%u: {{%s}} has no value", place.file,
                              place.line, name);
}

static bool is_recipient(const char *list, const char *address)
{
    g_auto(GStrv) members = g_strsplit(list, ADDRESS_SEPARATOR, -1);
    return g_strv_contains((const char *const *)members, address);
}

/* Left out where the page can tell it from the config, which keeps a link short enough for SMS. */
static char *brand_in_link(const struct letter *letter, const struct channel *channel)
{
    g_autofree char *signer = part_signature(&letter->scope, &letter->topic);
    if (!signer)
        return letter->brand ? g_strdup(" ") : NULL;
    bool is_usual = g_strcmp0(signer, channel_signature(letter->facts.config, channel)) == 0;
    return is_usual ? NULL : g_utf8_make_valid(signer, (gssize)MIN(strlen(signer), BRAND_MAX));
}

/* NULL if there is none, as for a copy: whoever reads that must not unsubscribe the customer. */
static char *unsubscribe_url_of(const struct letter *letter, const char *address)
{
    const struct letter_facts *facts = &letter->facts;
    const struct channel *channel = facts->channel ? facts->channel : facts->carrier;
    const char *customer = facts->account ? account_customer(facts->account) : "";
    if (!(channel->feedback.unsubscribe || facts->carrier->feedback.unsubscribe) ||
        (address ? !is_recipient(facts->address, address) : !*customer))
        return NULL;
    g_autofree char *brand = brand_in_link(letter, channel);
    struct link link = {
        .channel = channel->ledger_name,
        .address = address,
        .account = *customer ? customer : NULL,
        .locale = letter->locale,
        .topic = facts->rule    ? facts->rule->topic
                 : facts->route ? route_topic(facts->route)
                                : NULL,
        .brand = brand,
    };
    return link_url(facts->link_key ? facts->link_key : &(struct link_key){{0}},
                    facts->config->web.public_url, link);
}

/* Returns whether the link has changed. */
static bool set_unsubscribe_url(struct letter *letter, const char *address)
{
    g_autofree char *before = letter->unsubscribe_url;
    letter->unsubscribe_url = unsubscribe_url_of(letter, address);
    letter->message.unsubscribe_url = letter->scope.unsubscribe_url = letter->unsubscribe_url;
    return g_strcmp0(before, letter->unsubscribe_url) != 0;
}

static char *brand_of(const struct letter_facts *facts)
{
    const struct rule *rule = facts->route ? facts->route->accounts : facts->rule;
    const char *column = facts->route ? facts->route->brand_column : NULL;
    if (!column && rule)
        column = rule->brand_column;
    const char *typed = column && facts->account ? account_get(facts->account, column) : NULL;
    return address_is_blank(typed) ? NULL : g_strstrip(g_utf8_casefold(typed, -1));
}

struct letter *letter_compose(const struct letter_facts *facts, GError **error)
{
    struct letter *letter = g_new0(struct letter, 1);
    letter->facts = *facts;
    letter->words = g_ptr_array_new_with_free_func(g_free);
    letter->scope = (struct scope){
        .facts = &letter->facts, .message = &letter->message, .text = g_string_chunk_new(64)};
    letter->locale = locale_clean(variable_get(&letter->scope, "locale"));
    letter->brand = brand_of(facts);
    letter->topic = (struct topic){
        .template = facts->rule    ? facts->rule->template
                    : facts->route ? facts->route->template
                                   : NULL,
        .rule = facts->rule ? facts->rule->name : NULL,
        .level = facts->level ? facts->level : "",
        .locale = letter->locale,
        .brand = letter->brand,
    };
    letter->facts.level = letter->topic.level;

    bool passes_event = facts->event_text && facts->carrier->descriptor->passes_events;
    if (facts->carrier->medium == MEDIUM_DATA && !passes_event)
        letter->payload = payload_of(facts);
    letter->message = (struct message){
        .id = facts->id,
        .created_at = facts->created_at,
        .to = facts->address,
        .recipients = facts->address,
        .payload = passes_event ? facts->event_text : letter->payload,
        .variables = variables_in(&letter->scope),
    };

    g_autofree char *first =
        facts->address ? g_strndup(facts->address, strcspn(facts->address, ADDRESS_SEPARATOR))
                       : NULL;
    set_unsubscribe_url(letter, first);
    if (letter_word(letter, error) && (facts->is_sample || check_channel_keys(letter, error)))
        return letter;
    letter_free(letter);
    return NULL;
}

const struct message *letter_message(const struct letter *letter)
{
    return &letter->message;
}

const struct channel *letter_carrier(const struct letter *letter)
{
    return letter->facts.carrier;
}

/* A chat's address means something only to its own service and bot. */
static bool falls_back_to_a_room(const struct letter_facts *facts)
{
    return facts->channel && facts->channel != facts->carrier &&
           facts->carrier->medium == MEDIUM_CHAT && !facts->carrier->to_column;
}

const struct message *letter_message_to(struct letter *letter, const char *address, GError **error)
{
    g_string_chunk_clear(letter->scope.text);
    letter->message.to = letter->message.recipients;
    if (set_unsubscribe_url(letter, address) && !letter_word(letter, error))
        return NULL;
    if (falls_back_to_a_room(&letter->facts))
        address = letter->facts.carrier->fixed_address;
    letter->message.to = address ? g_string_chunk_insert(letter->scope.text, address) : NULL;
    return &letter->message;
}

struct segments letter_segments(const struct letter *letter)
{
    bool is_counted = letter->facts.carrier->medium == MEDIUM_SMS && letter->message.text;
    return is_counted ? segments_count(letter->message.text) : (struct segments){0};
}

bool letter_is_too_long(const struct letter *letter)
{
    return letter_segments(letter).count > letter->facts.carrier->max_segments;
}

bool letter_has_sender(const struct letter *letter)
{
    const struct placed_template *from = &letter->facts.carrier->sender;
    if (!from->template)
        return true;
    g_autofree char *text = variables_render(&letter->scope, from, ESCAPE_HEADER, NULL);
    if (!text)
        return false;
    char *bracket = strrchr(text, '<');
    return !address_is_blank(bracket ? g_strdelimit(bracket, "<>", ' ') : text);
}
