"""Other filters' statistical classifiers, without rules, network look-ups or a minimum of learned
mail. Each keeps its state, and any socket, in the folder that it is given."""
import json
import os
import re
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from corpora import BUILD

START_SECONDS = 120
ANSWER_SECONDS = 120
NO_OPINION = 0.5


class Peer(ABC):
    title: str
    programs: tuple[str, ...]
    packages: str
    spam_from: float  # the score from which it calls mail spam, as shipped

    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.folder = folder
        self.cleanup = cleanup
        self.servers: list[subprocess.Popen[bytes]] = []
        self.start()

    @abstractmethod
    def start(self) -> None:
        """Leaves it ready, with nothing learned."""

    @abstractmethod
    def judge(self, mail: bytes) -> float:
        """Higher is spammier."""

    @abstractmethod
    def learn(self, mail: bytes, label: str, score: float) -> None:
        """`score` is what judge() has just said."""

    def learn_all(self, rows: list[tuple[str, bytes]]) -> None:
        for label, mail in rows:
            self.learn(mail, label, self.judge(mail))

    def serve(self, command: list[str], *sockets: str) -> None:
        """Runs a server until the clean-up, and waits for its sockets."""
        log = self.folder / f"{Path(command[0]).name}.log"
        with log.open("wb") as output:
            server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output,
                                      stderr=output, cwd=self.folder)
        self.servers.append(server)
        self.cleanup.callback(server.wait)
        self.cleanup.callback(server.terminate)
        deadline = time.monotonic() + START_SECONDS
        while not all((self.folder / name).exists() for name in sockets):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.05)

    def ask(self, name: str, head: str, mail: bytes) -> bytes:
        """Sends a request in the form that HTTP and spamd share, and reads the whole answer."""
        with socket.socket(socket.AF_UNIX) as link:
            link.settimeout(ANSWER_SECONDS)
            link.connect(str(self.folder / name))
            link.sendall(f"{head}\r\nContent-length: {len(mail)}\r\n\r\n".encode() + mail)
            with link.makefile("rb") as answer:
                return answer.read()


class Chaffd(Peer):
    """chaffd behind the same calls. It is taught as by an import."""
    title = "chaffd"
    programs = (str(BUILD / "chaffd"),)
    packages = "chaffd"
    spam_from = 0.95

    def start(self) -> None:
        self.serve([*self.programs, "--state=state", f"--http=unix:{self.folder}/http",
                    f"--milter=unix:{self.folder}/milter"], "http", "state/admin.token")
        self.token = (self.folder / "state/admin.token").read_text().strip()
        self.batch = self.post("/v1/batches", b"{}")["batch"]

    def post(self, target: str, body: bytes) -> Any:
        head = f"POST {target} HTTP/1.0\r\nAuthorization: Bearer {self.token}"
        return json.loads(self.ask("http", head, body).partition(b"\r\n\r\n")[2])

    def judge(self, mail: bytes) -> float:
        return float(self.post("/v1/check?record=0", mail)["probability"])

    def learn(self, mail: bytes, label: str, score: float) -> None:
        self.learn_all([(label, mail)])

    def learn_all(self, rows: list[tuple[str, bytes]]) -> None:
        for first in range(0, len(rows), 200):
            self.post(f"/v1/batches/{self.batch}/messages", b"".join(
                b"%s %d\n%s" % (label.encode(), len(mail), mail)
                for label, mail in rows[first:first + 200]))


class Bogofilter(Peer):
    title = "bogofilter"
    programs = ("bogofilter",)
    packages = "bogofilter-bdb"
    spam_from = 0.99
    FAILED = 3  # lower exit statuses are verdicts

    def run(self, option: str, mail: bytes) -> bytes:
        result = subprocess.run(["bogofilter", "--no-config-file", "--db-transaction=no",
                                 f"--bogofilter-dir={self.folder}", option],
                                input=mail, stdout=subprocess.PIPE)
        if result.returncode >= self.FAILED:
            raise RuntimeError(f"bogofilter {option} failed")
        return result.stdout

    def start(self) -> None:
        self.run("-n", b"")

    def judge(self, mail: bytes) -> float:
        return float(self.run("-TT", mail) or NO_OPINION)

    def learn(self, mail: bytes, label: str, score: float) -> None:
        self.run({"spam": "-s", "ham": "-n"}[label], mail)


