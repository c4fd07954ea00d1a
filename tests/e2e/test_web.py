"""The web page, in Chromium against the real daemon: signing in, and what keeps it safe."""
import re
from email.message import EmailMessage
from urllib.parse import quote

import pytest

from harness import mail

Keys = pytest.importorskip("selenium.webdriver", reason="needs the package python3-selenium").Keys
ANN = "ann@example.test"


@pytest.fixture(scope="module")
def dovecot(module_dovecot):
    return module_dovecot(passwords={ANN: " pass wörd "})


@pytest.fixture
def site(make_chaffd, dovecot):
    return make_chaffd({"http.imap": dovecot.imap_url})


def test_a_password_signs_in_every_tab_until_one_signs_out(page, site):
    site.check(mail.ham(subject="For Ann"), ANN)
    page.driver.get(site.url)
    page.find("[name=user]:focus")
    page.press(f"{ANN} ", Keys.TAB, "wrong", Keys.ENTER)
    page.find(".refusal", "The address or the password is wrong.")
    page.type("password", " pass wörd " + Keys.ENTER)
    link = page.find(".scan a", "For Ann").get_attribute("href")
    [session] = page.script("return Object.values(localStorage)")
    assert site.client(session).get("/v1/me").ok()["expires"]
    assert page.script("return [document.cookie, sessionStorage.length]") == ["", 0]

    first = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    try:
        page.driver.get(link)
        page.find("h1", "For Ann")
        page.click("#sign-out")
        page.find(".sign-in [name=password]")
    finally:
        page.driver.close()
        page.driver.switch_to.window(first)
    page.find(".sign-in")
    assert site.client(session).get("/v1/me").status == 401
    assert page.script("return localStorage.length") == 0 and "wörd" not in site.log


def test_the_page_says_why_a_password_cannot_be_checked(page, site, dovecot):
    page.driver.get(site.url.replace("127.0.0.1", "chaffd.test"))
    page.find(".sign-in", "open this page by https")
    assert page.all("[name=password]") == []
    assert all("origin was untrustworthy" in line for line in page.complaints())

    site.reload({"http.imap": dovecot.imap_url.replace("imap:", "imaps:")})
    page.driver.get(site.url)
    page.type("user", ANN + Keys.TAB + "x" + Keys.ENTER)
    page.find(".refusal", "The mail server could not check your password")

    site.reload({"http.imap": dovecot.imap_url})
    for _ in range(10):
        site.client().post("/v1/sign-in", json={"user": ANN, "password": "wrong"})
    page.press(Keys.ENTER)
    page.find(".refusal", "Too many wrong passwords. Try again in two minutes.")

    page.click("summary", "Use a token")
    page.type("secret", site.admin_token + Keys.ENTER)
    page.find(".who", "Postmaster")


def test_a_token_or_a_pasted_link_signs_in_one_tab(page, personal, user):
    token = personal.token(user=user)
    page.driver.get(personal.url)
    page.find("[name=secret]:focus")
    assert page.all("[name=password]") == []
    page.press("wrong", Keys.ENTER)
    page.find(".refusal", "is unknown, has expired or was revoked")
    page.type("secret", personal.token("scan") + Keys.ENTER)
    page.find(".refusal", "for a mail server")
    link = personal.admin.post("/v1/links", json={"user": user}).ok()["url"]
    for secret in (f" {token} ", link):
        page.type("secret", secret + Keys.ENTER)
        page.find(".empty", "No mail yet")
        page.driver.refresh()
        page.find(".who", user)
        assert page.script("return [document.cookie, localStorage.length]") == ["", 0]
        page.click("#sign-out")
        page.find(".sign-in")
        assert page.script("return sessionStorage.length") == 0
    assert token not in personal.log and personal.client(token).get("/v1/me").ok()


def test_a_page_that_is_left_open_signs_out_when_its_token_expires(page, personal, user):
    page.driver.get(personal.url)
    link = personal.admin.post("/v1/links", json={"user": user, "ttl": "4s"}).ok()["url"]
    page.go(link[link.index("#"):])
    page.find(".who", user)
    page.find(".sign-in .notice", "has expired")


