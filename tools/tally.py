"""Adds up test reports: meson's testlog.json, with Check's counts in it, and pytest's XML."""
import json
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def count_unit(path: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for line in path.read_text().splitlines():
        program = json.loads(line)
        summary = re.search(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", program["stdout"])
        if program["result"] == "SKIP":
            counts["skipped"] += 1
            continue
        broken = program["result"] != "OK"
        checks, failures, errors = map(int, summary.groups()) if summary else (not broken, 0, 0)
        counts["passed"] += checks - failures - errors
        # A program can also fail as a whole: by a crash, a timeout or a leak.
        counts["failed"] += max(failures + errors, broken)
    return counts


def count_end_to_end(path: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for case in ElementTree.parse(path).iter("testcase"):
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            counts["failed"] += 1
        else:
            counts["skipped" if "skipped" in tags else "passed"] += 1
    return counts


def main() -> int:
    counts: Counter[str] = Counter()
    for path in map(Path, sys.argv[1:]):
        if not path.exists():
            print(f"{path} was not written")
            counts["failed"] += 1
        else:
            counts += count_unit(path) if path.suffix == ".json" else count_end_to_end(path)
    if counts["skipped"]:
        print(f"{counts['skipped']} skipped, for the reasons above")
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return int(counts["failed"] > 0 or counts["passed"] == 0)


if __name__ == "__main__":
    sys.exit(main())
