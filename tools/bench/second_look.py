"""What the second look costs as the history grows, and what it does to scans."""
import json
import time
from functools import partial

from rig import (CHECK, FEEDBACK, SETTLE_SECONDS, Chaffd, Corpus, cpu_of_each, cpu_seconds,
                 in_turns, report, running)

HISTORY = 6000
USERS = 500
COPIES = 40
OTHER_REPORTS = 200
CPU_SECONDS = 1.0  # for each measurement, since the kernel counts in hundredths
SCAN_RATE = 100
DELIVER = "/v1/check?mta=1&user="
PHISH = """From: desk{0}@records.example
Subject: Your staff record {0}

Hello, our staff records are moving to the new payroll portal on Thursday afternoon.
Please confirm your details there before then, or your salary may be late.
It only takes a minute: https://records.example/confirm?who={0}
"""


def fill(corpus: Corpus, daemon: Chaffd, scans: int) -> None:
    """Ordinary mail, and then a campaign that two of its recipients report."""
    daemon.ctl("import", "--index", corpus.training_index)
    daemon.load_milter(corpus.rest_index, count=scans, users=USERS, clients=4, vary=True).wait()
    for copy in range(COPIES):
        daemon.ask("POST", f"{DELIVER}staff{copy}", PHISH.format(copy).encode())
    for copy in range(2):
        daemon.ask("POST", f"{FEEDBACK}spam?user=staff{copy}", PHISH.format(copy).encode())
    found = json.loads(daemon.ask("GET", "/v1/sweep"))["items"]
    if len(found) != COPIES - 2:
        raise SystemExit(f"the second look found {len(found)} copies")


def look(daemon: Chaffd) -> None:
    """The admin's first page always comes from a new look."""
    daemon.ask("GET", "/v1/sweep?limit=1")


def cpu_of_look(daemon: Chaffd) -> float:
    """In milliseconds."""
    before, looks = cpu_seconds(daemon.pid), 0
    while (spent := cpu_seconds(daemon.pid) - before) < CPU_SECONDS:
        look(daemon)
        looks += 1
    return 1000 * spent / looks


def compare(what: str, small: Chaffd, large: Chaffd) -> None:
    time.sleep(5 * SETTLE_SECONDS)  # for the snapshot and the daemon's own look
    few, many = in_turns(partial(cpu_of_look, small), partial(cpu_of_look, large))
    report(f"CPU for a second look {what}, at ten times the history",
           f"{many:.1f} ms against {few:.1f} ms, {many / few:.2f} times as much")


def median_scan(corpus: Corpus, scanning: Chaffd, looking: Chaffd) -> float:
    load = scanning.load_milter(corpus.rest_index, count=5 * SCAN_RATE, rate=SCAN_RATE,
                                users=USERS, clients=16, vary=True)
    while load.running():
        look(looking)
    return 1000 * load.wait()["median"]


def compare_scans(corpus: Corpus, daemon: Chaffd) -> None:
    def cost(target: str) -> float:
        return cpu_of_each([daemon.pid], corpus.rest_index, port=daemon.http_port, target=target,
                           token=daemon.token, users=USERS, clients=8, count=len(corpus.rest))

    plain, filed = in_turns(partial(cost, CHECK), partial(cost, DELIVER))
    report("CPU for a scan that is filed under its likeness",
           f"{filed:.0f} µs against {plain:.0f} µs, {filed / plain:.2f} times as much")


def second_look(corpus: Corpus) -> None:
    """the search for misfiled mail, at ten times the history"""
    with running(corpus.folder / "small") as small, running(corpus.folder / "large") as large:
        fill(corpus, small, HISTORY)
        fill(corpus, large, 10 * HISTORY)
        compare(f"for a campaign of {COPIES}", small, large)
        for daemon in (small, large):
            daemon.load(corpus.rest_index, FEEDBACK, count=OTHER_REPORTS, users=USERS,
                        vary=True).wait()
        compare(f"after {OTHER_REPORTS} more reports, whose matches grow with it", small, large)
        # The processors are as busy either way, so a difference would come from locks.
        apart, together = in_turns(partial(median_scan, corpus, large, small),
                                   partial(median_scan, corpus, large, large))
        report("The median scan, while looks follow one another",
               f"{together:.2f} ms, against {apart:.2f} ms when they run in another daemon")
        compare_scans(corpus, large)
