"""Each way of getting alertd, in a root that has nothing else."""

import json
import os
import re
import shutil

from harness.config import render
from harness.daemon import Daemon
from harness.package import TOP, files_under, output
from harness.releases import unpack


def main_job(site, root, monkeypatch, binary, user):
    """Runs the installed daemon from /tmp, on /etc/alertd.conf, against servers outside."""
    monkeypatch.setenv("ALERTD", binary)
    (root / "etc/alertd.conf").write_text(render(site.config))
    with Daemon(wrapper=["chroot", f"--userspec={user}:{user}", root.path,
                         "env", "--chdir=/tmp", "HOME=/nonexistent"]) as daemon:
        scan = daemon.wait_for("scan")
        if queued := int(scan["queued"]):
            daemon.wait_for("send", status="sent", count=queued)
    return scan


def test_the_package_from_install_to_purge(package, site, root, monkeypatch, tmp_path):
    root.install(package.deb)
    assert root.sh("stat -c '%U:%G %a' /etc/alertd.conf") == "root:alertd 640\n"
    assert not list(root.path.glob("etc/systemd/system/*/alertd.service"))

    site.add_many(3)
    assert main_job(site, root, monkeypatch, "/usr/sbin/alertd", "alertd")["queued"] == "6"
    assert len(site.mail.messages) == len(site.web.requests) == 3

    root.sh("runuser -u alertd -- alertd check; runuser -u alertd -- alertd preview")

    newer = tmp_path / "newer"
    output("dpkg-deb", "--raw-extract", package.deb, newer)
    control = newer / "DEBIAN/control"
    control.write_text(re.sub(r"^Version: .*", r"\g<0>+1", control.read_text(), flags=re.M))
    output("dpkg-deb", "--build", newer)
    root.install(newer.with_suffix(".deb"))
    assert (root / "etc/alertd.conf").read_text() == render(site.config)
    assert root.sh("stat -c '%U:%G %a' /etc/alertd.conf") == "root:alertd 640\n"
    site.redis.client.flushall()
    assert main_job(site, root, monkeypatch, "/usr/sbin/alertd", "alertd")["suppressed"] == "6"

    root.install("logrotate")
    root.sh("""install -d -o alertd -g alertd /var/log/alertd
               runuser -u alertd -- sh -c 'echo line >/var/log/alertd/alertd.log'
               logrotate --force /etc/logrotate.d/alertd
               grep line /var/log/alertd/alertd.log.1""")

    root.sh("touch /etc/alertd/smtp.secret; apt-get purge -y alertd")
    root.sh("id alertd; rm /etc/alertd/smtp.secret; rmdir /etc/alertd")
    assert root.sh("find /etc /usr /var/log /var/lib/systemd -name 'alertd*'") == ""
    root.install(package.deb)
    site.redis.client.flushall()
    assert main_job(site, root, monkeypatch, "/usr/sbin/alertd", "alertd")["suppressed"] == "6"


def test_the_package_installs_over_a_running_old_one(package, site, root, monkeypatch, tmp_path):
    output(unpack("0.2.0", tmp_path / "old") / "packaging/build-deb", tmp_path)
    root.install(*tmp_path.glob("alertd_0.2.0_*.deb"))
    site.configure({"rule low_balance": {"interval": "1s"}})
    (root / "etc/alertd.conf").write_text(render(site.config))
    monkeypatch.setenv("ALERTD", "/usr/sbin/alertd")
    site.add()

    with Daemon(wrapper=["chroot", "--userspec=alertd:alertd", root.path]) as old:
        assert old.wait_for("ready")["version"] == "0.2.0"
        old.wait_for("send", status="sent", count=2)
        root.install(package.deb)
        assert "Upgraded" in root.sh("runuser -u alertd -- alertd migrate")
        old.wait_for("down", peer="ledger", reason=re.compile("too new"))
    assert (root / "etc/alertd.conf").read_text() == render(site.config)
    assert root.sh("stat -c '%U:%G %a' /etc/alertd.conf*") == "root:alertd 640\n"

    site.redis.client.flushall()
    site.add()
    scan = main_job(site, root, monkeypatch, "/usr/sbin/alertd", "alertd")
    assert (scan["queued"], scan["suppressed"]) == ("2", "2")


