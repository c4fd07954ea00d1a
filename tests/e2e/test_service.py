"""chaffd as a process: its command line, signals, sockets, privileges and systemd's protocols."""
import os
import re
import signal
import socket
import stat
from pathlib import Path

import pytest

from harness import mail, milter
from harness.client import Client
from harness.system import NOBODY, PATIENCE, ROOT, built, connect, free_port, listens, \
    need_program, need_root, need_systemd, run, wait_for


def chaffd_says(*arguments, **options):
    done = run(built("chaffd"), *arguments, check=False, **options)
    return done.returncode, done.stdout + done.stderr


def fails_to_start(daemon):
    daemon.spawn()
    assert daemon.wait() == 1
    return daemon.log.splitlines()[-1]


@pytest.mark.parametrize("arguments, status, text", [
    (["--help"], 0, "--check-config"), (["--version"], 0, "chaffd 1."),
    (["--stat3", "x"], 2, "unknown option --stat3"), (["--state"], 2, "--state needs a value"),
    (["stray"], 2, "unexpected argument stray"), (["--set", "policy.spam=2"], 1, "policy.spam: "),
    (["--milter", "11342"], 1, "is not HOST:PORT"), (["--config", "/missing"], 1, "/missing"),
    (["--set", "server.socket_group=no-such-group"], 1, "no group no-such-group")])
def test_the_command_line(arguments, status, text):
    said = chaffd_says("--check-config", *arguments)
    assert said[0] == status and text in said[1], said


def test_check_config_names_the_line_and_touches_nothing(folder):
    config = folder / "chaffd.conf"
    config.write_text(f"[server]\nstate = {folder}/state\n")
    assert chaffd_says("--config", config, "--check-config")[0] == 0
    config.write_text(f"[server]\nstate = {folder}/state\ncolour = red\n")
    assert chaffd_says("--config", config, "--check-config") == \
        (1, f"chaffd: {config}:3: unknown key server.colour\n")
    assert not (folder / "state").exists()


def test_reload_keeps_the_old_settings_if_the_new_are_bad(make_chaffd):
    daemon = make_chaffd(arguments=["--set", "policy.reject_text=from the command line"])
    address = daemon.milter
    line = daemon.reload({"policy.reject": 0.9, "policy.reject_text": "from the file",
                          "server.milter": "off"})
    assert "result=ok needs_restart=server.milter" in line
    for bad, named in (({"policy.reject": "soon"}, "policy.reject"),
                       ({"policy.reject": "off", "users.aliases": "{dir}/missing"}, "/missing")):
        line = daemon.reload(bad)
        assert "result=refused" in line and named in line
        assert milter.scan(address, mail.gtube()).text == "550 5.7.1 from the command line"


def test_sigterm_finishes_work_under_way(make_chaffd):
    daemon = make_chaffd(spamd=True)
    spam = mail.spam(1)
    with milter.Milter(daemon.milter) as idle, milter.Milter(daemon.milter) as busy, \
            connect(daemon.spamd) as spamd, connect(daemon.http) as http:
        busy.send(milter.message_packets(mail.gtube()))
        spamd.sendall(b"CHECK SPAMC/1.5\r\nContent-length: 4\r\n\r\nab")
        http.sendall(f"POST /v1/feedback/spam HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer "
                     f"{daemon.admin_token}\r\nContent-Length: {len(spam)}\r\n"
                     "Expect: 100-continue\r\n\r\n".encode())
        assert b" 100 " in http.recv(100)
        daemon.stats()
        daemon.process.terminate()
        assert idle.socket.recv(1) == b""
        assert not listens(daemon.milter)

        busy.send(milter.packet("E"))
        spamd.sendall(b"cd")
        http.sendall(spam)
        assert busy.answer().added["X-Spam-Flag"] == "YES"
        assert b"Spam: False" in spamd.recv(100)
        assert b" 200 " in http.recv(100)
    assert daemon.wait() == 0
    assert not (daemon.state / "control.sock").exists()
    stats = daemon.start().stats()
    assert (stats["scanned"], stats["learned"]["spam"]) == (2, 1)


def test_stale_sockets_are_replaced_and_nothing_else_is(make_chaffd, folder):
    path = folder / "milter.sock"
    first = make_chaffd({"server.milter": f"unix:{path}"})
    first.kill()
    first.start()
    (folder / "file").write_text("precious")
    for settings, text in (({"server.milter": f"unix:{path}"}, "another process is listening"),
                           ({"server.http": first.http}, "already in use"),
                           ({"server.state": first.state}, str(first.state)),
                           ({"server.milter": f"unix:{folder}/file"}, "not a socket")):
        assert text in fails_to_start(make_chaffd(settings, start=False))
    assert (folder / "file").read_text() == "precious"
    assert milter.scan(first.milter, mail.gtube()).added["X-Spam-Flag"] == "YES"
    assert first.stats()["scanned"] == 1


