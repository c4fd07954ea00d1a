"""Makes a Sieve script from its template, since Sieve has neither loops nor functions.

Usage: generate.py TEMPLATE OUTPUT, with lib/mailbox in PYTHONPATH.
"""
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

import folder_names


def string_list(items: Iterable[str]) -> str:
    return "[" + ", ".join(f'"{item}"' for item in items) + "]"


def spellings(*roles: str) -> list[str]:
    """Also with accents as letters of their own, as Apple's clients may write them."""
    return sorted({unicodedata.normalize(form, name).encode().lower().decode() for role in roles
                   for name in folder_names.spellings(role) for form in ("NFC", "NFD")})


def hook_options() -> str:
    return ",\n   ".join(
        '"--%s=${env.vnd.dovecot.config.chaffd_%s}"' % (name, name.replace("-", "_"))
        for name in ("socket", "spool", "url", "token-file", "ca-file"))


def find_junk_folder() -> str:
    """Here letter case counts, as it does for Dovecot."""
    names = dict.fromkeys(spelling for name in folder_names.read()["junk"]
                          for spelling in (name, name.lower(), name.upper()))
    return "\n".join('elsif mailboxexists "${prefix}%s" { set "junk" "${prefix}%s"; }'
                     % (name, name) for name in names)


PARTS: dict[str, Callable[[], str]] = {
    "hook_options": hook_options,
    "find_junk_folder": find_junk_folder,
    "find_role": lambda: expand(Path(__file__).with_name("find_role.sieve.in")),
    "ignored_levels": lambda: string_list(f"|{n}|" for n in spellings("trash", "sent", "drafts")),
    "junk_patterns": lambda: string_list(f"*|{name}|*" for name in spellings("junk")),
    "archive_levels": lambda: string_list(f"|{name}|" for name in spellings("archive")),
    "inbox_names": lambda: string_list(spellings("inbox")),
}


def expand(template: Path) -> str:
    return re.sub(r"@(\w+)@", lambda name: PARTS[name[1]](), template.read_text(encoding="utf-8"))


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(expand(Path(sys.argv[1])), encoding="utf-8")
