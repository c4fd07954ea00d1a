"""Killed or stopped at any moment, chaffd keeps all that it acknowledged, and its scores.

For a soak run:  CHAFFD_KILLS=200 pytest tests/e2e/test_crashes.py
"""
import contextlib
import http.client
import itertools
import os
import random
import shutil
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import mail
from harness.faults import Preload
from harness.system import wait_for

KILLS = int(os.environ.get("CHAFFD_KILLS", 4))
KILLS_PER_SITE = 4  # the ledger grows, and with it the time that a round takes
USERS = [f"user{number}@example.test" for number in range(4)]
VANDAL = "vandal@example.test"
PROBES = [mail.spam("probe"), mail.ham("probe"), mail.newsletter(), mail.spam(0), mail.ham(0)]
LABELS = ["forget", "ham", "spam"]  # as the ledger numbers them


def scores(daemon):
    return ([daemon.check(probe, user, record=0)["score"]
             for probe in PROBES for user in (None, VANDAL, *USERS)], daemon.stats()["learned"])


def import_mail(daemon, labelled, user=""):
    batch = daemon.control.post("/v1/batches", json={}).ok()["batch"]
    body = b"".join(f"{label} {len(message)} {user}".strip().encode() + b"\n" + message
                    for label, message in labelled)
    return daemon.control.post(f"/v1/batches/{batch}/messages", body).ok()["items"]


def both_kinds(seeds):
    return [(label, make(seed)) for seed in seeds
            for label, make in (("spam", mail.spam), ("ham", mail.ham))]


@pytest.fixture
def replay(make_chaffd):
    """Gives the scores of a copy of a stopped daemon's files, from the ledger alone."""
    twin = make_chaffd(start=False)

    def replay(daemon, acknowledged=()):
        shutil.rmtree(twin.state, ignore_errors=True)
        twin.state.mkdir(mode=0o700)
        for path in daemon.state.glob("chaffd.db*"):
            shutil.copy(path, twin.state)
        with contextlib.closing(sqlite3.connect(twin.state / "chaffd.db")) as db, db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            stored = {(seq, user, LABELS[label]) for seq, user, label in
                      db.execute("SELECT seq, mailbox, label FROM ledger WHERE kind = 0")}
            assert set(acknowledged) - stored == set()
            db.execute("DELETE FROM snapshot")
        result = scores(twin.start().rebuilt())
        twin.stop()
        return result
    return replay


class Load:
    """Clients that report, import, undo and retrain, and remember what was acknowledged."""

    def __init__(self, daemon, chance):
        self.daemon, self.chance = daemon, chance
        self.serial = itertools.count()
        self.entries = []
        self.fresh = []  # reports that nothing has replaced, since they were last checked
        self.revisions = 0

    def send(self, label, message, user):
        if entry := self.daemon.feedback(label, message, user)["entry"]:
            self.entries.append((entry, user, label))

    def report(self, user):
        label = self.chance.choice(["spam", "ham"])
        message = getattr(mail, label)(f"report {next(self.serial)}")
        self.send(label, message, user)
        self.fresh.append((label, message, user))
        # Everyone argues about the same few messages.
        self.send(self.chance.choice(LABELS), self.chance.choice(PROBES[2:]), user)

    def teach(self):
        labelled = both_kinds(f"import {next(self.serial)}" for _ in range(20))
        import_mail(self.daemon, labelled)
        self.fresh += [(label, message, None) for label, message in labelled[::7]]
        time.sleep(0.05)

    def revise(self):
        control = self.daemon.control
        self.send("spam", mail.ham(f"vandal {next(self.serial)}"), VANDAL)
        undo = control.post("/v1/undo", user=VANDAL).ok()["batch"]
        self.revisions += 1
        if self.chance.random() < 0.5:
            control.post("/v1/undo", batch=undo).ok()
        else:
            control.post("/v1/retrain", force=1).ok()
        self.revisions += 1

    @contextlib.contextmanager
    def running(self, revising):
        """Gives an event, which must be set before the daemon is killed."""
        over = threading.Event()

        def repeat(step, *arguments):
            try:
                while not over.is_set():
                    step(*arguments)
            except (OSError, http.client.HTTPException):
                if not over.is_set():
                    raise

        steps = [(self.teach,), *((self.report, user) for user in USERS)]
        if revising:
            steps.append((self.revise,))
        with ThreadPoolExecutor(len(steps)) as pool:
            clients = [pool.submit(repeat, *step) for step in steps]
            try:
                before = len(self.entries)
                wait_for(lambda: len(self.entries) > before, "the first acknowledgement")
                yield over
            finally:
                over.set()
            for client in clients:
                client.result()

    def assert_all_known(self):
        while self.fresh:
            assert self.daemon.feedback(*self.fresh.pop())["outcome"] == "duplicate"


