"""A private Dovecot with the shipped configuration and Sieve scripts."""
import contextlib
import imaplib
import os
import shutil
import smtplib
import socket

from .system import NOBODY, PATIENCE, ROOT, Server, assert_no_sanitizer_report, built, \
    free_port, need_program, need_root, run

BASE = """\
base_dir = {dir}/run
state_dir = {dir}/state
log_path = {dir}/log
protocols = imap lmtp
listen = 127.0.0.1
ssl = no
mail_location = maildir:~/Maildir
mail_fsync = never
# No growing delays after wrong passwords.
service anvil {{
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
# A hook with sanitizers reserves terabytes of addresses.
default_vsz_limit = 0
passdb {{
  {passdb}
}}
userdb {{
  driver = static
  args = uid={uid} gid={uid} home={dir}/home/%u
}}
service imap-login {{
  inet_listener imap {{
    port = {imap}
  }}
}}
service lmtp {{
  inet_listener lmtp {{
    port = {lmtp}
  }}
}}
namespace inbox {{
  inbox = yes
  mailbox Junk {{
    auto = subscribe
    special_use = \\Junk
  }}
}}
"""


def hook_settings():
    """What a Chaffd needs to serve a Dovecot of this harness."""
    return {"hook.socket": "{dir}/hook.sock", "hook.spool": "{dir}/spool",
            "hook.mailstore": NOBODY}


class Dovecot(Server):
    """Any user name logs in, and all mail belongs to nobody. `extra` ends the config file.

    With a Chaffd that has hook_settings(), the files of conf/dovecot are installed for it.
    With `passwords`, only the names in that dictionary log in.
    """

    def __init__(self, folder, chaffd=None, extra="", passwords=None):
        need_root("to run a private Dovecot")
        self.program = need_program("dovecot", "dovecot-imapd")
        need_program("sievec", "dovecot-sieve")
        self.dir = folder
        self.config = folder / "dovecot.conf"
        self.imap_port, lmtp_port = free_port(), free_port()
        self.imap_url = f"imap://127.0.0.1:{self.imap_port}"
        self.lmtp = f"127.0.0.1:{lmtp_port}"
        (folder / "log").touch()
        (folder / "home").mkdir()
        os.chown(folder / "home", NOBODY, NOBODY)
        passdb = "driver = static\n  args = password=secret"
        if passwords is not None:
            (folder / "passwd").write_text("".join(
                f"{name}:{{PLAIN.hex}}{password.encode().hex()}::::::nodelay\n"
                for name, password in passwords.items()))
            passdb = f"driver = passwd-file\n  args = {folder}/passwd"
        self.config.write_text(
            BASE.format(dir=folder, uid=NOBODY, imap=self.imap_port, lmtp=lmtp_port, passdb=passdb)
            + (self._install_glue(chaffd) if chaffd else "") + extra)

    def _install_glue(self, chaffd):
        """Copies them, because the mail user may be unable to reach the source tree."""
        shutil.copytree(ROOT / "conf/dovecot", self.dir / "chaffd/dovecot")
        shutil.copy(built("chaffd-hook"), self.dir / "chaffd")
        run("chmod", "-R", "a+rX", self.dir / "chaffd")
        text = (self.dir / "chaffd/dovecot/95-chaffd.conf.in").read_text()
        for shipped, ours in {"@libexecdir@": self.dir, "@datadir@": self.dir,
                              "/run/chaffd/hook.sock": chaffd.setting("hook.socket"),
                              "/var/spool/chaffd": chaffd.setting("hook.spool")}.items():
            text = text.replace(shipped, str(ours))
        return text

    def start(self):
        return self.launch([self.program, "-F", "-c", self.config], self.lmtp)

    def stop(self):
        super().stop()
        assert_no_sanitizer_report(self.log)

    @property
    def log(self):
        return (self.dir / "log").read_text(errors="replace")

    def doveadm(self, *arguments, **options):
        return run("doveadm", "-c", self.config, *arguments, **options)

    def deliver(self, message, user):
        """Straight over LMTP. The message is filed on return."""
        with smtplib.LMTP(*self.lmtp.split(":"), "mx.example.test", timeout=PATIENCE) as session:
            session.sendmail("sender@example.org", user, message)

    @contextlib.contextmanager
    def login(self, user):
        with imaplib.IMAP4("127.0.0.1", self.imap_port, timeout=5 * PATIENCE) as session:
            session.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            session.login(user, "secret")
            yield Mailbox(session)


def _ok(reply):
    assert reply[0] == "OK", reply
    return reply[1]


class Mailbox:
    """One user's folders, over IMAP."""

    def __init__(self, session):
        self.session = session

    def count(self, folder):
        return int(_ok(self.session.select(f'"{folder}"'))[0])

    def append(self, folder, message):
        self.session.create(f'"{folder}"')
        _ok(self.session.append(f'"{folder}"', None, None, message))

    def move_all(self, source, target):
        self.session.create(f'"{target}"')
        assert self.count(source) > 0
        _ok(self.session.uid("MOVE", "1:*", f'"{target}"'))
