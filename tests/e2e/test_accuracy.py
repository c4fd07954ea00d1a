"""Accuracy on the public corpora must not regress. The runs are deterministic, and each bound is
a little above what its run gives: further where chance decides which feedback is given."""
import json
from statistics import geometric_mean, mean

import pytest

from harness import corpus
from harness.chaffd import chaffctl
from harness.system import ROOT, run

pytestmark = pytest.mark.corpus

# (1-ROCA)%, and the best peer's percentage of spam missed at 0.1% false positives.
FULL_FEEDBACK = {
    "spamassassin": (0.045, 10.1),
    "enron1": (0.091, 42.6),
    "enron2": (0.036, 17.1),
    "enron3": (0.016, 14.7),
}


def evaluate(index, *options):
    return json.loads(chaffctl("--json", "eval", index, *options, timeout=300).stdout)


def error_on(name, *options):
    return evaluate(corpus.folder(name) / "index", *options)["roca_error"]["value"]


@pytest.mark.parametrize("name", FULL_FEEDBACK)
def test_full_feedback(name):
    error, missed = FULL_FEEDBACK[name]
    result = evaluate(corpus.folder(name) / "index")
    assert result["roca_error"]["value"] <= error
    assert result["spam_missed_at"]["one_in_1000"]["value"] < missed
    assert result["verdicts"]["calibration_error"] <= 0.02
    assert result["verdicts"]["ham_flagged"]["value"] <= 0.3
    assert result["verdicts"]["spam_missed"]["value"] <= 9.5


@pytest.mark.parametrize("options, bound", [
    ("--feedback errors", 0.085),
    ("--feedback errors --noise 0.01", 0.25),
    ("--feedback errors --report-rate 0.1", 0.32),
    ("--noise 0.05", 0.125),
    ("--set learning.max_features=100000", 0.040),
])
def test_poorer_conditions(options, bound):
    errors = [error_on(name, *options.split()) for name in ("spamassassin", "enron2")]
    assert geometric_mean(errors) <= bound


def held_out(tmp_path, taught, tested):
    index = tmp_path / "index"
    index.write_text("".join(f"{label} {path}\n" for label, path in taught + tested))
    return evaluate(index, "--hold-out", len(tested))


def test_all_spam_and_then_all_ham(tmp_path):
    def held_out_error(taught):
        return held_out(tmp_path, taught, rows[3000:])["roca_error"]["value"]
    rows = corpus.index("spamassassin")
    assert held_out_error(sorted(rows[:3000], key=lambda row: row[0] == "ham")) \
        <= 1.25 * held_out_error(rows[:3000])


def test_forty_of_each_class_junk_little_ham(tmp_path):
    rows, junked = corpus.index("spamassassin"), []
    for start in range(0, 2400, 400):
        first = {row for kind in ("spam", "ham")
                 for row in [row for row in rows[start:] if row[0] == kind][:40]}
        result = held_out(tmp_path, [row for row in rows if row in first], rows[3000:])["verdicts"]
        assert result["spam_missed"]["value"] <= 65
        junked.append(result["ham_flagged"]["value"])
    assert mean(junked) <= 0.3 and max(junked) <= 1


@pytest.mark.parametrize("options, caught", [
    ("--seed 1", 50), ("--seed 2", 50), ("--seed 3", 50),
    ("--upstream 0.9 --set policy.shadow=yes", 92),
])
def test_a_new_site_in_messages_801_to_1200(options, caught):
    verdicts = evaluate(corpus.folder("spamassassin") / "index", "--feedback", "new-site",
                        "--grace", 864, "--first", 1200, "--warm-up", 800,
                        *options.split())["verdicts"]
    assert verdicts["spam_missed"]["value"] <= 100 - caught
    assert verdicts["ham_flagged"]["value"] <= 1


def hard(measure):
    """The percentages called spam, for each set of mail and each run."""
    for name in ("recent/receipts", "enron2"):
        corpus.folder(name)
    return json.loads(run(ROOT / "tools/accuracy/hard", corpus.folder("spamassassin").parent,
                          "--measure", measure, "--json", timeout=500).stdout)["chaffd"]


def test_unfamiliar_wanted_mail_arrives_in_any_order():
    shares = hard("unfamiliar")
    assert all(max(runs) - min(runs) <= 5 for runs in shares.values())
    assert min(shares.pop("Spam")) >= 93
    assert len(shares) == 3 and all(max(runs) <= 5 for runs in shares.values())


def test_padding_rescues_little_spam_and_quoting_junks_little_ham():
    shares = {name: runs[0] for name, runs in hard("padded").items()}
    assert shares.pop("Replies that quote it") <= 2 and shares.pop("Digests with it") <= 5
    assert shares["Bare spam"] >= 90 and min(shares.values()) >= shares["Bare spam"] - 8


def test_crafted_reports_cost_others_little():
    shares = hard("crafted")
    assert shares["After"][0] >= shares["Spam before"][0] - 4
