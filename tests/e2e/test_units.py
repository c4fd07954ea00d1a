"""The systemd units and the package's description, without a running systemd."""
import re

import pytest

from harness.system import BUILD, ROOT, need_program, run


@pytest.fixture
def analyze():
    return need_program("systemd-analyze", "systemd")


@pytest.mark.parametrize("unit", ["chaffd.service", "chaffd-backup.service"])
def test_the_sandbox_scores_two_or_less(analyze, unit):
    report = run(analyze, "security", "--offline=true", BUILD / "systemd" / unit).stdout
    assert float(re.search(r"exposure level for \S+: ([\d.]+)", report)[1]) <= 2.0


def test_systemd_understands_every_line(analyze, folder):
    units = [*BUILD.glob("systemd/*.service"), *ROOT.glob("systemd/*.socket"),
             *ROOT.glob("systemd/*.timer")]
    for unit in units:
        # It also wants the programs to be installed.
        (folder / unit.name).write_text(re.sub(r"=/\S+/chaff(d|ctl) ", "=/bin/true ",
                                               unit.read_text()))
    done = run(analyze, "verify", "--man=no", *folder.iterdir(), check=False)
    assert len(units) == 7
    assert [line for line in done.stderr.splitlines() if "chaffd" in line] == []


def test_the_package_has_the_projects_version():
    version = re.search(r"\bversion: '(.*?)'", (ROOT / "meson.build").read_text())[1]
    assert (ROOT / "debian/changelog").read_text().startswith(f"chaffd ({version}) ")


def test_the_package_and_the_scripts_build_with_the_same_libraries():
    listed = (ROOT / "tools/packages.txt").read_text().split("[build]")[1].split("[")[0].split()
    declared = re.findall(r"^ (\S+-dev),", (ROOT / "debian/control").read_text(), re.MULTILINE)
    assert set(declared) == {name for name in listed if name.endswith("-dev")}
