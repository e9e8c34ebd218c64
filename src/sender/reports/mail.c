/* What the mail services' formats have in common. */
#include "../mail/refusal.h"
#include "parsing.h"

#include "alertd/core/address.h"

#include <string.h>

bool is_complaint(const char *feedback_type)
{
    static const struct term types[] = {
        {"abuse", REPORT_COMPLAINT}, {"fraud", REPORT_COMPLAINT},   {"virus", REPORT_COMPLAINT},
        {"other", REPORT_COMPLAINT}, {"opt-out", REPORT_COMPLAINT}, {0},
    };
    return !feedback_type || kind_of(types, feedback_type) != REPORT_NONE;
}

/* Our Message-ID is <DELIVERY@DOMAIN>. Amazon replaces it with <REFERENCE@REGION.amazonses.com>. */
void reports_add_mail(struct reports *reports, struct report report, const char *message_id)
{
    const char *start = message_id ? message_id + strspn(message_id, " \t<") : "";
    g_autofree char *id = g_strndup(start, strcspn(start, "@"));
    if (strstr(start, ".amazonses.com"))
        report.reference = report.reference ? report.reference : id;
    else if (!report.delivery)
        report.delivery = id;

    if (report.kind == REPORT_FAILED && report.detail)
        report.is_dead_address = refusal_says_dead(report.detail, report.is_dead_address);

    if (report.address)
        reports_add(reports, report);
    else if (report.kind != REPORT_NONE)
        reports_skip(reports, "a report names no recipient");
}

void reports_add_return(struct reports *reports, const char *address, wall_time made_at)
{
    g_autofree char *clean = address_clean_emails(address, NULL);
    if (clean && !strstr(clean, ADDRESS_SEPARATOR))
        reports_add(reports, (struct report){REPORT_START, .address = clean, .made_at = made_at});
    else
        reports_skip(reports, "a report names no recipient");
}
