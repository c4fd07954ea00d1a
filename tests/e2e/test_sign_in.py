"""Signing in with a mail password, through the API and against a real Dovecot."""
import base64
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from harness.dovecot import by_version
from harness.imap import ScriptedImap
from harness.system import built, free_port, need_program, open_folder, run, wait_for

ANN, BOB = "ann@example.test", "bob@example.test"
PASSWORD = 'Grüße "aus" \\ {3} %41 :'
PASSWORDS = {ANN: PASSWORD, BOB: "bob's own", "cat": "cat's own", "ann+x@example.test": "other",
             "sales@example.test": "stale", **{f"u{n}@example.test": "right" for n in range(3)}}
# libcurl finds this name on loopback, but chaffd takes it for another host.
ELSEWHERE = "mail.localhost"


@pytest.fixture(scope="module")
def certificate():
    with open_folder() as folder:
        run(need_program("openssl", "openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
            "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=mail", "-addext",
            f"subjectAltName=DNS:{ELSEWHERE}", "-keyout", folder / "key", "-out", folder / "cert")
        yield folder / "cert"


@pytest.fixture(scope="module")
def dovecot(module_dovecot, certificate):
    port = free_port()
    server = module_dovecot(passwords=PASSWORDS, extra=f"""
ssl = yes
{by_version("ssl_cert = <", "ssl_server_cert_file = ")}{certificate}
{by_version("ssl_key = <", "ssl_server_key_file = ")}{certificate.with_name("key")}
auth_username_chars =
service imap-login {{
  inet_listener imaps {{
    port = {port}
  }}
}}
""")
    server.imaps_port = port
    return server


@pytest.fixture
def site(make_chaffd, dovecot):
    return make_chaffd({"http.imap": dovecot.imap_url})


def sign_in(site, user=ANN, password=PASSWORD, client=None):
    return site.client().post("/v1/sign-in", json={"user": user, "password": password},
                              headers={"X-Forwarded-For": client} if client else {})


def test_a_password_gives_a_session_that_expires_and_ends_on_signing_out(site):
    session = sign_in(site, "Ann@Example.TEST").ok()
    lasts = datetime.fromisoformat(session["expires"]).timestamp() - time.time()
    assert session["user"] == ANN and 11 * 3600 < lasts <= 12 * 3600
    ann, other = site.restart().client(session["token"]), site.client(sign_in(site).ok()["token"])
    assert ann.get("/v1/me").ok() == {"role": "user", "user": ANN, "expires": session["expires"]}
    assert ann.get("/v1/history", user=BOB).status == 403

    assert ann.post("/v1/sign-out").ok() == {"ended": True}
    assert (ann.get("/v1/me").status, other.get("/v1/me").status) == (401, 200)
    lasting = site.client(site.token(user=ANN))
    assert lasting.post("/v1/sign-out").ok() == {"ended": False} and lasting.get("/v1/me").ok()


def test_every_wrong_login_gets_one_answer_and_no_password_is_kept(site):
    sign_in(site).ok()
    for user, password in [(ANN, "hunter2"), (BOB, PASSWORD), ("hunter2", "x"), ("@hunter2", "x"),
                           (ANN, f"{PASSWORD}\r\n")]:
        reply = sign_in(site, user, password)
        assert (reply.status, reply.json) == \
            (401, {"error": "the address or the password is wrong"})
    for body in [b'{"password": "hunter2\\q"}', b'{"password": hunter2}',
                 b'{"password": "hunter2"}']:
        assert site.client().post("/v1/sign-in", body).status == 400
    assert sign_in(site, password="").status == 400
    site.stop()
    kept = site.log.encode() + b"".join(file.read_bytes() for file in site.state.glob("*.db*"))
    assert ANN.encode() in kept and b"hunter" not in kept and PASSWORD[:5].encode() not in kept


def test_the_password_must_be_that_of_the_user_whom_the_name_leads_to(site):
    (site.dir / "aliases").write_text(f"sales@example.test {BOB}\nall@example.test {ANN}, {BOB}\n")
    site.reload({"users.aliases": "{dir}/aliases", "users.default_domain": "example.test"})
    assert sign_in(site, "sales@example.test", "stale").status == 401
    assert sign_in(site, "ann+x@example.test", "other").status == 401
    assert sign_in(site, "all@example.test").status == 401
    assert sign_in(site, "sales@example.test", PASSWORDS[BOB]).ok()["user"] == BOB
    assert sign_in(site, "cat", PASSWORDS["cat"]).ok()["user"] == "cat@example.test"


def test_a_server_that_drops_the_domain_opens_nobody_elses_mail(make_chaffd, make_dovecot):
    bare = by_version("%Ln", "%{user | username | lower}")
    server = make_dovecot(passwords={"ann": PASSWORD, "sales": "stale"},
                          extra=f"auth_username_format = {bare}\n")
    site = make_chaffd({"http.imap": server.imap_url})
    assert sign_in(site, "ann@other.test").ok()["user"] == "ann"
    (site.dir / "aliases").write_text(f"sales@example.test {BOB}\n")
    site.reload({"users.aliases": "{dir}/aliases", "users.default_domain": "example.test"})
    assert {sign_in(site, name).ok()["user"] for name in ("ann", ANN, "ann@other.test")} == {ANN}
    assert sign_in(site, "sales@other.test", "stale").status == 401


def test_a_server_that_tells_domains_apart_is_asked_so_once(make_chaffd, make_dovecot):
    server = make_dovecot(passwords=PASSWORDS)
    site = make_chaffd({"http.imap": server.imap_url})
    assert [sign_in(site).ok()["user"] for _ in range(3)] == [ANN] * 3
    wait_for(lambda: server.log.count(f"user=<{ANN}>, method") == 3, "the logins")
    assert server.log.count("user=<ann@chaffd-probe.invalid>") == 1


def test_wrong_passwords_are_limited_for_each_user_and_each_client(site):
    def statuses(count, user, client):
        with ThreadPoolExecutor(count) as pool:
            return sorted(pool.map(lambda _: sign_in(site, user, "wrong", client).status,
                                   range(count)))
    assert statuses(12, "u0@example.test", "192.0.2.1") == [401] * 10 + [429] * 2
    limited = sign_in(site, "u0@example.test", "right", "192.0.2.2")
    assert (limited.status, limited.headers["Retry-After"]) == (429, "60")

    assert statuses(10, "u1@example.test", "198.51.100.7, 192.0.2.1") == [401] * 10
    limited = sign_in(site, "u2@example.test", "right", "192.0.2.1")
    assert (limited.status, limited.headers["Retry-After"]) == (429, "120")
    assert sign_in(site, "u2@example.test", "right", "192.0.2.2").ok()
    assert site.client(site.token(user="u0@example.test")).get("/v1/me").ok()
    assert {line["client"] for line in site.events("http_error")} == {"192.0.2.1"}


def test_right_passwords_are_not_limited_but_only_ten_sessions_last(site):
    lasting = site.token(user=ANN)
    tokens = [sign_in(site).ok()["token"] for _ in range(22)]
    assert [site.client(token).get("/v1/me").status for token in [lasting, *tokens[10:]]] == \
        [200, 401, 401] + [200] * 10


def test_another_host_must_have_a_certificate_that_is_verified(site, dovecot, certificate):
    for url in (f"imap://{ELSEWHERE}:{dovecot.imap_port}",
                f"imaps://{ELSEWHERE}:{dovecot.imaps_port}"):
        for host, ca_file, status in [(ELSEWHERE, None, 503), ("other.localhost", certificate, 503),
                                      (ELSEWHERE, certificate, 200)]:
            site.reload({"http.imap": url.replace(ELSEWHERE, host), "http.imap_ca_file": ca_file})
            reply = sign_in(site)
            assert reply.status == status and (status == 200 or "certificate" in reply.text)


@pytest.mark.parametrize("host, script, cause", [
    (ELSEWHERE, {}, "SSL"),
    ("127.0.0.1", {"greeting": "PREAUTH"}, "without one"),
    ("localhost", {"capabilities": "AUTH=EXTERNAL AUTH=ANONYMOUS"}, "AUTH=PLAIN"),
    ("127.0.0.1", {"answer": "NO [UNAVAILABLE]"}, "temporary failure")])
def test_a_server_that_cannot_check_lets_nobody_in_and_costs_no_attempt(make_chaffd, host, script,
                                                                        cause):
    with ScriptedImap(**script) as server:
        site = make_chaffd({"http.imap": f"imap://{host}:{server.port}"})
        for _ in range(11):
            reply = sign_in(site)
            assert reply.status == 503 and cause in reply.text
        sent = base64.b64encode(f"\0{ANN}\0{PASSWORD}".encode()).decode() in server.heard
        assert sent == ("answer" in script) and "LOGIN" not in str(server.heard)


def test_a_silent_server_holds_up_neither_other_requests_nor_a_stop(make_chaffd):
    with ScriptedImap(answer=None) as server, ThreadPoolExecutor() as pool:
        site = make_chaffd({"http.imap": server.url})
        waiting = pool.submit(sign_in, site)
        wait_for(lambda: len(server.heard) == 3)
        assert site.admin.get("/v1/history").ok() and not waiting.done()
        site.stop()
        assert "aborted" in waiting.result().text


def test_no_proxy_of_the_environment_is_used(make_chaffd, dovecot):
    site = make_chaffd({"http.imap": dovecot.imap_url},
                       env={"all_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": ""})
    assert sign_in(site).ok()


def test_passwords_are_off_until_a_server_is_named(chaffd, dovecot):
    assert chaffd.client().get("/v1/sign-in").ok() == {"password": False}
    assert sign_in(chaffd).status == 409
    chaffd.reload({"http.imap": dovecot.imap_url})
    assert chaffd.client().get("/v1/sign-in").ok() == {"password": True}


@pytest.mark.parametrize("url", ["127.0.0.1", "http://127.0.0.1", "imap://127.0.0.1/INBOX",
                                 "imap://ann:hunter2@127.0.0.1", "imap://"])
def test_a_setting_that_is_not_just_an_imap_server_is_refused(url):
    done = run(built("chaffd"), "--set", f"http.imap={url}", "--check-config", check=False)
    assert done.returncode == 1 and "http.imap: expected" in done.stderr
    assert "hunter2" not in done.stderr


def test_a_password_from_another_host_needs_tls(make_chaffd, certificate):
    """The other host is an address of a network namespace that holds nothing but chaffd."""
    unshare, curl = need_program("unshare", "util-linux"), need_program("curl", "curl")
    if run(unshare, "--net", "true", check=False).returncode != 0:
        pytest.skip("needs to make a network namespace")
    script = 'ip link set lo up && ip address add 192.0.2.1/32 dev lo && exec "$@"'
    site = make_chaffd({"server.http": "192.0.2.1:11343", "http.imap": "imap://127.0.0.1"},
                       wrapper=[unshare, "--net", "sh", "-c", script, "sh"])

    def ask(scheme, *options):
        return run("nsenter", "--net", "--target", site.pid, curl, "-sk", "--noproxy", "*",
                   f"{scheme}://{site.http}/v1/sign-in", *options).stdout

    assert "false" in ask("http", "-H", "X-Forwarded-For: 127.0.0.1")
    assert "only over TLS" in ask("http", "-d", '{"user": "ann", "password": "x"}')
    site.reload({"http.tls_certificate": certificate, "http.tls_key": certificate.with_name("key")})
    assert "true" in ask("https")
