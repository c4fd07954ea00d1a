"""The helper reads each kind of document, and its failures cost only that document's text."""
import concurrent.futures
import os
import re
import shutil
import signal
import socket
from pathlib import Path

import pytest

from harness import documents as d, mail, milter
from harness.chaffd import chaffctl
from harness.system import BUILD, built, connect, need_program, need_systemd, run, wait_for

ANN = "ann@example.test"
PITCH = mail.parse(mail.spam("pitch")).get_payload()
GOOD = ("offer.pdf", d.pdf("zeppelin"))
LINK = "link:a.example"
RELATIONS = ('<Relationships><Relationship Target="https://a.example/" TargetMode="External"/>'
             '<Relationship Target="www.inside.example"/></Relationships>')

pytestmark = pytest.mark.skipif(not (BUILD / "chaffd-extract").exists(),
                                reason="built without the attachments' libraries")

# What `chaffctl tokens` must list, and after "!" what it must not.
READINGS = {
    "text.pdf": (d.pdf("Überweisung sofort\nwww.b.example", "https://a.example/x"),
                 ["überweisung sofort", LINK, "link:b.example"]),
    "wrapped.pdf": (d.pdf("", "https://www.google.com/url?q=https://a.example/"), [LINK]),
    "no-table.pdf": (d.pdf("zeppelin").partition(b"xref\n")[0] + b"trailer<</Root 1 0 R>>",
                     ["zeppelin"]),
    "folded.ics": (d.calendar("SUMMARY;LANGUAGE=en:Zep", " pelin\\, now", "UID:hovercraft",
                              "DESCRIPTION:one\\ntwo https://a.exa", "\tmple/"),
                   ["zeppelin", "one two", LINK, "!hovercraft", "!vevent"]),
    "saved.ics": (b"\xef\xbb\xbf" + d.calendar("location:zeppelin", "", "URL:https://a.example/")
                  .replace(b"\r", b""), ["zeppelin", LINK]),
    "unended.ics": (d.calendar("SUMMARY:zeppelin").partition(b"END:")[0], ["zeppelin"]),
    "outlook.ics": (d.calendar('X-ALT-DESC;FMTTYPE=text/html:<a href="https://a.example/">zep'
                               "<b>pelin</b></a>", "ATTACH:https://b.example/f"),
                    ["zeppelin", LINK, "link:b.example"]),
    "text.svg": (d.svg('<style>hovercraft</style><a xlink:href="https://a.example/?a&amp;b"><text>'
                       'zep<tspan>pelin</tspan><tspan x="0"><![CDATA[two]]></tspan></text></a>'),
                 ["zeppelin two", LINK, "!hovercraft", "!link:w3.org"]),
    "page.svg": (d.svg("<foreignObject><p>one</p><p>two<script>hovercraft</script></p>"
                       "</foreignObject>"), ["one two", "!hovercraft"]),
    "entity.svg": (d.svg("<text>zep&e; &e;</text>", '<!DOCTYPE svg [<!ENTITY e "pelin">]>'),
                   ["zeppelin pelin"]),
    "broken.svg": (d.svg("<text>zeppelin &nbsp; <b></text>"), ["zeppelin"]),
    "cyrillic.svg": (d.svg("<text>?</text>", '<?xml version="1.0" encoding="windows-1251"?>')
                     .replace(b">?<", ">скидка<".encode("cp1251")), ["скидка"]),
    "text.docx": (d.docx("<w:p><w:r><w:t>zep</w:t></w:r><w:r><w:t>pelin</w:t></w:r></w:p><w:p>"
                         "<w:delText>hovercraft</w:delText><w:t>two</w:t></w:p>",
                         **{"word/header1.xml": "<hdr><t>three</t></hdr>",
                            "word/_rels/document.xml.rels": RELATIONS}),
                  ["zeppelin two", "two three", LINK, "!hovercraft", "!link:inside.example",
                   "!file:document"]),
    "text.xlsx": (d.zip_of({"xl/worksheets/sheet1.xml": "<s><v>4711</v><is><t>three</t></is></s>",
                            "xl/sharedStrings.xml": "<s><si><t>one</t></si><si><t>two</t></si></s>"
                            }), ["one two", "three", "!4711"]),
    "text.pptx": (d.zip_of({"ppt/slides/slide1.xml": "<sld><p><t>zeppelin</t></p></sld>",
                            "ppt/slides/_rels/slide1.xml.rels": RELATIONS}), ["zeppelin", LINK]),
    "text.odt": (d.zip_of({"content.xml": f'<d {d.XLINK}><h>one</h><p>two<s/><a xlink:href='
                           '"https://a.example/">zep</a>pelin</p></d>'}),
                 ["one two", "two zeppelin", LINK]),
    "plain.tnef": (d.tnef(d.tnef_body("скидка", 1251), d.tnef_file(b"run.exe", b"MZ")),
                   ["скидка", "file:.exe"]),
    "unicode.tnef": (d.tnef(d.tnef_property(0x1000001f, "скидка\0".encode("utf-16-le"))),
                     ["скидка"]),
    "html.tnef": (d.tnef(d.tnef_property(0x10130102, b"<a href=//a.example>zeppelin</a>")),
                  ["zeppelin", LINK, "!href"]),
    "rich.tnef": (d.tnef(d.tnef_rich_text(
        rb"{\rtf1\ansicpg1251{\fonttbl{\f0 Arial;}}{\*\generator Riched}one\par two zep{\b pe}"
        b"\r\n" rb"lin \'f1\'ea\'e8\'e4\'ea\'e0 caf\u233?s <three> {\pict\bin3 }}}hovercraft}"
        rb'{\field{\*\fldinst{HYPERLINK "https://a.example/"}}{\fldrslt here}}}')),
        ["one two", "two zeppelin", "скидка", "cafés", "three", LINK, "!arial", "!riched",
         "!hovercraft"]),
    "wrapped.tnef": (d.tnef(d.tnef_rich_text(
        rb"{\rtf1\fromhtml1{\*\htmltag84 <a href=//a.example>}\htmlrtf hovercraft \htmlrtf0 "
        rb"zeppelin{\*\htmltag92 </a>}}", packed=False)),
        ["zeppelin", LINK, "!href", "!hovercraft"]),
    "winmail.dat": (d.tnef(d.tnef_file(b"offer.pdf", GOOD[1])), ["zeppelin", "file:offer"]),
    "names.zip": (d.zip_of({"folder/Счёт.pdf.scr": "hovercraft"}),
                  ["file:.scr", "file:счёт", "!hovercraft", "!file:folder"]),
    "names.tgz": (d.gzip_of("", d.tar_header("run.vbs") + bytes(1024)), ["file:.vbs"]),
    "one.gz": (d.gzip_of("run.exe", b"MZ"), ["file:.exe"]),
    "nothing.zip": (b"hovercraft" * 9, ["!file:data", "!hovercraft"]),
}


