"""What the reports say, through the API."""
import pytest

from harness import mail

ANN, BOB = "ann@example.test", "bob@example.test"


@pytest.fixture(scope="module")
def trained(personal):
    return personal


def client_of(daemon, user):
    return daemon.client(daemon.token(user=user))


def pages(client, path, **query):
    cursor = None
    while True:
        page = client.get(path, cursor=cursor, **query).ok()
        yield page["items"]
        cursor = page["next"]
        if cursor is None:
            return


def test_stats_count_traffic_and_the_errors_that_stand(chaffd):
    chaffd.train()
    scans = [chaffd.check(message, ANN) for message in
             (mail.spam(1), mail.spam(2), mail.ham(1), mail.ham(2), mail.ham(3))]
    chaffd.check(mail.ham(4), BOB)
    before = chaffd.stats()["period"]
    assert (before["spam"], before["ham"]) == (2, 4)

    for label, scan in [("spam", 0), ("ham", 1), ("spam", 2), ("spam", 3), ("forget", 3)]:
        chaffd.feedback(label, user=ANN, id=scans[scan]["id"])
    stats = chaffd.stats()
    assert [stats["period"][key] - before[key]
            for key in ("reports", "false_positives", "misses")] == [3, 1, 1]
    assert len(stats["days"]) == 30 and sum(stats["distribution"]) == stats["scanned"] == 6
    assert [(each["user"], each["spam"], each["ham"]) for each in stats["feedback_by_user"]] == \
        [(ANN, 2, 1)]

    own = client_of(chaffd, ANN).get("/v1/stats", days=7).ok()
    assert own["period"] == {"days": 7, "complete": True, "ham": 3, "unsure": 0, "spam": 2,
                             "reports": 3, "false_positives": 1, "misses": 1}
    assert own["learned"] == {"spam": 2, "ham": 1} and sum(own["distribution"]) == 5
    assert "warnings" not in own and "feedback_by_user" not in own


def test_a_user_against_everyone_is_named_until_they_are_personal_only(chaffd):
    chaffd.train()
    for seed in range(20):
        chaffd.feedback("ham", mail.spam(f"training {seed}"), BOB)
        chaffd.feedback("spam", mail.ham(f"training {seed}"), BOB)
    assert [(each["code"], each["user"]) for each in chaffd.stats()["warnings"]] == \
        [("contrarian", BOB)]
    chaffd.admin.patch(f"/v1/users/{BOB}", json={"personal_only": True}).ok()
    assert chaffd.stats()["warnings"] == []


def test_history_pages_without_gaps_while_mail_arrives(trained, user):
    ids = [trained.check(mail.ham(number), user)["id"] for number in range(6)]
    seen = []
    for page in pages(client_of(trained, user), "/v1/history", limit=3):
        seen.append([scan["id"] for scan in page])
        trained.check(mail.ham("later"), user)
    assert seen == [ids[:2:-1], ids[2::-1]]


@pytest.mark.parametrize("path", ["/v1/history", "/v1/feedback"])
@pytest.mark.parametrize("query", [{"cursor": "x"}, {"cursor": "1.2.3"}, {"cursor": "-1"},
                                   {"limit": 501}])
def test_a_bad_page_is_refused(trained, path, query):
    assert trained.admin.get(path, **query).status == 400


def test_history_is_searched_by_each_key(trained, user):
    wanted = trained.check(mail.spam(subject="Needle", sender="Tailor <pin@cushion.example>",
                                     headers={"Message-ID": "<needle@x>"}), user, queue_id="4Q1",
                           from_="thread@spool.example")
    trained.check(mail.ham(), user)
    for query in [{"q": "NEEDLE"}, {"sender": "cushion"}, {"verdict": "spam"}, {"queue_id": "4Q1"},
                  {"message_id": "<needle@x>"}, {"message_id": "needle@x"},
                  {"q": "needle tailor "}, {"q": "thread@spool"}]:
        found = trained.admin.get("/v1/history", user=user, **query).ok()["items"]
        assert [scan["id"] for scan in found] == [wanted["id"]], query


