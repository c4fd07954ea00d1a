"""The real opensmtpd-filter-rspamd, spoken to as smtpd does (smtpd-filters(7), protocol 0.6).

smtpd itself cannot be installed beside Postfix.
"""
import subprocess
from pathlib import Path

import pytest

from . import mail

FILTER = Path("/usr/libexec/opensmtpd/filter-rspamd")
SESSION = "7641df9771b4ed00"


def filter_message(url, message, recipients=("ann@example.test",), login=None):
    """Returns the filter's answer to the commit, such as "proceed", and the message it made."""
    if not FILTER.exists():
        pytest.skip("needs the package opensmtpd-filter-rspamd")
    with subprocess.Popen([FILTER, "-url", url], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=0) as process:
        def send(stream, event, *values):
            line = "|".join([stream, "0.6", "1790000000.0", "smtp-in", event, SESSION, *values])
            process.stdin.write(line.encode("latin-1") + b"\n")

        def answer():
            return process.stdout.readline().decode("latin-1").removesuffix("\n").split("|", 3)[3]

        process.stdin.write(b"config|subsystem|smtp-in\nconfig|ready\n")
        while process.stdout.readline() not in (b"register|ready\n", b""):
            pass
        send("report", "link-connect", "mx.example.net", "pass", "192.0.2.7:4321", "192.0.2.1:25")
        send("report", "link-greeting", "mail.example.test")
        send("report", "link-identify", "EHLO", "mx.example.net")
        if login:
            send("report", "link-auth", login, "pass")
        send("report", "tx-begin", "1ef1c203")
        send("report", "tx-mail", "1ef1c203", "ok", "sender@example.net")
        for recipient in recipients:
            send("report", "tx-rcpt", "1ef1c203", "ok", recipient)
        for line in [*message.splitlines(), b"."]:
            send("filter", "data-line", "token", line.decode("latin-1"))
        lines = list(iter(answer, "."))
        send("filter", "commit", "token", "")
        result = answer()
    return result, mail.parse("\n".join([*lines, ""]).encode("latin-1"))
