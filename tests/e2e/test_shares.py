"""No user, and no flood of mail, takes the time or the room that belongs to others."""
import base64
import contextlib
import json
import os
import pwd
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import mail, milter
from harness.client import Client
from harness.faults import thread_frozen, writes_held_up
from harness.system import NOBODY, connect, need_root, wait_for

ANN, BOB, EVE = "ann@example.test", "bob@example.test", "eve@example.test"
REQUESTS_AT_ONCE, SCORES_AT_ONCE = 16, 2000


def bulky(seed=0):
    """Some 90 KB, even when it is packed."""
    return mail.message("Large", base64.encodebytes(random.Random(seed).randbytes(90000)).decode())


def begin(stack, daemon, token, target, *headers):
    """Sends the head of a request, and gives the connection and the first status."""
    stream = stack.enter_context(connect(daemon.http))
    lines = [f"{target} HTTP/1.1", "Host: x", f"Authorization: Bearer {token}", *headers]
    stream.sendall("\r\n".join([*lines, "", ""]).encode())
    return stream, int(stream.recv(12).split()[1])


def deleted_files(daemon):
    """How many it holds open."""
    count = 0
    for descriptor in os.scandir(f"/proc/{daemon.pid}/fd"):
        with contextlib.suppress(FileNotFoundError):
            count += "(deleted)" in os.readlink(descriptor)
    return count


def position(daemon):
    return daemon.metrics()["chaffd_ledger_position"]


def test_a_users_scores_are_limited_by_every_route_and_token_and_nobody_elses(chaffd):
    eve, message = chaffd.client(chaffd.token(user=EVE)), mail.ham()
    scan, started = chaffd.check(message, EVE)["id"], time.monotonic()
    for seed in range(50):  # these teach, and so do not count
        eve.post("/v1/feedback/spam", mail.spam(seed)).ok()
    served = 0
    while (reply := eve.post("/v1/check", message, record=0)).status == 200:
        served += 1
        assert served <= SCORES_AT_ONCE + 1 + time.monotonic() - started
    assert served >= SCORES_AT_ONCE
    assert (reply.status, reply.headers["Retry-After"]) == (429, "1")

    again = chaffd.client(chaffd.token(user=EVE))
    for ask in [lambda: again.post("/v1/check", message, delivery=1),
                lambda: again.post("/checkv2", message),
                lambda: again.post("/v1/explain", message),
                lambda: again.get(f"/v1/history/{scan}"),
                lambda: again.post("/v1/feedback/forget", message),
                lambda: again.post("/v1/feedback/ham", message, if_junked=1),
                lambda: again.post("/v1/feedback/spam", mail.spam(0))]:
        assert any(ask().status == 429 for _ in range(20))

    eve.get("/v1/history").ok()
    chaffd.client(chaffd.token(user=BOB)).post("/v1/explain", message).ok()
    for other in (chaffd.admin, *(chaffd.client(chaffd.token(r)) for r in ("scan", "mailstore"))):
        for _ in range(20):
            other.post("/v1/check", message, user=EVE).ok()
    wait_for(lambda: eve.post("/v1/explain", message).status == 200, "the allowance to come back")


def test_dovecots_checks_under_a_users_own_uid_are_never_limited(make_chaffd):
    need_root("to act as other users")
    daemon = make_chaffd({"hook.socket": "{dir}/hook.sock"})
    hook, message = Client(f"unix:{daemon.dir}/hook.sock"), mail.ham()
    os.seteuid(NOBODY)
    try:
        statuses = {hook.post("/v1/check", message, delivery=1).status
                    for _ in range(SCORES_AT_ONCE + 200)}
    finally:
        os.seteuid(0)
    assert statuses == {200} and f"user={pwd.getpwuid(NOBODY).pw_name} " in daemon.log