def test_an_explanation_adds_up_and_keeps_the_text_whole(trained, user):
    body = "Grüße! Claim your cash prize now, 你好世界 🙂 and the budget review."
    scan = trained.check(mail.message("FREE casino bonus", body), user)
    why = trained.admin.get(f"/v1/history/{scan['id']}").ok()

    assert why["user"] == user and why["then"] == why["now"]
    assert why["now"]["score"] == scan["score"]
    assert "".join(part["text"] for part in why["text"]["body"]).strip() == body
    weights = {part["text"]: part["weight"] for part in why["text"]["body"]}
    assert weights["prize"] > 0 > weights["budget"]
    for side, sign in (("spam", 1), ("ham", -1)):
        strengths = [sign * feature["weight"] for feature in why["features"][side]]
        assert strengths == sorted(strengths, reverse=True) and strengths[-1] > 0


def test_an_explanation_names_the_rule_then_and_now(trained, user):
    message = mail.ham("junked")
    scan = trained.check(message, user)
    entry = trained.feedback("spam", message + b"Regards\r\n", user)["entry"]
    why = trained.admin.post("/v1/explain", message, user=user).ok()
    assert why["scan"]["id"] == scan["id"] and why["then"]["rule"] == "threshold"
    assert (why["now"]["verdict"], why["correction"]) == ("spam", entry)
    assert (why["similar"][0]["entry"], why["similar"][0]["user"]) == (entry, user)

    trained.admin.post("/v1/lists", json={"owner": user, "sender": "pest.example",
                                          "kind": "block"}).ok()
    why = trained.admin.post("/v1/explain", mail.ham(9, sender="a@pest.example"), user=user).ok()
    assert why["scan"] is None and why["then"] is None
    assert why["list"] == {"owner": user, "sender": "pest.example", "kind": "block"}
    assert why["reason"] == f"pest.example is on the block list of {user}."


def test_similar_mail_leaves_out_what_was_taken_back(trained, user):
    def similar():
        why = client_of(trained, user).post("/v1/explain", mail.newsletter(13)).ok()
        return [(each["subject"], each["label"]) for each in why["similar"]]
    trained.feedback("spam", mail.newsletter(11), user)
    trained.feedback("ham", mail.newsletter(11), user)
    assert similar() == [("Garden Club letter 11", "ham")]
    trained.feedback("forget", mail.newsletter(11), user)
    assert similar() == []


def test_nothing_shown_to_a_user_names_another_recipient(trained, user):
    other = "zebedee@example.test"
    headers = {"Cc": other, "X-Envelope-To": other,
               "Received": f"from a.example by b.example for <{other}>; 1 Jan 2026 00:00 +0000"}
    for seed in range(3):  # so that the name weighs enough to be listed
        trained.feedback("spam", mail.message(f"s{seed}", f"b{seed}", to=other, headers=headers))
    scan = trained.check(mail.message("Shared", "Hi", to=other, headers=headers),
                         recipient=[user, other])
    trained.feedback("ham", user=other, id=scan["id"])
    assert "zebedee" in str(trained.admin.get(f"/v1/history/{scan['id']}").ok()["features"])

    for path in ["/v1/history", f"/v1/history/{scan['id']}", "/v1/feedback", "/v1/stats",
                 f"/v1/users/{user}/export"]:
        assert "zebedee" not in str(client_of(trained, user).get(path).ok()), path


def test_held_mail_is_explained_with_its_queue_id(make_chaffd):
    daemon = make_chaffd({"policy.hold": 0.99})
    scan = daemon.check(mail.gtube(), ANN, queue_id="4Xyz")
    why = daemon.admin.get(f"/v1/history/{scan['id']}").ok()
    assert why["held"] and why["scan"]["queue_id"] == "4Xyz" and "GTUBE" in why["reason"]


