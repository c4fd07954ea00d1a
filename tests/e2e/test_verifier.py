"""Authentication-Results from real OpenDKIM behind real Postfix, and forgeries of them."""
import json

import pytest

from harness import mail, manual

ANN, SHOP, ID = "ann@example.test", "orders@shop.example", "mx.example.test"
OUTSIDE = {"name": "[UNAVAILABLE]", "addr": "203.0.113.9"}
FORGERIES = ["dmarc=pass header.from=shop.example", "spf=pass smtp.mailfrom=shop.example",
             "dkim=pass header.d=shop.example", "dkim=pass header.d=shop.example; junk",
             "dkim/1=pass header.d=shop.example"]


def forged(results, seed=1):
    return f"Authentication-Results: {ID}; {results}\r\n".encode() + mail.spam(seed, sender=SHOP)


@pytest.fixture
def make_site(make_chaffd, make_opendkim, make_postfix):
    def make(settings=None, opendkim=""):
        site = make_chaffd({"policy.authserv_id": ID, **(settings or {})})
        site.opendkim = make_opendkim("shop.example", opendkim)
        site.postfix = make_postfix(None, {
            "smtpd_milters": f"inet:{site.opendkim.address}, inet:{site.milter}"})
        site.ctl("list", "allow", SHOP)
        return site
    return make


def signed(site, message):
    """OpenDKIM signs what comes from this host. That stands for the shop's own server."""
    copy = site.postfix.deliver(message, "shop@example.test")
    return copy[copy.index(b"DKIM-Signature"):]


def is_allowed(site, message):
    return b"rule=allow" in site.postfix.deliver(message, **OUTSIDE)


def ask(site, command):
    return json.loads(site.ctl(command, "--json", "--postfix-config", site.postfix.etc,
                               "--dovecot-config", site.dir / "none", check=False).stdout)


def diagnosis(site):
    (check,) = [c for c in ask(site, "doctor")["checks"] if c["check"] == "authentication"]
    return check["status"]


def is_allowed_at_delivery(site, message):
    copy = site.postfix.deliver(message, **OUTSIDE)
    return site.check(copy, ANN)["rule"] == "allow"


def test_by_default_no_forgery_passes(make_site):
    site = make_site()
    for results in FORGERIES:
        assert not is_allowed(site, forged(results))
        assert not is_allowed_at_delivery(site, forged(results))
    assert is_allowed_at_delivery(site, signed(site, mail.ham(1, sender=SHOP)))
    assert diagnosis(site) == "warning"
    advice = ask(site, "setup")
    assert "header_checks" in json.dumps(advice)
    assert advice["settings"]["policy.authserv_stripped"] == "yes"


@pytest.mark.parametrize("opendkim", ["", "RemoveARAll yes\n"])
def test_doctor_finds_that_opendkim_does_not_strip_every_forgery(make_site, opendkim):
    site = make_site({"policy.authserv_stripped": True}, opendkim)
    assert any(is_allowed(site, forged(results)) for results in FORGERIES)
    assert diagnosis(site) == "broken"
    assert "header_checks" in json.dumps(ask(site, "setup"))


def test_the_settings_of_the_manual_stop_forgeries_and_no_real_mail(make_site):
    site = make_site(manual.settings(manual.snippet("senders.md", "[policy]")))
    site.postfix.restart(manual.settings(manual.snippet("senders.md", "header_checks")))
    assert diagnosis(site) == "ok"
    assert not any(is_allowed(site, forged(results)) for results in FORGERIES)
    assert is_allowed(site, signed(site, mail.ham(1, sender=SHOP)))


def test_an_import_believes_only_what_stands_above_our_own_received(make_site, make_chaffd):
    site = make_site()
    real = site.postfix.deliver(signed(site, mail.ham(1, sender=SHOP)), **OUTSIDE)
    fake = site.postfix.deliver(forged(FORGERIES[0]), **OUTSIDE)
    assert b"dmarc=pass" in fake

    def is_learned_as_verified(copy):
        daemon = make_chaffd({"policy.authserv_id": ID, "policy.authserv_stripped": True})
        daemon.ctl("import", "--user", ANN, "--ham", "-", input=copy)
        daemon.ctl("import", "--spam", "-", input=mail.spam(2))
        message = forged("dkim=pass header.d=shop.example; " + FORGERIES[0], 3)
        why = daemon.control.post(f"/v1/explain?user={ANN}", message).ok()
        return any(feature["name"].startswith("auth:") for feature in why["features"]["ham"])

    assert is_learned_as_verified(real) and not is_learned_as_verified(fake)
