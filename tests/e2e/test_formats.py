"""What a release has stored must open whole: its state folder, its backups and its PostgreSQL.

formats/N.tar.xz is a site that the release of format N wrote, by formats/record.py. It brings its
own mail. Scores may change between releases, so only data and clear verdicts are checked.
"""
import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from formats.record import ANN, BOB, CAT, EVE, LISTINGS, SETTINGS, dump, format_of, listing, \
    populate
from harness import mail
from harness.faults import Preload
from harness.system import run, wait_for

FORMATS = Path(__file__).parent / "formats"
COMPUTED = {"trust", "contrarian"}  # by the learner of the day
each_release = pytest.mark.parametrize("name", sorted(p.name for p in FORMATS.glob("*.tar.xz")))


def unpack(name, folder):
    with tarfile.open(FORMATS / name) as archive:
        archive.extractall(folder)
    return json.loads((folder / "notes.json").read_text())


def load_dump(postgres, folder):
    conninfo = postgres.database()
    run(postgres.bin / "psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-d", conninfo, "-f",
        folder / "postgres.sql")
    return conninfo


def as_recorded(now, then):
    """`now` with only the fields that `then` has: a later release may add others. It may also
    name the message of an entry that takes a label back, which holds no text itself."""
    if isinstance(then, dict):
        forgets = then.get("kind") == "feedback" and then["label"] is None
        computed = COMPUTED | ({"sender", "subject"} if forgets else set())
        return {key: then[key] if key in computed else as_recorded(now[key], then[key])
                for key in then}
    if isinstance(then, list) and len(now) == len(then):
        return [as_recorded(*pair) for pair in zip(now, then)]
    return now


def verify(daemon, folder, notes):
    def read(name):
        return (folder / "mail" / name).read_bytes()

    def rule(sender, user=None):
        return daemon.check(mail.ham(sender=sender), user)["rule"]

    for name in LISTINGS:
        assert notes[name] and as_recorded(listing(daemon, name), notes[name]) == notes[name]
    assert [(user["user"], user["spam"], user["ham"], user["threshold"], user["personal_only"])
            for user in listing(daemon, "users")] == [
        (ANN, 1, 1, None, False), (BOB, 0, 0, 0.75, False), (CAT, 1, 0, None, True)]

    for label in ("spam", "ham"):
        for number in range(20):
            message = read(f"{label}/{number}")
            assert daemon.check(message)["verdict"] == label
            assert daemon.feedback(label, message)["outcome"] == "duplicate"
    assert daemon.check(read("relabelled"), ANN)["verdict"] == "ham"
    assert daemon.check(read("forgotten"), BOB)["verdict"] == "ham"
    assert daemon.check(read("undone/0"))["verdict"] == "ham"
    assert (rule("a@pest.example"), rule("friend@pest.example", ANN)) == ("block", "allow")
    assert (rule("a@noise.example", BOB), rule("friend@pest.example", BOB)) == ("block", "block")
    assert "block" not in (rule("a@noise.example"), rule("a@former.example"))

    ann, scanner, revoked = (daemon.client(notes["secrets"][name])
                             for name in ("ann", "scan", "revoked"))
    assert ann.post("/v1/check", read("newsletter")).ok()["verdict"] == "spam"
    assert scanner.get("/v1/me").ok()["role"] == "scan"
    assert revoked.get("/v1/me").status == 401

    if "sent" in notes:  # from format 2 on
        reply = mail.ham(sender="pat@far.example", headers={"In-Reply-To": notes["sent"]})
        assert daemon.check(reply, ANN)["parts"]["reply"] < 0

    scan = notes["scans"]["scanned"]
    for name in (scan, "4F2A81C0D3"):
        why = json.loads(daemon.ctl("why", "--json", "--user", BOB, name).stdout)
        assert (why["scan"]["id"], why["scan"]["subject"]) == (scan, "Grüße")
        assert (why["then"]["threshold"], why["now"]["verdict"]) == (0.75, "ham")
        assert why["features"]["ham"]
    assert daemon.feedback("ham", id=scan, user=BOB)["outcome"] == "learned"
    for label, name, user, outcome in [
            ("ham", "scanned", BOB, "duplicate"), ("spam", "reported", CAT, "duplicate"),
            ("spam", "newsletter", ANN, "duplicate"), ("ham", "relabelled", ANN, "duplicate"),
            ("spam", "forgotten", BOB, "learned"), ("ham", "withdrawn", EVE, "learned"),
            ("ham", "erased", "gone@example.test", "learned"),
            ("spam", "undone/0", None, "learned")]:
        assert daemon.feedback(label, read(name), user)["outcome"] == outcome, name

    # A label of that release can be replaced and taken back, also across a rebuild.
    assert daemon.feedback("spam", read("relabelled"), ANN)["outcome"] == "relabelled"
    assert daemon.feedback("forget", read("newsletter"), ANN)["outcome"] == "forgotten"
    daemon.ctl("retrain", "--force")
    assert [(user["spam"], user["ham"]) for user in listing(daemon, "users")][0] == (1, 0)

    [batch] = [entry for entry in notes["feedback"] if entry["kind"] == "batch"
               and not entry["undone"]]
    undone = json.loads(daemon.ctl("undo", "--json", "--batch", batch["entry"]).stdout)
    assert undone["entries"] == 40


