"""Nodes whose database goes back in time or moves, nodes that are clones, and the link itself."""
import os
import select
import shutil
import signal
import socket

import pytest

from harness import mail, manual
from harness.system import need_root, wait_for
from test_postgres import (USERS, agreed_scores, local, on_disk, scores, start_nodes,
                           wait_until_writable)

ANN, BOB, CAT = USERS


def scan_ids(node):
    reply = node.control.get("/v1/history", limit=500)
    return sorted(scan["id"] for scan in reply.json["items"]) if reply.status == 200 else None


def wait_for_scans(nodes, ids):
    for node in nodes:
        wait_for(lambda: set(scan_ids(node) or ()) >= set(ids), "every scan")


def reports(node, user):
    return [entry["label"] for entry in
            node.control.get("/v1/feedback", user=user, kind="feedback").ok()["items"]]


@pytest.fixture
def conninfo(postgres):
    return postgres.database()


@pytest.fixture
def pair(make_chaffd, conninfo):
    nodes = start_nodes(make_chaffd, conninfo, 2)
    nodes[0].train(5)
    return nodes


def test_nodes_give_back_what_a_failover_lost(make_chaffd, postgres, conninfo, pair):
    replica = postgres.dump(conninfo)
    pair[0].feedback("spam", mail.newsletter(1), ANN)
    ids = [node.check(mail.ham("lost"), BOB)["id"] for node in pair]
    wait_for_scans(pair, ids)
    before, ledger = agreed_scores(pair), local(pair[0], "SELECT * FROM ledger")
    pair[1].stop()
    postgres.replace(conninfo, replica)
    pair[0].wait_log("event=rejoined lost=1")

    nodes = [pair[0], pair[1].start(), make_chaffd({"store.postgres": conninfo})]
    assert agreed_scores(nodes) == before
    assert local(nodes[2], "SELECT * FROM ledger") == ledger
    wait_for_scans(nodes[2:], ids)
    wait_until_writable(nodes)


def test_nothing_is_lost_or_doubled_if_the_database_was_written_to_meanwhile(
        make_chaffd, postgres, conninfo, pair):
    running, stopped = pair
    token = running.control.post("/v1/tokens", json={"role": "scan"}).ok()
    replica = postgres.dump(conninfo)
    running.feedback("spam", mail.newsletter(1), ANN)
    running.feedback("ham", mail.spam("undone"), BOB)
    running.ctl("undo", "--user", BOB)
    running.feedback("spam", mail.ham("private"), "zelda@example.test")
    running.ctl("token", "revoke", token["id"])
    running.ctl("list", "block", "--owner", ANN, "friend.example")
    running.ctl("list", "block", "--owner", BOB, "friend.example")
    running.ctl("user", "set", ANN, "--threshold", "0.6")
    agreed_scores(pair)
    stopped.stop()
    running.ctl("list", "block", "pest.example")

    os.kill(running.pid, signal.SIGSTOP)
    try:
        postgres.replace(conninfo, replica)
        third = make_chaffd({"store.postgres": conninfo})
        third.feedback("spam", mail.ham("later"), CAT)
        third.feedback("spam", mail.ham("secret"), "zelda@example.test")
        third.control.delete("/v1/users/zelda@example.test").ok()
        third.ctl("list", "block", "nuisance.example")
        third.ctl("list", "allow", "--owner", ANN, "friend.example")
        third.ctl("user", "set", ANN, "--threshold", "0.8")
        assert "renumbered=1" in stopped.start().wait_log("event=rejoined")
    finally:
        os.kill(running.pid, signal.SIGCONT)
    running.wait_log("event=rejoined")

    nodes = [*pair, third]
    agreed_scores(nodes)
    for node in nodes:
        assert [reports(node, user) for user in USERS] == [["spam"], ["ham"], ["spam"]]
        assert node.check(mail.newsletter(1), ANN)["verdict"] == "spam"
        assert node.check(mail.ham("later"), CAT)["verdict"] == "spam"
        assert node.control.get(f"/v1/users/{BOB}").json.get("ham", 0) == 0
        assert node.client(token["token"]).get("/v1/me").status == 401
        for domain in ("pest.example", "nuisance.example"):
            assert node.check(mail.ham(sender=f"a@{domain}"))["rule"] == "block"
        assert [node.check(mail.ham(sender="a@friend.example"), user)["rule"] == "block"
                for user in (ANN, BOB)] == [False, True]
        assert node.control.get(f"/v1/users/{ANN}").ok()["threshold"] == 0.8
        wait_for(lambda: not on_disk(node, "zelda"), "the erasure")
        assert not node.events("damaged_entry")


