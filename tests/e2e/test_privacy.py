"""What is kept of a user can be had whole, goes when it should, and does not come back."""
import json
import os
import sqlite3
import time
from contextlib import closing

import pytest

from harness import mail, milter
from harness.faults import Preload
from harness.system import wait_for

ANN, BOB = "ann@example.test", "bob@example.test"

RICH = b"""From: Carol Quimby <carol@example.org>\r
To: Ann <ann+shop@example.test>, bob@example.test\r
Bcc: Zebedee Smith <zebedee@example.test>\r
X-Ticket: 4711\r
Message-ID: <rich@example.org>\r
Subject: Plans\r
Content-Type: multipart/mixed; boundary=b\r
\r
--b\r
Content-Type: text/html\r
\r
<p>See <a href="https://plans.example/roof">the roof</a></p><p hidden>unseen words</p>\r
--b\r
Content-Type: image/png; name="cellar.png"\r
\r
xxxx\r
--b--\r
"""


def test_an_export_holds_all_that_is_stored_of_each_message_and_each_change(chaffd):
    ann = chaffd.client(chaffd.token(user=ANN))
    scan = chaffd.check(RICH, recipient=[ANN, BOB], client="192.0.2.7", helo="helo.example.org",
                        client_name="mx.example.org", from_="bounces@example.org")
    entry = ann.post("/v1/feedback/ham", id=scan["id"]).ok()["entry"]
    ann.post("/v1/undo", batch=entry).ok()
    ann.patch(f"/v1/users/{ANN}", json={"threshold": 0.8}).ok()
    ann.post("/v1/lists", json={"sender": "former.example", "kind": "block"}).ok()
    ann.delete("/v1/lists", json={"sender": "former.example"}).ok()

    reply = ann.get(f"/v1/users/{ANN}/export")
    export = reply.ok()
    assert [change["kind"] for change in export["changes"]] == ["undo", "account", "list", "list"]
    assert export["changes"][-1]["data"] == {"sender": "former.example"} and not export["lists"]
    [scanned], [reported] = export["history"], export["feedback"]
    message = scanned["message"]
    assert message == reported["message"] and "the roof" in scanned["text"]
    headers = {header["name"]: header["value"] for header in message["headers"]}
    assert (headers["x-ticket"], headers["message-id"]) == ("4711", "<rich@example.org>")
    assert headers["to"] == "Ann <ann+shop@example.test>, [withheld]"
    assert "zebedee" not in reply.text.lower() and BOB not in reply.text
    assert [message[name] for name in ("sender_name", "client", "client_name", "helo",
                                       "envelope_sender")] == [
        "Carol Quimby", "192.0.2.7", "mx.example.org", "helo.example.org", "bounces@example.org"]
    assert message["links"] == [
        {"kind": "a", "url": "https://plans.example/roof", "text": "the roof"}]
    assert "cellar.png" in [part["name"] for part in message["parts"]]
    assert message["hidden"].strip() == "unseen words"


def test_an_export_holds_what_the_user_sent_and_nothing_of_its_recipients(make_chaffd):
    daemon = make_chaffd({"policy.scan_authenticated": True})
    subjects = [f"Letter {number}" for number in range(20)]
    with milter.Milter(daemon.milter) as session:
        for subject in subjects:
            session.scan(about(subject), login=ANN, to=BOB)
        session.scan(about("Answer"), login=BOB, to=ANN)
    export = daemon.client(daemon.token(user=ANN)).get(f"/v1/users/{ANN}/export").ok()
    assert [scan["subject"] for scan in export["history"]] == ["Answer"]
    assert [scan["subject"] for scan in export["sent"]] == subjects
    assert all(scan["text"] and not {"verdict", "rule", "probability", "recipients"} & set(scan)
               for scan in export["sent"])


def about(subject):
    return mail.ham(subject, headers={"Subject": subject})


def stored(daemon):
    """The subjects of the reports whose text is in the database."""
    items = daemon.admin.get("/v1/feedback", kind="feedback", limit=500).ok()["items"]
    subjects = {item["subject"] for item in items}
    with closing(sqlite3.connect(daemon.state / "chaffd.db")) as database:
        [(samples,)] = database.execute("SELECT count(*) FROM ledger_samples")
    assert samples == len(subjects)
    return subjects


