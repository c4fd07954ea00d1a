"""The whole loop with the shipped Sieve scripts: Postfix, Dovecot, and moves over IMAP."""
import os

import pytest

from harness import mail
from harness.dovecot import hook_settings
from harness.system import NOBODY, open_folder, run, wait_for

SPECIAL_FOLDERS = """
namespace inbox {
  mailbox Papierkorb {
    special_use = \\Trash
  }
  mailbox Werbung {
    special_use = \\Junk
  }
}
"""
SCANNED = {"X-Chaffd-Id": "0" * 32}


@pytest.fixture(scope="module")
def spool():
    """In memory, where thousands of syncs cost nothing. test_hook.py spools to disk."""
    with open_folder("/dev/shm") as path:
        yield path / "spool"


@pytest.fixture(scope="module")
def daemon(spool, module_chaffd):
    return module_chaffd({**hook_settings(), "hook.spool": spool}).train()


@pytest.fixture(scope="module")
def dovecot(module_dovecot, daemon):
    return module_dovecot(daemon, SPECIAL_FOLDERS)


@pytest.fixture(scope="module")
def postfix(module_postfix, daemon, dovecot):
    return module_postfix(daemon.milter, lmtp=dovecot.lmtp)


@pytest.fixture
def down(daemon):
    daemon.stop()
    yield daemon
    if daemon.process is None:
        daemon.start()


@pytest.fixture
def user():
    return f"u{os.urandom(4).hex()}@example.test"


def filed(dovecot, user, total):
    """The counts in the Inbox and in Junk, once that many messages have arrived."""
    with dovecot.login(user) as box:
        wait_for(lambda: box.count("INBOX") + box.count("Junk") == total, "delivery")
        return box.count("INBOX"), box.count("Junk")


def labels(daemon, user):
    return [line["label"] for line in daemon.events("feedback") if line["user"] == user]


def test_one_junks_a_newsletter_and_the_other_keeps_it(postfix, dovecot):
    ann, bob = both = ["ann@example.test", "bob@example.test"]
    postfix.send(mail.newsletter(1), both)
    assert filed(dovecot, ann, 1) == filed(dovecot, bob, 1) == (1, 0)

    with dovecot.login(bob) as box:
        box.move_all("INBOX", "Junk")
    postfix.send(mail.newsletter(2), both)
    assert filed(dovecot, ann, 2) == (2, 0)
    assert filed(dovecot, bob, 2) == (0, 2)

    with dovecot.login(bob) as box:
        box.move_all("Junk", "INBOX")
    postfix.send(mail.newsletter(3), both)
    assert filed(dovecot, bob, 3) == (3, 0)
    assert "Error" not in dovecot.log


def test_delivery_neither_teaches_nor_counts_twice(postfix, dovecot, daemon, user):
    before = daemon.stats()["scanned"]
    postfix.send(mail.spam(1), user)
    assert filed(dovecot, user, 1) == (0, 1)
    assert daemon.stats()["scanned"] == before + 1
    assert labels(daemon, user) == []


def test_authenticated_mail_is_not_filed(postfix, dovecot, user):
    postfix.send(mail.spam(2, headers=SCANNED), user, login="carol")
    assert filed(dovecot, user, 1) == (1, 0)


def test_a_site_without_the_milter_can_judge_all_mail(make_dovecot, daemon, user):
    dovecot = make_dovecot(daemon, "plugin {\n  sieve_env_chaffd_judge = all\n}\n")
    dovecot.deliver(mail.spam(3), user)
    assert filed(dovecot, user, 1) == (0, 1)


def test_shadow_mode_files_nothing(daemon, dovecot, user):
    daemon.reload({"policy.shadow": True})
    try:
        dovecot.deliver(mail.gtube(headers={**SCANNED, "X-Spam-Flag": "YES"}), user)
    finally:
        daemon.reload({"policy.shadow": None})
    assert filed(dovecot, user, 1) == (1, 0)


@pytest.mark.parametrize("make, flag, counts", [(mail.spam, "NO", (0, 1)),
                                                (mail.ham, "YES", (1, 0))])
def test_a_forged_header_is_not_believed(dovecot, user, make, flag, counts):
    dovecot.deliver(make(4, headers={**SCANNED, "X-Spam-Flag": flag}), user)
    assert filed(dovecot, user, 1) == counts


@pytest.mark.parametrize("source, target, expected", [
    ("INBOX", "Junk", ["spam"]),
    ("Trash", "SPAM", ["spam"]),
    ("INBOX", "Werbung", ["spam"]),
    ("INBOX", "Junkyard", []),
    ("INBOX", "Trash", []),
    ("Junk", "INBOX", ["spam", "ham"]),
    ("Werbung", "Archive", ["spam", "ham"]),
    ("Junk", "Spam", ["spam"]),
    ("Junk", "Trash", ["spam"]),
    ("Junk", "deleted items", ["spam"]),
    ("Spam", "Deleted Messages", ["spam"]),
    ("Junk", "Papierkorb", ["spam"]),
])
def test_what_a_move_teaches(daemon, dovecot, user, source, target, expected):
    with dovecot.login(user) as box:
        box.append(source, mail.newsletter(9))  # into Junk, this too is a report
        box.move_all(source, target)
        assert box.count(target) == 1
    assert labels(daemon, user) == expected


def test_a_refused_report_does_not_stop_the_move(daemon, dovecot, user):
    daemon.reload({"hook.mailstore": None})
    try:
        with dovecot.login(user) as box:
            box.append("INBOX", mail.spam(6))
            box.move_all("INBOX", "Junk")
    finally:
        daemon.reload({"hook.mailstore": NOBODY})
    assert filed(dovecot, user, 1) == (0, 1)
    assert labels(daemon, user) == []
    wait_for(lambda: "add it to hook.mailstore" in dovecot.log, "the advice in Dovecot's log")


def test_the_header_decides_while_chaffd_is_down(dovecot, down, user):
    dovecot.deliver(mail.ham(5, headers={**SCANNED, "X-Spam-Flag": "YES"}), user)
    assert filed(dovecot, user, 1) == (0, 1)
    dovecot.deliver(mail.spam(5, headers={**SCANNED, "X-Spam-Flag": "NO"}), user)
    assert filed(dovecot, user, 2) == (1, 1)


def test_no_report_is_lost_while_chaffd_is_down(dovecot, down, spool, user):
    count = int(os.environ.get("CHAFFD_TEST_MOVES", 2000))
    dovecot.deliver(mail.spam(0), user)
    inbox = dovecot.dir / "home" / user / "Maildir/new"
    for number in range(1, count):
        (inbox / f"{number}.test").write_bytes(mail.spam(number))
    run("chown", "-R", str(NOBODY), inbox)
    with dovecot.login(user) as box:
        box.move_all("INBOX", "Junk")
    assert len(list(spool.iterdir())) == count

    down.spawn()  # and a crash while it catches up
    wait_for(lambda: len(list(spool.iterdir())) < count, "the first commit")
    down.kill()
    down.start()
    wait_for(lambda: down.stats()["spool"]["waiting"] == 0, "an empty spool")
    assert down.control.get(f"/v1/users/{user}").ok()["spam"] == count