def test_root_becomes_the_configured_user(make_chaffd):
    need_root("to drop privileges")
    daemon = make_chaffd({"server.user": "nobody", "server.milter": "unix:{dir}/milter.sock",
                          "server.socket_group": "daemon", "hook.socket": "{dir}/run/hook.sock"})
    for task in Path(f"/proc/{daemon.pid}/task").iterdir():
        status = dict(line.split(":", 1) for line in (task / "status").read_text().splitlines())
        assert set((status["Uid"] + status["Gid"] + status["Groups"]).split()) == {str(NOBODY)}
        assert int(status["CapPrm"], 16) == 0
    modes = {"state": 0o700, "state/chaffd.db": 0o600, "state/control.sock": 0o600,
             "milter.sock": 0o660, "run": 0o755, "run/hook.sock": 0o666}
    for name, mode in modes.items():
        found = (daemon.dir / name).stat()
        assert (stat.S_IMODE(found.st_mode), found.st_uid) == (mode, NOBODY), name
    assert (daemon.dir / "milter.sock").group() == "daemon"

    daemon.restart({"server.user": None})
    assert daemon.events("ready")[-1]["uid"] == str(NOBODY)


def test_an_unwritable_state_folder_is_named(make_chaffd, folder):
    (folder / "state").mkdir(0o555)
    daemon = make_chaffd({"server.state": folder / "state", "server.user": "nobody"}, start=False)
    line = fails_to_start(daemon)
    assert str(folder / "state") in line and "Permission denied" in line


def test_the_state_folder_may_be_deeper_than_a_socket_address_holds(make_chaffd, folder):
    state = folder / ("deep" * 30) / "state"
    state.parent.mkdir()
    daemon = make_chaffd({"server.state": state}, start=False)
    assert "chaffd is not running" in daemon.ctl("stats", check=False).stderr
    if os.geteuid() == 0:
        daemon.configure({"server.user": "nobody"})
    for end in (daemon.kill, daemon.stop):
        start = len(daemon.log)
        daemon.spawn()
        wait_for(lambda: "event=ready" in daemon.log[start:] or daemon.process.poll() is not None)
        assert '"scanned"' in daemon.ctl("--json", "stats").stdout
        assert stat.S_IMODE((state / "control.sock").stat().st_mode) == 0o600
        end()
    assert not (state / "control.sock").exists()
    assert f"nothing listens at {state}/control.sock" in daemon.ctl("stats", check=False).stderr


def test_socket_activation(make_chaffd, folder):
    need_systemd()
    port, path = free_port(), folder / "http.sock"
    passed = [f"--setenv={name}" for name in os.environ if name.endswith("SAN_OPTIONS")]
    daemon = make_chaffd(start=False, wrapper=[
        need_program("systemd-socket-activate", "systemd"), "-l", f"127.0.0.1:{port}", "-l", path,
        "--fdname=milter:http", *passed])
    daemon.spawn()
    wait_for(path.exists)
    assert milter.scan(f"127.0.0.1:{port}", mail.gtube()).added["X-Spam-Flag"] == "YES"
    assert Client(f"unix:{path}").get("/v1/stats").status == 401
    assert not listens(daemon.milter) and not listens(daemon.http)
    daemon.stop()
    assert path.exists()


def test_readiness_watchdog_reload_and_stopping_are_reported(make_chaffd, folder):
    need_systemd()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(folder / "notify"))
        manager.settimeout(PATIENCE)
        daemon = make_chaffd(start=False, env={"NOTIFY_SOCKET": str(folder / "notify"),
                                               "WATCHDOG_USEC": "100000"})

        def news():
            return next(text for text in iter(lambda: manager.recv(99), b"") if b"DOG" not in text)

        daemon.spawn()
        assert manager.recv(99) == b"READY=1"
        assert [manager.recv(99), manager.recv(99)] == [b"WATCHDOG=1"] * 2
        daemon.process.send_signal(signal.SIGHUP)
        assert [news(), news()] == [b"RELOADING=1", b"READY=1"]
        daemon.process.terminate()
        assert news() == b"STOPPING=1"
    assert daemon.wait() == 0


def documented(path, section_pattern, key_pattern):
    found, section = {}, None
    for line in (ROOT / path).read_text().replace("\\_", "_").splitlines():
        if match := re.fullmatch(section_pattern, line):
            section = match[1]
        elif match := re.fullmatch(key_pattern, line):
            found[f"{section}.{match[1]}"] = match[2].strip()
    return found


def test_the_documented_keys_and_defaults_are_the_real_ones(chaffd):
    real = chaffd.control.get("/v1/config").ok()
    page = documented("docs/man/chaffd.conf.5.scd", r"## \[(\w+)\]", r"\*(\w+)\* =(.*)")
    example = documented("conf/chaffd.conf", r"\[(\w+)\]", r"#?(\w+) =(.*)")
    assert set(page) == set(example) == set(real)

    defaults = {key: value.removesuffix("(restart)").strip() for key, value in page.items()}
    assert {key for key in real if defaults[key] != (real[key] or "")} == set(chaffd.settings)
    assert {key for key in real if defaults[key] != example[key]} == \
        {"server.user", "hook.socket", "hook.spool"}

    sections = "|".join({key.split(".")[0] for key in real})
    pages = {*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")} - {ROOT / "docs/storage.md"}  # tables
    for path in pages:
        named = set(re.findall(rf"`((?:{sections})\.[a-z_]+)[` ]", path.read_text()))
        assert {name for name in named if not name.endswith((".sock", ".c", ".h"))} <= set(real)
