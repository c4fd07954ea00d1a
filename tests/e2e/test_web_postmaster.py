"""What the postmaster does on the web page."""
import signal

import pytest

from harness import mail

Keys = pytest.importorskip("selenium.webdriver", reason="needs the package python3-selenium").Keys
CONFIRM = "dialog button.danger:not([hidden])"


def counts(daemon, user):
    account = daemon.admin.get(f"/v1/users/{user}").ok()
    return account["spam"], account["ham"]


def test_undo_all_goes_by_what_is_typed_and_spares_imported_mail(page, personal, user):
    personal.feedback("ham", mail.ham("imported"), user, source="import")
    for name in (user, f"other.{user}"):
        for seed in range(2):
            personal.feedback("spam", mail.ham(f"bad {seed}"), name)
    page.as_admin(personal, "#/ledger?since=1d")
    page.click("button", "Undo all")
    page.find("dialog", "WhoseEveryone on the site")
    page.click("dialog button", "Cancel")

    page.type("user", user.upper())
    page.click("button", "Undo all")
    page.find("dialog", f"Whose{user}WhatReports: 2Imported mail: 1WhenLast 24 hours"
                        "This takes back 2 entries")
    page.click("dialog [value=import]")
    page.find("dialog", "takes back 3 entries")
    page.click("dialog [value=import]")
    page.click("dialog [value=report]")
    page.find("dialog", "Tick what to undo")
    assert page.all(CONFIRM) == []
    page.click("dialog [value=report]")
    page.click(CONFIRM)
    page.find("tr", f"Took back 2 entries of {user}Reports: 2{user}")
    assert "other." not in page.text
    assert (counts(personal, user), counts(personal, f"other.{user}")) == ((0, 1), (2, 0))


def test_an_undo_that_is_under_way_offers_no_cancel(page, personal, user):
    personal.feedback("spam", mail.ham("under way"), user)
    page.as_admin(personal, f"#/ledger?user={user}")
    page.click("td button", "Undo")
    page.find(CONFIRM)
    personal.process.send_signal(signal.SIGSTOP)
    try:
        page.click(CONFIRM)
        page.find("dialog", "cannot be stopped")
        assert page.texts("dialog .actions button") == ["Close", "Undo"]
        page.click("dialog button", "Close")
    finally:
        personal.process.send_signal(signal.SIGCONT)
    page.find(".toast", "Took back 1 entry")
    page.find("tr", "undone")


def test_the_postmaster_previews_and_undoes_a_batch_and_the_undo(page, personal, user):
    wanted = mail.ham("batch", subject="Wrongly taught")
    personal.check(wanted, user)
    batch = personal.admin.post("/v1/batches", json={"note": "A careless import"}).ok()["batch"]
    for message in (wanted, mail.ham("batch 2")):
        personal.feedback("spam", message, user, batch=batch)
    page.as_admin(personal, "#/ledger?show=batches")
    page.find("tr", "A careless import2 messages")

    page.click(f"[aria-label='Undo batch {batch}']")
    page.find("dialog", "takes back 2 entries")
    assert page.find("dialog tbody tr", "Wrongly taught").text.endswith("Spam → Not spam")
    assert personal.check(wanted, user, record=0)["verdict"] == "spam"
    page.click(CONFIRM)
    page.find("tr:first-child", f"Took back 2 entries of {user}")
    assert personal.check(wanted, user, record=0)["verdict"] == "ham"

    page.click("tr:first-child [aria-label^='Undo undo']")
    page.click(CONFIRM)
    page.find(f"[aria-label='Undo batch {batch}']")
    assert personal.check(wanted, user, record=0)["verdict"] == "spam"


def test_a_pasted_dropped_or_picked_message_is_explained(page, personal, folder):
    scanned = personal.stats()["scanned"]
    page.as_admin(personal, "#/inspect")
    page.script("document.querySelector('textarea').value = arguments[0]",
                mail.spam("pasted", subject="Pasted").decode())
    page.click("button", "Explain")
    page.find(".result", "Pasted")
    assert page.texts(".reason .badge") == ["Spam"]

    page.script("const dataTransfer = new DataTransfer();"
                "dataTransfer.items.add(new File([arguments[0]], 'a.eml'));"
                "document.querySelector('.drop').dispatchEvent("
                "new DragEvent('drop', { dataTransfer, cancelable: true }))",
                mail.ham("dropped", subject="Dropped").decode())
    page.find(".result", "Dropped")

    (folder / "latin.eml").write_bytes(b"Content-Type: text/plain; charset=latin1\n\nCaf\xe9\n")
    page.find("[type=file]").send_keys(str(folder / "latin.eml"))
    page.find(".letter", "Café")
    assert personal.stats()["scanned"] == scanned


def paste(page, text):
    page.script("document.querySelector('textarea').value = arguments[0]", text)
    page.click("button", "Explain")
    page.settle()


@pytest.mark.parametrize("charset, words", [
    ("iso-8859-1", "Grüße aus Köln"), ("koi8-r", "Привет из Москвы"), ("shift_jis", "東京の天気"),
    ("iso-2022-jp", "東京の天気")])