def expire_on_day(daemon, preload, day):
    runs = len(daemon.events("expired"))
    preload.restart_on_day(daemon, day)
    wait_for(lambda: len(daemon.events("expired")) > runs, "the daily job")


def test_withdrawn_reports_are_deleted_after_30_days_and_scores_stay(make_chaffd, folder):
    def report(subject, label="ham", user=ANN, **query):
        return daemon.feedback(label, about(subject), user, **query)["entry"]

    def undo(batch):
        return daemon.admin.post("/v1/undo", batch=batch).ok()["batch"]

    def scores():
        return [daemon.check(about(subject), user, record=0)["parts"]
                for subject in subjects for user in (None, ANN, BOB)]

    preload = Preload(folder)
    daemon = make_chaffd(env=preload.env)
    gone = {"forgotten", "undone", "imported"}
    later = {"forgotten later", "undone later", "undone again", "forget put back"}
    kept = {"kept", "relabelled", "given again", "also Bob's", "forget undone", "undo undone",
            "relabel undone"}
    subjects = sorted(gone | later | kept)
    entry = {subject: report(subject) for subject in subjects if subject != "imported"}
    batch = daemon.admin.post("/v1/batches", json={"note": "a mistake"}).ok()["batch"]
    report("imported", source="import", batch=batch)
    report("also Bob's", user=BOB)
    report("relabelled", "spam")
    for subject in ("forgotten", "given again", "also Bob's"):
        report(subject, "forget")
    report("given again")
    for taken in (batch, entry["undone"], report("forget undone", "forget"),
                  report("relabel undone", "spam"), undo(entry["undo undone"])):
        undo(taken)
    reversals = undo(undo(entry["undone again"])), undo(report("forget put back", "forget"))

    preload.restart_on_day(daemon, 20)
    report("forgotten later", "forget")
    for taken in (entry["undone later"], *reversals):
        undo(taken)
    daemon.ctl("retrain", "--force")
    before = scores()
    assert stored(daemon) == gone | later | kept

    expire_on_day(daemon, preload, 31)
    assert stored(daemon) == later | kept and scores() == before and notes(daemon) == []
    expire_on_day(daemon, preload, 51)
    assert stored(daemon) == kept and scores() == before
    assert daemon.admin.get("/v1/feedback", kind="undo").ok()["items"] == []


def test_aged_reports_are_deleted_30_days_after_they_left_the_model(make_chaffd, folder):
    preload = Preload(folder)
    daemon = make_chaffd(env=preload.env)
    daemon.feedback("ham", about("old"), ANN)
    preload.restart_on_day(daemon, 100)
    daemon.feedback("ham", about("new"))
    daemon.reload({"learning.max_age": "10d"})
    daemon.ctl("retrain", "--force")
    expire_on_day(daemon, preload, 120)
    assert stored(daemon) == {"old", "new"}
    expire_on_day(daemon, preload, 131)
    assert stored(daemon) == {"new"}


def notes(daemon):
    return [item["note"] for item in daemon.admin.get("/v1/feedback", kind="batch").ok()["items"]]


def test_erasure_takes_the_notes_of_imports_that_could_name_the_user(chaffd, folder):
    def import_from(name, user, seed):
        (folder / name).write_bytes(mail.ham(seed, to="list@example.test"))
        chaffd.ctl("import", "--user", user, "--ham", folder / name)

    zelda = "zelda@example.test"
    import_from("zfitzgerald", zelda, 1)
    import_from("Zelda-again", zelda, 1)  # all known already, so this batch stays empty
    import_from("robert", BOB, 2)
    assert all(notes(chaffd))
    chaffd.admin.delete(f"/v1/users/{zelda}").ok()
    assert notes(chaffd) == [f"import of {folder}/robert", "", ""]
    stored = b"".join(path.read_bytes() for path in chaffd.state.glob("chaffd.db*")).lower()
    assert b"robert" in stored and b"zelda" not in stored and b"fitzgerald" not in stored


