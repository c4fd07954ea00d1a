"""tools/check_layers.py, on small made-up trees."""
import sys

import pytest

from harness.system import ROOT, run

SOUND = {
    "lib/base/span.h": "#include <string.h>",
    "lib/mail/reader.h": '#include "base/span.h"',
    "lib/mail/reader.c": '#include "mail/reader.h"\n#include "mail/html/page.h"',
    "lib/mail/html/page.h": '#include "mail/mime/part.h"',
    "lib/mail/html/tag.h": "",
    "lib/mail/mime/part.h": '/* Not this:\n#include "mail/reader.h"\n*/',
    "lib/store/ledger.h": "struct store_usage;\nbool ledger_head(int *seq,\n struct store *store);",
    "lib/filter/filter.h": '#include "store/ledger.h"',
    "lib/filter/writer.h": "",
    "lib/filter/scan.c": '#include "filter/writer.h"\nstruct store *s; ledger_head(&seq, s);',
    "daemon/core/loop.h": '#include "filter/filter.h"\nstruct store_usage usage;',
    "tools/hook/post.h": '#include "daemon/core/loop.h"\nstruct store *store;',
    "tests/unit/writer.c": '#include "filter/writer.h"',
}


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    done = run(sys.executable, ROOT / "tools/check_layers.py", folder, check=False)
    assert done.stderr == "" and done.returncode == (done.stdout != "")
    return done.stdout.splitlines()


def test_a_sound_tree_passes_and_an_empty_one_does_not(folder):
    assert check(folder, {}) == ["there are no sources here"]
    assert check(folder, SOUND) == []


@pytest.mark.parametrize("name, text, words", [
    ("lib/base/span.c", '#include "mail/reader.h"', ["lib/mail/reader.h", "higher layer"]),
    ("lib/base/span.c", "#include <mail/reader.h>", ["higher layer"]),
    ("lib/base/span.c", '#include "../mail/reader.h"', ["higher layer"]),
    ("lib/store/cluster/nodes.c", '#include "store/ledger.h"', ["higher layer"]),
    ("lib/report/stats.c", '#include "daemon/core/loop.h"', ["higher layer"]),
    ("daemon/core/loop.c", '#include "tools/hook/post.h"', ["higher layer"]),
    ("lib/novel/idea.c", "", ["lib/novel/idea.c is in no known layer"]),
    ("lib/mail/html/page.c", '#include "mail/reader.h"', ["circle", "page -> lib/mail/reader"]),
    ("lib/mail/mime/walker.c", '#include "mail/html/tag.h"', ["circle", "mime -> lib/mail/html"]),
    ("lib/report/stats.c", '#include "filter/writer.h"', ["private to lib/filter"]),
    ("tools/hook/post.c", '#include "filter/writer.h"', ["private to lib/filter"]),
    ("lib/eval/tune.c", "struct store *store;", ["uses struct store"]),
    ("daemon/core/loop.c", "ledger_head(&seq, borrow());", ["uses ledger_head"]),
])
def test_each_fault_is_named(folder, name, text, words):
    [fault] = check(folder, {**SOUND, name: text})
    assert all(word in fault for word in words)
