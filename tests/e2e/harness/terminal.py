"""Runs a program as a person would, on a terminal."""
import contextlib
import os
import pty
import subprocess

from .system import PATIENCE, assert_no_sanitizer_report


def on_terminal(*command, typed=b"", **env):
    """Returns the exit status and all that the terminal was sent."""
    ours, theirs = pty.openpty()
    inherited = {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
    with subprocess.Popen([str(word) for word in command], stdin=theirs, stdout=theirs,
                          stderr=theirs, env={**inherited, "TERM": "xterm", **env}) as process:
        os.close(theirs)
        os.write(ours, typed)
        screen = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while piece := os.read(ours, 65536):
                screen += piece
        os.close(ours)
        assert_no_sanitizer_report(screen.decode())
        return process.wait(PATIENCE), screen.decode()
