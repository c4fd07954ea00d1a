"""What the tests need from the host: programs, ports, folders and patience."""
import contextlib
import os
import random
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("CHAFFD_BUILD", ROOT / "build")).resolve()
PATIENCE = 60  # seconds; only a failing test waits this long
NOBODY = 65534

_port_claims = []


def built(name):
    """The path of one of our programs."""
    path = BUILD / name
    if not path.exists():
        pytest.fail(f"{path} is not built; set CHAFFD_BUILD or run tools/test", pytrace=False)
    return path


def need_root(why):
    if os.geteuid() != 0:
        pytest.skip(f"needs root: {why}")


def need_program(name, package):
    """The path of a program from a Debian package. Skips the test without it."""
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin")
    if path is None:
        pytest.skip(f"needs {name}, from the package {package}")
    return path


def need_systemd():
    if b"libsystemd.so" not in built("chaffd").read_bytes():
        pytest.skip("built without libsystemd")


def run(*command, input=b"", check=True, **options):
    """Runs a command to its end. The result's stdout and stderr are text."""
    done = subprocess.run([str(word) for word in command], capture_output=True,
                          input=input.encode() if isinstance(input, str) else input,
                          **{"timeout": 5 * PATIENCE, **options})
    done.stdout = done.stdout.decode(errors="replace")
    done.stderr = done.stderr.decode(errors="replace")
    assert_no_sanitizer_report(done.stderr)
    if check:
        assert done.returncode == 0, \
            f"{done.args} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done


def assert_no_sanitizer_report(text):
    for mark in ("Sanitizer:", ": runtime error: "):
        at = text.find(mark)
        assert at < 0, "sanitizer report:\n" + text[max(0, at - 200):at + 8000]


def wait_for(condition, what="a condition", timeout=PATIENCE):
    """Polls until condition() gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    return result


def free_port():
    """A loopback port that no other test run gets while this one lasts.

    It lies below the kernel's ephemeral ports, so no client takes it during a restart.
    """
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0chaffd-test-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
            continue
        _port_claims.append(claim)
        return port


def connect(address, timeout=PATIENCE):
    """A socket connected to "HOST:PORT" or "unix:PATH"."""
    if not address.startswith("unix:"):
        host, _, port = address.rpartition(":")
        stream = socket.create_connection((host.strip("[]"), int(port)), timeout)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return stream
    stream = socket.socket(socket.AF_UNIX)
    try:
        stream.settimeout(timeout)
        stream.connect(address.removeprefix("unix:"))
    except OSError:
        stream.close()
        raise
    return stream


def listens(address):
    try:
        connect(address).close()
    except OSError:
        return False
    return True


@contextlib.contextmanager
def open_folder(parent="/tmp"):
    """A temporary folder that other users can enter, with a path short enough for sockets."""
    path = Path(tempfile.mkdtemp(prefix="chaffd-", dir=parent))
    path.chmod(0o755)
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


class Server:
    """A program in the foreground, whose subclass has a `log`."""
    process = None

    def launch(self, command, address, **options):
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)
        self.listening_on = address
        wait_for(lambda: self.process.poll() is not None or listens(address), type(self).__name__)
        assert self.process.poll() is None, self.log
        return self

    def stop(self):
        """Also waits for its children to close the socket.

        Postfix can share a port with them, so they would take some of a new server's clients.
        """
        if self.process is not None:
            end(self.process)
            self.process = None
            wait_for(lambda: not listens(self.listening_on), f"{type(self).__name__} to stop")


def end(process):
    """Stops a child with SIGTERM, and returns its exit status."""
    process.terminate()
    try:
        return process.wait(PATIENCE)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
        raise
