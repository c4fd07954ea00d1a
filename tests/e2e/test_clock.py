"""A system clock that is wrong for a while does no harm. Only the daemon sees the wrong time."""
import time
from datetime import datetime

import pytest

from harness import mail, milter
from harness.faults import Preload
from harness.system import wait_for

ANN, YEAR = "ann@example.test", 365 * 86400


@pytest.fixture
def preload(folder):
    return Preload(folder)


def history(daemon):
    return daemon.admin.get("/v1/history", limit=500).ok()["items"]


def silence(daemon):
    return daemon.admin.get("/v1/feedback", source="silence").ok()["items"]


def learn_from_silence(daemon, seed):
    """From a reply, which teaches even an untrained site."""
    count, sent_id = len(silence(daemon)), f"<{seed}@example.test>"
    daemon.admin.post("/v1/sent", mail.ham(headers={"Message-ID": sent_id}), user=ANN).ok()
    milter.scan(daemon.milter, mail.ham(seed, headers={"In-Reply-To": sent_id}), to=ANN)
    wait_for(lambda: len(silence(daemon)) > count, "learning from silence")


def let_the_jobs_run(daemon):
    """They look at the clock each second. Gives the time of a scan after that."""
    def scan_time():
        scan = daemon.admin.get(f"/v1/history/{daemon.check(mail.ham())['id']}").ok()["scan"]
        return datetime.fromisoformat(scan["time"]).timestamp()

    start = scan_time()
    return wait_for(lambda: (now := scan_time()) >= start + 2 and now)


@pytest.mark.parametrize("step, restart", [(YEAR, False), (-YEAR, False), (YEAR, True)])
def test_a_clock_that_is_wrong_for_seconds_deletes_and_stops_nothing(make_chaffd, preload, step,
                                                                     restart):
    daemon = make_chaffd({"silence.grace": "1s", "users.daily_reports": 1}, env=preload.env)
    token = daemon.admin.post("/v1/tokens", json={"role": "user", "user": ANN, "ttl": "1h"}).ok()
    ann = daemon.client(token["token"])
    if (left := -time.time() % 86400) < 60:
        time.sleep(left + 1)  # the limit is for a day in UTC
    ann.post("/v1/feedback/spam", mail.spam()).ok()
    learn_from_silence(daemon, "before")
    [scan], [learned] = history(daemon), silence(daemon)

    preload.shift_clock(step)
    if restart:
        daemon.restart()
    daemon.wait_log("event=downtime" if restart else "event=clock_stepped")
    dated = let_the_jobs_run(daemon)
    if not restart:
        assert abs(dated - time.time()) < 3600
        assert ann.post("/v1/feedback/spam", mail.spam(1)).status == 413

    preload.shift_clock(0)
    daemon.wait_log("event=clock_settled")
    assert history(daemon)[-1]["id"] == scan["id"] and learned in silence(daemon)
    assert ann.post("/v1/feedback/spam", mail.spam(2)).status == 413
    learn_from_silence(daemon, "after")


@pytest.mark.parametrize("restart", [False, True])
def test_a_step_that_lasts_is_believed(make_chaffd, preload, restart):
    daemon = make_chaffd({"history.keep": "100s"}, env=preload.env)
    daemon.check(mail.ham())
    assert len(history(daemon)) == 1
    preload.shift_clock(150)
    if restart:
        daemon.restart()
    wait_for(lambda: history(daemon) == [], "the scan to expire")
    daemon.wait_log("event=clock_settled")


def test_what_was_dated_in_the_future_still_ends_in_time(make_chaffd, preload):
    preload.shift_clock(YEAR)
    daemon = make_chaffd(env=preload.env)
    daemon.check(mail.ham())
    link = daemon.admin.post("/v1/tokens", json={"role": "user", "user": ANN, "ttl": "1h"}).ok()
    lasting = daemon.token(user=ANN)
    preload.restart_on_day(daemon, 0)
    assert [daemon.client(token).get("/v1/me").status for token in (link["token"], lasting)] == [
        401, 200]
    assert len(history(daemon)) == 1
    daemon.reload({"history.keep": "1s"})
    wait_for(lambda: history(daemon) == [], "the scan to expire")


def test_a_clock_that_is_days_behind_spares_a_token_of_a_year(make_chaffd, preload):
    daemon = make_chaffd(env=preload.env)
    tokens = [daemon.admin.post("/v1/tokens", json={"role": "user", "user": ANN, "ttl": ttl}).ok()
              for ttl in ("1y", "2d")]
    preload.restart_on_day(daemon, -3)
    assert [daemon.client(token["token"]).get("/v1/me").status for token in tokens] == [200, 401]
