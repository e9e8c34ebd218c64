#include "alertd/sender/types.h"

/* clang-format off */
#define EACH_TYPE(DO) \
    DO(smtp) \
    DO(http) \
    DO(twilio) \
    DO(aliyun) \
    DO(tencent) \
    DO(kannel) \
    DO(webhook) \
    DO(redis_list) \
    DO(slack) \
    DO(teams) \
    DO(discord) \
    DO(telegram) \
    DO(dingtalk) \
    DO(feishu) \
    DO(wecom) \
    DO(ntfy) \
    DO(gotify) \
    DO(bark)
/* clang-format on */

#define DECLARE(name) extern const struct channel_type name##_type;
#define LIST(name) &name##_type,

EACH_TYPE(DECLARE)

const struct channel_type *const channel_types[] = {EACH_TYPE(LIST) NULL};
