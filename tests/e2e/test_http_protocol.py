"""HTTP itself: bodies, bad input, limits, sign-ins, TLS, load and metrics."""
import contextlib
import http.client
import json
import os
import re
import resource
import signal
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import mail
from harness.system import ROOT, built, connect, listens, need_program, need_systemd, run, wait_for

ANN = "ann@example.test"


def head(chaffd, target, *headers):
    lines = [f"POST {target} HTTP/1.1", "Host: chaffd",
             f"Authorization: Bearer {chaffd.admin_token}", *headers, "", ""]
    return "\r\n".join(lines).encode()


def read_reply(stream):
    reply = http.client.HTTPResponse(stream)
    reply.begin()
    return reply.status, reply.read()


def zstd(folder, data, *options):
    (folder / "plain").write_bytes(data)
    run(need_program("zstd", "zstd"), "-qf", *options, folder / "plain")
    return (folder / "plain.zst").read_bytes()


def big_message(megabytes):
    return mail.spam("big") + b"A line that only takes up room, no more.\r\n" * 23000 * megabytes


def test_curl_needs_no_content_type_and_a_plus_stays_a_plus(make_chaffd):
    chaffd = make_chaffd({"users.delimiters": "-"})
    message = mail.message(body="a=1&b=%zz+c")
    answer = json.loads(run(
        need_program("curl", "curl"), "-sf", "--noproxy", "*", "--data-binary", "@-", "-H",
        f"Authorization: Bearer {chaffd.admin_token}",
        f"{chaffd.url}/v1/check?user=a+b@example.test", input=message).stdout)
    scan = chaffd.control.get(f"/v1/history/{answer['id']}").ok()
    assert scan["user"] == "a+b@example.test" and scan["message"]["size"] == len(message)


def test_a_client_that_expects_100_continue_gets_it_or_the_refusal(trained):
    message = mail.spam(1)
    expect = ["Expect: 100-continue", f"Content-Length: {len(message)}"]
    with connect(trained.http) as stream:
        stream.sendall(head(trained, "/v1/check", *expect))
        assert stream.recv(100).startswith(b"HTTP/1.1 100")
        stream.sendall(message)
        assert json.loads(read_reply(stream)[1])["verdict"] == "spam"
        stream.sendall(head(trained, "/v1/check?nonsense=1", *expect))
        assert stream.recv(100).startswith(b"HTTP/1.1 400")


def test_a_large_message_is_the_same_however_it_travels(trained, folder):
    message = big_message(3)
    assert trained.admin.post("/v1/feedback/spam", message, user=ANN).ok()["outcome"] == "learned"
    pieces = (message[at:at + 5000] for at in range(0, len(message), 5000))
    for options in [{"body": pieces},
                    {"body": zstd(folder, message), "headers": {"Content-Encoding": "zstd"}}]:
        assert trained.admin.post("/v1/feedback/spam", user=ANN, **options).ok()["outcome"] == \
            "duplicate"


def test_a_refusal_reaches_a_client_that_is_still_sending(trained):
    message = big_message(3)
    with connect(trained.http) as stream:
        stream.sendall(head(trained, "/v1/chek", f"Content-Length: {len(message)}") + message)
        assert read_reply(stream)[0] == 404
        stream.sendall(head(trained, "/v1/chek", f"Content-Length: {1 << 30}"))
        assert read_reply(stream)[0] == 404


def test_pipelined_requests_are_answered_in_order(trained):
    messages = [mail.spam(2), mail.ham(2), mail.spam(3)]
    with connect(trained.http) as stream:
        for number, message in enumerate(messages, 1):
            last = ["Connection: close"] * (number == len(messages))
            stream.sendall(head(trained, "/v1/check", f"Content-Length: {len(message)}", *last)
                           + message)
        lines = stream.makefile("rb").read().splitlines()
    assert [json.loads(line)["verdict"] for line in lines if line.startswith(b"{")] == \
        ["spam", "ham", "spam"]


