"""The set-up and the counting that tools/run, tools/test and .ci/run share."""
import json
import os
import sys

import pytest

from harness.system import ROOT, run

SUMMARY = "50%: Checks: 4, Failures: 1, Errors: 1"


def test_set_up_leaves_a_hosts_own_mail_servers_alone(folder):
    """On a mock host, which has another MTA, a part of Dovecot and nothing else."""
    mocks = {"sendmail": "", "apt-get": "exit 1", "id": "echo 1000", "sudo": 'echo "sudo: $*"',
             "dpkg-query": 'case $* in *dovecot-core) echo installed ;; esac'}
    for name, script in mocks.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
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
