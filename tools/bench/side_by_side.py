"""A scan's cost and the memory, beside Rspamd and bogofilter."""
import json
import resource
import shutil
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from paths import RECENT

import peers
from corpora import BUILD, read_index
from rig import (CHECK, ROUNDS, Chaffd, Corpus, await_idle, cpu_of_each, in_turns, pss_megabytes,
                 report, running, with_children)
from rspamds import BayesRspamd, ServingRspamd, StockRspamd

CLIENTS = 8
Measure = Callable[..., float]


def installed(peer: type[peers.Peer]) -> bool:
    found = all(shutil.which(program) for program in peer.programs)
    if not found:
        report(f"Beside {peer.title}", f"skipped: install {peer.packages}")
    return found


def recent_mail(corpus: Corpus) -> Corpus | None:
    """Every second message trains."""
    for index in RECENT:
        if not index.exists():
            report("Recent HTML mail", f"skipped: {index} does not exist")
            return None
    messages = [message for index in RECENT for message in read_index(index)]
    folder = corpus.folder / "recent"
    folder.mkdir()
    return Corpus(folder, messages[::2], messages[1::2])


def report_ratio(what: str, unit: str, mine: float, peer: str, other: float, target: int) -> None:
    report(what, f"{mine:,.0f} {unit}; {peer} {other:,.0f} {unit}, {other / mine:.1f} times that",
           f"{target} times" if target else "", other / mine >= target)


def compare(what: str, ours: Measure, peer: str, theirs: Measure, target: int = 0,
            rounds: int = ROUNDS) -> None:
    mine, other = in_turns(ours, theirs, rounds)
    report_ratio(what, "µs", mine, peer, other, target)


class Pair:
    """chaffd and an Rspamd, which learn and scan the same mail."""

    def __init__(self, folder: Path, kind: type[ServingRspamd], cleanup: ExitStack) -> None:
        self.daemon: Chaffd = cleanup.enter_context(running(folder / "chaffd"))
        self.rspamd = kind(folder, cleanup)

    def their_pids(self) -> list[int]:
        return with_children(*(server.pid for server in self.rspamd.servers))

    def teach(self, corpus: Corpus) -> None:
        self.daemon.ctl("import", "--index", corpus.training_index)
        for message in corpus.training:
            self.rspamd.learn(message.path.read_bytes(), message.label, 0)
        if not any(self.rspamd.uses_bayes(each.path.read_bytes()) for each in corpus.rest):
            raise SystemExit("Rspamd has learned nothing")
        await_idle(self.daemon.pid, *self.their_pids())  # Rspamd compiles its rules after a start

    def compare_cpu(self, what: str, corpus: Corpus, target: int = 0, rounds: int = 1,
                    milter: bool = False, **options: object) -> None:
        daemon, rspamd = self.daemon, self.rspamd
        cost = partial(cpu_of_each, index=corpus.rest_index, count=len(corpus.rest),
                       clients=CLIENTS, **options)
        ours, theirs = partial(cost, [daemon.pid]), partial(cost, self.their_pids())
        if milter:
            ours = partial(ours, port=daemon.milter_port)
            theirs = partial(theirs, port=rspamd.milter_port)
        else:
            ours = partial(ours, port=daemon.http_port, target=CHECK, token=daemon.token)
            theirs = partial(theirs, port=rspamd.http_port, target="/checkv2")
        scanned = daemon.stats()["scanned"]
        compare(what, ours, "Rspamd", theirs, target, rounds)
        if daemon.stats()["scanned"] != scanned + rounds * len(corpus.rest):
            raise SystemExit("chaffd left messages unjudged")

    def compare_memory(self, what: str, target: int = 0) -> None:
        report_ratio(what, "MB", pss_megabytes(self.daemon.pid), "Rspamd",
                     pss_megabytes(*self.their_pids()), target)


def beside_rspamd(corpus: Corpus) -> None:
    """CPU for a scan, and memory, beside Rspamd's Bayes classifier alone"""
    if not installed(BayesRspamd):
        return
    with ExitStack() as cleanup:
        pair = Pair(corpus.folder, BayesRspamd, cleanup)
        pair.teach(corpus)
        pair.compare_cpu("CPU for a scan over HTTP", corpus, 20, ROUNDS)
        pair.compare_cpu("The same, with a connection for each", corpus, 12, reconnect=True)
        pair.compare_cpu("CPU for a scan over the milter", corpus, 8, milter=True)
        pair.compare_memory("Memory (PSS) after these", 8)
        if recent := recent_mail(corpus):
            pair.teach(recent)
            pair.compare_cpu("CPU for a scan of recent mail over HTTP", recent, rounds=ROUNDS)


def beside_stock_rspamd(corpus: Corpus) -> None:
    """the same beside Rspamd as Debian ships it, without its network look-ups"""
    if not installed(StockRspamd):
        return
    with ExitStack() as cleanup:
        pair = Pair(corpus.folder, StockRspamd, cleanup)
        pair.teach(corpus)
        pair.compare_cpu("CPU for a scan over HTTP", corpus)
        pair.compare_memory("Memory (PSS) after that")
        if recent := recent_mail(corpus):
            pair.teach(recent)
            pair.compare_cpu("CPU for a scan of recent mail over HTTP", recent)


def bogofilter_cpu(folder: Path, paths: list[Path], *options: str) -> float:
    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    done = subprocess.run(["bogofilter", "--no-config-file", "--db-transaction=no",
                           f"--bogofilter-dir={folder}", "-b", *options],
                          input=b"\n".join(map(bytes, paths)), stdout=subprocess.DEVNULL)
    if done.returncode >= peers.Bogofilter.FAILED:
        raise SystemExit("bogofilter failed")
    return 1e6 * (spent() - before) / len(paths)


def compare_in_process(what: str, corpus: Corpus, target: int = 0) -> None:
    with running(corpus.folder / "chaffd") as daemon:
        daemon.ctl("import", "--index", corpus.training_index)
    for label, option in (("spam", "-s"), ("ham", "-n")):
        bogofilter_cpu(corpus.folder,
                       [each.path for each in corpus.training if each.label == label], option)

    def ours() -> float:
        figures = json.loads(subprocess.check_output(
            [BUILD / "bench-scan", daemon.state, corpus.rest_index]))
        return float(1e6 * figures["cpu"] / figures["count"])

    compare(what, ours, "bogofilter",
            partial(bogofilter_cpu, corpus.folder, [each.path for each in corpus.rest], "-T"),
            target)


def beside_bogofilter(corpus: Corpus) -> None:
    """reading, parsing, tokenizing and scoring in one process, beside bogofilter -b"""
    if not installed(peers.Bogofilter):
        return
    compare_in_process("CPU to open, parse, tokenize and score a message", corpus, 5)
    if recent := recent_mail(corpus):
        compare_in_process("The same for recent mail", recent)
