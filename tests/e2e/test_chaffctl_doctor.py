"""chaffctl doctor and setup, on private instances of Postfix and Dovecot."""
import contextlib
import http.server
import json
import os
import socketserver
import struct
import threading

import pytest

from harness import mail
from harness.chaffd import chaffctl
from harness.dovecot import by_version, hook_settings
from harness.system import NOBODY, run, wait_for


class Site:
    """A daemon with the configuration of a Postfix and a Dovecot, which need not run."""

    def __init__(self, daemon, postfix, dovecot):
        self.daemon, self.postfix, self.dovecot = daemon, postfix, dovecot

    def ctl(self, *arguments, state=None):
        return chaffctl("--state", state or self.daemon.state, *arguments, "--postfix-config",
                        self.postfix.etc, "--dovecot-config", self.dovecot.config, check=False)

    def troubles(self, *arguments, **options):
        """The checks that complain, by name."""
        done = self.ctl("doctor", "--json", *arguments, **options)
        checks = {c["check"]: c for c in json.loads(done.stdout)["checks"]
                  if c["status"] in ("warning", "broken")}
        assert all(check["fix"] for check in checks.values())
        assert (done.returncode != 0) == any(c["status"] == "broken" for c in checks.values())
        return checks

    def expect(self, check, finding, status="broken", **options):
        troubles = self.troubles(**options)
        assert list(troubles) == [check], troubles
        assert troubles[check]["status"] == status and finding in troubles[check]["finding"]

    def follow_setup(self, title, *programs):
        """Runs those of a step's commands that start with these programs."""
        advice = json.loads(self.ctl("setup", "--json").stdout)
        (step,) = [step for step in advice["steps"] if step["title"] == title]
        for command in step["commands"]:
            if command.split()[0] in programs:
                run("sh", "-c", command, env={"PATH": os.environ["PATH"] + ":/usr/sbin"})
        os.utime(self.postfix.etc / "main.cf", (1, 1))  # Postfix waits for a fresh file to settle
        os.utime(self.postfix.etc / "master.cf", (1, 1))
        return advice["settings"], step


def failing_open(address):
    return {"smtpd_milters": f"{{ {address}, default_action=accept }}", "non_smtpd_milters": ""}


@pytest.fixture(scope="module")
def daemon(module_chaffd):
    return module_chaffd({**hook_settings(), "http.imap": "imap://127.0.0.1"}).train()


@pytest.fixture
def site(daemon, make_postfix, make_dovecot):
    return Site(daemon, make_postfix(None, failing_open(f"inet:{daemon.milter}"), start=False),
                make_dovecot(daemon, start=False))


@pytest.fixture
def own_site(make_chaffd, make_postfix, make_dovecot):
    def make(settings=None, chroot=False):
        postfix = make_postfix(chroot=chroot, start=False)
        daemon = make_chaffd({**hook_settings(), "policy.min_learned": 1, **(settings or {})})
        postfix.configure(failing_open(daemon.milter if daemon.milter.startswith("unix:")
                                       else f"inet:{daemon.milter}"))
        return Site(daemon.train(1), postfix, make_dovecot(daemon, start=False))
    return make


