"""Aliases that chaffd knows from a file, and those that only real Postfix knows."""
import json
import re
import shlex

import pytest

from harness import mail
from harness.chaffd import chaffctl
from harness.dovecot import hook_settings
from harness.system import wait_for

ANN, BOB, INFO, TEAM = (f"{name}@example.test" for name in ("ann", "bob", "info", "team"))
HOST = {"name": "mx.garden.example", "addr": "198.51.100.7"}


@pytest.fixture
def site(make_chaffd, make_dovecot, make_postfix):
    site = make_chaffd(hook_settings()).train()
    site.dovecot = make_dovecot(site)
    site.postfix = make_postfix(site.milter, {
        "virtual_alias_maps": f"inline:{{ {INFO}={ANN}, {{ {TEAM} = {ANN} {BOB} }} }}",
    }, lmtp=site.dovecot.lmtp)
    return site


def history(site, *options):
    return json.loads(site.ctl("--json", "history", *options).stdout)


def wait_in(site, user, folder, count=1):
    with site.dovecot.login(user) as box:
        wait_for(lambda: box.count(folder) == count, f"mail in {folder} of {user}")


def follow_advice(site, text):
    for line in re.findall(r"^  ((?:chaffctl|post).*)", text, re.M):
        program, *arguments = shlex.split(line)
        if program == "chaffctl":
            chaffctl(*arguments)
        else:
            site.postfix.command(program, *arguments)


def users(site):
    return [account["user"] for account in site.control.get("/v1/users").ok()["items"]]


@pytest.mark.parametrize("text", [True, False], ids=["text", "no text"])
def test_mail_to_an_alias_is_its_users_without_a_map(site, text):
    site.reload({"history.text": text})
    site.feedback("spam", mail.newsletter(1), ANN)
    queue_id = site.postfix.send(mail.newsletter(2), INFO, **HOST)
    wait_in(site, ANN, "Junk")

    (scan,), (own,) = history(site), history(site, "--user", ANN)
    assert (own["id"], own["queue_id"], own["verdict"]) == (scan["id"], queue_id, "spam")
    assert scan["verdict"] != "spam" and site.stats()["scanned"] == 1
    assert site.restart().stats()["scanned"] == 1
    for name in (scan["id"], queue_id):
        why = json.loads(site.ctl("--json", "why", name).stdout)
        assert (why["user"], why["then"]["verdict"]) == (ANN, "spam")
    if text:
        follow_advice(site, site.ctl("why", queue_id).stdout)
        assert history(site, "--user", ANN)[0]["label"] == "ham" and users(site) == [ANN]


def test_each_member_of_a_list_has_their_own_verdict(site):
    site.feedback("spam", mail.newsletter(1), BOB)
    queue_id = site.postfix.send(mail.newsletter(2), TEAM, **HOST)
    wait_in(site, ANN, "INBOX")
    wait_in(site, BOB, "Junk")
    why = json.loads(site.ctl("--json", "why", queue_id).stdout)
    assert {row["user"]: row["verdict"] == "spam" for row in why["scan"]["recipients"]} == \
        {ANN: False, BOB: True}
    ann = site.client(site.token("user", ANN))
    assert BOB not in ann.get(f"/v1/history/{why['scan']['id']}").text

    # A delivery that is tried again adds nothing.
    copy = f"X-Chaffd-Id: {why['scan']['id']}\r\n".encode() + mail.newsletter(2)
    for user in (ANN, BOB):
        assert site.check(copy, user, delivery=1)["id"] == why["scan"]["id"]
        assert len(history(site, "--user", user)) == 1


def test_only_the_id_together_with_its_message_leads_to_a_scan(trained):
    scan = trained.check(mail.ham("private"), ANN, mta=1)["id"]
    header = f"X-Chaffd-Id: {scan}\r\n".encode()
    for copy in (header + mail.ham("other"), mail.ham("private")):
        assert trained.check(copy, BOB, delivery=1)["id"] != scan
    assert trained.control.get(f"/v1/history/{scan}", user=BOB).status == 404


