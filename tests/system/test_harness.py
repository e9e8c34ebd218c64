"""The harness itself, where a fault in it would look like one in alertd."""

from signal import SIGCONT, SIGSTOP, SIGTERM
from unittest.mock import patch

import pytest


@pytest.mark.parametrize("before, to_stop", [
    ([], [SIGTERM]), ([SIGSTOP], [SIGCONT, SIGTERM]), ([SIGSTOP, SIGCONT], [SIGTERM])])
def test_a_daemon_that_may_be_exiting_gets_no_sigcont(site, before, to_stop):
    daemon = site.start()
    for number in before:
        daemon.signal(number)
    with patch.object(daemon, "signal", wraps=daemon.signal) as signal:
        daemon.stop()
    assert [call.args[0] for call in signal.call_args_list] == to_stop


def test_a_daemon_that_hangs_is_reported_with_its_threads(site):
    with pytest.raises(AssertionError, match=r"(?s)did not end.*\balertd\n.*\blog\n"):
        site.start().wait(timeout=0)
