#include "figures.h"

#include "alertd/core/amount.h"

static const char *time_left(struct page *page, const char *seconds)
{
    if (!amount_is_valid(seconds))
        return seconds ? say(page, "no expiry") : NULL;
    millis left = g_ascii_strtoll(seconds, NULL, 10) * SECOND;
    return left > 0 ? say(page, "{1} left", page_length(page, left)) : say(page, "expired");
}

void show_figures(struct page *page, enum rule_kind kind, struct figures figures)
{
    const char *period = page_time(page, figures.period);
    if (kind == RULE_EXPIRY) {
        show_fact(page, say(page, "Expiry"), time_left(page, figures.balance), NULL);
        show_fact(page, say(page, "Expiry date"), period, NULL);
        return;
    }
    bool is_quota = kind == RULE_QUOTA;
    g_autofree char *percent = is_quota ? quota_percent(figures.balance, figures.threshold) : NULL;
    show_fact(page, is_quota ? say(page, "Used") : say(page, "Balance"),
              percent ? page_printf(page, "%s (%s%%)", figures.balance, percent) : figures.balance,
              NULL);
    show_fact(page, is_quota ? say(page, "Quota") : say(page, "Threshold"), figures.threshold,
              NULL);
    show_fact(page, say(page, "Resets"), period, NULL);
}

const char *figures_in_words(struct page *page, const char *origin, const char *balance,
                             const char *threshold)
{
    enum rule_kind kind = config_kind_in_ledger(page->config, origin);
    if (!balance || !threshold)
        return NULL;
    if (kind == RULE_EXPIRY)
        return time_left(page, balance);
    return kind == RULE_QUOTA ? say(page, "used {1} of {2}", balance, threshold)
                              : say(page, "balance {1}, threshold {2}", balance, threshold);
}