def test_binary_is_judged(trained):
    assert trained.check(bytes(range(256)) * 40)["verdict"] in ("ham", "unsure", "spam")


@pytest.mark.parametrize("request_line, body, status, words", [
    ("POST /v1/check", b"", 400, "body is empty"),
    ("POST /v1/check", b" \r\n", 400, "body is empty"),
    ("POST /v1/feedback/spam", b"", 400, "body is empty"),
    ("POST /v1/explain", b"", 400, "body is empty"),
    ("POST /v1/check?mta=maybe", b"x", 400, "mta: expected 1, 0"),
    ("POST /v1/check?user=a&user=b", b"x", 400, "user: given twice"),
    ("POST /v1/check?user=a&recipient=b", b"x", 400, "not both"),
    ("POST /v1/check?user=a%00b", b"x", 400, "user: %00"),
    ("POST /v1/check?user=a%4", b"x", 400, "user: a %"),
    ("POST /v1/check?helo=" + "x" * 1001, b"x", 400, "helo: longer than"),
    ("POST /v1/feedback/spam?id=" + "0" * 32, b"", 404, ""),
    ("POST /v1/feedback/spam?id=nonsense", b"", 404, ""),
    ("POST /v1/feedback/spam?id=" + "0" * 32, b"x", 400, "not both"),
    ("POST /v1/feedback/spam?source=silence", b"x", 400, "source: expected one of report, import"),
    ("POST /v1/feedback/spam?batch=999999", b"x", 404, "batch"),
    ("POST /v1/feedback/junk", b"x", 404, "no such route"),
    ("GET /v1/check", None, 405, "method"),
    ("GET /../chaffd.db", None, 404, "no such route"),
    ("GET /v1/history?limit=0", None, 400, "limit: expected a whole number from 1 to 500"),
    ("GET /v1/history?verdict=spam,eggs", None, 400, "verdict: expected one of"),
    ("GET /v1/history?since=soon", None, 400, "since: "),
    ("GET /v1/history?cursor=what", None, 400, "cursor"),
    ("GET /v1/tune?false_positives=few", None, 400, "false_positives: "),
    ("GET /v1/users?cursor=!", None, 400, "cursor"),
    ("GET /v1/users/%ff%fe", None, 400, ""),
    ("POST /v1/undo", None, 400, "say what to undo"),
    ("POST /v1/undo?user=a&since=", None, 400, "since: "),
    ("POST /v1/undo?user=a", b'{"dry_run": true}', 400, "takes no body"),
    ("POST /v1/tokens", b"role=scan", 400, "not JSON"),
    ("POST /v1/tokens", b"[]", 400, "JSON object"),
    ("POST /v1/tokens", b"{}", 400, "role or user"),
    ("POST /v1/tokens", b'{"role": "user"}', 400, "user: required"),
    ("POST /v1/tokens", b'{"role": "admin", "user": "a"}', 400, "user: "),
    ("POST /v1/tokens", b'{"rol": "scan"}', 400, 'unknown member "rol"'),
    ("POST /v1/tokens", b'{"role": "scan", "ttl": 5}', 400, "ttl: expected a string"),
    ("POST /v1/tokens", b" " * 20000, 413, "at most 16384"),
    ("POST /v1/links", b'{"user": "a", "ttl": "1y"}', 400, "ttl: "),
    ("PATCH /v1/users/a", b'{"threshold": 5}', 400, "threshold: expected a number"),
    ("PATCH /v1/users/a", b'{"personal_only": "yes"}', 400, "personal_only: expected true"),
    ("POST /v1/users/a/rename", b"", 400, "to: required"),
    ("POST /v1/lists?sender=example.net", b"", 400, "kind: required"),
    ("DELETE /v1/lists?sender=example.net", b"", 404, ""),
    ("DELETE /v1/tokens/999999", None, 404, ""),
], ids=lambda value: repr(value)[:50])
def test_bad_input_gets_a_clear_error(trained, request_line, body, status, words):
    reply = trained.admin.request(*request_line.split(), body)
    assert reply.status == status and words in reply.json["error"], reply.text


