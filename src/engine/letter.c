#include "alertd/engine/letter.h"

#include "alertd/core/address.h"
#include "alertd/core/amount.h"
#include "alertd/core/locale.h"
#include "alertd/core/segments.h"
#include "payload.h"
#include "variables.h"
#include "wording.h"

#include <string.h>

struct letter {
    struct occasion occasion;
    struct topic topic;
    struct message message;
    struct scope scope; /* of the channel's own keys */
    GStringChunk *text;
};

void letter_free(struct letter *letter)
{
    g_string_chunk_free(letter->text);
    g_free(letter);
}

const struct message *letter_message(const struct letter *letter)
{
    return &letter->message;
}

/* Takes over `text`, which may be NULL. */
static const char *keep(struct letter *letter, char *text)
{
    const char *kept = text ? g_string_chunk_insert(letter->text, text) : NULL;
    g_free(text);
    return kept;
}

static const char *render(struct letter *letter, const struct placed_template *placed,
                          enum escape escape, GError **error)
{
    struct scope scope = {.occasion = &letter->occasion, .text = letter->text};
    struct variables variables = variables_in(&scope);
    char *text = template_render(placed->template, &variables, escape, error);
    if (!text)
        g_prefix_error(error, "%s:%u: ", placed->place.file, placed->place.line);
    return keep(letter, text);
}

static char *builtin_alert(const struct letter *letter, enum part part)
{
    const struct occasion *occasion = &letter->occasion;
    const struct account *account = occasion->account;
    struct figures figures = account_figures(account);
    g_autofree char *balance = amount_tidy(figures.balance);
    g_autofree char *threshold = amount_tidy(figures.threshold);
    struct builtin_facts facts = {
        .sender = occasion->config->sender_name,
        .name = account_get(account, "name"),
        .balance = balance,
        .threshold = threshold,
        .currency = account_get(account, "currency"),
        .top_up_url = account_get(account, "top_up_url"),
        .above = occasion->rule && occasion->rule->policy.when == WHEN_ABOVE,
    };
    return builtin_render(part, letter->topic.locale, &facts);
}

/* Good enough for the operator, but not for a customer. */
static char *builtin_notice(const struct occasion *occasion, enum part part)
{
    const char *about = document_get_scalar(occasion->event, "channel");
    if (!about)
        about = document_get_scalar(occasion->event, "rule");
    return g_strdup_printf("alertd: %.100s%s%.100s%s%s", occasion->event_type, about ? " " : "",
                           about ? about : "", part == PART_TEXT ? "\n\n" : "",
                           part == PART_TEXT ? occasion->event_text : "");
}

static const char *word(struct letter *letter, enum part part, GError **error)
{
    static const enum escape escapes[PART_COUNT] = {
        [PART_SUBJECT] = ESCAPE_HEADER, [PART_HTML] = ESCAPE_HTML};
    const struct occasion *occasion = &letter->occasion;
    const struct placed_template *written = wording_part(occasion->config, &letter->topic, part);
    if (written)
        return render(letter, written, escapes[part], error);
    if (!occasion->event)
        return keep(letter, builtin_alert(letter, part));
    if (occasion->is_for_customer) {
        error_set(error, ERROR_INVALID, "[template %s] has no %s", letter->topic.template,
                  part == PART_SUBJECT ? "subject"
                  : part == PART_TEXT  ? "text"
                                       : "sms");
        return NULL;
    }
    g_autofree char *notice = builtin_notice(occasion, part);
    return keep(letter, g_utf8_make_valid(notice, -1));
}

static bool word_mail(struct letter *letter, GError **error)
{
    struct message *message = &letter->message;
    if (!(message->subject = word(letter, PART_SUBJECT, error)) ||
        !(message->text = word(letter, PART_TEXT, error)))
        return false;
    /* Readers see the HTML, so the built-in page would hide a text that the operator wrote. */
    const struct config *config = letter->occasion.config;
    bool has_html = wording_part(config, &letter->topic, PART_HTML) ||
                    (!letter->occasion.event && !wording_part(config, &letter->topic, PART_TEXT));
    return !has_html || (message->html = word(letter, PART_HTML, error));
}

