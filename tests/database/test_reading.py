"""What the drivers must not miss or leave behind when they read, seen through merge."""

import os
import re
import subprocess

import pytest
from support.databases import PASSWORD, Relay, run_pgbouncer
from support.jobs import Job, column, shard
from support.tools import BINARY, program

# Each leaves b with the one row 2, and an older snapshot sees no row in it.
REPLACEMENTS = [
    ("mariadb", "CREATE TABLE new SELECT 2 v; RENAME TABLE b TO old, new TO b"),
    ("postgresql", "BEGIN; TRUNCATE b; INSERT INTO b VALUES (2); COMMIT"),
    ("postgresql", "BEGIN; INSERT INTO c VALUES (2); ALTER TABLE b RENAME TO old; ALTER TABLE c RENAME TO b; COMMIT"),
]


@pytest.mark.parametrize(("engine", "replacement"), REPLACEMENTS)
@pytest.mark.parametrize("moment", [b"b. LIMIT 0", b"a.\0*$"])
def test_a_table_that_is_replaced_gives_its_old_rows_or_its_new(lake, request, engine, replacement, moment):
    """Just before b is locked, and while a is read."""
    server, user, results = request.getfixturevalue(engine), f"u{os.urandom(4).hex()}", []
    database = shard(server, table="c", database=shard(server, 1, table="b", database=shard(server, 1, table="a")))
    login, timeout = (
        ("IDENTIFIED BY", "lock_wait_timeout = 0") if engine == "mariadb" else ("PASSWORD", "lock_timeout = 1")
    )
    grants = "".join(f"GRANT SELECT (v) ON {table} TO {user};" for table in "abc")
    server.sql(f"CREATE USER {user} {login} '{PASSWORD}'; {grants}", database)

    def up(data):
        if re.search(moment, data) and data.count(b"SELECT") and not results:
            results.append(server.run(f"SET {timeout}; {replacement}", database))
        return data

    with Relay(server, up) as relay:
        Job(lake, relay.url.replace(server.user, user), databases=database, tables="a, b", tls="off").run()
    replaced = results[0].returncode == 0
    assert replaced == (b"LIMIT" in moment) and column(lake, "v", "b") == [2 if replaced else 1]


def test_a_parent_holds_the_heirs_that_the_job_leaves_unnamed(lake, postgresql):
    database = shard(postgresql, 1)
    postgresql.sql(
        """CREATE TABLE child () INHERITS (t); CREATE TABLE grandchild () INHERITS (child);
        INSERT INTO child VALUES (2); INSERT INTO grandchild VALUES (3)""",
        database,
    )
    job = Job(lake, postgresql, databases=database, tables="t")
    job.run()
    assert column(lake, "v") == [1, 2, 3]
    assert "grandchild" in job.change(tables="t, child").refusal()
    job.change(skip_tables="grandchild").run()
    assert (column(lake, "v"), column(lake, "v", "child")) == ([1], [2])


@pytest.mark.parametrize("mode", ["require", "verify"])
def test_no_login_goes_to_a_mysql_server_without_tls(lake, mariadb, mode):
    sent = bytearray()
    with Relay(mariadb, lambda data: sent.extend(data) or data) as relay:
        assert "no TLS" in Job(lake, relay.url, databases="%", tls=mode).refusal()
    assert not sent


def test_a_mysql_server_without_tls_never_gets_the_password_as_it_is(lake, mariadb):
    """MySQL wants the whole password at a user's first login."""
    database, sent = shard(mariadb, 1), bytearray()
    with Relay(mariadb.confined_to(database), lambda data: sent.extend(data) or data) as relay:
        Job(lake, relay.url, databases=database).run()
    assert sent and PASSWORD.encode() not in sent and column(lake, "v") == [1]


@pytest.mark.long
def test_no_login_follows_a_greeting_that_needed_no_waiting_for(lake, mariadb, tmp_path):
    sent = bytearray()
    slowly = [program("strace"), "-fo/dev/null", "-e", "inject=connect:delay_exit=300000"]
    with Relay(mariadb, lambda data: sent.extend(data) or data) as relay:
        keys = f"destination = {tmp_path}/out\nservers = {relay.url}\ndatabases = %\ntls = require\n"
        (tmp_path / "job.ini").write_text(f"[merge]\n{keys}")
        merge = [BINARY, "merge", "--state-dir", tmp_path / "state", tmp_path / "job.ini"]
        assert b"no TLS" in subprocess.run([*slowly, *merge], capture_output=True).stderr
    assert not sent


def test_nothing_sticks_to_a_pooled_connection(lake, postgresql):
    database = shard(postgresql, 1)
    settings = "SELECT pg_backend_pid(), name, setting FROM pg_settings"
    with run_pgbouncer(postgresql) as pooler:
        before = pooler.sql(settings, database)
        Job(lake, pooler, databases=database).run()
        assert pooler.sql(settings, database) == before
    assert column(lake, "v") == [1]


def test_a_mysql_vector_is_binary(lake, mariadb):
    """MySQL 9 describes a VECTOR as it does a VARBINARY, but for the type's number."""
    database, renumbered = mariadb.new_database(), []
    mariadb.sql("CREATE TABLE t (v varbinary(4)); INSERT INTO t VALUES (x'000080bf')", database)
    described = b"\x0c\x3f\x00\x04\x00\x00\x00"

    def down(data):
        renumbered.append(described + b"\xfd" in data)
        return data.replace(described + b"\xfd", described + b"\xf2")

    with Relay(mariadb, down=down) as relay:
        Job(lake, relay.url, databases=database).run()
    assert any(renumbered) and "\\x000080bf" in lake.cat("lake/t/data.csv")