def test_a_user_whose_requests_pile_up_is_the_only_one_refused(chaffd):
    eve, bob = (chaffd.client(chaffd.token(user=user)) for user in (EVE, BOB))
    with ThreadPoolExecutor(80) as pool, writes_held_up(chaffd):
        piled = [pool.submit(eve.patch, f"/v1/users/{EVE}", json={"threshold": 0.5 + n / 1000})
                 for n in range(80)]
        wait_for(lambda: sum(each.done() for each in piled) >= 80 - REQUESTS_AT_ONCE)
        for other in (bob, chaffd.admin):
            other.get("/v1/feedback").ok()
            other.post("/v1/explain", mail.ham()).ok()
        refused = [each.result() for each in piled if each.done()]
    assert [(reply.status, reply.headers["Retry-After"]) for reply in refused] == \
        [(429, "1")] * (80 - REQUESTS_AT_ONCE)
    eve.get("/v1/me").ok()


def test_users_cannot_take_all_the_decoders(chaffd):
    def compress(stack, token):
        return begin(stack, chaffd, token, "POST /v1/check", "Content-Encoding: zstd",
                     "Content-Length: 9", "Expect: 100-continue")[1]

    tokens = [chaffd.token(user=f"user{n}@example.test") for n in range(4)]
    with contextlib.ExitStack() as stack:
        for token in tokens[:3]:
            assert [compress(stack, token) for _ in range(9)] == [100] * 8 + [429]
        assert (compress(stack, tokens[3]), compress(stack, chaffd.token("scan"))) == (503, 100)
    with contextlib.ExitStack() as stack:
        wait_for(lambda: compress(stack, tokens[0]) == 100)


def test_unread_exports_hold_no_file_or_thread_and_block_nobody(chaffd):
    for seed in range(40):
        chaffd.check(bulky(seed), recipient=[EVE, BOB])
    eve, bob = chaffd.token(user=EVE), chaffd.token(user=BOB)
    chaffd.restart({"server.http": "unix:{dir}/http.sock"})  # whose buffers are small
    with contextlib.ExitStack() as stack:
        for _ in range(REQUESTS_AT_ONCE):
            assert begin(stack, chaffd, eve, f"GET /v1/users/{EVE}/export")[1] == 200
        wait_for(lambda: chaffd.metrics()['chaffd_jobs_running{lane="admin"}'] == 0)
        assert deleted_files(chaffd) == 0
        scans = chaffd.client(bob).get(f"/v1/users/{BOB}/export").ok()["history"]
        assert len({scan["id"] for scan in scans}) == len(scans) == 40
    wait_for(lambda: chaffd.client(eve).get(f"/v1/users/{EVE}/export").status == 200)


def test_an_export_that_is_under_way_is_finished_before_a_stop(chaffd):
    for seed in range(40):
        chaffd.feedback("ham", bulky(seed), ANN)
    chaffd.restart({"server.http": "unix:{dir}/http.sock"})
    with connect(chaffd.http) as stream:
        stream.sendall(f"GET /v1/users/{ANN}/export HTTP/1.0\r\n"
                       f"Authorization: Bearer {chaffd.admin_token}\r\n\r\n".encode())
        assert b" 200 " in stream.recv(20)
        start = len(chaffd.log)
        chaffd.process.terminate()
        chaffd.wait_log("event=stopping", start)
        body = stream.makefile("rb").read().partition(b"\r\n\r\n")[2]
    assert len(json.loads(body)["feedback"]) == 40 and chaffd.wait() == 0


@pytest.mark.parametrize("read", [True, False])
def test_a_backup_is_closed_off_the_event_loop(chaffd, read):
    for seed in range(20):
        chaffd.check(bulky(seed))
    chaffd.restart({"server.http": "unix:{dir}/http.sock"})  # whose buffers are small
    with contextlib.ExitStack() as stack:
        stream, status = begin(stack, chaffd, chaffd.admin_token, "GET /v1/backup",
                               "Connection: close")
        assert status == 200
        with thread_frozen(chaffd, "admin"):
            while read and stream.recv(1 << 20):
                pass
            stream.close()
            wait_for(lambda: chaffd.metrics()['chaffd_jobs_queued{lane="admin"}'] == 1)
            assert chaffd.check(mail.ham())["verdict"] and deleted_files(chaffd) == 1
    wait_for(lambda: deleted_files(chaffd) == 0, "the file to be closed")


