"""What the milter adds to an SMTP transaction. A delayed TCP acknowledgement would add 40 ms."""
import ctypes
import importlib
import os
import re
import statistics
import subprocess
import time
from typing import Any

from rig import Corpus, report, running

MESSAGES = 50
MAX_BYTES = 10_000_000  # Postfix refuses more
CLONE_NEWNET = 0x40000000


def leave_network() -> None:
    """From here on, this process and its children have a loopback of their own and nothing else."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET) != 0:
        raise SystemExit(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def transaction_ms(server: Any, messages: list[bytes]) -> float:
    """The median, with a session for each message."""
    times = []
    server.start()
    try:
        for message in messages:
            begun = time.perf_counter()
            with server.smtp() as session:
                session.sendmail("sender@example.org", "ann@example.test", message)
            times.append(1e3 * (time.perf_counter() - begun))
    finally:
        server.stop()
    return statistics.median(times)


def through_mtas(corpus: Corpus) -> None:
    """the time that the milter adds in Postfix and Sendmail, over TCP (needs root)"""
    if os.geteuid() != 0:
        report("Through Postfix and Sendmail", "skipped: it needs root")
        return
    system, postfix, sendmail = (importlib.import_module(f"harness.{name}")
                                 for name in ("system", "postfix", "sendmail"))
    messages = [re.sub(rb"\r?\n", b"\r\n", each.path.read_bytes()[:MAX_BYTES])
                for each in corpus.rest[:MESSAGES]]
    with system.open_folder() as folder:
        sendmail.Sendmail(folder, "")  # the first one may have to fetch its packages
    leave_network()
    with running(corpus.folder / "chaffd") as daemon:
        daemon.ctl("import", "--index", corpus.training_index)
        port = daemon.milter_port
        for name, make, milter in (
                ("Postfix", postfix.Postfix, f"127.0.0.1:{port}"),
                ("Sendmail", lambda folder, line: sendmail.Sendmail(folder, line, shared=True),
                 f"INPUT_MAIL_FILTER(`chaffd', `S=inet:{port}@127.0.0.1, F=T')")):
            scanned = daemon.stats()["scanned"]
            with system.open_folder() as first, system.open_folder() as second:
                bare = transaction_ms(make(first, ""), messages)
                filtered = transaction_ms(make(second, milter), messages)
            if daemon.stats()["scanned"] != scanned + len(messages):
                raise SystemExit(f"{name} did not show chaffd every message")
            report(f"An SMTP session through {name}",
                   f"{filtered:.1f} ms, and {bare:.1f} ms without the milter", "no 40 ms stall",
                   filtered - bare < 20)
