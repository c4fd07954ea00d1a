"""What the accuracy scripts share: corpus indexes, `chaffctl eval` and Markdown tables."""
import json
import os
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CHAFFD_BUILD", ROOT / "build")).resolve()


@dataclass(frozen=True)
class Message:
    label: str
    path: Path


def read_index(index: Path) -> list[Message]:
    """Reads an index that `chaffctl eval` has accepted."""
    lines = (line.strip() for line in index.read_text("utf-8-sig", "surrogateescape").split("\n"))
    rows = (line.split(None, 1) for line in lines if line and not line.startswith("#"))
    return [Message(label.lower(), index.resolve().parent / path) for label, path in rows]


def evaluate(index: Path, *options: object) -> Any:
    """The figures of `chaffctl eval`. Exits if it fails."""
    chaffctl = BUILD / "chaffctl"
    if not chaffctl.exists():
        sys.exit(f"{chaffctl} is missing: build it, or set CHAFFD_BUILD")
    command = [str(word) for word in (chaffctl, "--json", "eval", index, *options)]
    result = subprocess.run(command, stdout=subprocess.PIPE)
    if result.returncode != 0:
        sys.exit(result.returncode)
    return json.loads(result.stdout)


def print_row(name: str, cells: Iterable[str]) -> None:
    print("|", " | ".join([name, *cells]), "|", flush=True)


def print_heading(indexes: list[Path], *more: str) -> None:
    """Each corpus is named after its folder."""
    print_row("", [*(index.resolve().parent.name for index in indexes), *more])
    print("|---" * (1 + len(indexes) + len(more)) + "|")
