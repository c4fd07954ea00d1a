"""The milter, spamd and Rspamd protocols make the same edits to a header."""
import re
import socket
import struct

import pytest

from harness import mail, milter
from harness.system import connect

OURS = ["X-Spam-Flag", "X-Spam-Status", "X-Chaffd-Id"]
LONG = "\r\n ".join(["some words " * 7 + "more"] * 200)


@pytest.fixture(scope="module")
def daemon(module_chaffd):
    return module_chaffd({"policy.tag": 0.9}, spamd=True)


def fields_of(head):
    fields = (field.partition(":") for field in re.split(r"\n(?![ \t])", head.replace("\r", "")))
    return [(name, value.strip()) for name, _, value in fields]


def by_milter(daemon, message, fields):
    """Applies the replies as Postfix does: it counts the fields of a name in any letter case."""
    fields = [(name.strip(), value) for name, value in fields]
    for kind, data in milter.scan(daemon.milter, message).replies:
        if kind == "h":
            fields.append(tuple(data.decode().split("\0")[:2]))
        elif kind == "m":
            name, value = data[4:].decode().split("\0")[:2]
            places = [at for at, field in enumerate(fields) if field[0].lower() == name.lower()]
            at = places[struct.unpack(">I", data[:4])[0] - 1]
            fields[at:at + 1] = [(name, value)] if value else []
    return fields


def by_spamd(daemon, message, _):
    with connect(daemon.spamd) as stream:
        stream.sendall(b"HEADERS SPAMC/1.5\r\n\r\n" + message)
        stream.shutdown(socket.SHUT_WR)
        return fields_of(stream.makefile("rb").read().decode().split("\r\n\r\n")[1])


def by_rspamd(daemon, message, fields):
    """Applies the reply as opensmtpd-filter-rspamd does, which removes by exact name."""
    reply = daemon.admin.post("/checkv2", message).ok()
    added = reply["milter"]["add_headers"]
    if reply["action"] == "add header":
        added["X-Spam-Status"] = "Yes"
    return [*(field for field in fields if field[0] not in reply["milter"]["remove_headers"]),
            *added.items()]


@pytest.mark.parametrize("protocol", [by_milter, by_spamd, by_rspamd])
@pytest.mark.parametrize("lines, kept", [
    (["X-Spam-Flag: forged", "x-spam-FLAG: forged", "X-Spam-Flag : forged", "X-Spam-Flag: forged",
      "X-Spam-Status: No,\r\n\tforged"], ["Subject: [SPAM]"]),
    (["X-Chaffd-Id: forged", "X-Chaffd-Flag: forged", "x-chaffd-flag: forged",
      "X-CHAFFD-Anything: forged", "X-Chaffd-: forged", f"X-Chaffd-{'n' * 300}: forged"],
     ["Subject: [SPAM]"]),
    (["X-Chaffd: a", "X-Chaffdx-Id: b", "X-Spam-Level: c", "X-Note: d\r\n X-Chaffd-Id: e"],
     ["X-Chaffd: a", "X-Chaffdx-Id: b", "X-Spam-Level: c", "X-Note: d\n X-Chaffd-Id: e",
      "Subject: [SPAM]"]),
    (["subject: One\r\n two"], ["Subject: [SPAM] One\n two"]),
    (["Subject: [SPAM] Hi"], ["Subject: [SPAM] Hi"]),
    ([f"Subject: {LONG}"], [f"Subject: [SPAM] {LONG}".replace("\r", "")]),
], ids=["verdicts", "X-Chaffd-*", "look-alikes", "folded", "tagged", "long"])
def test_forged_headers_go_ours_come_and_the_rest_stays(daemon, protocol, lines, kept):
    head = "\r\n".join(lines)
    fields = protocol(daemon, f"{head}\r\n\r\n{mail.GTUBE}\r\n".encode(), fields_of(head))
    assert sorted(name for name, _ in fields if name in OURS) == sorted(OURS)
    assert dict(fields)["X-Spam-Flag"] == "YES"
    assert sorted(f"{name}: {value}" for name, value in fields if name not in OURS) == sorted(kept)
    assert not any("forged" in value for _, value in fields)
