"""chaffctl's everyday commands, against the real daemon."""
import concurrent.futures
import datetime
import json
import os
import re
import shlex
import threading
import unicodedata

import pytest

from harness import mail
from harness.chaffd import chaffctl
from harness.system import built, free_port, wait_for
from harness.terminal import on_terminal


def ask(daemon, *arguments, **options):
    return json.loads(daemon.ctl("--json", *arguments, **options).stdout)


def run_offer(explanation, word):
    (line,) = [line for line in explanation.splitlines()
               if line.startswith("  chaffctl") and word in line]
    return chaffctl(*shlex.split(line)[1:])


def test_check_and_learn(trained, tmp_path):
    letter = tmp_path / "the letter.eml"
    letter.write_bytes(mail.newsletter(1))
    assert trained.ctl("check", "-", input=mail.spam(1)).stdout.startswith("spam probability=")
    assert ask(trained, "check", "-", input=mail.ham(1))["verdict"] == "ham"

    user = ("--user", "lee+x@example.test")
    outcomes = [ask(trained, "learn", label, *user, letter)["outcome"]
                for label in ("ham", "spam", "spam")]
    assert outcomes == ["learned", "relabelled", "duplicate"]
    assert ask(trained, "check", *user, "-", input=mail.newsletter(2))["verdict"] == "spam"
    assert "forgotten" in trained.ctl("learn", "forget", *user, letter).stdout


def test_learn_goes_on_past_a_bad_file(trained, tmp_path):
    (tmp_path / "good").write_bytes(mail.spam("good"))
    (tmp_path / "empty").touch()
    (tmp_path / "mbox").write_bytes(2 * b"From a Thu Dec 24 18:30:05 2026\nSubject: a\n\nb\n\n")
    done = trained.ctl("learn", "spam", "empty", "mbox", "./lost", "good", cwd=tmp_path,
                       check=False)
    assert done.returncode == 66 and done.stdout.startswith("good: learned")
    assert [word in line for word, line in zip(
        ["empty", "chaffctl import", "lost"], done.stderr.splitlines(), strict=True)] == [True] * 3


@pytest.mark.parametrize("command", ["check", "why", "learn ham"])
def test_an_mbox_is_not_taken_for_one_message(trained, command):
    box = 2 * b"From a Thu Dec 24 18:30:05 2026\nSubject: a\n\nb\n\n"
    done = trained.ctl(*command.split(), "-", input=box, check=False)
    assert done.returncode == 65 and "several messages" in done.stderr


def test_why_finds_a_scan_by_each_of_its_names(trained):
    message = mail.spam("why", headers={"Message-ID": "<a/b+c@why.example>"})
    scan = trained.check(message, "why@example.test", queue_id="4F2A81C0D3")
    for name in (scan["id"], "4F2A81C0D3", "<a/b+c@why.example>", "a/b+c@why.example", "-"):
        assert ask(trained, "why", name, input=message)["scan"]["id"] == scan["id"]
    for name, complaint in (("NOSUCHID", "no scan"), ("./ann@example.test/1", "No such file")):
        done = trained.ctl("why", name, check=False)
        assert done.returncode == 66 and complaint in done.stderr

    assert "history of bob" in trained.ctl("why", "--user", "bob", "4F2A81C0D3", check=False).stderr

    text = trained.ctl("why", scan["id"]).stdout
    for pattern in (r"Bayes +Perceptron +Other", r"Then +spam", r"Now +spam", "threshold",
                    r"For spam +Weight +For ham", r"0\.\d\d +spam +site \(report\) +\d{4}-"):
        assert re.search(pattern, text), text
    run_offer(text, "learn ham")
    assert re.search(r"Then +spam.*\nNow +ham", trained.ctl("why", scan["id"]).stdout)
    trained.ctl("undo", "--user", "why@example.test")