def test_json_may_have_a_byte_order_mark_and_other_letter_case(trained):
    body = b'\xef\xbb\xbf{\r\n  "role": "Scan"\r\n}\r\n\r\n'
    assert trained.admin.post("/v1/tokens", body).ok()["role"] == "scan"


def test_a_wrong_method_is_told_the_right_ones_and_head_works(trained):
    assert trained.admin.request("PUT", "/v1/lists").headers["Allow"] == "GET, POST, DELETE"
    assert trained.client().request("HEAD", "/healthz?probe=1").status == 200


def test_a_head_holds_500_recipients_and_has_a_limit(trained):
    recipients = [f"person{n}@example.test" for n in range(500)]
    scan = trained.check(mail.ham(5), recipient=recipients)["id"]
    assert len(trained.control.get(f"/v1/history/{scan}").ok()["scan"]["recipients"]) == 500
    assert trained.admin.get("/healthz", headers={"X-Padding": "x" * 70000}).status == 431


def test_compressed_bodies_have_limits(trained, folder):
    def post(body, encoding="zstd"):
        reply = trained.admin.post("/v1/check", body, headers={"Content-Encoding": encoding})
        return reply.status, reply.json.get("error", "")

    packed = zstd(folder, mail.spam(4))
    assert post(packed)[0] == 200
    assert post(packed, "gzip")[0] == post(mail.spam(4))[0] == 400
    assert post(packed[:-5]) == (400, "decompress the body: it ends within a frame")
    assert post(zstd(folder, bytes(1 << 24), "--long=24"))[0] == 400


def test_the_page_comes_with_a_strict_policy(trained):
    reply = trained.client().get("/")
    assert reply.status == 200 and reply.headers.get_content_type() == "text/html"
    policy = reply.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy and reply.headers["X-Content-Type-Options"] == "nosniff"


def test_a_token_counts_only_in_its_header_and_stays_out_of_the_log(trained):
    secret, nobody = trained.admin_token, trained.client()
    assert nobody.get("/v1/me", headers={"Authorization": f"bearer  {secret} "}).status == 200
    for options in [{"token": secret}, {"headers": {"Cookie": f"token={secret}"}},
                    {"headers": {"Password": secret}}]:
        assert nobody.get("/v1/me", **options).status == 401
    assert trained.admin.delete(f"/v1/tokens/{secret}").status == 400
    assert trained.admin.get(f"/{secret}", token=secret).status == 404
    assert trained.admin.get("/v1/me", token=secret).status == 400
    assert trained.client(secret + "x").get("/v1/me").status == 401
    trained.wait_log("unknown, revoked or expired")
    assert secret not in trained.log


def test_failed_sign_ins_are_limited_without_locking_anyone_out(chaffd):
    mta = chaffd.client(chaffd.token("scan"))
    replies = [chaffd.client(f"wrong{n}").get("/v1/me") for n in range(40)]
    assert [reply.status for reply in replies[:20]] == [401] * 20
    assert replies[0].headers["WWW-Authenticate"] == "Bearer"
    limited = [reply for reply in replies if reply.status == 429]
    assert limited and limited[0].headers["Retry-After"]
    assert mta.post("/v1/check", mail.ham()).status == 200
    assert chaffd.metrics()["chaffd_failed_sign_ins_total"] == 40


