"""Writes the HTML standard's named character references, sorted, as rows of a C table."""
import html.entities
import sys


def main() -> None:
    with open(sys.argv[1], "w", encoding="ascii") as out:
        for name, text in sorted(html.entities.html5.items()):
            escaped = "".join(f"\\x{byte:02x}" for byte in text.encode())
            out.write(f'{{ "{name}", "{escaped}" }},\n')


if __name__ == "__main__":
    main()
