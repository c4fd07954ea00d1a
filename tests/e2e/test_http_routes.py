"""Every route against every role, and its real reply against openapi.json."""
import itertools
import json
import re

import jsonschema
import pytest

from harness import mail
from harness.client import Client
from harness.imap import ScriptedImap
from harness.system import NOBODY, ROOT, need_program, need_root, run

SPEC = json.loads((ROOT / "daemon/http/api/openapi.json").read_text())
OPERATIONS = {f"{method.upper()} {path}": operation for path, methods in SPEC["paths"].items()
              for method, operation in methods.items()}
ROLES = {"A": "admin", "S": "scan", "M": "mailstore", "U": "user"}
ANN, BOB = "ann@example.test", "bob@example.test"

# Stated here apart from the route table, so that a slip there shows. None: no token is needed.
RIGHTS = {
    None: ["GET /healthz", "GET /ping", "GET /v1/openapi.json", "GET /v1/sign-in",
           "POST /v1/sign-in"],
    "ASMU": ["POST /v1/check", "POST /checkv2", "GET /v1/stats", "GET /v1/me"],
    "AMU": ["POST /v1/feedback/spam", "POST /v1/feedback/ham", "POST /v1/feedback/forget",
            "POST /learnspam", "POST /learnham"],
    "ASM": ["GET /stat"],
    "AM": ["POST /v1/sent"],
    "AS": ["GET /metrics"],
    "AU": ["GET /v1/feedback", "POST /v1/undo", "GET /v1/history", "GET /v1/history/{id}",
           "POST /v1/explain", "GET /v1/users/{user}", "PATCH /v1/users/{user}",
           "GET /v1/users/{user}/export", "GET /v1/lists", "POST /v1/lists", "DELETE /v1/lists",
           "POST /v1/sign-out", "GET /v1/sweep", "GET /v1/sweep/steps"],
    "A": ["POST /v1/batches", "POST /v1/batches/{batch}/messages", "POST /v1/retrain",
          "GET /v1/top", "GET /v1/tune", "GET /v1/users", "DELETE /v1/users/{user}",
          "POST /v1/users/{user}/rename", "GET /v1/tokens", "POST /v1/tokens",
          "DELETE /v1/tokens/{token}", "POST /v1/links", "GET /v1/backup", "GET /v1/config",
          "GET /v1/alarms", "DELETE /v1/alarms/{user}", "POST /v1/sweep/steps",
          "POST /v1/history/{id}/match"],
}
ALLOWED = {route: roles for roles, routes in RIGHTS.items() for route in routes}
serial = itertools.count()


def bulk(*items):
    return b"".join(b"%s %d \n%s" % (label, len(message), message) for label, message in items)


@pytest.fixture(scope="module")
def imap():
    with ScriptedImap() as server:
        yield server


@pytest.fixture(scope="module")
def site(module_chaffd, imap):
    site = module_chaffd({"hook.socket": "{dir}/hook.sock", "http.imap": imap.url})
    batch = site.control.post("/v1/batches").ok()["batch"]
    site.control.post(f"/v1/batches/{batch}/messages", bulk(
        *(item for n in range(150) for item in [(b"spam", mail.spam(n)), (b"ham", mail.ham(n))])
    )).ok()
    site.check(mail.newsletter(3), ANN, mta=1)
    site.feedback("spam", mail.newsletter(), ANN)
    site.check(mail.newsletter(2), ANN)
    site.clients = {letter: site.client(site.token(role, ANN if role == "user" else None))
                    for letter, role in ROLES.items()}
    return site


