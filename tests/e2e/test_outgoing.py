"""The watch on outgoing mail: bursts of spam from a login, and what follows them."""
import itertools
import json
import smtplib

import pytest

from harness import corpus, mail, milter
from harness.system import wait_for

ANN = "ann@example.test"
BURST = 6
serial = itertools.count()


def stranger():
    return f"stranger{next(serial)}@example.net"


def send(daemon, messages, login=ANN, to=None):
    """Each to a new stranger, unless `to` is given. Returns the milter's answers."""
    with milter.Milter(daemon.milter) as session:
        return [session.scan(message, login=login, to=to or stranger()) for message in messages]


def spams(count=BURST):
    return [mail.spam(f"outgoing {next(serial)}") for _ in range(count)]


def hams(count):
    return [mail.ham(f"outgoing {next(serial)}") for _ in range(count)]


def alarms(daemon):
    return {alarm["login"]: alarm["action"]
            for alarm in json.loads(daemon.ctl("--json", "alarm", "list").stdout)}


def is_held(answer):
    return any(kind == "q" for kind, _ in answer.replies)


def test_by_default_a_burst_is_named_everywhere_and_nothing_is_changed_or_kept(make_chaffd):
    daemon = make_chaffd({"users.default_domain": "example.test"}).train()
    send(daemon, spams(BURST - 1), "Ann")
    assert alarms(daemon) == {} and daemon.metrics()["chaffd_alarms"] == 0
    answers = send(daemon, spams(21 - BURST), "ann") + send(daemon, hams(1), "bob")
    assert {tuple(answer.replies) for answer in answers} == {(("c", b""),)}

    assert alarms(daemon) == {ANN: "accept"}
    assert [line["login"] for line in daemon.events("alarm")] == [ANN]
    assert [(line["login"], line["spam"]) for line in daemon.events("outgoing")] == \
        [(ANN, "1")] * 20 + [("bob@example.test", "0")]
    assert f"The login {ANN} has sent a burst of spam" in daemon.ctl("stats").stdout
    assert daemon.stats()["outgoing"] == {"spam": 20, "ham": 1, "alarms": 1}
    metrics = daemon.metrics()
    assert metrics[f'chaffd_alarm_timestamp_seconds{{login="{ANN}"}}'] > 0
    assert metrics['chaffd_outgoing_total{verdict="spam"}'] == 20
    assert daemon.control.get("/v1/history").ok()["items"] == []


def test_what_is_no_burst_to_strangers_raises_no_alarm(trained):
    send(trained, [each for _ in range(15) for each in spams(1) + hams(3)], "busy@example.test")
    send(trained, spams(20), "self@example.test", to="Self+notes@example.test")
    send(trained, hams(1) + spams(20), "friend@example.test", to="carol@example.org")
    assert alarms(trained) == {}


def test_spam_makes_no_correspondents_and_other_mail_does_not_hide_it(chaffd):
    chaffd.train()
    for _ in range(BURST):
        send(chaffd, hams(5), to="carol@example.org")
        send(chaffd, spams(1), to=["carol@example.org", "victim@example.net"])
    assert alarms(chaffd) == {ANN: "accept"}


@pytest.mark.parametrize("kind, messages, alarmed", [("allow", spams, True),
                                                     ("block", hams, False)])
def test_lists_are_for_incoming_mail(chaffd, kind, messages, alarmed):
    chaffd.train()
    for domain in ("example.net", "example.org", "example.com"):
        chaffd.control.post("/v1/lists", sender=domain, kind=kind,
                            unauthenticated=int(kind == "allow")).ok()
    send(chaffd, messages(20))
    assert bool(alarms(chaffd)) == alarmed


def test_postfix_holds_or_defers_until_the_admin_clears_it(make_chaffd, make_postfix):
    daemon = make_chaffd({"policy.outgoing": "hold"}).train()
    postfix = make_postfix(daemon.milter)

    def submit(message, login=ANN):
        return postfix.send(message, f"colleague{next(serial)}@example.test", login=login)

    ids = [submit(message) for message in spams(12) + hams(1)]
    submit(mail.ham(), "bob@example.test")
    postfix.receive(BURST)
    queue = map(json.loads, postfix.command("postqueue", "-j").stdout.splitlines())
    held = {item["queue_id"] for item in queue if item["queue_name"] == "hold"}
    assert held == set(ids[BURST - 1:])

    daemon.restart({"policy.outgoing": "defer"})
    assert alarms(daemon) == {ANN: "defer"}
    with pytest.raises(smtplib.SMTPResponseException) as refusal:
        submit(mail.ham())
    assert refusal.value.smtp_code == 451 and b"postmaster" in refusal.value.smtp_error

    assert ANN in daemon.ctl("alarm", "clear", ANN.upper()).stdout
    submit(mail.spam())
    postfix.receive()
    assert alarms(daemon.restart()) == {}
    assert "no alarm" in daemon.ctl("alarm", "clear", ANN, check=False).stderr


