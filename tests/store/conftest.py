"""Opening stores."""

import pytest
from support.store_shell import StoreShell


@pytest.fixture
def open_store(tmp_path):
    """Upper-case arguments are variables, the others options. HOME is the test's own folder."""
    opened = []

    def start(source, server=None, wrapper=(), **settings):
        variables = (server.environment if server else {}) | {k: v for k, v in settings.items() if not k.islower()}
        shell = StoreShell(tmp_path, source, variables, {k: v for k, v in settings.items() if k.islower()}, wrapper)
        opened.append(shell)
        shell.info = shell.receive()
        return shell

    yield start
    for shell in opened:
        shell.close()


@pytest.fixture
def open_fake(open_store, fake_s3):
    """Opens the fake server's bucket, and forgets the probe."""

    def start(source="s3://tests", **settings):
        shell = open_store(source, fake_s3, **settings)
        fake_s3.reset()
        return shell

    return start
