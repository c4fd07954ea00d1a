"""kept.py BEFORE AFTER: fails unless the second JSON file says all that the first does.

Objects may gain members, and lists may gain items.
"""
import json
import sys
from pathlib import Path


def is_kept(old, new):
    if isinstance(old, dict):
        return isinstance(new, dict) and all(is_kept(old[name], new.get(name)) for name in old)
    if isinstance(old, list):
        return isinstance(new, list) and all(any(is_kept(a, b) for b in new) for a in old)
    return old == new


before, after = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
if not before:
    sys.exit(f"{sys.argv[1]} is empty, so it shows nothing")
parts = [[item] for item in before] if isinstance(before, list) else \
    [{name: value} for name, value in before.items()]
for part in parts:
    if not is_kept(part, after):
        sys.exit(f"{sys.argv[2]} lacks {json.dumps(part)}")
