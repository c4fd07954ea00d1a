"""The set-up and the counting that tools/run, tools/test and .ci/run share."""
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from harness.system import BUILD, ROOT, run

SUMMARY = "50%: Checks: 4, Failures: 1, Errors: 1"


def write_mocks(folder, mocks):
    for name, script in mocks.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)


def test_set_up_leaves_a_hosts_own_mail_servers_alone(folder):
    """On a mock host, which has another MTA, a part of Dovecot and nothing else."""
    mocks = {"sendmail": "", "apt-get": "exit 1", "id": "echo 1000", "sudo": 'echo "sudo: $*"',
             "dpkg-query": 'case $* in *dovecot-core) echo installed ;; esac'}
    write_mocks(folder, mocks)
    output = run("bash", "-c", ". tools/common.sh && install_packages servers", cwd=ROOT,
                 env={"PATH": f"{folder}:{os.environ['PATH']}"}).stdout
    asked = output.split("sudo: ")[1]
    assert "postgresql" in asked and "postfix" not in asked and "dovecot" not in asked
    assert "tests that need postfix will not run" in output


@pytest.mark.parametrize("name, content, last_line", [
    ("log.json", {"result": "OK", "stdout": "100%: Checks: 3, Failures: 0, Errors: 0"},
     "3 passed, 0 failed"),
    ("log.json", {"result": "FAIL", "stdout": SUMMARY}, "2 passed, 2 failed"),
    ("log.json", {"result": "FAIL", "stdout": "100%: Checks: 3, Failures: 0, Errors: 0"},
     "3 passed, 1 failed"),
    ("log.json", {"result": "TIMEOUT", "stdout": ""}, "0 passed, 1 failed"),
    ("log.xml", "<r><testcase/><testcase><error/></testcase><testcase><skipped/></testcase></r>",
     "1 passed, 1 failed"),
    ("log.xml", None, "0 passed, 1 failed"),
])
def test_every_kind_of_failure_is_counted(folder, name, content, last_line):
    if content is not None:
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    done = run(sys.executable, ROOT / "tools/tally.py", folder / name, check=False)
    assert done.stdout.splitlines()[-1] == last_line
    assert (done.returncode == 0) == last_line.endswith(" 0 failed")


def test_the_tests_are_all_built_after_a_run_without_their_libraries(folder):
    """The real tools/run and tools/test, stopped where they would compile."""
    if not (BUILD / "chaff-compare").exists():
        pytest.skip("needs the libraries of chaff-compare")
    stop = {"dpkg-query": "echo installed", "ninja": "exit 77"}
    hide = {"cc": 'for word; do case $word in *.c) grep -qE "linear|svm|lapacke" $word && exit 1;;'
                  ' esac; done; exec /usr/bin/cc "$@"',
            "pkg-config": 'case " $* " in *" libpq "* | *" check "* | *" gmime-3.0 "*)'
                          ' exit 1;; esac; exec /usr/bin/pkg-config "$@"'}
    programs, build = folder / "bin", folder / "build"

    def optional_parts(script, mocks, missing=()):
        shutil.rmtree(programs, ignore_errors=True)
        programs.mkdir()
        for program in Path("/usr/bin").iterdir():
            if program.name not in (*mocks, *missing):
                (programs / program.name).symlink_to(program)
        write_mocks(programs, mocks)
        done = run(ROOT / script, check=False, env={
            "PATH": programs, "CHAFFD_BUILD": build, "CC": programs / "cc",
            "PKG_CONFIG": programs / "pkg-config", "NINJA": "/usr/bin/ninja"})
        assert done.returncode == 77, done.stderr
        rules = (build / "build.ninja").read_text()
        return [part for part in parts if part in rules]

    parts = ["chaff-compare", "compare/learners.c", "/postgres.c", "chaffd.8", "/differential.c"]
    assert optional_parts("tools/run", stop | hide, missing=["scdoc"]) == []
    assert optional_parts("tools/test", stop) == parts
    assert optional_parts("tools/run", stop) == parts