def test_nodes_outlive_their_database_and_fill_a_new_one(postgres, conninfo, pair):
    agreed_scores(pair)
    pair[0].stop()
    pair[1].feedback("spam", mail.newsletter(1), ANN)
    scan, before = pair[1].check(mail.ham("lost"), BOB)["id"], scores(pair[1])
    pair[1].stop()
    postgres.replace(conninfo, "")
    assert scores(pair[1].start()) == before
    pair[1].wait_log("chaffctl migrate")

    pair[0].ctl("migrate", "postgres", "--postgres", conninfo)
    pair[1].wait_log("event=rejoined")
    pair[0].start()
    assert agreed_scores(pair) == before
    wait_for_scans(pair, [scan])


@pytest.mark.parametrize("cut_off", [False, True], ids=["connected", "cut off"])
def test_a_cloned_state_folder_is_a_node_of_its_own(make_chaffd, conninfo, cut_off):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        link = {"store.postgres": f"{conninfo} port={closed.getsockname()[1]}" if cut_off
                else conninfo}
        (original,) = start_nodes(make_chaffd, conninfo, 1)
        ids = [original.check(mail.ham("before"), ANN)["id"]]
        original.stop()
        clone = make_chaffd({"store.node": "mx1"}, start=False)
        shutil.copytree(original.state, clone.state, ignore=shutil.ignore_patterns("*.sock"))
        nodes = [node.restart(link) for node in (original, clone)]
        ids += [node.check(mail.ham(seed), ANN)["id"] for seed in range(20) for node in nodes]
    for node in nodes if cut_off else ():
        node.restart({"store.postgres": conninfo})

    clone.feedback("spam", mail.spam())
    for node in nodes:
        wait_for(lambda: scan_ids(node) == sorted(ids), "every scan, once")
    wait_for(lambda: [node["name"] for node in clone.stats()["nodes"]] == ["mx0", "mx1"], "both")
    assert clone.restart().stats()["scanned"] == len(ids)


def test_a_silent_first_host_is_passed_over(make_chaffd, postgres, conninfo):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        node = make_chaffd({"store.postgres": f"{conninfo} host=127.0.0.1,127.0.0.1"
                                              f" port={silent.getsockname()[1]},{postgres.port}"})
        assert node.feedback("spam", mail.spam())["outcome"] == "learned"
        assert node.control.get("/v1/history").status == 200
        silent.accept()[0].close()  # the writer tried it, and the readers knew better
        assert not select.select([silent], [], [], 0)[0]


@pytest.mark.parametrize("as_in_manual", [False, True])
def test_the_link_is_encrypted_when_root_starts_chaffd(make_chaffd, postgres, conninfo, folder,
                                                       as_in_manual):
    need_root("to drop privileges")
    (folder / "root").mkdir(0o700)
    with postgres.offering_tls("db.example.org") as certificate:
        link = conninfo
        if as_in_manual:
            example = manual.settings(manual.snippet("postgres.md", "[store]"))["store.postgres"]
            link = example.replace("/etc/chaffd/postgres-ca.crt", str(certificate))
            link += conninfo.replace("host=", " hostaddr=")
        node = make_chaffd({"store.postgres": link, "server.user": "nobody"},
                           env={"HOME": str(folder / "root")})
        node.feedback("spam", mail.spam())
        assert set(postgres.sql(conninfo, "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity"
                                " USING (pid) WHERE application_name = 'chaffd'").split()) == {"t"}
