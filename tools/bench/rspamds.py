"""Two Rspamds with the workers that an MTA talks to: its Bayes classifier alone, and all of it."""
import socket
import socketserver
import threading
from pathlib import Path

import peers
from rig import free_ports

# These ask DNS or Rspamd's own servers. The load comes from loopback, so it would also be signed.
MODULES_OFF = ("arc", "asn", "dkim", "dkim_signing", "dmarc", "fuzzy_check", "hfilter", "rbl",
               "rspamd_update", "spf")


class ServingRspamd(peers.Rspamd):
    def start(self) -> None:
        self.http_port, self.milter_port = free_ports(2)
        super().start()

    def uses_bayes(self, mail: bytes) -> bool:
        return b'"BAYES_' in self.ask("controller", "POST /checkv2 HTTP/1.1", mail)


class BayesRspamd(ServingRspamd):
    def settings(self) -> list[str]:
        return [f"--config={Path(__file__).resolve().with_name('rspamd.conf')}",
                f"--var=HTTP_PORT={self.http_port}", f"--var=MILTER_PORT={self.milter_port}"]


class NoSuchName(socketserver.BaseRequestHandler):
    """Answers any DNS query with NXDOMAIN (RFC 1035, 4.1.1), so that nothing waits."""

    def handle(self) -> None:
        query: bytes
        link: socket.socket
        query, link = self.request
        link.sendto(query[:2] + b"\x81\x83" + query[4:], self.client_address)


class StockRspamd(ServingRspamd):
    """The package's configuration, without the machine's own local.d and override.d. Its lists
    are the package's copies, since the resolver knows no server to fetch newer ones from."""
    title = "stock Rspamd"

    def start_resolver(self) -> int:
        resolver = self.cleanup.enter_context(socketserver.UDPServer(("127.0.0.1", 0), NoSuchName))
        threading.Thread(target=resolver.serve_forever).start()
        self.cleanup.callback(resolver.shutdown)
        return resolver.server_address[1]

    def settings(self) -> list[str]:
        overrides = {
            "options.inc": f'dns {{ nameserver = ["127.0.0.1:{self.start_resolver()}"]; }}',
            "worker-normal.inc": f'bind_socket = "127.0.0.1:{self.http_port}";',
            "worker-proxy.inc": "enabled = false;",
            "worker-controller.inc": 'bind_socket = "$DBDIR/controller";',
            "classifier-bayes.conf": 'servers = "$DBDIR/redis"; min_learns = 1;',
            "phishing.conf": "phishtank_enabled = false;",
            **{f"{module}.conf": "enabled = false;" for module in MODULES_OFF},
        }
        (self.folder / "override.d").mkdir()
        for name, text in overrides.items():
            (self.folder / "override.d" / name).write_text(text + "\n")
        return [f"--var={name}={self.folder}" for name in ("LOCAL_CONFDIR", "LOGDIR", "RUNDIR")]
