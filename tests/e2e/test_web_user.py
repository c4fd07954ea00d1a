"""What a user does on the web page."""
import json
import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from harness import mail, milter
from harness.system import wait_for

webdriver = pytest.importorskip("selenium.webdriver", reason="needs the package python3-selenium")
Keys = webdriver.Keys


def labels(daemon, user):
    return [entry["label"] for entry in daemon.admin.get("/v1/feedback", user=user).ok()["items"]]


def test_a_mark_says_what_it_did_outlasts_a_reload_and_is_taken_back(page, personal, user):
    assert personal.check(mail.spam("wanted"), user)["verdict"] == "spam"
    page.as_user(personal, user)
    page.click(".scan button", "Not spam")
    page.find(".marked", "Marked as not spam. The filter has learned, and will accept "
                         "near-copies. This does not move the message")
    assert personal.check(mail.spam("wanted"), user, record=0)["verdict"] == "ham"

    page.driver.refresh()
    page.find(".marked", "Marked as not spam")
    assert page.texts(".scan .badge") == ["Not spam"]
    assert page.texts(".scan .tag:not([hidden])") == ["arrived as spam"]
    page.click(".marked button", "Take back")
    page.find(".scan .badge", "Spam")
    assert page.all("[aria-pressed=true]") == []
    assert personal.check(mail.spam("wanted"), user, record=0)["verdict"] == "spam"


@pytest.mark.parametrize("opened", [False, True])
@pytest.mark.parametrize("size", [(375, 740), (1280, 900)])
def test_a_double_tap_marks_once(page, personal, user, opened, size):
    user = f"{opened}{size[0]}.{user}".lower()
    scan = personal.check(mail.ham(), user)
    page.resize(size)
    page.as_user(personal, user, f"#/mail/{scan['id']}" if opened else None)
    button = page.find("button[value=spam]")
    place = button.rect
    button.click()
    page.find(".reason.now" if opened else ".marked b")
    assert button.rect == place
    button.click()
    page.settle()
    assert labels(personal, user) == ["spam"] and button.get_attribute("aria-pressed") == "true"


def test_search_finds_names_words_apart_and_the_envelope_sender(page, personal, user):
    subject = "C++ & more, for 100% of the quarter"
    personal.check(mail.spam(subject=subject, sender="Zoë Müller <zm@shop.example>"), user,
                   from_="bounces@mailer.example")
    personal.check(mail.ham(), user)
    page.as_user(personal, user)
    page.find(".scan .details", "Zoë Müller zm@shop.example")
    for words in ["müller", "quarter ", "quarter c++ & 100%", "@mailer.example",
                  "Zoë Müller <zm@shop.example>"]:
        page.search("q", words)
        assert page.texts(".scan .subject") == [subject], words
    page.click("[name=verdict] [value=ham]")
    page.find(".empty", "No mail matches")


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_day_is_the_readers_own(page, personal, user, zone):
    """At any hour, one of these zones has another date than UTC."""
    personal.check(mail.ham(subject=zone), user)
    [scan] = personal.admin.get("/v1/history", user=user, q=zone).ok()["items"]
    day = datetime.fromisoformat(scan["time"]).astimezone(ZoneInfo(zone)).date()
    page.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": zone})
    page.as_user(personal, user, "#/mail?since=1h")
    for offset in (-1, 0, 1):
        page.script("arguments[0].value = arguments[1];"
                    "arguments[0].dispatchEvent(new Event('change'))",
                    page.find("[name=day]"), str(day + timedelta(offset)))
        page.settle()
        assert (zone in page.texts(".scan .subject")) == (offset == 0)
    assert "since" not in page.driver.current_url


