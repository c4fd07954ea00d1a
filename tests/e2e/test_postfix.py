"""Mail through a real Postfix and the milter."""
import json
import re
import smtplib
from concurrent.futures import ThreadPoolExecutor
from email.header import decode_header, make_header
from email.message import EmailMessage

import pytest

from harness import corpus, mail, manual
from harness.system import free_port, run, wait_for

OURS = ["X-Spam-Flag", "X-Spam-Status", "X-Chaffd-Id"]
FORGED = (b"X-Spam-Flag: NO\r\nx-spam-flag: no\r\nX-Chaffd-Id: forged\r\nX-Spam-Flag : NO\r\n"
          b"X-Spam-Status: No,\r\n\tforged\r\nX-SPAM-FLAG: NO\r\n"
          b"X-Chaffd-Flag: forged\r\nx-chaffd-flag: forged\r\n")


@pytest.fixture(scope="module")
def postfix(trained, module_postfix):
    lines = manual.snippet("postfix.md", "smtpd_milters = inet:")
    return module_postfix(None, manual.settings(lines.replace("127.0.0.1:11342", trained.milter)))


@pytest.fixture
def setting(trained):
    """Changes the shared daemon's settings for one test."""
    changed = {}

    def change(settings):
        changed.update(dict.fromkeys(settings))
        assert "result=ok" in trained.reload(settings)
    yield change
    trained.reload(changed)


def values(copy, name):
    return mail.parse(copy).get_all(name, [])


def refusal(postfix, message, **options):
    with pytest.raises(smtplib.SMTPResponseException) as caught:
        postfix.send(message, **options)
    return f"{caught.value.smtp_code} {caught.value.smtp_error.decode()}"


def test_the_whole_loop_with_a_restart(chaffd, make_postfix):
    postfix = make_postfix(chaffd.milter)
    (status,) = values(postfix.deliver(mail.spam(1)), "X-Spam-Status")
    assert status.startswith("No, ")

    chaffd.train()
    assert values(postfix.deliver(mail.spam(2)), "X-Spam-Flag") == ["YES"]
    assert values(postfix.deliver(mail.ham(2)), "X-Spam-Flag") == ["NO"]

    first = postfix.deliver(mail.newsletter(1))
    assert values(first, "X-Spam-Flag") == ["NO"]
    (scan,) = values(first, "X-Chaffd-Id")
    told = chaffd.admin.post("/v1/feedback/spam", user="ann@example.test", id=scan).ok()
    assert told["outcome"] == "learned"
    assert values(postfix.deliver(mail.newsletter(2)), "X-Spam-Flag") == ["YES"]

    before = chaffd.stats()
    chaffd.restart()
    assert [chaffd.stats()[key] for key in ("learned", "scanned")] == \
        [before["learned"], before["scanned"]]
    assert values(postfix.deliver(mail.newsletter(3)), "X-Spam-Flag") == ["YES"]
    assert chaffd.feedback("spam", first, "ann@example.test")["outcome"] == "duplicate"


def test_by_default_only_headers_are_added(postfix, trained):
    message = mail.spam(3) + b".a dot\r\n" + b"a long message\r\n" * 50000
    queue_id = postfix.send(FORGED + message)
    (copy,) = postfix.receive()
    assert [len(values(copy, name)) for name in OURS] == [1, 1, 1]
    assert b"forged" not in copy
    assert values(copy, "Subject") == values(message, "Subject")
    assert copy.split(b"\n\n", 1)[1] == message.split(b"\r\n\r\n", 1)[1].replace(b"\r\n", b"\n")
    assert values(copy, "X-Chaffd-Id")[0] in trained.wait_log(queue_id)


def test_authenticated_mail_is_cleaned_but_not_judged(postfix, setting):
    copy = postfix.deliver(FORGED + mail.gtube(), login="ann")
    assert [values(copy, name) for name in OURS] == [[], [], []]
    setting({"policy.scan_authenticated": True})
    assert values(postfix.deliver(FORGED + mail.gtube(), login="ann"), "X-Spam-Flag") == ["YES"]


def test_several_messages_in_a_session_and_local_submission(postfix):
    with postfix.smtp() as session:
        session.mail("gave.up@example.org")
        session.rcpt("bob@example.test")
        session.rset()
        for message, flag in ((FORGED + mail.spam(4), "YES"), (mail.ham(4), "NO"), (b"", "NO")):
            session.sendmail("", "ann@example.test", message)
            assert values(postfix.receive()[0], "X-Spam-Flag") == [flag]
    postfix.submit(mail.gtube(body=manual.snippet("postfix.md", "XJS")))
    assert values(postfix.receive()[0], "X-Spam-Flag") == ["YES"]


