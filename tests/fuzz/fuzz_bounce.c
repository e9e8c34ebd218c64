/* Input: a mail. */
#include "alertd/sender/report_mail.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GArray) notices = mail_notices((const char *)data, size);
    g_assert(notices->len > 0);
    for (guint i = 0; i < notices->len; i++) {
        const struct mail_notice *notice = &g_array_index(notices, struct mail_notice, i);
        g_assert(notice->kind != MAIL_BOUNCE || !notice->recipient ||
                 g_utf8_validate(notice->recipient, -1, NULL));
        g_assert(!notice->status || g_utf8_validate(notice->status, -1, NULL));
    }
    OWNED(reports) reports = reports_new();
    reports_add_notices(reports, notices);
    for (guint i = 0; i < reports->list->len; i++)
        g_assert(g_array_index(reports->list, struct report, i).address);
    return 0;
}
