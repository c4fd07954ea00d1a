"""Exim, taking one SMTP dialogue through its ACLs. It has no network, and delivers nothing."""
import re
from pathlib import Path

from .system import NOBODY, run
from .unpacked import environment, unpack

CONFIG = """\
primary_hostname = mx.example.test
spool_directory = {dir}/spool
log_file_path = {dir}/spool/%slog
keep_environment =
rfc1413_hosts =
tls_advertise_hosts =
pipelining_advertise_hosts =
queue_only
acl_smtp_rcpt = accept
acl_smtp_data = check_data
{main}
begin acl
check_data:
{acl}
  accept
"""


def converse(folder, main, acl, message, to=("ann@example.test",)):
    """Returns the reply to the message, and its header fields as Exim queued it."""
    root = unpack("exim4-daemon-heavy")
    (folder / "exim.conf").write_text(CONFIG.format(dir=folder, main=main, acl=acl))
    (folder / "spool").mkdir(exist_ok=True)
    (folder / "spool").chmod(0o777)
    # Debian's build looks up this user by name.
    for name, line in (("passwd", f"Debian-exim:x:{NOBODY}:{NOBODY}::/:/bin/false\n"),
                       ("group", f"Debian-exim:x:{NOBODY}:\n")):
        (folder / name).write_text(Path("/etc", name).read_text() + line)
    dialogue = "".join(["HELO client.example\r\nMAIL FROM:<sender@example.org>\r\n",
                        *(f"RCPT TO:<{name}>\r\n" for name in to), "DATA\r\n"]).encode()
    done = run("unshare", "--mount", "--net", "sh", "-c",
               'mount --bind passwd /etc/passwd && mount --bind group /etc/group && exec "$@"', "-",
               root / "usr/sbin/exim4", "-C", folder / "exim.conf", "-bs",
               "-oMa", "192.0.2.7",
               input=dialogue + message + b".\r\nQUIT\r\n", cwd=folder, env=environment(root))
    reply = re.search(r"^354 .*\n((?:\d{3}-.*\n)*\d{3} .*)", done.stdout, re.MULTILINE)
    assert reply, done.stdout + done.stderr
    fields = []
    for path in (folder / "spool/input").glob("*-H"):
        # Each has its length and a letter in front, or a star if it was removed.
        fields += re.findall(r"^\d{3}[A-Z ] (.*)", path.read_text(), re.MULTILINE)
        path.unlink()
    return reply[1].strip(), fields
