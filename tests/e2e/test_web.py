"""The web page, in headless Chromium against the real daemon."""
import json
import re
from email.message import EmailMessage
from urllib.parse import quote

import pytest

pytest.importorskip("selenium", reason="needs the package python3-selenium")

from selenium.webdriver import ActionChains, Keys  # noqa: E402

from harness import mail  # noqa: E402
from harness.browser import DESKTOP, PHONE, Browser  # noqa: E402
from harness.system import open_folder, wait_for  # noqa: E402

ADMIN_PLACES = ["overview", "mail", "ledger", "users", "lists", "features", "inspect"]


@pytest.fixture(scope="module")
def browser():
    with open_folder() as folder:
        chromium = Browser(folder)
        try:
            yield chromium.start()
        finally:
            chromium.stop()


@pytest.fixture
def page(browser):
    """The browser. A script error or a breach of the page's policy fails the test."""
    yield browser
    browser.resize(DESKTOP)
    assert browser.complaints() == []


@pytest.fixture(scope="module")
def trained(module_chaffd):
    """Reports stay personal, so that one test's wrong labels cannot sway another's verdicts."""
    return module_chaffd({"learning.daily_cap": 0}).train()


@pytest.fixture
def user(request):
    """A mailbox of this test's own."""
    return request.node.name[5:45].strip("_") + "@example.test"


def as_user(page, daemon, user, place=None):
    page.sign_in(daemon, daemon.token(user=user), place)


def as_admin(page, daemon, place=None):
    page.sign_in(daemon, daemon.admin_token, place)


def verdict(daemon, message, user):
    return daemon.check(message, user, record=0)["verdict"]


def test_signing_in_and_out_by_keyboard(page, trained, user):
    token = trained.token(user=user)
    page.driver.get(trained.url)
    page.find(".sign-in")
    ActionChains(page.driver).send_keys("wrong", Keys.ENTER).perform()
    page.find(".refusal", "unknown, expired or revoked")
    page.type("secret", trained.token("scan") + Keys.ENTER)
    page.find(".refusal", "for a mail server")
    page.type("secret", f" {token} " + Keys.ENTER)
    page.find(".who", user)
    page.find(".empty", "No mail yet")

    page.driver.refresh()
    page.find(".who", user)
    assert page.script("return [document.cookie, localStorage.length]") == ["", 0]
    page.find("#sign-out").send_keys(Keys.ENTER)
    page.find(".sign-in")
    assert page.script("return sessionStorage.length") == 0
    assert token not in trained.log


def test_a_link_signs_in_until_it_is_revoked(page, trained, user):
    as_admin(page, trained, f"#/users/{user}")
    page.click("button", "Make a sign-in link")
    link = page.find("[name=link]").get_attribute("value")
    page.driver.get("about:blank")
    page.driver.get(link)
    page.find(".who", user)
    assert "token" not in page.driver.current_url

    [token] = [each for each in trained.admin.get("/v1/tokens").ok()["items"]
               if each["user"] == user]
    trained.admin.delete(f"/v1/tokens/{token['id']}").ok()
    page.click("nav a", "Reports")
    page.find(".sign-in .notice", "expired or was revoked")


def test_one_click_corrects_a_verdict_and_another_takes_it_back(page, trained, user):
    assert trained.check(mail.ham("unwanted"), user)["verdict"] == "ham"
    as_user(page, trained, user)

    page.click(".scan button[value=spam]")
    page.find(".scan .badge", "Spam")
    moved = page.find(".moved", "Marked as spam").text.replace("−", "-")
    before, after = map(float, re.findall(r"[-+]\d+\.\d+", moved))
    assert before < after
    assert verdict(trained, mail.ham("unwanted"), user) == "spam"

    page.click(".moved button", "Take back")
    page.find(".scan .badge", "Ham")
    assert page.all("[aria-pressed=true]") == []
    assert verdict(trained, mail.ham("unwanted"), user) == "ham"


