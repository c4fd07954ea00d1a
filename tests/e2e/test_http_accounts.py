"""Personal and reversible learning, through the API."""
import itertools
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest

from harness import mail
from harness.faults import writes_held_up
from harness.system import wait_for

ANN, BOB = "ann@example.test", "bob@example.test"
ALIASES = f"sales@example.test {ANN}\nteam@example.test {ANN}, {BOB}\n"


@pytest.fixture
def site(make_chaffd, folder):
    (folder / "aliases").write_text(ALIASES)
    site = make_chaffd({"users.default_domain": "example.test", "users.aliases": folder / "aliases",
                        "policy.authserv_id": "mx.example.test"})
    import_messages(site, [(label, make(f"training {n}"), "") for n in range(20)
                           for label, make in [("spam", mail.spam), ("ham", mail.ham)]])
    return site


def post_bulk(site, body):
    batch = site.control.post("/v1/batches", json={"note": "a test"}).ok()["batch"]
    return batch, site.control.post(f"/v1/batches/{batch}/messages", body)


def import_messages(site, items):
    batch, reply = post_bulk(site, b"".join(f"{label} {len(message)} {user}\n".encode() + message
                                            for label, message, user in items))
    return batch, reply.ok()["items"]


def walk(client, path, **query):
    """Every item of a list, page by page."""
    items, cursor = [], None
    while True:
        page = client.get(path, cursor=cursor, **query).ok()
        assert len(page["items"]) <= query.get("limit", 50)
        items += page["items"]
        if (cursor := page["next"]) is None:
            return items


def users(site):
    return [account["user"] for account in walk(site.control, "/v1/users")]


def verdict(site, message, user):
    return site.check(message, user, record=0)["verdict"]


def scores(site):
    return [site.check(message, user, record=0)["score"] for user in (None, ANN, BOB)
            for message in (mail.spam("probe"), mail.ham("probe"), mail.newsletter(9))]


def test_feedback_repeats_relabels_and_is_forgotten(site):
    scan = site.check(mail.newsletter(), ANN)
    first = site.feedback("spam", user=ANN, id=scan["id"])
    assert first["outcome"] == "learned" and first["verdict"] == "spam"
    assert first["after"] > first["before"] == pytest.approx(scan["score"])
    copy = b"Received: by mx\n" + mail.newsletter().replace(b"\r\n", b"\n")
    assert [site.feedback(label, copy, ANN)["outcome"]
            for label in ("spam", "ham", "forget", "forget")] == \
        ["duplicate", "relabelled", "forgotten", "unknown"]


def test_one_person_is_one_user(site):
    site.feedback("spam", mail.newsletter(1), "Ann+Shop@Example.TEST")
    site.feedback("ham", mail.newsletter(1), "bob")
    for name in (ANN, "ANN", "<ann+x@example.test>", "sales@example.test"):
        assert verdict(site, mail.newsletter(2), name) == "spam"
        assert site.control.get(f"/v1/users/{quote(name)}").ok()["user"] == ANN
    assert verdict(site, mail.newsletter(2), BOB) == "ham"

    scan = site.check(mail.newsletter(3), "team@example.test")["id"]
    recipients = site.control.get(f"/v1/history/{scan}").ok()["scan"]["recipients"]
    assert {each["user"]: each["verdict"] for each in recipients} == {ANN: "spam", BOB: "ham"}
    assert site.control.post("/v1/feedback/spam", mail.spam(), user="team").status == 400

    stranger = site.check(mail.newsletter(2), "stranger@example.test")
    assert stranger["score"] == site.check(mail.newsletter(2))["score"]
    assert users(site) == [ANN, BOB]


