"""The two ways to start: beside another filter, and on a new server with nothing to import."""
import itertools
import json
import os
import time

import pytest

from harness import mail
from harness.chaffd import chaffctl
from harness.dovecot import hook_settings
from harness.rspamd import LISTED
from harness.system import run, wait_for

ANN = "ann@example.test"
FLAG = b"X-Spam-Flag: YES\r\n"


def numbered(make, number, **options):
    return make(number, sender=f"{make.__name__}{number}@example.net", **options)


def send_until_trained(daemon, send):
    """A young site learns as mail keeps arriving. Gives the number of messages."""
    numbers = itertools.count()

    def is_trained():
        send(next(numbers))
        time.sleep(0.03)
        return daemon.stats()["trained"] and daemon.stats()["model"]["ham"] >= 40
    wait_for(is_trained, "training")
    return next(numbers)


def follow_setup(daemon, postfix, dovecot):
    """Takes each step as printed, but for those that need the installed package and systemd."""
    advice = json.loads(daemon.ctl("setup", "--json", "--postfix-config", postfix.etc,
                                   "--dovecot-config", dovecot.config).stdout)
    for command in (line for step in advice["steps"] for line in step["commands"]):
        program, *arguments = command.split()
        if program == "cp":
            (dovecot.dir / "conf.d/95-chaffd.conf").write_text(dovecot.install_scripts())
        elif program == "systemctl":
            daemon.restart(advice["settings"])
        elif program == "chaffctl":
            daemon.ctl(*arguments, check=False)
        elif program == "postfix":  # the private instance runs without its script
            os.utime(postfix.etc / "main.cf", (1, 1))
            postfix.stop()
            postfix.start()
        elif program != "apt":
            run("sh", "-c", command, env={"PATH": os.environ["PATH"] + ":/usr/sbin"})
    return advice["settings"]


@pytest.mark.parametrize("shadow", [False, True])
def test_beside_rspamd(make_chaffd, make_rspamd, make_postfix, make_dovecot, shadow):
    rspamd, daemon = make_rspamd(), make_chaffd({**hook_settings(), "policy.shadow": shadow})
    dovecot = make_dovecot(extra="!include_try conf.d/*.conf\n")
    (dovecot.dir / "conf.d").mkdir()
    postfix = make_postfix(rspamd.address, lmtp=dovecot.lmtp)
    assert follow_setup(daemon, postfix, dovecot)["policy.upstream"] == "yes"

    def find(folder, *query):
        return len(dovecot.doveadm("search", "-u", ANN, "mailbox", folder, *query).stdout
                   .splitlines())

    def arrive(total):
        wait_for(lambda: postfix.log.count("status=sent") == total, "delivery")

    for number in range(40):
        postfix.send(numbered(mail.spam, number), addr=f"{LISTED}{number}.1")
        postfix.send(numbered(mail.ham, number), addr=f"198.18.{number}.1")
    arrive(80)
    flagged = ("header", "X-Spam", "Yes")
    if shadow:
        assert find("INBOX", *flagged) == 40 and find("INBOX", "header", "X-Spam-Flag", "") == 0
    else:
        assert find("Junk", *flagged) == find("Junk", "all") == find("INBOX", "all") == 40

    hams = 40 + send_until_trained(daemon, lambda number: postfix.send(
        numbered(mail.ham, 40 + number), addr=f"198.20.{number % 256}.1"))
    assert daemon.stats()["learned"] == {"spam": 0, "ham": 0}
    postfix.send(numbered(mail.spam, "missed"), addr="198.19.0.1")
    arrive(41 + hams)
    assert find("Junk", "all") == (0 if shadow else 41)

    missed = daemon.control.get("/v1/history", sender="spammissed").ok()["items"][0]
    assert (missed["verdict"], missed["rule"]) == ("spam", "threshold")
    daemon.feedback("spam", user=ANN, id=missed["id"])
    compared = daemon.stats()["upstream"]
    assert compared["only_chaffd"] == {"scans": 1, "reported_spam": 1, "reported_ham": 0}
    assert compared["neither"] == hams
    assert compared["both"] + compared["only_upstream"]["scans"] == 40
    assert "chaffd alone" in daemon.ctl("stats").stdout


@pytest.mark.parametrize("other", ["inet:localhost:11332", "unix:spamass/spamass.sock"])
def test_chaffd_must_come_after_the_other_filter(chaffd, make_postfix, other):
    postfix = make_postfix(None, {"smtpd_milters": f"inet:{chaffd.milter}, {other}"}, start=False)
    assert "comes before" in chaffd.ctl("doctor", "--postfix-config", postfix.etc,
                                        check=False).stdout
    advice = chaffd.ctl("setup", "--postfix-config", postfix.etc).stdout
    assert f"smtpd_milters = {other}, {{ inet:{chaffd.milter}" in advice
    assert "upstream = yes" in advice


def test_an_untrained_chaffd_keeps_an_earlier_spam_flag(chaffd, make_postfix):
    postfix = make_postfix(chaffd.milter)
    copy = mail.parse(postfix.deliver(FLAG + mail.spam()))
    assert copy.get_all("X-Spam-Flag") == ["YES"] and "rule=upstream" in copy["X-Spam-Status"]
    assert mail.parse(postfix.deliver(mail.spam(1))).get_all("X-Spam-Flag") == ["NO"]


def test_a_new_server_starts_from_spam_reports_and_a_trap(make_chaffd):
    daemon = make_chaffd({"learning.traps": "old@example.test", "silence.grace": "4s"})
    training = daemon.stats()["training"]
    assert training["stage"] == "untrained" and "learning.traps" in training["advice"]
    for number in range(12):
        daemon.check(numbered(mail.spam, number), "old@example.test", mta=1)
        daemon.check(numbered(mail.spam, 100 + number), ANN, mta=1)
        daemon.feedback("spam", numbered(mail.spam, 100 + number), ANN)
    wait_for(lambda: daemon.stats()["training"]["inferred"]["trap"] >= 8, "the trap's mail")
    assert "as more arrives" in daemon.stats()["training"]["advice"]
    send_until_trained(daemon, lambda number: daemon.check(
        numbered(mail.ham, number), f"user{number}@example.test", mta=1))
    assert daemon.check(mail.spam("new"), "bob@example.test")["verdict"] == "spam"
    assert daemon.check(mail.ham("new"), "bob@example.test")["verdict"] == "ham"
    for command in ("stats", "doctor"):
        assert "needs 200 of each" in daemon.ctl(command, check=False).stdout
    daemon.ctl("undo", "--source", "trap", "--since", "1h")
    assert daemon.stats()["training"]["inferred"]["trap"] == 0


def test_the_page_shows_training_and_the_comparison(page, make_chaffd):
    daemon = make_chaffd({"policy.upstream": True}).train()
    daemon.check(FLAG + mail.spam(), ANN, mta=1)
    daemon.check(mail.spam(1), ANN, mta=1)
    page.as_admin(daemon)
    page.find(".card", "needs 200 of each")
    page.find(".card", "They agreed on 50% of 2 messages")


@pytest.mark.parametrize("traps", ["old", "old@", "<old@example.test>"])
def test_a_trap_that_could_match_nothing_is_refused(traps, tmp_path):
    done = chaffctl("--state", tmp_path, "eval", "index", "--set", f"learning.traps={traps}",
                    check=False)
    assert done.returncode != 0 and traps in done.stderr