def test_going_back_keeps_the_search_the_pages_and_the_place(page, personal, user):
    for number in range(55):
        personal.check(mail.ham(number, subject=f"Minutes {number:02}"), user)
    personal.check(mail.spam(), user)
    page.as_user(personal, user)
    page.search("q", "minutes")
    assert len(page.all(".scan")) == 50
    page.click("button", "Show more")
    page.settle()

    for label, go_back in [("spam", page.driver.back), ("ham", lambda: page.click("a.back"))]:
        link = page.find(".scan a", "Minutes 02")
        place = page.script("arguments[0].scrollIntoView(false); return scrollY", link)
        link.click()
        page.click(f".correct button[value={label}]")
        page.find(f".correct [value={label}][aria-pressed=true]")
        go_back()
        page.find(".scan a:focus", "Minutes 02")
        assert page.script("return scrollY") == place > 0
        assert page.texts(".scan .subject") == [f"Minutes {n:02}" for n in range(54, -1, -1)]
        assert page.find("[name=q]").get_attribute("value") == "minutes"
        page.find(f".scan:has(:focus) [value={label}][aria-pressed=true]")


def test_a_message_opens_with_why_it_arrived_as_it_did_whatever_changes(page, personal, user):
    message = mail.spam("explained", subject="A later offer", sender="Deals <vip@deals.example>")
    scan = personal.check(message, user, client="192.0.2.9")
    page.as_user(personal, user, f"#/mail/{scan['id']}")
    arrival = ["SpamThe filter took this for spam because it reads like known spam."]
    assert page.texts(".reason") == arrival
    page.find(".card", "Dealsvip@deals.exampleProofNot proved")
    page.find(".card", "Came from192.0.2.0/24RecordNothing is known")
    assert page.texts(".letter .body p")[0].split() == mail.parse(message).get_payload().split()
    assert len(page.all(".letter mark.spam")) > len(page.all(".letter mark.ham"))

    assert not re.search(r"Bayes|Perceptron|[+−]\d\.\d", page.find("main").text)
    page.click("summary", "The numbers")
    assert page.find(".parts").is_displayed()
    titles = page.texts(".parts td b")
    assert titles[:3] == ["Bayes", "Perceptron", "Unfamiliar words"] and titles[-1] == "Score"
    assert page.texts(".parts td.number")[::2] == \
        [f"{part:+.2f}".replace("-", "−")
         for part in (*scan["parts"].values(), scan["score"]) if part]

    page.click(".correct button", "Not spam")
    page.find(".reason.now", "Today it would take it for wanted mail because this message, or a "
                             "near-copy, was marked as not spam.")
    assert page.texts(".reason.then") == arrival
    page.find(".card", "ProofFamiliar")
    page.find(".card", "You have marked this sender’s mail as not spam")
    assert page.find(".parts b", "Sender’s record").is_displayed()
    assert page.texts(".similar .subject") == ["A later offer"]


def test_a_reply_is_explained_as_one(page, personal, user):
    milter.scan(personal.milter, b"Message-ID: <asked@example.test>\n\nA quote, please?",
                to="pat@far.example", login=user)
    scan = personal.check(mail.message("Re: quote", "Attached.", sender="pat@far.example",
                                       headers={"In-Reply-To": "<asked@example.test>"}), user)
    page.as_user(personal, user, f"#/mail/{scan['id']}")
    page.find(".reason.then", "it answers a message that was sent from this mailbox")
    assert page.texts(".parts td b")[-2:] == ["Reply", "Score"]


def test_names_that_the_page_does_not_know_are_still_shown(page, personal, user):
    scan = personal.check(mail.spam("unknown"), user)
    personal.feedback("spam", mail.spam("other"), user)
    page.as_user(personal, user)
    page.script("""
        const { json } = Response.prototype;
        Response.prototype.json = async function () {
          const answer = await json.call(this);
          if (answer.then_reason) {
            answer.now.parts.moon_phase = answer.then.parts.moon_phase = 9;
            answer.now.rule = 'tide';
          }
          for (const item of answer.items || []) item.source = 'wishing_well';
          return answer;
        };""")
    page.go(f"#/mail/{scan['id']}")
    page.find(".reason.then", "because of the part of its score named “Moon phase”.")
    page.find(".reason.now", "Today it would take it for spam. The probability of spam")
    page.find(".parts tr", "Moon phase+9.00+9.00")
    page.go("#/ledger")
    page.find("tr", "from wishing well")
    page.driver.refresh()


