#include "services.h"

#include <string.h>

#define SMTP_FLAGS (G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_NON_DNS)

static bool is_one_line(const char *text)
{
    return !text || (*text && g_utf8_validate(text, -1, NULL) && !strpbrk(text, "\r\n"));
}

static bool check_smtp(const char *typed, GError **error)
{
    g_autoptr(GUri) url = g_uri_parse(typed, SMTP_FLAGS, NULL);
    if (!url || !g_uri_get_host(url) || strlen(g_uri_get_path(url)) > 1 || g_uri_get_query(url) ||
        g_uri_get_fragment(url) || !is_one_line(g_uri_get_user(url)) ||
        !is_one_line(g_uri_get_password(url)))
        return ops_fail(error, FAILURE_USAGE,
                        "--smtp takes smtp://HOST:PORT or smtps://USER:PASSWORD@HOST; "
                        "percent-encode any @, /, ?, # or %% in the login");
    return !g_uri_get_user(url) || g_uri_get_password(url) ||
           ops_fail(error, FAILURE_USAGE,
                    "--smtp has a user but no password; give both, or write both into the config");
}

bool services_check(const struct init_request *request, GError **error)
{
    if (!is_one_line(request->url) || !is_one_line(request->redis) || !is_one_line(request->from))
        return ops_fail(error, FAILURE_USAGE, "each URL and address must be one line of UTF-8");
    return !request->smtp || check_smtp(request->smtp, error);
}

static bool is_this_machine(const char *host)
{
    return g_regex_match_simple("^(localhost|127(\\.\\d+){3}|::1)$", host, G_REGEX_CASELESS, 0);
}

static void write_smtp(GString *text, const char *typed)
{
    g_autoptr(GUri) url = g_uri_parse(typed, SMTP_FLAGS, NULL);
    const char *scheme = g_uri_get_scheme(url), *host = g_uri_get_host(url);
    int port = g_uri_get_port(url);
    g_autofree char *server =
        g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, host, port, "", NULL, NULL);
    g_string_append_printf(text, "url = %s\n", server);
    if (g_uri_get_user(url)) {
        g_string_append_printf(text, "user = \"%s\"\npassword = \"%s\"\n", g_uri_get_user(url),
                               g_uri_get_password(url));
        return;
    }
    if (g_str_equal(scheme, "smtp") && port != 465 && is_this_machine(host))
        g_string_append(text, "# Only for a server on this machine that needs no login.\n"
                              "tls = none\n");
    g_string_append(text, "#user = alerts@example.com\n"
                          "#password_file = /etc/alertd/smtp.secret\n");
}

char *services_write(struct draft *draft, const struct init_request *request)
{
    GString *text = g_string_new(NULL);
    g_string_append_printf(
        text,
        "# Written by alertd init. man alertd.conf describes every key.\n\n"
        "[postgres]\n"
        "# alertd init --grants prints the SQL for a role that may read only what the rules need.\n"
        "url = %s\n\n"
        "[redis]\nurl = %s\n\n"
        "[channel email]\ntype = smtp\n",
        request->url, request->redis ? request->redis : "redis://localhost:6379/0");
    if (!request->smtp)
        draft_note(draft, text, "To do: without --smtp, mail goes to a server on this machine.");
    write_smtp(text, request->smtp ? request->smtp : "smtp://localhost:25");
    if (!request->from)
        draft_note(draft, text, "To do: without --from, the sender is an example. Put in yours.");
    g_string_append_printf(text, "from = %s\n",
                           request->from ? request->from : "Billing <alerts@example.com>");
    return g_string_free(text, false);
}
