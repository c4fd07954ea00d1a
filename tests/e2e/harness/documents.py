"""Small documents of each format that the helper reads, and hostile ones."""
import base64
import bz2
import gzip
import io
import struct
import tarfile
import zipfile
import zlib

from . import mail

WORDS = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
XLINK = 'xmlns:xlink="http://www.w3.org/1999/xlink"'


def attach(*files, body="Please see the file.", **options):
    """A message with these (name, bytes), which are sent without a telling type."""
    parts = [f"Content-Type: text/plain\n\n{body}"] + [
        f'Content-Type: application/octet-stream; name="{name}"\n'
        f"Content-Transfer-Encoding: base64\n\n{base64.encodebytes(data).decode()}"
        for name, data in files]
    return mail.message(body="".join(f"--part\n{part}\n" for part in parts) + "--part--",
                        headers={"Content-Type": "multipart/mixed; boundary=part"}, **options)


def pdf_stream(data, entries=b""):
    packed = zlib.compress(data, 1)
    return b"<<%s/Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (
        entries, len(packed), packed)


def pdf_of(content, *more, annotations=b""):
    """One page. The further objects have the numbers from 5 on, and the first is /X."""
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
               b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 2000 800]/Contents 4 0 R/Annots[%s]"
               b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica"
               b"/Encoding/WinAnsiEncoding>>>>/XObject<</X 5 0 R>>>>>>" % annotations,
               pdf_stream(content), *more]
    data, table = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, text in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, text)
    return data + b"xref\n0 %d\n%strailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (
        len(objects) + 1, table, len(objects) + 1, len(data))


def pdf(text, url="https://pdf.example/"):
    lines = b"".join(b"(%s)'" % line.encode("cp1252") for line in text.splitlines())
    return pdf_of(b"BT/F 9 Tf 12 TL 20 700 Td %s ET" % lines, annotations=(
        b"<</Subtype/Link/Rect[0 0 99 99]/A<</S/URI/URI(%s)>>>>" % url.encode()))


def calendar(*lines):
    return "\r\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", "BEGIN:VEVENT", *lines, "END:VEVENT",
                        "END:VCALENDAR", ""]).encode()


def svg(content, prolog=""):
    return f'{prolog}<svg xmlns="http://www.w3.org/2000/svg" {XLINK}>{content}</svg>'.encode()


def zip_of(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def docx(paragraphs, **more):
    return zip_of({**more, "word/document.xml":
                   f'<w:document xmlns:w="{WORDS}"><w:body>{paragraphs}</w:body></w:document>'})


def tar_header(name, size=0):
    member = tarfile.TarInfo(name)
    member.size = size
    return member.tobuf(tarfile.GNU_FORMAT)


def gzip_of(name, data):
    out = io.BytesIO()
    with gzip.GzipFile(name, "wb", fileobj=out) as packed:
        packed.write(data)
    return out.getvalue()


def tnef_attribute(level, tag, data):
    return struct.pack("<BII", level, tag, len(data)) + data + struct.pack("<H", sum(data) & 0xffff)


def tnef(*attributes):
    return b"\x78\x9f\x3e\x22\x01\x00" + b"".join(attributes)


def tnef_body(text, code_page=1252):
    return (tnef_attribute(1, 0x69007, struct.pack("<II", code_page, 0)) +
            tnef_attribute(1, 0x2800c, text.encode(f"cp{code_page}") + b"\0"))


def tnef_property(tag, data):
    return tnef_attribute(1, 0x69003, struct.pack("<IIII", 1, tag, 1, len(data)) + data +
                          bytes(-len(data) % 4))


def tnef_rich_text(rtf, packed=True):
    """Packed as MS-OXRTFCP has it, though with nothing but literal bytes."""
    data = b"".join(b"\0" + rtf[i:i + 8] for i in range(0, len(rtf), 8)) if packed else rtf
    return tnef_property(0x10090102, struct.pack("<II4sI", len(data) + 12, len(rtf),
                                                 b"LZFu" if packed else b"MELA", 0) + data)


def tnef_file(name, data):
    return (tnef_attribute(2, 0x69002, bytes(14)) + tnef_attribute(2, 0x18010, name + b"\0") +
            tnef_attribute(2, 0x6800f, data))


def endless_pdf():
    """Forms that each draw the next ten times."""
    form = b"/Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X %d 0 R>>>>"
    return pdf_of(b"/X Do", *(pdf_stream(b"/X Do " * 10, form % (6 + n)) for n in range(15)))


def laughing_svg():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return svg("<text>&e12;</text>", f'<!DOCTYPE svg [<!ENTITY e0 "ha">{entities}]>')


BOMBS = {
    "time.pdf": endless_pdf,
    "memory.pdf": lambda: pdf_of(b"q " * 20_000_000),
    "deep.ics": lambda: calendar(*["BEGIN:VEVENT"] * 300_000, *["END:VEVENT"] * 300_000),
    "entities.svg": laughing_svg,
    "large.docx": lambda: docx("<w:p/>" * 10_000_000),
    "members.pptx": lambda: zip_of({f"ppt/slides/{n}.xml": "<a>" + "<b/>" * 500_000
                                    for n in range(40)}),
    "terabyte.tar.bz2": lambda: (bz2.compress(tar_header("zeros", 1 << 40)) +
                                 bz2.compress(bytes(1 << 24)) * (1 << 16)),
    "files.tnef": lambda: tnef(tnef_attribute(2, 0x69002, bytes(14)) * 200_000),
    "claims.tnef": lambda: tnef(struct.pack("<BII", 1, 0x2800c, 0x7fffffff)),
}
