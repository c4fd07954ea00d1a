"""The web page by keyboard alone, and each of its screens under axe-core.

With CHAFFD_SCREENSHOTS set to a folder, a picture of each screen is saved there.
"""
import base64
import os
import re
from pathlib import Path

import pytest

from harness import mail

Keys = pytest.importorskip("selenium.webdriver", reason="needs the package python3-selenium").Keys
ANN, BOB, TYPIST = "ann@example.test", "bob@example.test", "typist@example.test"
LOOKS = {"desktop-light": ((1280, 900), "light"), "phone-dark": ((375, 740), "dark")}
if "CHAFFD_SCREENSHOTS" in os.environ:
    LOOKS.update({"desktop-dark": ((1280, 900), "dark"), "phone-light": ((375, 740), "light")})


@pytest.fixture(scope="module")
def site(module_chaffd, module_dovecot):
    """A site with something of every kind to show."""
    dovecot = module_dovecot(passwords={TYPIST: "secret"})
    site = module_chaffd({"http.imap": dovecot.imap_url, "policy.hold": 0.999,
                          "policy.upstream": True}).train()
    batch = site.admin.post("/v1/batches", json={"note": "Ann’s archive"}).ok()["batch"]
    site.feedback("ham", mail.ham("archive"), ANN, source="import", batch=batch)
    site.feedback("ham", mail.spam("mistake"), BOB)
    site.admin.post("/v1/undo", user=BOB).ok()
    site.check(mail.ham(1, sender="Carol <carol@example.org>"), ANN, client="192.0.2.9")
    for owner, sender, kind in [(ANN, "carol@example.org", "allow"), ("", "pest.example", "block"),
                                (ANN, "dave@example.org", "block")]:
        site.admin.post("/v1/lists", owner=owner, sender=sender, kind=kind).ok()
    site.check(mail.spam(2, subject="W" * 300, body="x" * 2000), ANN)
    site.check(mail.ham(3, sender="dave@example.org"), recipient=[ANN, BOB])
    site.check(mail.newsletter(), ANN)
    site.check(mail.newsletter(2), ANN, mta=1)
    site.scan = site.check(mail.spam(4, sender="Carol <carol@example.org>"), ANN, queue_id="4Xk2",
                           client="198.51.100.9", from_="bulk@mailer.example")["id"]
    for label, message in [("spam", mail.ham(5)), ("forget", mail.ham(5)),
                           ("spam", mail.newsletter())]:
        site.feedback(label, message, ANN)
    return site


def screens(page, site):
    """Goes to each screen in turn, and yields its name."""
    def visit(prefix, places):
        for place in places:
            page.go(f"#/{place}")
            yield f"{prefix}-{place.split('/')[0]}{'-one' * ('/' in place)}"

    def open_all():
        page.script("for (const each of document.querySelectorAll('details')) each.open = true")

    page.driver.get(site.url)
    page.find("[name=password]")
    open_all()
    yield "sign-in"
    page.as_user(site, ANN)
    yield from visit("user", ["mail", "overview", "sweep", "settings", "ledger"])
    page.click("button", "Undo all")
    page.find("dialog button.danger:not([hidden])")
    yield "user-undo"
    page.go(f"#/mail/{site.scan}")
    page.click(".correct button", "Not spam")
    page.find(".reason.now")
    open_all()
    yield "user-message"
    page.click("button", "Take back")
    page.find(".marked", "taken back")
    yield from visit("user", ["mail/0"])

    page.as_admin(site)
    yield from visit("admin", ["overview", "mail", f"mail/{site.scan}", "features", "sweep",
                               "users", f"users/{ANN}"])
    page.click("button", "Erase")
    yield "admin-erase"
    yield from visit("admin", ["ledger"])
    page.click("[aria-label^='Undo entry']")
    page.find("dialog button.danger:not([hidden])")
    yield "admin-undo"
    page.go("#/lists")
    page.type("sender", "deals.example" + Keys.ENTER)
    page.find(".outcome", "is now on")
    page.settle()
    yield "admin-lists"
    page.type("sender", "com" + Keys.ENTER)
    page.find("dialog")
    yield "admin-question"
    page.go("#/inspect")
    page.script("document.querySelector('textarea').value = arguments[0]", mail.ham(6).decode())
    page.click("button", "Explain")
    page.find(".reason")
    yield "admin-inspect"


def photograph(page, path, size):
    if not page.all("dialog"):
        page.resize((size[0], page.script("return document.documentElement.scrollHeight")))
    path.write_bytes(base64.b64decode(page.driver.get_screenshot_as_base64()))
    page.resize(size)


@pytest.mark.parametrize("look", LOOKS)
def test_every_screen_is_accessible_fits_and_says_no_ham(page, site, look):
    size, scheme = LOOKS[look]
    page.resize(size)
    page.prefer(scheme)
    faults = []
    for name in screens(page, site):
        if "CHAFFD_SCREENSHOTS" in os.environ:
            photograph(page, Path(os.environ["CHAFFD_SCREENSHOTS"], f"{look}-{name}.png"), size)
        assert bool(page.all(".problem")) == (name == "user-mail-one"), name
        assert page.script("return document.documentElement.scrollWidth") <= size[0], name
        assert not re.search(r"\bham\b", " ".join(page.texts("main *")), re.I), name
        faults += [f"{name}: {fault}" for fault in page.violations()]
    assert not faults, "\n".join(faults)

    page.script("document.querySelector('main').append(document.createElement('input'))")
    assert [fault.split(":")[0] for fault in page.violations()] == ["label"]


def test_a_user_needs_only_a_keyboard(page, site):
    def use(selector, text="", keys=Keys.ENTER):
        page.tab_to(selector, text)
        page.press(keys)
    site.check(mail.ham(subject="By keyboard", sender="keys@example.org"), TYPIST)
    page.driver.get(site.url)
    page.find("[name=user]:focus")
    page.press(TYPIST, Keys.TAB, "secret", Keys.ENTER)
    use("[name=q]", keys="keyboard" + Keys.ENTER)
    use(".scan a", "By keyboard")
    use(".correct button[value=spam]", keys=Keys.SPACE)
    page.find(".reason.now")
    use("button", "Block")
    page.find(".outcome", "block list")
    use("summary", "The numbers")
    page.find(".numbers[open]")
    use("a.back")
    page.find(".scan a:focus")

    use("nav a", "Reports")
    use("td button", "Undo")
    page.find("dialog button:focus", "Cancel")
    page.press(Keys.ESCAPE)
    page.find("body:not(:has(dialog)) td button:focus")
    page.press(Keys.ENTER)
    use("dialog button.danger:not([hidden])")
    page.find(".panel:focus", "undone")

    use("nav a", "Settings")
    use("td button", "Remove")
    page.find(".panel:focus", "No senders")
    use("#sign-out")
    page.find("[name=user]:focus")


def test_the_postmaster_reaches_every_control_by_tab(page, site):
    page.as_admin(site)
    for place in ["overview", f"mail/{site.scan}", "users", f"users/{ANN}", "lists", "inspect",
                  f"ledger?user={BOB}"]:
        page.go(f"#/{place}")
        count = page.script("""
            window.unreached = new Set([...document.querySelectorAll(
              'a, button, input, select, textarea, summary')]
              .filter(each => each.checkVisibility()));
            addEventListener('focusin', event => unreached.delete(event.target));
            return unreached.size""")
        page.press(Keys.TAB * (count + 5))
        assert page.script("return [...unreached].map(each => each.outerHTML)") == [], place