def test_a_borrowed_message_id_teaches_nothing(trained):
    for message in (mail.ham, mail.spam):
        trained.check(message("twin", headers={"Message-ID": "<twin@example.org>"}))
    done = trained.ctl("learn", "ham", "twin@example.org", check=False)
    assert done.returncode == 65 and "several scans" in done.stderr
    assert "newest of several" in trained.ctl("why", "twin@example.org").stderr


def test_why_tells_how_to_release_held_mail(make_chaffd, make_postfix):
    daemon = make_chaffd({"policy.hold": 0.95}).train()
    postfix = make_postfix(daemon.milter)
    queue_id = postfix.send(mail.spam("held"))
    text = daemon.ctl("why", queue_id).stdout
    for line in re.findall(r"^  (post.*)", text, re.M):
        postfix.command(*line.split())
    assert len(postfix.receive()) == 1
    assert f"{queue_id}: learned" in run_offer(text, "learn ham").stdout


def test_history_searches_and_pages(trained):
    for number in range(230):
        trained.check(mail.ham(number, sender=f"s{number % 2}@paging.example"), "page@example.test")
    today = datetime.date.today()

    def count(*options):
        return len(ask(trained, "history", "--user", "PAGE@example.test", *options))

    assert (count(), count("--limit", "0"), count("--limit", "210")) == (50, 230, 210)
    assert count("--sender", "s1@", "--limit", "0") == 115
    assert count("--day", today) == count("--since", "1h") == 50
    assert count("--day", today - datetime.timedelta(2)) == count("--until", "1h") == 0
    assert count("--verdict", "spam") == 0


def test_tables_line_up_and_mail_cannot_drive_the_terminal(trained):
    user = "wide@example.test"
    for sender, subject in [("日本語@example.org", "a"), ("e\u0301@example.org", "b"),
                            ("c@example.org", "=?utf-8?q?=1B]0;x=07=C2=9B2J=E2=80=AE=0Ac?=")]:
        scan = trained.check(mail.message("@@" + subject, sender=sender), user)
    rows = trained.ctl("history", "--user", user).stdout.splitlines()

    def width(text):
        return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W")
                   for c in text)

    assert {width(row.split("@@")[0]) for row in rows[1:]} == {rows[0].index("Subject")}
    why = ["why", scan["id"]]
    for command in (["history", "--user", user], why, ["--json", *why]):
        assert not re.search("[\x00-\x09\x0b-\x1f\x80-\x9f\u202e]", trained.ctl(*command).stdout)


def test_colour_shows_only_on_a_terminal(trained, tmp_path):
    (tmp_path / "m").write_bytes(mail.spam(2))
    command = (built("chaffctl"), "--state", trained.state, "check", tmp_path / "m")
    assert "\033[31mspam\033[0m" in on_terminal(*command)[1]
    assert on_terminal(*command, NO_COLOR="1")[1].startswith("spam ")


def test_stats_and_top(chaffd):
    chaffd.train()
    scan = chaffd.check(mail.spam(3), "ann@example.test")
    chaffd.ctl("learn", "ham", "--user", "ann@example.test", scan["id"])
    text = chaffd.ctl("stats").stdout
    for pattern in (r"Scanned +1\n", r"Learned +20 spam, 21 ham", r"Last feedback +\d+ second",
                    r"Model +\d+ features", r"Database +[\d.]+ .B", r"Scan latency +median",
                    r"Total +1 +0 +0 +1 +\d+ +1 +\d+\n", r"ann@example.test +0 +1 "):
        assert re.search(pattern, text), text
    assert ask(chaffd, "stats", "--user", "ann@example.test")["learned"] == {"spam": 0, "ham": 1}
    for ranking in ("chi2", "gain", "mi"):
        lines = chaffd.ctl("top", "--by", ranking, "--limit", "3").stdout.splitlines()
        assert lines[0].startswith(f"By {ranking}") and len(lines) == 5


