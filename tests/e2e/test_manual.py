"""The manual's links lead somewhere, and the README leads to every page."""
import re

from harness.system import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """The file and the anchor of each link that is not to the web."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = target.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings} | \
        set(re.findall(r'<a id="([^"]+)">', prose(page)))


def test_every_link_leads_somewhere():
    assert [(page.name, path.name, anchor) for page in PAGES for path, anchor in links(page)
            if not path.exists() or anchor and anchor not in anchors(path)] == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - {path for path, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}
