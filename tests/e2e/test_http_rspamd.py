"""Rspamd's routes, with the real rspamc, and OpenSMTPD with its Rspamd filter."""
import json

import pytest

from harness import mail, manual
from harness.system import need_program, run

ANN, BOB = "ann@example.test", "bob@example.test"
FORGED = {"X-Spam-Flag": "NO", "x-sPaM-fLaG": "NO", "X-Chaffd-Id ": "1",
          "X-SPAM-STATUS": "No,\r\n\tforged"}


@pytest.fixture(scope="module")
def site(module_chaffd):
    return module_chaffd(manual.settings(manual.snippet("other-mtas.md", "[rspamd]"))).train()


@pytest.fixture(scope="module")
def smtpd(site, module_opensmtpd):
    config = manual.snippet("other-mtas.md", 'filter "chaffd"')
    return module_opensmtpd(config.replace("127.0.0.1:11343", site.http))


@pytest.fixture
def settings(site):
    """Changes the site's settings for one test."""
    before = dict(site.settings)
    yield site.reload
    site.settings = before
    site.reload({})


def rspamc(site, *arguments, message=b"", token=None, **options):
    return run(need_program("rspamc", "rspamd"), "-h", site.http, "-P", token or site.admin_token,
               *arguments, input=message, **options)


def scan(site, message, *arguments):
    return json.loads(rspamc(site, "--json", *arguments, message=message).stdout)


def test_rspamc_reads_verdicts_on_its_own_scale(site):
    spam, ham = scan(site, mail.spam(1)), scan(site, mail.ham(1))
    assert spam["action"] == "add header" and spam["score"] >= spam["required_score"] == 5
    assert ham["action"] == "no action" and ham["score"] < 5
    assert scan(site, mail.spam(1), "-z")["score"] == spam["score"]
    shown = rspamc(site, "symbols", message=mail.spam(1)).stdout
    assert "Spam: true" in shown and "Symbol: CHAFFD_SPAM" in shown


def test_one_message_and_envelope_get_one_verdict_either_way(site):
    message = mail.newsletter(7)
    reply = scan(site, message, "-i", "192.0.2.7", "--hostname", "mx.example.net", "--helo", "mx",
                 "-F", "sender@example.net", "-r", ANN, "--header", "Queue-Id=Q1")
    native = site.check(message, ANN, client="192.0.2.7", client_name="mx.example.net", helo="mx",
                        from_="sender@example.net")
    kept = site.control.get("/v1/history", queue_id="Q1").ok()["items"][0]
    assert kept["id"] == reply["milter"]["add_headers"]["X-Chaffd-Id"]
    assert (kept["user"], kept["channel"]) == (ANN, "rspamd")
    assert kept["score"] == pytest.approx(native["score"])


@pytest.mark.parametrize("value, recipients", [
    (f"{ANN}, <{BOB}>,", [ANN, BOB]), ('"a,b"@example.test', ["a,b@example.test"])])
def test_one_rcpt_may_name_several(site, value, recipients):
    scan_id = scan(site, mail.ham(2), "-r", value)["milter"]["add_headers"]["X-Chaffd-Id"]
    kept = site.control.get(f"/v1/history/{scan_id}").ok()["scan"]
    assert [recipient["user"] for recipient in kept["recipients"]] == recipients


def test_two_mailboxes_for_one_report_are_refused(site):
    done = rspamc(site, "-d", ANN, "--header", f"Deliver-To={BOB}", "learn_spam",
                  message=mail.spam("twice"), check=False)
    assert done.returncode == 1 and "Deliver-To is given twice" in site.log


def test_stat_takes_the_compressed_empty_body_of_newer_clients(site):
    empty, letter = (b"\x28\xb5\x2f\xfd\x20" + rest for rest in (b"\0\1\0\0", b"\1\x09\0\0a"))
    for body, status in [(b"", 200), (empty, 200), (letter, 400), (b"plain", 400)]:
        assert site.admin.request("GET", "/stat", body,
                                  headers={"Compression": "zstd"}).status == status


def test_rspamc_teaches_one_mailbox(site):
    for _ in range(2):
        assert "success = true" in rspamc(site, "-d", BOB, "-r", ANN, "learn_spam",
                                          message=mail.newsletter(1)).stdout
    rspamc(site, "-z", "-r", ANN, "learn_ham", message=mail.newsletter(1))
    assert scan(site, mail.newsletter(2), "-r", BOB)["action"] == "add header"
    assert scan(site, mail.newsletter(2), "-r", BOB, "-d", ANN)["action"] == "no action"
    learned = site.stats()["learned"]
    shown = rspamc(site, "stat").stdout
    assert f"Messages learned: {learned['spam'] + learned['ham']}" in shown
    assert "Statfile: BAYES_SPAM" in shown
    assert site.client().get("/ping").body == b"pong\r\n"


