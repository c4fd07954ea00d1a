"""What an undo, an erasure and a start cost on a large ledger."""
import contextlib
import http.client
import signal
import sqlite3
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor

from paths import ROOT

from large_site import REPORTERS, USERS
from rig import CHECK, FEEDBACK, MEGABYTE, Chaffd, Corpus, cpu_seconds, report, running

UNDOS = 3
PROBE_RATE = 10  # reports a second, which show how long feedback waits
LEAVER = "leaver@example.org"


def report_one(daemon: Chaffd, user: str) -> None:
    daemon.ask("POST", f"{FEEDBACK}spam?user={user}", f"Subject: For {user}\n\nBuy now\n".encode())


def time_undos(daemon: Chaffd, name: str) -> list[tuple[float, float]]:
    """The CPU seconds and the seconds that each takes."""
    costs = []
    for number in range(UNDOS):
        user = f"{name}{number}@example.org"
        report_one(daemon, user)
        cpu, begun = cpu_seconds(daemon.pid), time.perf_counter()
        daemon.ask("POST", f"/v1/undo?user={user}")
        costs.append((cpu_seconds(daemon.pid) - cpu, time.perf_counter() - begun))
    return costs


def time_start(daemon: Chaffd, size: int, after: str) -> None:
    seconds = daemon.start()
    report(f"{size:,}: start to first verdict after {after}",
           f"{seconds:.2f} s, {cpu_seconds(daemon.pid):.2f} s of CPU", "2 s", seconds <= 2)


def await_rebuilding(daemon: Chaffd, wanted: bool) -> None:
    while bool(daemon.metric("chaffd_model_rebuilding")) != wanted:
        time.sleep(0.05 if wanted else 1)


def interrupt_erasure(corpus: Corpus, daemon: Chaffd, size: int) -> float:
    """Stops it during the rebuild, which is then done whole. Returns the CPU seconds of that."""
    def erase() -> None:
        with contextlib.suppress(SystemExit, OSError, http.client.HTTPException):
            daemon.ask("DELETE", f"/v1/users/{LEAVER}")

    probes = {"users": USERS, "vary": True, "rate": PROBE_RATE, "count": size}
    load = daemon.load(corpus.whole_index, FEEDBACK, first=2 * size, **probes)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(erase)
        await_rebuilding(daemon, True)
        time.sleep(1)
        longest = load.stop()["longest"]
        daemon.stop()
    time_start(daemon, size, "a stop during an erasure's rebuild")
    if not daemon.metric("chaffd_model_rebuilding"):
        raise SystemExit("the rebuild was over before the stop")
    cpu, begun = cpu_seconds(daemon.pid), time.perf_counter()
    load = daemon.load(corpus.whole_index, FEEDBACK, first=3 * size, **probes)
    await_rebuilding(daemon, False)
    cpu = cpu_seconds(daemon.pid) - cpu
    report(f"{size:,}: a full rebuild", f"{time.perf_counter() - begun:.0f} s, {cpu:.1f} s of CPU")
    time.sleep(2)  # for any snapshot that follows
    longest = max(longest, load.stop()["longest"])
    report(f"{size:,}: longest wait of a report during that erasure", f"{longest:.2f} s",
           "the hook's 3 s", longest < 3)
    return cpu


def go_back_to_format_1(daemon: Chaffd) -> None:
    """Pours the ledger into the tables of the state folder that the tests keep of that format."""
    path, old = daemon.state / "chaffd.db", daemon.state / "old.db"
    with tarfile.open(ROOT / "tests/e2e/formats/1.tar.xz") as archive:
        (name,) = (name for name in archive.getnames() if name.endswith("state/chaffd.db"))
        member = archive.extractfile(name)
        assert member is not None
        old.write_bytes(member.read())
    with contextlib.closing(sqlite3.connect(old)) as db:
        db.execute("ATTACH ? AS new", [str(path)])
        db.executescript("""
            DELETE FROM ledger; DELETE FROM ledger_samples;
            INSERT INTO ledger SELECT seq, time, kind, mailbox, batch, label, source, was,
                                      fingerprint, data FROM new.ledger;
            INSERT INTO ledger_samples SELECT l.seq, sample FROM new.ledger l
                JOIN new.ledger_samples s ON s.seq = coalesce(nullif(sample_of, 0), l.seq);""")
    old.replace(path)


def measure(corpus: Corpus, size: int) -> None:
    with running(corpus.folder / f"site{size}") as daemon:
        report_one(daemon, LEAVER)
        daemon.load(corpus.whole_index, FEEDBACK, clients=REPORTERS, users=USERS, vary=True,
                    count=size).wait()
        if daemon.stats()["model"]["position"] < size:
            raise SystemExit("not every report was learned")
        undos = time_undos(daemon, "early")
        for how, after in ((signal.SIGKILL, "`kill -9`"), (signal.SIGTERM, "a stop")):
            daemon.stop(how)
            time_start(daemon, size, after)
            await_rebuilding(daemon, False)
        whole = interrupt_erasure(corpus, daemon, size)
        cpu, seconds = max(undos + time_undos(daemon, "late"))
        report(f"{size:,}: the dearest of {2 * UNDOS} undos of a new report",
               f"{seconds:.2f} s, {cpu:.2f} s of CPU, {cpu / whole:.1%} of a full rebuild",
               "10%", cpu <= whole / 10)

        daemon.stop()
        for path in daemon.state.glob("chaffd.db.snapshot-*"):
            path.unlink()
        time_start(daemon, size, "an upgrade of the learner, with no snapshot")
        daemon.stop()
        go_back_to_format_1(daemon)
        megabytes = (daemon.state / "chaffd.db").stat().st_size / MEGABYTE
        time_start(daemon, size, f"an upgrade from format 1, of {megabytes:.0f} MB")
    if not (daemon.state / "chaffd.db.v1").exists():
        raise SystemExit("there was no upgrade")


def erase_large_user(corpus: Corpus) -> None:
    """erasing a user who has the corpus as reports, and twice over as scans"""
    with running(corpus.folder / "chaffd") as daemon:
        daemon.ctl("import", "--user", "user0@example.org", "--index", corpus.whole_index)
        scans = daemon.load(corpus.whole_index, CHECK, users=1, vary=True,
                            count=2 * len(corpus.training + corpus.rest)).wait()["count"]
        time.sleep(3)  # for the history and the snapshot to be written
        entries, cpu = daemon.stats()["model"]["position"], cpu_seconds(daemon.pid)
        load = daemon.load(corpus.whole_index, FEEDBACK, users=USERS, first=1, rate=PROBE_RATE,
                           count=USERS - 1)
        try:
            daemon.ask("DELETE", "/v1/users/user0@example.org")
        finally:
            longest = load.stop()["longest"]
        report(f"Longest wait of a report while {entries:,} entries and {scans:,.0f} scans go",
               f"{longest:.2f} s; the erasure takes {cpu_seconds(daemon.pid) - cpu:.2f} s of CPU",
               "the hook's 3 s", longest < 3)


def rebuilds(corpus: Corpus) -> None:
    """undo, erasure and start with 30,000 ledger entries"""
    measure(corpus, 30_000)


def large_rebuilds(corpus: Corpus) -> None:
    """the same with 300,000"""
    measure(corpus, 300_000)