def example(site, route, user=ANN):
    """A good request on the route, about `user` where it can name one: (method, path, options)."""
    method, path = route.split()
    message = mail.spam(f"example {next(serial)}")
    admin = site.control
    options = {"user": user} if "user" in query_names(route) and route != "GET /v1/stats" else {}
    if "$ref" in OPERATIONS[route].get("requestBody", {}):
        options["body"] = message
    if not path.startswith("/v1/"):
        options["headers"] = {"Deliver-To": user}
    if route in ("DELETE /v1/users/{user}", "POST /v1/users/{user}/rename"):
        user = f"passing{next(serial)}@example.test"
        site.feedback("spam", message, user)
    if route == "POST /v1/sweep/steps":
        options.update(id=site.check(message, user)["id"], label="spam", outcome="moved")
    if "/v1/alarms" in route:
        for number in range(6):
            admin.post("/checkv2", mail.gtube(), headers={"User": user, "Rcpt": f"{number}@x.test"})
    if route == "DELETE /v1/lists":
        admin.post(path, owner=user, sender="example.net", kind="block").ok()
    options.update({
        "POST /v1/batches/{batch}/messages": {"body": bulk((b"spam", message), (b"ham", b""))},
        "GET /v1/tune": {"false_positives": "10%"},
        "POST /v1/undo": {"dry_run": 1},
        "PATCH /v1/users/{user}": {"json": {"threshold": 0.95}},
        "POST /v1/users/{user}/rename": {"json": {"to": "renamed@example.test"}},
        "GET /v1/lists": {"owner": user},
        "POST /v1/lists": {"json": {"owner": user, "sender": "example.info", "kind": "allow"}},
        "DELETE /v1/lists": {"owner": user, "sender": "example.net"},
        "POST /v1/tokens": {"json": {"role": "scan", "note": "a test", "ttl": "1h"}},
        "POST /v1/links": {"json": {"user": user}},
        "POST /v1/sign-in": {"json": {"user": user, "password": "secret"}},
    }.get(route, {}))
    values = {"user": lambda: user,
              "id": lambda: site.check(message, user)["id"],
              "batch": lambda: admin.post("/v1/batches").ok()["batch"],
              "token": lambda: admin.post("/v1/tokens", json={"role": "scan"}).ok()["id"]}
    return method, re.sub(r"{(\w+)}", lambda name: str(values[name[1]]()), path), options


def follow(part):
    while "$ref" in part:
        *_, kind, name = part["$ref"].split("/")
        part = SPEC["components"][kind][name]
    return part


def query_names(route):
    parameters = map(follow, OPERATIONS[route].get("parameters", []))
    return [parameter["name"] for parameter in parameters if parameter["in"] == "query"]


def flatten(schema):
    schema = follow(schema)
    yield schema
    for part in schema.get("allOf", []) + schema.get("anyOf", []):
        yield from flatten(part)


def undescribed(schema, value, where=""):
    """The members of a value that its schema does not name."""
    parts = list(flatten(schema))
    members = {name: member for part in parts
               for name, member in part.get("properties", {}).items()}
    if isinstance(value, list):
        for item in value:
            yield from undescribed(next(p["items"] for p in parts if "items" in p), item, where)
    elif isinstance(value, dict) and members:
        for name in value:
            if name in members:
                yield from undescribed(members[name], value[name], f"{where}.{name}")
            else:
                yield f"{where}.{name}"


def assert_described(route, reply):
    responses = OPERATIONS[route]["responses"]
    content = follow(responses.get(str(reply.status), responses["default"]))["content"]
    schema = content[reply.headers.get_content_type()].get("schema")
    if schema is not None:
        jsonschema.Draft202012Validator(
            {**schema, "components": SPEC["components"]}).validate(reply.json)
        if reply.status < 400:
            assert list(undescribed(schema, reply.json)) == []


