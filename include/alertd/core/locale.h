/* Locale names as people and programs write them. Pure. */
#pragma once

/* zh_CN, zh-cn and zh_CN.UTF-8 all give "zh-cn". NULL for NULL, blank or unreadable text.
 * The caller frees the result. */
char *locale_clean(const char *typed);
