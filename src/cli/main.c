#include "alertd/store/connections.h"
#include "arguments.h"
#include "output.h"

#include <curl/curl.h>
#include <openssl/ssl.h>
#include <signal.h>

static int dispatch(struct invocation *call)
{
    if (call->options[OPTION_HELP]) {
        arguments_help(call->command);
        return EX_OK;
    }
    if (call->options[OPTION_VERSION]) {
        say("alertd %s", ALERTD_VERSION);
        return EX_OK;
    }
    /* A name look-up that outlives its deadline may still run at exit, so the libraries are never
     * torn down. */
    if (!OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL) ||
        curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        complain("cannot start OpenSSL and libcurl");
        return EX_OSERR;
    }
    return command_run(call);
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    struct invocation call = {0};
    int code = arguments_read(argc, argv, &call) ? dispatch(&call) : EX_USAGE;
    connections_close();
    g_free(call.operands);
    return output_finish() ? code : EX_IOERR;
}
