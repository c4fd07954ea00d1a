"""A site that grows to 5,000 users of 20 reports each, and what chaffd does with it."""
import codecs
import itertools
import signal
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from corpora import Message
from rig import (CHECK, FEEDBACK, Chaffd, Corpus, cpu_of_each, in_turns, peak_megabytes,
                 pss_megabytes, report, running, write_index)

USERS = 5000
REPORTS = 20 * USERS
REPORTERS = 16
SCANNERS = 8
SCAN_RATE = 1000
REBUILD_SECONDS = 20
SNAPSHOT_REPORTS = 600  # enough to make one due


def grow(corpus: Corpus, daemon: Chaffd, users: int, first: int, count: int) -> float:
    """Scans so many messages and then reports them. Returns the reports a second."""
    mail = {"first": first, "count": count, "users": users, "vary": True}
    position = daemon.stats()["model"]["position"]
    daemon.load(corpus.whole_index, CHECK, clients=SCANNERS, **mail).wait()
    seconds = daemon.load(corpus.whole_index, FEEDBACK, clients=REPORTERS, **mail).wait()["seconds"]
    if daemon.stats()["model"]["position"] < position + count:
        raise SystemExit("not every report was learned")
    return count / seconds


def report_feedback(what: str, rate: float) -> None:
    report(what, f"{rate:,.0f} a second", "3,000", rate >= 3000)


def feedback(corpus: Corpus) -> None:
    """acknowledged, durable feedback from 16 clients"""
    with running(corpus.folder / "chaffd") as daemon:
        daemon.ctl("import", "--index", corpus.training_index)
        figures = daemon.load(corpus.rest_index, FEEDBACK, clients=REPORTERS, users=USERS // 10,
                              count=REPORTS // 10, vary=True).wait()
        report_feedback(f"Durable feedback from {REPORTERS} clients",
                        figures["count"] / figures["seconds"])


def compare_costs(corpus: Corpus, small: Chaffd, large: Chaffd) -> None:
    firsts = itertools.count(2 * REPORTS, len(corpus.rest))

    def cost(daemon: Chaffd, users: int, target: str) -> float:
        return cpu_of_each([daemon.pid], corpus.rest_index, port=daemon.http_port,
                           token=daemon.token, target=target, users=users, clients=SCANNERS,
                           count=len(corpus.rest), first=next(firsts), vary=True)

    for what, target in (("scan", CHECK), ("report", FEEDBACK)):
        few, many = in_turns(partial(cost, small, USERS // 10, target),
                             partial(cost, large, USERS, target))
        report(f"CPU for a {what} at ten times the ledger, history and users",
               f"{many:.0f} µs against {few:.0f} µs, {many / few:.2f} times as much",
               "flat, within a quarter", many / few <= 1.25)


def time_starts(daemon: Chaffd) -> None:
    for how, after in ((signal.SIGKILL, "`kill -9` at the end of that flood"),
                       (signal.SIGTERM, "a stop")):
        daemon.stop(how)
        seconds = daemon.start()
        report(f"Start to first verdict with {REPORTS:,} entries, after {after}",
               f"{seconds:.2f} s", "under 1 s", seconds < 1)


def await_snapshot(corpus: Corpus, daemon: Chaffd) -> None:
    with daemon.log.open("rb") as log:
        log.seek(0, 2)
        daemon.load(corpus.whole_index, FEEDBACK, first=REPORTS, count=SNAPSHOT_REPORTS,
                    users=USERS, vary=True).wait()
        while b"event=snapshot " not in log.read():
            time.sleep(0.1)


def write_foreign_mail(corpus: Corpus) -> Path:
    """The corpus in ROT13, whose words are all new to the model and so crowd others out."""
    messages = []
    for number, message in enumerate(corpus.training + corpus.rest):
        head, gap, body = message.path.read_bytes().partition(b"\n\n")
        messages.append(Message(message.label, corpus.folder / f"{number}.eml"))
        messages[-1].path.write_bytes(
            head + gap + codecs.encode(body.decode("latin-1"), "rot13").encode("latin-1"))
    return write_index(corpus.folder / "foreign", messages)


def time_latency(corpus: Corpus, daemon: Chaffd) -> None:
    foreign = write_foreign_mail(corpus)
    chores: dict[str, Callable[[], object]] = {
        "with nothing else to do": lambda: time.sleep(3),
        "during a snapshot": lambda: await_snapshot(corpus, daemon),
        "during an import": lambda: daemon.ctl("import", "--index", foreign),
        "during a backup": lambda: daemon.ctl("backup", corpus.folder / "backup"),
        "during a retrain": lambda: daemon.ctl("retrain", "--force"),
    }
    seconds = {}
    for when, chore in chores.items():
        scans = daemon.load(corpus.rest_index, CHECK, clients=32, users=USERS, rate=SCAN_RATE,
                            count=3600 * SCAN_RATE)
        try:
            chore()
        finally:
            figures = scans.stop()
        seconds[when] = figures["seconds"]
        report(f"Latency at {SCAN_RATE:,} scans a second, {when}",
               f"median {1e3 * figures['median']:.1f} ms, 99% under {1e3 * figures['p99']:.1f} ms, "
               f"longest {1e3 * figures['longest']:.0f} ms", "99% under 10 ms",
               figures["p99"] < 0.010)
    report("That backup", f"{seconds['during a backup']:.0f} s")
    retrain = seconds["during a retrain"]
    report(f"That retrain, a full rebuild of {REPORTS:,} entries", f"{retrain:.0f} s",
           f"{REBUILD_SECONDS} s", retrain <= REBUILD_SECONDS)


def large_site(corpus: Corpus) -> None:
    """5,000 users and 100,000 reports: memory, start, cost against a tenth of that, and latency"""
    with running(corpus.folder / "large") as large:
        report_feedback(f"Durable feedback from {REPORTERS} clients, {REPORTS:,} reports on end",
                        grow(corpus, large, USERS, 0, REPORTS))
        peak = peak_megabytes(large.pid)
        report(f"Memory with {USERS:,} users of {REPORTS // USERS} reports each",
               f"{pss_megabytes(large.pid):.0f} MB (PSS), at most {peak:.0f} MB resident",
               "under 200 MB", peak < 200)
        time_starts(large)
        with running(corpus.folder / "small") as small:
            grow(corpus, small, USERS // 10, 0, REPORTS // 10)
            compare_costs(corpus, small, large)
        time_latency(corpus, large)
        peak = peak_megabytes(large.pid)
        report("Memory during these, with two models for the retrain",
               f"at most {peak:.0f} MB resident", "under 200 MB", peak < 200)