class Crm114(Peer):
    """The OSB classifier, taught on or near error, as its authors advise."""
    title = "CRM114 OSB"
    programs = ("crm",)
    packages = "crm114"
    spam_from = 0
    CLASSIFIER = "<osb unique microgroom>"
    THICKNESS = 20
    BYTES_READ = 64 * 1024

    def run(self, program: str, mail: bytes) -> bytes:
        return subprocess.run(["crm", "-{ " + program + " }"], input=mail[:self.BYTES_READ],
                              stdout=subprocess.PIPE, cwd=self.folder, check=True).stdout

    def start(self) -> None:
        for label in ("spam", "ham"):
            self.learn(b"-", label, 0)

    def judge(self, mail: bytes) -> float:
        report = self.run(f"isolate (:report:); {{ classify {self.CLASSIFIER} "
                          "(spam.css | ham.css) (:report:) }; output /:*:report:/", mail)
        return float(re.findall(rb"pR:\s*(\S+)", report)[0])

    def learn(self, mail: bytes, label: str, score: float) -> None:
        if {"spam": score, "ham": -score}[label] < self.THICKNESS:
            self.run(f"learn {self.CLASSIFIER} ({label}.css)", mail)


class Rspamd(Peer):
    """Its shipped classifier settings, by which it skips mail that it is already sure of."""
    title = "Rspamd Bayes"
    programs = ("rspamd", "redis-server")
    packages = "rspamd redis-server"
    spam_from = 0.95

    def settings(self) -> list[str]:
        return [f"--config={Path(__file__).resolve().with_name('rspamd.conf')}"]

    def start(self) -> None:
        # It wants a resolver. This one never answers, and no module is loaded that would ask.
        resolver = self.cleanup.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        resolver.bind(("127.0.0.1", 0))
        self.serve(["redis-server", "--port", "0", "--unixsocket", "redis", "--save", ""], "redis")
        here = Path(__file__).resolve().parent
        self.serve(["rspamd", "--no-fork", "--insecure", *self.settings(),
                    f"--var=SCRIPTS={here}", f"--var=DBDIR={self.folder}",
                    f"--var=RESOLVER=127.0.0.1:{resolver.getsockname()[1]}"], "controller")

    def judge(self, mail: bytes) -> float:
        body = self.ask("controller", "POST /checkv2 HTTP/1.1", mail).partition(b"\r\n\r\n")[2]
        symbols = json.loads(body.decode("latin-1"), strict=False).get("symbols", {})
        return float(symbols["PROBABILITY"]["options"][0]) if "PROBABILITY" in symbols \
            else NO_OPINION

    def learn(self, mail: bytes, label: str, score: float) -> None:
        self.ask("controller", f"POST /learn{label} HTTP/1.1", mail)


class SpamAssassin(Peer):
    title = "SpamAssassin Bayes"
    programs = ("spamd",)
    packages = "spamd"
    spam_from = 0.99

    def start(self) -> None:
        rules = self.folder / "rules"
        rules.mkdir()
        settings = Path(__file__).with_name("spamassassin.cf").read_text()
        (rules / "bayes.cf").write_text(f"{settings}bayes_path {self.folder}/bayes\n")
        account = []
        if os.getuid() == 0:  # spamd will not work as root
            account = ["--username=nobody"]
            subprocess.run(["chown", "-R", "nobody", self.folder], check=True)
        self.serve(["spamd", "--local", "--nouser-config", "--allow-tell", "--max-children=1",
                    "--max-conn-per-child=10000000", "--syslog=null", *account,
                    f"--socketpath={self.folder}/spamd", f"--configpath={rules}",
                    f"--siteconfigpath={rules}"], "spamd")

    def judge(self, mail: bytes) -> float:
        found = re.search(rb"probability ([\d.]+)", self.ask("spamd", "REPORT SPAMC/1.5", mail))
        return float(found[1]) if found else NO_OPINION

    def learn(self, mail: bytes, label: str, score: float) -> None:
        self.ask("spamd", f"TELL SPAMC/1.5\r\nSet: local\r\nMessage-class: {label}", mail)


PEERS: dict[str, type[Peer]] = {
    "bogofilter": Bogofilter, "crm114": Crm114, "rspamd": Rspamd, "spamassassin": SpamAssassin,
}
