"""A milter port on loopback serves the mail server, and not people with a shell on the host."""
import contextlib
import errno
import os
import pwd
import signal
import socket
import struct
import time
from pathlib import Path

import pytest

from harness import mail, milter
from harness.system import NOBODY, connect, free_port, need_root, wait_for

SYSTEM, PERSON = 999, 1000
NETLINK_SOCK_DIAG = 4


@pytest.fixture(autouse=True)
def root_and_sock_diag():
    need_root("to act as other users")
    # Asks for the TCP sockets that are in no state. The empty list ends with an error number.
    listing = struct.pack("=IHH8xBB54x", 72, 20, 0x301, socket.AF_INET, socket.IPPROTO_TCP)
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_SOCK_DIAG) as kernel:
            kernel.send(listing)
            failure, = struct.unpack_from("=16xi", kernel.recv(4096))
    except OSError as error:
        failure = error.errno
    if failure:
        pytest.skip("needs a kernel with sock_diag(7)")


@contextlib.contextmanager
def acting_as(uid):
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)


def is_served(daemon, uid):
    message = mail.gtube()
    try:
        with acting_as(uid):
            return milter.scan(daemon.milter, message).added["X-Spam-Flag"] == "YES"
    except ConnectionError:
        return False


def owners(port):
    rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:])
    return {int(row[7]) for row in rows if row[1].endswith(f":{port:04X}")}


def need_address(host):
    try:
        socket.create_server((host, 0), family=socket.AF_INET6, dualstack_ipv6=True).close()
    except (OSError, ValueError):
        pytest.skip("needs IPv6 on loopback")


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "[::1]"])
def test_only_system_accounts_are_served_by_default(make_chaffd, host):
    if host.startswith("["):
        need_address(host.strip("[]"))
    daemon = make_chaffd({"server.milter": f"{host}:{free_port()}"})
    uids = (PERSON, 0, 1, SYSTEM, NOBODY, 61184)
    assert [uid for uid in uids if is_served(daemon, uid)] == [0, 1, SYSTEM]
    assert daemon.events("milter_denied")[0]["error"] == "uid 1000 is not in server.milter_users"


def test_the_setting_takes_names_uids_and_ranges_and_root_needs_none(make_chaffd):
    name = pwd.getpwuid(NOBODY).pw_name
    daemon = make_chaffd({"server.milter_users": f"no-such-account {name}, 1500 2000-2010"})
    uids = (0, SYSTEM, PERSON, 1500, 2005, 2011, NOBODY)
    assert [uid for uid in uids if is_served(daemon, uid)] == [0, 1500, 2005, NOBODY]


def test_chaffds_own_user_is_served(make_chaffd):
    daemon = make_chaffd({"server.user": pwd.getpwuid(NOBODY).pw_name})
    assert is_served(daemon, NOBODY) and not is_served(daemon, PERSON)


def test_a_unix_socket_goes_by_its_mode_alone(make_chaffd):
    daemon = make_chaffd({"server.milter": "unix:{dir}/milter.sock", "server.socket_mode": "0666"})
    assert is_served(daemon, PERSON)


def test_denials_do_not_flood_the_log(chaffd):
    started = time.monotonic()
    assert not any(is_served(chaffd, PERSON) for _ in range(200))
    assert is_served(chaffd, SYSTEM)
    assert 1 <= len(chaffd.events("milter_denied")) <= 1 + time.monotonic() - started


@pytest.mark.parametrize("reset", [False, True])
def test_a_client_that_leaves_before_it_is_checked_is_not_heard(chaffd, reset):
    """Bytes that break the protocol would be counted, if chaffd read them."""
    chaffd.process.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: "State:\tT" in Path(f"/proc/{chaffd.pid}/status").read_text(), "a stop")
        with acting_as(PERSON), connect(chaffd.milter) as stream:
            stream.sendall(b"GET / HTTP/1.0\r\n\r\n")
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
            port = stream.getsockname()[1]
        wait_for(lambda: PERSON not in owners(port), "the kernel to forget the socket's owner")
    finally:
        chaffd.process.send_signal(signal.SIGCONT)
    assert is_served(chaffd, SYSTEM)
    assert chaffd.events("protocol") == []


def test_mail_is_still_judged_where_the_kernel_does_not_tell(make_chaffd):
    seccomp = pytest.importorskip("seccomp", reason="needs the package python3-seccomp")
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    rules.add_rule(seccomp.ERRNO(errno.EAFNOSUPPORT), "socket",
                   seccomp.Arg(0, seccomp.EQ, socket.AF_NETLINK))
    daemon = make_chaffd(preexec_fn=rules.load)
    assert is_served(daemon, SYSTEM) and len(daemon.events("milter_unchecked")) == 1
