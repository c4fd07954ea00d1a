"""Times chaffd-hook from start to exit, beside cat(1), with chaffd up and then down."""
import os
import statistics
import subprocess
import time
from pathlib import Path

from paths import ROOT

from corpora import BUILD
from rig import Corpus, report

RUNS = 500


def measure(name: str, *command: str | Path) -> None:
    sample = (ROOT / "tools/samples/new-spam.eml").read_bytes()
    times = []
    for number in range(RUNS):
        message = sample + f"{name} {number}\n".encode() * 200
        start = time.perf_counter()
        subprocess.run(command, input=message, stdout=subprocess.DEVNULL, check=True)
        times.append(1000 * (time.perf_counter() - start))
    slow = statistics.quantiles(times, n=100)[-1]
    report(name, f"median {statistics.median(times):.1f} ms, 99% under {slow:.1f} ms",
           "" if command == ("cat",) else "99% under 10 ms", slow < 10)


def hook(corpus: Corpus) -> None:
    """Dovecot's hook, from its start to its exit"""
    folder = corpus.folder
    socket, spool = f"{folder}/hook.sock", f"{folder}/spool"
    command = [str(BUILD / "chaffd-hook"), "--socket", socket, "--spool", spool]
    measure("`cat`, for comparison", "cat")
    with subprocess.Popen(
            [BUILD / "chaffd", "--state", f"{folder}/state", "--milter", f"unix:{folder}/m",
             "--http", f"unix:{folder}/h", "--set", f"hook.socket={socket}",
             "--set", f"hook.spool={spool}", "--set", f"hook.mailstore={os.geteuid()}"],
            stderr=subprocess.DEVNULL) as daemon:
        try:
            while subprocess.run([*command, "check", "ann"], input=b"x",
                                 capture_output=True).returncode != 0:
                if daemon.poll() is not None:
                    raise SystemExit("chaffd did not start")
            measure("A check", *command, "check", "ann")
            measure("A report that is learned", *command, "spam", "ann")
        finally:
            daemon.terminate()
    measure("A report that is spooled while chaffd is down", *command, "spam", "ann")