class Backup:
    """Taken while four tokens worked. Since then, only `kept` still does."""

    def __init__(self, daemon, path):
        self.path = path
        self.tokens = {"kept": daemon.token(user=ANN), "revoked": daemon.token(user=ANN),
                       "admin": daemon.token("admin"), "erased": daemon.token(user=BOB)}
        ids = [token["id"] for token in daemon.admin.get("/v1/tokens").ok()["items"]]
        self.ids = dict(zip(self.tokens, ids))
        daemon.ctl("backup", path)
        for name in ("revoked", "admin"):
            daemon.ctl("token", "revoke", self.ids[name])
        daemon.admin.delete(f"/v1/users/{BOB}").ok()

    def restore(self, daemon):
        result = json.loads(daemon.ctl("--json", "restore", self.path).stdout)
        return result["revoked_tokens"], [token["id"] for token in result["revived_tokens"]]

    def working(self, daemon):
        return [name for name, token in self.tokens.items()
                if daemon.client(token).get("/v1/me").status == 200]


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_restore_revives_no_token_that_was_revoked_or_erased(chaffd, make_chaffd, tmp_path, end):
    backup = Backup(chaffd, tmp_path / "backup")
    getattr(chaffd, end)()
    assert backup.restore(chaffd) == backup.restore(chaffd) == (3, [])
    assert backup.working(chaffd.start()) == ["kept"]

    chaffd.ctl("backup", backup.path)
    elsewhere = make_chaffd(start=False)
    assert backup.restore(elsewhere) == (0, [backup.ids["kept"]])


@pytest.mark.parametrize("replaced", ["nothing", "a damaged file", "another site"])
def test_a_restore_lists_the_tokens_that_may_have_been_revoked(chaffd, make_chaffd, tmp_path,
                                                               replaced):
    backup, other = Backup(chaffd, tmp_path / "backup"), make_chaffd(start=replaced != "nothing")
    if replaced != "nothing":
        other.token(user=BOB)
        other.admin.delete(f"/v1/users/{BOB}").ok()
        other.stop()
    if replaced == "a damaged file":
        (other.state / "chaffd.db").write_bytes(b"damage" * 1000)
    screen = other.ctl("restore", backup.path).stdout
    rows = [line.split()[:2] for line in screen.splitlines() if line.strip()[:1].isdigit()]
    assert rows == [[str(number), "admin" if name == "admin" else "user"]
                    for name, number in backup.ids.items()] and "token revoke" in screen
    assert backup.working(other.start()) == list(backup.tokens)


@pytest.mark.parametrize("rejoins", [True, False])
def test_a_restored_node_keeps_revocations_whether_or_not_it_rejoins(make_chaffd, postgres,
                                                                     tmp_path, rejoins):
    node = make_chaffd({"store.postgres": postgres.database()})
    backup = Backup(node, tmp_path / "backup")
    node.stop()
    assert backup.restore(node) == (3, [])
    node.restart({} if rejoins else {"store.postgres": None})
    assert backup.working(node) == ["kept"]
    assert node.feedback("ham", mail.ham(), ANN)["outcome"] == "learned"


def users(daemon):
    return [user["user"] for user in daemon.admin.get("/v1/users").ok()["items"]]


def holds(daemon, text):
    """Whether any file of the state does. One may go while it is being read."""
    try:
        return any(text in path.read_bytes().lower() for path in daemon.state.glob("chaffd.db*"))
    except FileNotFoundError:
        return True


def copies(daemon):
    return sorted(path.name for path in daemon.state.glob("chaffd.db.before-restore-*[0-9]"))


def restore(daemon, backup):
    result = json.loads(daemon.ctl("--json", "restore", backup).stdout)
    return result["erased_users"], result["erasures_known"]