@pytest.mark.parametrize("subject, shown", [
    ("plain", "[SPAM] plain"), (None, "[SPAM]"), ("[SPAM] again", "[SPAM] again"),
    ("=?utf-8?b?R3LDvMOfZQ==?=", "[SPAM] Grüße"), ("two\r\n lines", "[SPAM] two lines")])
def test_a_tagged_copy_is_still_the_same_message(postfix, trained, setting, subject, shown):
    setting({"policy.tag": 0.8})
    message = mail.gtube(body=f"{mail.GTUBE}\n{shown}", headers={"Subject": subject})
    copy = postfix.deliver(message)
    (tagged,) = values(copy, "Subject")
    assert str(make_header(decode_header(tagged.replace("\n", "")))) == shown
    assert trained.feedback("spam", message, "tags@example.test")["outcome"] == "learned"
    assert trained.feedback("forget", copy, "tags@example.test")["outcome"] == "forgotten"


def test_hold_and_reject(postfix, setting):
    setting({"policy.hold": 0.99})
    queue_id = postfix.send(mail.gtube())
    queue = map(json.loads, postfix.command("postqueue", "-j").stdout.splitlines())
    assert {item["queue_id"]: item["queue_name"] for item in queue}[queue_id] == "hold"

    setting({**manual.settings(manual.snippet("postfix.md", "[policy]")),
             "policy.reject_text": "100% spam"})
    assert refusal(postfix, mail.gtube()) == "550 5.7.1 100% spam"
    assert values(postfix.deliver(mail.ham(5)), "X-Spam-Flag") == ["NO"]


@pytest.mark.parametrize("action", ["hold", "reject"])
def test_mail_from_sendmail_is_neither_held_nor_bounced(postfix, trained, setting, action):
    setting({"policy.tag": 0.95, f"policy.{action}": 0.95})
    for headers, subject in [({}, "A test"), ({"Received": "from a (a.example [192.0.2.1]) by b"},
                                              "[SPAM] A test")]:
        postfix.submit(mail.gtube(sender="cron@example.test", headers=headers))
        (copy,) = postfix.receive()
        assert values(copy, "Subject") == [subject]
        (scan_id,) = values(copy, "X-Chaffd-Id")
        assert not trained.control.get(f"/v1/history/{scan_id}").ok()["held"]


def test_a_redirect_keeps_the_verdict_that_it_came_with(postfix, trained, setting):
    copy = postfix.deliver(mail.spam("redirected"), addr="192.0.2.1")
    scans = trained.stats()["scanned"]
    setting({"policy.tag": 0.5, "policy.reject": 0.5})
    postfix.submit(copy.replace(b"Delivered-To", b"X-Was-To"), "away@example.test")
    (again,) = postfix.receive()
    assert all(values(again, name) == values(copy, name) for name in [*OURS, "Subject"])
    assert trained.stats()["scanned"] == scans

    # Its id excuses neither another message nor another host.
    assert refusal(postfix, copy + b"More.\n").startswith("550")
    assert refusal(postfix, copy, addr="192.0.2.1").startswith("550")


def test_mail_that_a_content_filter_hands_back_is_judged_once(make_chaffd, make_postfix):
    daemon, port = make_chaffd({"policy.hold": 0.9}), free_port()
    postfix = make_postfix(daemon.milter, {"content_filter": f"smtp:[127.0.0.1]:{port}"},
                           start=False)
    postfix.add_service(f"127.0.0.1:{port} inet n - n - - smtpd -o content_filter= "
                        "-o myhostname=filtered.example.test")
    postfix.start()
    copy = postfix.deliver(mail.gtube(subject="Out"), login="ann", addr="192.0.2.1")
    assert b"filtered.example.test" in copy and values(copy, "X-Spam-Flag") == []

    queue_id = postfix.send(mail.gtube(subject="In"), addr="192.0.2.1")
    postfix.command("postsuper", "-H", queue_id)
    postfix.command("postqueue", "-i", queue_id)
    assert values(postfix.receive()[0], "X-Spam-Flag") == ["YES"]
    assert daemon.stats()["scanned"] == 1


def test_outgoing_mail_is_known_again_with_a_disclaimer(postfix):
    message = mail.gtube(subject="Disclaimed")
    copy = postfix.deliver(message, login="ann", addr="192.0.2.1")
    changed = copy[copy.index(b"Received"):] + b"Confidential.\n"
    assert values(postfix.deliver(changed), "X-Spam-Flag") == []
    # Its recipient knows the Message-ID, and may write through fetchmail or directly.
    assert values(postfix.deliver(changed.replace(b"192.0.2.1", b"203.0.113.9")), "X-Spam-Flag")
    assert values(postfix.deliver(message, addr="192.0.2.1"), "X-Spam-Flag")


