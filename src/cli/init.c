#include "alertd/ops/init.h"
#include "command.h"
#include "output.h"

static const char next_steps[] =
    "Save the config as /etc/alertd.conf, read its comments, and then run:\n"
    "  sudo -u alertd alertd check\n"
    "  sudo -u alertd alertd preview\n"
    "  sudo systemctl enable --now alertd";

static int init(const struct invocation *call)
{
    struct init_request request = {.url = call->operands[0],
                                   .preset = call->options[OPTION_PRESET],
                                   .redis = call->options[OPTION_REDIS],
                                   .smtp = call->options[OPTION_SMTP],
                                   .from = call->options[OPTION_FROM]};
    bool wants_grants = call->options[OPTION_GRANTS] != NULL;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    g_autofree char *text = (wants_grants ? init_grants : init_config)(&request, notes, &error);
    if (text)
        output_write(TONE_PLAIN, text);
    for (unsigned i = 0; i < notes->len; i++)
        complain_lines(notes->pdata[i]);
    if (!text)
        return command_fail(error);
    if (!wants_grants)
        complain_lines(next_steps);
    return EX_OK;
}

const struct command init_command = {
    .name = "init",
    .operands = "POSTGRES_URL",
    .summary = "Print a config that suits this database",
    .least = 1,
    .most = 1,
    .options = TAKES(OPTION_PRESET) | TAKES(OPTION_REDIS) | TAKES(OPTION_SMTP) |
               TAKES(OPTION_FROM) | TAKES(OPTION_GRANTS),
    .needs = NEEDS_NOTHING,
    .run = init,
};