def test_search_and_paging(page, trained, user):
    for number in range(51):
        trained.check(mail.ham(number, subject=f"Minutes of meeting {number}"), user)
    trained.check(mail.spam(subject="C++ & more 100%"), user)
    as_user(page, trained, user)
    assert len(page.all(".scan")) == 50
    page.click("button", "Show more")
    page.settle()
    assert len(set(page.texts(".scan .subject"))) == len(page.all(".scan")) == 52

    page.type("q", "c++ & more 100%" + Keys.ENTER)
    page.settle()
    assert page.texts(".scan .subject") == ["C++ & more 100%"]
    page.click(".scan a")
    page.find("h1", "C++")
    page.driver.back()
    page.find(".scan")
    assert page.texts(".scan .subject") == ["C++ & more 100%"]
    page.click("[name=verdict] [value=ham]")
    page.find(".empty", "No mail matches")


def test_an_explanation_shades_the_words_and_shows_the_shares(page, trained, user):
    trained.feedback("spam", mail.spam("reported", subject="An earlier offer"), user)
    message = mail.spam("explained", subject="A later offer")
    scan = trained.check(message, user)
    as_user(page, trained, user)
    page.click(".scan a", "A later offer")

    page.find(".reason", "reaches the threshold")
    assert page.texts(".letter .body")[0].split() == mail.parse(message).get_payload().split()
    assert len(page.all(".letter mark.spam")) > len(page.all(".letter mark.ham"))
    assert [share.replace("−", "-") for share in page.texts(".shares li")[:2]] == \
        [f"Bayes{scan['bayes']:+.2f}", f"Perceptron{scan['perceptron']:+.2f}"]
    assert page.texts(".similar .subject") == ["An earlier offer"]

    page.click(".correct button[value=ham]")
    page.find(".reason", "reported as ham")
    assert page.texts(".moment .badge") == ["Spam", "Ham"]


def test_a_user_edits_their_threshold_and_lists_and_exports(page, trained, user):
    as_user(page, trained, user, "#/settings")
    page.type("percent", "97.5" + Keys.ENTER)
    page.find(".toast", "97.5%")
    assert trained.check(mail.ham(), user)["threshold"] == 0.975
    page.click("button", "Use the site’s")
    page.find(".hint", "the site’s threshold")

    page.type("sender", "not a sender" + Keys.ENTER)
    page.find(".refusal:not(:empty)")
    page.type("sender", "pest@example.com" + Keys.ENTER)
    page.find("td", "pest@example.com")
    assert verdict(trained, mail.ham(sender="pest@example.com"), user) == "spam"

    page.click("button", "Export")
    export = page.folder / "chaffd-export.json"
    wait_for(lambda: export.exists() and export.stat().st_size > 0, "the export")
    assert json.loads(export.read_text())["lists"][0]["sender"] == "pest@example.com"

    page.click("button", "Remove")
    page.find(".empty", "No senders")
    assert verdict(trained, mail.ham(sender="pest@example.com"), user) == "ham"


def test_the_postmaster_previews_and_undoes_a_batch_and_the_undo(page, trained, user):
    wanted = mail.ham("batch", subject="Wrongly taught")
    trained.check(wanted, user)
    batch = trained.admin.post("/v1/batches", json={"note": "A careless import"}).ok()["batch"]
    for message in (wanted, mail.ham("batch 2")):
        trained.feedback("spam", message, user, batch=batch)
    as_admin(page, trained, "#/ledger?show=batches")
    page.find("tr", "A careless import2 messages")

    page.click(f"[aria-label='Undo batch {batch}']")
    page.find("dialog", "takes back 2 entries")
    assert page.find("dialog tbody tr", "Wrongly taught").text.split()[-3:] == ["Spam", "→", "Ham"]
    assert verdict(trained, wanted, user) == "spam"
    page.click("dialog button.danger")
    page.find("tr", "undone")
    assert verdict(trained, wanted, user) == "ham"

    page.click("[aria-label^='Undo undo']")
    page.click("dialog button.danger")
    page.find(f"[aria-label='Undo batch {batch}']")
    assert verdict(trained, wanted, user) == "spam"


