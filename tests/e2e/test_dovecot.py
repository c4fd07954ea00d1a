"""The whole loop with the shipped Sieve scripts: Postfix, Dovecot, and moves over IMAP."""
import os
import re
import runpy
import unicodedata

import pytest

from harness import mail
from harness.dovecot import by_version, hook_settings, script_settings
from harness.system import NOBODY, ROOT, open_folder, run, wait_for

SPECIAL_FOLDERS = """
namespace inbox {
  mailbox Weg {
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
    return module_dovecot(daemon, SPECIAL_FOLDERS + script_settings(junk="Mist", trash="Ablage P"))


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
    """What the user has taught, as the hook's actions."""
    return [line["source"].replace("report", "").replace("implied", "implied-") + line["label"]
            for line in daemon.events("feedback")
            if line["user"] == user and line["outcome"] != "unknown"]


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
    dovecot = make_dovecot(daemon, script_settings(judge="all"))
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
    ("Junk", "Weg", ["spam"]),
    ("Junk", "Weg.Alt", ["spam"]),
    ("Junk", "ablage p", ["spam"]),
    ("INBOX", "Mist", ["spam"]),
    ("INBOX", "Werbung.Alt", ["spam"]),
    ("Junk", "INBOX.Deleted Items", ["spam"]),
    ("Junk", "Trash.2026", ["spam"]),
    ("Junk", "a.b.c.d.e.f.g.Corbeille", ["spam"]),
    ("Junk", "Junk.Phishing", ["spam"]),
    ("Junk", unicodedata.normalize("NFD", "Gelöschte Objekte"), ["spam"]),
    ("INBOX", "Trash.Junk", []),
    ("INBOX", "Archive.Spam", ["spam"]),
    ("Junk.Phishing", "INBOX", ["spam", "ham"]),
    ("Junk", "Junk.Not Spam", ["spam", "ham"]),
    ("Junk", "Archives.2026", ["spam", "ham"]),
    ("Junk", "Invoices", ["spam", "implied-ham"]),
    ("Junk", "INBOX.Invoices", ["spam", "implied-ham"]),
])
def test_what_a_move_teaches(daemon, dovecot, user, source, target, expected):
    with dovecot.login(user) as box:
        box.create(target.partition(".")[0])
        box.append(source, mail.newsletter(9))  # into Junk, this too is a report
        box.move_all(source, target)
        assert box.count(target) == 1
    assert labels(daemon, user) == expected


@pytest.mark.parametrize("role, expected", [
    ("junk", []), ("trash", []), ("sent", []), ("drafts", []), ("archive", ["ham", "spam"]),
    ("inbox", ["ham", "spam"])])
def test_every_name_that_import_knows_has_the_same_role_here(daemon, dovecot, user, role, expected):
    """Into a folder that is unknown, these moves would teach an implied label."""
    names = runpy.run_path(ROOT / "lib/mailbox/folder_names.py")["read"]()[role]
    with dovecot.login(user) as box:
        box.append("Junk", mail.newsletter(9))
        for number, name in enumerate(names):
            folder = (name, name.upper(), name.lower())[number % 3]
            box.move_all("Junk", folder + ".x" if folder == "Junk" else folder)
            box.move_all(folder + ".x" if folder == "Junk" else folder, "Junk")
    taught = labels(daemon, user)[1:]
    assert taught == (expected or ["spam"] * (role != "junk")) * len(names)


@pytest.mark.parametrize("target, vouches", [("INBOX", True), ("Skrot", False)])
def test_only_a_known_destination_vouches_for_the_sender(daemon, dovecot, user, target, vouches):
    sender = f"{user}.example"
    dovecot.deliver(mail.gtube(sender=sender, headers=SCANNED), user)
    with dovecot.login(user) as box:
        box.move_all("Junk", target)
    parts = daemon.check(mail.spam(2, sender=sender), user)["parts"]
    assert (parts.get("sender", 0) < 0) == vouches