@pytest.mark.parametrize("method, path, first, second", [
    ("PATCH", f"/v1/users/{EVE}", {"threshold": 0.8}, {"threshold": 0.9}),
    ("POST", "/v1/lists", {"sender": "a@b.example", "kind": "block"},
     {"sender": "a@b.example", "kind": "allow"}),
    ("POST", "/v1/lists", {"sender": "b.example", "kind": "allow"},
     {"sender": "b.example", "kind": "allow", "unauthenticated": True})])
def test_a_write_that_changes_nothing_adds_no_entry(chaffd, method, path, first, second):
    eve = chaffd.client(chaffd.token(user=EVE))
    before = position(chaffd)
    for fields in [first] * 3 + [second] * 3:
        eve.request(method, path, json=fields).ok()
    assert position(chaffd) == before + 2


def stored_samples(daemon):
    with contextlib.closing(sqlite3.connect(daemon.state / "chaffd.db")) as database:
        return database.execute("SELECT count(*) FROM ledger_samples").fetchone()[0]


def test_a_message_is_stored_once_however_often_and_by_whomever_it_is_labelled(chaffd):
    scan = chaffd.check(bulky(), recipient=[EVE, BOB])["id"]
    eve = chaffd.client(chaffd.token(user=EVE))
    for label in ["spam", "ham", "forget"] * 10:
        eve.post(f"/v1/feedback/{label}", id=scan).ok()
    chaffd.feedback("spam", user=BOB, id=scan)
    assert stored_samples(chaffd) == 1

    chaffd.admin.delete(f"/v1/users/{EVE}").ok()
    [report] = chaffd.admin.get(f"/v1/users/{BOB}/export").ok()["feedback"]
    assert (report["subject"], report["stands"]) == ("Large", True)
    chaffd.admin.delete(f"/v1/users/{BOB}").ok()
    assert stored_samples(chaffd) == 0


def test_nothing_that_a_user_takes_back_resets_their_daily_limit(make_chaffd):
    daemon = make_chaffd({"users.daily_reports": 10})
    eve = daemon.client(daemon.token(user=EVE))
    if (left := -time.time() % 86400) < 60:
        time.sleep(left + 1)  # the limit is for a day in UTC
    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(lambda seed: eve.post("/v1/feedback/spam", mail.spam(seed)).status,
                                 range(30)))
    assert sorted(statuses) == [200] * 10 + [413] * 20
    for step in [lambda: eve.post("/v1/feedback/forget", mail.spam(statuses.index(200))).ok(),
                 lambda: eve.post("/v1/undo", since="1d").ok(),
                 lambda: daemon.ctl("retrain", "--force"), daemon.restart]:
        step()
        assert "users.daily_reports" in eve.post("/v1/feedback/ham", mail.ham()).json["error"]
    assert daemon.feedback("ham", mail.ham(), BOB)["outcome"] == "learned"


