"""An HTTP client for TCP and unix sockets."""
import http.client
import json as jsonlib
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from .system import connect


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return jsonlib.loads(self.body)

    @property
    def text(self):
        return self.body.decode()

    def ok(self):
        """The JSON of a reply that must be a success."""
        assert 200 <= self.status < 300, f"{self.status}: {self.body[:500]!r}"
        return self.json


class Client:
    """Other keywords become the query: None is left out, a list repeats, from_ means from.

    Each request has a connection of its own, so threads may share a client.
    """

    def __init__(self, address, token=None):
        self.address = address
        self.token = token

    def request(self, method, path, body=None, *, json=None, headers=None, **query):
        headers = dict(headers or {})
        if self.token is not None:
            headers.setdefault("Authorization", f"Bearer {self.token}")
        if json is not None:
            body = jsonlib.dumps(json).encode()
            headers.setdefault("Content-Type", "application/json")
        query = {key.rstrip("_"): value for key, value in query.items() if value is not None}
        if query:
            path += "&" if "?" in path else "?"
            path += urlencode(query, doseq=True, quote_via=quote)
        connection = http.client.HTTPConnection(
            "localhost" if self.address.startswith("unix:") else self.address)
        connection.sock = connect(self.address)
        try:
            try:
                connection.request(method, path, body, headers)
            except (BrokenPipeError, ConnectionResetError):
                pass  # a refusal may come before the whole body is sent
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.request("POST", path, body, **options)

    def patch(self, path, body=None, **options):
        return self.request("PATCH", path, body, **options)

    def delete(self, path, body=None, **options):
        return self.request("DELETE", path, body, **options)
