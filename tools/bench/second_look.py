"""What the second look costs as the history grows, and what it does to scans."""
import json
import time
from functools import partial

from rig import FEEDBACK, Chaffd, Corpus, in_turns, report, running

HISTORY = 6000
USERS = 500
COPIES = 40
OTHER_REPORTS = 200
LOOKS = 31
SCAN_RATE = 200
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
        daemon.ask("POST", f"/v1/check?mta=1&user=staff{copy}", PHISH.format(copy).encode())
    for copy in range(2):
        daemon.ask("POST", f"{FEEDBACK}spam?user=staff{copy}", PHISH.format(copy).encode())
    found = json.loads(daemon.ask("GET", "/v1/sweep"))["items"]
    if len(found) != COPIES - 2:
        raise SystemExit(f"the second look found {len(found)} copies")


def look(daemon: Chaffd) -> float:
    """Its milliseconds. The admin's first page always comes from a new look."""
    begun = time.perf_counter()
    daemon.ask("GET", "/v1/sweep?limit=1")
    return 1000 * (time.perf_counter() - begun)


def compare(what: str, small: Chaffd, large: Chaffd) -> None:
    few, many = in_turns(partial(look, small), partial(look, large), LOOKS)
    report(f"A second look {what}, at ten times the history",
           f"{many:.1f} ms against {few:.1f} ms, {many / few:.2f} times as long")


def median_scan(corpus: Corpus, daemon: Chaffd, looking: bool) -> float:
    load = daemon.load_milter(corpus.rest_index, count=5 * SCAN_RATE, rate=SCAN_RATE, users=USERS,
                              clients=4, vary=True)
    while looking and load.running():
        look(daemon)
    return 1000 * load.wait()["median"]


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
        idle, busy = in_turns(partial(median_scan, corpus, large, False),
                              partial(median_scan, corpus, large, True))
        report("The median scan, while looks follow one another",
               f"{busy:.2f} ms against {idle:.2f} ms without")
