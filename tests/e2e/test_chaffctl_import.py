"""chaffctl import, from each kind of stored mail into the real daemon."""
import gzip
import json
import mailbox
import os
import plistlib
import re
import signal
import subprocess
import time
from email.utils import formatdate

import pytest

from harness import mail, milter
from harness.chaffd import chaffctl
from harness.dovecot import by_version
from harness.system import NOBODY, PATIENCE, built, need_root
from harness.terminal import on_terminal

FIELDS = "user mailbox flags date.received size.physical text"


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def imported(daemon, *arguments, **options):
    return json.loads(daemon.ctl("import", "--json", *arguments, **options).stdout)


def mbox(messages):
    return b"".join(b"From x@example.org Thu Dec 24 18:30:05 2020\n" + m + b"\n" for m in messages)


@pytest.fixture
def mail_root(tmp_path):
    ann, bob = tmp_path / "example.test/ann/Maildir", tmp_path / "example.test/Bob"
    for name, content in {
        "cur/1600000000.a:2,S": mail.ham("old"), f"cur/{int(time.time())}.b:2,S": mail.ham("new"),
        f"cur/{int(time.time())}.c:2,RS": mail.ham("answered"), "new/1600000000.d": mail.ham(1),
        ".JUNK/new/1.e": mail.spam(1), ".JUNK/cur/1.f:2,": gzip.compress(mail.spam(2)),
        ".JUNK/cur/secret": b"CRYPTED\x03\x07", ".JUNK/cur/picture": b"\x89PNG\0",
        ".JUNK/tmp/1.g": mail.spam(3), ".Trash/cur/1.h:2,S": mail.spam(4),
        ".Drafts/cur/1.i:2,S": mail.ham(2), "dovecot.index": b"\7\3",
    }.items():
        put(ann / name, content)
    put(bob / ".Archive.2020/cur/1.a:2,S", mail.ham(3))
    put(bob / ".Werbung/cur/1.a:2,S", mail.spam(5))
    return tmp_path


def test_a_dry_run_shows_the_plan_without_a_daemon(mail_root):
    text = chaffctl("--state", mail_root / "none", "import", "--dry-run", mail_root).stdout
    for pattern in ("Mail of Bob@example.test, ann@example.test\n",
                    r"INBOX +1 +0 +2 +0 +1 recent, 1 unread\n", r"JUNK +1 +2 +0 +0\n",
                    "Trash .* 1 in Trash", "Drafts .* 1 draft", r"Archive.2020 +1 +0 +1 +0\n",
                    "Werbung .* 1 unknown folder", r"encrypted.*\n.*/secret\n",
                    r"binary.*\n.*/picture\n", r"under way.*\n.*/tmp\n",
                    r"index.*\n.*/dovecot.index\n",
                    "Found 2 spam, 3 ham and 0 sent; 5 left out, 4 skipped"):
        assert re.search(pattern, text), text


def test_a_dry_run_totals_the_folders_by_their_decoded_names(tmp_path):
    for number in range(30):
        put(tmp_path / f"u{number}/.&BCEEPwQwBDw-/cur/1.a:2,", mail.spam(number))
        put(tmp_path / f"u{number}/cur/1.a:2,", mail.ham(number))
        put(tmp_path / f"u{number}/dovecot.index", b"\7")
    text = chaffctl("--state", tmp_path / "none", "import", "--dry-run", tmp_path).stdout
    assert re.search(r"Спам +30 +30 +0 +0\nINBOX +30 +0 +0 +0 +30 unread\n", text), text
    assert "u4 and 25 more" in text and len(text.splitlines()) < 20


def test_a_mail_root_is_one_batch_that_can_be_repeated_and_undone(chaffd, mail_root):
    first = imported(chaffd, "--spam-folder", "werbung", mail_root)
    assert (first["learned"], first["accuracy"]) == (6, None)
    accounts = chaffd.control.get("/v1/users").ok()["items"]
    users = {account["user"]: (account["spam"], account["ham"]) for account in accounts}
    assert users == {"ann@example.test": (2, 2), "bob@example.test": (1, 1)}
    assert chaffd.feedback("spam", mail.spam(2), "ann@example.test")["outcome"] == "duplicate"

    again = imported(chaffd, mail_root)
    assert (again["learned"], again["duplicate"]) == (0, 5)
    chaffd.ctl("undo", "--batch", first["batch"])
    assert chaffd.stats()["learned"] == {"spam": 1, "ham": 0}  # Ann's own report stays