static bool word_sms(struct letter *letter, GError **error)
{
    struct message *message = &letter->message;
    const struct approved_template *approved =
        wording_approved(letter->occasion.config, &letter->topic, letter->occasion.carrier);
    if (!approved)
        return (message->text = word(letter, PART_SMS, error));
    message->template_id = approved->id;
    return !approved->params.template ||
           (message->params = render(letter, &approved->params, ESCAPE_JSON, error));
}

/* The sender renders these, but by then it is too late to refuse the event. */
static bool check_channel_keys(const struct letter *letter, GError **error)
{
    const struct variables *variables = &letter->message.variables;
    struct channel_templates keys = wording_of_channel(letter->occasion.carrier);
    for (size_t i = 0; i < CHANNEL_TEMPLATE_COUNT; i++) {
        const struct placed_template *key = keys.at[i];
        const struct template_variable *used;
        const char *value;
        for (size_t j = 0; key->template && (used = template_variable(key->template, j)); j++)
            if (!used->has_default && !variables->find(variables->context, used->name, &value))
                return error_set(error, ERROR_INVALID, "%s:%u: {{%s}} has no value",
                                 key->place.file, key->place.line + used->line, used->name);
    }
    return true;
}

struct letter *letter_compose(const struct occasion *occasion, GError **error)
{
    struct letter *letter = g_new0(struct letter, 1);
    letter->occasion = *occasion;
    letter->text = g_string_chunk_new(256);
    letter->scope = (struct scope){&letter->occasion, &letter->message, letter->text};
    letter->message = (struct message){
        .id = occasion->id,
        .created_at = occasion->created_at,
        .to = occasion->address,
        .recipients = occasion->address,
        .variables = variables_in(&letter->scope),
    };
    const char *locale = occasion->account ? account_get(occasion->account, "locale") : NULL;
    letter->topic = (struct topic){
        .template = occasion->rule    ? occasion->rule->template
                    : occasion->route ? occasion->route->template
                                      : NULL,
        .rule = occasion->rule ? occasion->rule->name : NULL,
        .level = occasion->level ? occasion->level : "",
        .locale = keep(letter, locale_clean(locale)),
    };

    const struct channel *carrier = occasion->carrier;
    if (carrier->medium == MEDIUM_DATA)
        letter->message.payload = keep(letter, payload_of(occasion));
    bool is_worded = carrier->medium == MEDIUM_EMAIL
                         ? word_mail(letter, error)
                         : !wording_is_needed(carrier) || word_sms(letter, error);
    if (is_worded && (occasion->is_sample || check_channel_keys(letter, error)))
        return letter;
    letter_free(letter);
    return NULL;
}

static enum outcome send_to_each(struct letter *letter, const char *list,
                                 struct connection *connection, struct deadline deadline,
                                 struct receipt *receipt)
{
    g_auto(GStrv) addresses = g_strsplit(list, ADDRESS_SEPARATOR, -1);
    enum outcome least = OUTCOME_UNSUBSCRIBED;
    for (char **address = addresses; *address; address++) {
        struct receipt own = {0};
        letter->message.to = *address;
        enum outcome outcome = connection_send(connection, &letter->message, deadline, &own);
        if (outcome < least || address == addresses) {
            least = outcome;
            *receipt = own;
        }
    }
    letter->message.to = letter->message.recipients;
    return least;
}

enum outcome letter_send(struct letter *letter, struct connection *connection,
                         struct deadline deadline, struct receipt *receipt)
{
    const struct channel *carrier = letter->occasion.carrier;
    const struct message *message = &letter->message;
    if (carrier->medium == MEDIUM_DATA)
        return connection_send(connection, message, deadline, receipt);

    unsigned segments =
        carrier->medium == MEDIUM_SMS && message->text ? segments_count(message->text).count : 0;
    if (segments > 0 && segments > carrier->max_segments)
        return receipt_set(receipt, OUTCOME_REFUSED, "max_segments",
                           "the text needs %u segments, and max_segments is %u", segments,
                           carrier->max_segments);

    enum outcome outcome = send_to_each(letter, message->recipients, connection, deadline, receipt);
    if (outcome == OUTCOME_ACCEPTED && carrier->smtp.bcc)
        send_to_each(letter, carrier->smtp.bcc, connection, deadline, &(struct receipt){0});
    return outcome;
}
