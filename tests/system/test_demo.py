"""What packaging/demo shows once it has built alertd. packaging/prove runs the whole script."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import psycopg2

from harness.package import TOP
from harness.ports import is_listening
from harness.process import environment, spawn


def start_demo():
    return spawn([sys.executable, "-B", TOP / "packaging/demo.py"], text=True,
                 env=environment() | {"PYTHONPATH": str(TOP / "tests/system")},
                 stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def test_the_demo_shows_the_messages_and_then_their_suppression():
    with start_demo() as demo:
        shown = demo.stdout.read()
    assert demo.returncode == 0, shown
    assert re.findall(r"^== (?:Mail|SMS) to ([^:\s]+)", shown, re.M)[4:] == [
        "bakery@example.com", "+12125550101"]
    assert "Mail to taxis@example.com" in shown and "queued=0 suppressed=4" in shown


def test_an_interrupt_leaves_nothing_behind():
    with start_demo() as demo:
        shown = ""
        while "event=ready" not in shown:
            line = demo.stdout.readline()
            assert line, shown
            shown += line
        with psycopg2.connect(re.search(r"postgresql://\S+", shown)[0]).cursor() as cursor:
            cursor.execute("SHOW data_directory")
            data = Path(cursor.fetchone()[0])
        demo.send_signal(signal.SIGINT)
        assert "Traceback" not in demo.stdout.read()
    assert demo.returncode == 130
    assert not data.parent.exists()
    ports = re.findall(r"127\.0\.0\.1:(\d+)", shown)
    assert len(ports) == 4 and not any(is_listening(int(port)) for port in ports)
