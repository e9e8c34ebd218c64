/* The mail services whose reports alertd reads. */
#include "parsing.h"

const struct report_format *mail_report_format(const char *name)
{
    static const struct {
        const char *name;
        const struct report_format *format;
    } formats[] = {
        {"ses", &ses_reports},
        {"sendgrid", &sendgrid_reports},
        {"mailgun", &mailgun_reports},
        {"postmark", &postmark_reports},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_strcmp0(formats[i].name, name) == 0)
            return formats[i].format;
    return NULL;
}
