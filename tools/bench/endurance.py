"""Whether anything grows with the number of scans."""
import time

from rig import CHECK, MEGABYTE, Corpus, pss_megabytes, report, running

SCANS = 200_000
HISTORY_CAP = 200  # MB, which fills early in the run
WAL_CAP = 32  # as docs/storage.md states
OVERSHOOT = 1.1  # a batch of scans can be larger than those that it displaces


def flood(corpus: Corpus) -> None:
    """200,000 scans: memory, and the size of history and the write-ahead log"""
    with running(corpus.folder / "chaffd", f"history.max_size={HISTORY_CAP}M") as daemon:
        daemon.ctl("import", "--index", corpus.training_index)
        scans = daemon.load(corpus.rest_index, CHECK, clients=8, users=100, count=SCANS, vary=True)
        memory, history, wal = [], 0.0, 0.0
        while scans.running():
            time.sleep(1)
            database = daemon.stats()["database"]
            history = max(history, database["history_bytes"] / MEGABYTE)
            wal = max(wal, database["wal_bytes"] / MEGABYTE)
            memory.append(pss_megabytes(daemon.pid))
        rate = SCANS / scans.wait()["seconds"]
        file = (daemon.state / "chaffd.db").stat().st_size / MEGABYTE
        dropped = daemon.metric("chaffd_history_dropped_total")
    early, late = max(memory[:len(memory) // 5]), max(memory[-(len(memory) // 5):])
    report(f"{SCANS:,} scans", f"{rate:,.0f} a second; {dropped:,.0f} left out of history")
    report("Memory (PSS) in their first and last fifth", f"at most {early:.0f} and {late:.0f} MB",
           "flat, within a tenth", late <= 1.1 * early)
    report(f"History, with a cap of {HISTORY_CAP} MB",
           f"at most {history:.0f} MB, in a database of {file:.0f} MB", "within a tenth of the cap",
           history <= OVERSHOOT * HISTORY_CAP)
    report("The write-ahead log", f"at most {wal:.0f} MB", f"{WAL_CAP} MB", wal <= WAL_CAP)
