"""What is kept of a user can be had whole, goes when it should, and does not come back."""
from harness import mail

ANN, BOB = "ann@example.test", "bob@example.test"

RICH = b"""From: Carol Quimby <carol@example.org>\r
To: Ann <ann+shop@example.test>, bob@example.test\r
Bcc: Zebedee Smith <zebedee@example.test>\r
X-Ticket: 4711\r
Message-ID: <rich@example.org>\r
Subject: Plans\r
Content-Type: multipart/mixed; boundary=b\r
\r
--b\r
Content-Type: text/html\r
\r
<p>See <a href="https://plans.example/roof">the roof</a></p><p hidden>unseen words</p>\r
--b\r
Content-Type: image/png; name="cellar.png"\r
\r
xxxx\r
--b--\r
"""


def test_an_export_holds_all_that_is_stored_of_each_message_and_each_change(chaffd):
    ann = chaffd.client(chaffd.token(user=ANN))
    scan = chaffd.check(RICH, recipient=[ANN, BOB], client="192.0.2.7", helo="helo.example.org",
                        client_name="mx.example.org", from_="bounces@example.org")
    entry = ann.post("/v1/feedback/ham", id=scan["id"]).ok()["entry"]
    ann.post("/v1/undo", batch=entry).ok()
    ann.patch(f"/v1/users/{ANN}", json={"threshold": 0.8}).ok()
    ann.post("/v1/lists", json={"sender": "former.example", "kind": "block"}).ok()
    ann.delete("/v1/lists", json={"sender": "former.example"}).ok()

    reply = ann.get(f"/v1/users/{ANN}/export")
    export = reply.ok()
    assert [change["kind"] for change in export["changes"]] == ["undo", "account", "list", "list"]
    assert export["changes"][-1]["data"] == {"sender": "former.example"} and not export["lists"]
    [scanned], [reported] = export["history"], export["feedback"]
    message = scanned["message"]
    assert message == reported["message"] and "the roof" in scanned["text"]
    headers = {header["name"]: header["value"] for header in message["headers"]}
    assert (headers["x-ticket"], headers["message-id"]) == ("4711", "<rich@example.org>")
    assert headers["to"] == "Ann <ann+shop@example.test>, [withheld]"
    assert "zebedee" not in reply.text.lower() and BOB not in reply.text
    assert [message[name] for name in ("sender_name", "client", "client_name", "helo",
                                       "envelope_sender")] == [
        "Carol Quimby", "192.0.2.7", "mx.example.org", "helo.example.org", "bounces@example.org"]
    assert message["links"] == [
        {"kind": "a", "url": "https://plans.example/roof", "text": "the roof"}]
    assert "cellar.png" in [part["name"] for part in message["parts"]]
    assert message["hidden"].strip() == "unseen words"