def test_a_user_sees_nothing_of_another(site):
    ann = site.client(site.token(user=ANN))
    private = mail.newsletter(5, subject="Zanzibar", to=BOB)
    bobs = site.check(private, BOB)["id"]
    entry = site.feedback("spam", private, BOB)["entry"]
    site.control.post("/v1/lists", owner=BOB, sender="zanzibar.example", kind="block").ok()
    shared = site.check(mail.newsletter(6), recipient=[ANN, BOB])["id"]
    ann.post("/v1/feedback/ham", id=shared).ok()

    assert ann.get(f"/v1/history/{bobs}").status == 404
    assert ann.post("/v1/feedback/ham", id=bobs).status == 404
    assert ann.post("/v1/check", mail.ham(), recipient=[ANN, BOB]).status == 403
    assert ann.post("/v1/check", mail.ham(), user="team").status in (400, 403)
    assert ann.get("/v1/lists", owner="@example.test").status == 403
    assert ann.patch(f"/v1/users/{ANN}", json={"personal_only": True}).status == 403
    undone = ann.post("/v1/undo", batch=entry)
    assert undone.status == 404 or undone.ok()["entries"] == 0
    pasted = mail.ham(headers={"X-Chaffd-Id": bobs})
    for reply in [ann.get("/v1/history"), ann.get("/v1/history", q="Zanzibar"),
                  ann.get(f"/v1/history/{shared}"), ann.post("/v1/explain", pasted),
                  ann.get("/v1/feedback"), ann.get("/v1/feedback", batch=entry),
                  ann.get("/v1/stats"), ann.get("/v1/lists"), ann.get("/v1/lists", owner=""),
                  ann.get(f"/v1/users/{ANN}/export"), ann.post("/v1/undo", since="1d", dry_run=1)]:
        shown = json.dumps(reply.ok()).lower()
        assert "bob@" not in shown and "zanzibar" not in shown
    assert ann.post("/v1/explain", private).ok()["scan"] is None
    assert ann.post("/v1/undo", since="1d").ok()["entries"] == 1
    assert site.control.get(f"/v1/users/{BOB}").ok()["spam"] == 1


def test_lists_decide_from_the_narrowest_owner(site):
    def rule(user, **headers):
        message = mail.spam(sender="shop@mail.shop.example", headers=headers)
        return site.check(message, user)["rule"]

    def add(owner, kind, sender="shop.example", **more):
        site.control.post("/v1/lists", json={"owner": owner, "sender": sender, "kind": kind,
                                             **more}).ok()

    add("", "block")
    add("@Example.test", "allow", unauthenticated=True)
    add("Ann", "block", "Shop@mail.shop.example")
    assert [rule(user) for user in ("x@example.com", BOB, ANN)] == ["block", "allow", "block"]
    assert len(walk(site.control, "/v1/lists", owner="@EXAMPLE.test")) == 1
    for owner, sender in [("", "shop.example"), ("@example.test", "shop.example"),
                          (ANN, "shop@mail.shop.example")]:
        site.control.delete("/v1/lists", owner=owner, sender=sender).ok()

    signed = "; dkim=pass header.d=shop.example"
    rule(ANN, **{"Authentication-Results": "mx.example.test" + signed})
    add(ANN, "allow")
    assert rule(ANN) == rule(ANN, **{"Authentication-Results": "elsewhere" + signed}) == "threshold"
    assert rule(ANN, **{"Authentication-Results": "mx.example.test" + signed}) == "allow"
    assert site.control.post("/v1/lists", sender="not a sender", kind="block").status == 400


def test_a_threshold_is_personal_and_lasts(site):
    ann = site.client(site.token(user=ANN))
    probability = site.check(mail.spam(1), ANN)["probability"]
    assert ann.patch("/v1/users/ann", json={"threshold": (1 + probability) / 2}).ok()["threshold"]
    site.restart()
    assert (verdict(site, mail.spam(1), ANN), verdict(site, mail.spam(1), BOB)) == \
        ("unsure", "spam")
    assert ann.patch("/v1/users/ann", json={"threshold": None}).ok()["threshold"] is None
    assert verdict(site, mail.spam(1), ANN) == "spam"


def test_personal_only_keeps_a_user_out_of_the_site_model(site):
    before = site.check(mail.newsletter(9))["score"]
    site.feedback("spam", mail.newsletter(1), ANN)
    assert site.check(mail.newsletter(9))["score"] > before
    assert site.control.patch("/v1/users/ann", json={"personal_only": True}).ok()["personal_only"]
    assert site.check(mail.newsletter(9))["score"] == before
    assert verdict(site, mail.newsletter(9), ANN) == "spam"


def state_bytes(site):
    return b"".join(path.read_bytes() for path in site.state.rglob("*") if path.is_file())


