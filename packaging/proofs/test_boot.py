"""Boots a machine with no network, which runs the tests in guest/ under a real systemd."""

import shutil

from harness.package import TOP, output

UNIT = """
[Unit]
After=dbus.service postgresql.service redis-server.service
Wants=dbus.service postgresql.service redis-server.service
SuccessAction=poweroff-force
FailureAction=poweroff-force

[Service]
Type=oneshot
Environment=PYTHONPATH=/srv
ExecStart=python3 -m pytest -v --color=no /srv/guest
StandardOutput=tty
TTYPath=/dev/ttyS0
"""


def test_the_service_in_a_booted_machine(package, root):
    (root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
    (root / "usr/sbin/policy-rc.d").chmod(0o755)
    root.install("linux-image-cloud-amd64", "systemd-sysv", "dbus", "logrotate", "python3-pytest",
                 *(TOP / "packaging/packages/demo").read_text().split(), package.deb)
    # The guest installs it again, for real. Its dependencies stay.
    root.sh("dpkg --purge alertd; userdel alertd; apt-get clean; rm /usr/sbin/policy-rc.d")
    shutil.copy(package.deb, root / "srv/alertd.deb")
    shutil.copy(TOP / "docs/install.md", root / "srv")
    shutil.copytree(TOP / "tests/system/harness", root / "srv/harness")
    shutil.copytree(TOP / "packaging/proofs/guest", root / "srv/guest")
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    (root / "etc/systemd/system/proof.service").write_text(UNIT)

    image = root.path.with_name("disk")
    output("mkfs.ext4", "-q", "-d", root.path, image, "3G")
    [kernel], [initrd] = root.path.glob("boot/vmlinuz-*"), root.path.glob("boot/initrd.img-*")
    console = output(
        "timeout", "900", "qemu-system-x86_64", "-accel", "tcg", "-m", "1G", "-nic", "none",
        "-nographic", "-no-reboot", "-drive", f"file={image},format=raw,if=virtio,cache=unsafe",
        "-kernel", kernel, "-initrd", initrd, "-append",
        "root=/dev/vda rw console=ttyS0 quiet panic=-1 systemd.unit=proof.service "
        "systemd.default_timeout_start_sec=600")
    print(console)
    assert "= 1 passed in " in console
