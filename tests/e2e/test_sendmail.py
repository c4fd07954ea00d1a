"""Mail through a real Sendmail and the milter."""
import smtplib

import pytest

from harness import mail, manual

FORGED = (b"X-Spam-Flag: NO\r\nx-spam-flag: no\r\nX-Chaffd-Id: forged\r\nX-Spam-Flag: NO\r\n"
          b"X-Chaffd-Flag: forged\r\nx-chaffd-flag: forged\r\n")
ANN = "ann@example.test"


@pytest.fixture(scope="module")
def daemon(module_chaffd):
    return module_chaffd({"server.milter": "unix:{dir}/milter.sock"}).train()


@pytest.fixture(scope="module")
def sendmail(daemon, module_sendmail):
    line = manual.snippet("other-mtas.md", "INPUT_MAIL_FILTER")
    return module_sendmail(line.replace("inet:11342@127.0.0.1", daemon.milter))


def test_each_message_of_a_session_gets_its_own_headers(daemon, sendmail):
    daemon.reload({"policy.tag": 0.8})
    with sendmail.smtp() as session:
        for message, flag in ((FORGED + mail.spam(1), "YES"), (mail.ham(1), "NO"),
                              (FORGED + mail.ham(2), "NO")):
            session.sendmail("sender@example.org", ANN, message)
            copy = mail.parse(sendmail.receive())
            assert copy.get_all("X-Spam-Flag") == [flag] and "X-Chaffd-Flag" not in copy
            assert copy["Subject"].startswith("[SPAM] ") == (flag == "YES")
            (scan,) = copy.get_all("X-Chaffd-Id")
            assert copy["Received"].split(" id ")[1].split()[0].rstrip(";") in daemon.wait_log(scan)


def test_a_copy_with_an_added_message_id_is_the_same_message(daemon, sendmail):
    with sendmail.smtp() as session:
        session.sendmail("sender@example.org", ANN,
                         mail.ham(3, headers={"Message-ID": None, "Date": None}))
    copy = sendmail.receive()
    assert "@mx.example.test" in mail.parse(copy)["Message-Id"]
    assert daemon.feedback("ham", copy, ANN)["outcome"] == "learned"
    scan = mail.parse(copy)["X-Chaffd-Id"]
    assert daemon.feedback("ham", user=ANN, id=scan)["outcome"] == "duplicate"


def test_quarantine_and_reject(daemon, sendmail):
    with sendmail.smtp() as session:
        daemon.reload({"policy.hold": 0.9})
        session.sendmail("sender@example.org", ANN, mail.gtube())
        (held,) = sendmail.queue.glob("hf*")
        assert "chaffd judged it spam" in held.read_text(errors="replace")

        daemon.reload({"policy.reject": 0.9, "policy.reject_text": "100% spam"})
        with pytest.raises(smtplib.SMTPDataError) as caught:
            session.sendmail("sender@example.org", ANN, mail.gtube())
    assert caught.value.args == (550, b"5.7.1 100% spam")