def test_tokens_are_hashed_revocable_and_expire(chaffd):
    made = chaffd.control.post("/v1/tokens", json={"user": "Ann@example.test", "note": "n"}).ok()
    brief = chaffd.control.post("/v1/links", json={"user": ANN, "ttl": "1s"}).ok()
    link = chaffd.control.post("/v1/links", json={"user": BOB}).ok()
    page, _, secret = link["url"].partition("#token=")
    assert page == f"{chaffd.url}/"
    chaffd.restart({"http.public_url": "https://mail.example.test/spam/"})
    assert chaffd.client(secret).get("/v1/me").ok() == \
        {"role": "user", "user": BOB, "expires": link["expires"]}
    assert chaffd.control.post("/v1/links", json={"user": BOB}).ok()["url"].startswith(
        "https://mail.example.test/spam/#token=")

    ann = chaffd.client(made["token"])
    assert ann.get("/v1/me").ok() == {"role": "user", "user": ANN, "expires": None}
    assert made["token"].encode() not in state_bytes(chaffd) + chaffd.control.get("/v1/tokens").body
    chaffd.control.delete(f"/v1/tokens/{made['id']}").ok()
    assert ann.get("/v1/me").status == 401
    wait_for(lambda: chaffd.client(brief["url"].partition("=")[2]).get("/v1/me").status == 401)


def test_an_undo_is_previewed_exact_and_can_be_undone(site):
    site.feedback("ham", mail.ham("kept"), BOB)
    clean = scores(site)
    batch, _ = import_messages(site, [("spam", mail.newsletter(n), ANN) for n in range(3)])
    taught = scores(site)
    scan = site.check(mail.newsletter(4), ANN)

    preview = site.control.post("/v1/undo", batch=batch, dry_run=1).ok()
    assert (preview["entries"], preview["batch"], preview["changed"]) == (3, None, 1)
    [change] = preview["changes"]
    assert change["id"] == scan["id"] and change["now"]["verdict"] == "spam"
    assert change["after"]["verdict"] != "spam" and scores(site) == taught != clean

    undo = site.control.post("/v1/undo", batch=batch).ok()
    assert undo["entries"] == 3 and scores(site) == clean
    assert [(entry["kind"], entry["undone"]) for entry in
            walk(site.control, "/v1/feedback", user=ANN)] == \
        [("undo", False), *[("feedback", True)] * 3]
    site.control.post("/v1/undo", batch=undo["batch"]).ok()
    assert scores(site) == taught
    assert site.control.post("/v1/undo", user=ANN, until="1d").ok()["entries"] == 0
    assert site.control.post("/v1/undo", user=ANN, since="1d").ok()["entries"] == 3
    assert site.control.post("/v1/retrain", force=1).ok()["promoted"]
    assert scores(site.restart()) == pytest.approx(clean)


def test_a_renamed_user_keeps_everything(site):
    token = site.token(user=ANN)
    scan = site.check(mail.newsletter(1), ANN)["id"]
    site.feedback("spam", user=ANN, id=scan)
    site.control.post("/v1/lists", owner=ANN, sender="example.biz", kind="block").ok()
    new = "anne@example.test"
    assert site.control.post("/v1/users/ann/rename", json={"to": "Anne"}).ok()["spam"] == 1
    assert users(site) == [new]
    assert site.feedback("spam", user=new, id=scan)["outcome"] == "duplicate"
    assert site.feedback("forget", mail.newsletter(1), ANN)["outcome"] == "unknown"

    export = site.client(token).get(f"/v1/users/{new}/export").ok()
    assert [entry["sender"] for entry in export["lists"]] == ["example.biz"]
    assert [each["id"] for each in export["history"]] == [scan]
    assert "pruning roses" in export["feedback"][0]["text"]
    assert site.control.post("/v1/users/ann/rename", json={"to": "x"}).status == 404