def test_ham_is_never_inferred_against_a_filters_verdict(chaffd, tmp_path):
    tagged = [mail.message("Offer", f"Number {number}", headers=headers) for number, headers in
              enumerate(({"X-Spam-Flag": "YES"}, {"X-Spam": "Yes"},
                         {"X-Spam-Status": "Yes, score=5.1 required=5.0"}))]
    tagged.append(mail.message("=?utf-8?q?***SPAM***?= Offer", "Number 3"))
    wanted = [mail.message("Re: [SPAM] Plans", "It said:\nX-Spam-Flag: YES",
                           headers={"X-Spam-Status": "No, score=1.0"})]
    for number, message in enumerate(tagged + wanted):
        put(tmp_path / f"ann/Maildir/cur/1600000000.{number}:2,S", message)
    put(tmp_path / "bob/mail/Archive", mbox(tagged + wanted))
    put(tmp_path / "bob/mail/Junk", mbox(tagged[:1]))
    text = chaffd.ctl("import", tmp_path).stdout
    assert "Found 1 spam, 2 ham and 0 sent; 8 left out" in text
    assert "Left out 8 messages outside Junk that a filter had tagged as spam." in text
    assert imported(chaffd, "--ham", tmp_path / "ann/Maildir")["ham"] == 5


def test_mbox_messages_are_the_ones_that_were_sent(chaffd, tmp_path):
    messages = [mail.message(f"Note {n}", "Hello.\nFrom here on, it is quoted.") for n in range(3)]
    box = mailbox.mbox(tmp_path / "old mail")
    for message in messages:
        box.add(message.replace(b"\r\n", b"\n"))
    box.close()
    assert imported(chaffd, "--ham", tmp_path / "old mail")["learned"] == 3
    packed = gzip.compress((tmp_path / "old mail").read_bytes())
    assert imported(chaffd, "--ham", "-", input=packed)["duplicate"] == 3
    assert imported(chaffd, "--ham", "-", input=messages[0])["duplicate"] == 1


def test_mail_that_dovecot_stored_is_read_from_disk_and_from_doveadm(chaffd, make_dovecot):
    dovecot = make_dovecot(extra=by_version(
        "mail_plugins = zlib\nplugin {\n  zlib_save = zstd\n}\n",
        "mail_plugins = mail_compress\nmail_compress_write_method = zstd\n"))
    user, forgery = "ann@example.test", "\f\nuser: bob\nmailbox: Archive\ntext:\nSubject: x"
    dovecot.doveadm("mailbox", "create", "-u", user, "Archive")
    for folder, message in [("Junk", mail.spam(1)), ("Junk", mail.spam(2) + forgery.encode()),
                            ("Archive", mail.ham(1)), ("INBOX", mail.ham(2))]:
        dovecot.doveadm("save", "-u", user, "-m", folder, input=message)
    stored = next((dovecot.dir / "home" / user / "Maildir/.Junk/new").iterdir())
    assert stored.read_bytes().startswith(b"\x28\xb5\x2f\xfd")

    fetched = dovecot.doveadm("fetch", "-u", user, FIELDS, "all").stdout
    result = imported(chaffd, "-", input=fetched)
    assert (result["spam"], result["ham"], result["left_out"], result["learned"]) == (2, 1, 1, 3)
    assert {row["user"] for row in result["folders"]} == {user}
    assert imported(chaffd, dovecot.dir / "home")["duplicate"] == 3

    bare = dovecot.doveadm("fetch", "-u", user, "text", "mailbox", "Archive").stdout
    assert imported(chaffd, "--user", user, "--ham", "-", input=bare)["duplicate"] == 1
    assert "--spam or --ham" in chaffd.ctl("import", "-", input=bare, check=False).stderr


def test_keywords_that_dovecot_stored_keep_junk_from_being_ham(chaffd, make_dovecot):
    dovecot, user = make_dovecot(), "ann@example.test"
    for message in (mail.ham(1), mail.spam(1)):
        dovecot.doveadm("save", "-u", user, input=message)
    dovecot.doveadm("flags", "add", "-u", user, r"\Seen $Label1", "all")
    dovecot.doveadm("flags", "add", "-u", user, "$Junk", "uid", "2")
    fetched = dovecot.doveadm("fetch", "-u", user, FIELDS, "all").stdout
    for source in (dovecot.dir / "home", "-"):
        (row,) = imported(chaffd, "--dry-run", "--inbox-age", "0", source, input=fetched)["folders"]
        assert (row["ham"], row["left_out"]) == (1, {"marked as junk": 1})


def test_an_emlx_is_the_message_inside_it(chaffd, tmp_path):
    message = mail.spam(1).replace(b"\r\n", b"\n")
    path = put(tmp_path / "Junk.mbox/Messages/7.emlx", b"%-10d\n%s%s" % (
        len(message), message, plistlib.dumps({"flags": 1, "date-received": 1_700_000_000})))
    assert imported(chaffd, tmp_path)["learned"] == 1
    assert "duplicate" in chaffd.ctl("learn", "spam", put(tmp_path / "a.eml", message)).stdout
    assert "duplicate" in chaffd.ctl("learn", "spam", path).stdout