def test_another_node_sees_whom_an_alias_led_to(make_chaffd, postgres):
    conninfo = postgres.database()
    first, second = (make_chaffd({"store.postgres": conninfo, "store.node": name}) for name in "ab")
    scan = first.check(mail.ham(1), INFO, mta=1)["id"]
    first.check(f"X-Chaffd-Id: {scan}\r\n".encode() + mail.ham(1), ANN, delivery=1)
    wait_for(lambda: history(second, "--user", ANN), "the other node")
    assert len(history(second)) == 1
    assert second.control.get(f"/v1/history/{scan}").ok()["user"] == ANN


@pytest.mark.parametrize("to, known", [(ANN, [ANN]), (INFO, [])])
def test_held_mail_is_released_into_the_inbox(site, to, known):
    site.reload({"policy.hold": 0.95})
    for user in known:
        site.feedback("ham", mail.ham(1), user)
    text = site.ctl("why", site.postfix.send(mail.spam("held"), to, **HOST)).stdout
    assert text.index("learn ham") < text.index("postsuper")
    follow_advice(site, text)
    wait_in(site, ANN, "INBOX")
    assert users(site) == known


MAP = """\
ann bob@example.test
ann@example.test ann@example.test
bob@example.test bob@example.test
carol carol@example.test
info ann@example.test
sales@example.test bob@example.test
bob+vip@example.test carol@example.test
"front desk"@example.test ann@example.test,
  carol@example.test
mary-jane@example.test mary-jane@example.test
mary-ann@example.test mary-ann@example.test
rest@example.test rest@example.test
@old.test @example.test
@example.test rest@example.test
"""


def test_a_map_leads_where_postfix_delivers(make_chaffd, make_postfix, folder):
    (folder / "virtual").write_text(MAP)
    daemon = make_chaffd({"users.aliases": folder / "virtual", "users.delimiters": "+-",
                          "users.default_domain": "example.test"})
    postfix = make_postfix(daemon.milter, {
        "virtual_alias_maps": f"texthash:{folder}/virtual", "virtual_alias_domains": "old.test",
        "myorigin": "example.test", "recipient_delimiter": "+-"})
    for to in ["ann@example.test", "ann-shop@example.test", '<"Info"@example.test>',
               "info+x@example.test", "sales+vip@example.test", "sales+x@example.test",
               '<"front desk"@example.test>', "mary-jane@example.test", "mary-ann@example.test",
               "info@old.test", "nobody@example.test"]:
        (scan,) = history(daemon, "--queue-id", postfix.send(mail.ham(to), to))
        ours = sorted(recipient["user"] for recipient in scan["recipients"])
        theirs = (mail.parse(copy)["Delivered-To"] for copy in postfix.receive(len(ours)))
        assert ours == sorted(re.sub(r"(\+x|\+vip|-shop)@", "@", name) for name in theirs), to


def test_a_catch_all_takes_nobodys_reports(make_chaffd, folder):
    (folder / "virtual").write_text("a.smith@example.test ann\n@example.test bob\n")
    daemon = make_chaffd({"users.aliases": folder / "virtual", "users.delimiters": "-",
                          "users.default_domain": "example.test"})
    for login in ("ann", "a.smith", "mary-jane", "mary-ann"):
        daemon.feedback("spam", mail.spam(1), login)
    assert sorted(users(daemon)) == [ANN, "mary-ann@example.test", "mary-jane@example.test"]


def test_the_definition_of_a_map_is_refused(chaffd, folder):
    (folder / "aliases.cf").write_text("password = sesame\nquery = SELECT goto FROM alias\n")
    for value in (folder / "aliases.cf", f"mysql:{folder}/aliases.cf"):
        line = chaffd.reload({"users.aliases": value})
        assert "result=refused" in line and "virtual(5)" in line and "sesame" not in line
