"""Correspondents and forgers, through real Postfix with SMTP AUTH, and real Dovecot."""
import json

import pytest

from harness import mail, milter
from harness.dovecot import hook_settings
from harness.system import wait_for

ANN, BOB = "ann@example.test", "bob@example.test"
SHOP = "orders@printers.example"
HOME = {"name": "out.mailhost.example", "addr": "198.51.100.7"}
AWAY = {"name": "[UNAVAILABLE]", "addr": "203.0.113.9"}
SENT_ID = "<5f1c9a@example.test>"
ENQUIRY = mail.message(sender=ANN, subject="Leaflets", body="What would 500 leaflets cost?",
                       headers={"Message-ID": SENT_ID})
SASL = """
service auth {
  unix_listener sasl {
    user = postfix
  }
}
"""


def quote(number, answers=True, sender=SHOP):
    """Sounds commercial enough to be junked, though it is not blatant."""
    pitch, prose = (mail.parse(kind(number)).get_payload().split()
                    for kind in (mail.spam, mail.ham))
    return mail.message(sender=sender, subject="Your quote", body=" ".join(pitch + prose[:30]),
                        headers={"In-Reply-To": SENT_ID} if answers else {})


@pytest.fixture
def daemon(make_chaffd):
    return make_chaffd(hook_settings()).train()


def test_a_reply_reaches_the_inbox_and_its_forgery_junk(daemon, make_dovecot, make_postfix):
    dovecot = make_dovecot(daemon, SASL)
    postfix = make_postfix(daemon.milter, {
        "smtpd_sasl_auth_enable": "yes", "smtpd_sasl_type": "dovecot",
        "smtpd_sasl_path": dovecot.dir / "run/sasl", "default_transport": "discard",
        "smtpd_relay_restrictions": "permit_sasl_authenticated reject_unauth_destination",
    }, lmtp=dovecot.lmtp)

    def lands(message, user, host):
        with dovecot.login(user) as box:
            before = [box.count(name) for name in ("INBOX", "Junk")]
            postfix.send(message, user, SHOP, **host)
            return wait_for(lambda: next((name for name, count in zip(("INBOX", "Junk"), before)
                                          if box.count(name) > count), None), "delivery")

    assert lands(quote(1), BOB, HOME) == "Junk"
    with postfix.smtp() as session:
        session.login(ANN, "secret")
        session.sendmail(ANN, SHOP, ENQUIRY.decode())
    assert lands(quote(1), ANN, HOME) == "INBOX"
    assert lands(quote(1), ANN, AWAY) == "Junk"
    assert lands(quote(2, answers=False), ANN, HOME) == "INBOX"
    assert lands(quote(3, answers=False), ANN, AWAY) == "Junk"

    oldest = json.loads(daemon.ctl("--json", "history", "--user", ANN).stdout)[-1]
    text = daemon.ctl("why", oldest["id"]).stdout
    assert "familiar; it came from mailhost.example" in text and "reply -1.500" in text
    assert "It answers a message that this user sent" in text

    with dovecot.login(ANN) as box:
        box.move_all("INBOX", "Junk")
    wait_for(lambda: daemon.check(quote(4), ANN, client_name=HOME["name"], client=HOME["addr"])
             ["parts"]["reply"] == 0, "the report to end the credit")


def test_why_names_an_allow_entry_that_lacked_proof(daemon):
    def scan(host, message=quote(1)):
        return daemon.check(message, ANN, client_name=host["name"], client=host["addr"])

    assert scan(AWAY)["verdict"] == "spam"
    scan(HOME, mail.message(sender=SHOP, body=mail.parse(mail.ham(1)).get_payload()))
    added = daemon.ctl("list", "allow", "--owner", ANN, SHOP).stdout
    assert "familiar, or from mailhost.example." in added
    assert scan(HOME)["rule"] == "allow"
    assert f"{SHOP} is on the allow list of {ANN}, but that does not apply" in \
        daemon.ctl("why", scan(AWAY)["id"]).stdout


def test_a_forger_behind_a_public_gateway_is_not_familiar(daemon, make_dovecot, make_postfix):
    dovecot = make_dovecot(daemon)
    postfix = make_postfix(daemon.milter, {}, lmtp=dovecot.lmtp)

    def deliver(number, client):
        taken = f"Received: from x ({client})\r\n\tby in.gate.example with ESMTPS id 1\r\n"
        postfix.send(taken.encode() + quote(number, answers=False), ANN, SHOP,
                     name="out.gate.example", addr="192.0.2.1")

    with dovecot.login(ANN) as box:
        deliver(1, "out.mailhost.example [198.51.100.7]")
        wait_for(lambda: box.count("Junk") == 1, "delivery")
        box.move_all("Junk", "INBOX")
    wait_for(lambda: daemon.control.get(f"/v1/feedback?user={ANN}").ok()["items"], "the rescue")
    deliver(2, "out.mailhost.example [198.51.100.7]")
    deliver(3, "unknown [203.0.113.9]")
    forged, real, _ = (daemon.ctl("why", scan["id"]).stdout for scan in
                       json.loads(daemon.ctl("--json", "history", "--user", ANN).stdout))
    assert "claimed; it came from" in forged
    assert "familiar; it came from mailhost.example>gate.example" in real


def test_only_a_server_can_say_that_a_user_sent_mail(make_chaffd):
    daemon = make_chaffd({"rspamd.anonymous_scan": True})
    bob = daemon.client(daemon.ctl("token", "add", "--user", BOB).stdout.strip())
    headers = {"User": ANN, "Rcpt": SHOP}
    for client in (bob, daemon.client(None), daemon.control):
        assert daemon.check(quote(1), ANN)["parts"]["reply"] == 0
        client.post("/checkv2", ENQUIRY, headers=headers).ok()
    assert daemon.check(quote(1), ANN)["parts"]["reply"] < 0


def test_sent_mail_joins_only_a_real_batch_and_only_for_the_admin(chaffd):
    path = f"/v1/sent?user={ANN}&batch=999"
    store = chaffd.client(chaffd.ctl("token", "add", "--role", "mailstore").stdout.strip())
    assert [client.post(path, ENQUIRY).status for client in (store, chaffd.control)] == [403, 404]


def test_correspondents_follow_postgres_and_their_user(make_chaffd, make_postgres):
    conninfo = make_postgres().database()
    first, second = (make_chaffd({"store.postgres": conninfo, "store.node": name}) for name in "ab")

    def has_credit(user):
        return second.check(quote(1), user, record=0)["parts"]["reply"] < 0

    assert milter.scan(first.milter, ENQUIRY, to=SHOP, login=ANN).added == {}
    wait_for(lambda: has_credit(ANN), "the other node")
    export = second.control.get(f"/v1/users/{ANN}/export").ok()
    assert sorted(contact["kind"] for contact in export["contacts"]) == ["address", "message_id"]
    assert not any(b"printers" in path.read_bytes() for path in first.state.glob("chaffd.db*"))
    first.ctl("user", "rename", ANN, BOB)
    wait_for(lambda: has_credit(BOB) and not has_credit(ANN), "the new name")
    first.ctl("user", "erase", BOB)
    wait_for(lambda: not has_credit(BOB), "the erasure")
