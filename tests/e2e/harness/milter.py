"""Plays the MTA's side of the milter protocol, for what no real MTA would send or do."""
import re
import struct

from .system import connect


def packet(command, *strings, data=b""):
    data += b"".join((s if isinstance(s, bytes) else s.encode()) + b"\0" for s in strings)
    return struct.pack(">I", len(data) + 1) + command.encode() + data


def options(version=6, actions=0x1ff, flags=0x1fffff):
    return packet("O", data=struct.pack(">III", version, actions, flags))


def message_packets(message, to="ann@example.test", sender="sender@example.org", login=None):
    """Everything from MAIL up to, but without, the end of the message."""
    head, body = (re.split(rb"\r?\n\r?\n", message, maxsplit=1) + [b""])[:2]
    packets = [packet("D", "{auth_authen}", login, data=b"M")] if login else []
    packets.append(packet("M", f"<{sender}>"))
    packets += [packet("R", f"<{name}>") for name in ([to] if isinstance(to, str) else to)]
    for field in filter(None, re.split(rb"\r?\n(?![ \t])", head)):
        name, _, value = field.partition(b":")
        packets.append(packet("L", name, value.removeprefix(b" ").replace(b"\r\n", b"\n")))
    packets += [packet("B", data=body[at:at + 65535]) for at in range(0, len(body), 65535)]
    return b"".join(packets)


class Answer:
    """The replies to the end of a message: `verdict` is the last one's letter."""

    def __init__(self, replies):
        self.replies = replies
        self.verdict, self.text = replies[-1][0], replies[-1][1].rstrip(b"\0").decode()
        self.added = dict(data.decode().split("\0")[:2] for kind, data in replies if kind == "h")
        self.deleted = [data[4:-2].decode() for kind, data in replies
                        if kind == "m" and data.endswith(b"\0\0")]


class Milter:
    """A negotiated connection on which only the end of a message is answered."""

    def __init__(self, address):
        self.socket = connect(address)
        self.send(options())
        assert self.read()[0] == "O"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)

    def _take(self, count):
        data = b""
        while len(data) < count:
            more = self.socket.recv(count - len(data))
            if not more:
                raise ConnectionError("chaffd closed the connection")
            data += more
        return data

    def read(self):
        data = self._take(struct.unpack(">I", self._take(4))[0])
        return chr(data[0]), data[1:]

    def answer(self):
        replies = [self.read()]
        while replies[-1][0] in "hmq-":
            replies.append(self.read())
        return Answer(replies)

    def scan(self, message, **envelope):
        self.send(message_packets(message, **envelope) + packet("E"))
        return self.answer()


def scan(address, message, **envelope):
    with Milter(address) as milter:
        return milter.scan(message, **envelope)
