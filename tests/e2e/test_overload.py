"""Broken, idle, slow and vanishing milter and spamd clients do not keep others from service."""
import contextlib
import os
import resource
import socket
import sqlite3
import struct
from pathlib import Path

import pytest

from harness import mail
from harness.milter import Milter, message_packets, options, packet, scan
from harness.system import connect, wait_for

FORGED = b"X-Spam-Flag: NO\r\n"
MEGABYTE = packet("B", data=b"some more words\r\n" * 3855) * 16


@pytest.fixture(scope="module")
def daemon(module_chaffd):
    return module_chaffd(spamd=True)


def serves(daemon):
    try:
        return scan(daemon.milter, mail.gtube()).added["X-Spam-Flag"] == "YES"
    except ConnectionError:
        return False


def descriptors(daemon):
    """Its sockets, that is: the number of files depends on what the store has needed."""
    count = 0
    for path in Path(f"/proc/{daemon.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += os.readlink(path).startswith("socket:")
    return count


@pytest.mark.parametrize("data, complaint", [
    (b"\xff\xff\xff\xffO", "length is 4294967295"), (b"\0\0\0\0", "length is 0"),
    (b"GET / HTTP/1.1\r\n\r\n", "length is"), (options(version=1), "version 1"),
    (packet("O", data=b"\0\0\0\6"), "too short"), (packet("E"), "negotiated first"),
    (options() + packet("\x7f"), "unknown command"),
    (options() + packet("L", data=b"no NUL"), "name or value"),
    (options() + packet("B", data=b"cut short")[:-3], "middle of a packet"),
    (options() + message_packets(mail.ham()), "middle of a message"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_broken_milter_client_is_logged_and_dropped(daemon, data, complaint):
    start = len(daemon.log)
    with Milter(daemon.milter) as bystander, connect(daemon.milter) as stream:
        bystander.send(message_packets(mail.gtube()))
        stream.sendall(data)
        stream.shutdown(socket.SHUT_WR)
        stream.makefile("rb").read()
        assert complaint in daemon.wait_log("event=protocol", start)
        bystander.send(packet("E"))
        assert bystander.answer().added["X-Spam-Flag"] == "YES"


def test_empty_binary_and_pipelined_messages_are_all_judged(daemon):
    messages = [b"", b"\r\n\r\n" + bytes(range(256)) * 3000, mail.gtube(), mail.ham()]
    with Milter(daemon.milter) as mta:
        mta.send(b"".join(message_packets(message) + packet("E") for message in messages))
        assert [mta.answer().added["X-Spam-Flag"] for _ in messages] == ["NO", "NO", "YES", "NO"]


def test_two_thousand_idle_and_slow_clients(daemon, sockets):
    before = descriptors(daemon)
    idle = sockets(daemon.milter, 1000) + sockets(daemon.spamd, 1000)
    slow = {stream: options() + message_packets(b"To: a") + packet("E") for stream in idle[:50]}
    slow |= {stream: b"CHECK SPAMC/1.5\r\nContent-length: 2\r\n\r\nhi" for stream in idle[-50:]}
    for at in range(max(map(len, slow.values()))):
        for stream, data in slow.items():
            if at < len(data):
                stream.send(data[at:at + 1])
        assert at % 20 or serves(daemon)
    for stream in slow:
        heard = b""
        while b"Spam" not in heard:
            heard += stream.recv(999) or pytest.fail(f"closed after {heard!r}")
    for stream in idle:
        stream.close()
    wait_for(lambda: descriptors(daemon) <= before, "the connections to close")


def test_clients_that_vanish_while_a_worker_has_their_message(daemon):
    before = descriptors(daemon)
    small = options() + message_packets(mail.spam())
    requests = [(daemon.milter, small + packet("E")), (daemon.milter, small + MEGABYTE),
                (daemon.milter, small + MEGABYTE + packet("E")),
                (daemon.spamd, b"PROCESS SPAMC/1.5\r\nContent-length: 999999\r\n\r\n" + MEGABYTE)]
    for turn in range(40):
        address, data = requests[turn % 4]
        with connect(address) as stream:
            stream.sendall(data)
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER,
                              struct.pack("ii", turn // 4 % 2, 0))
    assert serves(daemon)
    wait_for(lambda: descriptors(daemon) <= before, "the connections to close")


@pytest.mark.parametrize("shortage", ["descriptors", "places"])
def test_silent_clients_make_way(make_chaffd, sockets, shortage):
    if shortage == "descriptors":
        daemon = make_chaffd(spamd=True, wrapper=["prlimit", "--nofile=128"])
    else:
        daemon = make_chaffd({"server.max_connections": 50}, spamd=True)
    with Milter(daemon.milter) as session:
        for address in (daemon.http, daemon.spamd, daemon.milter):
            assert sockets(address, 150)[0].recv(99) == b""
        assert serves(daemon)
        assert session.scan(mail.gtube()).added["X-Spam-Flag"] == "YES"
    daemon.wait_log("event=overload")
    assert daemon.admin.post("/v1/feedback/spam", mail.spam()).ok()["outcome"] == "learned"


def test_a_full_house_answers_at_once_until_someone_falls_silent(make_chaffd):
    daemon = make_chaffd({"server.max_connections": 1}, spamd=True)

    def greeting():
        with connect(daemon.spamd) as stream, contextlib.suppress(ConnectionError):
            stream.sendall(b"PING SPAMC/1.5\r\n")
            return stream.recv(99)

    with connect(daemon.spamd) as slow:
        slow.sendall(b"C")
        assert greeting() == b"SPAMD/1.0 75 too many connections\r\n"
        wait_for(lambda: greeting() == b"SPAMD/1.5 0 PONG\r\n", "the slow client to make way")


def test_a_client_waits_no_longer_than_the_timeout(make_chaffd):
    daemon = make_chaffd({"server.scan_timeout": "1s", "spamd.allow_tell": True}, spamd=True)
    with contextlib.closing(sqlite3.connect(daemon.state / "chaffd.db", timeout=60)) as database, \
            connect(daemon.spamd) as stream:
        database.execute("BEGIN IMMEDIATE")
        stream.sendall(b"TELL SPAMC/1.5\r\nMessage-class: spam\r\nSet: local\r\n\r\n" + mail.spam())
        stream.shutdown(socket.SHUT_WR)
        assert serves(daemon)
        assert stream.recv(99) == b"SPAMD/1.0 75 server.scan_timeout passed\r\n"


def test_it_recovers_when_accepting_fails(chaffd):
    assert serves(chaffd)
    limits = resource.prlimit(chaffd.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(chaffd.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    with connect(chaffd.milter) as stream:
        stream.sendall(options())
        chaffd.wait_log("Too many open files")
        resource.prlimit(chaffd.pid, resource.RLIMIT_NOFILE, limits)
        assert stream.recv(5).endswith(b"O")


def test_mail_that_cannot_be_judged_is_cleaned_and_counted(make_chaffd, sockets):
    daemon = make_chaffd({"server.milter": "unix:{dir}/milter.sock"})
    with Milter(daemon.milter) as first, Milter(daemon.milter) as second:
        for mta in (first, second):
            mta.send(message_packets(FORGED + mail.gtube()))
        hoard = options() + message_packets(b"To: a\r\n\r\n" + b"a" * 250000)
        for stream in sockets(daemon.milter, 350):
            stream.sendall(hoard)
        assert serves(daemon)

        first.send(packet("E"))
        answer = first.answer()
        assert (answer.verdict, answer.deleted, answer.added) == ("c", ["X-Spam-Flag"], {})
        daemon.reload({"server.defer_on_failure": True})
        second.send(packet("E"))
        assert second.answer().text.startswith("451 4.7.1 ")
        assert second.scan(mail.gtube()).added["X-Spam-Flag"] == "YES"
    assert [line["action"] for line in daemon.events("unjudged")] == ["accept", "defer"]
    assert daemon.metrics()['chaffd_unjudged_total{protocol="milter"}'] == 2
