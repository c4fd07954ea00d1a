"""Several daemons that share one ledger and history through a real PostgreSQL."""
import collections
import http.client
import itertools
import os
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from harness import mail, milter
from harness.system import built, run, wait_for

USERS = [f"{name}@example.test" for name in ("ann", "bob", "cat")]
PROBES = [mail.spam("probe"), mail.ham("probe"), mail.newsletter(9)]


def start_nodes(make, conninfo, count, settings=None):
    """They start at the same moment, and so race to make the tables and the key."""
    nodes = [make({"store.postgres": conninfo, "store.node": f"mx{number}", **(settings or {})},
                  start=False) for number in range(count)]
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda node: node.start(), nodes))


@pytest.fixture(scope="module")
def conninfo(postgres):
    return postgres.database()


@pytest.fixture(scope="module")
def nodes(module_chaffd, conninfo):
    nodes = start_nodes(module_chaffd, conninfo, 3)
    nodes[0].train()
    return nodes


def scores(node):
    return [node.check(probe, user)["score"] for probe in PROBES for user in [None, *USERS]]


def local(node, sql):
    with closing(sqlite3.connect(f"file:{node.state}/chaffd.db?mode=ro", uri=True)) as db:
        return db.execute(sql).fetchall()


def agreed_scores(nodes):
    """Waits until the nodes have the same ledger and exactly the same scores."""
    def agree():
        first, *others = [(local(node, "SELECT * FROM ledger"), scores(node.rebuilt()))
                          for node in nodes]
        return all(other == first for other in others) and first[1]
    return wait_for(agree, "the nodes to agree")


def post_feedback(node, message, user=None, label="spam"):
    return node.control.post(f"/v1/feedback/{label}", message, user=user)


def wait_until_writable(nodes):
    for node in nodes:
        wait_for(lambda: post_feedback(node, PROBES[0], label="forget").status == 200, "feedback")


def test_the_store_passes_its_unit_tests_on_postgres(postgres):
    run(built("tests/unit/test-store"),
        env={**os.environ, "CHAFFD_TEST_POSTGRES": postgres.database()})


def test_a_database_that_cannot_hold_all_text_is_refused(make_chaffd, postgres):
    latin = postgres.database("ENCODING LATIN1 TEMPLATE template0")
    node = make_chaffd({"store.postgres": latin}, start=False)
    node.spawn()
    assert node.wait() != 0 and "encoding UTF8" in node.log


class Reporters:
    """Two clients for each node. Each report has a user of its own, who shows it in the ledger,
    and is repeated until it is acknowledged, as the hook does."""

    def __init__(self, nodes):
        self.acknowledged = {node: [] for node in nodes}
        self.numbers = itertools.count()
        self.stopping = threading.Event()

    def send(self, node):
        while not self.stopping.is_set():
            number = next(self.numbers)
            user, label = f"user{number}@example.test", ("spam", "ham")[number % 2]
            message = getattr(mail, label)(number)
            wait_for(lambda: self.attempt(node, message, user, label), "an acknowledgement")
            self.acknowledged[node].append(user)

    @staticmethod
    def attempt(node, message, user, label):
        try:
            reply = post_feedback(node, message, user, label)
        except (OSError, http.client.HTTPException):
            return False
        assert reply.status in (200, 503), reply.text
        return reply.status == 200

    def wait_for_progress(self, nodes):
        goals = {node: len(self.acknowledged[node]) + 10 for node in nodes}
        wait_for(lambda: all(len(self.acknowledged[node]) >= goals[node] for node in nodes),
                 "more feedback")

    @contextmanager
    def running(self):
        with ThreadPoolExecutor(2 * len(self.acknowledged)) as pool:
            senders = [pool.submit(self.send, node) for node in 2 * list(self.acknowledged)]
            try:
                yield self
            finally:
                self.stopping.set()
            for sender in senders:
                sender.result()


def test_no_report_is_lost_or_doubled_when_a_node_and_the_database_crash(postgres, conninfo, nodes):
    with Reporters(nodes).running() as reporters:
        reporters.wait_for_progress(nodes)
        nodes[1].kill()
        reporters.wait_for_progress([nodes[0], nodes[2]])
        nodes[1].start()
        reporters.wait_for_progress(nodes)
        postgres.stop()
        nodes[2].kill()
        nodes[2].start()
        postgres.start()
        reporters.wait_for_progress(nodes)

    assert len(set(agreed_scores(nodes))) >= len(PROBES)
    wanted = collections.Counter(itertools.chain(*reporters.acknowledged.values()))
    query = "SELECT mailbox FROM ledger WHERE kind = 0 AND mailbox LIKE 'user%'"
    assert collections.Counter(postgres.sql(conninfo, query).split()) == wanted
    for node in nodes:
        assert collections.Counter(user for user, in local(node, query)) == wanted
        assert local(node, "SELECT max(seq) - count(*) FROM ledger") == [(0,)]