def test_a_sender_is_allowed_or_blocked_from_the_message(page, personal, user):
    def arrives(seed, client="192.0.2.9"):
        return personal.check(mail.spam(seed, sender="news+a@shop.example"), user, client=client)
    page.as_user(personal, user, f"#/mail/{arrives(1)['id']}")
    page.click("button", "Always allow")
    page.find(".outcome", "The entry applies once a message of theirs has been marked as not spam.")
    page.click(".correct button", "Not spam")
    page.find(".marked", "Marked as not spam.")
    page.click("button", "Always allow")
    page.find(".outcome", "news+a@shop.example is now on your allow list. That covers their "
                          "verified or familiar mail, and that from 192.0.2.0/24.")
    page.find(".reason.now", "because news+a@shop.example is on your allow list.")
    allowed = arrives(2)
    assert allowed["rule"] == "allow"

    page.go(f"#/mail/{arrives(3, '198.51.100.9')['id']}")
    page.find(".notice", "is on your allow list, but that does not apply here")
    page.click("button", "Block")
    page.find("dialog", "also blocks the real sender’s mail")
    page.click("dialog button", "Block")
    page.find(".outcome", "is now on your block list")
    assert arrives(4)["rule"] == "block"

    page.go(f"#/mail/{allowed['id']}")
    page.find(".reason.then", "wanted mail because its sender was on an allow list.")
    page.click(".correct button", "Not spam")
    page.find(".marked", "But a list entry or another rule outweighs the mark.")


def test_reports_show_which_marks_still_count(page, personal, user):
    personal.feedback("ham", mail.ham("kept", subject="Imported"), user, source="import")
    for label, subject in [("spam", "Withdrawn"), ("forget", "Withdrawn"), ("spam", "Changed"),
                           ("ham", "Changed")]:
        personal.feedback(label, mail.ham(subject, subject=subject), user)
    page.as_user(personal, user, "#/ledger")
    assert page.texts("td .subject") == ["Changed"] * 2 + ["Withdrawn"] * 2 + ["Imported"]
    assert page.texts("tr:has(.lapsed) .tag") == ["since marked as not spam", "no longer counts"]
    page.find("tr:not(:has(.lapsed))", "UnmarkedWithdrawn")

    page.click("button", "Undo all")
    page.find("dialog", "WhoseYoursWhatReports: 4Imported mail: 1WhenAny time")
    page.click("dialog button.danger:not([hidden])")
    page.find(".toast", "Took back 4 entries")
    assert personal.admin.get(f"/v1/users/{user}").ok()["ham"] == 1


def test_a_user_edits_their_threshold_and_lists_and_exports(page, personal, user):
    page.as_user(personal, user, "#/settings")
    page.type("percent", "97.5" + Keys.ENTER)
    page.find(".toast", "97.5%")
    assert personal.check(mail.ham(), user)["threshold"] == 0.975
    page.click("button", "Use the site’s")
    page.find(".hint", "the site’s threshold")

    page.type("sender", "  " + Keys.ENTER)
    page.find(".refusal", "Fill in “Sender”.")
    page.type("sender", "not a sender" + Keys.ENTER)
    page.find(".refusal", "is neither an address nor a domain.")
    page.type("sender", "pest@example.com" + Keys.ENTER)
    page.find("td", "pest@example.com")
    assert personal.check(mail.ham(sender="pest@example.com"), user)["verdict"] == "spam"

    page.click("button", "Export")
    [export] = wait_for(lambda: [file for file in page.folder.glob(f"chaffd-{user}-2*.json")
                                 if file.stat().st_size > 0], "the export")
    assert json.loads(export.read_text())["lists"][0]["sender"] == "pest@example.com"

    page.click("button", "Remove")
    page.find(".empty", "No senders")
    assert personal.check(mail.ham(sender="pest@example.com"), user)["verdict"] == "ham"
