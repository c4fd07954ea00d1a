"""Reads folder_names.txt. As a program, writes it as rows of a C table: folder_names.py OUTPUT"""
import sys
from pathlib import Path


def read() -> dict[str, list[str]]:
    """The names of each role."""
    roles: dict[str, list[str]] = {}
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            names = roles.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("#"):
            names += line.split(", ")
    return roles


def spellings(role: str) -> list[str]:
    """A role's names for a comparison that ignores the case of ASCII letters only, as Sieve's does:
    each in the cases that people type, with those letters in lower case."""
    return sorted({spelling.encode().lower().decode() for name in read()[role]
                   for spelling in (name, name.lower(), name.upper(), name.capitalize(),
                                    name.title())})


def main() -> None:
    with open(sys.argv[1], "w", encoding="utf-8") as out:
        for role, names in read().items():
            out.writelines(f'{{ "{name}", FOLDER_{role.upper()} }},\n' for name in names)


if __name__ == "__main__":
    main()