def test_a_user_has_a_bound_in_bytes(make_chaffd):
    def warned():
        return [each["user"] for each in daemon.stats()["warnings"] if each["code"] == "user_full"]

    daemon = make_chaffd({"users.max_size": "1M"})
    eve = daemon.client(daemon.token(user=EVE))
    for seed in range(20):
        daemon.feedback("ham", bulky(f"imported {seed}"), EVE, source="import")
    eve.post("/v1/lists", json={"sender": "a.example", "kind": "block"}).ok()
    assert not warned()
    statuses = [eve.post("/v1/feedback/spam", bulky(seed)).status for seed in range(15)]
    assert statuses == [200] * 12 + [413] * 3 and warned() == [EVE]

    eve.post("/v1/feedback/forget", bulky(0)).ok()
    eve.post("/v1/undo", since="1d", source="report").ok()
    eve.delete("/v1/lists", json={"sender": "a.example"}).ok()
    daemon.admin.patch(f"/v1/users/{EVE}", json={"personal_only": True}).ok()
    daemon.restart()
    for reply in [eve.post("/v1/feedback/ham", mail.ham()),
                  eve.post("/v1/lists", json={"sender": "b.example", "kind": "block"}),
                  eve.patch(f"/v1/users/{EVE}", json={"threshold": 0.5})]:
        assert reply.status == 413 and "users.max_size" in reply.json["error"]
    assert daemon.feedback("spam", bulky(99), BOB)["outcome"] == "learned"

    daemon.reload({"users.max_size": "2M"})
    assert eve.post("/v1/feedback/ham", mail.ham()).status == 200 and not warned()


def test_a_flood_costs_only_its_own_history_which_stays_within_its_cap(make_chaffd):
    cap, flooded = 4 << 20, "info@example.test"
    daemon = make_chaffd({"history.max_size": "4M"})
    own = [daemon.check(mail.ham(seed), recipient=[ANN, flooded][:1 + seed % 2])["id"]
           for seed in range(50)]
    assert "history_full" not in str(daemon.stats()["warnings"])
    flood = bulky()
    for wave in range(10):
        for number in range(20):
            milter.scan(daemon.milter, flood + b"%d %d\r\n" % (wave, number), to=flooded)
        wait_for(lambda: daemon.stats()["database"]["history_bytes"] <= cap)

    stats = daemon.stats()
    assert cap * 0.9 < stats["database"]["history_bytes"] and stats["database"]["bytes"] < 2 * cap
    left = daemon.admin.get("/v1/history", user=ANN, limit=500).ok()["items"]
    assert [scan["id"] for scan in reversed(left)] == own
    [warning] = wait_for(lambda: [each for each in daemon.stats()["warnings"]
                                  if each["code"] == "history_full"])
    assert flooded in warning["text"] and daemon.events("history_full")[0]["most_for"] == flooded
    wait_for(lambda: daemon.metrics()["chaffd_history_trimmed_early_total"] > 150)


def test_lists_are_whole_and_in_order_while_they_change_and_mail_is_scanned(chaffd):
    eve = chaffd.client(chaffd.token(user=EVE))
    kept = [f"sender{n:03}@example.net" for n in range(200)]
    for sender in reversed(kept):
        eve.post("/v1/lists", json={"sender": sender, "kind": "block"}).ok()

    def change():
        for number in range(50):
            entry = {"sender": f"z{number}@example.net", "owner": BOB}
            chaffd.admin.post("/v1/lists", json={**entry, "kind": "block"}).ok()
            assert chaffd.check(mail.ham(sender=entry["sender"]), BOB)["rule"] == "block"
            chaffd.admin.delete("/v1/lists", json=entry).ok()

    with ThreadPoolExecutor() as pool:
        changing = pool.submit(change)
        for _ in range(30):
            for reader in (eve, chaffd.admin):
                items = reader.get("/v1/lists", limit=500).ok()["items"]
                assert [item["sender"] for item in items if item["owner"] == EVE] == kept
        changing.result()


def test_metrics_count_the_spool_without_listing_it(make_chaffd):
    daemon = make_chaffd({"hook.spool": "{dir}/spool"})
    with thread_frozen(daemon, "spool"):
        (daemon.dir / "spool/report-1").write_text("damaged")
        assert daemon.metrics()["chaffd_spool_reports"] == 0
        assert daemon.stats()["spool"]["waiting"] == daemon.metrics()["chaffd_spool_reports"] == 1
    wait_for(lambda: daemon.metrics()["chaffd_spool_reports"] == 0)