def test_an_erased_user_leaves_no_trace(site):
    name = "zebediah@example.test"
    clean = scores(site)
    token = site.token(user=name)
    message = mail.newsletter(subject="Quinquereme", to=name)
    site.feedback("spam", user=name, id=site.check(message, name)["id"])
    site.control.post("/v1/lists", owner=name, sender="nineveh.example", kind="block").ok()
    site.control.patch(f"/v1/users/{name}", json={"threshold": 0.7}).ok()
    shared = site.check(mail.ham(), recipient=[name, BOB])["id"]
    site.restart()
    traces = [b"zebediah", b"Quinquereme", b"nineveh"]
    assert all(trace in state_bytes(site) for trace in traces)

    site.check(mail.spam(subject="Quinquereme"), name)
    assert "backups" in site.control.delete(f"/v1/users/{name}").ok()["note"]
    assert not [trace for trace in traces if trace in state_bytes(site)]
    assert site.client(token).get("/v1/me").status == 401
    assert users(site) == [] and scores(site) == clean
    assert site.control.get(f"/v1/history/{shared}", user=BOB).status == 200
    site.restart()
    assert not [trace for trace in traces if trace in state_bytes(site)]


def test_erasing_one_who_left_spares_whoever_gets_their_mail(site, folder):
    for user in ("leaver", BOB):
        site.feedback("spam", mail.spam(user), user)
    (folder / "aliases").write_text(f"leaver@example.test {BOB}\n")
    site.reload()
    assert site.control.delete("/v1/users/Leaver").ok()["erased"] == "leaver@example.test"
    assert site.control.delete("/v1/users/Leaver").status == 404
    assert users(site) == [BOB]


def test_only_an_mta_s_scans_teach_by_silence(site):
    site.reload({"silence.grace": "1s", "rspamd.anonymous_scan": True})
    site.feedback("spam", mail.spam(), ANN)
    mta, ann = site.client(site.token("scan")), site.client(site.token(user=ANN))
    for subject, client, path, options in [
            ("plain", mta, "/v1/check", {"user": ANN}),
            ("user", ann, "/v1/check", {"mta": 1, "delivery": 1}),
            ("anonymous", site.client(), "/checkv2", {"headers": {"Rcpt": ANN}}),
            ("mta", mta, "/v1/check", {"user": ANN, "mta": 1}),
            ("delivery", mta, "/v1/check", {"user": ANN, "delivery": 1}),
            ("rspamd", mta, "/checkv2", {"headers": {"Rcpt": ANN}})]:
        client.post(path, mail.ham(subject, subject=subject), **options).ok()

    def learned():
        return {entry["subject"] for entry in walk(site.control, "/v1/feedback", source="silence")}

    wait_for(lambda: len(learned()) >= 3, timeout=15)
    assert learned() == {"mta", "delivery", "rspamd"}


def test_every_list_pages_without_gaps_or_repeats(chaffd):
    names = [f"user{n}@example.test" for n in range(7)] + ["zoë@example.test", "user1@example.te"]
    for name in names:
        chaffd.feedback("spam", user=name, id=chaffd.check(mail.spam(name), name)["id"])
        chaffd.token(user=name)
        for sender in ("a.example", "b.example"):
            chaffd.control.post("/v1/lists", owner=name, sender=sender, kind="block").ok()
    for path in ("/v1/users", "/v1/lists", "/v1/tokens", "/v1/history", "/v1/feedback"):
        whole = chaffd.control.get(path).ok()
        assert len(whole["items"]) >= len(names) and whole["next"] is None
        for limit in (1, 3, 4):
            assert walk(chaffd.control, path, limit=limit) == whole["items"], path


def test_a_bulk_import_reports_on_each_message(site):
    large = mail.ham("large") + b"filler\r\n" * 100_000
    batch, items = import_messages(site, [
        ("spam", mail.newsletter(), ANN), ("ham", b"", ""), ("ham", large, ""),
        ("ham", mail.ham(), "team"), ("spam", mail.newsletter(), "Ann"), ("ham", b"", "")])
    assert [item.get("outcome", "error") for item in items] == \
        ["learned", "error", "learned", "error", "duplicate", "error"]
    assert len(walk(site.control, "/v1/feedback", batch=batch, source="import")) == 2
    assert site.feedback("ham", large)["outcome"] == "duplicate"


