"""Debian's OpenDKIM with its stock settings. Its keys come from a file, so it asks no DNS."""
import base64

from .system import Server, free_port, run
from .unpacked import environment, unpack

CONFIG = """\
Socket inet:{port}@127.0.0.1
AuthservID mx.example.test
TestDNSData file:{dir}/dns
Mode sv
Domain {domain}
Selector test
KeyFile {dir}/key
RequireSafeKeys no
Canonicalization relaxed/relaxed
"""


class OpenDKIM(Server):
    """Signs mail of `domain` from this host, and verifies mail from others."""

    def __init__(self, folder, domain, extra=""):
        self.dir, port = folder, free_port()
        self.address = f"127.0.0.1:{port}"
        self.root = unpack("opendkim")
        run("openssl", "genrsa", "-out", folder / "key", "1024")
        run("openssl", "rsa", "-in", folder / "key", "-pubout", "-outform", "DER",
            "-out", folder / "public")
        key = base64.b64encode((folder / "public").read_bytes()).decode()
        (folder / "dns").write_text(f"test._domainkey.{domain} v=DKIM1; k=rsa; p={key}\n")
        (folder / "conf").write_text(CONFIG.format(port=port, dir=folder, domain=domain) + extra)
        (folder / "log").touch()

    @property
    def log(self):
        return (self.dir / "log").read_text(errors="replace")

    def start(self):
        with (self.dir / "log").open("ab") as log:
            return self.launch([self.root / "usr/sbin/opendkim", "-f", "-x", self.dir / "conf"],
                               self.address, env=environment(self.root), stdout=log, stderr=log)

    def stop(self):
        """libmilter takes five seconds to notice SIGTERM."""
        if self.process is not None:
            self.process.kill()
        super().stop()
