"""A private PostgreSQL on loopback, from Debian's package."""
import contextlib
import itertools
import os
import signal
import subprocess
from pathlib import Path

import pytest

from .system import NOBODY, PATIENCE, free_port, need_program, run, wait_for


class Postgres:
    """It runs as nobody if the tests run as root. Without `durable` it never syncs, which only a
    power cut would show."""

    def __init__(self, folder, durable=False):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not found:
            pytest.skip("needs initdb, from the package postgresql")
        self.bin = found[-1].parent
        self.data = folder / "data"
        self.log_path = folder / "log"
        self.port = free_port()
        self.durable = durable
        self.process = None
        self.numbers = itertools.count()
        self.owner = {"cwd": folder}
        self.log_path.touch()
        if os.geteuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
            self.owner.update(user=NOBODY, group=NOBODY, extra_groups=[])
        run(self.bin / "initdb", "--no-sync", "--auth=trust", "--username=postgres",
            "--encoding=UTF8", "--no-locale", self.data, **self.owner)

    def start(self):
        command = [self.bin / "postgres", "-D", self.data, "-h", "127.0.0.1", "-p", str(self.port),
                   "-k", "", *([] if self.durable else ["-F"])]
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log,
                                            stderr=log, **self.owner)
        wait_for(self._ready, "PostgreSQL to start")
        return self

    def _ready(self):
        assert self.process.poll() is None, self.log
        return run(self.bin / "pg_isready", "-d", self._conninfo("postgres"),
                   check=False).returncode == 0

    def stop(self):
        """Quits without a checkpoint, so that the next start is a recovery from a crash."""
        process, self.process = self.process, None
        if process is not None:
            process.send_signal(signal.SIGQUIT)
            process.wait(PATIENCE)

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def _conninfo(self, name):
        return f"host=127.0.0.1 port={self.port} user={name} dbname={name}"

    def sql(self, conninfo, *statements):
        """The output, one line for each row."""
        commands = [word for statement in statements for word in ("-c", statement)]
        return run(self.bin / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", conninfo,
                   *commands).stdout.strip()

    def database(self, options=""):
        """The connection string of a new, empty database, for an owner with no other rights."""
        name = f"site{next(self.numbers)}"
        self.sql(self._conninfo("postgres"), f"CREATE ROLE {name} LOGIN",
                 f"CREATE DATABASE {name} OWNER {name} {options}")
        return self._conninfo(name)

    def dump(self, conninfo):
        return run(self.bin / "pg_dump", "-d", conninfo).stdout

    def replace(self, conninfo, dump):
        """Ends its sessions and puts that dump in its place, as a failover to a replica would."""
        name, admin = conninfo.rpartition("=")[2], self._conninfo("postgres")
        self.sql(admin, f"CREATE DATABASE replica OWNER {name}")
        run(self.bin / "psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-d", f"{conninfo} dbname=replica",
            input=dump.encode())
        self.sql(admin, f"DROP DATABASE {name} WITH (FORCE)",
                 f"ALTER DATABASE replica RENAME TO {name}")

    @contextlib.contextmanager
    def offering_tls(self, host):
        """Gives the file of its self-signed certificate, which anyone may read."""
        certificate, admin = self.data.parent / "server.crt", self._conninfo("postgres")
        run(need_program("openssl", "openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
            "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={host}", "-keyout",
            self.data / "server.key", "-out", certificate, **self.owner)

        def switch(state):
            self.sql(admin, f"ALTER SYSTEM SET ssl_cert_file = '{certificate}'",
                     f"ALTER SYSTEM SET ssl = {state}", "SELECT pg_reload_conf()")
            wait_for(lambda: self.sql(admin, "SHOW ssl") == state, "the reload")
        switch("on")
        try:
            yield certificate
        finally:
            switch("off")
