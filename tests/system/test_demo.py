"""What packaging/demo shows once it has built alertd. packaging/prove runs the whole script."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import psycopg2

from harness.package import TOP
from harness.ports import is_listening
from harness.process import environment, spawn


def start_demo(*options):
    return spawn([sys.executable, "-B", TOP / "packaging/demo.py", *options], text=True,
                 env=environment() | {"PYTHONPATH": str(TOP / "tests/system")},
                 stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def read_until(demo, text):
    shown = ""
    while text not in shown:
        line = demo.stdout.readline()
        assert line, shown
        shown += line
    return shown


def test_the_demo_shows_the_messages_and_then_their_suppression():
    with start_demo() as demo:
        shown = demo.stdout.read()
    assert demo.returncode == 0, shown
    assert re.findall(r"^== (?:Mail|SMS) to ([^:\s]+)", shown, re.M)[4:] == [
        "bakery@example.com", "+12125550101"]
    assert "Mail to taxis@example.com" in shown and "queued=0 suppressed=4" in shown
    assert "== So an SMS goes to +12125550105" in shown and "Mailbox full" in shown
    assert "You have used 85% of your quota" in shown and "Production key expires on" in shown
    assert "Yes: account 1 was warned" in shown
    assert re.search(r"low_balance +2 +1 +0 +1 .* too_fast 1", shown)


def test_the_demo_stays_with_its_console_and_an_interrupt_leaves_nothing_behind():
    with start_demo("--stay") as demo:
        try:
            shown = read_until(demo, "Token:")
            address, token = re.search(r"Address: (\S+)\s+Token: +(\S+)", shown).groups()
            request = Request(f"{address}api/v1/deliveries?account=5",
                              headers={"Authorization": f"Bearer {token}"})
            with build_opener(ProxyHandler({})).open(request) as reply:
                assert [each["channel"] for each in json.load(reply)] == ["sms", "email"]
            with psycopg2.connect(re.search(r"postgresql://\S+", shown)[0]).cursor() as cursor:
                cursor.execute("SHOW data_directory")
                data = Path(cursor.fetchone()[0])
        finally:
            demo.send_signal(signal.SIGINT)
        assert "Traceback" not in demo.stdout.read()
    assert demo.returncode == 130
    assert not data.parent.exists()
    ports = set(re.findall(r"127\.0\.0\.1:(\d+)", shown))
    assert len(ports) == 5 and not any(is_listening(int(port)) for port in ports)
