"""The spamd protocol, with the real spamc and Exim."""
import re
import shlex
import socket

import pytest

from harness import exim, mail, manual, milter
from harness.system import connect, need_program, run

ANN = "ann@example.test"


@pytest.fixture(scope="module")
def daemon(module_chaffd):
    return module_chaffd({"server.spamd": "unix:{dir}/spamd.sock", "server.socket_mode": "0666",
                          "policy.tag": 0.8}).train()


def spamc(daemon, *arguments, input=b""):
    host, port = daemon.spamd.split(":")
    where = ["-U", port] if host == "unix" else ["-d", host, "-p", port]
    return run(need_program("spamc", "spamc"), "-x", *where, *arguments, input=input, check=False)


def ask(address, request):
    with connect(address) as stream:
        stream.sendall(request)
        stream.shutdown(socket.SHUT_WR)
        return stream.makefile("rb").read()


def test_every_verb_that_scans(daemon):
    spam, ham = mail.spam(1), mail.ham(1)
    for message, is_spam in ((spam, True), (ham, False)):
        done = spamc(daemon, "-c", input=message)
        points, required = map(float, done.stdout.split("/"))
        assert (done.returncode, points >= 5, required) == (is_spam, is_spam, 5)
    assert spamc(daemon, "-y", input=spam).stdout == "CHAFFD_SPAM"
    assert "verdict=ham" in spamc(daemon, "-R", input=ham).stdout
    assert "verdict=spam" in spamc(daemon, "-r", input=spam).stdout
    done = spamc(daemon, "-r", input=ham)
    assert (done.returncode, done.stdout) == (0, "")
    assert spamc(daemon, "-K").stdout.strip() == "SPAMD/1.5 0"
    assert ask(daemon.spamd, b"SKIP SPAMC/1.5\r\n\r\n") == b""
    assert b"Spam: True" in ask(daemon.spamd, b"CHECK SPAMC/1.5\r\n\r\n" + spam)


@pytest.mark.parametrize("option", [(), ("--headers",)])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_the_message_comes_back_with_one_verdict(daemon, option, newline):
    message = (b"From sender Mon Jan  1 00:00:00 2024\r\nX-Spam-Flag: NO\r\n" + mail.gtube()
               + b"more text\r\n" * 100000).replace(b"\r\n", newline)
    copy = spamc(daemon, *option, "-s", "2000000", input=message).stdout.encode()
    head, body = copy.split(newline * 2, 1)
    assert head.startswith(b"From sender") and body == message.split(newline * 2, 1)[1]
    assert mail.parse(head).get_all("X-Spam-Flag") == ["YES"]
    assert mail.parse(head)["Subject"] == "[SPAM] A test"


def test_tell_teaches_the_mailbox(daemon):
    def tell(label):
        done = spamc(daemon, "-u", "bob@example.test", "-L", label, input=mail.newsletter(1))
        assert done.returncode == 0
        return "already" not in done.stdout

    def is_spam():
        return spamc(daemon, "-u", "Bob+x@example.test", "-c", input=mail.newsletter(2)).returncode

    assert (tell("spam"), tell("spam"), is_spam()) == (True, False, True)
    assert (tell("ham"), is_spam()) == (True, False)
    assert (tell("forget"), tell("forget")) == (True, False)


def test_over_tcp_tell_needs_a_setting_and_shadow_mode_tells_nothing(make_chaffd):
    daemon = make_chaffd(spamd=True)
    words = shlex.split(manual.snippet("other-mtas.md", "spamc ").split("<")[0]
                        .replace("11344", daemon.spamd.split(":")[1]))
    assert "X-Spam-Flag: YES" in run(*words, input=mail.gtube()).stdout

    assert spamc(daemon, "-L", "spam", input=mail.spam(2)).returncode != 0
    assert daemon.stats()["learned"]["spam"] == 0
    daemon.reload({"spamd.allow_tell": True, "policy.shadow": True})
    assert spamc(daemon, "-L", "spam", input=mail.spam(2)).returncode == 0
    assert daemon.stats()["learned"]["spam"] == 1
    assert spamc(daemon, "-E", input=mail.gtube()).returncode == 0
    assert spamc(daemon, input=mail.gtube()).stdout.encode() == mail.gtube()