@pytest.mark.parametrize("folder, flags, changes, expected", [
    ("INBOX", r"\Seen", ["+$Junk"], ["spam"]),
    ("INBOX", r"\Seen", ["+Junk", "-Junk"], ["spam"]),
    ("INBOX", r"\Seen", ["+$Junk", "-$Junk", "+$NotJunk"], ["spam", "ham"]),
    ("Junk", r"\Seen", ["+NonJunk"], ["spam", "ham"]),
    ("Trash", r"\Seen", ["+$NotJunk"], []),
    # What a client's own filter does, and the user's reading afterwards.
    ("INBOX", "", ["+$Junk", r"+\Seen"], []),
    ("Junk", "", ["+$NotJunk", r"+\Seen"], ["spam"]),
    ("INBOX", r"\Seen", ["+$NotJunk"], []),
    ("INBOX", r"\Seen", [r"+\Flagged", "+Junkyard"], []),
])
def test_what_a_keyword_teaches(daemon, dovecot, user, folder, flags, changes, expected):
    kept = set(flags.split())
    with dovecot.login(user) as box:
        box.append(folder, mail.ham(user), f"({flags})")
        for change in changes:
            box.store(folder, change[0] + "FLAGS", change[1:])
            kept ^= {change[1:]}
        found = box.session.fetch("1", "FLAGS")[1][-1].decode()
    assert labels(daemon, user) == expected
    assert set(found.split("(")[2].rstrip(")").split()) - {r"\Recent"} == kept


def test_a_move_by_a_clients_filter_is_not_the_users_report(daemon, dovecot, user):
    with dovecot.login(user) as box:
        box.append("INBOX", mail.ham(user))
        box.store("INBOX", "+FLAGS", "Junk")
        box.move_all("INBOX", "Junk")
    assert labels(daemon, user) == ["implied-spam"]


@pytest.mark.parametrize("make, target, expected", [
    (mail.gtube, "INBOX", ["ham"]), (mail.gtube, "Invoices", ["implied-ham"]),
    (mail.gtube, "Trash", []), (mail.gtube, "Sent", []), (mail.ham, "Archive", []),
    (mail.ham, "Junk", ["spam"])])
def test_a_move_made_by_append(daemon, dovecot, user, make, target, expected):
    dovecot.deliver(make(subject=user, headers=SCANNED), user)
    with dovecot.login(user) as box:
        assert box.count("Junk" if make is mail.gtube else "INBOX") == 1
        box.append(target, box.session.fetch("1", "BODY.PEEK[]")[1][0][1])
    assert labels(daemon, user) == expected


@pytest.mark.parametrize("prefix, separator, settings", [
    ("", ".", {}), ("INBOX.", ".", {}), ("INBOX/", "/", {}), ("Mail/", "/", {"prefix": "Mail/"})])
def test_spam_goes_to_the_junk_folder_that_the_user_has(make_dovecot, daemon, prefix, separator,
                                                        settings):
    dovecot = make_dovecot(
        daemon, script_settings(junk=f"{prefix}Mist|Other", **settings),
        f"namespace inbox {{\n inbox = yes\n prefix = {prefix}\n separator = {separator}\n}}\n")
    for number, own in enumerate([None, "Spam", "spam", "Спам", "Mist"]):
        user = f"u{number}@example.test"
        with dovecot.login(user) as box:
            if own:
                box.create(prefix + own)
            dovecot.deliver(mail.spam(7, headers=SCANNED), user)
            assert (box.count("INBOX"), box.count(prefix + (own or "Junk"))) == (0, 1)
            assert len(set(box.folders()) - {"INBOX", "Mail"}) == 1
    assert "Error" not in dovecot.log and "Warning: sieve" not in dovecot.log


def test_users_scripts_keep_the_sites_extensions(make_dovecot, daemon, user):
    theirs = by_version("plugin {\n sieve_extensions = +special-use +editheader\n}\n",
                        "sieve_extensions {\n special-use = yes\n editheader = yes\n}\n"
                        "sieve_script personal {\n path = ~/.dovecot.sieve\n}\n")
    dovecot = make_dovecot(daemon, namespace=SPECIAL_FOLDERS.replace("{", "{\n inbox = yes", 1)
                           + theirs)
    with dovecot.login(user) as box:
        box.create("Weg")
        (dovecot.dir / "home" / user / ".dovecot.sieve").write_text(
            'require ["fileinto", "special-use", "editheader"];\n'
            'fileinto :specialuse "\\\\Trash" "INBOX";\n')
        dovecot.deliver(mail.ham(8, headers=SCANNED), user)
        assert box.count("Weg") == 1


def test_the_scripts_work_without_their_newer_settings(make_dovecot, daemon, user):
    """As with a copy of 95-chaffd.conf from the first release."""
    dovecot = make_dovecot(daemon, start=False)
    text = re.sub(r".*chaffd_(prefix|url|token_file|ca_file) =\n", "", dovecot.config.read_text())
    dovecot.config.write_text(re.sub(r"\n  #.*\n  sieve_implicit_extensions =", "", text))
    dovecot.start().deliver(mail.gtube(headers=SCANNED), user)
    with dovecot.login(user) as box:
        box.move_all("Junk", "INBOX")
    assert labels(daemon, user) == ["ham"]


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
