"""alertd status."""

import json
import re
import subprocess

from harness.package import TOP
from harness.waiting import wait_until


def status(site, expect):
    return site.run("status", "--json", expect=expect).json()


def metrics(site, expect):
    text = site.run("status", "--prometheus", expect=expect).stdout
    samples = [line.split() for line in text.splitlines() if not line.startswith("#")]
    return {name.removeprefix("alertd_"): float(value) for name, value in samples}


def test_a_daemon_from_start_to_stop(site):
    site.add()
    site.add(phone=None)
    assert "no ledger yet" in site.run("status", expect=75).stdout
    daemon = site.start()
    daemon.wait_for("scan")
    daemon.wait_for("send", count=3)

    assert site.run("status").stdout.startswith("Healthy.\n")
    report = status(site, 0)
    assert [found["pid"] for found in report["daemons"]] == [daemon.pid]
    assert report["rules"][0].items() >= {"due": 4, "queued": 3, "skipped": 1}.items()
    assert metrics(site, 0).items() >= {
        "healthy": 1, "daemons": 1, 'channel_up{channel="sms"}': 1,
        'scan_alerts{rule="low_balance",result="queued"}': 3}.items()

    daemon.stop()
    assert status(site, 75)["problems"] == ["no daemon is running"]


def test_cron_is_healthy_until_it_is_late(site):
    site.run("once")
    status(site, 0)
    site.sql("UPDATE alertd.origin SET succeeded_at = now() - interval '22 min'")
    assert "low_balance was last scanned 22m" in status(site, 75)["problems"][0]


def test_a_failed_scan(site):
    site.sql("ALTER TABLE accounts RENAME TO customers")
    site.run("once", expect=None)
    assert "does not exist" in status(site, 75)["problems"][0]
    assert metrics(site, 75)['scan_failures{rule="low_balance"}'] == 1


def test_a_brake(site):
    site.add_many(2)
    site.run("once", overrides={"rule low_balance": {"brake": 1}}, expect=75)
    assert "holds 4 alerts" in status(site, 75)["problems"][0]


def test_a_channel_that_is_down_and_its_backlog(site):
    site.add_many(5)
    site.web.stop()
    site.start()
    wait_until(lambda: site.value("SELECT count(down_since) FROM alertd.channel"))
    report = status(site, 75)
    sms = report["channels"][1]
    assert sms["queued"] + sms["retry"] == 5 and sms["down_reason"] in report["problems"][0]
    assert metrics(site, 75)['channel_up{channel="sms"}'] == 0


def test_lost_deliveries_and_dead_events_are_counted(site):
    site.add()
    site.mail.script = lambda step, session: "550 5.1.1 no such user" if step == "rcpt" else None
    site.run("once")
    site.redis.client.lpush("alertd:events:dead", "a", "b")
    assert metrics(site, 0).items() >= {'deliveries_lost{channel="email"}': 1,
                                        'deliveries_lost{channel="sms"}': 0,
                                        'events{list="dead"}': 2}.items()


def test_services_that_do_not_answer(site):
    site.run("once")
    site.redis.stop()
    report = status(site, 69)
    assert report["rules"] and report["events"] is None
    site.configure({"postgres": {"url": "host=/nonexistent"}})
    assert metrics(site, 69) == {"healthy": 0, 'service_up{service="postgres"}': 0,
                                 'service_up{service="redis"}': 0}


def test_promtool_accepts_the_metrics(site):
    site.add()
    site.run("once")
    text = site.run("status", "--prometheus").stdout
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)


def test_the_manual_lists_every_metric(site):
    site.run("once")
    listed = re.findall(r"^\| `alertd_(\w+)`", (TOP / "docs/commands.md").read_text(), re.M)
    assert {name.partition("{")[0] for name in metrics(site, 0)} == set(listed)


def test_the_manuals_expressions_fire_only_in_trouble(site, tmp_path):
    expressions = re.findall(r"^\| `(alertd_\w+ [=>][^`]+)`",
                             (TOP / "docs/operations.md").read_text(), re.M)
    assert len(expressions) == 2

    def assert_firing(count, expect):
        (tmp_path / "test.json").write_text(json.dumps({"tests": [{
            "input_series": [{"series": f"alertd_{name}", "values": str(value)}
                             for name, value in metrics(site, expect).items()],
            "interval": "1m",
            "promql_expr_test": [{"expr": f"count({expression}) or vector(0)",
                                  "exp_samples": [{"labels": "{}", "value": count}]}
                                 for expression in expressions]}]}))
        subprocess.run(["promtool", "test", "rules", tmp_path / "test.json"], check=True)

    site.add()
    site.run("once")
    assert_firing(0, expect=0)
    site.sql("UPDATE alertd.origin SET succeeded_at = now() - interval '22 min'")
    site.requeue("channel = 'sms'", "now() - interval '16 min'")
    assert_firing(1, expect=75)
