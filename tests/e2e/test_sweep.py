"""The second look at delivered mail, and sweeps in a real Dovecot."""
import collections
import json
import os

import pytest

from harness import mail, milter
from harness.dovecot import hook_settings, script_settings
from harness.system import wait_for

ANN, BOB, CAT, DAN = (f"{name}@example.test" for name in ("ann", "bob", "cat", "dan"))
LURE = "payroll portal"


def phish(user, **options):
    """Personalised, and in the words of ordinary mail, so that it gets through."""
    name = user.partition("@")[0]
    body = (f"Hello {name},\n"
            f"Our staff records are moving to the new {LURE} on Thursday afternoon.\n"
            "Please confirm your details there before then, or your salary may be late.\n"
            "It only takes a minute, and your usual office password will work.\n"
            f"https://staff-records.example/confirm?who={name.encode().hex()}\n"
            "Let me know whether anything still looks wrong. Thanks, Human Resources")
    return mail.message(**{"subject": f"Staff records of {name}", "body": body, "to": user,
                           "sender": f"hr.{name}@staff-records.example", **options})


def findings(daemon):
    return json.loads(daemon.ctl("--json", "sweep", "--dry-run").stdout)


def whose(items):
    return sorted(item["user"] for item in items)


def report_campaign(daemon, users=(ANN, BOB)):
    for user in users:
        daemon.feedback("spam", phish(user), user)


class Site:
    def __init__(self, daemon, dovecot):
        self.daemon, self.dovecot = daemon, dovecot

    def deliver(self, message, user):
        """As an MTA with the milter would."""
        added = milter.scan(self.daemon.milter, message, to=user).added
        fields = "".join(f"{name}: {value}\r\n" for name, value in added.items())
        self.dovecot.deliver(fields.encode() + message, user)

    def ctl(self, *arguments, **options):
        return self.daemon.ctl("sweep", "--dovecot-config", self.dovecot.config, *arguments,
                               **options)

    def sweep(self, *arguments, **options):
        """Its number, and the outcome for each user."""
        result = json.loads(self.ctl("--json", *arguments, **options).stdout)
        return result["sweep"], {item["user"]: item["outcome"] for item in result["items"]}

    def places(self, *users):
        """How often each (user, folder, subject) is there."""
        listing = self.dovecot.dir / "users"
        listing.write_text("".join(f"{user}\n" for user in users))
        lines = self.dovecot.doveadm("-f", "tab", "fetch", "-F", listing,
                                     "user mailbox hdr.subject", "all").stdout.splitlines()[1:]
        return collections.Counter(tuple(line.split("\t")[-3:]) for line in lines)

    def folders(self, user):
        return sorted(folder for _, folder, _ in self.places(user).elements())


@pytest.fixture
def make_site(make_chaffd, make_dovecot):
    def make(settings=None, **dovecot):
        daemon = make_chaffd({**hook_settings(), **(settings or {})}).train()
        return Site(daemon, make_dovecot(daemon, **dovecot))
    return make


@pytest.fixture
def site(make_site):
    return make_site()