@pytest.mark.parametrize("first", range(0, KILLS, KILLS_PER_SITE))
def test_kill_9_loses_nothing(chaffd, replay, first):
    chance = random.Random()
    load = Load(chaffd, chance)
    turns, from_snapshot = range(first, min(first + KILLS_PER_SITE, KILLS)), 0
    for turn in turns:
        # A kill among rebuilds mostly leaves no usable snapshot, so every other turn has none.
        with load.running(revising=turn % 2 == 0) as over:
            time.sleep(chance.uniform(0, 0.7))
            over.set()
            chaffd.kill()
        if chance.random() < 0.3:  # and again, in the middle of its recovery
            chaffd.spawn()
            time.sleep(chance.uniform(0, 0.2))
            chaffd.kill()
        expected = replay(chaffd, load.entries)
        start = len(chaffd.log)
        assert scores(chaffd.start().rebuilt()) == expected
        from_snapshot += " from=0 " not in chaffd.log[start:]
        load.assert_all_known()
    assert not chaffd.events("snapshot_unusable") and "level=error" not in chaffd.log
    assert from_snapshot >= len(turns) // 2
    print(f"\nacknowledged: {len(load.entries)} reports, {load.revisions} rebuilds; "
          f"{from_snapshot} of {len(turns)} starts used a snapshot")


def test_a_power_cut_loses_nothing(folder, make_chaffd, replay):
    """`folder` comes first so that it outlives the daemon, which syncs into it as it stops."""
    chance, preload = random.Random(), Preload(folder, power_cuts=True)
    chaffd = make_chaffd(env=preload.env)
    load = Load(chaffd, chance)
    for turn in range(KILLS_PER_SITE):
        with load.running(revising=turn % 2 == 0) as over:
            time.sleep(chance.uniform(0, 0.7))
            over.set()
            preload.cut_power(chaffd)
        expected = replay(chaffd, load.entries)
        assert scores(chaffd.start().rebuilt()) == expected
        load.assert_all_known()
    assert not chaffd.events("snapshot_unusable") and "level=error" not in chaffd.log

    # History is not synced, so this shows that the cut does drop writes.
    scan = chaffd.restart().check(mail.ham())["id"]
    wait_for(lambda: chaffd.control.get(f"/v1/history/{scan}").status == 200, "the scan")
    preload.cut_power(chaffd)
    assert chaffd.start().control.get(f"/v1/history/{scan}").status == 404


def test_what_was_learned_live_under_rebuilds_equals_a_replay(chaffd, replay):
    load = Load(chaffd, random.Random())

    def repeat(times, step, *arguments):
        for _ in range(times):
            step(*arguments)

    steps = [(3, load.revise), (5, load.teach), *((40, load.report, user) for user in USERS)]
    with ThreadPoolExecutor(len(steps)) as pool:
        for client in [pool.submit(repeat, *step) for step in steps]:
            client.result()
    load.report(USERS[0])
    live = scores(chaffd)
    chaffd.stop()
    assert replay(chaffd, load.entries) == live
    assert scores(chaffd.start()) == live
