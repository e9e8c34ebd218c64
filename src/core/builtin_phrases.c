#include "builtin_phrases.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static const struct phrases english = {
    .language = "en",
    .greeting = "Hello {},",
    .greeting_without_name = "Hello,",
    .balance = "Current balance",
    .colon = ": ",
    .full_stop = ".",
    .footer = "This is an automatic notice about your account.",
    .sms_sender = "{}: ",

    .below.headline = "Your balance is low",
    .below.subject = "Your balance is low: {}",
    .below.threshold = "We let you know when it falls to {} or below.",
    .below.advice = "Please top up soon to keep your service running. "
                    "If you already have, thank you.",
    .below.action = "Top up now",
    .below.sms = "Your balance is low: {}. ",
    .below.sms_advice = "Please top up to keep your service running.",
    .below.sms_link = "Please top up: {}",

    .above.headline = "Your balance is high",
    .above.subject = "Your balance has reached {}",
    .above.threshold = "We let you know when it rises to {} or above.",
    .above.advice = "Please review your account soon to keep your service running. "
                    "If you already have, thank you.",
    .above.action = "Review your account",
    .above.sms = "Your balance has reached {}. ",
    .above.sms_advice = "Please review your account to keep your service running.",
    .above.sms_link = "Please review your account: {}",
};

static const struct phrases chinese = {
    .language = "zh-Hans",
    .greeting = "{}，您好：",
    .greeting_without_name = "您好：",
    .balance = "当前余额",
    .colon = "：",
    .full_stop = "。",
    .footer = "这是一封关于您账户的自动通知。",
    .sms_sender = "【{}】",

    .below.headline = "您的账户余额不足",
    .below.subject = "余额不足提醒：当前余额 {}",
    .below.threshold = "您的余额提醒额度为 {}。",
    .below.advice = "为避免影响您的正常使用，请及时充值。如已充值，请忽略本邮件。",
    .below.action = "立即充值",
    .below.sms = "您的账户余额为 {}，",
    .below.sms_advice = "为避免影响使用，请及时充值。",
    .below.sms_link = "请及时充值：{}",

    .above.headline = "您的账户已达到提醒额度",
    .above.subject = "额度提醒：当前余额已达 {}",
    .above.threshold = "您的余额提醒额度为 {}。",
    .above.advice = "为避免影响您的正常使用，请及时查看账户。如已处理，请忽略本邮件。",
    .above.action = "查看账户",
    .above.sms = "您的账户余额已达 {}，",
    .above.sms_advice = "为避免影响使用，请及时查看账户。",
    .above.sms_link = "请及时查看：{}",
};

const struct phrases *builtin_phrases(const char *locale)
{
    bool is_chinese = locale && (strcmp(locale, "zh") == 0 || g_str_has_prefix(locale, "zh-"));
    return is_chinese ? &chinese : &english;
}