def test_a_restore_revives_exactly_those_who_were_not_erased_since(chaffd, folder):
    def arrive(name):
        chaffd.feedback("ham", about(f"For {len(arrived)}"), f"{name}@example.test")
        arrived.append(name)

    def erase(name):
        chaffd.admin.delete(f"/v1/users/{name}@example.test").ok()

    def rename(name, to):
        chaffd.ctl("user", "rename", f"{name}@example.test", f"{to}@example.test")

    arrived = []
    for name in ("stays", "zelda", "returns", "twice", "maiden", "moves", "reused"):
        arrive(name)
    chaffd.check(about("Only scanned"), "quentin@example.test")
    chaffd.admin.post("/v1/batches", json={"note": "/home/quentin/Maildir"}).ok()
    for name in ("returns", "twice"):
        erase(name)
        arrive(name)
    rename("reused", "former")
    arrive("reused")
    chaffd.ctl("backup", folder / "backup")

    rename("maiden", "married")
    rename("moves", "moved")
    arrive("moves")
    for name in ("zelda", "twice", "married", "moves", "former", "quentin"):
        erase(name)
    arrive("newcomer")
    chaffd.stop()
    assert restore(chaffd, folder / "backup") == (6, True)  # with both names of one who married
    [replaced] = copies(chaffd)
    for _ in range(2):
        assert restore(chaffd, folder / "backup") == (6, True)
        assert users(chaffd.start()) == [
            f"{name}@example.test" for name in ("moves", "returns", "reused", "stays")]
        wait_for(lambda: not any(holds(chaffd, name) for name in (b"zelda", b"quentin", b"maiden")),
                 "the last trace to go")
        chaffd.stop()
    assert copies(chaffd)[0] == replaced
    assert restore(chaffd, chaffd.state / replaced) == (0, True)
    assert "newcomer@example.test" in users(chaffd.start())


def test_a_restore_repeats_no_erasure_of_another_site(chaffd, make_chaffd, folder):
    other = make_chaffd()
    for daemon in (chaffd, other):
        daemon.feedback("ham", about("Hello"), BOB)
    chaffd.ctl("backup", folder / "backup")
    other.admin.delete(f"/v1/users/{BOB}").ok()
    other.stop()
    assert "Erase them again" in other.ctl("restore", folder / "backup").stdout
    assert users(other.start()) == [BOB]


@pytest.mark.parametrize("rejoins", [True, False])
def test_a_restored_node_repeats_an_erasure_unless_it_rejoins(make_chaffd, postgres, folder,
                                                              rejoins):
    node = make_chaffd({"store.postgres": postgres.database()})
    node.feedback("ham", about("Hello"), BOB)
    node.ctl("backup", folder / "backup")
    node.admin.delete(f"/v1/users/{BOB}").ok()
    node.feedback("ham", about("Back again"), BOB)
    node.stop()
    assert restore(node, folder / "backup") == (1, True)
    node.restart({} if rejoins else {"store.postgres": None})
    assert stored(node) == ({"Back again"} if rejoins else set())


def test_copies_go_with_the_history_or_at_an_erasure(make_chaffd, folder):
    def leave_copies():
        daemon.stop()
        os.utime(daemon.state / "chaffd.db", (0, 0))  # its age counts from the restore
        daemon.ctl("restore", folder / "backup")
        for name in ("chaffd.db.v1", "chaffd.db.part-AbC123", "chaffd.db.v1.mine"):
            (daemon.state / name).write_text("zelda")
        daemon.start()

    def left():
        return [path.name for path in daemon.state.glob("chaffd.db.*") if "snap" not in path.name]

    preload = Preload(folder)
    daemon = make_chaffd(env=preload.env)
    daemon.feedback("ham", about("Hello"), BOB)
    daemon.ctl("backup", folder / "backup")
    leave_copies()
    os.utime(daemon.state / "chaffd.db.v1", (0, time.time() - 2 * 86400))
    preload.restart_on_day(daemon, 13)
    daemon.wait_log("event=copy_deleted")
    daemon.stop()
    assert copies(daemon) and "chaffd.db.v1" not in left()
    preload.restart_on_day(daemon, 15)
    wait_for(lambda: left() == ["chaffd.db.v1.mine"], "the copies to expire")

    preload.restart_on_day(daemon, 0)
    leave_copies()
    daemon.admin.delete(f"/v1/users/{BOB}").ok()
    assert left() == ["chaffd.db.v1.mine"]
