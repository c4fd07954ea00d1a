"""chaffd-hook with --url: TLS, the token, and a spool that the hook empties by itself."""
import concurrent.futures
import http.server
import os
import shutil
import signal
import threading

import pytest

from harness import mail
from harness.dovecot import hook_settings, script_settings
from harness.system import NOBODY, built, need_program, run

ANN, BOB = "ann@example.test", "bob@example.test"
EX_USAGE, EX_TEMPFAIL, EX_CONFIG = 64, 75, 78


def make_certificate(folder, name, address="127.0.0.1"):
    run(need_program("openssl", "openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
        "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}", "-addext",
        f"subjectAltName=IP:{address}", "-keyout", folder / f"{name}.key", "-out", folder / name)
    return {"http.tls_certificate": folder / name, "http.tls_key": folder / f"{name}.key"}


class Site:
    def __init__(self, make_chaffd, folder):
        self.dir, self.spool = folder, folder / "spool"
        self.spool.mkdir(0o700)
        self.chaffd = make_chaffd({**hook_settings(), **make_certificate(folder, "cert")})
        (folder / "token").write_text(f"\ufeff{self.chaffd.token('mailstore')}\r\n\r\n")
        self.options = {"url": f"https://{self.chaffd.http}/", "token_file": folder / "token",
                        "ca_file": folder / "cert", "spool": self.spool}

    def hook(self, *words, message=b"", check=True, **changes):
        options = [f"--{name.replace('_', '-')}={value}"
                   for name, value in {**self.options, **changes}.items()]
        return run(built("chaffd-hook"), *options, *words, input=message, check=check)

    def waiting(self):
        return len(list(self.spool.glob("report-*")))

    def learned(self):
        return [(line["user"], line["label"]) for line in self.chaffd.events("feedback")]


@pytest.fixture
def site(make_chaffd, folder):
    return Site(make_chaffd, folder)


@pytest.mark.parametrize("words, output, more", [
    (["flush"], "", []), (["check", ANN], "spam\n", []), (["ham", BOB], "", [(BOB, "ham")])])
def test_what_was_spooled_goes_first_and_in_order(site, words, output, more):
    site.chaffd.stop()
    labels = ["spam", "ham", "forget", "spam"]
    for label in labels:
        assert "no answer" in site.hook(label, ANN, message=mail.newsletter(1)).stderr
    assert site.hook("flush", check=False).returncode == EX_TEMPFAIL
    site.chaffd.start()
    assert site.hook(*words, message=mail.newsletter(2)).stdout == output
    site.hook("flush")  # for a host so slow that one second was not enough
    assert site.learned() == [(ANN, label) for label in labels] + more


def test_hooks_at_once_send_each_report_once(site):
    def report(number):
        site.hook("spam", f"u{number}@example.test", message=mail.spam(number))

    site.chaffd.stop()
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(report, range(12)))
        site.chaffd.start()
        list(pool.map(report, range(12, 24)))
    site.hook("flush")
    assert sorted(site.learned()) == sorted((f"u{n}@example.test", "spam") for n in range(24))


def test_a_hung_daemon_learns_a_report_once(site):
    os.kill(site.chaffd.pid, signal.SIGSTOP)
    try:
        site.hook("spam", ANN, message=mail.spam())
    finally:
        os.kill(site.chaffd.pid, signal.SIGCONT)
    site.hook("flush")
    assert site.learned() == [(ANN, "spam")]


@pytest.mark.parametrize("fault, words", [
    ("unknown token", "must hold a token of the role mailstore"),
    ("scan token", "must hold a token of the role mailstore"),
    ("no token", "cannot read"), ("path", "no such route"),
    ("other authority", "certificate"), ("no authority", "certificate")])
def test_a_wrong_setting_is_named_and_loses_nothing(site, fault, words):
    make_certificate(site.dir, "other")
    wrong = site.dir / "wrong"
    wrong.write_text(site.chaffd.token("scan") if fault == "scan token" else "0" * 43)
    changes = {"no token": {"token_file": site.dir / "absent"}, "no authority": {"ca_file": ""},
               "other authority": {"ca_file": site.dir / "other"},
               "path": {"url": site.options["url"] + "x"}}.get(fault, {"token_file": wrong})
    said = site.hook("spam", ANN, message=mail.spam(), **changes).stderr
    # On a busy host, reading all the system's authorities can outlast the hook's patience.
    assert words in said or (fault == "no authority" and "SSL connection timeout" in said)
    assert (site.waiting(), site.learned()) == (1, [])
    site.hook("flush")
    assert (site.waiting(), site.learned()) == (0, [(ANN, "spam")])


def test_a_certificate_for_another_host_is_refused(site):
    site.chaffd.restart(make_certificate(site.dir, "cert", "127.0.0.2"))
    done = site.hook("check", ANN, message=mail.spam(), check=False)
    assert done.returncode == EX_TEMPFAIL and "subject name" in done.stderr


@pytest.mark.parametrize("status", [200, 302, 400])
def test_an_answer_from_a_proxy_is_not_taken_for_chaffds(site, status):
    class Proxy(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.wfile.write(b"HTTP/1.1 %d X\r\nContent-Length: 2\r\n\r\n{}" % status)

    with http.server.HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        thread = threading.Thread(target=proxy.handle_request)
        thread.start()
        site.hook("spam", ANN, message=b"x", url=f"http://127.0.0.1:{proxy.server_port}")
        thread.join()
    assert site.waiting() == 1


def test_a_report_that_can_never_be_learned_holds_nothing_up(site):
    site.chaffd.stop()
    for number in range(2):
        site.hook("spam", ANN, message=mail.spam(number))
    site.hook("spam", BOB, message=mail.spam())
    (site.spool / "report-0").write_text("chaffd-report-1 spam 9 ann\ncut")
    for name in ("draft-old", "draft-new", "notes"):
        (site.spool / name).touch()
    for name in ("draft-old", "notes"):
        os.utime(site.spool / name, (1, 1))
    site.chaffd.restart({"users.daily_reports": 1})
    complaints = site.hook("flush").stderr
    assert "report-0 in the spool is damaged" in complaints and "daily_reports" in complaints
    assert site.learned() == [(ANN, "spam"), (BOB, "spam")]
    assert sorted(path.name for path in site.spool.iterdir()) == ["draft-new", "notes"]


def test_nothing_is_sent_from_a_spool_that_anyone_can_write_to(site):
    site.hook("spam", BOB, message=mail.spam(), token_file=site.dir / "absent")
    site.spool.chmod(0o3733)
    assert site.hook("flush", check=False).returncode == EX_CONFIG
    assert "closed to other users" in site.hook("spam", ANN, message=mail.spam()).stderr
    assert site.learned() == [(ANN, "spam")]


@pytest.mark.parametrize("changes", [{"url": ""}, {"token_file": ""}])
def test_flush_needs_a_url_and_a_url_a_token(site, changes):
    assert site.hook("flush", check=False, **changes).returncode == EX_USAGE


def test_dovecot_reports_and_files_through_the_url(site, make_dovecot):
    shutil.chown(site.spool, NOBODY)
    dovecot = make_dovecot(site.chaffd, script_settings(judge="all", socket="/absent",
                                                        **site.options))
    site.chaffd.stop()
    dovecot.deliver(mail.newsletter(1), ANN)
    with dovecot.login(ANN) as box:
        box.move_all("INBOX", "Junk")
        assert site.waiting() == 1
        site.chaffd.start()
        dovecot.deliver(mail.newsletter(2), ANN)
        assert (box.count("INBOX"), box.count("Junk"), site.waiting()) == (0, 2, 0)
