"""What all commands share: the command line, exit codes and the terminal."""

import os
import pty
import re
from contextlib import suppress

import pytest

from harness.daemon import run
from harness.web import Reply

ORDERS = "\x1b[2J\x9b31m\u202e\x07"


def test_version():
    assert re.fullmatch(r"alertd \d+\.\d+\.\d+\n", run("--version").stdout)


def test_help_needs_no_config_and_fits_the_screen():
    overview = run("--help").stdout
    names = re.findall(r"^  ([a-z]+)", overview, re.M)
    assert len(names) == 23
    pages = [run(name, "-h").stdout for name in names]
    assert [page.split()[2] for page in pages] == names
    assert max(len(line) for page in [overview, *pages] for line in page.splitlines()) <= 100


@pytest.mark.parametrize("words, complaint", [
    (["frobnicate"], "unknown command frobnicate"),
    (["status", "--verbose"], "unknown option --verbose"),
    (["status", "-x"], "unknown option -x"),
    (["check", "-c"], "-c needs a value"),
    (["status", "--wait"], "status takes no --wait"),
    (["--json"], "run takes no --json"),
    (["mute", "42"], "mute needs ID CHANNEL"),
    (["explain", ""], "not empty"),
    (["explain", "\udcff"], "UTF-8"),
    (["test", "sms", "+1", "202", "555"], "quote a value that has spaces"),
    (["history", "--status", "sent", "--status", "failed"], "--status is given twice"),
])
def test_wrong_usage(words, complaint):
    done = run(*words, expect=64)
    assert complaint in done.stderr and done.stdout == ""


def test_options_go_before_or_after_the_command(site):
    site.add(id=-5)
    for words in (["--json", "explain", "-c", site.config_file, "--", "-5"],
                  [f"--config={site.config_file}", "explain", "--json", "--", "-5"]):
        assert run(*words, env={"POSIXLY_CORRECT": "1"}).json()[0]["account"] == "-5"


def test_a_missing_config(tmp_path):
    assert "absent.conf" in run("-c", tmp_path / "absent.conf", "status", expect=78).stderr


def test_output_that_is_lost_is_a_failure():
    with open("/dev/full", "w") as full:
        assert "No space left" in run("--help", stdout=full, expect=74).stderr
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as unread:
        assert run("--help", stdout=unread, expect=74).stderr == ""


def test_commands_leave_the_daemons_log_alone(site):
    log = site.directory / "alertd.log"
    site.add()
    site.configure({"daemon": {"log": log}})
    for words in ("migrate", "check", "preview", "explain 1", "test sms +12025550100", "reset 1"):
        assert site.run(*words.split()).stderr == ""
    assert not log.exists()


def test_commands_that_need_a_ledger_say_so(site):
    for words in ("history", "retry x", "mute 1 sms", "release low_balance"):
        assert "alertd migrate" in site.run(*words.split(), expect=69).stderr


def test_commands_that_need_postgres_say_so(site):
    site.configure({"postgres": {"url": f"host={site.directory}"}})
    for words in ("migrate", "preview", "explain 1", "history", "reset 1"):
        assert str(site.directory) in site.run(*words.split(), expect=69).stderr


def test_data_cannot_give_the_terminal_orders(site):
    site.add(name=ORDERS)
    site.configure({"template low_balance": {"sms": "Hello {{name}}"}})
    shown = [site.run("preview"), site.run("preview", "--json")]
    site.run("once")
    site.sql("UPDATE alertd.delivery SET reply = %s, address = %s",
             [ORDERS.encode() + b"\xff", ORDERS])
    for words in (["history"], ["explain", 1]):
        shown += [site.run(*words), site.run(*words, "--json")]
    site.web.script = lambda request: Reply(500, "\x9b31m\u202e[2J")
    shown += [site.run("test", "sms", "+12025550100", expect=69),
              site.run("explain", ORDERS, expect=65)]
    for done in shown:
        text = done.stdout + done.stderr
        assert "[2J" in text and not set(text) & set("\x1b\x9b\u202e\x07"), done.transcript()


def on_terminal(site, *words, **env):
    screen, terminal = pty.openpty()
    site.run(*words, stdout=terminal, stderr=terminal, env={"TERM": "xterm", "NO_COLOR": "", **env})
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as file, suppress(OSError):
        while chunk := file.read(4096):
            shown += chunk
    return shown.decode()


def test_colour_and_progress_are_for_terminals(site):
    assert "\x1b" not in site.run("check", env={"TERM": "xterm"}).stdout
    shown = on_terminal(site, "check")
    assert "\x1b[32mok" in shown and "checking redis\r\x1b[K" in shown
    assert "\x1b[32m" not in on_terminal(site, "check", NO_COLOR="1")
    assert "\x1b" not in on_terminal(site, "check", TERM="dumb")
