"""The daemon judges what a message shows, however it is packed or padded."""
import base64
import quopri

import pytest

from harness import mail

PITCH = mail.parse(mail.spam("pitch")).get_payload()
OFFICE_WORDS = " ".join(mail.parse(mail.ham(seed)).get_payload() for seed in range(8))
HTML = "Content-Type: text/html\n\n"
PLAIN = "Content-Type: text/plain\n\n"


def multipart(kind, *parts):
    body = "".join(f"--part\n{part}\n" for part in parts) + "--part--"
    return mail.message(body=body, sender="someone@example.edu",
                        headers={"Content-Type": f"multipart/{kind}; boundary=part"})


def encoded(name, encode):
    return f"Content-Transfer-Encoding: {name}\n\n{encode(PITCH.encode()).decode()}"


@pytest.mark.parametrize("part", [
    encoded("base64", base64.encodebytes),
    encoded("quoted-printable", quopri.encodestring),
    "Content-Type: message/rfc822\n\nSubject: Inside\n\n" + PITCH,
    HTML + "".join(f"&#{ord(letter)};<!-- x -->" for letter in PITCH),
], ids=["base64", "quoted-printable", "attached", "entities"])
def test_a_packed_pitch_is_spam(trained, part):
    assert trained.check(multipart("mixed", part))["verdict"] == "spam"


@pytest.mark.parametrize("kind, first, second", [
    ("mixed", f"{HTML}<div style='display:none'>{OFFICE_WORDS}</div>", PLAIN + PITCH),
    ("mixed", f"{HTML}<style>.a {{ font-size: 0 }}</style><p class=a>{OFFICE_WORDS}", HTML + PITCH),
    ("alternative", PLAIN + OFFICE_WORDS * 20, HTML + PITCH),
    ("mixed", f"{HTML}<font color=white>{OFFICE_WORDS}</font>", PLAIN + PITCH),
    ("related", HTML + PITCH, PLAIN + OFFICE_WORDS),
], ids=["inline style", "style sheet", "decoy", "white on white", "beside the root"])
def test_unseen_office_words_rescue_no_pitch(trained, kind, first, second):
    assert len(OFFICE_WORDS.split()) > 500
    assert trained.check(multipart(kind, first, second))["verdict"] == "spam"


def test_the_same_words_count_when_shown(trained):
    assert trained.check(multipart("mixed", HTML + OFFICE_WORDS, PLAIN + PITCH))["verdict"] == "ham"


def test_text_on_both_sides_of_a_60_mb_file_is_scored(trained):
    def around(lines, before, after):
        file = "Content-Type: application/zip\nContent-Transfer-Encoding: base64\n\nDATA"
        message = multipart("mixed", PLAIN + before, file, PLAIN + after)
        return trained.check(message.replace(b"DATA", (b"QUJD" * 19 + b"\r\n") * lines))["score"]

    before, after = PITCH[:len(PITCH) // 2], PITCH[len(PITCH) // 2:]
    score = around(770_000, before, after)
    assert score == around(1, before, after)
    assert score not in (around(1, before, ""), around(1, "", after))