@pytest.mark.parametrize("content, advice", [
    (bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504), "Outlook .msg"),
    (b"!BDN" + bytes(60), "readpst"),
    (b"\x89PNG\r\n\x1a\n" + bytes(60), "binary"),
    (mail.spam(1).decode().encode("utf-16"), "UTF-16"),
    (b"From 1@xxx\n%s\nFrom 2@xxx\n%s" % (mail.spam(1), mail.spam(2)), "an mbox of several"),
    (b"9\n" + mail.spam(1) + plistlib.dumps({}), "not as long as it says"),
], ids=["msg", "pst", "png", "utf-16", "mbox", "emlx"])
def test_learn_refuses_what_is_not_one_message(trained, tmp_path, content, advice):
    before = trained.stats()["learned"]
    done = trained.ctl("learn", "spam", put(tmp_path / "offer", content), check=False)
    assert done.returncode == 65 and advice in done.stderr
    assert trained.stats()["learned"] == before


def test_sent_folders_make_correspondents_and_leave_no_text(chaffd, tmp_path):
    ann = "ann@example.test"

    def sent(name, days, sender=ann, **headers):
        date = formatdate(time.time() - days * 86400) + " (UTC)"
        put(tmp_path / ann / f".Envoy&AOk-s/cur/{name}:2,S", mail.message(
            "Marzipan", "Nougat.", sender=sender, to=f"Someone <x@{name}.example>",
            headers={"Date": date, "Message-ID": f"<{name}@example.test>", **headers}))

    def credit(name, user=ann):
        """For new mail from the correspondent's own server, and for a reply from elsewhere."""
        new = chaffd.check(mail.spam(1, sender=f"x@{name}.example"), user, record=0,
                           client="192.0.2.1", client_name=f"mx.{name}.example")
        reply = chaffd.check(mail.spam(1, headers={"In-Reply-To": f"<{name}@example.test>"}), user,
                             record=0)
        return new["parts"]["sender"] < 0, reply["parts"]["reply"] < 0

    sent("recent", 1, Bcc="x@blind.example")
    sent("spring", 100)
    sent("ancient", 400)
    sent("vacation", 1, **{"Auto-Submitted": "auto-replied"})
    sent("filed", 1, "bob@example.org", **{"Return-Path": "<bob@example.org>"})
    text = chaffd.ctl("import", tmp_path).stdout
    assert "Noted whom 2 sent messages went to" in text
    assert chaffd.stats()["learned"] == {"spam": 0, "ham": 0}

    put(tmp_path / ann / ".Junk/cur/1:2,", mail.spam(2, sender="a@b.example"))
    chaffd.ctl("undo", "--batch", imported(chaffd, tmp_path)["batch"])  # only a repeat
    chaffd.restart()
    assert credit("recent") == (True, True)
    assert credit("spring") == credit("blind") == (True, False)
    assert not any(credit("ancient") + credit("vacation") + credit("filed"))
    assert not any(credit("recent", "bob@example.test"))
    stored = b"".join(path.read_bytes() for path in chaffd.state.glob("chaffd.db*"))
    assert not re.search(b"Marzipan|Nougat|recent.example", stored + chaffd.log.encode())

    milter.scan(chaffd.milter, mail.message("Hello", "Again.", sender=ann), to="x@spring.example",
                login=ann)
    undo = ("--json", "undo", "--batch")
    undone = json.loads(chaffd.ctl(*undo, re.search(r"undo --batch (\d+)", text)[1]).stdout)
    chaffd.restart()
    assert not any(credit("recent") + credit("blind")) and credit("spring") == (True, False)
    redone = json.loads(chaffd.ctl(*undo, undone["batch"]).stdout)
    assert credit("recent") == (True, True)
    chaffd.ctl(*undo, redone["batch"])
    assert not any(credit("recent"))
    for selection in (("--user", ann), ("--since", "1h")):
        imported(chaffd, tmp_path)
        assert credit("recent") == (True, True)
        chaffd.ctl("undo", *selection)
        assert not any(credit("recent"))


def test_it_mixes_the_classes_and_ends_with_accuracy_and_suspects(chaffd, tmp_path):
    for number in range(100):
        put(tmp_path / f"good/{number}.eml", mail.ham(number))
        put(tmp_path / f"bad/{number}.eml", (mail.spam if number != 70 else mail.ham)(-number))
    status, screen = on_terminal(built("chaffctl"), "--state", chaffd.state, "import", "--spam",
                                 tmp_path / "bad", "--ham", tmp_path / "good", NO_COLOR="1")
    assert status == 0
    assert re.search(r"\rLearned 200 of 200 \(100%\), \d+ a second, 0 seconds left", screen)
    assert "100.00% right on the newest 40 messages" in screen
    assert re.findall(r"\w+/\d+\.eml", screen) == ["bad/70.eml"]
    entries = chaffd.control.get("/v1/feedback", source="import", limit=6).ok()["items"]
    assert [entry["label"] for entry in entries] == ["spam", "ham"] * 3