def test_the_container_runs_as_no_root_on_a_read_only_root(package, site, root, monkeypatch):
    recipe = (TOP / "packaging/container/Dockerfile").read_text().replace("\\\n", "")
    last_stage = dict(re.findall(r"^([A-Z]+) (?:--mount\S+)?(.*)", recipe, re.M))
    (root / "out").mkdir()
    shutil.copy(package.deb, root / "out")
    root.sh(last_stage["RUN"])
    # As a mounted file would be.
    (root / "etc/alertd.conf").write_text(render(site.config))
    (root / "etc/alertd.conf").chmod(0o644)
    site.add()

    [entry] = json.loads(last_stage["ENTRYPOINT"])
    monkeypatch.setenv("ALERTD", entry)
    confine = ('mount --bind -o ro "$0" "$0"; mount -t tmpfs tmpfs "$0/tmp"; '
               f'exec chroot --userspec={last_stage["USER"]} "$0" "$@"')
    with Daemon(*json.loads(last_stage["CMD"]),
                wrapper=["unshare", "--mount", "sh", "-ec", confine, root.path]) as daemon:
        daemon.wait_for("send", status="sent", count=2)
        assert os.stat(f"/proc/{daemon.pid}").st_uid != 0
        assert os.statvfs(f"/proc/{daemon.pid}/root").f_flag & os.ST_RDONLY


def test_an_install_from_a_git_url(package, site, root, monkeypatch):
    root.add_user_with_clone()
    root.install("systemd")
    guide = re.search(r"## From source\n+```sh\n(.*?)```", (TOP / "docs/install.md").read_text(),
                      re.S)[1]
    root.sh(f"""cd alertd
                {guide}
                echo edited | sudo tee /etc/alertd.conf
                sudo cmake --install build
                sudo rm build/install_manifest.txt
                cmake -S . -B build -U 'CMAKE_INSTALL_SYSCONFDIR'
                DESTDIR=~/stage cmake --install build --prefix /usr
                cmake --install build --prefix ~/own
                cd; sudo rm -r alertd /srv/alertd.git""", "tester")
    assert root.sh("cat /etc/alertd.conf; stat -c '%G %a' /etc/alertd.conf") == (
        "edited\nalertd 640\n")

    def plain(paths):
        return {path.removeprefix("usr/").removesuffix(".gz") for path in paths
                if not re.search("lintian|doc/alertd/(changelog|copyright)", path)}
    home = root / "home/tester"
    assert plain(files_under(home / "stage")) == plain(files_under(package.root))
    assert files_under(home / "own") == plain(files_under(package.root))
    assert ("ExecStart=/home/tester/own/sbin/alertd -c /home/tester/own/etc/alertd.conf run\n"
            in (home / "own/lib/systemd/system/alertd.service").read_text())

    site.add()
    main_job(site, root, monkeypatch, "/usr/local/sbin/alertd", "alertd")
    assert len(site.mail.messages) == len(site.web.requests) == 1


def test_the_two_commands_of_the_readme(root):
    """ALERTD_STAGES and ALERTD_PYTEST in the environment shorten the second."""
    root.add_user_with_clone()
    demo = root.sh("alertd/packaging/demo", "tester")
    assert "Mail to taxis@example.com" in demo and "SMS to +12125550102" in demo
    assert "queued=0 suppressed=4" in demo
    assert not list(root.path.glob("tmp/alertd-*"))

    (root / "tmp/options").write_text(os.environ.get("ALERTD_PYTEST", ""))
    print(root.sh('PYTEST_ADDOPTS=$(cat /tmp/options) alertd/tests/run '
                  + os.environ.get("ALERTD_STAGES", ""), "tester"))
    for server in ("postgresql", "redis-server", "pgbouncer", "postfix", "kannel"):
        assert not list(root.path.glob(f"etc/rc2.d/S*{server}"))
        assert not list(root.path.glob(f"etc/systemd/system/multi-user.target.wants/{server}.*"))
