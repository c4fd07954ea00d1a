"""A private OpenSMTPD, which delivers every message into one folder."""
import shutil
import smtplib
from pathlib import Path

import pytest

from . import mail
from .system import NOBODY, PATIENCE, Server, free_port, wait_for
from .unpacked import environment, unpack

FILTER = Path("/usr/libexec/opensmtpd/filter-rspamd")

DELIVERY = """
table everyone {{ "@" = "nobody" }}
action "keep" mda "cd {dir}/mail && cat > new && mv new message" virtual <everyone>
match from any for any action "keep"
"""

# Its paths and users are compiled in.
PRIVATE_SYSTEM = """
set -e
for file in passwd group resolv.conf hosts; do mount --bind $file /etc/$file; done
for folder in /run /var/spool /var/lib; do mount -t tmpfs -o mode=755 none $folder; done
mount --bind libexec /usr/libexec/opensmtpd
mkdir -p /var/lib/opensmtpd/empty
exec "$@"
"""


class OpenSMTPD(Server):
    """`config` sets up the filters, and has one `listen on all` line."""

    def __init__(self, folder, config):
        if not FILTER.exists():
            pytest.skip("needs the package opensmtpd-filter-rspamd")
        self.root = unpack("opensmtpd")
        self.dir = folder
        self.port = free_port()
        listen = f"listen on 127.0.0.1 port {self.port} hostname mx.example.test"
        (folder / "smtpd.conf").write_text(
            config.replace("listen on all", listen) + DELIVERY.format(dir=folder))
        names = ("opensmtpd", "opensmtpq")
        for file, line in (("passwd", "{}:x:{id}:{id}::/:/bin/false\n"), ("group", "{}:x:{id}:\n")):
            (folder / file).write_text(Path("/etc", file).read_text() + "".join(
                line.format(name, id=NOBODY) for name in names))
        (folder / "resolv.conf").write_text("lookup file\n")
        (folder / "hosts").write_text("127.0.0.1 localhost\n")
        (folder / "libexec").mkdir()
        for program in (FILTER, self.root / "usr/libexec/opensmtpd/mail.mda"):
            shutil.copy(program, folder / "libexec")
        (folder / "mail").mkdir()
        (folder / "mail").chmod(0o777)
        (folder / "log").touch()

    log = property(lambda self: (self.dir / "log").read_text(errors="replace"))

    def start(self):
        with (self.dir / "log").open("ab") as log:
            return self.launch(
                ["unshare", "--mount", "--uts", "sh", "-c", "hostname localhost" + PRIVATE_SYSTEM,
                 "-", self.root / "usr/sbin/smtpd", "-d", "-f", self.dir / "smtpd.conf"],
                f"127.0.0.1:{self.port}", cwd=self.dir, env=environment(self.root), stdout=log,
                stderr=log)

    def submit(self, message, to="ann@example.test"):
        """The SMTP reply to the message, as "CODE TEXT"."""
        with smtplib.SMTP("127.0.0.1", self.port, "client.example", PATIENCE) as smtp:
            smtp.ehlo()
            smtp.mail("sender@example.net")
            smtp.rcpt(to)
            code, text = smtp.data(message)
        return f"{code} {text.decode()}"

    def deliver(self, message, **options):
        """The message as it arrives."""
        reply = self.submit(message, **options)
        assert reply.startswith("250"), reply
        path = self.dir / "mail/message"
        wait_for(path.exists, "the delivery")
        arrived = path.read_bytes()
        path.unlink()
        return mail.parse(arrived)