def test_nodes_scan_through_an_outage_and_catch_up(postgres, nodes):
    before = agreed_scores(nodes)
    postgres.stop()
    try:
        assert scores(nodes[0].restart()) == scores(nodes[1]) == before
        scan = nodes[0].check(mail.spam("outage"), USERS[0])["id"]
        refused = post_feedback(nodes[1], mail.spam("outage"), USERS[0])
        assert refused.status == 503 and "PostgreSQL" in refused.json["error"]
        assert nodes[1].control.get(f"/v1/history/{scan}").status == 503
        assert nodes[0].stats()["learned"] == nodes[1].stats()["learned"]
        assert nodes[0].control.get("/healthz").status == 200
    finally:
        postgres.start()
    wait_until_writable(nodes)
    wait_for(lambda: nodes[1].control.get(f"/v1/history/{scan}").status == 200, "the scan")


def test_a_hung_database_delays_no_scan(postgres, conninfo, nodes):
    before = agreed_scores(nodes)
    backends = [int(pid) for pid in postgres.sql(
        conninfo, "SELECT pid FROM pg_stat_activity"
        " WHERE application_name = 'chaffd' AND datname = current_database()").split()]
    for pid in backends:
        os.kill(pid, signal.SIGSTOP)
    try:
        with ThreadPoolExecutor(1) as pool:
            report = pool.submit(post_feedback, nodes[0], mail.spam("hung"))
            assert scores(nodes[0]) == before
            assert not report.done()
            nodes[0].wait_log("does not answer")
    finally:
        for pid in backends:
            os.kill(pid, signal.SIGCONT)
    wait_until_writable(nodes)


def test_a_scan_is_explained_and_reported_by_id_on_another_node(nodes):
    before = agreed_scores(nodes)
    scan = nodes[0].check(mail.newsletter(1), USERS[0])["id"]
    wait_for(lambda: nodes[1].control.get(f"/v1/history/{scan}").status == 200, "the scan")
    assert scan in nodes[2].ctl("why", scan).stdout
    assert nodes[1].control.post("/v1/feedback/spam", id=scan, user=USERS[1]).status == 404
    assert nodes[1].feedback("spam", id=scan, user=USERS[0])["outcome"] == "learned"
    assert nodes[2].feedback("spam", mail.newsletter(1), USERS[0])["outcome"] == "duplicate"
    assert agreed_scores(nodes) != before
    assert nodes[0].check(mail.newsletter(2), USERS[0])["verdict"] == "spam"


def test_bytes_that_are_not_text_do_not_block_the_shared_history(nodes):
    junk = b"\xff\xed\xa0\x80\xc3"
    message = b"From: a%s@example.org\r\nSubject: %s\r\nMessage-ID: <%s>\r\n\r\nHi" % (3 * (junk,))
    with milter.Milter(nodes[0].milter) as connection:
        connection.send(milter.packet("D", "i", b"Q" + junk, data=b"M"))
        connection.scan(message)
    for pad in range(4):  # a cut at any byte of a character
        nodes[0].check(mail.message("x" * pad + "\N{POSTBOX}" * 400), USERS[2])
    scan = nodes[0].check(message.replace(junk, junk + b"\0"), USERS[2])["id"]
    wait_for(lambda: nodes[1].control.get(f"/v1/history/{scan}").status == 200, "the scan")
    assert post_feedback(nodes[0], message, junk + b"@example.test").status in (200, 400)
    assert nodes[1].control.get("/v1/history", search=junk).status in (200, 400)


def test_undo_and_retrain_reach_every_node(nodes, user):
    before = agreed_scores(nodes)
    nodes[0].feedback("ham", PROBES[0], user)
    assert agreed_scores(nodes) != before
    nodes[1].ctl("undo", "--user", user)
    assert agreed_scores(nodes) == before

    nodes[0].feedback("ham", PROBES[0], user)
    before = agreed_scores(nodes)
    nodes[2].restart({"learning.daily_cap": 0})
    nodes[2].ctl("retrain", "--force")
    assert agreed_scores(nodes) != before
    nodes[2].restart({"learning.daily_cap": None}).ctl("retrain", "--force")
    nodes[1].ctl("undo", "--user", user)


