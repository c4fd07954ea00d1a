"""A private Rspamd as a milter, with one rule of its own and no module that asks the network."""
import socket

from .system import Server, need_program

CONFIG = """\
lua = "{dir}/rule.lua";
logging {{ type = "file"; filename = "{dir}/log"; level = "warning"; }}
options {{
    pidfile = "{dir}/pid";
    cache_file = "{dir}/symbols";
    hs_cache_dir = "{dir}";
    filters = "";
    url_tld = "{dir}/tlds";
    dns {{ nameserver = ["127.0.0.1:{resolver}"]; }}
}}
lang_detection {{ languages = "{dir}/languages"; }}
actions {{ reject = 15; add_header = 6; }}
worker "rspamd_proxy" {{
    bind_socket = "{address}";
    count = 1;
    milter = yes;
    upstream "local" {{ default = yes; self_scan = yes; }}
}}
"""
RULE = """\
rspamd_config:register_symbol({{ name = 'LISTED', score = 9, callback = function(task)
    return task:get_from_ip():to_string():find('{network}', 1, true) == 1
end }})
"""
LISTED = "203.0."


class Rspamd(Server):
    """Calls mail spam if its client's address starts with LISTED, as a blocklist would."""

    def __init__(self, folder):
        self.program = need_program("rspamd", "rspamd")
        self.dir, self.address = folder, f"unix:{folder}/rspamd.sock"
        self.resolver = socket.socket(type=socket.SOCK_DGRAM)  # it wants one; this never answers
        self.resolver.bind(("127.0.0.1", 0))
        (folder / "log").touch()
        (folder / "tlds").write_text("org\n")
        (folder / "languages").mkdir()
        (folder / "rule.lua").write_text(RULE.format(network=LISTED))
        (folder / "conf").write_text(CONFIG.format(
            dir=folder, address=f"{folder}/rspamd.sock mode=0666",
            resolver=self.resolver.getsockname()[1]))

    @property
    def log(self):
        return (self.dir / "log").read_text(errors="replace")

    def start(self):
        return self.launch([self.program, "--no-fork", "--insecure", f"--config={self.dir}/conf",
                            f"--var=DBDIR={self.dir}"], self.address)

    def stop(self):
        super().stop()
        self.resolver.close()
