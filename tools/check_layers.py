"""Checks that the C sources keep to the layers. Usage: check_layers.py [TOP-OF-THE-TREE]"""
import graphlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

# Lowest first. A file belongs to the innermost of these, and may include it and those before it.
LAYERS = [Path(name) for name in """
    lib/base lib/config lib/mail lib/mailbox lib/tokenize lib/store/sql lib/store/cluster lib/store
    lib/model lib/accounts lib/learn lib/policy lib/filter lib/eval lib/report
    daemon/core daemon/dovecot daemon/imap daemon/web daemon/http daemon/rspamd daemon/milter
    daemon/spamd daemon tools
    """.split()]
FILTER = Path("lib/filter")
FILTER_HEADERS = [FILTER / name for name in ("filter.h", "users.h", "query.h", "revise.h",
                                             "sweep.h", "outgoing.h")]
WITHOUT_STORE = [Path("lib/eval"), Path("lib/report"), Path("daemon")]

Sources = dict[Path, str]
Edge = tuple[Path, Path]


def read_sources(top: Path) -> Sources:
    """The text of each file, without its comments."""
    token = re.compile(r"""/\*.*?\*/|//[^\n]*|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')""", re.S)
    return {path.relative_to(top): token.sub(r"\1", path.read_text())
            for folder in ("lib", "daemon", "tools")
            for path in sorted((top / folder).rglob("*.[ch]"))}


def includes(sources: Sources) -> Iterator[Edge]:
    """Those of our own headers, searched for as the compiler does."""
    for path, text in sources.items():
        for mark, name in re.findall(r'^\s*#\s*include\s*(["<])(.+?)[">]', text, re.M):
            folders = [path.parent] * (mark == '"') + [Path(), Path("lib")]
            places = (Path(os.path.normpath(folder / name)) for folder in folders)
            if header := next((place for place in places if place in sources), None):
                yield path, header


def layer(path: Path) -> int:
    """Its place in LAYERS, or -1."""
    return next((LAYERS.index(folder) for folder in path.parents if folder in LAYERS), -1)


def siblings(source: Path, header: Path) -> Edge:
    """The two subfolders of one folder between which an include runs; or one folder twice."""
    for ours, theirs in zip(reversed(source.parents), reversed(header.parents)):
        if ours != theirs:
            break
    return ours, theirs


def circles(edges: Iterable[Edge]) -> Iterator[str]:
    graph: dict[Path, list[Path]] = {}
    for user, used in sorted(set(edges)):
        if user != used:
            graph.setdefault(used, []).append(user)
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1]
            yield "a circle: " + " -> ".join(map(str, circle))
            graph[circle[1]].remove(circle[0])


def uses_of_store(sources: Sources) -> Iterator[str]:
    headers = "".join(text for path, text in sources.items() if path.suffix == ".h")
    functions = set(re.findall(r"(\w+)\([^;{}()]*\bstruct store\b", headers))
    for path, text in sources.items():
        if any(map(path.is_relative_to, WITHOUT_STORE)):
            used = functions & set(re.findall(r"(\w+)\(", text))
            for name in sorted(used | set(re.findall(r"\bstruct store\b", text))):
                yield f"{path} uses {name}, but must reach the store through lib/filter"


def faults(sources: Sources) -> Iterator[str]:
    yield from (f"{path} is in no known layer" for path in sources if layer(path) < 0)
    edges = list(includes(sources))
    for source, header in edges:
        if layer(header) > layer(source):
            yield f"{source} includes {header}, from a higher layer"
        elif FILTER in header.parents and FILTER not in source.parents \
                and header not in FILTER_HEADERS:
            yield f"{source} includes {header}, which is private to {FILTER}"
    # A circle through several layers has an upward include in it, which is reported already.
    edges = [(source, header) for source, header in edges if layer(source) == layer(header)]
    yield from circles((source.with_suffix(""), header.with_suffix("")) for source, header in edges)
    yield from circles(siblings(*edge) for edge in edges)
    yield from uses_of_store(sources)


def main() -> int:
    sources = read_sources(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
    found = list(faults(sources)) if sources else ["there are no sources here"]
    for fault in found:
        print(fault)
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