def test_two_users_junk_a_campaign_and_a_sweep_takes_the_rest(site, make_postfix):
    daemon, dovecot = site.daemon, site.dovecot
    postfix = make_postfix(daemon.milter, lmtp=dovecot.lmtp)
    users = [f"{first}{last}@example.test" for first in ("al", "bea", "cy", "di", "ed")
             for last in ("ash", "birch", "elm", "fir", "lime", "oak", "pine", "yew")]
    reporters, readers, others = users[:2], users[2:5], users[5:]
    for number, user in enumerate(users):
        postfix.send(phish(user), user)
        if number % 4 == 0:
            postfix.send(mail.ham(number), users[number:number + 4])
    postfix.send(mail.spam(), others[0])
    wait_for(lambda: postfix.log.count("status=sent") == 81, "delivery", timeout=120)
    for user in readers:
        with dovecot.login(user) as box:
            box.read("INBOX", LURE)

    for user in reporters:
        assert findings(daemon) == []
        with dovecot.login(user) as box:
            box.move("INBOX", "Junk", LURE)
    before, learned = site.places(*users), daemon.events("feedback")
    found = findings(daemon)
    assert whose(found) == sorted(readers + others)
    assert len({item["campaign"] for item in found}) == 1
    assert len({item["id"] for item in found}) == 38
    assert daemon.metrics()['chaffd_misfiled_messages{label="spam"}'] == 38
    assert "38 spam in the Inbox" in daemon.ctl("stats").stdout
    assert site.places(*users) == before

    said = site.ctl().stdout
    warning = said.partition("may need a warning")[2]
    assert [user for user in users if user in warning] == readers
    assert "Moved 35 to Junk, and 0 to the Inbox." in said
    after = site.places(*users)
    for folder, change in (("Junk", after - before), ("INBOX", before - after)):
        assert change == {(user, folder, mail.parse(phish(user))["Subject"]): 1 for user in others}
    assert findings(daemon) == []

    number = said.partition("This is sweep ")[2].partition(";")[0]
    assert "Moved 35 of 35 back." in site.ctl("--undo", number).stdout
    assert site.sweep() == (None, {})
    assert site.places(*users) == before
    assert daemon.events("feedback") == learned
    with dovecot.login(others[1]) as box:
        box.count("INBOX")
        assert box.session.search(None, "SEEN")[1] == [b""]


def test_wanted_mail_comes_out_of_junk(site):
    offer = mail.spam("a wanted offer")
    for user in (ANN, BOB, CAT):
        site.deliver(offer, user)
    site.deliver(offer + b"See you soon.\r\n", ANN)
    with site.dovecot.login(ANN) as box:
        box.move("Junk", "INBOX", "See you soon")
    assert (site.sweep()[1], site.folders(ANN)) == ({ANN: "moved"}, ["INBOX", "INBOX"])

    site.daemon.feedback("ham", offer)
    number, outcomes = site.sweep()
    assert (outcomes, site.folders(CAT)) == ({BOB: "moved", CAT: "moved"}, ["INBOX"])
    assert site.sweep("--undo", number)[1] == {BOB: "undone", CAT: "undone"}
    assert site.folders(CAT) == ["Junk"]


def test_what_a_user_has_done_stands(site):
    eve = "eve@example.test"
    for user in (CAT, DAN, eve):
        site.deliver(phish(user), user)
    with site.dovecot.login(eve) as box:
        box.move_all("INBOX", "Archive")
    report_campaign(site.daemon)
    number, outcomes = site.sweep()
    assert outcomes == {CAT: "moved", DAN: "moved", eve: "gone"}

    with site.dovecot.login(CAT) as box:
        box.move_all("Junk", "INBOX")
    site.daemon.feedback("spam", phish(DAN), DAN)
    assert site.sweep()[1] == {}
    assert site.sweep("--undo", number)[1] == {CAT: "labelled", DAN: "labelled"}
    assert [site.folders(user) for user in (CAT, DAN, eve)] == [["INBOX"], ["Junk"], ["Archive"]]


