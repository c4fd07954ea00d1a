"""What doctor and setup find out from a running Dovecot: its mail users, and the whole loop."""
import json
import os
import shutil

import pytest

from harness import mail
from harness.chaffd import chaffctl
from harness.dovecot import by_version, hook_settings, script_settings
from harness.system import NOBODY

ANN = "ann@example.test"


class Site:
    def __init__(self, daemon, dovecot, postfix):
        self.daemon, self.dovecot, self.postfix = daemon, dovecot, postfix

    def ctl(self, *arguments):
        if self.postfix.process is None:
            self.postfix.start()
        reach = [] if "--url" in arguments else ["--state", self.daemon.state]
        done = chaffctl(*reach, "--json", *arguments, "--postfix-config", self.postfix.etc,
                        "--dovecot-config", self.dovecot.config, check=False)
        return json.loads(done.stdout)

    def doctor(self, *arguments):
        return {check["check"]: f"{check['status']}: {check['finding']}"
                for check in self.ctl("doctor", *arguments)["checks"]}

    def loop(self, mailbox=ANN):
        return self.doctor("--mailbox", mailbox)["loop"]

    def subjects(self, user=ANN):
        return self.dovecot.doveadm("fetch", "-u", user, "hdr.subject", "all").stdout


@pytest.fixture
def make_site(make_chaffd, make_dovecot, make_postfix):
    def make(settings=None, postfix=None, **dovecot):
        daemon = make_chaffd({**hook_settings(), **(settings or {})})
        store = make_dovecot(daemon, **dovecot)
        return Site(daemon, store, make_postfix(daemon.milter, postfix, lmtp=store.lmtp,
                                                start=False))
    return make


@pytest.mark.parametrize("settings, way", [
    ({}, "Postfix"), ({"policy.tag": 0.9, "history.text": False}, "Postfix"),
    ({"policy.reject": 0.99}, "dovecot-lda")])
def test_the_loop_is_proved_and_leaves_nothing(make_site, settings, way):
    site = make_site(settings)
    site.daemon.train()
    site.dovecot.deliver(mail.gtube(subject="Hers", headers={"X-Chaffd-Id": "0"}), ANN)

    def state():
        scores = [site.daemon.check(make(1), user, record=0)["score"]
                  for make in (mail.spam, mail.ham) for user in (ANN, None)]
        return site.subjects(), site.daemon.stats()["learned"], scores

    subjects, learned, scores = state()
    assert site.loop() == f"ok: A test spam went through {way} into Junk, and {ANN} reported it."
    assert [(line["label"], line["outcome"]) for line in site.daemon.events("feedback")[-2:]] == \
        [("ham", "learned"), ("forget", "forgotten")]
    assert state() == (subjects, learned, pytest.approx(scores, abs=0.01))


def test_the_loop_finds_junk_under_any_name(make_site):
    site = make_site(namespace="namespace inbox {\n inbox = yes\n prefix = INBOX.\n}\n")
    site.dovecot.doveadm("mailbox", "create", "-u", ANN, "INBOX.Courrier indésirable")
    assert site.loop().startswith("ok: A test spam went through Postfix into INBOX.Courrier ind")


def test_mail_that_postfix_stores_by_itself_is_not_filed(make_site):
    site = make_site()
    site.postfix.configure({"virtual_transport": "virtual",
                            "virtual_mailbox_base": site.dovecot.dir / "home",
                            "virtual_mailbox_maps": f"static:{ANN}/Maildir/"})
    checks = site.doctor("--mailbox", ANN)
    assert checks["dovecot"].startswith("ok")
    assert checks["loop"] == f"broken: A test spam stayed in the Inbox of {ANN}."
    assert site.subjects() == ""


def test_a_refused_recipient_and_an_unknown_user_are_named(make_site):
    site = make_site(postfix={"smtpd_recipient_restrictions": "reject"}, users={ANN: NOBODY})
    assert f"Postfix did not take it for {ANN}" in site.loop()
    for name in ("bob@example.test", "*"):
        assert site.loop(name).startswith("broken: Dovecot has no single user")


def test_a_user_with_another_name_at_delivery_is_found(make_site):
    """Debian 13's Dovecot drops the domain for LMTP alone."""
    bare = by_version("%n", "%{user | username}")
    site = make_site(users={ANN: NOBODY, "ann": NOBODY},
                     extra=f"protocol lmtp {{\n auth_username_format = {bare}\n}}\n")
    users = site.dovecot.dir / "userdb"
    users.write_text(users.read_text().replace(f"home/{ANN}", "home/ann"))
    site.postfix.configure({"smtpd_milters": ""})
    assert site.loop() == f"broken: {ANN} reports mail that was judged for another name."
    site.daemon.reload({"users.default_domain": "example.test"})
    assert site.loop().startswith("ok")


def test_a_uid_from_the_userdb_is_found_and_mended(make_site):
    site = make_site({"hook.mailstore": None}, users={ANN: 5123, "bob@example.test": 5123})
    assert "broken: Mail belongs to the system user 5123," in site.doctor()["dovecot"]
    refusal = site.loop()
    assert refusal.startswith("broken: No report came") and "uid 5123" in refusal
    assert site.subjects() == ""

    settings = site.ctl("setup")["settings"]
    assert settings["hook.mailstore"] == "5123"
    site.daemon.reload(settings)
    assert site.doctor()["dovecot"].startswith("ok") and site.loop().startswith("ok")


def test_a_uid_for_each_user_takes_a_range(make_site):
    site = make_site({"hook.mailstore": "5100-5138"},
                     users={f"u{n}@example.test": 5100 + n for n in range(40)})
    assert "system user 5139," in site.doctor()["dovecot"]
    assert site.loop("u38@example.test").startswith("ok")
    site.daemon.reload({"hook.mailstore": None})
    assert "ranges such as" in str(site.ctl("setup")["steps"])


def test_a_system_user_in_the_userdb_may_report_for_themselves(make_site):
    site = make_site({"hook.mailstore": None, "users.default_domain": "example.test"},
                     users={"nobody@example.test": NOBODY})
    assert site.doctor()["dovecot"].startswith("ok")
    assert site.loop("nobody@example.test").startswith("ok")


def test_a_userdb_that_cannot_be_asked_is_not_called_fine(make_site):
    site = make_site(users={ANN: 5123})
    site.dovecot.stop()
    assert site.doctor()["dovecot"].startswith("warning: The userdb lists no users")
    assert "--mailbox USER" in str(site.ctl("setup")["steps"])


def test_on_dovecots_own_host(make_site, make_dovecot, folder):
    site = make_site()
    token, spool = folder / "token", folder / "spool"
    token.write_text(site.daemon.token("mailstore"))
    site.dovecot = make_dovecot(site.daemon, script_settings(url=site.daemon.url, token_file=token,
                                                             spool=spool))
    site.postfix.configure({"virtual_transport": f"lmtp:inet:{site.dovecot.lmtp}"})
    remote = ["--url", site.daemon.url, "--token-file", site.daemon.state / "admin.token"]
    checks = site.doctor(*remote)
    assert "open to every user" in checks["hook"] and "is missing" in checks["spool"]

    spool.mkdir(0o700)
    token.chmod(0o600)
    for path in (spool, token):
        shutil.chown(path, NOBODY)
    checks = site.doctor(*remote, "--mailbox", ANN)
    assert [checks[name][:2] for name in ("dovecot", "hook", "spool", "loop")] == ["ok"] * 4
    (spool / "report-1").touch()
    os.utime(spool / "report-1", (1, 1))
    assert "has waited" in site.doctor(*remote)["spool"]
