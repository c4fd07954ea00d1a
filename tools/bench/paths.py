"""Where things lie. Import it first: it lets scripts here use tools/accuracy and the harness."""
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORPORA = Path(os.environ.get("CHAFFD_CORPORA", ROOT / ".corpora"))
CORPUS = CORPORA / "spamassassin/index"
RECENT = [CORPORA / "recent/campaigns/index", CORPORA / "recent/spam/index"]

sys.path += [str(ROOT / "tools/accuracy"), str(ROOT / "tests/e2e")]
