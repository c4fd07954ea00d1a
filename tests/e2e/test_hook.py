"""chaffd-hook and the spool: who may report for whom, and that nothing is lost or reordered."""
import os
import pwd
import shutil
import signal
import socket
import threading

import pytest

from harness import mail
from harness.system import NOBODY, built, need_root, run, wait_for

ANN = "ann@example.test"
SHELL_USER = pwd.getpwnam("daemon")  # any account but root and the mail store
EX_USAGE, EX_DATAERR, EX_TEMPFAIL, EX_NOPERM = 64, 65, 75, 77


class Site:
    """A chaffd whose mail store is the user running the tests, and nobody."""

    def __init__(self, make_chaffd):
        self.chaffd = make_chaffd({"hook.socket": "{dir}/hook.sock", "hook.spool": "{dir}/spool",
                                   "hook.mailstore": f"{os.geteuid()}, {NOBODY}"})
        self.spool = self.chaffd.dir / "spool"
        self.program = shutil.copy(built("chaffd-hook"), self.chaffd.dir)

    def hook(self, action, user, message, uid=None, **options):
        return run(self.program, "--socket", self.chaffd.dir / "hook.sock", "--spool", self.spool,
                   action, user, input=message, **as_user(uid), **options)

    def waiting(self):
        return sorted(path for path in self.spool.glob("report-*") if not path.is_dir())

    def catch_up(self):
        self.chaffd.start()
        wait_for(lambda: not self.waiting(), "an empty spool")

    def learned(self):
        return [(line["user"], line["label"]) for line in self.chaffd.events("feedback")]


def as_user(uid):
    if uid is None:
        return {}
    need_root("to act as other users")
    return {"user": uid, "group": uid, "extra_groups": [], "cwd": "/"}


@pytest.fixture
def site(make_chaffd):
    return Site(make_chaffd)


@pytest.fixture
def down(site):
    site.chaffd.stop()
    return site


def test_a_report_changes_the_next_verdict_of_that_user_alone(site):
    site.hook("spam", "Ann+shop@example.test", mail.newsletter(1))
    assert site.waiting() == []
    assert site.hook("check", ANN, mail.newsletter(2)).stdout == "spam\n"
    assert site.hook("check", "bob@example.test", mail.newsletter(2)).stdout != "spam\n"


@pytest.mark.parametrize("spooled", [False, True])
def test_a_name_stays_a_name(site, spooled):
    names = ["--help@example.test", "a&user=b%41#?@example.test", "zoë@example.test"]
    if spooled:
        site.chaffd.stop()
    for name in names:
        site.hook("spam", name, mail.spam())
    if spooled:
        site.catch_up()
    assert site.learned() == [(name, "spam") for name in names]


def test_a_large_message_is_the_same_by_socket_and_by_spool(site):
    message = mail.message(body="a long line of text\n" * 200_000)
    site.hook("spam", ANN, message)
    site.chaffd.stop()
    site.hook("spam", ANN, message)
    site.catch_up()
    assert [line["outcome"] for line in site.chaffd.events("feedback")] == ["learned", "duplicate"]


def test_spooled_reports_are_learned_in_order(down):
    labels = ["spam", "ham", "forget", "spam", "ham"] * 4
    for label in labels:
        down.hook(label, ANN, mail.newsletter())
    assert len(down.waiting()) == len(labels)
    down.catch_up()
    assert down.learned() == [(ANN, label) for label in labels]


def test_a_spooled_report_keeps_its_kind(down):
    for action in ("unjunk", "implied-spam", "implied-unjunk", "unjunk"):
        down.hook(action, ANN, mail.newsletter())
    down.catch_up()
    assert [(line["source"], line["outcome"]) for line in down.chaffd.events("feedback")] == [
        ("report", "unknown"), ("implied", "learned"), ("implied", "relabelled"),
        ("report", "unknown")]


@pytest.mark.parametrize("by", ["hook", "http"])
def test_a_new_report_does_not_overtake_a_spooled_one(site, by):
    run(site.program, "--socket", site.chaffd.dir / "absent", "--spool", site.spool, "spam", ANN,
        input=mail.newsletter())
    if by == "hook":
        site.hook("ham", ANN, mail.newsletter())
    else:
        site.chaffd.feedback("ham", mail.newsletter(), ANN)
    wait_for(lambda: not site.waiting())
    assert site.learned() == [(ANN, "spam"), (ANN, "ham")]


def test_a_hung_daemon_learns_a_report_once(site):
    os.kill(site.chaffd.pid, signal.SIGSTOP)
    try:
        site.hook("spam", ANN, mail.spam())
    finally:
        os.kill(site.chaffd.pid, signal.SIGCONT)
    wait_for(lambda: not site.waiting())
    site.chaffd.stop()
    assert site.learned() == [(ANN, "spam")]


@pytest.mark.parametrize("reply, status, spooled", [
    (b'HTTP/1.1 503 Service Unavailable\r\n\r\n{"error": "the disk is full"}', 0, 1),
    (b"HTTP/1.1 100 Continue\r\n\r\n", 0, 1),
    (b"220 not HTTP\r\n\r\n", 0, 1),
    (b"", 0, 1),
    (b'HTTP/1.1 400 Bad Request\r\n\r\n{"error": "no such mailbox"}', EX_DATAERR, 0),
])
def test_only_a_lasting_refusal_is_not_spooled(folder, reply, status, spooled):
    def answer():
        with listener.accept()[0] as peer:
            peer.recv(4096)
            peer.sendall(reply)

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        listener.listen()
        server = threading.Thread(target=answer)
        server.start()
        done = run(built("chaffd-hook"), "--socket", folder / "socket", "--spool", folder, "spam",
                   ANN, input=mail.spam(), check=False)
        server.join()
    assert (done.returncode, len(list(folder.glob("report-*")))) == (status, spooled)
    assert ("no such mailbox" in done.stderr) == (status != 0)


