"""Takes snippets from the manual, so that tests run what readers copy."""
import re

from .system import ROOT


def snippet(page, start):
    """The one fenced block of docs/PAGE that starts with this text."""
    blocks = re.findall(r"^```\w*\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)
    (block,) = [block for block in blocks if block.lstrip().startswith(start)]
    return block


def settings(text):
    """The NAME = VALUE lines of main.cf, or with sections those of chaffd.conf."""
    found, section = {}, ""
    for line in text.splitlines():
        if line.startswith("["):
            section = line.strip("[]") + "."
        elif "=" in line and not line.startswith("#"):
            name, _, value = line.partition("=")
            found[section + name.strip()] = value.strip()
    return found
