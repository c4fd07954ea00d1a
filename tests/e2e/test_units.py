"""The systemd units and the package's description, without a running systemd."""
import errno
import os
import re
import stat

import pytest

from harness.system import BUILD, NOBODY, ROOT, built, need_program, need_root, need_systemd, run


@pytest.fixture
def analyze():
    need_systemd()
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
        (folder / unit.name).write_text(re.sub(r"=\+?/\S+/chaff(d|ctl) ", "=/bin/true ",
                                               unit.read_text()))
    done = run(analyze, "verify", "--man=no", *folder.iterdir(), check=False)
    assert len(units) == 9
    assert [line for line in done.stderr.splitlines() if "chaffd" in line] == []


def restrict_suid_sgid():
    """The part of systemd's RestrictSUIDSGID= that concerns folders."""
    import seccomp
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    for call, mode in {"chmod": 1, "fchmod": 1, "fchmodat": 2, "mkdir": 1, "mkdirat": 2}.items():
        for bit in (stat.S_ISUID, stat.S_ISGID):
            rules.add_rule(seccomp.ERRNO(errno.EPERM), call,
                           seccomp.Arg(mode, seccomp.MASKED_EQ, bit, bit))
    rules.load()


@pytest.mark.parametrize("made_by_hand", [False, True])
def test_a_moved_spool_starts_in_the_units_sandbox(make_chaffd, made_by_hand):
    need_systemd()
    need_root("to run ExecStartPre=+")
    chaffd = make_chaffd({"hook.spool": "{dir}/moved", "server.user": "nobody"}, start=False,
                         preexec_fn=restrict_suid_sgid)
    spool = chaffd.dir / "moved"
    if made_by_hand:
        chaffd.spawn()  # which also shows that the filter bites
        assert chaffd.wait() != 0 and "Operation not permitted" in chaffd.log
    unit = (BUILD / "systemd/chaffd.service").read_text()
    options = re.search(r"^ExecStartPre=\+\S+ --config \S+ (.*)", unit, re.MULTILINE)[1]
    run(built("chaffd"), "--config", chaffd.config, *options.replace("=chaffd", "=nobody").split())
    chaffd.start()
    assert (spool.stat().st_uid, stat.S_IMODE(spool.stat().st_mode)) == (NOBODY, 0o3733)


def test_a_spool_outside_the_writable_paths_names_the_fix(make_chaffd, folder):
    need_root("to mount")
    os.chmod(folder, 0o3733)
    chaffd = make_chaffd({"hook.spool": folder}, start=False, wrapper=[
        "unshare", "--mount", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', folder])
    chaffd.spawn()
    assert chaffd.wait() != 0 and "ReadWritePaths" in chaffd.log


def test_only_the_calls_of_upstream_inih_are_used():
    """Debian's has variables besides, for settings that upstream's fixes when it is built."""
    symbols = run("nm", "--dynamic", built("chaffd")).stdout.split()
    assert [name for name in symbols if name.startswith("ini_")] == ["ini_parse_stream"]


def test_the_package_has_the_projects_version():
    version = re.search(r"\bversion: '(.*?)'", (ROOT / "meson.build").read_text())[1]
    assert (ROOT / "debian/changelog").read_text().startswith(f"chaffd ({version}) ")


def test_the_package_and_the_scripts_build_with_the_same_libraries():
    listed = (ROOT / "tools/packages.txt").read_text().split("[build]")[1].split("[")[0].split()
    declared = re.findall(r"^ (\S+-dev),", (ROOT / "debian/control").read_text(), re.MULTILINE)
    assert set(declared) == {name for name in listed if name.endswith("-dev")}


def test_the_unit_lets_chaffd_ask_who_a_milter_client_is():
    unit = (ROOT / "systemd" / "chaffd.service.in").read_text()
    assert "AF_NETLINK" in re.search(r"^RestrictAddressFamilies=(.*)", unit, re.M)[1].split()
