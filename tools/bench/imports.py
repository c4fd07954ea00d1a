"""Times `chaffctl import` of a mail root into a fresh chaffd, and watches the memory of both."""
import itertools
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from corpora import BUILD
from rig import MEGABYTE, Corpus, peak_megabytes, report, running

MESSAGES = 30_000
USERS = 20
FOLDERS = {"spam": ".Junk", "ham": ".Archive"}


def write_mail(root: Path, corpus: Corpus, count: int, repeats: int) -> float:
    """Repeats the corpus, with a line that makes each copy differ. Returns the megabytes."""
    size = 0
    for number, message in zip(range(count), itertools.cycle(corpus.training + corpus.rest)):
        head, _, body = message.path.read_bytes().partition(b"\n\n")
        folder = root / f"example.org/user{number % USERS}" / FOLDERS[message.label] / "cur"
        folder.mkdir(parents=True, exist_ok=True)
        size += (folder / f"{1_600_000_000 + number}.bench:2,S").write_bytes(
            b"%s\n\nnumber%d\n%s" % (head, number, body * repeats))
    os.sync()
    return size / MEGABYTE


def time_import(folder: Path, count: int) -> tuple[float, float, float]:
    """The messages a second, and the most megabytes of chaffctl and of chaffd."""
    with running(folder) as daemon, (folder / "result").open("w+") as out:
        start, peak = time.perf_counter(), 0.0
        with subprocess.Popen([BUILD / "chaffctl", "--state", folder / "state", "--json", "import",
                               folder / "mail"], stdout=out) as client:
            while client.poll() is None:
                peak = max(peak, peak_megabytes(client.pid))
                time.sleep(0.02)
        rate = count / (time.perf_counter() - start)
        out.seek(0)
        if client.returncode != 0:
            raise SystemExit("the import failed")
        result = json.load(out)
        tagged = sum(row["left_out"].get("tagged as spam", 0) for row in result["folders"])
        if result["learned"] + tagged != count:
            raise SystemExit("not every message was learned")
        return rate, peak, peak_megabytes(daemon.pid)


def time_bogofilter(folder: Path, count: int) -> float:
    start = time.perf_counter()
    for option, name in (("-s", FOLDERS["spam"]), ("-n", FOLDERS["ham"])):
        subprocess.run(["bogofilter", "-C", "-d", folder / "bogofilter", option, "-B",
                        *folder.glob(f"mail/*/*/{name}/cur")], check=True,
                       stderr=subprocess.DEVNULL)
    return count / (time.perf_counter() - start)


def imports(corpus: Corpus) -> None:
    """an import of Maildirs: its rate beside bogofilter's, and its memory"""
    few = MESSAGES // 10
    for count, repeats, what in ((few, 1, ""), (few, 10, " with bodies ten times as long"),
                                 (MESSAGES, 1, "")):
        folder = corpus.folder / f"{count}x{repeats}"
        megabytes = write_mail(folder / "mail", corpus, count, repeats)
        rate, client, daemon = time_import(folder, count)
        report(f"{count:,} messages{what}",
               f"{megabytes:.0f} MB of mail, {rate:,.0f} a second; chaffctl takes at most "
               f"{client:.0f} MB and chaffd {daemon:.0f} MB",
               "3,000 a second" if count == MESSAGES else "", rate >= 3000)
    if shutil.which("bogofilter"):
        report(f"bogofilter on those {count:,}", f"{time_bogofilter(folder, count):,.0f} a second")
