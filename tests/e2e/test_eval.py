"""chaffctl eval, tune and tokens, and the accuracy scripts, on made-up mail."""
import json
import os
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import mail
from harness.chaffd import chaffctl
from harness.system import ROOT, built, need_program, run, wait_for

COUNT = 400


def write_index(path, rows):
    path.write_text("".join(f"{label} {name}\n" for label, name in rows))
    return path


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Its index. One message in twenty reads like the other class, so that there are errors."""
    base = tmp_path_factory.mktemp("corpus")
    rows = []
    for number in range(COUNT):
        spam = number % 3 == 0
        make = mail.spam if spam != (number % 20 == 7) else mail.ham
        (base / f"{number}.eml").write_bytes(make(number))
        rows.append(("spam" if spam else "ham", base / f"{number}.eml"))
    return write_index(base / "index", rows)


def rows_of(index):
    return [line.split() for line in index.read_text().splitlines()]


def evaluate(*arguments, **options):
    return json.loads(chaffctl("--json", "eval", *arguments, **options).stdout)


def scores_of(index, folder, *options):
    evaluate(index, "--scores", folder / "scores", *options)
    return [(label, float(score)) for label, score in rows_of(folder / "scores")]


def test_the_figure_follows_from_the_scores(corpus, tmp_path):
    rows = scores_of(corpus, tmp_path)
    assert [label for label, _ in rows] == [label for label, _ in rows_of(corpus)]
    assert rows[0][1] == 0, "judged before it was learned"
    spam, ham = ([score for label, score in rows if label == kind] for kind in ("spam", "ham"))
    wrong = sum((h > s) + (h == s) / 2 for h in ham for s in spam)
    error = evaluate(corpus)["roca_error"]
    assert error["value"] == pytest.approx(100 * wrong / len(spam) / len(ham))
    assert 0 < error["low"] < error["value"] < error["high"] < 25
    assert f"{error['value']:.4f}" in chaffctl("eval", corpus).stdout


def test_scores_are_the_daemons(corpus, tmp_path, chaffd):
    rows = rows_of(corpus)[:15]
    simulated = scores_of(write_index(tmp_path / "index", rows), tmp_path, "--hold-out", 5)
    for label, path in rows[:10]:
        chaffd.ctl("import", f"--{label}", path)
    real = [(label, chaffd.check(Path(path).read_bytes())["score"]) for label, path in rows[10:]]
    assert real == [(label, pytest.approx(score)) for label, score in simulated]


def test_a_seed_fixes_every_choice(corpus, tmp_path):
    options = ["--feedback", "errors", "--report-rate", 0.5, "--noise", 0.05, "--grace", 30]
    first, again, other = (scores_of(corpus, tmp_path, *options, "--seed", n) for n in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("options, least, most", [
    ([], COUNT, COUNT),
    (["--delay", 50], COUNT - 50, COUNT - 50),
    (["--report-rate", 0.5], 160, 240),
    (["--hold-out", 100], COUNT - 100, COUNT - 100),
    (["--feedback", "errors"], 205, 260),
    (["--feedback", "errors", "--report-rate", 0], 200, 200),
    (["--feedback", "errors", "--delay", 200], 200, 200),
])
def test_habits_decide_how_much_is_taught(corpus, options, least, most):
    assert least <= evaluate(corpus, *options)["taught"] <= most


def test_silence_teaches_only_after_its_grace_and_a_report(corpus):
    def silence(*options):
        return evaluate(corpus, "--feedback", "errors", *options)["silence"]
    assert silence("--grace", 30) > 0
    assert silence("--grace", 0) == silence("--grace", COUNT) == 0
    assert silence("--grace", 30, "--report-rate", 0) == 0


def test_noise_flips_what_is_taught_but_not_what_is_measured(corpus):
    assert evaluate(corpus, "--noise", 1)["roca_error"]["value"] > 75


def test_settings_apply(corpus):
    assert evaluate(corpus)["features"] > 1000
    assert evaluate(corpus, "--set", "learning.max_features=1000")["features"] <= 1000


def test_it_draws_two_curves(corpus, tmp_path):
    evaluate(corpus, "--svg", tmp_path / "curves.svg")
    lines = ElementTree.parse(tmp_path / "curves.svg").findall(".//{*}polyline")
    assert [len(set(line.get("points").split())) > 20 for line in lines] == [True, True]


def test_odd_files_are_judged(tmp_path):
    for name, content in (("empty", b""), ("binary", bytes(range(256))), ("a b", mail.spam())):
        (tmp_path / name).write_bytes(content)
    (tmp_path / "index").write_bytes(b"\xef\xbb\xbfHAM empty\r\n\r\nham binary\r\nSpam a b")
    assert evaluate(tmp_path / "index")["messages"] == 3


@pytest.mark.parametrize("index, options, complaint", [
    ("", [], "0 spam and 0 ham"),
    ("spam m\n", [], "1 spam and 0 ham"),
    ("spam m\njunk m\n", [], "index:2"),
    ("spam m\nham gone\n", [], "gone"),
    ("spam m\nham m\n", ["--noise", 2], "--noise"),
    ("spam m\nham m\n", ["--hold-out", 3], "--hold-out"),
    ("spam m\nham m\n", ["--set", "policy.spma=1"], "policy.spma"),
    ("spam m\nham m\n", ["--scores", "no/such/folder"], "cannot write no/such/folder"),
])
def test_bad_input_is_named_and_leaves_nothing_behind(tmp_path, index, options, complaint):
    (tmp_path / "m").write_bytes(mail.spam())
    (tmp_path / "index").write_text(index)
    result = chaffctl("eval", "index", *options, check=False, cwd=tmp_path,
                      env={**os.environ, "TMPDIR": str(tmp_path)})
    assert result.returncode > 0 and complaint in result.stderr
    assert sorted(os.listdir(tmp_path)) == ["index", "m"]


def test_an_interrupted_run_removes_its_folder(corpus, tmp_path):
    index = write_index(tmp_path / "index", rows_of(corpus) * 200)
    with subprocess.Popen([built("chaffctl"), "eval", index],
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        wait_for(lambda: len(os.listdir(tmp_path)) > 1, "its folder")
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert os.listdir(tmp_path) == ["index"]


def test_tune_derives_a_threshold_that_chaffd_accepts(corpus, chaffd):
    assert "Too little" in chaffd.ctl("tune").stdout
    chaffd.ctl("import", "--index", corpus)
    assert "Too little" in chaffd.ctl("tune", "--false-positives", "1/1000").stdout
    tuning = json.loads(chaffd.ctl("--json", "tune", "--false-positives", "2%").stdout)
    threshold = tuning["threshold"]
    assert threshold["low"] <= threshold["value"] <= threshold["high"]
    assert 0 < tuning["ham_flagged"]["value"] <= 0.02
    assert f"policy.spam = {threshold['value']} " in chaffd.ctl(
        "tune", "--false-positives", "1/50").stdout
    run(built("chaffd"), "--check-config", "--set", f"policy.spam={threshold['value']}")
    assert "1/1000" in chaffd.ctl("tune", "--false-positives", "few", check=False).stderr


def test_tokens_lists_each_feature_once():
    message = "From: a@example.org\nSubject: Hi\n\nCHEAP pi\u200blls \x1b[31m cheap pills\n"
    lines = chaffctl("tokens", "-", input=message).stdout.splitlines()
    assert {"cheap pills", "subject:hi", "sender:example.org", "trick:obfuscation"} <= set(lines)
    assert len(set(lines)) == len(lines) and "\x1b" not in "".join(lines)
    assert json.loads(chaffctl("--json", "tokens", "-", input=message).stdout) == lines


def test_hidden_words_do_not_rescue_a_pitch(trained):
    def pitch(hidden):
        text = mail.parse(mail.spam("new")).get_payload()
        body = f"<div style='display:none'>{hidden}</div><p>{text}</p>"
        return trained.check(mail.message("Offer", body, sender="stranger@example.net",
                                          headers={"Content-Type": "text/html"}))
    office = " ".join(mail.parse(mail.ham(seed)).get_payload() for seed in range(30))
    assert len(office.split()) > 500
    assert pitch(office)["score"] >= pitch("")["score"] > 0


def test_a_pitch_that_is_taken_for_hidden_still_counts(trained):
    def score(hidden):
        body = f"<p style='display:none'>{hidden}</p>"
        return trained.check(mail.message("", body, headers={"Content-Type": "text/html"}))["score"]
    assert score(mail.parse(mail.spam("new")).get_payload()) > score("") + 0.5


def test_the_scripts_print_their_tables(corpus, tmp_path):
    need_program("bogofilter", "bogofilter-bdb")
    index = write_index(tmp_path / "index", rows_of(corpus)[:40])
    env = {**os.environ, "CHAFFD_BUILD": str(built("chaffctl").parent)}
    table = run(ROOT / "tools/accuracy/compare", "--peer", "bogofilter", index, env=env).stdout
    assert f"| chaffd | {evaluate(index)['roca_error']['value']:.3f} (" in table
    assert float(table.split("| bogofilter | ")[1].split()[0]) < 50
    assert "| All spam, then all ham | " in run(ROOT / "tools/accuracy/habits", "--seeds", 1, index,
                                                env=env).stdout