@each_release
def test_a_state_folder_opens_whole(make_chaffd, folder, name):
    notes = unpack(name, folder)
    daemon = make_chaffd(SETTINGS, start=False)
    shutil.copytree(folder / "state", daemon.state)
    with closing(sqlite3.connect(folder / "state/chaffd.db")) as db:
        assert db.execute("SELECT count(*) FROM snapshot").fetchone()[0] > 0
    daemon.start()
    admin = daemon.client((folder / "state/admin.token").read_text().strip())
    assert admin.get("/v1/me").ok()["role"] == "admin"
    verify(daemon, folder, notes)


@pytest.mark.parametrize("kill", [False, True], ids=["runs on", "is killed"])
def test_an_upgrade_serves_while_it_keeps_the_old_format(make_chaffd, folder, kill):
    def contents(path):
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
            return (db.execute("PRAGMA user_version").fetchone(),
                    db.execute("PRAGMA integrity_check").fetchone(),
                    db.execute("SELECT * FROM ledger NATURAL LEFT JOIN ledger_samples").fetchall())

    unpack("1.tar.xz", folder)
    preload = Preload(folder)
    daemon = make_chaffd(SETTINGS, start=False, env=preload.env)
    shutil.copytree(folder / "state", daemon.state)
    kept = daemon.state / "chaffd.db.v1"
    preload.hold_copy.touch()
    try:
        assert daemon.start().feedback("spam", mail.spam("meanwhile"))["outcome"] == "learned"
        with closing(sqlite3.connect(daemon.state / "chaffd.db")) as db:
            assert db.execute("PRAGMA wal_checkpoint").fetchone()[2] == 0  # pages that it moved
        assert not kept.exists()
        if kill:
            daemon.kill()
    finally:
        preload.hold_copy.unlink()
    if kill:
        daemon.start()
    wait_for(kept.exists, "the copy")
    assert daemon.feedback("spam", mail.spam("meanwhile"))["outcome"] == "duplicate"
    assert contents(kept) == contents(folder / "state/chaffd.db")
    assert [path.name for path in daemon.state.glob("chaffd.db.v*")] == [kept.name]


def test_an_erasure_reaches_the_old_format_and_its_backups(make_chaffd, folder):
    def is_gone():
        return not list(daemon.state.glob("chaffd.db.v*")) and CAT not in [
            user["user"] for user in listing(daemon, "users")]

    unpack("1.tar.xz", folder)
    daemon = make_chaffd(SETTINGS, start=False)
    shutil.copytree(folder / "state", daemon.state)
    daemon.start().wait_log("event=old_format_kept")
    daemon.admin.delete(f"/v1/users/{CAT}").ok()
    assert is_gone()

    daemon.stop()
    daemon.ctl("restore", folder / "backup.db")
    start = len(daemon.log)
    daemon.start().wait_log("event=copy_deleted", start)
    assert is_gone() and len(list(daemon.state.glob("chaffd.db.before-restore-*[0-9]"))) == 1


@each_release
def test_a_report_that_is_forgotten_after_the_upgrade_is_deleted_too(make_chaffd, folder, name):
    def reports():
        feedback = daemon.admin.get(f"/v1/users/{ANN}/export").ok()["feedback"]
        return {(entry["subject"], entry["stands"]) for entry in feedback if entry["text"]}

    unpack(name, folder)
    preload = Preload(folder)
    daemon = make_chaffd(SETTINGS, start=False, env=preload.env)
    shutil.copytree(folder / "state", daemon.state)
    daemon.start()
    message, before = (folder / "mail/newsletter").read_bytes(), reports()
    daemon.feedback("forget", message, ANN)
    daemon.configure({"learning.keep_withdrawn": None})
    preload.restart_on_day(daemon, 31)
    daemon.wait_log("event=expired")
    assert before - reports() == {(mail.parse(message)["Subject"], True)} and reports() < before


@each_release
def test_a_backup_is_restored_whole(make_chaffd, folder, name):
    notes = unpack(name, folder)
    daemon = make_chaffd(SETTINGS, start=False)
    daemon.ctl("restore", folder / "backup.db")
    verify(daemon.start(), folder, notes)


@each_release
def test_a_new_node_finds_all_of_a_postgres_database(make_chaffd, postgres, folder, name):
    notes = unpack(name, folder)
    verify(make_chaffd({**SETTINGS, "store.postgres": load_dump(postgres, folder)}), folder, notes)


def tables(database):
    with closing(sqlite3.connect(database)) as db:
        return db.execute("SELECT name, sql FROM sqlite_schema ORDER BY name").fetchall()


def test_the_current_format_is_recorded_and_has_not_changed(make_chaffd, folder):
    daemon = make_chaffd(SETTINGS)
    notes = populate(daemon)
    unpack(f"{format_of(daemon.dir / 'backup.db')}.tar.xz", folder)
    assert tables(daemon.dir / "backup.db") == tables(folder / "backup.db")
    verify(daemon.restart(), daemon.dir, notes)


def test_the_current_postgres_format_is_recorded_and_has_not_changed(make_chaffd, postgres, folder):
    current = postgres.database()
    make_chaffd({"store.postgres": current}).stop()
    version = postgres.sql(current, "SELECT value FROM facts WHERE name = 'format'")
    unpack(f"{version}.tar.xz", folder)
    recorded = load_dump(postgres, folder)
    assert dump(postgres, current, "--schema-only") == dump(postgres, recorded, "--schema-only")
