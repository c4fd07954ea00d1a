"""A private Dovecot, 2.3 or 2.4, with the shipped configuration and Sieve scripts."""
import base64
import contextlib
import functools
import imaplib
import os
import re
import shutil
import smtplib
import socket

from .system import NOBODY, PATIENCE, ROOT, Server, assert_no_sanitizer_report, built, \
    free_port, listens, need_program, need_root, run, wait_for

# Each is for Dovecot 2.3, and for 2.4. A hook with sanitizers reserves terabytes of addresses.
STORAGE = ("mail_location = maildir:~/Maildir\ndefault_vsz_limit = 0\n",
           "dovecot_config_version = 2.4.0\ndovecot_storage_version = 2.4.0\n"
           "mail_driver = maildir\nmail_path = ~/Maildir\ndefault_vsz_limit = unlimited\n")
ANY_LOGIN = ("passdb {{\n driver = static\n args = password=secret\n}}\n",
             "passdb static {{\n password = secret\n}}\n")
ANY_USER = ("userdb {{\n driver = static\n args = uid={uid} gid={uid} home={dir}/home/%u\n}}\n",
            "userdb static {{\n fields {{\n uid={uid}\n gid={uid}\n home={dir}/home/%{{user}}\n"
            "}}\n}}\n")
FROM_FILE = ("KIND {{\n driver = passwd-file\n args = {dir}/KIND\n}}\n",
             "KIND passwd-file {{\n passwd_file_path = {dir}/KIND\n}}\n")
BASE = """\
base_dir = {dir}/run
state_dir = {dir}/state
log_path = {dir}/log
protocols = imap lmtp
listen = 127.0.0.1
ssl = no
mail_fsync = never
# No delays after wrong passwords.
auth_failure_delay = 0
service anvil {{
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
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
"""
NAMESPACE = """\
namespace inbox {
  inbox = yes
  mailbox Junk {
    auto = subscribe
    special_use = \\Junk
  }
}
"""


@functools.cache
def is_old():
    return run(need_program("dovecot", "dovecot-imapd"), "--version").stdout.startswith("2.3")


def by_version(old, new):
    """What goes with this host's Dovecot: 2.3, or 2.4."""
    return old if is_old() else new


def script_settings(**values):
    """The lines of dovecot.conf that set chaffd_NAME for the Sieve scripts."""
    section, start = by_version(("plugin", "sieve_env_"), ("sieve_environment", ""))
    lines = "".join(f"  {start}chaffd_{name} = {value}\n" for name, value in values.items())
    return f"{section} {{\n{lines}}}\n"


def hook_settings():
    """What a Chaffd needs to serve a Dovecot of this harness."""
    return {"hook.socket": "{dir}/hook.sock", "hook.spool": "{dir}/spool",
            "hook.mailstore": NOBODY}


class Dovecot(Server):
    """Any user name logs in, and all mail belongs to nobody. `extra` ends the config file.

    With a Chaffd that has hook_settings(), the files of conf/dovecot are installed for it.
    With `passwords`, only the names in that dictionary log in. `users` maps names to uids, and
    takes the place of the static userdb.
    """

    def __init__(self, folder, chaffd=None, extra="", namespace=NAMESPACE, users=None,
                 passwords=None):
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
        passdb, userdb = by_version(*ANY_LOGIN), by_version(*ANY_USER)
        if passwords is not None:
            passdb = self._from_file("passdb", (
                f"{name}:{{PLAIN.hex}}{password.encode().hex()}"
                for name, password in passwords.items()))
        if users is not None:
            (folder / "home").chmod(0o1777)
            userdb = self._from_file("userdb", (f"{name}::{uid}:{uid}::{folder}/home/{name}"
                                                for name, uid in users.items()))
        base = by_version(*STORAGE) + passdb + userdb + BASE
        self.config.write_text(
            base.format(dir=folder, uid=NOBODY, imap=self.imap_port, lmtp=lmtp_port)
            + namespace + (self._connect(chaffd) if chaffd else "") + extra)

    def _from_file(self, kind, lines):
        (self.dir / kind).write_text("".join(f"{line}\n" for line in lines))
        return by_version(*FROM_FILE).replace("KIND", kind)

    def install_scripts(self):
        """Copies them, because the mail user may be unable to reach the build folder. Returns the
        text of 95-chaffd.conf for these copies."""
        (self.dir / "chaffd/dovecot").mkdir(parents=True)
        for script in ("deliver", "report"):
            shutil.copy(built(f"conf/chaffd-{script}.sieve"), self.dir / "chaffd/dovecot")
        shutil.copy(built("chaffd-hook"), self.dir / "chaffd")
        run("chmod", "-R", "a+rX", self.dir / "chaffd")
        shipped = ROOT / "conf/dovecot" / by_version("", "2.4") / "95-chaffd.conf.in"
        return re.sub("@(data|libexec)dir@", str(self.dir), shipped.read_text())

    def _connect(self, chaffd):
        return (self.install_scripts()
                .replace("/run/chaffd/hook.sock", chaffd.setting("hook.socket"))
                .replace("/var/spool/chaffd", chaffd.setting("hook.spool")))

    def start(self):
        self.launch([self.program, "-F", "-c", self.config], self.lmtp)
        wait_for(lambda: listens(f"127.0.0.1:{self.imap_port}"), "Dovecot's IMAP")
        return self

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


def _quoted(folder):
    """In IMAP's modified UTF-7."""
    def encode(run):
        return "&" + base64.b64encode(run[0].encode("utf-16-be"), b"+,").decode().rstrip("=") + "-"
    return '"' + re.sub(r"[^ -~]+", encode, folder.replace("&", "&-")) + '"'


class Mailbox:
    """One user's folders, over IMAP."""

    def __init__(self, session):
        self.session = session

    def folders(self):
        return sorted(line.decode().split('"', 2)[2].strip(' "')
                      for line in _ok(self.session.list()))

    def create(self, folder):
        self.session.create(_quoted(folder))

    def count(self, folder):
        return int(_ok(self.session.select(_quoted(folder)))[0])

    def append(self, folder, message, flags=None):
        self.create(folder)
        _ok(self.session.append(_quoted(folder), flags, None, message))

    def move_all(self, source, target):
        self.create(target)
        assert self.count(source) > 0
        _ok(self.session.uid("MOVE", "1:*", _quoted(target)))

    def find(self, folder, text):
        """The uids of the messages that hold this text."""
        self.count(folder)
        return _ok(self.session.uid("SEARCH", "TEXT", f'"{text}"'))[0].decode().split()

    def move(self, source, target, text):
        _ok(self.session.uid("MOVE", ",".join(self.find(source, text)), _quoted(target)))

    def read(self, folder, text):
        _ok(self.session.uid("STORE", ",".join(self.find(folder, text)), "+FLAGS", "(\\Seen)"))

    def store(self, folder, change, flags):
        assert self.count(folder) > 0
        _ok(self.session.uid("STORE", "1:*", change, f"({flags})"))
