/* From the reply in a line to a result. */
#include "gateway.h"

#include "alertd/core/retry.h"
#include "alertd/sender/report.h"

#include <string.h>

#define GONE 410

enum outcome gateway_blame(const struct gateway_line *line, enum outcome outcome)
{
    bool is_fault = outcome == OUTCOME_CHANNEL_FAULT || outcome_is_unclear(outcome);
    if (is_fault && line->is_guarded)
        return line->reply.status == GONE ? OUTCOME_REFUSED : OUTCOME_TEMPORARY;
    if (outcome == OUTCOME_CHANNEL_FAULT && line->gateway->host_varies)
        return OUTCOME_UNCLEAR_TEMPORARY;
    return outcome;
}

const struct document *gateway_json(struct gateway_line *line)
{
    if (!line->is_parsed && line->reply.length)
        line->json = document_parse(line->reply.body, line->reply.length, NULL);
    line->is_parsed = true;
    return line->json;
}

const char *gateway_field(struct gateway_line *line, const char *format, ...)
{
    if (!gateway_json(line))
        return NULL;
    char path[128];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    return document_get_scalar(line->json, path);
}

enum outcome gateway_report(const struct gateway_line *line, const struct meaning *meaning,
                            const char *words, struct send_result *result)
{
    char shown[sizeof result->reply];
    secrets_blank(line->secrets, words, shown, sizeof shown);
    const struct http_reply *reply = &line->reply;
    enum outcome outcome = meaning->outcome;
    bool is_unclear = outcome_is_unclear(outcome);
    /* Whoever names a time to come back is throttling us, or down for repairs. */
    if (is_unclear && reply->retry_after)
        outcome = OUTCOME_CHANNEL_FAULT;
    result->retry_after = outcome == OUTCOME_ACCEPTED ? 0 : reply->retry_after;
    outcome = gateway_blame(line, outcome);
    result_set(result, outcome, line->is_guarded ? NULL : meaning->key, "%u %s", reply->status,
               shown);
    result->is_dead_address = outcome == OUTCOME_REFUSED;
    if (is_unclear && outcome == meaning->outcome && status_suggests_the_request(reply->status))
        result->likely = OUTCOME_TEMPORARY;
    return outcome;
}

enum outcome gateway_accept(const struct gateway_line *line, const char *reference,
                            const char *words, struct send_result *result)
{
    /* An id that does not fit is dropped, since a truncated one would match nothing. */
    if (reference && strlen(reference) < sizeof result->reference)
        secrets_blank(line->secrets, reference, result->reference, sizeof result->reference);
    return gateway_report(line, &(struct meaning){.outcome = OUTCOME_ACCEPTED},
                          words ? words : result->reference, result);
}

enum outcome gateway_reject(const struct gateway_line *line, const struct meaning *codes,
                            const char *code, const char *words, struct send_result *result)
{
    const struct http_reply *reply = &line->reply;
    if (!code && http_is_success(reply) && !reply->is_whole)
        return gateway_report(line, &(struct meaning){.outcome = OUTCOME_UNKNOWN},
                              "the reply broke off or is too long", result);
    /* A 2xx that is not in the provider's format comes from some other server. */
    if (!code && http_is_success(reply))
        return gateway_report(line,
                              &(struct meaning){.outcome = OUTCOME_CHANNEL_FAULT, .key = "url"},
                              reply->body, result);

    const struct meaning *meaning = meaning_find(codes, code);
    g_autofree char *both = code ? g_strconcat(code, " ", words, NULL) : NULL;
    enum outcome outcome =
        gateway_report(line, meaning ? meaning : meaning_of_status(NULL, reply->status),
                       both ? both : reply->body, result);
    /* SMS providers refuse texts as well as numbers. */
    result->is_dead_address &= !meaning || is_dead_number_code(code);
    return outcome;
}

enum outcome gateway_lack_template(const struct gateway_line *line, struct send_result *result)
{
    return result_set(result, OUTCOME_UNCLEAR_TEMPORARY, "template_id",
                      "this provider sends only approved text; set %s.template_id in the template",
                      line->gateway->channel->name);
}

bool gateway_answer(const struct gateway_line *line, enum remote_state state, const char *words,
                    const char *more, struct remote_answer *answer)
{
    g_autofree char *both = g_strconcat(words ? words : "", " ", more, NULL);
    secrets_blank(line->secrets, both, answer->detail, sizeof answer->detail);
    const char *whole_until;
    g_utf8_validate(g_strchomp(answer->detail), -1, &whole_until);
    answer->detail[whole_until - answer->detail] = '\0';
    answer->state = state;
    answer->is_dead_address = false;
    return true;
}

bool gateway_no_answer(const struct send_result *result, struct deadline deadline, GError **error)
{
    return error_set(error, latch_is_set(deadline.stop) ? ERROR_STOPPED : ERROR_UNREACHABLE, "%s",
                     result->reply);
}