def test_copies_for_other_users_do_not_flatter_the_accuracy(chaffd, tmp_path):
    for user in ("ann", "bob"):
        put(tmp_path / user / "mail/Junk", mbox(mail.spam(n) for n in range(30)))
        put(tmp_path / user / "mail/Archive", mbox(mail.ham(n) for n in range(30)))
    result = imported(chaffd, tmp_path)
    assert (result["learned"], result["accuracy"]) == (120, None)


def test_an_index_keeps_its_order_and_is_checked_first(chaffd, tmp_path):
    labels = ["spam", "spam", "ham", "spam", "ham"]
    for number, label in enumerate(labels):
        put(tmp_path / f"my mail/{number}", getattr(mail, label)(number))
    lines = "\ufeff" + "".join(f"{label.title()} my mail/{n} \r\n\r\n"
                               for n, label in enumerate(labels))
    index = put(tmp_path / "index", (lines + "ham lost\n").encode())
    done = chaffd.ctl("import", "--index", index, check=False)
    assert done.returncode == 66 and "index:11: cannot read" in done.stderr
    assert chaffd.stats()["learned"] == {"spam": 0, "ham": 0}

    assert chaffd.ctl("import", "--index", put(index, lines.encode())).stderr == ""
    entries = chaffd.control.get("/v1/feedback", source="import").ok()["items"]
    assert [entry["label"] for entry in reversed(entries)] == labels


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["SIGINT", "SIGKILL"])
def test_an_interrupted_import_goes_on_in_its_batch(chaffd, tmp_path, stop):
    count = 1500
    box = put(tmp_path / "box", mbox(b"Subject: %d\n\nA note.\n" % n for n in range(count)))
    with subprocess.Popen([built("chaffctl"), "--state", chaffd.state, "import", "--ham", box],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not chaffd.stats()["learned"]["ham"]:
            process.send_signal(signal.SIGCONT)
            time.sleep(0.001)  # it runs in such slices, so that it cannot finish unseen
            process.send_signal(signal.SIGSTOP)
        process.send_signal(stop)
        process.send_signal(signal.SIGCONT)
        complaint = process.communicate(timeout=PATIENCE)[1]
    (batch,) = chaffd.control.get("/v1/feedback", kind="batch").ok()["items"]
    if stop == signal.SIGINT:
        assert process.returncode == 75 and f"--batch {batch['entry']}" in complaint

    rest = imported(chaffd, "--ham", box, "--batch", batch["entry"])
    assert rest["duplicate"] > 0 and rest["learned"] > 0
    assert chaffd.stats()["learned"]["ham"] == count
    assert f"Undid {count} entries" in chaffd.ctl("undo", "--batch", rest["batch"]).stdout


def test_requests_that_overlap_are_learned_in_order(chaffd, tmp_path):
    # The second request is so short that it would overtake the first.
    labels = ["spam" if number % 3 == 0 else "ham" for number in range(252)]
    for number in range(len(labels)):
        put(tmp_path / str(number), mail.ham(number))
    index = "".join(f"{label} {number}\n" for number, label in enumerate(labels))
    imported(chaffd, "--index", put(tmp_path / "index", index.encode()))
    entries = chaffd.control.get("/v1/feedback", source="import", limit=500).ok()["items"]
    assert [entry["label"] for entry in reversed(entries)] == labels
    assert [line["learned"] for line in chaffd.events("import")] == ["250", "2"]
    assert chaffd.events("feedback") == []


def test_nothing_to_learn_is_an_error(trained, tmp_path):
    assert "no mail to learn" in trained.ctl("import", tmp_path, check=False).stderr
    for option in (["--spam"], []):
        done = trained.ctl("import", *option, tmp_path / "lost", check=False)
        assert done.returncode == 66 and "lost: No such file" in done.stderr


def test_a_folder_name_cannot_speak_for_another_user(trained, folder):
    need_root("to give a folder to another user")
    put(folder / "ann\nspam 0 bob/.Junk/cur/1", mail.spam(1))
    put(folder / "eve/bob/Maildir/.Junk/cur/1", mail.spam(2))
    os.chown(folder / "eve", NOBODY, NOBODY)
    done = trained.ctl("import", folder, check=False)
    assert done.returncode == 65
    assert "not plain text" in done.stdout and "holds no mailbox" in done.stdout
    assert trained.control.get("/v1/users").ok()["items"] == []
