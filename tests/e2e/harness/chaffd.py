"""The built daemon and chaffctl."""
import http.client
import os
import shlex
import signal
import subprocess

from . import mail
from .client import Client
from .system import assert_no_sanitizer_report, built, end, free_port, run, wait_for


def chaffctl(*arguments, **options):
    """Runs chaffctl; see system.run() for the options and the result."""
    return run(built("chaffctl"), *arguments, **options)


class Chaffd:
    """A daemon in a folder of its own.

    `settings` maps "section.key" to a value and becomes the config file; "{dir}" in a value stands
    for the folder. `arguments` go after the command, `wrapper` before it, and other keywords to
    Popen. `milter`, `http` and `spamd` are its addresses.
    """

    def __init__(self, folder, settings=None, *, spamd=False, arguments=(), wrapper=(), env=None,
                 **popen):
        self.dir = folder
        self.config = folder / "chaffd.conf"
        self.log_path = folder / "log"
        self.settings = {"server.state": folder / "state",
                         "server.milter": f"127.0.0.1:{free_port()}",
                         "server.http": f"127.0.0.1:{free_port()}"}
        if spamd:
            self.settings["server.spamd"] = f"127.0.0.1:{free_port()}"
        self.command = [*wrapper, built("chaffd"), "--config", self.config, *arguments]
        self.env = {**os.environ, **(env or {})}
        self.popen = popen
        self.process = None
        self.log_path.touch()
        self.configure(settings)

    def configure(self, settings):
        """Rewrites the config file with these changes. None takes a key out."""
        self.settings.update(settings or {})
        sections = {}
        for key, value in self.settings.items():
            if value is not None:
                section, name = key.split(".")
                sections.setdefault(section, []).append(f"{name} = {self.setting(key)}\n")
        self.config.write_text(
            "".join(f"[{section}]\n" + "".join(lines) for section, lines in sections.items()))

    def setting(self, key):
        value = self.settings[key]
        if isinstance(value, bool):
            return "yes" if value else "no"
        return str(value).replace("{dir}", str(self.dir))

    state = property(lambda self: self.dir / self.setting("server.state"))
    milter = property(lambda self: self.setting("server.milter"))
    http = property(lambda self: self.setting("server.http"))
    spamd = property(lambda self: self.setting("server.spamd"))
    url = property(lambda self: f"http://{self.http}")
    admin_token = property(lambda self: (self.state / "admin.token").read_text().strip())
    pid = property(lambda self: self.process.pid)

    def spawn(self):
        """Starts it without waiting."""
        assert self.process is None, "already running"
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [str(word) for word in self.command], stdin=subprocess.DEVNULL, stdout=log,
                stderr=log, env=self.env, **self.popen)

    def start(self):
        self.spawn()
        wait_for(self._ready, "chaffd to start")
        return self

    def _ready(self):
        if self.process.poll() is not None:
            raise AssertionError(f"chaffd exited with {self.wait()}:\n{self.log[-4000:]}")
        try:
            return self.control.get("/healthz").status == 200
        except (OSError, http.client.HTTPException):
            return False

    def wait(self):
        """Waits for it to exit by itself, and returns the status."""
        wait_for(lambda: self.process.poll() is not None, "chaffd to exit")
        process, self.process = self.process, None
        return process.returncode

    def stop(self):
        """SIGTERM. It must exit cleanly, with no sanitizer report in any of its runs."""
        process, self.process = self.process, None
        status = 0 if process is None else end(process)
        assert_no_sanitizer_report(self.log)
        assert status == 0, f"chaffd exited with {status}:\n{self.log[-4000:]}"

    def kill(self):
        self.process.kill()
        self.wait()

    def restart(self, settings=None):
        self.stop()
        self.configure(settings)
        return self.start()

    def reload(self, settings=None):
        """SIGHUP. Returns the next log line that speaks of the reload."""
        if settings is not None:
            self.configure(settings)
        start = len(self.log)
        self.process.send_signal(signal.SIGHUP)
        return self.wait_log("reload", start)

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_log(self, text, start=0):
        """The first log line with this text, from an offset in `log`."""
        return wait_for(
            lambda: next((line for line in self.log[start:].splitlines() if text in line), None),
            f"{text!r} in the log")

    def events(self, name):
        """The log lines of one event, as dictionaries."""
        lines = (dict(word.partition("=")[::2] for word in shlex.split(line))
                 for line in self.log.splitlines() if f"event={name}" in line)
        return [line for line in lines if line.get("event") == name]

    def client(self, token=None):
        return Client(self.http, token)

    @property
    def admin(self):
        return self.client(self.admin_token)

    @property
    def control(self):
        return Client(f"unix:{self.state}/control.sock")

    def token(self, role="user", user=None):
        fields = {"role": role, **({"user": user} if user else {})}
        return self.control.post("/v1/tokens", json=fields).ok()["token"]

    def check(self, message, user=None, **query):
        return self.control.post("/v1/check", message, user=user, **query).ok()

    def feedback(self, label, message=None, user=None, **query):
        return self.control.post(f"/v1/feedback/{label}", message, user=user, **query).ok()

    def stats(self):
        return self.control.get("/v1/stats").ok()

    def rebuilt(self):
        """Waits until the model that serves is the ledger's, which a start does not."""
        wait_for(lambda: not self.metrics()["chaffd_model_rebuilding"], "the rebuild")
        return self

    def metrics(self):
        """Each value, under its name with its labels."""
        lines = self.control.get("/metrics").text.splitlines()
        return {line.split()[0]: float(line.split()[1]) for line in lines if line[0] != "#"}

    def train(self, count=20):
        """Teaches the site `count` messages of each class, from seeds that tests do not use."""
        for seed in range(count):
            self.feedback("spam", mail.spam(f"training {seed}"))
            self.feedback("ham", mail.ham(f"training {seed}"))
        return self

    def ctl(self, *arguments, **options):
        return chaffctl("--state", self.state, *arguments, **options)