@pytest.mark.parametrize("milter_runs", [True, False])
def test_only_the_scanned_message_moves_whatever_its_ids(make_site, milter_runs):
    site = make_site(extra="" if milter_runs else script_settings(judge="all"))
    deliver = site.deliver if milter_runs else site.dovecot.deliver
    ids = {ANN: "<wanted@example.org>", BOB: None, CAT: '-A ) or all ( "$(id)" \\ * \x1b[2J é',
           DAN: f"<{'x' * 900}@example.org>"}
    for user, message_id in ids.items():
        deliver(mail.ham(subject="Wanted", headers={"Message-ID": message_id}), user)
        deliver(phish(user, headers={"Message-ID": message_id}), user)
    report_campaign(site.daemon, ["one@example.test", "two@example.test"])
    for item in findings(site.daemon):
        with site.dovecot.login(item["user"]) as box:
            box.append("INBOX", mail.ham(1, subject="Wanted", headers={"X-Chaffd-Id": item["id"]}))
            box.session.select("INBOX")
            box.session.uid("MOVE", "2", "INBOX")  # so that the impostor is found first

    assert site.sweep(env={**os.environ, "TZ": "XXX-9"})[1] == dict.fromkeys(ids, "moved")
    assert {(folder, subject == "Wanted") for _, folder, subject in site.places(*ids)} == \
        {("INBOX", True), ("Junk", False)}


def test_a_recipient_is_no_pattern_and_no_option(site):
    odd = ["*@example.test", "ca?@example.test", "-A@example.test"]
    site.dovecot.deliver(phish(CAT), CAT)
    for user in odd:
        site.daemon.check(phish(CAT), user, mta=1)
    report_campaign(site.daemon)
    assert site.sweep()[1] == {user.lower(): "gone" for user in odd}
    assert site.folders(CAT) == ["INBOX"]


@pytest.mark.parametrize("namespace, has, junk", [
    ("", None, "Junk"), ("", "Spam", "Spam"), ("prefix = INBOX.", None, "INBOX.Junk"),
    ('mailbox "Bad post" {\n special_use = \\Junk\n auto = create\n}', "Spam", "Bad post")])
def test_spam_goes_where_delivery_would_put_it(make_site, namespace, has, junk):
    site = make_site(namespace=f"namespace inbox {{\n inbox = yes\n{namespace}\n}}\n")
    site.deliver(phish(CAT), CAT)
    if has:
        with site.dovecot.login(CAT) as box:
            box.create(has)
    report_campaign(site.daemon)
    number, _ = site.sweep()
    site.deliver(mail.gtube(), CAT)
    assert site.folders(CAT) == [junk, junk]
    site.sweep("--undo", number)
    assert site.folders(CAT) == sorted(["INBOX", junk])


def test_aliases_and_bare_logins_are_followed(make_site):
    site = make_site({"users.default_domain": "example.test"}, users={"cat": 65534, DAN: 65534})
    added = milter.scan(site.daemon.milter, phish(CAT), to="info@example.test").added
    for login in ("cat", DAN):
        site.dovecot.deliver(phish(CAT, headers={"X-Chaffd-Id": added["X-Chaffd-Id"]}), login)
    report_campaign(site.daemon)
    assert site.sweep("--user", DAN)[1] == {DAN: "moved"}
    assert site.sweep()[1] == {CAT: "moved", "info@example.test": "gone"}
    assert site.folders("cat") == site.folders(DAN) == ["Junk"]


def test_one_campaign_can_be_swept_alone(site):
    site.deliver(phish(CAT), CAT)
    site.deliver(mail.newsletter(1), DAN)
    report_campaign(site.daemon)
    entry = site.daemon.feedback("spam", mail.newsletter(2), DAN)["entry"]
    assert whose(findings(site.daemon)) == [CAT, DAN]
    assert site.sweep("--campaign", entry)[1] == {DAN: "moved"}
    assert "no mail of campaign" in site.ctl("--campaign", entry, check=False).stderr
    assert site.folders(CAT) == ["INBOX"]


def test_a_failed_move_is_tried_again(site):
    for user in (CAT, DAN):
        site.deliver(phish(user), user)
    report_campaign(site.daemon)
    with site.dovecot.login(CAT) as box:
        box.count("Junk")
    junk = site.dovecot.dir / "home" / CAT / "Maildir/.Junk/tmp"
    junk.chmod(0o500)
    done = site.ctl(check=False)
    assert done.returncode != 0 and "1 message could not be moved" in done.stderr
    assert (site.folders(CAT), site.folders(DAN)) == (["INBOX"], ["Junk"])
    junk.chmod(0o700)
    assert site.sweep()[1] == {CAT: "moved"}