def scripted_message():
    def script(place):
        return f"<img src=/{place} onerror=window.ran=1><script>window.ran=1</script>"
    message = EmailMessage()
    message["Subject"] = script("subject")
    message["From"] = f'"{script("name")}" <"<svg/onload=window.ran=1>"@example.net>'
    message.set_content(f'<p>{script("body").replace("<", "&lt;")}</p>{script("live")}'
                        '<a href="javascript:window.ran=1">Click</a>', subtype="html")
    message.add_attachment(b"x", "application", "pdf", filename=script("file"))
    return message.as_bytes(policy=message.policy.clone(max_line_length=998)), script


def test_script_in_mail_stays_inert_wherever_it_is_shown(page, trained, user):
    message, script = scripted_message()
    scan = trained.check(message, user, queue_id="<b>1</b>")
    entry = trained.feedback("spam", message, user)["entry"]

    def assert_inert(*places):
        for place in places:
            assert script(place) in page.text
        assert page.all("main img, main script, main iframe, main [onerror], main [onload]") == []
        assert page.all("main a:not([href^='#/'])") == []
        assert page.script("return window.ran") is None

    for token in (trained.token(user=user), trained.admin_token):
        page.sign_in(trained, token, "#/mail")
        assert_inert("subject")
        assert "onload=window.ran=1" in page.text
        page.go(f"#/mail/{scan['id']}")
        assert_inert("subject", "name", "body", "file")
        assert "javascript:window.ran=1" in page.text
        page.go("#/ledger")
        page.click(f"[aria-label='Undo entry {entry}']")
        page.find("dialog button.danger")
        assert_inert("subject")
        page.go("#/mail?q=" + quote(script("query")))
        assert_inert()
    asked = page.script("return performance.getEntriesByType('resource').map(each => each.name)")
    assert [url for url in asked if not re.fullmatch(
        re.escape(trained.url) + r"/(v1/.*|\w+\.(js|css|svg))", url)] == []


def test_the_policy_stops_markup_that_got_past_the_code(page, trained):
    as_admin(page, trained)
    outcome = page.script("try { document.body.innerHTML = '<b>x</b>'; } catch (error) "
                          "{ return error.name; }")
    assert outcome == "TypeError"
    assert any("TrustedHTML" in line for line in page.complaints())


def test_one_user_cannot_see_anothers_mail(page, trained, user):
    other = "secretive@example.test"
    private = mail.ham("private", subject="Biopsy results")
    hers = trained.check(private, other)
    trained.feedback("ham", private, other)
    both = mail.ham("private", subject="For both", to=f"{user}, {other}")
    shared = trained.check(both + b"One more line.\r\n", recipient=[user, other])
    as_user(page, trained, user)

    assert page.texts(".scan .subject") == ["For both"]
    for place, shows in [("#/mail", "For both"), (f"#/mail/{shared['id']}", "Nothing like it"),
                         ("#/mail?q=Biopsy", "No mail matches"), ("#/ledger", "Nothing here"),
                         (f"#/mail/{hers['id']}", "no scan has this id"),
                         (f"#/mail/{hers['id']}?user={other}", "That did not work"),
                         (f"#/mail?user={other}", "That did not work"),
                         (f"#/ledger?user={other}", "That did not work"),
                         ("#/users", "no such page"), ("#/features", "no such page")]:
        page.go(place)
        assert shows in page.text, place
        assert "Biopsy" not in page.text and "secretive" not in page.text, place


