#include "letter_words.h"

/* Takes over `text`, which may be NULL, until the letter is worded again. */
static const char *keep(struct letter *letter, char *text)
{
    if (text)
        g_ptr_array_add(letter->words, text);
    return text;
}

/* The words cannot refer to the message that they become. */
static struct scope scope_of_words(const struct letter *letter)
{
    return (struct scope){.facts = &letter->facts,
                          .unsubscribe_url = letter->unsubscribe_url,
                          .text = letter->scope.text};
}

static const char *word(struct letter *letter, enum part part, GError **error)
{
    struct scope scope = scope_of_words(letter);
    return keep(letter, part_write(&scope, &letter->topic, part, error));
}

static bool is_written(const struct letter *letter, enum part part)
{
    return wording_part(letter->facts.config, &letter->topic, part) != NULL;
}

static bool word_mail(struct letter *letter, GError **error)
{
    struct message *message = &letter->message;
    if (!(message->text = word(letter, PART_TEXT, error)))
        return false;
    /* Readers see the HTML, so the built-in page would hide a text that the operator wrote. */
    bool has_html =
        is_written(letter, PART_HTML) || (!letter->facts.event && !is_written(letter, PART_TEXT));
    return !has_html || (message->html = word(letter, PART_HTML, error));
}

static bool word_sms(struct letter *letter, GError **error)
{
    struct message *message = &letter->message;
    const struct approved_template *approved =
        wording_approved(letter->facts.config, &letter->topic, letter->facts.carrier);
    message->template_id = approved ? approved->id : NULL;
    if (!approved || letter->facts.carrier->descriptor->approval == APPROVAL_NONE)
        return (message->text = word(letter, PART_SMS, error));
    if (!approved->params.template)
        return true;
    struct scope scope = scope_of_words(letter);
    message->params = keep(letter, variables_render(&scope, &approved->params, ESCAPE_JSON, error));
    return message->params != NULL;
}

/* A digest that is too long for the service lists fewer rows, and counts the rest. */
static bool word_chat(struct letter *letter, GError **error)
{
    struct scope scope = scope_of_words(letter);
    unsigned least = 0, most = part_count_rows(&letter->facts);
    while (least < most) {
        g_autofree char *text = part_write(&scope, &letter->topic, PART_CHAT, error);
        if (!text)
            return false;
        if (text_fits(text, letter->facts.carrier->descriptor->limit))
            most = scope.rows_left_out;
        else
            least = scope.rows_left_out + 1;
        scope.rows_left_out = (least + most) / 2;
    }
    letter->message.text = keep(letter, part_write(&scope, &letter->topic, PART_CHAT, error));
    return letter->message.text != NULL;
}

static bool needs_subject(const struct letter *letter)
{
    const struct channel *carrier = letter->facts.carrier;
    const struct account *account = letter->facts.account;
    if (carrier->medium == MEDIUM_EMAIL)
        return true;
    if (carrier->medium == MEDIUM_CHAT) /* as a title, which a message can do without */
        return is_written(letter, PART_SUBJECT);
    return wording_channel_uses(carrier, "subject") &&
           !(account && columns_find(account->columns, "subject") >= 0);
}

bool letter_word(struct letter *letter, GError **error)
{
    const struct letter_facts *facts = &letter->facts;
    struct message *message = &letter->message;
    g_ptr_array_set_size(letter->words, 0);
    message->subject = message->text = message->html = message->params = letter->scope.rows = NULL;

    if (needs_subject(letter) && !(message->subject = word(letter, PART_SUBJECT, error)))
        return false;
    if (facts->route && facts->route->digest && wording_channel_uses(facts->carrier, "rows") &&
        !(letter->scope.rows =
              keep(letter, part_write_rows(&letter->scope, &letter->topic, ESCAPE_NONE, error))))
        return false;
    if (facts->carrier->medium == MEDIUM_EMAIL)
        return word_mail(letter, error);
    if (facts->carrier->medium == MEDIUM_CHAT)
        return word_chat(letter, error);
    return !wording_is_needed(facts->carrier) || word_sms(letter, error);
}
