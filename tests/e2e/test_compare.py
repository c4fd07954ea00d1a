"""chaff-compare, on made-up mail and against the published Reuters table."""
import json

import pytest

from harness import corpus, mail
from harness.system import BUILD, run

PROGRAM = BUILD / "chaff-compare"
pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="built without chaff-compare")

# Micro-averaged break-even, from Joachims (2002), Learning to Classify Text Using SVMs.
PUBLISHED = {"bayes": 72.3, "rocchio": 79.9, "tree": 79.4, "knn": 82.6, "svm-linear": 87.5,
             "svm-rbf": 86.4}


def compare(*arguments):
    return {row["learner"]: row for row in json.loads(run(PROGRAM, *arguments, "--json").stdout)}


def write_index(folder, name, documents):
    lines = []
    for number, (label, message) in enumerate(documents):
        (folder / f"{name} {number}").write_bytes(message)
        lines.append(f"{label} {name} {number}\n")
    (folder / name).write_text("".join(lines))
    return folder / name


@pytest.fixture
def mailbox(tmp_path):
    def part(name, seeds):
        pairs = ((("spam", mail.spam(seed)), ("HAM", mail.ham(seed))) for seed in seeds)
        return write_index(tmp_path, name, [document for pair in pairs for document in pair])
    return part("train", range(40)), part("test", range(100, 120))


@pytest.mark.parametrize("options, learners", [
    ([], 12),
    (["--features", "all", "--keep", "200", "--by", "chi2", "--weights", "binary"], 12),
    (["--features", "pairs", "--lsa", "5", "--normalise", "yes"], 7),
])
def test_every_learner_parts_easy_spam_from_ham(mailbox, options, learners):
    results = compare(*mailbox, *options)
    assert len(results) == learners
    for row in results.values():
        assert row["topics"] == 1 and row["break_even"] >= 80, row


def test_topics_are_tasks_and_rules_name_words_that_are_not_stopped(tmp_path):
    stories = [("grain,wheat", b"Subject: harvest\n\nwheat barley"), ("grain", b"\nbarley"),
               ("-", b"\nweather")] * 3
    train = write_index(tmp_path, "train", stories + [("only-here", b"\nrare")])
    test = write_index(tmp_path, "test", stories)
    table = run(PROGRAM, train, test, "--learner", "rules").stdout
    assert "2 topics" in table and 'grain if "barley" (6 right, 0 wrong)' in table

    (tmp_path / "stop").write_bytes(b"\xef\xbb\xbfBarley \r\n\r\nHARVEST")
    row = compare(train, test, "--learner", "rules", "--features", "pairs",
                  "--stop-list", tmp_path / "stop")["rules"]
    assert row["rules"] == [f'{name} if "wheat" (3 right, 0 wrong)' for name in ("grain", "wheat")]
    assert (row["precision"], round(row["recall"])) == (100, 67)


@pytest.mark.parametrize("options, status, says", [
    (["--learner", "svm"], 64, "svm-rbf"),
    (["--learner", "bayes", "--lsa", "5"], 64, "cannot use --lsa"),
    (["--keep", "many"], 64, "whole number"),
    (["--by"], 64, "needs a value"),
    (["--stop-list", "/nonexistent"], 66, "/nonexistent"),
])
def test_bad_options_are_named(mailbox, options, status, says):
    result = run(PROGRAM, *mailbox, *options, check=False)
    assert result.returncode == status and says in result.stderr


def test_an_index_of_one_class_is_refused(mailbox, tmp_path):
    train = write_index(tmp_path, "spam-only", [("spam", mail.spam(1))])
    result = run(PROGRAM, train, mailbox[1], check=False)
    assert result.returncode == 65 and "both spam and ham" in result.stderr


@pytest.mark.corpus
def test_reuters_is_within_two_points_of_the_published_table():
    reuters = corpus.folder("reuters")
    results = compare(reuters / "train", reuters / "test", "--learner", ",".join(PUBLISHED))
    for learner, published in PUBLISHED.items():
        assert results[learner]["topics"] == 90
        assert results[learner]["break_even"] >= published - 2, results[learner]