def test_the_overview_draws_the_traffic(page, trained):
    trained.check(mail.spam("drawn"))
    trained.check(mail.ham("drawn"))
    trained.feedback("ham", mail.spam("drawn"), "corrector@example.test")
    today = trained.stats()["days"][-1]
    as_admin(page, trained)
    page.find("svg line.threshold")
    assert len(page.all("svg[role=img]")) == 3
    assert page.all("svg title", f"Ham: {today['ham']}\nUnsure: {today['unsure']}\n"
                                 f"Spam: {today['spam']}")
    heights = page.script("return ['ham', 'spam'].map(name => [...document.querySelector("
                          "'svg').querySelectorAll('rect.' + name)].pop().height.baseVal.value)")
    assert heights[0] / heights[1] == pytest.approx(today["ham"] / today["spam"], rel=0.001)


def test_a_pasted_dropped_or_picked_message_is_explained(page, trained, folder):
    scanned = trained.stats()["scanned"]
    as_admin(page, trained, "#/inspect")
    page.script("document.querySelector('textarea').value = arguments[0]",
                mail.spam("pasted", subject="Pasted").decode())
    page.click("button", "Explain")
    page.find(".result", "Pasted")
    assert page.texts(".moment .badge") == ["Spam"]

    page.script("const dataTransfer = new DataTransfer();"
                "dataTransfer.items.add(new File([arguments[0]], 'a.eml'));"
                "document.querySelector('.drop').dispatchEvent("
                "new DragEvent('drop', { dataTransfer, cancelable: true }))",
                mail.ham("dropped", subject="Dropped").decode())
    page.find(".result", "Dropped")

    (folder / "latin.eml").write_bytes(b"Content-Type: text/plain; charset=latin1\n\nCaf\xe9\n")
    page.find("[type=file]").send_keys(str(folder / "latin.eml"))
    page.find(".letter", "Café")
    assert trained.stats()["scanned"] == scanned


def test_the_postmaster_limits_and_erases_a_user(page, trained, user):
    trained.feedback("spam", mail.spam("erased"), user)
    as_admin(page, trained, "#/users")
    page.click("td a", user)
    page.click("[name=personal_only]")
    page.find(".toast", "no longer teach")
    assert trained.admin.get(f"/v1/users/{user}").ok()["personal_only"]

    page.click("button", "Erase…")
    page.type("typed", "someone else" + Keys.ENTER)
    page.find("dialog .refusal", "not the same")
    page.type("typed", user + Keys.ENTER)
    page.find("h1", "Users")
    assert trained.admin.get("/v1/feedback", user=user).ok()["items"] == []


def test_every_view_fits_a_phone_and_names_its_controls(page, trained, user):
    scan = trained.check(mail.spam(subject="W" * 300, body="x" * 2000), user)
    page.resize(PHONE)
    as_admin(page, trained)
    for place in [*ADMIN_PLACES, f"mail/{scan['id']}", f"users/{user}"]:
        page.go(f"#/{place}")
        assert page.all(".problem") == [], place
        assert page.script("return document.documentElement.scrollWidth") <= PHONE[0], place
        assert page.script("return [...document.querySelectorAll('input, select, textarea')]"
                           ".filter(each => !each.hidden && each.labels.length === 0)") == [], place


def test_the_colours_follow_the_system(page, trained):
    as_admin(page, trained)

    def brightness(scheme):
        page.prefer(scheme)
        colour = page.script("return getComputedStyle(document.body).backgroundColor")
        return int(re.findall(r"\d+", colour)[0])
    assert brightness("dark") < 64 and brightness("light") > 192


def test_a_new_site_is_empty_warns_and_survives_an_outage(page, chaffd):
    as_admin(page, chaffd)
    page.find(".warnings", "chaffctl import")
    for place in ADMIN_PLACES[:-1]:
        page.go(f"#/{place}")
        assert page.all(".empty") and not page.all(".problem"), place

    chaffd.stop()
    page.click("nav a", "Mail")
    page.find(".problem", "cannot be reached")
    chaffd.restart({"history.text": False})
    scan = chaffd.check(mail.ham())
    page.click("button", "Try again")
    page.find(".scan")
    page.go(f"#/mail/{scan['id']}")
    page.find(".empty", "No text was kept")