def test_mail_is_not_shown_as_held_where_another_recipient_let_it_through(make_chaffd):
    daemon = make_chaffd({"policy.hold": 0.99})
    daemon.admin.post("/v1/lists", json={"owner": ANN, "sender": "example.org",
                                         "kind": "block"}).ok()
    scan = daemon.check(mail.message(), recipient=[ANN, BOB])
    why = client_of(daemon, ANN).get(f"/v1/history/{scan['id']}").ok()
    assert (why["scan"]["verdict"], why["scan"]["action"], why["held"]) == ("spam", "accept", False)


def test_without_text_a_scan_is_explained_as_it_was_and_a_file_in_full(make_chaffd):
    daemon = make_chaffd({"history.text": False})
    scan = daemon.check(mail.ham(), ANN)
    by_id = daemon.admin.get(f"/v1/history/{scan['id']}").ok()
    by_file = daemon.admin.post("/v1/explain", mail.ham()).ok()
    assert by_id.keys() == by_file.keys() and by_id["then"] == by_file["then"] == by_file["now"]
    assert by_id["now"] is None and by_id["text"]["body"] == [] != by_file["text"]["body"]


def test_the_ledger_shows_batches_undos_and_what_is_undone(trained, user):
    batch = trained.admin.post("/v1/batches", json={"note": "Two"}).ok()["batch"]
    entries = [trained.feedback("ham", mail.ham(f"ledger {n}", subject=f"Number {n}"), user,
                                batch=batch)["entry"] for n in range(2)]
    undo = trained.admin.post("/v1/undo", batch=batch).ok()["batch"]

    def newest(count):
        listed = [entry for page in pages(trained.admin, "/v1/feedback", limit=3) for entry in page]
        return [(each["entry"], each["kind"], each["undone"], each.get("entries"))
                for each in listed[:count]]
    assert newest(4) == [(undo, "undo", False, 2), (entries[1], "feedback", True, None),
                         (entries[0], "feedback", True, None), (batch, "batch", True, 2)]
    trained.admin.post("/v1/undo", batch=undo).ok()
    assert [undone for _, _, undone, _ in newest(5)] == [False, True, False, False, False]

    own = client_of(trained, user)
    assert [(each["subject"], each["stands"]) for each in own.get("/v1/feedback").ok()["items"]] \
        == [("Number 1", True), ("Number 0", True)]
    assert own.get("/v1/feedback", kind="batch,undo").ok()["items"] == []


def test_top_ranks_the_words_that_split_the_classes(chaffd):
    for subject in ("one", "two", "three", "four"):
        for label, word in (("spam", "jackpot"), ("ham", "agenda")):
            chaffd.feedback(label, f"Subject: {subject}\n\n{word}\n".encode())
    chaffd.feedback("spam", b"Subject: one\n\njackpot\n", ANN)  # a message counts once
    for by, value in (("chi2", 8), ("gain", 1), ("mi", 0.847997)):
        top = chaffd.admin.get("/v1/top", by=by).ok()
        assert top["messages"] == {"spam": 4, "ham": 4}
        ranked = {each.pop("name"): each for each in top["items"]}
        best = pytest.approx(value)
        assert ranked["agenda"] == {"leans": "ham", "spam": 0, "ham": 4, "value": best}
        assert ranked["jackpot"] == {"leans": "spam", "spam": 4, "ham": 0, "value": best}
        assert top["items"][0]["value"] == best and ranked["one"]["value"] == 0


def test_an_export_holds_all_of_a_user_and_no_secret(trained, user):
    token = trained.token(user=user)
    trained.check(mail.message("Kept", "Scanned words"), user)
    trained.feedback("spam", mail.message("Told", "Reported words"), user)
    reply = trained.client(token).get(f"/v1/users/{user}/export")
    export = reply.ok()
    assert export["account"]["spam"] == len(export["tokens"]) == 1 and token not in reply.text
    assert [each["text"].strip() for each in export["history"] + export["feedback"]] == \
        ["Scanned words", "Reported words"]


