#!/usr/bin/python3
"""Runs bench-store on SQLite, then on a private PostgreSQL with 1, 3 and 20 nodes."""
import importlib
import subprocess
import sys

importlib.import_module("paths")
system = importlib.import_module("harness.system")
postgres = importlib.import_module("harness.postgres")


def bench(*arguments: str) -> None:
    with system.open_folder() as folder:
        subprocess.run([system.built("bench-store"), folder / "nodes", *arguments], check=True)


def main() -> None:
    print("SQLite", flush=True)
    bench()
    with system.open_folder() as folder:
        server = postgres.Postgres(folder, durable=True).start()
        try:
            for nodes in sys.argv[1:] or ("1", "3", "20"):
                print("PostgreSQL", flush=True)
                bench(server.database(), nodes)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
