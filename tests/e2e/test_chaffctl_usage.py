"""chaffctl's command line: help, mistakes, completion, and that the manual matches it."""
import re
import shlex

import pytest

from harness import mail
from harness.chaffd import chaffctl
from harness.system import ROOT, built, free_port, run


@pytest.fixture(autouse=True)
def no_daemon(tmp_path, monkeypatch):
    monkeypatch.setenv("CHAFFD_STATE", str(tmp_path))


@pytest.fixture(scope="module")
def helps():
    listing = chaffctl("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [line[2:17].strip() for line in listing.splitlines()]
    assert {"import", "token add", "tokens"} <= set(names)
    return {name: chaffctl(*name.split(), "--help").stdout for name in names}


def options_in(text):
    return set(re.findall(r"^  (--[a-z-]+)", text, re.M))


def is_understood(words):
    """With --help the words are parsed, but the command does not run."""
    return chaffctl("--help", *words, check=False).returncode == 0


def test_each_command_has_an_example_of_itself(helps):
    for name, text in helps.items():
        example = text.split("Example:\n")[1].strip()
        assert re.match(f"chaffctl (--json )?{name}", example)
        assert is_understood(shlex.split(example)[1:]), example


def test_the_manual_page_has_every_command_and_option(helps):
    page = (ROOT / "docs/man/chaffctl.1.scd").read_text()
    section = r"^## ([a-z]+(?: [a-z]+\b(?!\|))?)(.*?)(?=^#)"
    sections = dict(re.findall(section, page, re.M | re.S))
    assert set(sections) == set(helps)
    common = options_in(chaffctl("--help").stdout)
    assert common <= set(re.findall(r"\*(--[a-z-]+)\*", page))
    for name, text in helps.items():
        documented = set(re.findall(r"^\*(--[a-z-]+)\*", sections[name], re.M))
        assert documented - common == options_in(text) - common, name


def test_every_command_in_the_docs_exists():
    lines = set()
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        if page.exists():
            text = page.read_text().replace("\\\n", " ")
            lines |= set(re.findall(r"(?:^|`|sudo |\| )chaffctl ([^`|>#\n;&)]+)", text, re.M))
    lines = {line for line in lines if not re.search(r"[\[{]|COMMAND", line)}
    assert len(lines) > 20
    for line in lines:
        assert is_understood(shlex.split(line)), line


@pytest.mark.parametrize("line, complaint", [
    ("improt", 'did you mean "import"?'),
    ("Stats", 'did you mean "stats"?'),
    ("token revok 3", 'did you mean "revoke"?'),
    ("import --dryrun x", 'did you mean "--dry-run"?'),
    ("frobnicate", 'unknown command "frobnicate"\n'),
    ("", "Commands:"),
    ("user", "user erase"),
    ("check", "check needs FILE"),
    ("check a b", '"b" is one argument too many'),
    ("learn spma a", 'expected spam|ham|forget, not "spma"'),
    ("learn spam", "learn needs FILE"),
    ("check --user", "--user needs a value"),
    ("undo --user '' --since 3d", "--user has an empty value"),
    ("undo --user a --user b", "given twice"),
    ("undo", "say what to undo"),
    ("undo --since yesterday", "--since"),
    ("undo --until 0000-01-01", "--until"),
    ("undo --since 1d --until 3d", "--until must be later"),
    ("undo --batch -1", "whole number from 1"),
    ("top --by tfidf", "chi2|gain|mi"),
    ("import", "name a mail root"),
    ("import --spam - --ham -", "only once"),
    ("token add", "--user, or --role"),
    ("token add --role admin --user ann", "--user, or --role"),
    ("user set ann --threshold 5", "probability"),
    ("stats --json=yes", "takes no value"),
    ("stats --token-file t", "go together"),
])
def test_a_mistake_is_named_before_the_daemon_is_asked(line, complaint):
    done = chaffctl(*shlex.split(line), check=False)
    assert (done.returncode, done.stdout) == (64, "")
    assert complaint in done.stderr


def test_a_stopped_daemon_is_told_from_a_missing_file(tmp_path):
    down = chaffctl("check", "-", input=mail.ham(), check=False)
    assert down.returncode == 69
    assert "systemctl start chaffd" in down.stderr and str(tmp_path) in down.stderr
    missing = chaffctl("check", tmp_path / "none.eml", check=False)
    assert missing.returncode == 66 and "none.eml: No such file" in missing.stderr

    (tmp_path / "token").write_text("secret")
    far = chaffctl("--url", f"http://127.0.0.1:{free_port()}", "--token-file", tmp_path / "token",
                   "stats", check=False)
    assert far.returncode == 69 and "not running" in far.stderr


@pytest.mark.parametrize("line, offers", [
    ("imp", {"import"}),
    ("--json us", {"user"}),
    ("token ''", {"add", "list", "revoke"}),
    ("learn ''", {"spam", "ham", "forget"}),
    ("learn spam ''", set()),
    ("undo --d", {"--dry-run"}),
    ("top --by ''", {"chi2", "gain", "mi"}),
])
def test_bash_completes(line, offers):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _chaffctl "$1"; ' \
             'echo "${COMPREPLY[@]}"'
    done = run("bash", "-c", script, ROOT / "tools/chaffctl/chaffctl.bash", built("chaffctl"),
               *shlex.split(line))
    assert set(done.stdout.split()) == offers