def test_undo_its_preview_and_its_reversal(chaffd):
    user = ("--user", "bob@example.test")

    def score():
        return chaffd.check(mail.ham(4), user[1])["score"]

    chaffd.train()
    before = score()
    chaffd.feedback("spam", mail.ham(4), user[1])
    after = score()
    preview = chaffd.ctl("undo", *user, "--dry-run").stdout
    assert "Would undo 1 entry" in preview and re.search(r"spam +ham +bob@", preview)
    assert score() == after

    reversal = re.search("`chaffctl (.*)`", chaffd.ctl("undo", *user, "--since", "1h").stdout)[1]
    assert score() == before != after
    assert re.search(r"bob@example.test +undone +spam", chaffd.ctl("feedback", "list").stdout)
    assert "nothing changes" in chaffd.ctl("undo", *user).stdout
    assert str(chaffd.state) in reversal
    chaffctl(*shlex.split(reversal))
    assert score() == after
    assert len(ask(chaffd, "feedback", "list", "--kind", "undo")) == 2
    assert "The new model serves" in chaffd.ctl("retrain").stdout


def test_a_user_is_offered_only_what_they_may_run(make_chaffd, tmp_path):
    daemon, user = make_chaffd({"policy.hold": 0.95}).train(), "ann@example.test"
    token = tmp_path / "her token"
    token.write_text(daemon.ctl("token", "add", "--user", user).stdout)

    def as_user(*arguments):
        return chaffctl("--url", daemon.url, "--token-file", token, *arguments).stdout

    daemon.ctl("list", "block", "listed.example")
    scan = daemon.check(mail.spam(1, sender="x@listed.example"), user, queue_id="4F2A81C0D3")
    assert "list remove" in daemon.ctl("why", scan["id"]).stdout
    text = as_user("why", scan["id"])
    assert "postmaster can release" in text and not re.search("list remove|postsuper", text)
    run_offer(text, "learn ham")
    entry = re.search(r"Now +ham.*report is entry (\d+)", as_user("why", scan["id"]), re.S)[1]
    assert "chaffctl" not in as_user("undo", "--batch", entry)
    assert re.search(r"Now +spam", as_user("why", scan["id"]))


def test_a_list_entry_that_will_not_do_what_was_meant_gets_a_warning(chaffd, make_chaffd):
    def warning(daemon, *arguments):
        return daemon.ctl("list", *arguments, "bank.example").stderr

    refused = chaffd.ctl("list", "block", "--owner", "example.test", "bank.example", check=False)
    assert refused.returncode == 65 and "write @example.test" in refused.stderr
    assert "policy.authserv_id" in warning(chaffd, "allow")
    assert warning(chaffd, "allow", "--unauthenticated", "--owner", "@example.test") == ""
    assert warning(make_chaffd({"policy.authserv_id": "mx.example.test"}), "allow") == ""


def test_a_user_from_first_report_to_erasure(trained):
    old, new = "o/d%e@example.test", "new@example.test"
    trained.feedback("spam", mail.spam("mine"), old)
    assert old in trained.ctl("user", "list").stdout
    trained.ctl("user", "set", old, "--threshold", "0.8", "--personal-only", "yes")
    trained.ctl("user", "rename", old, new)
    assert re.search(r"new@example.test +1 +0 .* 0\.8 +personal only",
                     trained.ctl("user", "show", new).stdout)
    assert ask(trained, "user", "set", new, "--threshold", "site")["threshold"] is None
    assert len(ask(trained, "user", "export", new)["feedback"]) == 1

    erase = (built("chaffctl"), "--state", trained.state, "user", "erase", new)
    assert on_terminal(*erase, typed=b"\n")[0] == 75
    assert new in trained.ctl("user", "list").stdout
    status, screen = on_terminal(*erase, typed=b"y\n")
    assert status == 0 and "backups" in screen
    assert new not in trained.ctl("user", "list").stdout