def test_shadow_mode_records_and_changes_nothing(postfix, trained, setting):
    setting({**manual.settings(manual.snippet("starting.md", "[policy]\nshadow")),
             "policy.reject": 0.9, "policy.tag": 0.8})
    scanned = trained.stats()["scanned"]
    message = b"X-Spam-Flag: NO\r\n" + mail.gtube()
    assert postfix.deliver(message).endswith(message.replace(b"\r\n", b"\n"))
    assert trained.stats()["scanned"] == scanned + 1


def test_another_prefix_leaves_the_other_filter_its_headers(postfix, setting):
    setting(manual.settings(manual.snippet("migrating.md", "[policy]\nheader_prefix")))
    copy = postfix.deliver(b"X-Spam-Flag: NO\r\nX-Chaffd-Flag: NO\r\n" + mail.gtube())
    assert (values(copy, "X-Spam-Flag"), values(copy, "X-Chaffd-Flag")) == (["NO"], ["YES"])


@pytest.mark.parametrize("version", [2, 3, 4])
def test_older_protocol_versions(trained, make_postfix, version):
    postfix = make_postfix(trained.milter, {"milter_protocol": version})
    assert values(postfix.deliver(FORGED + mail.spam(6)), "X-Spam-Flag") == ["YES"]
    assert values(postfix.deliver(FORGED + mail.spam(6), login="ann"), "X-Spam-Flag") == []


def test_a_socket_in_the_chroot(make_chaffd, make_postfix):
    postfix = make_postfix(None, manual.settings(manual.snippet("postfix.md", "smtpd_milters = u")),
                           chroot=True)
    run("install", "-d", "-g", "postfix", "-m", "2750", postfix.queue / "chaffd")
    lines = manual.snippet("postfix.md", "[server]")
    make_chaffd(manual.settings(lines.replace("/var/spool/postfix", str(postfix.queue))))
    assert values(postfix.deliver(mail.gtube()), "X-Spam-Flag") == ["YES"]


def forward(*messages):
    wrapper = EmailMessage()
    wrapper["Subject"] = "Fwd: look at this"
    wrapper.set_content("These got through.")
    for message in messages:
        wrapper.add_attachment(mail.parse(message))
    return wrapper.as_bytes()


def test_a_forwarded_report_teaches_its_attachments(postfix, trained, setting):
    setting({"report.spam": "spam@example.test", "report.ham": "notspam@example.test"})
    user, spams = "reporter@example.test", [mail.spam(7), mail.spam(8)]
    report = forward(*spams)
    assert refusal(postfix, report, to="spam@example.test", sender=user).startswith("550 5.7.1")
    assert "as an attachment" in refusal(postfix, spams[0], to="spam@example.test", login=user)

    postfix.send(report, "Spam@example.test", sender="someone.else@example.test", login=user)
    postfix.send(forward(spams[1]), ["notspam@example.test", "bob@example.test"], login=user)
    (copy,) = postfix.receive()
    assert values(copy, "Delivered-To") == ["bob@example.test"]
    wait_for(lambda: "active" not in postfix.command("postqueue", "-j").stdout)
    assert postfix.receive(0) == []
    outcomes = [trained.feedback(label, message, user)["outcome"] for label, message in
                (("spam", spams[0]), ("ham", spams[1]), ("forget", report))]
    assert outcomes == ["duplicate", "duplicate", "unknown"]


@pytest.mark.corpus
def test_real_mail_gets_one_verdict_and_nearly_always_the_right_one(chaffd, make_postfix, folder):
    index = corpus.index("spamassassin")
    (folder / "index").write_text("".join(f"{label} {path}\n" for label, path in index[:3000]))
    chaffd.ctl("import", "--index", folder / "index")
    postfix = make_postfix(chaffd.milter, {"enable_long_queue_ids": "yes"})

    def send(rows):
        sent = {}
        with postfix.smtp() as session:
            for label, path in rows:
                text = re.sub(rb"\AFrom .*\n", b"", path.read_bytes())
                session.mail("sender@example.org")
                session.rcpt("ann@example.test")
                code, reply = session.data(re.sub(rb"\r?\n", b"\r\n", text))
                assert code == 250, (path, reply)
                sent[reply.split()[-1].decode()] = label
        return sent

    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(send, [index[3000 + start::4] for start in range(4)])
        sent = {queue_id: label for part in parts for queue_id, label in part.items()}
    assert len(sent) == len(index) - 3000
    right = 0
    for copy in postfix.receive(len(sent)):
        head = mail.parse(copy.split(b"\n\n", 1)[0])
        assert [len(head.get_all(name, [])) for name in OURS] == [1, 1, 1], head
        label = sent.pop(re.search(r"with ESMTP id (\w+)", head["Received"])[1])
        right += head["X-Spam-Flag"] == {"spam": "YES", "ham": "NO"}[label]
    print(f"{right} of {len(index) - 3000} flags are right")
    assert not sent and right >= 0.97 * (len(index) - 3000)