@pytest.mark.parametrize("tail, status, words", [
    (b"spam 100 \nshort", 400, "message 2: the body ends 95 bytes early"),
    (b"forget 1 \nx", 400, "message 2: expected a line"),
    (b"spam -1 \n", 400, "message 2: expected a line"),
    (b"spam 1 a\0b\nx", 400, "message 2: expected a line"),
    (b"spam 1", 400, "message 2: expected a line"),
    (b"x" * 1000, 400, "message 2: expected a line"),
    (b"ham 1 \nx" * 1000, 413, "more than 1000 messages"),
], ids=lambda value: repr(value)[:20])
def test_a_broken_bulk_import_teaches_nothing(trained, tail, status, words):
    before = trained.stats()["learned"]
    _, reply = post_bulk(trained, b"spam 5 \nhello" + tail)
    assert reply.status == status and words in reply.json["error"]
    assert trained.stats()["learned"] == before


def test_a_backup_is_a_sound_database_and_leaves_no_file(trained, folder):
    files = set(trained.state.iterdir())
    (folder / "backup").write_bytes(trained.admin.get("/v1/backup").body)
    assert set(trained.state.iterdir()) == files
    with closing(sqlite3.connect(folder / "backup")) as backup:
        assert backup.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert backup.execute("SELECT count(*) FROM ledger").fetchone()[0] >= 40


def test_one_who_has_left_gets_nothing_of_the_mailbox_that_their_mail_goes_to(make_chaffd):
    left, heir = "left@example.test", "heir@example.test"
    daemon = make_chaffd()
    token = daemon.token(user=left)
    daemon.feedback("ham", mail.message("Before leaving"), left)
    daemon.check(mail.message("For the heir alone"), heir)
    (daemon.dir / "virtual").write_text(f"{left} {heir}\n")
    daemon.reload({"users.aliases": "{dir}/virtual"})

    export = daemon.admin.get(f"/v1/users/{left}/export").text
    assert "Before leaving" in export and "heir" not in export
    assert daemon.client(token).get("/v1/history").status == 401
    daemon.reload({"users.aliases": None})
    assert daemon.client(token).get("/v1/history").status == 200


def test_settings_changed_at_the_same_time_are_both_kept(chaffd):
    path = "/v1/users/ann@example.test"
    ann = chaffd.client(chaffd.token(user="ann@example.test"))
    with ThreadPoolExecutor() as pool, writes_held_up(chaffd):
        changes = [pool.submit(chaffd.admin.patch, path, json={"personal_only": True}),
                   pool.submit(ann.patch, path, json={"threshold": 0.75})]
        wait_for(lambda: chaffd.metrics()['chaffd_jobs_running{lane="revision"}'] == 2)
    assert [change.result().status for change in changes] == [200, 200]
    account = ann.get(path).ok()
    assert (account["personal_only"], account["threshold"]) == (True, 0.75)


def test_an_erasure_is_complete_on_return_while_other_rebuilds_come(chaffd):
    def rebuild_until(done):
        for turn in itertools.takewhile(lambda _: not done(), itertools.count()):
            chaffd.control.patch(f"/v1/users/{BOB}", json={"personal_only": turn % 2 == 0}).ok()

    def erase_some():
        for name in (f"erased{number}@example.test" for number in range(5)):
            chaffd.feedback("spam", mail.spam(name), name)
            chaffd.control.delete(f"/v1/users/{name}").ok()
            for path in chaffd.state.glob("chaffd.db*"):
                assert name.encode() not in path.read_bytes()

    chaffd.train()
    with ThreadPoolExecutor() as pool:
        erasing = pool.submit(erase_some)
        others = [pool.submit(rebuild_until, erasing.done) for _ in range(2)]
    for client in (erasing, *others):
        client.result()


def test_a_users_dry_run_judges_their_own_mail_again(chaffd):
    chaffd.feedback("spam", mail.newsletter(1), ANN)
    for user in (ANN, BOB, BOB):
        chaffd.check(mail.newsletter(2), user)
    own = chaffd.client(chaffd.token(user=ANN)).post("/v1/undo", since="1d", dry_run=1).ok()
    assert (own["rechecked"], own["changed"]) == (1, 1)
    assert chaffd.admin.post("/v1/undo", user=ANN, dry_run=1).ok()["rechecked"] == 3
