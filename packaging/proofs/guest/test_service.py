"""Runs inside the machine that test_boot.py boots, and follows docs/install.md there."""

import re
import shutil
from pathlib import Path

import pytest

from harness import log
from harness.certificates import Authority
from harness.config import render
from harness.package import output
from harness.smtp import SmtpServer
from harness.waiting import wait_until
from harness.web import WebServer

CONFIG = Path("/etc/alertd.conf")
LOG = Path("/var/log/alertd/alertd.log")
EXAMPLES = "/usr/share/doc/alertd/sql/examples"
GUIDE = Path("/srv/install.md")
DROP_IN = Path("/etc/systemd/system/alertd.service.d/override.conf")


def sh(script):
    return output("sh", "-ec", script).strip()


def state(*properties):
    return [sh(f"systemctl show alertd --value -p {name}") for name in properties]


def wait_for(event, count=1, **fields):
    wait_until(lambda: LOG.exists()
               and len(log.select(log.parse(LOG.read_text()), event, **fields)) >= count,
               f"event={event}", timeout=120)


@pytest.fixture(autouse=True)
def evidence():
    yield
    print(sh(f"journalctl -u alertd -o cat; cat {LOG}* || true"))


def configure(tls, mail, web):
    """Unix sockets to both stores, TLS by name to both providers, and a secret that only root
    can read."""
    sh(f"""cd /; runuser -u postgres -- createdb billing
           runuser -u postgres -- psql -v ON_ERROR_STOP=1 billing \
               -f {EXAMPLES}/accounts.sql -f {EXAMPLES}/roles.sql
           printf 'unixsocket /run/redis/redis-server.sock\\nunixsocketperm 770\\n' \
               >>/etc/redis/redis.conf
           systemctl restart redis-server
           usermod -aG redis alertd
           umask 077; echo secret >/etc/alertd/smtp.secret""")
    ca_file = shutil.copy(tls.ca_file, "/etc/alertd/ca.pem")
    CONFIG.write_text(render({
        "daemon": {"log": LOG},
        "postgres": {"url": "postgresql:///billing"},
        "redis": {"url": "unix:///run/redis/redis-server.sock"},
        "rule low_balance": {
            "query": "SELECT id, email, phone, balance, threshold, sms_enabled FROM accounts",
            "channels": "email, sms"},
        "channel email": {"type": "smtp", "url": f"smtp://localhost:{mail.port}", "user": "alerts",
                          "password_file": "$CREDENTIALS_DIRECTORY/smtp.secret",
                          "from": "alerts@example.com", "ca_file": ca_file},
        "channel sms": {"type": "http", "url": f"https://localhost:{web.port}", "ca_file": ca_file,
                        "body": '{"to": "{{to}}", "text": "{{text}}"}'}}))
    DROP_IN.parent.mkdir()
    DROP_IN.write_text("[Service]\nLoadCredential=smtp.secret:/etc/alertd/smtp.secret\n"
                       "WatchdogSec=20s\n")
    sh("systemctl daemon-reload")


def install_and_fail_unconfigured():
    sh("dpkg -i /srv/alertd.deb")
    assert state("ActiveState", "UnitFileState") == ["inactive", "disabled"]
    sh("! systemctl start alertd")
    assert state("SubState", "ExecMainStatus", "NRestarts") == ["failed", "78", "0"]


def start_before_the_database():
    sh("pg_ctlcluster 15 main stop; systemctl enable --now alertd")
    assert state("SubState") == ["running"]
    wait_for("down", peer="postgres")
    sh("pg_ctlcluster 15 main start")


def check_with_the_credential():
    command = re.search(r"^sudo (systemd-run .*?check)$", GUIDE.read_text(), re.M | re.S)[1]
    sh(command)
    assert "low_balance" in sh(command.replace("check", "preview"))


def be_confined():
    [pid] = state("MainPID")
    assert "Seccomp:\t2" in Path(f"/proc/{pid}/status").read_text()
    sh("touch /home/seen /root/seen /tmp/seen")
    inside = Path(f"/proc/{pid}/root")
    assert not any((inside / folder / "seen").exists() for folder in ("home", "root", "tmp"))
    for folder in ("etc/alertd", "var/lib", "var/log"):
        with pytest.raises(OSError, match="Read-only"):
            (inside / folder / "written").touch()


def reload_and_rotate():
    sh("systemctl reload alertd")
    wait_for("reload", status="applied")
    good = CONFIG.read_text()
    CONFIG.write_text(good + "nonsense\n")
    sh("! systemctl reload alertd")
    wait_for("reload", status="refused")
    assert state("SubState") == ["running"]
    CONFIG.write_text(good)
    sh("logrotate --force /etc/logrotate.d/alertd")
    assert "event=send" in LOG.with_suffix(".log.1").read_text()
    wait_for("reload", status="applied")


def hang_and_be_restarted():
    fed = state("WatchdogTimestampMonotonic")
    wait_until(lambda: state("WatchdogTimestampMonotonic") != fed, "the watchdog to be fed")
    assert state("NRestarts") == ["0"]
    sh("systemctl kill --signal=STOP alertd")
    wait_for("ready")
    assert state("NRestarts") == ["1"]


def crash_and_be_restarted():
    sh("systemctl kill --signal=KILL alertd")
    wait_for("ready", count=2)
    assert state("NRestarts") == ["2"]


def upgrade_and_purge():
    sh("dpkg -i /srv/alertd.deb")
    wait_for("ready", count=3)
    wait_for("scan", suppressed=4)
    sh("dpkg --purge alertd")
    assert sh("pgrep -x alertd || true") == "" and not CONFIG.exists()
    assert sh("cd /; runuser -u postgres -- psql billing -Atc '\\dt alertd.*'")


def test_the_life_of_the_service(tmp_path):
    install_and_fail_unconfigured()
    tls = Authority(tmp_path).issue()
    with (SmtpServer(tls="starttls", certificate=tls.cert_file, key=tls.key_file,
                     users={"alerts": "secret"}) as mail,
          WebServer(tls=(tls.cert_file, tls.key_file)) as web):
        configure(tls, mail, web)
        check_with_the_credential()
        start_before_the_database()
        wait_for("send", status="sent", count=4)
        assert "alertd:cooldown:low_balance:email:2" in sh("redis-cli keys '*'")
        be_confined()
        reload_and_rotate()
        hang_and_be_restarted()
        crash_and_be_restarted()
        upgrade_and_purge()
        assert [message.user for message in mail.messages] == ["alerts"] * 2
        assert len(web.requests) == 2