@pytest.mark.parametrize("name", READINGS)
def test_a_document_gives_its_words_and_links(name):
    data, rules = READINGS[name]
    lines = chaffctl("tokens", "-", input=d.attach((name, data))).stdout.splitlines()
    assert [rule for rule in rules if (rule.lstrip("!") in lines) == rule.startswith("!")] == []


def test_a_document_cannot_bring_in_a_file(folder):
    (folder / "secret").write_text("hovercraft")
    data = d.svg("<text>zeppelin &e;</text>",
                 f'<!DOCTYPE svg [<!ENTITY e SYSTEM "file://{folder}/secret">]>')
    lines = chaffctl("tokens", "-", input=d.attach(("a.svg", data))).stdout.splitlines()
    assert "zeppelin" in lines and "hovercraft" not in lines


def counts(chaffd):
    return {outcome: count for outcome, count in chaffd.stats()["attachments"].items() if count}


def links(chaffd, message):
    answer = chaffd.control.post("/v1/explain", message).ok()
    return [link["url"] for link in answer["message"]["links"]]


def helpers(chaffd):
    return [int(pid) for path in Path(f"/proc/{chaffd.pid}/task").glob("*/children")
            for pid in path.read_text().split()]


def test_a_pitch_in_a_pdf_is_spam(trained):
    def verdict(data):
        return trained.check(d.attach(("a.pdf", data), subject="", body="",
                                      sender="someone@example.edu"))["verdict"]
    assert verdict(d.pdf(PITCH)) == "spam"
    assert verdict(d.pdf("")) != "spam"
    explanation = trained.control.post("/v1/explain", d.attach(GOOD)).ok()
    assert explanation["text"]["attached"] == "zeppelin"