@contextlib.contextmanager
def serving(path, handler):
    with socketserver.UnixStreamServer(str(path), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield
        finally:
            server.shutdown()
            thread.join()


def test_a_sound_site_passes_and_needs_no_setup(site):
    done = site.ctl("doctor")
    assert done.returncode == 0, done.stdout
    assert [line.split()[1] for line in done.stdout.splitlines() if not line.startswith("ok")] == \
        ["nodes", "authentication", "loop"]
    advice = json.loads(site.ctl("setup", "--json").stdout)
    assert advice["settings"] == {}
    assert [step["title"] for step in advice["steps"] if step["commands"]] == ["Training"]
    assert f"chaffctl import {site.dovecot.dir}/home\n" in site.ctl("setup").stdout


def test_setup_proposes_an_imap_server_with_which_users_sign_in(own_site, make_dovecot):
    site = own_site()
    settings, _ = site.follow_setup("Dovecot")
    site.dovecot.start()
    site.daemon.reload(settings)
    assert site.daemon.client().post(
        "/v1/sign-in", json={"user": "ann@example.test", "password": "secret"}).ok()["token"]

    site.daemon.reload({"http.imap": None})
    site.dovecot = make_dovecot(site.daemon, start=False, extra="auth_username_format = "
                                + by_version("%Ln\n", "%{user | username}\n"))
    settings, step = site.follow_setup("Dovecot")
    assert settings == {} and "ignores the domain" in step["notes"][-1]


def test_a_stopped_daemon(site, folder):
    site.expect("daemon", "not running", state=folder)
    assert site.ctl("doctor", state=folder).returncode == 69


def test_a_new_daemon_lacks_training_and_feedback(site, chaffd):
    skips = [word for name in ("postfix", "dovecot", "hook", "spool") for word in ("--skip", name)]
    assert list(site.troubles(*skips, state=chaffd.state)) == ["training", "feedback"]
    assert list(site.troubles(state=chaffd.state)) == [
        "postfix", "dovecot", "hook", "spool", "training", "feedback"]


@pytest.mark.parametrize("settings, status, finding", [
    ({"smtpd_milters": ""}, "broken", "does not name chaffd"),
    ({"smtpd_milters": "inet:$chaffd"}, "warning", "while chaffd is down"),
    ({"smtpd_milters": "inet:$chaffd", "milter_default_action": "reject"}, "broken", "reject"),
    ({"smtpd_milters": "inet:$chaffd, unix:opendkim/opendkim.sock"}, "broken", "comes before"),
    ({"recipient_delimiter": "+-"}, "broken", "users.delimiters"),
    ({"receive_override_options": "no_milters"}, "broken", "milters off"),
    ({"smtpd_proxy_filter": "unix:proxy"}, "broken", "smtpd_proxy_filter"),
    ({"no value\nx": ""}, "broken", "postconf failed"),
])
def test_faults_in_main_cf(site, settings, status, finding):
    site.postfix.configure({"chaffd": site.daemon.milter, **settings})
    site.expect("postfix", finding, status)


def test_an_override_in_master_cf_is_found_and_mended(site):
    master = site.postfix.etc / "master.cf"
    master.write_text(master.read_text().replace("smtpd\n", "smtpd -o smtpd_milters=\n", 1))
    os.utime(master, (1, 1))
    site.expect("postfix", "as master.cf sets it")
    site.follow_setup("Postfix", "postconf")
    assert site.troubles() == {}


@pytest.mark.parametrize("old, new, status, finding", [
    ("chaffd-report.sieve", "other.sieve", "broken", "does not report moves"),
    (" imap_sieve", " quota", "broken", "lacks imap_sieve"),
    (" sieve_extprograms", " other", "broken", "lacks sieve_extprograms"),
    ("vnd.dovecot.execute", "other", "broken", "lacks vnd.dovecot.execute"),
    ("dovecot/chaffd-report", "lost/chaffd-report", "broken", "is missing"),
    ("sieve_execute_bin_dir = ", "sieve_execute_bin_dir = /lost", "broken", "cannot run"),
    ("chaffd-deliver.sieve", "other.sieve", "warning", "own verdict"),
    ("hook.sock", "other.sock", "broken", "but hook.socket is"),
    ("prefix = X-Spam", "prefix = X-Other", "broken", "but policy.header_prefix is"),
    (f"uid={NOBODY}", "uid=1234", "broken", "system user 1234"),
    ("ssl = no", "ssl = perhaps {", "broken", "doveconf failed"),
])
def test_faults_in_dovecot(site, old, new, status, finding):
    site.dovecot.config.write_text(site.dovecot.config.read_text().replace(old, new))
    site.expect("dovecot", finding, status)


def test_a_copy_that_closes_special_use_to_users_is_warned_of(site):
    if by_version(False, True):
        pytest.skip("only the first release's file for Dovecot 2.3 did that")
    site.dovecot.config.write_text(site.dovecot.config.read_text().replace(
        "sieve_implicit_extensions =", "sieve_extensions =").replace(
        "sieve_global_extensions =", "sieve_global_extensions = +special-use"))
    site.expect("dovecot", "closes special-use", "warning")


@pytest.mark.parametrize("name, mode, check, finding", [
    ("state/control.sock", 0o666, "sockets", "open to every user"),
    ("state/admin.token", 0o644, "sockets", "open to every user"),
    ("hook.sock", 0o660, "hook", "closed to mail users"),
    ("spool", 0o700, "spool", "closed to mail users"),
    ("spool", 0o777, "spool", "wrong mode"),
])
def test_wrong_modes(site, name, mode, check, finding):
    path = site.daemon.dir / name
    right = path.stat().st_mode
    path.chmod(mode)
    try:
        site.expect(check, finding)
    finally:
        path.chmod(right)


def warned(code):
    return {"warnings": [{"code": code, "text": code, "fix": "Mend it."}]}


@pytest.mark.parametrize("change, check, finding", [
    (warned("low_disk"), "disk", "low_disk"),
    (warned("store_unreadable"), "database", "store_unreadable"),
    ({**warned("node_behind"), "nodes": [{"name": "mx2", "lag": 900}]}, "nodes", "mx2 900"),
    ({"seconds_since_feedback": 9 * 86400}, "feedback", "9 days ago"),
    ({"spool": {"waiting": 1, "oldest": "2020-01-01T00:00:00Z"}}, "spool", "has waited"),
])
def test_faults_that_take_days_or_other_machines(site, folder, change, check, finding):
    """A stand-in relays the daemon's answers, with these changes to its stats."""
    class Relay(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            answer = site.daemon.control.get(self.path).ok()
            body = json.dumps({**answer, **change} if "stats" in self.path else answer)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + body.encode())

    with serving(folder / "control.sock", Relay):
        (folder / "control.sock").chmod(0o600)
        site.expect(check, finding, state=folder)


def test_a_database_that_cannot_be_written(own_site):
    site = own_site()
    run("prlimit", "--pid", site.daemon.pid, "--fsize=1:")
    try:
        assert site.daemon.control.post("/v1/feedback/spam", mail.spam(1)).status == 503
        assert "cannot be written" in site.troubles()["database"]["finding"]
    finally:
        run("prlimit", "--pid", site.daemon.pid, "--fsize=unlimited:")


def test_a_refused_report_in_the_spool(own_site):
    site = own_site()
    site.daemon.restart({"hook.mailstore": None})
    run(site.dovecot.dir / "chaffd/chaffd-hook", "--socket", site.daemon.dir / "none", "--spool",
        site.daemon.dir / "spool", "spam", "ann@example.test", input=mail.spam(1), user=NOBODY)
    wait_for(lambda: site.daemon.stats()["spool"]["refused"])
    assert "refused 1 spooled report" in site.troubles()["spool"]["finding"]


def test_sockets_that_lead_nowhere(own_site):
    site = own_site({"server.milter": "unix:{dir}/milter.sock", "server.socket_mode": "0600"})
    site.expect("sockets", "closed to postfix")
    for name, check in (("milter.sock", "milter"), ("hook.sock", "hook")):
        path = site.daemon.dir / name
        path.unlink()
        path.touch()
        path.chmod(0o666)
        assert "cannot connect" in site.troubles()[check]["finding"]


def milter(edits):
    """A milter that wants only the end of the message, and answers with these edits."""
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            answers = {b"O": [b"O" + struct.pack("!III", 6, 0x11, 0x7f)], b"E": [*edits, b"c"]}
            while length := self.rfile.read(4):
                for packet in answers.get(self.rfile.read(*struct.unpack("!I", length))[:1], []):
                    self.wfile.write(struct.pack("!I", len(packet)) + packet)
    return Handler


def test_a_milter_that_marks_nothing(own_site):
    site = own_site({"server.milter": "unix:{dir}/milter.sock"})
    path = site.daemon.dir / "milter.sock"
    path.unlink()
    with serving(path, milter([])):
        path.chmod(0o666)
        site.expect("milter", "did not get X-Spam-Flag: YES")


@pytest.mark.parametrize("settings, warnings", [
    ({"policy.reject": 0.99}, []), ({"policy.hold": 0.99}, []),
    ({"policy.shadow": True}, ["daemon"])])
def test_the_test_scan_allows_for_the_policy(own_site, settings, warnings):
    assert list(own_site(settings).troubles()) == warnings


def test_forged_results_must_be_stripped_where_they_are_trusted(own_site, folder):
    site = own_site({"policy.authserv_id": "mx.example.test", "policy.authserv_stripped": True})
    site.expect("authentication", "Nothing removes")
    ours, verifier = site.postfix.settings["smtpd_milters"], folder / "verifier"
    site.postfix.configure({"smtpd_milters": f"unix:{verifier}, {ours}"})
    with serving(verifier, milter([])):
        site.expect("authentication", "Nothing removes")
    verifier.unlink()
    with serving(verifier, milter([b"m\0\0\0\1Authentication-Results\0\0"])):
        assert site.troubles() == {}

    site.postfix.configure({"smtpd_milters": ours})
    site.follow_setup("Postfix", "echo", "postconf")
    assert site.troubles() == {}
    forged = mail.ham(1, headers={"Authentication-Results": "mx.example.test; dkim=pass"})
    assert b"dkim=pass" not in site.postfix.start().deliver(forged)


def test_setup_puts_chaffd_after_the_verifiers(site):
    verifiers = "unix:opendkim/opendkim.sock, { unix:opendmarc/opendmarc.sock, command_timeout=9s }"
    aliases = site.postfix.etc / "virtual"
    aliases.touch()
    site.postfix.configure({"smtpd_milters": f"inet:{site.daemon.milter} {verifiers}",
                            "recipient_delimiter": "-",
                            "virtual_alias_maps": f"static:x, texthash:{aliases}"})
    text = " ".join(site.ctl("setup").stdout.split())
    assert "forged X-Spam-Flag" in text and "[users] delimiters = -" in text

    settings, _ = site.follow_setup("Postfix", "postconf")
    assert settings == {"users.delimiters": "-", "users.aliases": str(aliases),
                        "policy.authserv_id": "mx.example.test", "policy.authserv_stripped": "yes"}
    assert site.postfix.command("postconf", "-h", "smtpd_milters").stdout == \
        f"{verifiers}, {{ inet:{site.daemon.milter}, default_action=accept }}\n"


def test_setup_moves_the_socket_into_the_chroot(own_site):
    site = own_site({"server.milter": "unix:{dir}/milter.sock", "server.socket_mode": "0666",
                     "server.user": "root"}, chroot=True)
    site.expect("postfix", "chroot")
    settings, _ = site.follow_setup("Postfix", "install", "postconf")
    site.daemon.restart(settings)
    assert site.troubles() == {}
    assert b"X-Spam-Flag: YES" in site.postfix.start().deliver(mail.gtube())


def test_setup_merges_our_file_with_the_sieve_settings_of_the_host(site, make_dovecot):
    theirs = by_version("plugin {\n  sieve_before = /ours.sieve\n  sieve_plugins = sieve_ours\n"
                        "  imapsieve_mailbox1_name = Ours\n}\n",
                        "sieve_script ours {\n  type = before\n  path = /ours.sieve\n}\n"
                        "sieve_plugins = sieve_ours\n")
    dovecot = site.dovecot = make_dovecot(
        start=False, extra=theirs + "!include_try conf.d/*.conf\n",
        namespace="namespace inbox {\n  inbox = yes\n  prefix = Mail.\n}\n")
    site.expect("dovecot", "does not report")
    copy = dovecot.dir / "conf.d/95-chaffd.conf"
    copy.parent.mkdir()
    _, step = site.follow_setup("Dovecot")
    source = by_version("dovecot", "dovecot/2.4")
    assert any(line.startswith("cp ") and line.endswith(f"{source}/95-chaffd.conf {copy}")
               for line in step["commands"])
    copy.write_text(dovecot.install_scripts())  # in place of cp from an installed chaffd
    run("sh", "-c", *[line for line in step["commands"] if line.startswith("sed ")])

    assert site.troubles() == {}
    merged = run("doveconf", "-c", dovecot.config, "-n").stdout
    for text in ["= /ours.sieve", "sieve_ours", "chaffd_prefix = Mail.", *by_version(
            ["sieve_before2 = file:", "mailbox1_name = Ours", "mailbox2_name = *"], [])]:
        assert text in merged
