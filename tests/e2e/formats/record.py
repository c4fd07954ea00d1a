"""Records a small site, with model-written mail, as a release stores it. In tests/e2e, run
    CHAFFD_BUILD=THAT-RELEASES-BUILD /usr/bin/python3 -m formats.record
It writes N.tar.xz for format N. The tokens in there open nothing but that made-up site.
"""
import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

from harness import mail, milter
from harness.chaffd import Chaffd
from harness.postgres import Postgres
from harness.system import open_folder, run

# Nothing may expire or be learned from silence, however long ago the site was recorded.
SETTINGS = {"history.keep": "99y", "learning.keep_withdrawn": "99y", "silence.enabled": False}
ANN, BOB, CAT, EVE = (f"{name}@example.test" for name in ("ann", "bob", "cat", "eve"))
LISTINGS = ["feedback", "users", "lists", "tokens", "history"]
MAIL = {
    **{f"spam/{n}": mail.spam(f"format {n}") for n in range(20)},
    **{f"ham/{n}": mail.ham(f"format {n}") for n in range(20)},
    **{f"undone/{n}": mail.ham(f"undone {n}") for n in range(2)},
    **{name: mail.ham(name) for name in ("relabelled", "forgotten", "withdrawn", "erased")},
    "newsletter": mail.newsletter(), "reported": mail.spam("reported"),
    "scanned": mail.ham("scanned", subject="Grüße"),
}


def populate(daemon):
    """Makes entries of every kind, before and after a snapshot. Returns what the daemon told."""
    for name, message in MAIL.items():
        (daemon.dir / "mail" / name).parent.mkdir(parents=True, exist_ok=True)
        (daemon.dir / "mail" / name).write_bytes(message)

    def ctl(command):
        return json.loads(daemon.ctl("--json", *command.split(), cwd=daemon.dir).stdout)

    ctl("import --spam mail/spam --ham mail/ham")
    ctl(f"undo --batch {ctl('import --spam mail/undone')['batch']}")
    daemon.feedback("spam", MAIL["newsletter"], "maiden@example.test")
    daemon.feedback("ham", MAIL["withdrawn"], EVE)
    daemon.feedback("ham", MAIL["erased"], "gone@example.test")
    daemon.feedback("spam", MAIL["relabelled"], ANN)
    daemon.feedback("spam", MAIL["forgotten"], BOB)
    tokens = {name: ctl(f"token add {options}") for name, options in [
        ("ann", f"--user {ANN}"), ("scan", "--role scan --note mx"), ("revoked", f"--user {BOB}")]}
    for command in [f"user rename maiden@example.test {ANN}", f"undo --user {EVE}",
                    "user erase gone@example.test", f"user set {BOB} --threshold 0.75",
                    "list block pest.example", "list block former.example",
                    f"list allow friend@pest.example --owner {ANN} --unauthenticated"]:
        ctl(command)
    milter.scan(daemon.milter, b"Message-ID: <sent@example.test>\n\nHello", to="pat@far.example",
                login=ANN)
    daemon.restart()

    daemon.feedback("ham", MAIL["relabelled"], ANN)
    daemon.feedback("forget", MAIL["forgotten"], BOB)
    for command in [f"user set {CAT} --personal-only yes", "list remove former.example",
                    "list block @noise.example --owner @example.test",
                    f"token revoke {tokens['revoked']['id']}"]:
        ctl(command)
    with milter.Milter(daemon.milter) as mta:
        mta.send(milter.message_packets(MAIL["scanned"], to=[ANN, BOB])
                 + milter.packet("D", "i", "4F2A81C0D3", data=b"E") + milter.packet("E"))
        scans = {"scanned": mta.answer().added["X-Chaffd-Id"].strip(),
                 "reported": daemon.check(MAIL["reported"], CAT)["id"]}
    daemon.feedback("spam", id=scans["reported"], user=CAT)
    ctl("backup backup.db")
    return {"secrets": {name: token["token"] for name, token in tokens.items()}, "scans": scans,
            "sent": "<sent@example.test>",
            **{name: listing(daemon, name) for name in LISTINGS}}


def listing(daemon, name):
    return daemon.control.get(f"/v1/{name}", limit=500).ok()["items"]


def format_of(database):
    with closing(sqlite3.connect(database)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def dump(postgres, conninfo, *options):
    text = run(postgres.bin / "pg_dump", "--no-owner", *options, conninfo).stdout
    return "".join(line for line in text.splitlines(keepends=True)
                   if not line.startswith(("--", "\n", "\\restrict", "\\unrestrict")))


def record(daemon, postgres):
    folder, conninfo = daemon.dir, postgres.database()
    (folder / "notes.json").write_text(json.dumps(populate(daemon)))
    daemon.kill()  # so that the folder has a write-ahead log, and entries after its snapshot
    path = Path(__file__).parent / f"{format_of(folder / 'backup.db')}.tar.xz"
    with tarfile.open(path, "w:xz") as archive:
        for name in ("state", "backup.db", "mail", "notes.json"):
            archive.add(folder / name, name)
        daemon.ctl("migrate", "postgres", "--postgres", conninfo)
        daemon.restart({"store.postgres": conninfo, "store.node": "recorder"}).stop()
        (folder / "postgres.sql").write_text(dump(postgres, conninfo))
        archive.add(folder / "postgres.sql", "postgres.sql")


if __name__ == "__main__":
    with open_folder() as ours, open_folder() as theirs:
        servers = Chaffd(ours, SETTINGS), Postgres(theirs)
        try:
            record(*(server.start() for server in servers))
        finally:
            for server in servers:
                server.stop()