def test_pasted_mail_is_read_as_it_was_sent(page, personal, user, charset, words):
    text = ("Subject: In two charsets\nContent-Type: multipart/mixed; boundary=b\n\n"
            f"--b\nContent-Type: text/plain;\n charset=\"{charset}\"\n\n{words}\n-- \n{words}\n"
            "--b\nContent-Type: text/plain; charset=latin1\n"
            "Content-Transfer-Encoding: quoted-printable\n\nCaf=E9\n--b--\n")
    scan = personal.check(text.encode(charset), user)
    page.as_admin(personal, "#/inspect")
    paste(page, text)
    assert " ".join(page.texts(".letter .body p")[0].split()) == f"{words} -- {words} Café"
    # Browsers cannot write a charset that shifts, so that text is right, but not the same bytes.
    assert (scan["id"] in page.text) == (charset != "iso-2022-jp")


def test_pasted_mail_is_judged_for_its_recipient(page, personal, user):
    personal.admin.post("/v1/lists", owner=user, sender="pest.example", kind="block").ok()
    page.as_admin(personal, "#/inspect")
    paste(page, mail.ham(sender="a@pest.example", to=f"Someone <{user}>").decode())
    page.find(".judged", f"Judged for {user}")
    page.find(".reason", f"pest.example is on {user}’s block list")
    page.click("button", "Judge it for the site")
    page.find(".reason", "would take it for wanted mail")


def test_a_long_text_is_shaded_a_piece_at_a_time(page, personal):
    page.as_admin(personal, "#/inspect")
    paste(page, mail.message("Long", "your cash prize\n" * 8000).decode())
    first = len(page.all(".letter mark"))
    page.click("button", "Show more of the text")
    assert 500 < first < len(page.all(".letter mark")) <= 3000


def test_lists_confirm_ask_and_are_searched(page, chaffd):
    def add(kind, sender):
        page.click(f"[name=kind] [value={kind}]")
        page.type("sender", sender + Keys.ENTER)

    def listed():
        return [(each["kind"], each["sender"])
                for each in chaffd.admin.get("/v1/lists").ok()["items"]]
    page.as_admin(chaffd, "#/lists")
    add("block", "bücher.example")
    page.find(".outcome", "xn--bcher-kva.example is now on the site’s block list")
    for kind, sender, question in [("block", "com", "every sender whose address ends in .com"),
                                   ("allow", "co.uk", "allows every sender"),
                                   ("allow", "*@BÜCHER.example", "is on the site’s block list")]:
        add(kind, sender)
        page.find("dialog", question)
        page.click("dialog button", "Cancel")
        page.settle()
    assert listed() == [("block", "xn--bcher-kva.example")]

    add("allow", "bücher.example")
    page.click(CONFIRM)
    page.find(".outcome", "allow list. No recent mail from xn--bcher-kva.example was found")
    add("block", ".xyz")
    page.click(CONFIRM)
    page.find("td", "xyz")
    assert listed() == [("allow", "xn--bcher-kva.example"), ("block", "xyz")]

    for text, rules in [("XY ", ["Block"]), ("bücher.example", ["Allow"]), ("nothing", [])]:
        page.search("q", text)
        assert page.texts("td .badge") == rules


def test_the_model_and_its_features_count_only_what_the_site_learned(page, personal, user):
    personal.feedback("spam", mail.newsletter(), user)
    assert personal.stats()["learned"]["spam"] > personal.stats()["model"]["spam"] == 20
    ham = personal.stats()["model"]["ham"]
    page.as_admin(personal)
    page.find(".card", f"Learned20 spam, {ham} not spam")
    page.go("#/features")
    page.find("thead", f"Of 20 spamOf {ham} wanted")


def test_mail_that_was_spam_for_one_recipient_is_found_as_spam(page, personal, user):
    personal.admin.post("/v1/lists", owner=user, sender="split.example", kind="block").ok()
    scan = personal.check(mail.ham(sender="a@split.example"), recipient=[user, f"other.{user}"])
    assert scan["verdict"] == "ham"
    page.as_admin(personal, "#/mail?verdict=spam")
    page.find(".scan", "to 2 recipientsspam for 1")


def test_the_overview_draws_the_traffic(page, personal):
    personal.check(mail.spam("drawn"))
    personal.check(mail.ham("drawn"))
    personal.feedback("ham", mail.spam("drawn"), "corrector@example.test")
    today = personal.stats()["days"][-1]
    page.as_admin(personal)
    page.find("svg line.threshold")
    assert len(page.all("svg[role=img]")) == 3
    assert page.all("svg title", f"Not spam: {today['ham']}\nUnsure: {today['unsure']}\n"
                                 f"Spam: {today['spam']}")
    heights = page.script("return ['ham', 'spam'].map(name => [...document.querySelector("
                          "'svg').querySelectorAll('rect.' + name)].pop().height.baseVal.value)")
    assert heights[0] / heights[1] == pytest.approx(today["ham"] / today["spam"], rel=0.001)

    page.go("#/overview?days=14")
    assert page.texts("[name=days] :checked") == ["Last 14 days"]
    page.find(".tile", "in 14 days")


def test_the_postmaster_limits_and_erases_a_user(page, personal, user):
    personal.feedback("spam", mail.spam("erased"), user)
    page.as_admin(personal, "#/users")
    page.click("td a", user)
    page.find(".card", "Trust100%")
    page.click("[name=personal_only]")
    page.find(".card", "Trust0%")
    page.find(".toast", "no longer teach")
    assert personal.admin.get(f"/v1/users/{user}").ok()["personal_only"]

    page.click("button", "Erase…")
    page.type("typed", "someone else" + Keys.ENTER)
    page.find("dialog .refusal", "not the same")
    page.type("typed", user + Keys.ENTER)
    page.find("h1", "Users")
    assert personal.admin.get("/v1/feedback", user=user).ok()["items"] == []
