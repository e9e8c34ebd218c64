/* The commands that run the engine. They load the config, open the log, take over the process's
 * signals, and return the exit code. For the main thread, before any other exists. */
#pragma once

int daemon_run(const char *config_path);
int daemon_once(const char *config_path);
