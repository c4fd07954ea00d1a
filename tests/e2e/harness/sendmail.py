"""A private Sendmail that takes mail for example.test. It has no network: each SMTP session is one
process on a socket pair, and the milter is on a unix socket."""
import smtplib
import socket
import subprocess

from .system import NOBODY, PATIENCE, run, wait_for
from .unpacked import environment, unpack

SOURCE = """\
include(`{root}/usr/share/sendmail/cf/m4/cf.m4')
OSTYPE(`linux')
define(`confDOMAIN_NAME', `mx.example.test')
define(`QUEUE_DIR', `{dir}/q')
define(`confSERVICE_SWITCH_FILE', `{dir}/switch')
define(`confDEF_USER_ID', `{nobody}:{nobody}')
define(`confTO_IDENT', `0')
define(`confDONT_PROBE_INTERFACES', `True')
define(`confDONT_BLAME_SENDMAIL', `TrustStickyBit')
define(`confQUEUE_LA', `1000')
define(`confREFUSE_LA', `1000')
undefine(`ALIAS_FILE')
undefine(`STATUS_FILE')
FEATURE(`no_default_msa')
FEATURE(`nocanonify')
FEATURE(`accept_unresolvable_domains')
{filter}
MODIFY_MAILER_FLAGS(`LOCAL', `-w')
define(`LOCAL_MAILER_PATH', `{dir}/deliver')
define(`LOCAL_MAILER_ARGS', `deliver $u')
MAILER(`local')
MAILER(`smtp')
LOCAL_DOMAIN(`example.test')
"""


class Sendmail:
    """`filter_lines` go into its sendmail.mc. Sendmail asks DNS whatever its settings, so `shared`,
    which lets it reach a milter over TCP, is for callers in a network namespace of their own."""

    def __init__(self, folder, filter_lines, shared=False):
        self.namespaces = ["--uts"] if shared else ["--uts", "--net"]
        self.root = unpack("sendmail-bin", "sendmail-base", "sendmail-cf", "m4")
        self.dir, self.queue, self.out = folder, folder / "q", folder / "out"
        self.sessions = []
        self.queue.mkdir(0o700)
        self.out.mkdir()
        self.out.chmod(0o777)
        (folder / "log").touch()
        (folder / "switch").write_text("hosts files\naliases files\n")
        (folder / "deliver").write_text(
            f"#!/bin/sh\ncd {self.out} && /bin/cat >$$.part && /bin/mv $$.part $$.eml\n")
        (folder / "deliver").chmod(0o755)
        source = SOURCE.format(root=self.root, dir=folder, nobody=NOBODY, filter=filter_lines)
        (folder / "sendmail.cf").write_text(
            run(self.root / "usr/bin/m4", f"-D_CF_DIR_={self.root}/usr/share/sendmail/cf/",
                input=source).stdout)

    def start(self):
        return self

    def stop(self):
        for process in self.sessions:
            process.kill()
            process.wait()

    @property
    def log(self):
        return (self.dir / "log").read_text(errors="replace")

    def smtp(self):
        ours, theirs = socket.socketpair()
        with theirs, (self.dir / "log").open("ab") as log:
            self.sessions.append(subprocess.Popen(
                ["unshare", *self.namespaces, "sh", "-c", 'hostname mx.example.test && exec "$@"',
                 "-", self.root / "usr/libexec/sendmail/sendmail", "-C", self.dir / "sendmail.cf",
                 "-bs"], stdin=theirs, stdout=theirs, stderr=log, env=environment(self.root)))
        ours.settimeout(PATIENCE)
        session = smtplib.SMTP(local_hostname="client.example")
        session.sock = ours
        greeting = session.getreply()
        assert greeting[0] == 220, greeting
        session.ehlo()
        return session

    def receive(self):
        """Waits for one copy and takes it."""
        path = wait_for(lambda: next(self.out.glob("*.eml"), None), "a message from Sendmail")
        copy = path.read_bytes()
        path.unlink()
        return copy
