"""The proof: a month's run-outs, as alertd tells them and as the test itself saw them."""

from collections import Counter
from datetime import timedelta
from statistics import median

import pytest

from harness.month import Month


def test_the_run_outs_of_a_month_agree_with_the_balances_and_the_mail(site):
    month = Month(site, accounts=100, hours=[4, 15, 23], seed=1)
    month.live()

    assert month.disagreements() == []
    run_outs = list(month.run_outs())
    notices = [each.notice for each in run_outs if each.notice]
    in_time = sum(notice >= timedelta(days=1) for notice in notices)
    [row] = site.run("report", "--run-outs", "--json").json()
    assert row == {
        "rule": "low_balance", "run_outs": len(run_outs), "in_time": in_time,
        "late": len(notices) - in_time, "unwarned": len(run_outs) - len(notices),
        "median_notice_s": pytest.approx(median(notices).total_seconds(), abs=60),
        "why_not": Counter(why_not for why_not, in site.sql(
            "SELECT why_not FROM alertd.episodes WHERE ran_out_at IS NOT NULL") if why_not)}
    assert row["in_time"] > 20 and row["late"] > 20
    assert row["why_not"].keys() == {"too_fast", "cooldown", "no_address", "refused", "quiet_hours",
                                     "channel_down"}
