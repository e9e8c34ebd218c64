#include "preview_writer.h"

#include "alertd/core/locale.h"
#include "alertd/message/letter.h"
#include "alertd/ops/phrases.h"
#include "alertd/store/ledger_opt_outs.h"

#define FEW_SAMPLES 3

struct writer {
    const struct ops *ops;
    struct preview *preview;
    bool keeps_all;
    struct sender **senders; /* one for each of the rule's channels */
    struct link_key link_key;
};

struct writer *writer_new(const struct ops *ops, struct preview *preview, bool keeps_all,
                          GError **error)
{
    struct writer *writer = g_new(struct writer, 1);
    *writer = (struct writer){ops, preview, keeps_all,
                              .senders = g_new0(struct sender *, preview->channel_count)};
    bool is_ready =
        !ops->ledger || ops->hides_links || ledger_link_key(ops->ledger, &writer->link_key, error);
    for (size_t i = 0; is_ready && i < preview->channel_count; i++) {
        writer->senders[i] = sender_new(ops->config, preview->channels[i].channel, error);
        is_ready = writer->senders[i] != NULL;
    }
    if (!is_ready)
        g_clear_pointer(&writer, writer_free);
    return writer;
}

void writer_free(struct writer *writer)
{
    for (size_t i = 0; i < writer->preview->channel_count; i++)
        g_clear_pointer(&writer->senders[i], sender_free);
    g_free(writer->senders);
    g_free(writer);
}

static const char *keep(struct writer *writer, const char *text)
{
    return text ? g_string_chunk_insert(writer->preview->text, text) : NULL;
}

static bool is_new_kind(const struct channel_preview *channel, const char *level,
                        const char *locale)
{
    for (unsigned i = 0; i < channel->sample_count; i++)
        if (g_str_equal(channel->samples[i].level, level) &&
            g_strcmp0(channel->samples[i].locale, locale) == 0)
            return false;
    return true;
}

/* What the reader gets: a person words, a provider its template's values, a program a request. */
static char *gist_of(const struct message *message, const struct outgoing *outgoing)
{
    if (message->template_id && !message->text)
        return g_strdup_printf("template %s %s", message->template_id,
                               text_or(message->params, ""));
    return g_strdup(message->payload ? text_or(outgoing->body, outgoing->url) : message->text);
}

static void take_sample(struct writer *writer, struct channel_preview *channel,
                        const struct letter_facts *facts, const struct message *message,
                        const struct outgoing *outgoing)
{
    if (channel->sample_count == (writer->keeps_all ? ADDRESS_LIST_MAX : FEW_SAMPLES))
        return;
    g_autofree char *locale = locale_clean(account_get(facts->account, "locale"));
    if (!writer->keeps_all && !is_new_kind(channel, facts->level, locale))
        return;
    g_autofree char *to = address_shown(writer->keeps_all ? message->to : facts->address);
    g_autofree char *gist = gist_of(message, outgoing);
    channel->samples[channel->sample_count++] = (struct sample){
        .account = keep(writer, account_id(facts->account)),
        .level = facts->level,
        .locale = keep(writer, locale),
        .to = keep(writer, to),
        .subject = channel->channel->medium == MEDIUM_EMAIL ? keep(writer, message->subject) : NULL,
        .html = keep(writer, message->html),
        .text = keep(writer, gist),
        .method = keep(writer, outgoing->method),
        .url = keep(writer, outgoing->url),
        .headers = keep(writer, outgoing->headers),
        .body = keep(writer, outgoing->body),
    };
}

static bool write_to(struct writer *writer, size_t index, const struct letter_facts *facts,
                     struct letter *letter, const char *address, GError **error)
{
    struct channel_preview *channel = &writer->preview->channels[index];
    const struct message *message = letter_message_to(letter, address, error);
    g_auto(Outgoing) outgoing = {0};
    if (!message || !sender_show(writer->senders[index], message, &outgoing, error)) {
        channel->no_sender += !letter_has_sender(letter);
        return false;
    }
    if (!letter_is_too_long(letter))
        channel->segments += letter_segments(letter).count;
    take_sample(writer, channel, facts, message, &outgoing);
    return true;
}

static bool write_letter(struct writer *writer, size_t index, const struct letter_facts *facts,
                         GError **error)
{
    struct channel_preview *channel = &writer->preview->channels[index];
    OWNED(letter) letter = letter_compose(facts, error);
    if (!letter)
        return false;
    if (letter_is_too_long(letter))
        channel->too_long++;
    else
        channel->ucs2 += letter_segments(letter).is_ucs2;

    if (!facts->address)
        return write_to(writer, index, facts, letter, NULL, error);
    g_auto(GStrv) addresses = g_strsplit(facts->address, ADDRESS_SEPARATOR, -1);
    for (char **address = addresses; *address; address++)
        if (!write_to(writer, index, facts, letter, *address, error))
            return false;
    return true;
}

void writer_add(struct writer *writer, size_t channel, const struct observer *observer)
{
    const struct rule *rule = writer->preview->rule;
    struct channel_preview *counts = &writer->preview->channels[channel];
    const struct account *account = observer->account;
    wall_time now = ops_now(writer->ops);
    struct identifier id = identifier_floor(now);
    struct letter_facts facts = {
        .config = writer->ops->config,
        .carrier = counts->channel,
        .link_key = &writer->link_key,
        .id = id.text,
        .created_at = now,
        .address = observer->recipient.address,
        .account = account,
        .rule = rule,
        .level = account->is_due ? policy_level(&rule->policy, account_figures(account)) : "",
    };
    g_autoptr(GError) error = NULL;
    if (write_letter(writer, channel, &facts, &error) || counts->unwritable++ > 0)
        return;
    g_prefix_error(&error, "account %s: ", account_id(account));
    counts->first_failure = keep(writer, error->message);
}