def test_tokens_and_their_revocation_reach_every_node(nodes):
    token = nodes[0].control.post("/v1/tokens", json={"role": "scan"}).ok()

    def statuses():
        return {node.client(token["token"]).get("/v1/me").status for node in nodes}
    wait_for(lambda: statuses() == {200}, "the token")
    nodes[1].ctl("token", "revoke", token["id"])
    wait_for(lambda: statuses() == {401}, "the revocation")


def on_disk(node, text):
    return any(text.encode() in path.read_bytes() for path in node.state.glob("chaffd.db*"))


def test_erasure_reaches_running_stopped_and_new_nodes(make_chaffd, postgres, conninfo, nodes):
    old, new = "maiden@example.test", "married@example.test"
    for number, node in enumerate(nodes):
        node.check(mail.ham(f"private {number}"), old)
        node.feedback("spam", mail.newsletter(number), old)
    nodes[0].feedback("ham", mail.ham("of one who stays"), USERS[0])
    agreed_scores(nodes)
    nodes[2].stop()
    assert on_disk(nodes[2], old)
    nodes[0].ctl("user", "rename", old, new)
    nodes[1].control.delete(f"/v1/users/{new}").ok()
    nodes[2].start()

    late = make_chaffd({"store.postgres": conninfo})
    agreed_scores([*nodes, late])
    for node in [*nodes, late]:
        wait_for(lambda: not on_disk(node, old) and not on_disk(node, new), "the erasure")
    dump = postgres.dump(conninfo)
    for name, kept in ((old, False), (new, False), (USERS[0], True)):
        assert (name in dump, name.encode().hex() in dump) == (kept, kept)


def test_stats_and_metrics_show_each_nodes_lag(nodes):
    def lags():
        return {node["name"]: node["lag"] for node in nodes[0].stats()["nodes"]
                if node["name"].startswith("mx")}
    wait_for(lambda: lags() == {"mx0": 0, "mx1": 0, "mx2": 0}, "no lag")
    nodes[2].stop()
    for seed in range(3):
        nodes[0].feedback("spam", mail.spam(f"lag {seed}"))
    wait_for(lambda: lags() == {"mx0": 0, "mx1": 0, "mx2": 3}, "one node's lag")
    assert "mx2" in nodes[1].ctl("stats").stdout
    assert '{node="mx2"} 3' in nodes[1].control.get("/metrics").text
    nodes[2].start()


def test_silence_at_any_node_is_learned_once(make_chaffd, postgres):
    nodes = start_nodes(make_chaffd, postgres.database(), 2, {"silence.grace": "2s"})
    nodes[0].train().feedback("spam", mail.spam(), USERS[0])
    agreed_scores(nodes)
    for number, node in enumerate(nodes):
        milter.scan(node.milter, mail.ham(number), to=USERS[0])
    wait_for(lambda: sum(int(event["learned"]) for node in nodes
                         for event in node.events("silence")) == 2, "learning from silence")
    agreed_scores(nodes)
    assert local(nodes[0], "SELECT count(*) FROM ledger WHERE kind = 0 AND source = 2") == [(2,)]


def test_a_site_moves_to_postgres_and_back(make_chaffd, postgres):
    first, conninfo = make_chaffd().train(), postgres.database()
    first.feedback("spam", mail.newsletter(1), USERS[0])
    scan, alone = first.check(mail.ham("before"), USERS[1])["id"], scores(first)
    first.stop()
    first.configure({"store.postgres": conninfo})
    first.spawn()
    assert first.wait() != 0 and "chaffctl migrate" in first.log

    first.ctl("migrate", "postgres", "--postgres", conninfo)
    second = make_chaffd({"store.postgres": conninfo})
    assert scores(first.start()) == scores(second) == alone
    first.stop()

    second.feedback("spam", id=scan, user=USERS[1])
    scan, shared = second.check(mail.ham("after"), USERS[1])["id"], scores(second)
    second.stop()
    first.ctl("migrate", "sqlite", "--postgres", conninfo)
    assert scores(first.restart({"store.postgres": None})) == shared != alone
    assert first.feedback("ham", id=scan, user=USERS[1])["outcome"] == "learned"
