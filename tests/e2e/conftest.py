"""Fixtures. Each make_X has a twin module_X, whose servers last for a whole test file."""
import contextlib
import resource

import pytest

pytest.register_assert_rewrite("harness")

from harness.chaffd import Chaffd  # noqa: E402
from harness.dovecot import Dovecot  # noqa: E402
from harness.opendkim import OpenDKIM  # noqa: E402
from harness.opensmtpd import OpenSMTPD  # noqa: E402
from harness.postfix import Postfix  # noqa: E402
from harness.postgres import Postgres  # noqa: E402
from harness.rspamd import Rspamd  # noqa: E402
from harness.sendmail import Sendmail  # noqa: E402
from harness.system import built, connect, open_folder  # noqa: E402


def factory(server_class, scope):
    """A fixture that makes servers, each in its own folder, and stops them at the end."""
    @pytest.fixture(scope=scope)
    def fixture():
        with contextlib.ExitStack() as stack:
            def make(*arguments, start=True, **options):
                server = server_class(stack.enter_context(open_folder()), *arguments, **options)
                stack.callback(lambda: print(f"{server_class.__name__}:\n{server.log[-6000:]}"))
                stack.callback(server.stop)
                return server.start() if start else server
            yield make
    return fixture


make_chaffd, module_chaffd = factory(Chaffd, "function"), factory(Chaffd, "module")
make_dovecot, module_dovecot = factory(Dovecot, "function"), factory(Dovecot, "module")
make_opendkim = factory(OpenDKIM, "function")
module_opensmtpd = factory(OpenSMTPD, "module")
make_postfix, module_postfix = factory(Postfix, "function"), factory(Postfix, "module")
make_postgres, module_postgres = factory(Postgres, "function"), factory(Postgres, "module")
make_rspamd = factory(Rspamd, "function")
make_sendmail, module_sendmail = factory(Sendmail, "function"), factory(Sendmail, "module")


@pytest.fixture
def chaffd(make_chaffd):
    """A fresh daemon with the default settings."""
    return make_chaffd()


@pytest.fixture(scope="module")
def trained(module_chaffd):
    """A daemon that tells mail.spam() from mail.ham(), shared by a test file."""
    return module_chaffd().train()


@pytest.fixture(scope="module")
def postgres(module_postgres):
    if b"libpq.so" not in built("chaffd").read_bytes():
        pytest.skip("built without PostgreSQL")
    return module_postgres()


@pytest.fixture(scope="module")
def personal(module_chaffd):
    """As `trained`, but reports stay personal, so that no test's wrong labels sway another's."""
    return module_chaffd({"learning.daily_cap": 0}).train()


@pytest.fixture
def user(request):
    """A mailbox of this test's own."""
    return request.node.originalname[5:45].strip("_") + "@example.test"


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("selenium", reason="needs the package python3-selenium")
    from harness.browser import Browser
    with open_folder() as path:
        chromium = Browser(path)
        try:
            yield chromium.start()
        finally:
            chromium.stop()


@pytest.fixture
def page(browser):
    """The browser. A script error or a breach of the page's policy fails the test."""
    yield browser
    browser.reset()
    assert browser.complaints() == []


@pytest.fixture
def folder():
    """Like tmp_path, but open to other users and short enough for sockets."""
    with open_folder() as path:
        yield path


@pytest.fixture
def sockets():
    """Opens connections that are closed after the test."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    with contextlib.ExitStack() as stack:
        yield lambda address, count: [stack.enter_context(connect(address)) for _ in range(count)]
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)