def test_mail_without_documents_starts_no_helper(chaffd):
    chaffd.check(d.attach(("a.png", b"\x89PNG" * 9), ("a.html", b"<p>text")))
    assert counts(chaffd) == {}
    threads = [path.read_text() for path in Path(f"/proc/{chaffd.pid}/task").glob("*/comm")]
    assert "scan\n" in threads and "attachments\n" not in threads


def test_every_path_reads_documents(make_chaffd, folder):
    chaffd = make_chaffd({"hook.socket": "{dir}/hook.sock", "hook.spool": "{dir}/spool",
                          "hook.mailstore": os.geteuid()}, spamd=True).train(5)
    # It is large enough to be parsed in several batches.
    message = d.attach(("a.pdf", d.pdf(PITCH)), ("a.bin", bytes(600_000)))
    (folder / "1.eml").write_bytes(message)

    def spamd():
        with connect(chaffd.spamd) as stream:
            stream.sendall(b"PROCESS SPAMC/1.5\r\nContent-length: %d\r\n\r\n%s" % (
                len(message), message))
            stream.shutdown(socket.SHUT_WR)
            assert stream.makefile("rb").read().endswith(message[-99:])

    def hook(action):
        run(built("chaffd-hook"), "--socket", chaffd.dir / "hook.sock", "--spool",
            chaffd.dir / "spool", action, ANN, input=message)

    paths = [lambda: chaffd.check(message), lambda: milter.scan(chaffd.milter, message), spamd,
             lambda: chaffd.admin.post("/checkv2", message).ok(), lambda: hook("check"),
             lambda: chaffd.ctl("import", "--spam", folder), lambda: hook("ham")]
    for number, path in enumerate(paths, 1):
        path()
        assert counts(chaffd) == {"read": number}
    chaffd.stop()
    hook("spam")
    chaffd.start()
    wait_for(lambda: counts(chaffd) == {"read": 1}, "the spooled report")
    assert chaffd.metrics()['chaffd_attachments_total{format="pdf",outcome="read"}'] == 1
    assert re.search(r"Attached documents +read 1\n", chaffd.ctl("stats").stdout)


@pytest.mark.parametrize("name", d.BOMBS)
def test_a_bomb_costs_only_its_own_text(trained, name):
    message = d.attach((name, d.BOMBS[name]()), GOOD, body=PITCH, subject="FREE cash prize",
                       sender="someone@example.edu")
    before = sum(counts(trained).values())
    with concurrent.futures.ThreadPoolExecutor() as pool:
        scan = pool.submit(trained.check, message)
        while not scan.done():
            assert milter.scan(trained.milter, mail.ham()).added["X-Spam-Flag"] == "NO"
    assert scan.result()["verdict"] == "spam"
    assert sum(counts(trained).values()) == before + 2
    assert helpers(trained) == []
    answer = trained.control.get(f"/v1/history/{scan.result()['id']}").ok()
    assert "https://pdf.example/" in [link["url"] for link in answer["message"]["links"]]


@pytest.mark.parametrize("harm, outcome", [(signal.SIGKILL, "crashed"), (signal.SIGSEGV, "crashed"),
                                           (signal.SIGSTOP, "timeout")])
def test_a_helper_that_dies_or_hangs_spares_the_next_document(make_chaffd, harm, outcome):
    chaffd = make_chaffd({"server.workers": 1})
    with concurrent.futures.ThreadPoolExecutor() as pool:
        scan = pool.submit(links, chaffd, d.attach(("a.pdf", d.endless_pdf()), GOOD))
        helper = wait_for(lambda: [pid for pid in helpers(chaffd) if "Seccomp:\t2" in
                                   Path(f"/proc/{pid}/status").read_text()], "the helper")[0]
        os.kill(helper, harm)
        assert "X-Spam-Flag" in milter.scan(chaffd.milter, mail.ham()).added
    assert scan.result() == ["https://pdf.example/"]
    assert counts(chaffd) == {outcome: 1, "read": 1}
    assert chaffd.events("attachment_unread")[0]["cause"] == outcome
    assert helpers(chaffd) == []


@pytest.fixture
def with_helper(make_chaffd, folder):
    """Starts a chaffd beside a helper that is this shell script."""
    def start(script, settings=None):
        chaffd = make_chaffd(settings, start=False)
        chaffd.command[0] = shutil.copy(built("chaffd"), folder)
        (folder / "chaffd-extract").write_text(script)
        (folder / "chaffd-extract").chmod(0o755)
        return chaffd.start()
    return start


