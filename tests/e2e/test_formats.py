"""Every released format of chaffd.db must open whole.

formats/N.sql is a small site as a real daemon wrote it in format N. To record a new format, run
    CHAFFD_RECORD_FORMAT=1 pytest tests/e2e/test_formats.py
The messages are spelled out here, because their fingerprints are in those files. The token in a
file's first line opens nothing but that made-up site.
"""
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

FORMATS = Path(__file__).parent / "formats"
SETTINGS = {"history.keep": "99y", "policy.min_learned": 2, "silence.enabled": False}
ANN, BOB = "ann@example.test", "bob@example.test"
LABELLED = [
    ("spam", "Cheap watches", "Buy cheap replica watches now, best price, order today."),
    ("spam", "You have won", "Claim your cash prize now, send your bank details today."),
    ("ham", "Minutes", "Here are the minutes of the meeting; the next one is on Tuesday."),
    ("ham", "Lunch", "Shall we have lunch after the meeting on Tuesday?"),
]


def message(subject, body, sender="carol@example.org"):
    return f"From: {sender}\r\nSubject: {subject}\r\n\r\n{body}\r\n".encode()


BULLETIN = message("Garden bulletin", "Prune the roses and mulch the beds before the first frost.")
SCANNED = message("Grüße", "A note that nobody has reported yet.")


def populate(daemon):
    """Makes entries of every kind. Returns what only its replies could tell."""
    for label, subject, body in LABELLED:
        daemon.feedback(label, message(subject, body))
    batch = daemon.control.post("/v1/batches", json={"note": "a mistake"}).ok()["batch"]
    daemon.feedback("spam", message("Undone", "This was taken back."), batch=batch)
    daemon.ctl("undo", "--batch", batch)
    daemon.feedback("spam", BULLETIN, "maiden@example.test")
    daemon.ctl("user", "rename", "maiden@example.test", ANN)
    daemon.ctl("user", "set", BOB, "--threshold", "0.75")
    daemon.ctl("list", "block", "pest.example")
    return {"token": daemon.token(user=ANN), "scan": daemon.check(SCANNED, BOB)["id"]}


def verify(daemon, notes):
    assert daemon.stats()["learned"] == {"spam": 3, "ham": 2}
    for label, subject, body in LABELLED:
        assert (daemon.check(message(subject, body))["score"] > 0) == (label == "spam")
        assert daemon.feedback(label, message(subject, body))["outcome"] == "duplicate"
    assert daemon.client(notes["token"]).post("/v1/check", BULLETIN).ok()["verdict"] == "spam"
    assert daemon.check(message(*LABELLED[2][1:], "a@pest.example"))["verdict"] == "spam"
    assert daemon.control.get(f"/v1/users/{BOB}").ok()["threshold"] == 0.75
    assert "Grüße" in daemon.ctl("why", notes["scan"]).stdout
    assert daemon.feedback("ham", id=notes["scan"], user=BOB)["outcome"] == "learned"
    assert daemon.feedback("ham", SCANNED, BOB)["outcome"] == "duplicate"


def read(path):
    first_line, script = path.read_text().split("\n", 1)
    return json.loads(first_line.removeprefix("-- ")), script


def record(db, notes, path):
    """The snapshot is left out: it is large, and chaffd rebuilds one that it cannot use."""
    lines = [f"-- {json.dumps(notes)}"]
    for name in ("page_size", "application_id", "user_version"):
        lines.append(f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};")
    lines += [line for line in db.iterdump() if not line.startswith('INSERT INTO "snapshot"')]
    path.write_text("\n".join(lines) + "\n")


def tables(db):
    return db.execute("SELECT name, sql FROM sqlite_schema ORDER BY name").fetchall()


def test_the_current_format_is_recorded_and_has_not_changed(make_chaffd):
    daemon = make_chaffd(SETTINGS)
    notes = populate(daemon)
    daemon.stop()
    with closing(sqlite3.connect(daemon.state / "chaffd.db")) as current, \
            closing(sqlite3.connect(":memory:")) as recorded:
        path = FORMATS / f"{current.execute('PRAGMA user_version').fetchone()[0]}.sql"
        if os.environ.get("CHAFFD_RECORD_FORMAT"):
            record(current, notes, path)
        recorded.executescript(read(path)[1])
        assert tables(current) == tables(recorded)
    verify(daemon.start(), notes)


@pytest.mark.parametrize("name", sorted(path.name for path in FORMATS.glob("*.sql")))
def test_a_released_format_opens_whole(make_chaffd, name):
    daemon = make_chaffd(SETTINGS, start=False)
    notes, script = read(FORMATS / name)
    daemon.state.mkdir(mode=0o700)
    with closing(sqlite3.connect(daemon.state / "chaffd.db")) as db:
        db.executescript(script)
    verify(daemon.start(), notes)
