"""What the benchmarks share: the built programs, load, and what /proc knows of a process."""
import contextlib
import ctypes
import http.client
import json
import os
import re
import signal
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpora import BUILD, Message

MEGABYTE = 2**20
SETTLE_SECONDS = 1.0  # chaffd writes history twice a second, and that belongs to a scan's cost
IDLE_SHARE = 0.02  # of one core
ROUNDS = 3
CHECK = "/v1/check?user="
FEEDBACK = "/v1/feedback/"
LIBC = ctypes.CDLL(None)


def report(what: str, figure: str, target: str = "", met: bool = True) -> None:
    verdict = f"{target}: {'met' if met else '**missed**'}" if target else ""
    print(f"| {what} | {figure} | {verdict} |", flush=True)


def write_index(path: Path, messages: Iterable[Message]) -> Path:
    path.write_bytes(b"".join(b"%s %s\n" % (message.label.encode(), bytes(message.path))
                              for message in messages))
    return path


@dataclass
class Corpus:
    """The first messages train, and the rest are scanned. `folder` is for scratch files."""
    folder: Path
    training: list[Message]
    rest: list[Message]

    def __post_init__(self) -> None:
        self.training_index = write_index(self.folder / "training", self.training)
        self.rest_index = write_index(self.folder / "rest", self.rest)
        self.whole_index = write_index(self.folder / "whole", self.training + self.rest)


def free_ports(count: int) -> list[int]:
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


def stat_fields(pid: int) -> list[str]:
    """Those of proc_pid_stat(5) from the third on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def with_children(*pids: int) -> list[int]:
    family = list(pids)
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int(stat_fields(int(entry.name))[1]) in pids:
                family.append(int(entry.name))
    return family


def cpu_seconds(*pids: int) -> float:
    """With that of the helpers that they have waited for. Their own comes from their clocks, since
    /proc counts only hundredths."""
    total, clock = 0.0, ctypes.c_int()
    for pid in pids:
        if LIBC.clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
            raise SystemExit(f"process {pid} has ended")
        total += time.clock_gettime(clock.value)
        total += sum(map(int, stat_fields(pid)[13:15])) / os.sysconf("SC_CLK_TCK")
    return total


def await_idle(*pids: int) -> None:
    before = -1.0
    while (now := cpu_seconds(*pids)) - before > IDLE_SHARE * SETTLE_SECONDS:
        before = now
        time.sleep(SETTLE_SECONDS)


def memory_megabytes(pid: int, file: str, name: str) -> float:
    match = re.search(rf"^{name}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)
    return int(match[1]) / 1024 if match else 0


def pss_megabytes(*pids: int) -> float:
    return sum(memory_megabytes(pid, "smaps_rollup", "Pss") for pid in pids)


def peak_megabytes(pid: int) -> float:
    """From /proc, since getrusage() would count the Python that the process was forked from."""
    return memory_megabytes(pid, "status", "VmHWM")


class Load:
    """A run of bench-load, under way once this is made. Keywords become its options."""

    def __init__(self, index: Path, **options: object) -> None:
        words = [f"--{name}" if value is True else f"--{name}={value}"
                 for name, value in options.items()]
        self.process = subprocess.Popen([BUILD / "bench-load", *words, index],
                                        stdout=subprocess.PIPE, bufsize=0)
        assert self.process.stdout is not None
        self.process.stdout.readline()

    def running(self) -> bool:
        return self.process.poll() is None

    def wait(self) -> dict[str, float]:
        output = self.process.communicate()[0]
        if self.process.returncode != 0:
            raise SystemExit("bench-load failed")
        figures: dict[str, float] = json.loads(output)
        return figures

    def stop(self) -> dict[str, float]:
        self.process.send_signal(signal.SIGINT)
        return self.wait()


class Chaffd:
    """A daemon with the default settings but for those given. It logs to a file."""

    def __init__(self, folder: Path, *settings: str) -> None:
        folder.mkdir(exist_ok=True)
        self.state, self.log = folder / "state", folder / "log"
        self.http_port, self.milter_port = free_ports(2)
        self.command: list[str | Path] = [
            BUILD / "chaffd", "--state", self.state, "--http", f"127.0.0.1:{self.http_port}",
            "--milter", f"127.0.0.1:{self.milter_port}", *(f"--set={each}" for each in settings)]
        self.start()

    def start(self) -> float:
        """Returns the seconds until its first verdict."""
        begun = time.perf_counter()
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, stderr=log)
        self.pid = self.process.pid
        while self.process.poll() is None:
            with contextlib.suppress(OSError):
                self.token = (self.state / "admin.token").read_text().strip()
                if self.token:  # the file may have been caught before it was written
                    self.ask("POST", "/v1/check", b"Subject: Hello\n\nAre you there?\n")
                    return time.perf_counter() - begun
            time.sleep(0.002)
        raise SystemExit(f"chaffd did not start:\n{self.log.read_text()[-2000:]}")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self.process.send_signal(how)
        self.process.wait()

    def ask(self, method: str, target: str, body: bytes | None = None) -> bytes:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.http_port)) as link:
            link.request(method, target, body, {"Authorization": f"Bearer {self.token}"})
            answer = link.getresponse()
            if answer.status != http.HTTPStatus.OK:
                raise SystemExit(f"{target}: {answer.status} {answer.read()!r}")
            return answer.read()

    def stats(self) -> Any:
        return json.loads(self.ask("GET", "/v1/stats"))

    def metric(self, name: str) -> float:
        return float(re.findall(rf"^{name} (.*)", self.ask("GET", "/metrics").decode(),
                                re.MULTILINE)[0])

    def ctl(self, *arguments: str | Path) -> None:
        subprocess.run([BUILD / "chaffctl", "--state", self.state, *arguments], check=True,
                       stdout=subprocess.DEVNULL)

    def load(self, index: Path, target: str, **options: object) -> Load:
        return Load(index, port=self.http_port, token=self.token, target=target, **options)

    def load_milter(self, index: Path, **options: object) -> Load:
        return Load(index, port=self.milter_port, **options)


@contextlib.contextmanager
def running(folder: Path, *settings: str) -> Iterator[Chaffd]:
    daemon = Chaffd(folder, *settings)
    try:
        yield daemon
    finally:
        daemon.stop()


def cpu_of_each(pids: list[int], index: Path, **options: object) -> float:
    """The microseconds of CPU that these processes spend on each message of a load."""
    before = cpu_seconds(*pids)
    count = Load(index, **options).wait()["count"]
    time.sleep(SETTLE_SECONDS)
    return 1e6 * (cpu_seconds(*pids) - before) / count


def in_turns(first: Callable[[], float], second: Callable[[], float],
             rounds: int = ROUNDS) -> tuple[float, float]:
    """The median of each. They take turns, so that a busy spell of the machine hits both."""
    pairs = [(first(), second()) for _ in range(rounds)]
    return statistics.median(a for a, _ in pairs), statistics.median(b for _, b in pairs)