def test_a_link_signs_in_until_it_is_revoked(page, personal, user):
    page.as_admin(personal, f"#/users/{user}")
    page.click("button", "Make a sign-in link")
    link = page.find("[name=link]").get_attribute("value")
    page.driver.get("about:blank")
    page.driver.get(link)
    page.find(".who", user)
    assert "token" not in page.driver.current_url

    [token] = [each for each in personal.admin.get("/v1/tokens").ok()["items"]
               if each["user"] == user]
    personal.admin.delete(f"/v1/tokens/{token['id']}").ok()
    page.click("nav a", "Reports")
    page.find(".sign-in .notice", "expired or was revoked")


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


def test_script_in_mail_stays_inert_wherever_it_is_shown(page, personal, user):
    message, script = scripted_message()
    scan = personal.check(message, user, queue_id="<b>1</b>")
    entry = personal.feedback("spam", message, user)["entry"]

    def assert_inert(*places):
        for place in places:
            assert script(place) in page.text
        assert page.all("main img, main script, main iframe, main [onerror], main [onload]") == []
        assert page.all("main a:not([href^='#/'])") == []
        assert page.script("return window.ran") is None

    for token in (personal.token(user=user), personal.admin_token):
        page.sign_in(personal, token, "#/mail")
        assert_inert("subject", "name")
        assert "onload=window.ran=1" in page.text
        page.go(f"#/mail/{scan['id']}")
        assert_inert("subject", "name", "body", "file")
        assert "javascript:window.ran=1" in page.text
        page.go("#/ledger")
        page.click(f"[aria-label='Undo entry {entry}']")
        page.find("dialog button.danger:not([hidden])")
        assert_inert("subject")
        page.go("#/mail?q=" + quote(script("query")))
        assert_inert()
    asked = page.script("return performance.getEntriesByType('resource').map(each => each.name)")
    assert [url for url in asked if not re.fullmatch(
        re.escape(personal.url) + r"/(v1/.*|\w+\.(js|css|svg))", url)] == []


def test_the_policy_stops_markup_that_got_past_the_code(page, personal):
    page.as_admin(personal)
    outcome = page.script("try { document.body.innerHTML = '<b>x</b>'; } catch (error) "
                          "{ return error.name; }")
    assert outcome == "TypeError"
    assert any("TrustedHTML" in line for line in page.complaints())


def test_one_user_cannot_see_anothers_mail(page, personal, user):
    other = "secretive@example.test"
    private = mail.ham("private", subject="Biopsy results")
    hers = personal.check(private, other)
    personal.feedback("ham", private, other)
    both = mail.ham("private", subject="For both", to=f"{user}, {other}")
    shared = personal.check(both + b"One more line.\r\n", recipient=[user, other])
    page.as_user(personal, user)

    assert page.texts(".scan .subject") == ["For both"]
    for place, shows in [("#/mail", "For both"), (f"#/mail/{shared['id']}", "Nothing like it"),
                         ("#/mail?q=Biopsy", "No mail matches"), ("#/ledger", "Nothing here"),
                         (f"#/mail/{hers['id']}", "is not in the history"),
                         (f"#/mail/{hers['id']}?user={other}", "belongs to another"),
                         (f"#/mail?user={other}", "belongs to another"),
                         (f"#/ledger?user={other}", "belongs to another"),
                         ("#/users", "no such page"), ("#/features", "no such page")]:
        page.go(place)
        assert shows in page.text, place
        assert "Biopsy" not in page.text and "secretive" not in page.text, place


def test_the_colours_follow_the_system(page, personal):
    page.as_admin(personal)

    def brightness(scheme):
        page.prefer(scheme)
        colour = page.script("return getComputedStyle(document.body).backgroundColor")
        return int(re.findall(r"\d+", colour)[0])
    assert brightness("dark") < 64 and brightness("light") > 192


def test_a_new_site_is_empty_warns_and_survives_an_outage(page, chaffd):
    page.as_admin(chaffd)
    page.find(".warnings", "chaffctl import")
    page.find(".card", "Traffic by verdictMessages a day, in UTC.No mail in this period")
    for place in ["overview", "mail", "ledger", "users", "lists", "features"]:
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
