"""A private Postfix that takes mail for example.test."""
import os
import re
import shutil
import smtplib
from pathlib import Path

from .system import NOBODY, PATIENCE, Server, free_port, need_program, need_root, run, wait_for

SERVICES = """\
pickup unix n - n 60 1 pickup
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
flush unix n - n 1000? 0 flush
error unix - - n - - error
retry unix - - n - - error
discard unix - - n - - discard
showq unix n - n - - showq
proxymap unix - - n - - proxymap
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
virtual unix - n n - - virtual
lmtp unix - - n - - lmtp
smtp unix - - n - - smtp
postlog unix-dgram n - n - 1 postlogd
"""
QUEUES = ["active", "bounce", "corrupt", "defer", "deferred", "flush", "hold", "incoming",
          "maildrop", "private", "public", "saved", "trace"]


class Postfix(Server):
    """Passes mail to the milter at chaffd's kind of address, then to one Maildir or to LMTP.

    `settings` go into main.cf. With `chroot`, smtpd runs inside `queue`, as Debian's does.
    """

    def __init__(self, folder, milter=None, settings=None, *, lmtp=None, chroot=False):
        need_root("to run a private Postfix")
        self.programs = Path(need_program("postconf", "postfix")).parent
        self.dir = folder
        self.etc, self.queue = folder / "etc", folder / "q"
        self.address = f"127.0.0.1:{free_port()}"
        self._make_folders()
        if milter and not milter.startswith("unix:"):
            milter = f"inet:{milter}"
        self.settings = {
            "compatibility_level": "3.6", "queue_directory": self.queue,
            "data_directory": folder / "data", "maillog_file": folder / "log",
            "maillog_file_prefixes": folder, "myhostname": "mx.example.test", "mydestination": "",
            "inet_interfaces": "127.0.0.1", "inet_protocols": "ipv4", "alias_maps": "",
            "mynetworks": "127.0.0.0/8", "smtpd_peername_lookup": "no", "in_flow_delay": "0",
            "smtpd_authorized_xclient_hosts": "127.0.0.1", "local_header_rewrite_clients": "",
            "default_transport": "error", "relay_transport": "error", "smtp_dns_support_level":
            "disabled", "virtual_mailbox_domains": "example.test",
            "virtual_mailbox_base": folder / "mail", "virtual_mailbox_maps": "static:box/",
            "virtual_uid_maps": f"static:{NOBODY}", "virtual_gid_maps": f"static:{NOBODY}",
            "virtual_transport": f"lmtp:inet:{lmtp}" if lmtp else "virtual",
            "smtpd_milters": milter or "", "non_smtpd_milters": milter or ""}
        self._write("master.cf",
                    f"{self.address} inet n - {'y' if chroot else 'n'} - - smtpd\n{SERVICES}")
        self.configure(settings)

    def _make_folders(self):
        for path in (self.etc, self.queue / "pid", self.dir / "mail"):
            path.mkdir(parents=True)
        os.chown(self.dir / "mail", NOBODY, NOBODY)
        for path in (self.dir / "data", *(self.queue / name for name in QUEUES)):
            path.mkdir(0o700)
            shutil.chown(path, "postfix")
        for name, mode in (("maildrop", 0o1730), ("public", 0o2710)):
            shutil.chown(self.queue / name, group="postdrop")
            (self.queue / name).chmod(mode)
        (self.dir / "log").touch()

    def _write(self, name, text):
        (self.etc / name).write_text(text)
        os.utime(self.etc / name, (1, 1))  # Postfix waits for a fresh file to settle

    def configure(self, settings):
        self.settings.update(settings or {})
        self._write("main.cf", "".join(f"{k} = {v}\n" for k, v in self.settings.items()))

    def add_service(self, line):
        self._write("master.cf", f"{(self.etc / 'master.cf').read_text()}{line}\n")

    def start(self):
        daemons = self.command("postconf", "-h", "daemon_directory").stdout.strip()
        return self.launch([f"{daemons}/master", "-c", self.etc, "-d"], self.address,
                           start_new_session=True)

    def restart(self, settings=None):
        self.stop()
        self.configure(settings)
        return self.start()

    @property
    def log(self):
        return (self.dir / "log").read_text(errors="replace")

    def command(self, name, *arguments, **options):
        """Runs postconf, postqueue, postsuper, postcat or the like on this instance."""
        return run(self.programs / name, "-c", self.etc, *arguments, **options)

    def smtp(self, **xclient):
        """An open session. Keywords such as addr, name and login go to XCLIENT."""
        session = smtplib.SMTP(self.address, local_hostname="client.example", timeout=PATIENCE)
        session.ehlo()
        if xclient:
            reply = session.docmd("XCLIENT", " ".join(f"{k}={v}" for k, v in xclient.items()))
            assert reply[0] == 220, reply
            session.ehlo()
        return session

    def send(self, message, to="ann@example.test", sender="sender@example.org", **xclient):
        """Returns the queue id, or raises smtplib.SMTPResponseException for a refusal."""
        def expect(reply):
            if reply[0] != 250:
                raise smtplib.SMTPResponseException(*reply)
            return reply[1].decode()

        with self.smtp(**xclient) as session:
            expect(session.mail(sender))
            for recipient in [to] if isinstance(to, str) else to:
                expect(session.rcpt(recipient))
            return expect(session.data(re.sub(rb"\r?\n", b"\r\n", message))).split()[-1]

    def submit(self, message, to="ann@example.test", sender="sender@example.org"):
        """Sends through sendmail(1), the path of non_smtpd_milters."""
        run(self.programs / "sendmail", "-C", self.etc, "-i", "-f", sender, to, input=message)

    def _arrived(self):
        return sorted((self.dir / "mail/box/new").glob("*"))

    def receive(self, count=1):
        """Waits for that many copies, then takes all there are out of the Maildir, as bytes."""
        wait_for(lambda: len(self._arrived()) >= count, f"{count} messages from Postfix")
        messages = []
        for path in self._arrived():
            messages.append(path.read_bytes())
            path.unlink()
        return messages

    def deliver(self, message, to="ann@example.test", **options):
        """Sends to one recipient, and returns the copy that arrives."""
        self.send(message, to, **options)
        (copy,) = self.receive()
        return copy