@pytest.mark.parametrize("script, outcome", [
    ("#!/no/such/shell", "missing"),
    ("#!/bin/sh\nexit 127", "missing"),
    ("#!/bin/sh\nexec /bin/cat /dev/zero >&3", "crashed"),
    ("#!/bin/sh\nexec /bin/sleep 99 3>&-", "crashed"),
    ("#!/bin/sh\nprintf 't\\377\\377\\377\\377\\377' >&3", "read"),
], ids=["no program", "no library", "endless answer", "closes and stays", "false length"])
def test_a_broken_helper_leaves_the_verdict_and_the_identity(with_helper, folder, script, outcome):
    chaffd = with_helper(script)
    message = d.attach(GOOD, body=mail.GTUBE)
    assert chaffd.check(message)["verdict"] == "spam"
    assert counts(chaffd) == {outcome: 1}
    assert helpers(chaffd) == []

    chaffd.feedback("spam", message)
    (folder / "chaffd-extract").unlink()
    shutil.copy(built("chaffd-extract"), folder)
    before = counts(chaffd).get("read", 0)
    chaffd.feedback("spam", message)
    assert counts(chaffd)["read"] == before + 1
    assert chaffd.stats()["learned"]["spam"] == 1


def test_scans_go_on_while_every_helper_hangs(with_helper):
    chaffd = with_helper("#!/bin/sh\nexec /bin/sleep 99", {"server.workers": 1})
    flood = 90  # more than the lane runs and queues
    with concurrent.futures.ThreadPoolExecutor(flood) as pool:
        scans = [pool.submit(milter.scan, chaffd.milter, d.attach(GOOD, subject=str(n)))
                 for n in range(flood)]
        hung = wait_for(lambda: len(found := helpers(chaffd)) == 4 and found, "four helpers")
        assert "X-Spam-Flag" in milter.scan(chaffd.milter, mail.ham()).added
        assert set(hung) & set(helpers(chaffd)), "the scan waited for them"
    assert all("X-Spam-Flag" in scan.result().added for scan in scans)
    assert set(counts(chaffd)) == {"timeout", "busy"} and sum(counts(chaffd).values()) == flood


def test_a_short_scan_timeout_still_gets_its_verdict(with_helper):
    chaffd = with_helper("#!/bin/sh\nexec /bin/sleep 99", {"server.scan_timeout": "1s"})
    assert "X-Spam-Flag" in milter.scan(chaffd.milter, d.attach(GOOD)).added


def system_calls(name):
    if not name.startswith("@"):
        return {name}
    lines = run(need_program("systemd-analyze", "systemd"), "syscall-filter", name).stdout
    return {call for word in re.findall(r"^ +([@\w-]+)$", lines, re.MULTILINE)
            for call in system_calls(word)}


def test_the_helper_works_under_the_units_filter_of_system_calls(make_chaffd):
    need_systemd()
    import seccomp
    allowed = set()
    for minus, name in re.findall(r"^SystemCallFilter=(~?)(.*)",
                                  (BUILD / "systemd/chaffd.service").read_text(), re.MULTILINE):
        allowed = allowed - system_calls(name) if minus else allowed | system_calls(name)
    rules = seccomp.SyscallFilter(seccomp.ERRNO(1))
    for call in allowed:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, call) >= 0:
            rules.add_rule(seccomp.ALLOW, call)
    write_execute = seccomp.SyscallFilter(seccomp.ALLOW)  # as MemoryDenyWriteExecute= does
    write_execute.add_rule(seccomp.ERRNO(1), "mmap", seccomp.Arg(2, seccomp.MASKED_EQ, 6, 6))
    write_execute.add_rule(seccomp.ERRNO(1), "mprotect", seccomp.Arg(2, seccomp.MASKED_EQ, 4, 4))
    if b"__sanitizer" in built("chaffd").read_bytes():
        pytest.skip("a sanitizer needs calls that the unit forbids")
    chaffd = make_chaffd(preexec_fn=lambda: (write_execute.load(), rules.load()))
    names = ["text.pdf", "folded.ics", "text.svg", "text.docx", "plain.tnef", "names.zip"]
    for name in names:
        chaffd.check(d.attach((name, READINGS[name][0])))
    assert counts(chaffd) == {"read": len(names)}
