"""A full disk, damaged files, a stuck writer and a stuck scanner."""
import contextlib
import os
import select
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import mail, milter
from harness.faults import SmallDisk, thread_frozen, writes_held_up
from harness.system import built, run, wait_for

ANN = "ann@example.test"
FEEDBACK_PLACES = 512 + 32  # in the queue, and with the workers


def scores(daemon):
    return [daemon.check(message, user, record=0)["score"] for user in (None, ANN)
            for message in (mail.spam(), mail.ham(), mail.newsletter(2))]


def flag(daemon, message):
    return milter.scan(daemon.milter, message).added["X-Spam-Flag"]


def change(daemon, sql):
    with contextlib.closing(sqlite3.connect(daemon.state / "chaffd.db")) as db, db:
        return db.execute(sql).fetchall()


def files(daemon):
    """SQLite's index of the log is left out: it holds no data, and any reader rewrites it."""
    return {path.name: path.read_bytes() for path in daemon.state.iterdir()
            if path.is_file() and not path.name.endswith("-shm")}


def refusal(daemon):
    daemon.spawn()
    assert daemon.wait() == 1
    return daemon.log.splitlines()[-1]


@pytest.fixture
def disk(folder):
    with contextlib.closing(SmallDisk(folder, megabytes=16)) as small:
        yield small


def test_a_full_disk_stops_feedback_but_not_mail(disk, make_chaffd):
    daemon = make_chaffd({"server.state": disk.state}, wrapper=disk.wrapper).train()
    before = scores(daemon)
    disk.fill()
    scan = daemon.check(mail.newsletter(), ANN)["id"]
    for reply in (daemon.admin.post("/v1/feedback/spam", mail.newsletter(), user=ANN),
                  daemon.admin.post("/v1/feedback/spam", id=scan, user=ANN),
                  daemon.admin.post("/v1/undo", since="1d"),
                  daemon.admin.post("/v1/tokens", json={"role": "scan"})):
        assert reply.status == 503 and "disk is full" in reply.json["error"]
    assert daemon.admin.get("/v1/backup").status == 503
    assert (flag(daemon, mail.spam()), flag(daemon, mail.ham())) == ("YES", "NO")
    assert scores(daemon) == before and daemon.client().get("/healthz").status == 200
    for activity in ("ledger", "history"):
        assert "disk is full" in daemon.wait_log(f"event=store_failing activity={activity}")
    metrics = daemon.metrics()
    assert metrics["chaffd_store_failing"] == 1 and metrics["chaffd_store_errors_total"] >= 5

    disk.free()
    daemon.wait_log("event=store_recovered activity=history")
    wait_for(lambda: daemon.metrics()["chaffd_store_failing"] == 0, "the alarm to end")
    assert daemon.feedback("spam", id=scan, user=ANN)["outcome"] == "learned"
    assert len(daemon.control.get("/v1/history").ok()["items"]) == 3
    after = scores(daemon)
    daemon.kill()
    assert scores(daemon.start()) == after != before


def test_starting_on_a_full_disk(disk, make_chaffd):
    daemon = make_chaffd({"server.state": disk.state}, wrapper=disk.wrapper).train()
    before = scores(daemon)
    daemon.kill()
    disk.fill()
    assert scores(daemon.start()) == before
    disk.free()
    daemon.stop()
    # A clean stop removes the index of SQLite's log, and even reading needs one.
    disk.fill()
    assert "No space left" in refusal(daemon)
    disk.free()
    assert scores(daemon.start()) == before


@pytest.fixture(scope="module")
def site(module_chaffd):
    """The files and the scores of a daemon that stopped cleanly."""
    daemon = module_chaffd().train()
    daemon.feedback("spam", mail.newsletter(), ANN)
    result = scores(daemon)
    daemon.stop()
    return files(daemon), result


@pytest.fixture
def stopped(make_chaffd, site):
    daemon = make_chaffd(start=False)
    daemon.state.mkdir(mode=0o700)
    for name, content in site[0].items():
        (daemon.state / name).write_bytes(content)
    return daemon


@pytest.mark.parametrize("damage", [lambda data: data[:-9] + os.urandom(9),
                                    lambda data: data[:999]],
                         ids=["garbled", "cut"])
def test_a_damaged_snapshot_is_rebuilt_and_replaced(stopped, site, damage):
    for path in (damaged := list(stopped.state.glob("chaffd.db.snapshot-*"))):
        path.write_bytes(damage(path.read_bytes()))
    assert scores(stopped.start()) == site[1]
    stopped.kill()
    assert scores(stopped.start()) == site[1]
    assert len(stopped.events("snapshot_unusable")) == len(damaged) > 0
    assert len(stopped.events("rebuilt")) == 1


def overwrite(daemon, offset, data):
    with (daemon.state / "chaffd.db").open("r+b") as file:
        file.seek(offset)
        file.write(data)


def garble_the_ledger(daemon):
    ((page, size),) = change(daemon, "SELECT rootpage, page_size FROM sqlite_schema, "
                                     "pragma_page_size WHERE name = 'ledger'")
    overwrite(daemon, (page - 1) * size, b"\xa5" * size)


