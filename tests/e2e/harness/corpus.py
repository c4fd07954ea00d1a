"""The public corpora, which are not part of this repository."""
import os
from pathlib import Path

import pytest

from .system import ROOT

CORPORA = Path(os.environ.get("CHAFFD_CORPORA", ROOT / ".corpora")).resolve()


def folder(name):
    """A corpus's folder. Skips the test without it."""
    path = CORPORA / name
    if not path.is_dir():
        pytest.skip(f"needs the {name} corpus in {CORPORA} (or $CHAFFD_CORPORA)")
    return path


def index(name):
    """Its (label, path) pairs, in order."""
    base = folder(name)
    rows = (line.split(None, 1) for line in (base / "index").read_text().splitlines())
    return [(label, base / path) for label, path in rows]