def test_an_alarm_follows_the_settings_and_its_user(make_chaffd):
    daemon = make_chaffd({"policy.outgoing": "hold", "report.spam": "spam@example.test"}).train()
    assert is_held(send(daemon, spams())[-1])
    daemon.ctl("alarm", "clear", ANN)
    assert [is_held(answer) for answer in send(daemon, spams())] == [False] * 5 + [True]
    for settings in ({"policy.shadow": True}, {"policy.shadow": False, "policy.outgoing": "off"}):
        daemon.reload(settings)
        assert not is_held(send(daemon, spams(1))[0]) and alarms(daemon) == {ANN: "accept"}
    assert len(daemon.events("outgoing")) == 2 * BURST + 1

    daemon.reload({"policy.outgoing": "defer"})
    (with_report,) = send(daemon, spams(1), to=["spam@example.test", stranger()])
    assert with_report.text.startswith("451 ")
    daemon.restart().ctl("user", "rename", ANN, "anne@example.test")
    assert alarms(daemon) == {"anne@example.test": "defer"}
    daemon.control.delete("/v1/users/anne@example.test").ok()
    assert alarms(daemon) == {}


def test_rspamds_protocol_defers_and_a_user_cannot_frame_a_login(make_chaffd):
    daemon = make_chaffd({"policy.outgoing": "hold"}).train()

    def actions(client):
        return [client.post("/checkv2", message, headers={"User": ANN, "Rcpt": stranger()})
                .ok()["action"] for message in spams()]

    actions(daemon.client(daemon.token("user", "eve@example.test")))
    assert alarms(daemon) == {}
    assert actions(daemon.client(daemon.token("scan"))) == ["no action"] * 5 + ["soft reject"]


def test_judged_outgoing_mail_names_its_login_and_escapes_the_thresholds(make_chaffd):
    daemon = make_chaffd({"policy.scan_authenticated": True, "policy.tag": 0.9,
                          "policy.hold": 0.95, "policy.reject": 0.99}).train()
    for answer in send(daemon, [mail.gtube(), *spams()]):
        assert {kind for kind, _ in answer.replies} == {"h", "c"}
        assert answer.added["X-Spam-Flag"] == "YES"
    assert alarms(daemon) == {ANN: "accept"}
    assert {line["login"] for line in daemon.events("verdict")} == {ANN}
    assert ANN in daemon.ctl("why", answer.added["X-Chaffd-Id"]).stdout

    def logins():
        return {scan["login"] for scan in daemon.control.get("/v1/history").ok()["items"]}

    assert logins() == {ANN}
    daemon.ctl("user", "rename", ANN, "anne@example.test")
    assert logins() == {"anne@example.test"}
    daemon.control.delete("/v1/users/anne@example.test").ok()
    assert logins() == set()


def test_nodes_share_an_alarm(make_chaffd, postgres):
    settings = {"store.postgres": postgres.database(), "policy.outgoing": "hold"}
    first, second = (make_chaffd({**settings, "store.node": name}) for name in "ab")
    send(first, [mail.gtube()] * BURST)
    wait_for(lambda: is_held(send(second, hams(1))[0]), "the alarm to reach the other node")
    second.ctl("alarm", "clear", ANN)
    wait_for(lambda: not is_held(send(first, hams(1))[0]), "its end to do so")


def test_the_page_names_the_login_and_clears_its_alarm(page, chaffd):
    send(chaffd, [mail.gtube()] * BURST, "o'ann@example.test")
    page.as_admin(chaffd)
    page.find(".warnings li", "ann@example.test has sent a burst of spam")
    assert page.violations() == []
    page.click(".warnings button", "Clear the alarm")
    page.click("dialog button.danger")
    page.find(".toast", "Cleared the alarm")
    assert alarms(chaffd) == {}


@pytest.mark.corpus
def test_the_corpus_ham_raises_no_alarm_and_twenty_spams_do(chaffd, folder):
    messages = corpus.index("spamassassin")
    taught, rest = messages[:1000], messages[1000:]
    (folder / "index").write_text("".join(f"{label} {path}\n" for label, path in taught))
    chaffd.ctl("import", "--index", folder / "index")
    send(chaffd, (path.read_bytes() for label, path in messages if label == "ham"))
    assert alarms(chaffd) == {}
    send(chaffd, [path.read_bytes() for label, path in rest if label == "spam"][:20])
    assert alarms(chaffd) == {ANN: "accept"}