@pytest.mark.parametrize("request_, code", [
    (b"GET / HTTP/1.1\r\n\r\n", 76), (b"CHECK SPAMC/1.5\r\nUser: ann", 76),
    (b"CHECK SPAMC/1.5\r\nUser: " + b"a" * 500000, 76),
    (b"TELL SPAMC/1.5\r\nMessage-class: spam\r\nSet: local\r\nContent-length: 9\r\n\r\nshort", 65),
    (b"PROCESS SPAMC/1.5\r\n\r\n" + b"a" * (33 << 20), 65),
], ids=["http", "cut head", "long line", "cut message", "too large"])
def test_an_error_is_one_line(daemon, request_, code):
    assert re.fullmatch(rb"SPAMD/1.0 %d [^\r\n]+\r\n" % code, ask(daemon.spamd, request_))


def test_exim_as_a_spamassassin_client(daemon, folder):
    main = f"spamd_address = {daemon.spamd.removeprefix('unix:')}"
    acl = "deny spam = nobody\n message = $spam_score $spam_report"
    reply, _ = exim.converse(folder, main, acl, mail.spam(3))
    assert float(reply[4:].split()[0]) >= 5 and "verdict=spam" in reply
    assert "Content-length" not in reply
    assert exim.converse(folder, main, acl, mail.ham(3))[0].startswith("250")


@pytest.mark.parametrize("variant", [" variant=rspamd", ""])
def test_exim_as_the_manual_sets_it_up(make_chaffd, folder, variant):
    daemon = make_chaffd({"server.spamd": "unix:{dir}/spamd.sock", "server.socket_mode": "0666"})
    daemon.feedback("spam", mail.newsletter(1), ANN)
    main = manual.snippet("other-mtas.md", "spamd_address").replace(
        "127.0.0.1 11344 variant=rspamd", daemon.spamd.removeprefix("unix:") + variant)
    forged = (b"X-Spam-Flag: NO\r\nx-chaffd-flag : NO\r\nX-Chaffd-Id: 1\r\n"
              b"X-Chaffd-Status: No,\r\n Subject: x\r\nX-Spam-Status: No\r\n")

    def outcome(message, to=ANN):
        reply, fields = exim.converse(folder, main, manual.snippet("other-mtas.md", "warn"),
                                      forged + message, [to])
        assert reply.startswith("550") or any(field.startswith("Subject") for field in fields)
        return reply[:3], [field for field in fields if field.lower().startswith("x-")]

    def marks(flagged):
        newest = daemon.control.get("/v1/history").ok()["items"][0]
        return ["X-Spam-Flag: YES"] * flagged + [f"X-Chaffd-Id: {newest['id']}"]

    assert outcome(mail.newsletter(2)) == ("250", marks(bool(variant)))
    assert outcome(mail.newsletter(2), "bob@example.test") == ("250", marks(False))
    assert outcome(mail.gtube()) == ("250", marks(True))
    daemon.reload({"policy.reject": 0.999})
    assert outcome(mail.gtube())[0] == "550"
    daemon.stop()
    assert outcome(mail.gtube()) == ("250", [])


@pytest.mark.parametrize("message", [mail.spam(4), mail.ham(4), mail.newsletter(4)],
                         ids=["spam", "ham", "neither"])
def test_one_verdict_whichever_way_a_message_comes(daemon, message):
    user, sender = "carol@example.test", "sender@example.org"
    daemon.feedback("ham", mail.spam(5), user)
    with milter.Milter(daemon.milter) as mta:
        mta.send(milter.packet("C", data=b"mx.example.org\x004pp192.0.2.7\0")
                 + milter.packet("H", "client.example"))
        mta.scan(message, to=user, sender=sender)
    facts = {"From": f"<{sender}>", "Rcpt": f"<{user}>", "Helo": "client.example",
             "IP": "192.0.2.7", "Hostname": "mx.example.org"}
    head = "".join(f"{name}: {value}\r\n" for name, value in facts.items())
    ask(daemon.spamd, f"CHECK RSPAMC/1.3\r\n{head}\r\n".encode() + message.replace(b"\r\n", b"\n"))
    daemon.client().post("/checkv2", message,
                         headers={**facts, "Password": daemon.admin_token}).ok()
    daemon.check(message, user, client="192.0.2.7", client_name="mx.example.org",
                 helo="client.example", **{"from": sender})
    spamc(daemon, "-c", "-u", user, input=message)
    daemon.check(message, user)

    scans = daemon.events("verdict")[-6:]
    assert [scan["via"] for scan in scans] == \
        ["milter", "spamd", "rspamd", "http", "spamd", "http"]
    for alike in (scans[:4], scans[4:]):
        assert len({(scan["verdict"], scan["score"]) for scan in alike}) == 1