def test_the_description_is_served_and_states_these_rights(site):
    assert site.client().get("/v1/openapi.json").ok() == SPEC
    assert {route: operation["x-roles"] for route, operation in OPERATIONS.items()} == \
        {route: [ROLES[letter] for letter in roles or ""] for route, roles in ALLOWED.items()}
    for schema in SPEC["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)


@pytest.mark.parametrize("route", ALLOWED)
def test_each_role_gets_what_it_may_and_no_more(site, route):
    allowed = ALLOWED[route]
    for letter, client in [(None, site.client()), *site.clients.items()]:
        method, path, options = example(site, route)
        reply = client.request(method, path, **options)
        refusal = 403 if letter else 401
        wanted = 200 if allowed is None or letter in list(allowed) else refusal
        assert reply.status == wanted, (letter, reply.body[:300])
        assert_described(route, reply)
        assert reply.headers["Cache-Control"] == "no-store"
        assert "Set-Cookie" not in reply.headers
        assert "Access-Control-Allow-Origin" not in reply.headers


@pytest.mark.parametrize("route", [route for route, roles in ALLOWED.items()
                                   if "U" in (roles or "")
                                   and route not in ("GET /v1/me", "POST /v1/sign-out")])
def test_a_user_may_not_name_another(site, route):
    method, path, options = example(site, route, BOB)
    if route == "GET /v1/stats":
        options["user"] = BOB
    assert site.clients["U"].request(method, path, **options).status == 403


@pytest.mark.parametrize("route", [route for route, roles in ALLOWED.items() if roles])
def test_an_unknown_parameter_is_named(site, route):
    method, path, options = example(site, route)
    reply = site.control.request(method, path, usr=ANN, **options)
    assert reply.status == 400 and '"usr"' in reply.json["error"]


def test_the_hook_socket_takes_checks_and_feedback_only(site):
    hook = Client(f"unix:{site.dir}/hook.sock", site.admin_token)
    for route, roles in ALLOWED.items():
        method, path, options = example(site, route)
        is_open = roles is None or route.startswith(("POST /v1/check", "POST /v1/feedback/"))
        assert hook.request(method, path, **options).status == (200 if is_open else 403), route


def test_a_uid_acts_for_itself_unless_it_is_the_mail_store(make_chaffd):
    need_root("to connect as other users")
    curl = need_program("curl", "curl")
    site = make_chaffd({"hook.socket": "{dir}/hook.sock", "users.default_domain": "example.test"})

    def report(uid, query):
        return run(curl, "-s", "-o", "/dev/null", "-w", "%{http_code}", "--data-binary", "@-",
                   "--unix-socket", site.dir / "hook.sock",
                   f"http://localhost/v1/feedback/spam{query}", input=mail.spam(), user=uid).stdout

    nameless = 54321
    assert report(NOBODY, "") == report(NOBODY, "?user=Nobody@example.test") == "200"
    assert report(NOBODY, f"?user={ANN}") == report(nameless, "") == "403"
    assert [user["user"] for user in site.control.get("/v1/users").ok()["items"]] == \
        ["nobody@example.test"]
    site.reload({"hook.mailstore": f"nobody, {nameless}"})
    assert report(NOBODY, f"?user={ANN}") == report(nameless, f"?user={BOB}") == "200"
    assert report(NOBODY, "") == "403"


def test_only_the_admin_teaches_the_site_or_imports(site):
    batch = site.control.post("/v1/batches").ok()["batch"]
    assert site.clients["M"].post("/v1/feedback/spam", mail.spam()).status == 403
    assert site.clients["M"].post("/learnspam", mail.spam()).status == 403
    for letter, claim in itertools.product("MU", [{"source": "import"}, {"batch": batch}]):
        reply = site.clients[letter].post("/v1/feedback/spam", mail.spam(), user=ANN, **claim)
        assert reply.status == 403


def test_tokens_that_read_no_mail_get_counters_alone(site):
    for letter in "SM":
        assert "days" not in site.clients[letter].get("/v1/stats").ok()
        assert site.clients[letter].get("/v1/stats", user=ANN).status == 403


def test_lists_and_reports_with_content_match_the_description(site):
    for route, query in [("GET /v1/history", {}), ("GET /v1/feedback", {"limit": 500}),
                         ("GET /v1/feedback", {"kind": "batch,undo"}), ("GET /v1/lists", {}),
                         ("GET /v1/sweep", {}), ("GET /v1/sweep/steps", {})]:
        site.control.post("/v1/sweep/steps", **example(site, "POST /v1/sweep/steps")[2]).ok()
        site.control.post("/v1/lists", sender="example.biz", kind="block").ok()
        reply = site.control.request(*route.split(), **query)
        assert reply.ok()["items"]
        assert_described(route, reply)


def test_a_check_answers_with_the_numbers_that_history_shows(site):
    answer = site.control.post("/v1/check", mail.spam("numbers"), user=ANN).ok()
    stored = site.control.get("/v1/history", user=ANN, limit=1).ok()["items"][0]
    judgement = answer.keys() - {"shadow"}
    assert {"id", "score", "parts", "threshold"} <= judgement
    assert json.dumps(answer["parts"]) == json.dumps(stored["parts"])  # so 0 is not 0.0
    assert {key: answer[key] for key in judgement} == {key: stored[key] for key in judgement}
