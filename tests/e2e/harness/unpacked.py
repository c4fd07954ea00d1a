"""Debian packages that cannot be installed beside Postfix, unpacked once into a cache."""
import fcntl
import os
import re
import tempfile
from pathlib import Path

from .system import need_root, run

CACHE = Path(os.environ.get("CHAFFD_TEST_CACHE", "/var/cache/chaffd-tests"))


def missing_libraries(packages):
    """Their names differ between Debian's releases, so apt is asked."""
    plan = run("apt-get", "install", "--simulate", "--no-install-recommends", *packages).stdout
    return re.findall(r"^Inst (lib\S+)", plan, re.MULTILINE)


def unpack(*packages):
    """The folder that holds their files and the libraries that they lack, as under /."""
    need_root(f"to run {packages[0]} privately")
    CACHE.mkdir(parents=True, exist_ok=True)
    root = CACHE / packages[0]
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as work:
                run("apt-get", "download", *packages, *missing_libraries(packages), cwd=work)
                for archive in Path(work).glob("*.deb"):
                    run("dpkg", "-x", archive, Path(work) / "root")
                # The loader ignores LD_LIBRARY_PATH for set-id programs.
                run("chmod", "-R", "ug-s", Path(work) / "root")
                (Path(work) / "root").rename(root)
    return root


def environment(root):
    folders = [root / "usr/lib", *root.glob("usr/lib/*-linux-*")]
    return {**os.environ, "LD_LIBRARY_PATH": ":".join(map(str, folders))}
