"""Ways to make trouble for a daemon under test."""
import contextlib
import ctypes
import os
import sqlite3
import subprocess
from pathlib import Path

import pytest

from .system import built, need_program, need_root, run, wait_for

PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207
WAIT_FOR_THREADS = 0x40000000  # __WALL


@contextlib.contextmanager
def writes_held_up(daemon):
    """Holds the database's write lock. Each of chaffd's writes waits five seconds, then fails."""
    with contextlib.closing(sqlite3.connect(daemon.state / "chaffd.db", timeout=60)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


@contextlib.contextmanager
def thread_frozen(daemon, name):
    """Stops the one thread of this name, once it is idle, as a debugger would."""
    (task,) = [task for task in Path(f"/proc/{daemon.pid}/task").iterdir()
               if (task / "comm").read_text() == f"{name}\n"]
    wait_for(lambda: "State:\tS" in (task / "status").read_text(), "the thread to rest")
    libc, thread = ctypes.CDLL(None, use_errno=True), int(task.name)
    if libc.ptrace(PTRACE_SEIZE, thread, None, None) != 0:
        pytest.skip(f"needs ptrace: {os.strerror(ctypes.get_errno())}")
    assert libc.ptrace(PTRACE_INTERRUPT, thread, None, None) == 0
    os.waitpid(thread, WAIT_FOR_THREADS)
    try:
        yield
    finally:
        assert libc.ptrace(PTRACE_DETACH, thread, None, None) == 0


class Preload:
    """Controls preload.c in a daemon that is started with `env`. No other process is affected."""

    def __init__(self, folder, power_cuts=False):
        self.clock, self.hold, self.synced = (folder / name for name in ("clock", "hold", "synced"))
        self.hold_copy = folder / "hold-copy"
        self.env = {"LD_PRELOAD": str(built("tests/preload.so")), "FAULT_CLOCK": str(self.clock),
                    "FAULT_HOLD": str(self.hold), "FAULT_COPY": str(self.hold_copy),
                    "ASAN_OPTIONS": os.getenv("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}
        if power_cuts:
            self.synced.mkdir()
            self.env["FAULT_SYNCED"] = str(self.synced)

    def shift_clock(self, seconds):
        self.clock.with_suffix(".new").write_text(str(seconds))
        self.clock.with_suffix(".new").rename(self.clock)

    def restart_on_day(self, daemon, day):
        """So many days from now. The time of its last run is deleted, so that it believes that."""
        daemon.stop()
        with contextlib.closing(sqlite3.connect(daemon.state / "chaffd.db")) as database, database:
            database.execute("DELETE FROM facts WHERE name = 'time'")
        self.shift_clock(day * 86400)
        daemon.start()

    def hold_rebuilder(self):
        """From the daemon's next start."""
        self.hold.touch()

    def release_rebuilder(self):
        self.hold.unlink(missing_ok=True)

    def cut_power(self, daemon):
        """Kills it, and takes from its database files all that was not synced."""
        daemon.kill()
        listing = (self.synced / str(daemon.state.stat().st_ino)).read_text().splitlines()
        kept = {name: copy.read_bytes() if (copy := self.synced / inode).exists() else b""
                for inode, name in map(str.split, listing) if name.startswith("chaffd.db")}
        for path in [*daemon.state.glob("chaffd.db*"), *self.synced.iterdir()]:
            path.unlink()
        listing = []
        for name, content in kept.items():
            (daemon.state / name).write_bytes(content)
            inode = (daemon.state / name).stat().st_ino
            (self.synced / str(inode)).write_bytes(content)
            listing.append(f"{inode} {name}\n")
        (self.synced / str(daemon.state.stat().st_ino)).write_text("".join(listing))


class SmallDisk:
    """A tmpfs in a mount namespace of its own, which ends with the test.

    A program started under `wrapper` finds `state` on it. Others get there by a symbolic link,
    which the mount hides.
    """

    def __init__(self, folder, megabytes):
        need_root("to mount a file system")
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", str(folder)]
        unshare = [need_program("unshare", "util-linux"), "--mount"]
        if (trial := run(*unshare, *mount, check=False)).returncode != 0:
            pytest.skip(f"needs a mount namespace: {trial.stderr}")
        self.holder = subprocess.Popen([*unshare, "sh", "-c", '"$@" && echo && read -r _', "sh",
                                        *mount], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.holder.stdout.readline() == b"\n"
        inside = Path(f"/proc/{self.holder.pid}/root{folder}")
        self.wrapper = ["nsenter", "--mount", "--root", "--wd", "--target", self.holder.pid]
        self.ballast = inside / "ballast"
        self.state = folder / "state"
        self.state.symlink_to(inside / "state")

    def fill(self):
        with self.ballast.open("ab", buffering=0) as ballast, \
                pytest.raises(OSError, match="No space left"):
            while True:
                ballast.write(bytes(1 << 20))

    def free(self):
        self.ballast.unlink()

    def close(self):
        self.holder.communicate()