def test_a_large_and_odd_message_is_known_again(site):
    padding = b"\0\xff\f\r\n.\r\nFrom x\r\n" + b"1234567890 " * 60 + b"\r\n"
    site.deliver(phish(CAT) + padding * 3000, CAT)
    for user in (ANN, BOB):
        site.daemon.feedback("spam", phish(user) + padding * 3000, user)
    assert site.sweep()[1] == {CAT: "moved"}


def test_shadow_mode_lists_but_does_not_move(make_site):
    site = make_site({"policy.shadow": True})
    site.deliver(phish(CAT), CAT)
    report_campaign(site.daemon)
    assert whose(findings(site.daemon)) == [CAT]
    assert "shadow mode" in site.ctl(check=False).stderr
    assert site.folders(CAT) == ["INBOX"]


def test_a_sweep_outlasts_a_restart_and_goes_with_its_user(site):
    daemon = site.daemon
    for user in (CAT, DAN):
        site.deliver(phish(user), user)
    report_campaign(daemon)
    number, _ = site.sweep()
    daemon.restart()
    assert [change["kind"] for change in
            daemon.control.get(f"/v1/users/{CAT}/export").ok()["changes"]] == ["sweep"]
    daemon.control.delete(f"/v1/users/{CAT}").ok()
    assert CAT not in site.ctl("--log").stdout
    assert site.sweep("--undo", number)[1] == {DAN: "undone"}


def test_any_node_sweeps_what_another_scanned(make_site, make_chaffd, postgres):
    shared = {"store.postgres": postgres.database()}
    site = make_site({**shared, "store.node": "store"})
    border = make_chaffd({**shared, "store.node": "border"})
    Site(border, site.dovecot).deliver(phish(CAT), CAT)
    report_campaign(border)
    # The store's node has scanned it again at delivery.
    wait_for(lambda: whose(findings(site.daemon)) == [CAT, CAT], "the other node to see it")
    number, _ = site.sweep()
    assert site.folders(CAT) == ["Junk"]
    wait_for(lambda: findings(border) == [], "the first node to hear of the sweep")
    assert Site(border, site.dovecot).sweep("--undo", number)[1] == {CAT: "undone"}


@pytest.fixture(scope="module")
def reported(module_chaffd):
    daemon = module_chaffd().train()
    for user in (CAT, DAN):
        daemon.check(phish(user), user, mta=1)
    report_campaign(daemon)
    return daemon


def test_the_metric_follows_by_itself_and_users_see_only_their_own(reported):
    wait_for(lambda: reported.metrics()['chaffd_misfiled_messages{label="spam"}'] == 2, "a look")
    cat = reported.client(reported.token("user", CAT))
    reply = cat.get("/v1/sweep")
    assert whose(reply.ok()["items"]) == [CAT]
    assert not any(user in reply.text for user in (ANN, BOB, DAN))
    assert cat.get("/v1/stats").ok()["second_look"]["spam"] == 1
    assert cat.get("/v1/sweep", user=DAN).status == 403

    first = reported.control.get("/v1/sweep", limit=1).ok()
    second = reported.control.get("/v1/sweep", limit=1, cursor=first["next"]).ok()
    assert (whose(first["items"] + second["items"]), second["next"]) == ([CAT, DAN], None)


def test_the_page_shows_campaigns(page, reported):
    assert len(findings(reported)) == 2
    page.as_admin(reported)
    page.click(".warnings a", "See which")
    page.find("h2", "Spam in the Inbox: 2 messages")
    assert page.texts("td a") == ["Staff records of cat", "Staff records of dan"]
    page.as_user(reported, CAT, "#/sweep")
    page.find("h2", "Spam in the Inbox: 1 message")
    assert "records of dan" not in page.text
    assert page.violations() == []
