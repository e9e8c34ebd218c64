"""What the Debian package holds. packaging/prove installs it."""

import re
import subprocess

import pytest

from harness.package import TOP, files_under, output

pytestmark = pytest.mark.package


def test_lintian_has_no_error_and_no_warning(package):
    output("lintian", "--fail-on=error,warning", "--allow-root", package.deb)


def test_the_dependencies_are_computed(package):
    names = {entry.split()[0] for entry in package.field("Depends").split(", ")}
    for library in ("libc6", "libcurl", "libesmtp", "libglib", "libhiredis", "libpq", "libsystemd"):
        assert any(name.startswith(library) for name in names), library
    assert not any(name.endswith("-dev") for name in names)


def test_the_config_is_a_conffile_closed_to_others(package):
    assert set((package.control / "conffiles").read_text().split()) == {
        "/etc/alertd.conf", "/etc/logrotate.d/alertd"}
    listing = output("dpkg-deb", "--contents", package.deb)
    assert re.search(r"^-rw-r----- root/root .* \./etc/alertd\.conf$", listing, re.M)


def test_the_presets_are_installed(package):
    installed = files_under(package.root / "usr/share/alertd/presets")
    assert installed == files_under(TOP / "etc/presets")


@pytest.mark.parametrize("folder", ["docs", "etc/examples", "sql/examples"])
def test_the_guides_and_examples_are_whole(package, folder):
    assert files_under(package.root / "usr/share/doc/alertd" / folder) == files_under(TOP / folder)


def test_the_binary_is_hardened(package):
    elf = output("readelf", "--wide", "--segments", "--dynamic", "--dyn-syms", package.binary)
    assert re.search(r"FLAGS_1.* NOW PIE", elf)
    assert "GNU_RELRO" in elf
    assert re.search(r"GNU_STACK .* RW +0x", elf)
    assert "__stack_chk_fail" in elf
    assert re.search(r"__\w+_chk@", elf)


@pytest.mark.parametrize("page", ["man8/alertd.8.gz", "man5/alertd.conf.5.gz"])
def test_the_manual_pages_render_without_warnings(package, page):
    shown = subprocess.run(["man", "--warnings", "-l", package.root / "usr/share/man" / page],
                           env={"MANWIDTH": "80", "LC_ALL": "C.UTF-8"},
                           capture_output=True, text=True, check=True)
    assert shown.stderr == ""
    assert re.search(r"^NAME\n +alertd", shown.stdout, re.M)
    assert "|--" not in shown.stdout


def test_the_shipped_config_does_not_run_until_it_is_edited(package):
    # Offline first: a file that passed would name servers that are not the test's.
    for command in (["check", "--offline"], ["run"]):
        done = subprocess.run([package.binary, "-c", package.root / "etc/alertd.conf", *command],
                              capture_output=True, text=True, timeout=60)
        assert done.returncode == 78
        assert "alertd.conf" in done.stdout + done.stderr
