"""Accuracy on the public corpora must not regress. The runs are deterministic, and each bound is
a little above what its run gives: further where chance decides which feedback is given."""
import json
from statistics import geometric_mean

import pytest

from harness import corpus
from harness.chaffd import chaffctl

pytestmark = pytest.mark.corpus

# (1-ROCA)%, and the best peer's percentage of spam missed at 0.1% false positives.
FULL_FEEDBACK = {
    "spamassassin": (0.045, 10.1),
    "enron1": (0.091, 42.6),
    "enron2": (0.025, 17.1),
    "enron3": (0.014, 14.7),
}


def evaluate(index, *options):
    return json.loads(chaffctl("--json", "eval", index, *options, timeout=300).stdout)


def error_on(name, *options):
    return evaluate(corpus.folder(name) / "index", *options)["roca_error"]["value"]


@pytest.mark.parametrize("name", FULL_FEEDBACK)
def test_full_feedback(name):
    error, missed = FULL_FEEDBACK[name]
    run = evaluate(corpus.folder(name) / "index")
    assert run["roca_error"]["value"] <= error
    assert run["spam_missed_at"]["one_in_1000"]["value"] < missed
    assert run["verdicts"]["calibration_error"] <= 0.02
    assert run["verdicts"]["ham_flagged"]["value"] <= 0.3
    assert run["verdicts"]["spam_missed"]["value"] <= 8


@pytest.mark.parametrize("options, bound", [
    ("--feedback errors", 0.072),
    ("--feedback errors --report-rate 0.1", 0.32),
    ("--noise 0.05", 0.10),
    ("--set learning.max_features=100000", 0.040),
])
def test_poorer_conditions(options, bound):
    errors = [error_on(name, *options.split()) for name in ("spamassassin", "enron2")]
    assert geometric_mean(errors) <= bound


def test_all_spam_and_then_all_ham(tmp_path):
    def held_out_error(taught):
        index = tmp_path / "index"
        index.write_text("".join(f"{label} {path}\n" for label, path in taught + rows[3000:]))
        return evaluate(index, "--hold-out", len(rows) - 3000)["roca_error"]["value"]
    rows = corpus.index("spamassassin")
    assert held_out_error(sorted(rows[:3000], key=lambda row: row[0] == "ham")) \
        <= 1.25 * held_out_error(rows[:3000])