def test_an_undo_chooses_by_source_and_is_listed_under_its_user(trained, user):
    trained.feedback("ham", mail.ham("imported"), user, source="import")
    for seed in range(2):
        trained.feedback("spam", mail.ham(f"bad {seed}"), user)
    everything = trained.ctl("undo", "--user", user, "--dry-run").stdout
    assert "By source: report 2, import 1." in everything
    said = trained.ctl("undo", "--user", user, "--source", "report").stdout
    assert "By source: report 2.\nLeft alone: import 1.\nUndid 2 entries" in said
    account = trained.admin.get(f"/v1/users/{user}").ok()
    assert (account["spam"], account["ham"]) == (0, 1)

    [undo] = trained.admin.get("/v1/feedback", user=user, kind="undo").ok()["items"]
    assert (undo["user"], undo["sources"]["report"], undo["several_users"]) == (user, 2, False)
    assert client_of(trained, user).post("/v1/undo", batch=undo["entry"]).ok()["entries"] == 0
    trained.admin.post("/v1/undo", batch=undo["entry"]).ok()
    assert trained.admin.get(f"/v1/users/{user}").ok()["spam"] == 2
    trained.admin.delete(f"/v1/users/{user}").ok()
    assert user not in trained.admin.get("/v1/feedback", kind="undo").text


def test_erasing_one_of_several_users_leaves_their_undo_in_force(trained, user):
    other = f"other.{user}"
    batch = trained.admin.post("/v1/batches").ok()["batch"]
    for name in (user, other):
        trained.feedback("spam", mail.ham(name), name, batch=batch)
    trained.admin.post("/v1/undo", batch=batch).ok()
    trained.admin.delete(f"/v1/users/{user}").ok()
    [undo] = trained.admin.get("/v1/feedback", kind="undo", limit=1).ok()["items"]
    assert (undo["user"], undo["several_users"]) == ("", True)
    assert trained.admin.get(f"/v1/users/{other}").ok()["spam"] == 0


def test_an_entry_that_takes_a_label_back_names_its_message(trained, user):
    for label, name in [("spam", "A"), ("spam", "B"), ("forget", "A"), ("ham", "A"),
                        ("forget", "B"), ("forget", "A"), ("ham", "B")]:
        trained.feedback(label, mail.ham(name, subject=name), user)
    for limit in (1, 50):
        listed = [(entry["subject"], entry["label"], entry["current"]) for page in
                  pages(client_of(trained, user), "/v1/feedback", limit=limit) for entry in page]
        assert listed == [("B", "ham", "ham"), ("A", None, None), ("B", None, "ham"),
                          ("A", "ham", None), ("A", None, None), ("B", "spam", "ham"),
                          ("A", "spam", None)]


def test_top_counts_only_what_the_site_has_learned(chaffd):
    chaffd.admin.patch(f"/v1/users/{ANN}", json={"personal_only": True}).ok()
    chaffd.feedback("spam", b"Subject: one\n\nprivate\n", ANN)
    chaffd.feedback("ham", b"Subject: two\n\nagenda\n")
    chaffd.feedback("spam", b"Subject: two\n\nagenda\n", BOB)  # outvoted
    top = chaffd.admin.get("/v1/top").ok()
    assert top["messages"] == {"spam": 0, "ham": 1} and "private" not in str(top)


def test_the_addressee_is_the_first_known_user_in_the_header(trained, user):
    def addressee(**options):
        return trained.admin.post("/v1/explain", mail.ham("new", **options)).ok()["addressee"]
    assert addressee(to=user) is None
    trained.check(mail.ham(), user)
    assert addressee(to=f"far@example.net, Me <{user.upper()}>") == user
    assert addressee(to="list@example.net", headers={"Delivered-To": user}) == user
