"""Where things lie. Import it first: it lets scripts here use tools/accuracy and the harness."""
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("CHAFFD_CORPORA", ROOT / ".corpora")) / "spamassassin/index"

sys.path += [str(ROOT / "tools/accuracy"), str(ROOT / "tests/e2e")]