def test_the_manuals_rspamc_commands_work(site, folder):
    (folder / "message.eml").write_bytes(mail.spam("manual"))
    commands = manual.snippet("other-mtas.md", "rspamc").replace("127.0.0.1:11343", site.http)
    need_program("rspamc", "rspamd")
    shown = run("sh", "-ec", f"TOKEN={site.token('mailstore')}\n{commands}", cwd=folder).stdout
    assert "Spam: true" in shown and "success = true" in shown


def test_errors_do_not_look_like_success_to_rspamc(site):
    for arguments, token in [(["symbols"], "wrong"), (["learn_spam"], site.token("scan")),
                             (["-r", ANN, "-r", BOB, "learn_spam"], None)]:
        assert rspamc(site, *arguments, message=mail.spam(), token=token, check=False).returncode


def test_a_client_without_a_token_may_scan_and_nothing_more(site):
    nobody = site.client()
    assert nobody.post("/checkv2", mail.spam()).status == 200
    assert nobody.post("/checkv2", mail.spam(), headers={"Origin": "null"}).status == 401
    for path in ("/learnspam", "/learnham", "/v1/check"):
        assert nobody.post(path, mail.spam()).status == 401
    assert nobody.get("/stat").status == 401


def values(message, name):
    return [value for key, value in message.items() if key.strip().lower() == name.lower()]


@pytest.mark.parametrize("make, flag", [(mail.spam, "YES"), (mail.ham, "NO")])
def test_opensmtpd_gets_one_verdict_and_loses_forged_ones(site, smtpd, make, flag):
    message = smtpd.deliver(make(2, headers=FORGED))
    assert "forged" not in message.as_string()
    assert values(message, "X-Spam-Flag") == [flag]
    assert message["X-Spam"] == ("yes" if flag == "YES" else None)
    assert len(values(message, "X-Spam-Status")) == 1
    [scan_id] = values(message, "X-Chaffd-Id")
    assert site.control.get(f"/v1/history/{scan_id}").ok()["user"] == ANN
    assert message.get_payload().split() == mail.parse(make(2)).get_payload().split()


def test_opensmtpd_tags_any_subject_once(site, smtpd, settings):
    settings({"policy.tag": 0.99, "policy.subject_tag": "[SPAM]"})
    long = "\n ".join(["some words " * 7 + "more"] * 700)
    for subject, tagged in [("Hi", "[SPAM] Hi"), (None, "[SPAM]"), ("[SPAM] Hi", "[SPAM] Hi"),
                            ("One\r\n two", "[SPAM] One\n two"),
                            (long.replace("\n", "\r\n"), f"[SPAM] {long}"),
                            ("=?utf-8?q?caf=C3=A9?=", "[SPAM] =?utf-8?q?caf=C3=A9?=")]:
        message = smtpd.deliver(mail.gtube(headers={"Subject": subject}))
        assert values(message, "Subject") == [tagged] and message["X-Spam-Flag"] == "YES"
    message = smtpd.deliver(mail.gtube().replace(b"A test", b"caf\xe9"))
    assert len(values(message, "Subject")) == 1
    assert message["X-Spam-Flag"] == "YES"


def test_opensmtpd_rejects_unless_in_shadow_mode(site, smtpd, settings):
    settings({"policy.reject": 0.99, "policy.reject_text": "No, thank you"})
    assert smtpd.submit(mail.gtube()) == "550 No, thank you"
    settings({"policy.shadow": True})
    message = smtpd.deliver(mail.gtube(headers={"X-Spam-Flag": "NO"}))
    assert [item for item in message.items() if item[0].startswith("X-")] == [("X-Spam-Flag", "NO")]


def test_authenticated_mail_is_not_judged_but_loses_forged_headers(site):
    reply = scan(site, mail.gtube(headers=FORGED), "-u", "ann")
    assert reply["is_skipped"] and reply["action"] == "no action"
    assert reply["milter"] == {"remove_headers": dict.fromkeys(FORGED, 0)}


def test_opensmtpd_defers_what_chaffd_refuses_or_misses(site, smtpd, settings):
    flood = {f"X-Chaffd-{n}": "1" for n in range(201)}
    assert smtpd.submit(mail.ham(headers=flood)).startswith("451")
    settings({"rspamd.anonymous_scan": False})
    assert smtpd.submit(mail.ham()).startswith("451")
    site.stop()
    try:
        assert smtpd.submit(mail.ham()).startswith("4")
    finally:
        site.start()