def make_certificate(folder, name):
    run(need_program("openssl", "openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
        "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}", "-addext",
        "subjectAltName=IP:127.0.0.1", "-keyout", folder / "key.pem", "-out", folder / "cert.pem")
    return ssl.create_default_context(cafile=folder / "cert.pem")


def test_tls_serves_and_a_reload_takes_a_renewed_certificate(make_chaffd, folder):
    old_trust = make_certificate(folder, "old")
    chaffd = make_chaffd({"http.tls_certificate": folder / "cert.pem",
                          "http.tls_key": folder / "key.pem"})

    def check(connection):
        connection.request("POST", "/v1/check", big_message(1),
                           {"Authorization": f"Bearer {chaffd.admin_token}"})
        return "verdict" in json.load(connection.getresponse())

    def open_with(trust):
        return contextlib.closing(http.client.HTTPSConnection(chaffd.http, context=trust))

    def check_config():
        return run(built("chaffd"), "--check-config", f"--set=http.tls_key={folder}/key.pem",
                   f"--set=http.tls_certificate={folder}/cert.pem", check=False)

    assert check_config().returncode == 0
    with open_with(old_trust) as before:
        assert check(before)
        new_trust = make_certificate(folder, "new")
        chaffd.reload()
        with open_with(new_trust) as after:
            assert check(after) and check(before)
    (folder / "key.pem").write_text("not a key\n")
    assert "are not a PEM certificate" in check_config().stderr
    chaffd.reload()
    assert "key.pem" in chaffd.wait_log("tls_unchanged")
    with open_with(new_trust) as after:
        assert check(after)
    assert chaffd.control.post("/v1/links", json={"user": ANN}).ok()["url"].startswith("https://")
    with pytest.raises((OSError, http.client.HTTPException)):
        chaffd.admin.get("/healthz")

    chaffd.stop()
    chaffd.spawn()
    assert chaffd.wait() != 0 and "are not a PEM certificate" in chaffd.log.splitlines()[-1]


def test_listening_beyond_loopback_without_tls_is_warned_of(make_chaffd, trained, folder):
    assert "http_without_tls" not in trained.log
    # In a network of its own, so that the test opens no port to the world.
    unshare = [need_program("unshare", "util-linux"), "--net"]
    if run(*unshare, "true", check=False).returncode != 0:
        pytest.skip("needs a network namespace")
    chaffd = make_chaffd({"server.http": "0.0.0.0:11343", "server.milter": "off"}, wrapper=unshare)
    assert "0.0.0.0:11343" in chaffd.wait_log("http_without_tls")

    need_systemd()
    bell = folder / "milter.sock"
    inheriting = make_chaffd(start=False, wrapper=[
        *unshare, need_program("systemd-socket-activate", "systemd"),
        "-l", "0.0.0.0:8025", "-l", bell, "--fdname=http:milter",
        *(f"--setenv={name}" for name in os.environ if name.endswith("SAN_OPTIONS"))])
    inheriting.spawn()
    wait_for(lambda: listens(f"unix:{bell}"))
    assert "0.0.0.0:8025" in inheriting.wait_log("http_without_tls")


def test_stalled_clients_make_room_for_others(make_chaffd):
    chaffd = make_chaffd({"server.max_connections": 20})
    with contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(connect(chaffd.http)) for _ in range(60)]
        for stream in stalled[-10:]:
            stream.sendall(head(chaffd, "/v1/check", "Content-Length: 1000") + b"Subject: s")
        assert chaffd.admin.post("/v1/check", mail.ham()).status == 200
        assert stalled[0].recv(1) == b""
        wait_for(lambda: chaffd.metrics()['chaffd_connections{protocol="http"}'] <= 21)


