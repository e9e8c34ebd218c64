/* The console's pages. Each is a step that runs in a lane, for someone who is signed in. */
#pragma once

#include "page.h"

exchange_step overview_page, account_page, deliveries_page, delivery_page, rule_page, report_page,
    report_download, run_outs_page, message_frame;

/* The forms that narrow two of them. */
page_part deliveries_filters, report_filters;
