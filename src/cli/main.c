#include "alertd/base/errand.h"
#include "alertd/store/connections.h"
#include "arguments.h"
#include "output.h"

#include <curl/curl.h>
#include <signal.h>
#include <unistd.h>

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
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        complain("cannot start libcurl");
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
    if (!output_finish())
        code = EX_IOERR;
    /* Returning would tear down the libraries that an abandoned connection attempt still uses. */
    if (errands_are_running())
        _exit(code);
    return code;
}
