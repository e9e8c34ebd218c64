#include "alertd/core/kind.h"

#include "alertd/core/amount.h"

#include <glib.h>
#include <math.h>

const struct kind_names *names_of_kind(enum rule_kind kind)
{
    static const struct kind_names names[] = {
        [RULE_BALANCE] = {"balance", "balance", "threshold", "resets_at"},
        [RULE_QUOTA] = {"quota", "used", "quota", "resets_at"},
        [RULE_EXPIRY] = {"expiry", NULL, NULL, "expires_at"},
    };
    return &names[kind];
}

static bool is_quota(const char *used, const char *quota)
{
    return amount_is_valid(used) && amount_is_valid(quota) && amount_compare(quota, "0") > 0;
}

char *quota_percent(const char *used, const char *quota)
{
    if (!is_quota(used, quota))
        return NULL;
    /* A float finds the nearest percent, and exact arithmetic says whether it is reached. */
    double nearest = round(100 * g_ascii_strtod(used, NULL) / g_ascii_strtod(quota, NULL));
    if (!isfinite(nearest))
        return NULL;
    g_autofree char *percent = g_strdup_printf("%.0f", nearest);
    g_autofree char *share = amount_share(quota, percent);
    return amount_subtract(percent, amount_compare(used, share) < 0 ? "1" : "0");
}

char *quota_left(const char *used, const char *quota)
{
    if (!is_quota(used, quota))
        return NULL;
    return amount_compare(used, quota) < 0 ? amount_subtract(quota, used) : g_strdup("0");
}
