/* What surrounds every page: the navigation, the search and the footer. */
#include "outcome.h"
#include "pages.h"
#include "widgets.h"

static void write_section(struct page *page, const char *path, const char *label)
{
    const char *here = page->exchange->path[0];
    show_tab(page, page_printf(page, "./%s", path), label, g_str_equal(here ? here : "", path));
}

static void write_header(struct page *page)
{
    const struct exchange *exchange = page->exchange;
    html(page->out,
         "<a class='skip' href='#main'>%s</a><header class='top'><div><a class='brand' href='./'>"
         "<img src='icon.svg' alt='' width='24' height='24'><span>alertd</span></a><nav>",
         say(page, "Skip to the content"));
    write_section(page, "", say(page, "Overview"));
    write_section(page, "deliveries", say(page, "Deliveries"));
    if (first_alerting_rule(page->config))
        write_section(page, "rule", say(page, "Rules"));
    write_section(page, "report", say(page, "Report"));
    const char *sought =
        exchange_is_at(exchange, "/account") ? exchange_field(exchange, "account") : NULL;
    const char *hint = say(page, "Account id, email or phone");
    html(page->out,
         "</nav><form class='search' role='search' action='account'><input type='search' "
         "name='account' value='%s' placeholder='%s' aria-label='%s' required>"
         "<button>%s</button></form></div></header>",
         sought ? sought : "", hint, hint, say(page, "Find"));
}

static void write_footer(struct page *page)
{
    const struct access_token *access = page->exchange->access;
    html(page->out, "<footer><span>alertd %s</span>", ALERTD_VERSION);
    if (access)
        html(page->out, "<span>%s</span>",
             access->may_act ? say(page, "Signed in as {1}", access->name)
                             : say(page, "Signed in as {1}, read only", access->name));
    page_open_form(page, "language");
    const char *other = page->is_chinese ? "en" : "zh";
    html(page->out, "<button name='to' value='%s' lang='%s'>%s</button></form>", other, other,
         page->is_chinese ? "English" : "中文");
    if (access) {
        page_open_form(page, "sign-out");
        html(page->out, "<button>%s</button></form>", say(page, "Sign out"));
    }
    html(page->out, "</footer>");
}

void page_send(struct page *page, unsigned status, const char *title)
{
    GString *content = page->out;
    page->out = html_reply(page->exchange, status, page->is_chinese ? "zh-Hans" : "en",
                           page_printf(page, "%s · alertd", title),
                           "style-src 'self'; img-src 'self'; frame-src 'self'");
    html(page->out, "<link rel='stylesheet' href='console.css'><link rel='icon' href='icon.svg'>"
                    "</head><body>");
    if (page->exchange->access)
        write_header(page);
    html(page->out, "<main id='main' tabindex='-1'>");
    outcome_show(page);
    g_string_append_len(page->out, content->str, (gssize)content->len);
    html(page->out, "</main>");
    write_footer(page);
    html(page->out, "</body></html>\n");
    page->out = content;
}
