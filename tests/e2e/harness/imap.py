"""An IMAP server that says what it is told to, for answers that Dovecot cannot be made to give."""
import socketserver
import threading


class ScriptedImap(socketserver.ThreadingTCPServer):
    """`answer` follows the tag after a login; with None, none comes. `heard` has all lines."""
    daemon_threads = True

    def __init__(self, greeting="OK", capabilities="AUTH=PLAIN", answer="OK"):
        super().__init__(("127.0.0.1", 0), _Session)
        self.greeting, self.capabilities, self.answer = greeting, capabilities, answer
        self.port = self.server_address[1]
        self.url = f"imap://127.0.0.1:{self.port}"
        self.heard = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Session(socketserver.StreamRequestHandler):
    def say(self, line):
        self.wfile.write(f"{line}\r\n".encode())

    def hear(self):
        line = self.rfile.readline().decode().strip()
        self.server.heard.append(line)
        return line

    def handle(self):
        self.say(f"* {self.server.greeting} ready")
        while line := self.hear():
            tag, command, *_ = line.split()
            answer = "OK"
            if command == "CAPABILITY":
                self.say(f"* CAPABILITY IMAP4rev1 {self.server.capabilities}")
            elif command == "AUTHENTICATE":
                self.say("+ ")
                self.hear()
                answer = self.server.answer
            if answer is not None:
                self.say(f"{tag} {answer} done")
