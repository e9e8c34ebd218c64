/* The pieces of the built-in HTML. Each holds one value, where it says {}. */
#pragma once

/* Tables and inline styles, which are all that every mail program keeps. */
#define HTML_HEAD                                                                                  \
    "<!DOCTYPE html>\n<html lang=\"{}\">\n<head>\n<meta charset=\"utf-8\">\n"                      \
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
#define HTML_OPEN_CARD                                                                             \
    "<title>{}</title>\n</head>\n"                                                                 \
    "<body style=\"margin:0;padding:24px 12px;background:#f3f4f6\">\n"                             \
    "<table role=\"presentation\" align=\"center\" width=\"100%\" cellspacing=\"0\" "              \
    "style=\"max-width:520px;table-layout:fixed;overflow-wrap:break-word;color:#1f2937;"           \
    "font:16px/1.5 -apple-system,'Segoe UI',Helvetica,Arial,sans-serif\">\n"                       \
    "<tr><td style=\"padding:28px;background:#ffffff;border-radius:10px\">\n"
#define HTML_SENDER "<p style=\"margin:0 0 4px;font-weight:bold;color:#4b5563\">{}</p>\n"
#define HTML_HEADLINE "<h1 style=\"margin:0 0 20px;font-size:24px;line-height:1.25\">{}</h1>\n"
#define HTML_PARAGRAPH "<p style=\"margin:0 0 16px\">{}</p>\n"
#define HTML_OPEN_FIGURE                                                                           \
    "<div style=\"padding:16px 20px;background:#fffbeb;border-left:4px solid #d97706\">\n"         \
    "<div style=\"font-size:14px;color:#4b5563\">{}</div>\n"
#define HTML_FIGURE "<div style=\"font-size:30px;line-height:1.25;font-weight:bold\">{}</div>\n"
#define HTML_DETAIL "<div style=\"font-size:14px;color:#4b5563\">{}</div>\n"
#define HTML_TIME_LEFT "<div style=\"margin:8px 0 0;font-weight:bold\">{}</div>\n"
#define HTML_ADVICE "</div>\n<p style=\"margin:20px 0 0\">{}</p>\n"
#define HTML_OPEN_BUTTON                                                                           \
    "<p style=\"margin:24px 0 0\"><a href=\"{}\" style=\"display:inline-block;padding:12px 24px;"  \
    "background:#1d4ed8;border-radius:6px;color:#ffffff;font-weight:bold;text-decoration:none\">"
#define HTML_FOOTER                                                                                \
    "</td></tr>\n<tr><td style=\"padding:16px 28px;font-size:13px;color:#4b5563\">{}"
#define HTML_OPEN_UNSUBSCRIBE " <a href=\"{}\" style=\"color:#4b5563\">"
#define HTML_END "</td></tr>\n</table>\n</body>\n</html>\n"