@pytest.mark.parametrize("arguments, message, status, words", [
    (["spam"], b"x", EX_USAGE, "Usage"),
    (["junk", ANN], b"x", EX_USAGE, "not junk"),
    (["spam", ""], b"x", EX_USAGE, "USER"),
    (["spam", "a\nb"], b"x", EX_USAGE, "USER"),
    (["spam", "a" * 321], b"x", EX_USAGE, "USER"),
    (["spam", ANN], b"", EX_DATAERR, "empty"),
    (["spam", ANN], b"x", EX_TEMPFAIL, "cannot spool"),
    (["check", ANN], b"x", EX_TEMPFAIL, "no answer from chaffd"),
])
def test_a_failure_names_its_cause(folder, arguments, message, status, words):
    done = run(built("chaffd-hook"), "--socket", folder / "absent", "--spool", folder / "absent",
               *arguments, input=message, check=False)
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr


def test_a_shell_user_acts_only_for_themselves(site):
    uid = SHELL_USER.pw_uid
    site.hook("spam", SHELL_USER.pw_name, mail.spam(), uid)
    for action in ("spam", "check"):
        refused = site.hook(action, ANN, mail.spam(), uid, check=False)
        assert refused.returncode == EX_NOPERM and "hook.mailstore" in refused.stderr
    site.hook("ham", ANN, mail.ham(), NOBODY)
    assert site.learned() == [(SHELL_USER.pw_name, "spam"), (ANN, "ham")]


def test_the_same_holds_in_the_spool(down):
    down.hook("spam", SHELL_USER.pw_name, mail.spam(), SHELL_USER.pw_uid)
    down.hook("spam", ANN, mail.spam(), SHELL_USER.pw_uid)
    down.hook("ham", ANN, mail.ham(), NOBODY)
    down.catch_up()
    assert down.learned() == [(SHELL_USER.pw_name, "spam"), (ANN, "ham")]
    wait_for(lambda: down.chaffd.stats()["spool"]["refused"] == 1)


def test_the_spool_is_closed_to_other_users(down):
    down.hook("spam", ANN, mail.spam(), NOBODY)
    (report,) = down.waiting()
    for command in (["ls", down.spool], ["cat", report], ["rm", "-f", report]):
        assert run(*command, check=False, **as_user(SHELL_USER.pw_uid)).returncode != 0
    assert down.waiting() == [report]


def test_litter_is_not_learned_and_holds_nothing_up(down):
    down.hook("spam", ANN, mail.spam())
    (good,) = down.waiting()
    whole = good.read_bytes()
    outside = down.chaffd.dir / "outside"
    outside.write_bytes(whole)
    (down.spool / "report-0-symlink").symlink_to(outside)
    os.link(outside, down.spool / "report-0-hardlink")
    os.mkfifo(down.spool / "report-0-fifo")
    (down.spool / "report-0-folder/inside").mkdir(parents=True)
    damaged = [b"", whole[:-1], mail.spam(), b"chaffd-report-1 spam 99999999999 ann\nx",
               b"chaffd-report-1 junk 1 ann\nx", b"chaffd-report-1 spam 1 \nx",
               b"chaffd-report-1 spam 1 " + b"a" * 1000 + b"\nx"]
    for number, content in enumerate(damaged):
        (down.spool / f"report-0-{number}").write_bytes(content)
    for name in ("draft-old", "draft-new"):
        (down.spool / name).write_bytes(whole)
    os.utime(down.spool / "draft-old", (1, 1))

    down.chaffd.start()
    wait_for(lambda: down.chaffd.stats()["spool"]["refused"] == len(damaged) + 1)
    down.hook("ham", ANN, mail.ham())
    assert down.learned() == [(ANN, "spam"), (ANN, "ham")]
    assert outside.read_bytes() == whole
    assert [path.name for path in down.spool.glob("draft-*")] == ["draft-new"]


def test_erasing_a_user_takes_their_files(down):
    for user in ("Ann+shop@example.test", "bob@example.test"):
        down.hook("spam", user, mail.spam())
    for path, name in zip(down.waiting(), ["draft-ann", "draft-bob"]):
        path.rename(down.spool / name)  # the daemon leaves drafts alone
    down.chaffd.start().feedback("spam", mail.spam(), ANN)
    down.chaffd.control.delete(f"/v1/users/{ANN}").ok()
    assert [path.name for path in down.spool.iterdir()] == ["draft-bob"]


def test_a_folder_in_other_use_is_not_made_a_spool(make_chaffd, folder):
    (folder / "precious").touch()
    chaffd = make_chaffd({"hook.spool": folder}, start=False)
    chaffd.spawn()
    assert chaffd.wait() != 0
    assert "hook.spool" in chaffd.log and "install -d" in chaffd.log
    assert folder.stat().st_mode & 0o7777 == 0o755