def cut_short(daemon):
    path = daemon.state / "chaffd.db"
    path.write_bytes(path.read_bytes()[:path.stat().st_size // 2])


def garble_after_a_crash(daemon):
    daemon.start().feedback("ham", mail.ham())
    daemon.kill()
    overwrite(daemon, 8192, b"\xa5" * ((daemon.state / "chaffd.db").stat().st_size - 8192))


@pytest.mark.parametrize("spoil, words", [
    (lambda daemon: overwrite(daemon, 0, b"not a database!!"), "damaged"),
    (garble_the_ledger, "damaged"), (cut_short, "damaged"), (garble_after_a_crash, "damaged"),
    (lambda daemon: change(daemon, "PRAGMA user_version = 999"), "newer"),
    (lambda daemon: change(daemon, "PRAGMA application_id = 7"), "not a"),
    (lambda daemon: change(daemon, "UPDATE ledger SET data = x'00' WHERE seq = 1"), "damaged"),
], ids=["header", "ledger", "cut", "crashed", "newer", "foreign", "key"])
def test_an_unusable_database_is_refused_and_left_untouched(stopped, spoil, words):
    spoil(stopped)
    before = files(stopped)
    assert words in refusal(stopped)
    assert files(stopped) == before


def test_a_second_daemon_is_refused_and_touches_nothing(stopped, site, make_chaffd):
    first = stopped.start()
    first.process.send_signal(signal.SIGSTOP)  # so that it changes nothing itself
    try:
        os.waitpid(first.pid, os.WUNTRACED)
        before = files(first)
        line = refusal(make_chaffd({"server.state": first.state}, start=False))
        assert str(first.state) in line and "in use" in line
        assert files(first) == before
    finally:
        first.process.send_signal(signal.SIGCONT)
    assert scores(first) == site[1]


def test_a_flood_of_feedback_is_bounded_and_answered_truthfully(make_chaffd, sockets):
    chaffd = make_chaffd({"hook.socket": "{dir}/hook.sock"})
    messages = [mail.message(f"Flood {number}") for number in range(FEEDBACK_PLACES + 150)]
    token = chaffd.admin_token
    streams = sockets(chaffd.http, len(messages))
    with writes_held_up(chaffd):
        for stream, body in zip(streams, messages):
            stream.sendall(f"POST /v1/feedback/spam HTTP/1.1\r\nHost: localhost\r\nAuthorization: "
                           f"Bearer {token}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        wait_for(lambda: chaffd.metrics()['chaffd_jobs_refused_total{lane="feedback"}'] > 0)
        assert flag(chaffd, mail.gtube()) == "YES"
        assert chaffd.admin.post("/v1/check", mail.gtube()).ok()["verdict"] == "spam"
        assert run(built("chaffd-hook"), "--socket", chaffd.dir / "hook.sock", "check", ANN,
                   input=mail.gtube()).stdout == "spam\n"
        assert chaffd.metrics()['chaffd_jobs_queued{lane="feedback"}'] < FEEDBACK_PLACES
        answered = select.poll()
        for stream in streams:
            answered.register(stream, select.POLLIN)
        wait_for(lambda: len(answered.poll(0)) >= len(messages) - FEEDBACK_PLACES, "refusals")

    statuses = [int(stream.recv(12)[-3:]) for stream in streams]
    assert set(statuses) == {200, 503}
    assert chaffd.stats()["learned"]["spam"] == statuses.count(200)
    assert chaffd.feedback("spam", messages[statuses.index(503)])["outcome"] == "learned"


def test_a_reload_does_not_make_mail_wait_for_a_stuck_write(chaffd):
    with ThreadPoolExecutor() as pool, writes_held_up(chaffd):
        report = pool.submit(chaffd.feedback, "spam", mail.spam())
        wait_for(lambda: chaffd.metrics()['chaffd_writes_queued{queue="feedback"}'] == 1)
        assert "result=ok" in chaffd.reload({"policy.reject": 0.9})
        assert milter.scan(chaffd.milter, mail.gtube()).text.startswith("550 ")
        assert not report.done()
    assert report.result()["outcome"] == "learned"


@pytest.mark.parametrize("key", ["users.aliases", "http.tls_certificate"])
def test_a_reload_does_not_make_mail_wait_for_a_slow_file(chaffd, key):
    slow = chaffd.dir / "slow"
    os.mkfifo(slow)
    tls_key = {"http.tls_key": "{dir}/missing"} if key.startswith("http") else {}
    chaffd.configure({key: slow, **tls_key})
    chaffd.process.send_signal(signal.SIGHUP)
    with slow.open("w"):  # returns once chaffd has opened it too, and keeps chaffd reading
        assert flag(chaffd, mail.gtube()) == "YES"
        chaffd.configure({key: None, "http.tls_key": None, "policy.reject": 0.9})
        chaffd.process.send_signal(signal.SIGHUP)
        assert flag(chaffd, mail.gtube()) == "YES" and not chaffd.events("reload")
    wait_for(lambda: len(chaffd.events("reload")) == 2, "the reload that was asked for meanwhile")
    assert milter.scan(chaffd.milter, mail.gtube()).text.startswith("550 ")


@pytest.mark.parametrize("forged, deleted", [
    (b"X-Spam-Flag: NO\r\n", "X-Spam-Flag"),
    (b"X-Spam-Flag: YES\r\nX-Chaffd-Id: 0\r\nX-Spam-Status: Yes\r\n", "X-Chaffd-Id")])
def test_mail_passes_unjudged_when_its_scan_times_out(make_chaffd, forged, deleted):
    daemon = make_chaffd({"server.workers": 1, "server.scan_timeout": "1s"})
    daemon.check(mail.ham())  # starts the worker
    with milter.Milter(daemon.milter) as mta:
        with thread_frozen(daemon, "scan"):
            answer = mta.scan(forged + mail.gtube())
        assert (answer.verdict, answer.deleted, answer.added) == ("c", [deleted], {})
        (line,) = daemon.events("unjudged")
        assert line["action"] == "accept" and "scan_timeout" in line["error"]
        assert daemon.metrics()['chaffd_unjudged_total{protocol="milter"}'] == 1
        # The late verdict must not be taken for the next message's.
        assert mta.scan(mail.ham()).added["X-Spam-Flag"] == "NO"
