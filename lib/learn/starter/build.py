"""Turns the starter examples into whole messages, as a C array. README.md gives their notation.

Usage: build.py FILE... OUTPUT
"""
import base64
import hashlib
import html
import itertools
import quopri
import re
import sys
from pathlib import Path
from typing import Iterator, Sequence, TypeVar

T = TypeVar("T")

# Senders lay the same words out in many ways. Each example gets its own choice from each of these,
# with {} where the content goes.
HEADS = (
    "", "", "<title></title>", '<meta charset="utf-8"><title></title>',
    '<meta charset="utf-8"><meta name="viewport"><style></style>',
    '<meta http-equiv="Content-Type"><meta name="viewport"><title></title><style type="text/css">'
    "</style>",
    '<title></title><meta http-equiv="X-UA-Compatible"><meta http-equiv="Content-Type">'
    '<link rel="stylesheet" type="text/css"><style type="text/css"></style>',
    '<meta name="viewport"><meta http-equiv="Content-Type"><title></title><style></style>')
PAGES = (
    "{}", "{}", "<html><body>{}</body></html>", "<html><head>HEAD</head><body>{}</body></html>",
    "<!DOCTYPE html><html><head>HEAD</head><body>{}</body></html>",
    '<!DOCTYPE html><html><head>HEAD</head><body bgcolor="#f4f4f4">{}</body></html>')
FRAMES = (
    "{}", "<div>{}</div>", "<div>{}</div>", "<div><div><div>{}</div></div></div>",
    "<table><tr><td>{}</td></tr></table>",
    "<table><tr><td></td><td><div><table><tr><td>{}</td></tr></table></div></td></tr></table>",
    '<center><table bgcolor="#ffffff"><tbody><tr><td>{}</td></tr></tbody></table></center>',
    "<div><table><tbody><tr><td><table><tbody><tr><td><div>{}</div></td></tr></tbody></table></td>"
    "</tr></tbody></table></div>",
    '<span></span><table><tr><td bgcolor="#ffffff"><table><tr><td>{}</td></tr></table></td></tr>'
    "</table>")
PARAGRAPHS = ("<p>{}</p>", "<p>{}</p>", "{}<br><br>", "{}<br><br>", "<div>{}</div><br>",
              "<p><span>{}</span></p>", "<p>{}<br></p>", "<table><tr><td>{}</td></tr></table>",
              '<p><font face="Arial" size="2">{}</font></p>')
HEADINGS = ("<h1>{}</h1>", "<h2>{}</h2>", "<h3>{}</h3>", "<strong>{}</strong><br>")
BOLD = (r"<strong>\1</strong>", r"<b>\1</b>")
BUTTONS = ("<p>{}</p>", "<div>{}</div>", "{}<br>",
           '<table><tr><td bgcolor="#1a73e8">{}</td></tr></table>')
TABLES = (("<table>{}</table>", "td"), ("<table><tbody>{}</tbody></table>", "td"),
          ("<table>{}</table><br>", "th"))
RULES = ("<hr>", "<br>", "<div></div>")
ENCODINGS = ("quoted-printable", "quoted-printable", "8bit", "8bit", "base64")

LINK = r"\[([^]]*)\]\(([^)]*)\)"


class Example:
    def __init__(self, text: str) -> None:
        kind, _, text = text.partition("\n")
        head, _, body = text.partition("\n\n")
        self.is_html = kind.endswith(" html")
        self.subject = head.partition("Subject: ")[2]
        self.body = body.strip()
        self.digest = hashlib.sha256(text.encode()).digest()
        if not self.subject or not self.body:
            sys.exit(f"a starter example lacks its Subject or body: {head}")

    def choose(self, choices: Sequence[T]) -> T:
        """The same for this example every time, and unrelated to its other choices."""
        mixed = hashlib.sha256(self.digest + repr(choices).encode()).digest()
        return choices[int.from_bytes(mixed, "big") % len(choices)]

    def inline(self, text: str) -> str:
        text = re.sub("!" + LINK, r'<img src="\2" alt="\1">', html.escape(text, quote=False))
        text = re.sub(LINK, r'<a href="\2">\1</a>', text)
        return re.sub(r"\*\*(.*?)\*\*", self.choose(BOLD), text, flags=re.S)

    def table(self, lines: list[str]) -> str:
        table, first = self.choose(TABLES)
        rows = ("".join(f"<{tag}>{self.inline(cell)}</{tag}>" for cell in line.strip("|").split("|"))
                for line, tag in zip(lines, [first] + ["td"] * len(lines)))
        return table.format("".join(f"<tr>{row}</tr>" for row in rows))

    def block(self, text: str) -> str:
        if text == "---":
            return self.choose(RULES)
        if text.startswith("|"):
            return self.table(text.splitlines())
        if text.startswith("- "):
            items = f"\n{text}".split("\n- ")[1:]
            return "<ul>" + "".join(f"<li>{self.inline(item)}</li>" for item in items) + "</ul>"
        if text.startswith("# "):
            return self.choose(HEADINGS).format(self.inline(text[2:]))
        return self.choose(BUTTONS if re.fullmatch(LINK, text) else PARAGRAPHS).format(
            self.inline(text))

    def page(self) -> str:
        content = self.choose(FRAMES).format("\n".join(map(self.block, self.body.split("\n\n"))))
        return self.choose(PAGES).replace("HEAD", self.choose(HEADS)).format(content)

    def part(self, subtype: str, text: str) -> bytes:
        encoding, data = self.choose(ENCODINGS), text.encode()
        if encoding != "8bit":
            data = base64.encodebytes(data) if encoding == "base64" else quopri.encodestring(data)
        elif text.isascii() and self.choose((False, True)):
            encoding = "7bit"
        return (f"Content-Type: text/{subtype}; charset=utf-8\n"
                f"Content-Transfer-Encoding: {encoding}\n\n").encode() + data

    def message(self) -> bytes:
        """It has no From, since an invented sender says nothing of real ones."""
        subject = f"Subject: {self.subject}\n".encode()
        if not self.is_html:
            return subject + self.part("plain", self.body)
        if self.choose(("alone", "alternative")) == "alone":
            return subject + self.part("html", self.page())
        boundary = self.digest[:8].hex().encode()
        return subject + (b"\n--" + boundary + b"\n").join((
            b'Content-Type: multipart/alternative; boundary="' + boundary + b'"\n',
            self.part("plain", ""), self.part("html", self.page())))


def examples(paths: Sequence[str]) -> Iterator[Example]:
    for path in paths:
        yield from map(Example, re.split("^== ", Path(path).read_text("utf-8"), flags=re.M)[1:])


def c_array(name: str, numbers: list[int]) -> str:
    rows = (",".join(map(str, numbers[at:at + 32])) for at in range(0, len(numbers), 32))
    return f"static const {name}[] = {{\n" + ",\n".join(rows) + "\n};\n"


def main(paths: Sequence[str], output: str) -> None:
    # In an order that mixes kinds and languages, since the learner takes them in turn.
    mixed = sorted(examples(paths), key=lambda example: example.digest)
    messages = [example.message() for example in mixed]
    offsets = itertools.accumulate(map(len, messages), initial=0)
    Path(output).write_text(
        c_array("unsigned char starter_bytes", list(b"".join(messages))) +
        c_array("unsigned starter_offsets", list(offsets)))


if __name__ == "__main__":
    main(sys.argv[1:-1], sys.argv[-1])
