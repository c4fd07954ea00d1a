"""A scan's cost and the memory, beside Rspamd's Bayes classifier and bogofilter."""
import json
import resource
import shutil
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import peers
from corpora import BUILD
from rig import (CHECK, ROUNDS, Chaffd, Corpus, cpu_of_each, free_ports, in_turns, pss_megabytes,
                 report, running, with_children)

CLIENTS = 8


class ServingRspamd(peers.Rspamd):
    def settings(self) -> list[str]:
        self.http_port, self.milter_port = free_ports(2)
        return [f"--config={Path(__file__).resolve().with_name('rspamd.conf')}",
                f"--var=HTTP_PORT={self.http_port}", f"--var=MILTER_PORT={self.milter_port}"]


def installed(peer: type[peers.Peer]) -> bool:
    found = all(shutil.which(program) for program in peer.programs)
    if not found:
        report(f"Beside {peer.title}", f"skipped: install {peer.packages}")
    return found


def compare(what: str, ours: Callable[[], float], peer: str, theirs: Callable[[], float],
            target: int, rounds: int = ROUNDS) -> None:
    mine, other = in_turns(ours, theirs, rounds)
    report(what, f"{mine:.0f} µs; {peer} takes {other:,.0f} µs, {other / mine:.1f} times as much",
           f"{target} times", other / mine >= target)


def compare_daemons(corpus: Corpus, daemon: Chaffd, rspamd: ServingRspamd) -> None:
    theirs = with_children(*(server.pid for server in rspamd.servers))
    cost = partial(cpu_of_each, index=corpus.rest_index, count=len(corpus.rest), clients=CLIENTS)
    our_http = partial(cost, [daemon.pid], port=daemon.http_port, target=CHECK, token=daemon.token)
    their_http = partial(cost, theirs, port=rspamd.http_port, target="/checkv2")
    compare("CPU for a scan over HTTP", our_http, "Rspamd", their_http, 12)
    compare("The same, with a connection for each", partial(our_http, reconnect=True), "Rspamd",
            partial(their_http, reconnect=True), 12, rounds=1)
    scanned = daemon.stats()["scanned"]
    compare("CPU for a scan over the milter", partial(cost, [daemon.pid], port=daemon.milter_port),
            "Rspamd", partial(cost, theirs, port=rspamd.milter_port), 8)
    if daemon.stats()["scanned"] != scanned + ROUNDS * len(corpus.rest):
        raise SystemExit("the milter left messages unjudged")
    mine, other = pss_megabytes(daemon.pid), pss_megabytes(*theirs)
    report("Memory (PSS) after these",
           f"{mine:.0f} MB; Rspamd takes {other:.0f} MB, {other / mine:.1f} times as much",
           "5 times", other / mine >= 5)


def beside_rspamd(corpus: Corpus) -> None:
    """CPU for a scan over HTTP and the milter, and memory, beside Rspamd with Redis"""
    if not installed(ServingRspamd):
        return
    with ExitStack() as cleanup:
        daemon = cleanup.enter_context(running(corpus.folder / "chaffd"))
        daemon.ctl("import", "--index", corpus.training_index)
        rspamd = ServingRspamd(corpus.folder, cleanup)
        for message in corpus.training:
            rspamd.learn(message.path.read_bytes(), message.label, 0)
        if all(rspamd.judge(each.path.read_bytes()) == peers.NO_OPINION for each in corpus.rest):
            raise SystemExit("Rspamd has learned nothing")
        compare_daemons(corpus, daemon, rspamd)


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


def beside_bogofilter(corpus: Corpus) -> None:
    """reading, parsing, tokenizing and scoring in one process, beside bogofilter -b"""
    if not installed(peers.Bogofilter):
        return
    with running(corpus.folder / "chaffd") as daemon:
        daemon.ctl("import", "--index", corpus.training_index)
    for label, option in (("spam", "-s"), ("ham", "-n")):
        bogofilter_cpu(corpus.folder,
                       [each.path for each in corpus.training if each.label == label], option)

    def ours() -> float:
        figures = json.loads(subprocess.check_output(
            [BUILD / "bench-scan", daemon.state, corpus.rest_index]))
        return float(1e6 * figures["cpu"] / figures["count"])

    compare("Parse, tokenize and score, in process", ours, "`bogofilter -b`",
            partial(bogofilter_cpu, corpus.folder, [each.path for each in corpus.rest], "-T"), 3)