def test_clients_that_vanish_leave_nothing_behind(chaffd):
    message = big_message(1)
    whole = head(chaffd, "/v1/check", f"Content-Length: {len(message)}") + message
    broken_chunk = head(chaffd, "/v1/check", "Transfer-Encoding: chunked") + \
        b"%x\r\n%s\r\nnonsense\r\n" % (len(message), message)
    cases = [b"\0\xff\r\n\r\n", whole[:10], whole[:60], whole[:500], whole[:-1], whole,
             broken_chunk]

    def vanish(sizes):
        for data in cases:
            if len(data) in sizes:
                with connect(chaffd.http) as stream:
                    stream.sendall(data)

    vanish(range(1 << 30))
    # The last bytes and the end of the stream are now found together.
    chaffd.process.send_signal(signal.SIGSTOP)
    vanish(range(1000))
    chaffd.process.send_signal(signal.SIGCONT)
    wait_for(lambda: chaffd.metrics()['chaffd_connections{protocol="http"}'] == 1, timeout=40)
    assert chaffd.metrics()["chaffd_intake_bytes"] == 0
    assert "left before its end" in chaffd.log and chaffd.check(mail.ham())["verdict"]


def test_a_failing_disk_refuses_feedback_and_recovers(chaffd):
    chaffd.feedback("spam", mail.spam("before"))
    # Room for the log to grow, and none for the write-ahead log.
    full = (chaffd.state / "chaffd.db-wal").stat().st_size
    resource.prlimit(chaffd.pid, resource.RLIMIT_FSIZE, (full, resource.RLIM_INFINITY))
    for path in ("/v1/feedback/spam", "/learnspam"):
        reply = chaffd.admin.post(path, mail.spam("refused"))
        assert reply.status == 503 and reply.headers["Retry-After"] and reply.json["error"]
    assert chaffd.check(mail.gtube())["verdict"] == "spam"
    assert chaffd.client().get("/healthz").status == 200
    assert chaffd.metrics()["chaffd_store_failing"] == 1 and "status=503" in chaffd.log

    resource.prlimit(chaffd.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert chaffd.feedback("spam", mail.spam("refused"))["outcome"] == "learned"
    wait_for(lambda: chaffd.metrics()["chaffd_store_failing"] == 0)


def test_overload_is_answered_counted_and_passes_no_forged_verdict(make_chaffd):
    chaffd = make_chaffd(spamd=True)
    start = mail.spam(headers={"x-spam-flag": "NO"}).ljust(250_000)

    def stall():
        stream = stack.enter_context(connect(chaffd.http))
        stream.sendall(head(chaffd, "/checkv2", f"Content-Length: {len(start) + 1}") + start)
        return stream

    def finish(stream):
        stream.sendall(b"\n")
        status, body = read_reply(stream)
        return status, json.loads(body)

    def finish_spamd(stream):
        stream.shutdown(socket.SHUT_WR)
        return stream.makefile("rb").read()

    with contextlib.ExitStack() as stack:
        first, second, third = stall(), stall(), stall()
        exims = [stack.enter_context(connect(chaffd.spamd)) for _ in range(2)]
        for exim in exims:
            exim.sendall(b"REPORT SPAMC/1.2\r\n\r\n" + start)
        wait_for(lambda: chaffd.metrics()["chaffd_intake_bytes"] >= 5 * len(start))
        for _ in range(300):
            stall()
        wait_for(lambda: chaffd.metrics()["chaffd_intake_bytes"] > 63 << 20)
        assert chaffd.admin.post("/v1/check", big_message(1)).status == 200
        assert chaffd.metrics()["chaffd_intake_bytes"] <= 64 << 20

        status, answer = finish(first)
        assert (status, answer["action"]) == (503, "no action") and "overloaded" in answer["error"]
        assert answer["milter"] == {"remove_headers": {"x-spam-flag": 0}}
        chaffd.reload({"server.defer_on_failure": True})
        assert finish(second)[1]["action"] == "soft reject"
        assert finish_spamd(exims[0]).startswith(b"SPAMD/1.0 75 overloaded")

        chaffd.reload({"policy.shadow": True})
        assert finish(third)[1]["action"] == "no action"
        assert finish_spamd(exims[1]) == (b"SPAMD/1.1 0 EX_OK\r\nSpam: False ; 0.0 / 5.0\r\n\r\n"
                                          b"chaffd: not judged\n")
    assert chaffd.metrics()['chaffd_unjudged_total{protocol="rspamd"}'] == 3
    assert chaffd.metrics()['chaffd_unjudged_total{protocol="spamd"}'] == 2


def test_compressed_uploads_take_turns(chaffd, folder):
    def post():
        return chaffd.admin.post("/v1/check", packed, headers={"Content-Encoding": "zstd"}).status

    packed = zstd(folder, mail.spam())
    with contextlib.ExitStack() as stack:
        for _ in range(32):
            stream = stack.enter_context(connect(chaffd.http))
            stream.sendall(head(chaffd, "/v1/check", "Content-Encoding: zstd", "Content-Length: 9",
                                "Expect: 100-continue"))
            assert stream.recv(100).startswith(b"HTTP/1.1 100")
        assert post() == 503
    wait_for(lambda: post() == 200)


def test_a_shutdown_lets_a_request_finish(chaffd):
    message = mail.spam()
    with connect(chaffd.http) as stream:
        stream.sendall(head(chaffd, "/v1/feedback/spam", "Expect: 100-continue",
                            f"Content-Length: {len(message)}"))
        assert stream.recv(100).startswith(b"HTTP/1.1 100")
        chaffd.process.send_signal(signal.SIGTERM)
        chaffd.wait_log("stop")
        stream.sendall(message)
        assert read_reply(stream)[0] == 200
    assert chaffd.wait() == 0
    assert chaffd.start().stats()["learned"]["spam"] == 1


def test_a_client_may_close_its_half_after_the_request(trained):
    message = mail.spam(6)
    with connect(trained.http) as stream:
        stream.sendall(head(trained, "/v1/check", f"Content-Length: {len(message)}") + message)
        stream.shutdown(socket.SHUT_WR)
        assert read_reply(stream)[0] == 200


def test_metrics_count_what_happened_and_satisfy_promtool(chaffd):
    def work(n):
        chaffd.check(mail.gtube())
        return chaffd.feedback("ham", mail.ham(n % 10))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(30)))
    chaffd.admin.post("/checkv2", mail.gtube()).ok()
    now = chaffd.metrics()
    assert now['chaffd_scans_total{protocol="http",verdict="spam"}'] == 30
    assert now['chaffd_scans_total{protocol="rspamd",verdict="spam"}'] == 1
    assert now["chaffd_scan_duration_seconds_count"] == chaffd.stats()["latency"]["count"] == 31
    assert now['chaffd_feedback_total{outcome="learned"}'] == 10
    assert now['chaffd_feedback_total{outcome="duplicate"}'] == 20
    assert now['chaffd_learned_messages{label="ham"}'] == 10
    assert now["chaffd_last_feedback_timestamp_seconds"] >= now["chaffd_start_timestamp_seconds"]

    promtool = need_program("promtool", "prometheus")
    run(promtool, "check", "metrics", input=chaffd.control.get("/metrics").body)
    run(promtool, "check", "rules", ROOT / "conf/alerts.yml")
    used = set(re.findall(r"chaffd_\w+", (ROOT / "conf/alerts.yml").read_text()))
    one_for_each_node_or_alarm = {"chaffd_node_lag_entries", "chaffd_alarm_timestamp_seconds"}
    assert used - {name.partition("{")[0] for name in now} == one_for_each_node_or_alarm


def test_a_message_wrapped_in_a_form_is_refused(chaffd):
    form = b'--x\r\nContent-Disposition: form-data; name="m"\r\n\r\n%s\r\n--x--' % mail.spam()
    for route in ("/v1/check", "/v1/feedback/spam", "/learnspam"):
        reply = chaffd.admin.post(route, form,
                                  headers={"Content-Type": "Multipart/Form-Data; boundary=x"})
        assert reply.status == 400
    assert "not a form" in chaffd.wait_log("http_error")
