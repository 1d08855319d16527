"""Servers with TLS, beside the plain ones of every test folder."""

import pytest
from support.databases import run_mariadb, run_postgresql


@pytest.fixture(scope="session")
def tls_mariadb():
    with run_mariadb(tls=True) as server:
        yield server


@pytest.fixture(scope="session")
def tls_postgresql():
    with run_postgresql(tls=True) as server:
        yield server


@pytest.fixture(params=["mariadb", "postgresql"])
def server(request):
    return request.getfixturevalue(request.param)