def test_lists(trained):
    owner, message = ("--owner", "lists@example.test"), mail.ham(5, sender="x@listed.example")
    trained.ctl("list", "block", *owner, "listed.example")
    scan = trained.check(message, owner[1])
    assert scan["rule"] == "block"
    run_offer(trained.ctl("why", scan["id"]).stdout, "list remove")
    assert ask(trained, "list", "show", *owner) == []
    assert "if verified or familiar" in trained.ctl("list", "allow", "x@listed.example").stdout
    trained.ctl("list", "allow", "--unauthenticated", "x@listed.example")
    assert trained.check(message, owner[1])["rule"] == "allow"
    assert re.search(r"\(site\) +x@listed.example +allow +always",
                     trained.ctl("list", "show").stdout)


def test_tokens_and_links(trained, tmp_path, monkeypatch):
    for name in ("http_proxy", "ALL_PROXY"):  # nothing listens there
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    token = trained.ctl("token", "add", "--user", "tok@example.test", "--note", "phone").stdout
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbf" + token.strip().encode() + b" \r\n\r\n")

    def remote(*arguments):
        return chaffctl("--url", trained.url + "/", "--token-file", tmp_path / "token", *arguments,
                        input=mail.spam(6), check=False)

    assert remote("check", "-").stdout.startswith("spam")
    assert remote("stats").returncode == remote("why", "-").returncode == 0
    assert remote("top").returncode == remote("check", "--user", "bob", "-").returncode == 77
    number = re.search(r"(\d+) +user +tok@.*never +phone", trained.ctl("token", "list").stdout)[1]
    trained.ctl("token", "revoke", number)
    assert remote("check", "-").returncode == 77

    assert ask(trained, "token", "add", "--role", "scan", "--ttl", "30d")["expires"] is not None
    link = trained.ctl("link", "--user", "tok@example.test", "--ttl", "5m").stdout.strip()
    assert trained.client(link.split("#token=")[1]).get("/v1/me").ok()["user"] == "tok@example.test"


def test_a_backup_under_load_restores_to_the_same_scores(trained, make_chaffd, tmp_path):
    backup, stop, scans = tmp_path / "a backup", threading.Event(), []

    def send_mail():
        while not stop.is_set():
            scans.append(trained.check(mail.ham(len(scans))))

    with concurrent.futures.ThreadPoolExecutor() as pool:
        flow = pool.submit(send_mail)
        try:
            wait_for(lambda: scans)
            assert "Saved and verified" in trained.ctl("backup", backup).stdout
        finally:
            stop.set()
        flow.result()
    assert os.listdir(tmp_path) == [backup.name] and backup.stat().st_mode & 0o777 == 0o600

    other = make_chaffd()
    refused = other.ctl("restore", backup, check=False)
    assert refused.returncode == 75 and "Stop chaffd first" in refused.stderr
    other.stop()
    cut_short = backup.read_bytes()[:-5000]
    assert other.ctl("restore", "-", input=cut_short, check=False).returncode == 65
    other.ctl("restore", "-", input=backup.read_bytes())
    other.start()
    for message in (mail.spam(7), mail.ham(7), mail.newsletter(7)):
        assert other.check(message)["score"] == trained.check(message)["score"]


@pytest.mark.parametrize("target, status", [
    ("{state}/chaffd.db", 64), ("{tmp}", 64), ("{tmp}/no/folder", 73)])
def test_a_backup_goes_only_where_it_does_no_harm(trained, tmp_path, target, status):
    done = trained.ctl("backup", target.format(state=trained.state, tmp=tmp_path), check=False)
    assert done.returncode == status


def test_a_failed_backup_keeps_the_last_one(tmp_path):
    (tmp_path / "backup").write_text("yesterday's")
    done = chaffctl("--state", tmp_path / "none", "backup", tmp_path / "backup", check=False)
    assert done.returncode == 69 and os.listdir(tmp_path) == ["backup"]
    assert (tmp_path / "backup").read_text() == "yesterday's"
    assert chaffctl("--state", tmp_path, "migrate", "postgres", check=False).returncode == 64
