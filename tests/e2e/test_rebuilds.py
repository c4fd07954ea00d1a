"""Undos start from a snapshot and share their rebuilds, and a start never waits for a long one."""
import contextlib
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import mail
from harness.faults import Preload
from harness.system import wait_for
from test_crashes import PROBES, VANDAL, both_kinds, import_mail, scores

IMPORTED = 1200  # more than a start replays before it serves
ANN, ZELDA = "ann@example.test", "zelda@example.test"
DIARY = mail.message("Biopsy", "The oncologist says that the lymphoma is in remission.",
                     sender="results@clinic.example")


@pytest.fixture(scope="module")
def site(module_chaffd):
    daemon = module_chaffd()
    import_mail(daemon, both_kinds(range(IMPORTED // 4)))
    daemon.feedback("ham", DIARY, ZELDA)
    daemon.feedback("spam", mail.newsletter(1), ZELDA)
    daemon.feedback("ham", mail.spam("wanted"), ANN)
    import_mail(daemon, both_kinds(range(IMPORTED // 4, IMPORTED // 2)))
    daemon.ctl("list", "block", "pest.example")
    daemon.stop()
    return daemon


@pytest.fixture
def preload(folder):
    return Preload(folder)


@pytest.fixture
def chaffd(make_chaffd, site, preload):
    daemon = make_chaffd(start=False, env=preload.env)
    shutil.copytree(site.state, daemon.state, ignore=shutil.ignore_patterns("*.sock"))
    yield daemon.start()
    preload.release_rebuilder()


def snapshots(daemon):
    return list(daemon.state.glob("chaffd.db.snapshot-*"))


def from_the_ledger_alone(daemon):
    daemon.stop()
    for path in snapshots(daemon):
        path.unlink()
    return scores(daemon.start().rebuilt())


def count(daemon, kind):
    address = f"file:{daemon.state}/chaffd.db?mode=ro"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as db:
        return db.execute("SELECT count(*) FROM ledger WHERE kind = ?", [kind]).fetchone()[0]


def hold_rebuilder(daemon, preload):
    daemon.stop()
    preload.hold_rebuilder()
    daemon.start()


@pytest.mark.parametrize("retrained", [False, True])
def test_undoing_a_recent_report_replays_little_and_ends_exact(chaffd, retrained):
    clean = scores(chaffd)
    for turn in range(3):
        chaffd.feedback("spam", PROBES[1], VANDAL)
        if retrained:
            chaffd.ctl("retrain", "--force")
        assert scores(chaffd) != clean
        assert chaffd.control.post("/v1/undo", user=VANDAL, dry_run=1).ok()["entries"] == 1
        chaffd.control.post("/v1/undo", user=VANDAL).ok()
        assert int(chaffd.events("rebuilt")[-1]["from"]) > IMPORTED * 3 // 4
        assert scores(chaffd) == clean
    assert len(snapshots(chaffd)) <= 3
    assert from_the_ledger_alone(chaffd) == clean


def test_waiting_revisions_share_one_rebuild_and_hold_up_nothing(chaffd, preload):
    undo_kind, edit_kind = 3, 8
    clean = scores(chaffd)
    hold_rebuilder(chaffd, preload)
    users = [f"vandal{number}@example.test" for number in range(100)]
    for user in users:
        chaffd.feedback("spam", mail.ham(user), user)
    clients = [chaffd.client(chaffd.token(user=user)) for user in users[5:]]
    with ThreadPoolExecutor(len(users)) as pool:
        replies = [pool.submit(client.post, "/v1/undo", since="1h") for client in clients]
        replies += [pool.submit(chaffd.control.delete, f"/v1/users/{user}") for user in users[:5]]
        try:
            wait_for(lambda: (count(chaffd, undo_kind), count(chaffd, edit_kind)) == (95, 5))
            assert chaffd.stats() and not any(reply.done() for reply in replies)
        finally:
            preload.release_rebuilder()
    assert {reply.result().status for reply in replies} == {200}
    assert len(chaffd.events("rebuilt")) == 1
    assert scores(chaffd) == clean


@contextlib.contextmanager
def interrupted(daemon, preload, request, kill):
    """Ends the daemon while that request waits for its rebuild, and starts it with none done."""
    hold_rebuilder(daemon, preload)
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(request)
        wait_for(lambda: daemon.metrics()["chaffd_model_rebuilding"], "the change")
        yield
        if kill:
            daemon.kill()
        else:
            daemon.process.terminate()
            assert reply.result().status == 503
            assert "is recorded" in reply.result().json["error"]
            preload.release_rebuilder()
            assert daemon.wait() == 0
    preload.hold_rebuilder()
    assert daemon.start().metrics()["chaffd_model_rebuilding"]


@pytest.mark.parametrize("kill", [False, True], ids=["stop", "kill"])
def test_a_start_serves_the_last_snapshot_and_finishes_the_undo_behind_it(chaffd, preload, kill):
    clean = scores(chaffd)
    chaffd.feedback("spam", PROBES[1], VANDAL)
    with interrupted(chaffd, preload, lambda: chaffd.control.post("/v1/undo", user=VANDAL), kill):
        chaffd.feedback("spam", mail.ham("late"), ANN)
    assert chaffd.check(mail.spam("new"))["verdict"] == "spam"
    assert chaffd.check(mail.spam("wanted"), ANN)["verdict"] == "ham"
    assert chaffd.check(mail.ham("late"), ANN)["verdict"] == "spam"
    assert chaffd.feedback("ham", mail.ham("meanwhile"), ANN)["outcome"] == "learned"
    preload.release_rebuilder()
    assert chaffd.rebuilt().check(PROBES[1], VANDAL)["verdict"] == "ham"
    assert clean != scores(chaffd) == from_the_ledger_alone(chaffd)


@pytest.mark.parametrize("kill", [False, True], ids=["stop", "kill"])
def test_an_erased_user_is_told_of_to_nobody_while_the_old_model_serves(chaffd, preload, kill):
    def is_known():
        told = [[chaffd.check(message, user, record=0)["score"]
                 for user in (ZELDA, "new@example.test")]
                for message in (DIARY, mail.newsletter(1))]
        return [own != strangers for own, strangers in told] + [
            ZELDA in chaffd.control.get("/v1/users").text,
            chaffd.control.get(f"/v1/users/{ZELDA}").json.get("ham", 0) > 0]

    assert all(is_known())
    with interrupted(chaffd, preload, lambda: chaffd.control.delete(f"/v1/users/{ZELDA}"), kill):
        assert not any(is_known())
    assert not any(is_known())
    assert chaffd.check(mail.spam("new"))["verdict"] == "spam"
    preload.release_rebuilder()
    chaffd.rebuilt().stop()
    assert not [path for path in chaffd.state.glob("chaffd.db*") if b"zelda" in path.read_bytes()]


def test_without_a_snapshot_only_lists_junk_mail_until_the_model_is_back(chaffd, preload):
    """As after an upgrade or a restore."""
    chaffd.stop()
    for path in snapshots(chaffd):
        path.unlink()
    preload.hold_rebuilder()
    chaffd.start().train()
    assert chaffd.events("stand_in") and chaffd.metrics()["chaffd_model_rebuilding"]
    for message in (mail.spam("wanted"), mail.ham("new"), DIARY):
        answer = chaffd.check(message, ANN)
        assert (answer["verdict"], answer["rule"]) == ("unsure", "untrained")
    assert chaffd.check(mail.ham(sender="a@pest.example"), ANN)["verdict"] == "spam"
    chaffd.process.terminate()
    chaffd.wait_log("event=stopping")
    preload.release_rebuilder()
    assert chaffd.wait() == 0 and not snapshots(chaffd)

    assert chaffd.start().rebuilt().check(mail.spam("wanted"), ANN)["verdict"] == "ham"
    assert chaffd.check(mail.spam("new"), ANN)["verdict"] == "spam"
    assert chaffd.feedback("spam", mail.spam("training 0"))["outcome"] == "duplicate"
