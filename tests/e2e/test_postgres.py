"""Several daemons that share one ledger and history through a real PostgreSQL."""
import os

import pytest

from harness.system import built, run


@pytest.fixture(scope="module")
def postgres(module_postgres):
    if b"libpq.so" not in built("tests/unit/test-store").read_bytes():
        pytest.skip("built without PostgreSQL")
    return module_postgres()


def test_the_store_passes_its_unit_tests_on_postgres(postgres):
    run(built("tests/unit/test-store"),
        env={**os.environ, "CHAFFD_TEST_POSTGRES": postgres.database()})
