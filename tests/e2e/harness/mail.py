"""Invented mail, as bytes with CRLF. One seed gives one message; each seed gives another."""
import random
from email import message_from_bytes, policy
from email.utils import formatdate

GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"

SPAM = {
    "senders": ["offers@deals.example.net", "winner@prizes.example.net", "vip@casino.example.net",
                "sales@pills.example.net", "agent@loans.example.net", "alert@bonus.example.net"],
    "subjects": ["Claim your {a} now", "FREE {a} inside", "Last chance: {a} and {b}",
                 "You have won {a}", "Exclusive {a} offer expires tonight"],
    "things": ["cash prize", "casino bonus", "cheap pills", "replica watches", "instant loan",
               "crypto fortune", "miracle diet", "lottery jackpot", "gift card", "luxury cruise"],
    "sentences": [
        "Congratulations, you have been selected to receive {a} worth ${n}!",
        "Click here now to claim your {a} before this offer expires.",
        "No credit check, no risk, 100% guaranteed {a}.",
        "Earn ${n} every week from home with our secret {a} system.",
        "Buy {a} today and get {b} absolutely free!",
        "Act now, only {n} lucky winners qualify for {a}.",
        "Send your bank details to unlock the {a} immediately.",
        "Lowest prices ever on {a}, with discreet worldwide shipping.",
        "Visit http://win{n}.example.net/claim for unlimited {a}.",
        "Millions of satisfied customers love our amazing {a}."],
}
HAM = {
    "senders": ["carol@example.org", "dave@example.org", "erin@lab.example.org",
                "frank@example.com", "grace@office.example.com", "heidi@example.com"],
    "subjects": ["Notes on the {a}", "Re: {a}", "Question about the {a}",
                 "The {a} and the {b}", "Thursday's {a}"],
    "things": ["budget review", "release plan", "team meeting", "server migration", "draft report",
               "test results", "travel schedule", "design sketch", "library patch", "seminar"],
    "sentences": [
        "I read through the {a} yesterday and left a few comments.",
        "Could we move the {a} to Thursday afternoon, in room {n}?",
        "Thanks for the {a}; it answers most of my questions about the {b}.",
        "The minutes from the {a} are in the shared folder.",
        "I think the {a} should wait until the {b} is finished.",
        "Let me know whether the {a} still looks wrong on page {n}.",
        "We discussed the {a} over lunch and agreed on a smaller scope.",
        "Sorry for the slow reply, I was busy with the {a}.",
        "See https://wiki.example.org/notes/{n} for background on the {a}.",
        "My colleague will bring a printed copy of the {a} tomorrow."],
}


def message(subject="Hello", body="Just a note.", *, sender="carol@example.org",
            to="ann@example.test", headers=None):
    """A plain message. `headers` adds or replaces fields, and None leaves one out."""
    chance = random.Random(f"{subject} {body}")
    fields = {"From": sender, "To": to, "Subject": subject,
              "Date": formatdate(1_790_000_000 + chance.randrange(10**6)),
              "Message-ID": f"<{chance.getrandbits(64):x}@mail.example>",
              "MIME-Version": "1.0", "Content-Type": "text/plain; charset=utf-8",
              **(headers or {})}
    lines = [f"{name}: {value}" for name, value in fields.items() if value is not None]
    return "\r\n".join([*lines, "", *body.splitlines(), ""]).encode()


def _compose(kind, seed, options):
    chance = random.Random(str(seed))

    def fill(template):
        a, b = chance.sample(kind["things"], 2)
        return template.format(a=a, b=b, n=chance.randrange(10, 10000))

    lines = [fill(template) for template in chance.sample(kind["sentences"], 6)]
    return message(**{"subject": fill(chance.choice(kind["subjects"])), "body": "\n".join(lines),
                      "sender": chance.choice(kind["senders"]), **options})


def spam(seed=0, **options):
    """Takes message()'s keywords."""
    return _compose(SPAM, seed, options)


def ham(seed=0, **options):
    return _compose(HAM, seed, options)


def gtube(**options):
    return message(**{"subject": "A test", "body": GTUBE, **options})


def newsletter(edition=1, **options):
    """Near-copies that are like neither class: greeting, number and tracking id differ."""
    chance = random.Random(edition)
    body = (f"{chance.choice(['Hello', 'Dear', 'Good morning'])} gardener,\n"
            "This week at the allotment: pruning roses, sowing beans and turning compost.\n"
            "Our nursery has tulip bulbs, heirloom tomato seeds and sturdy bamboo canes.\n"
            "Readers share how they keep slugs off lettuce and frost off dahlias.\n"
            f"Read online: https://garden.example/letter?track={chance.getrandbits(64):x}\n"
            "You get this letter because you joined the Garden Club.")
    return message(**{"subject": f"Garden Club letter {edition}", "body": body,
                      "sender": "letter@garden.example",
                      "headers": {"List-Id": "<letter.garden.example>"}, **options})


def parse(raw):
    """An email.message.Message whose header values are as they were written."""
    return message_from_bytes(raw, policy=policy.compat32)
