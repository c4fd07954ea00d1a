"""kept.py BEFORE AFTER [MEMBER...]: fails unless the second JSON file says all that the first does.

Objects may gain members, and lists may gain items. The named members may differ.
"""
import json
import sys
from pathlib import Path


def is_kept(old, new, free):
    if isinstance(old, dict):
        return isinstance(new, dict) and all(name in free or is_kept(value, new.get(name), free)
                                             for name, value in old.items())
    if isinstance(old, list):
        return isinstance(new, list) and all(any(is_kept(item, other, free) for other in new)
                                             for item in old)
    return old == new


before, after = (json.loads(Path(name).read_text()) for name in sys.argv[1:3])
if not before:
    sys.exit(f"{sys.argv[1]} is empty, so it shows nothing")
parts = [[item] for item in before] if isinstance(before, list) else \
    [{name: value} for name, value in before.items()]
for part in parts:
    if not is_kept(part, after, sys.argv[3:]):
        sys.exit(f"{sys.argv[2]} lacks {json.dumps(part)}")
