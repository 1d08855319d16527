"""What merge keeps, refuses and deletes."""

import gzip
import json
import random
import socket
import time

import pytest
from support.fake_s3 import refuse
from support.jobs import Job, column, files, shard
from support.mounts import Gate
from support.tools import free_port


def test_a_failed_shard_keeps_its_object_and_the_others_go_on(lake, postgresql):
    database = shard(postgresql, 1, table="a")
    shard(postgresql, 1, table="b", database=database)
    job = Job(lake, postgresql, databases=database)
    job.run()
    postgresql.sql("UPDATE b SET v = 2; UPDATE a SET v = 2; ALTER TABLE a ADD big text", database)
    postgresql.sql("UPDATE a SET big = repeat('x', 60000000)", database)
    assert f"{database}/a: row 1" in job.refusal("--prune")
    assert (column(lake, "v", "a"), column(lake, "v", "b")) == ([1], [2])


def test_rows_that_a_policy_hides_fail_the_shard(lake, postgresql):
    database = shard(postgresql, 1, table="a")
    shard(postgresql, 2, table="b", database=database)
    postgresql.sql(
        f"""CREATE USER {database} PASSWORD '{postgresql.password}'; GRANT SELECT ON a, b TO {database};
        ALTER TABLE a ENABLE ROW LEVEL SECURITY""",
        database,
    )
    job = Job(lake, postgresql.url.replace(postgresql.user, database), databases=database)
    assert "row-level security" in job.refusal()
    assert lake.ls("lake") == ["b"]


def test_nothing_is_pruned_for_a_server_that_is_down(lake, mariadb):
    database, port = shard(mariadb, 1), free_port()
    query = f"SELECT '127.0.0.1' host, {{}} port, '{database}' db_name, 'one' instance_id"
    job = Job(lake, servers_query=query.format(mariadb.port), servers_from=mariadb.url)
    job.run()
    before = files(lake.root)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", port))
        status, output = job.change(servers_query=query.format(port)).attempt("--prune")
    assert status == 5 and f"one/{database}" in output and files(lake.root) == before


def big_shard(server, rows):
    """Rows of a kilobyte that hardly compress."""
    database = server.new_database()
    if server.scheme == "mysql":
        server.sql(f"CREATE TABLE t SELECT CAST(seq AS SIGNED) v, random_bytes(1000) r FROM seq_1_to_{rows}", database)
    else:
        noise = "SELECT string_agg(md5(v * 100 + n || ''), '') FROM generate_series(1, 32) n"
        server.sql(f"CREATE TABLE t AS SELECT v, ({noise}) r FROM generate_series(1, {rows}) v", database)
    return database


@pytest.fixture(scope="module")
def big(mariadb):
    return big_shard(mariadb, 40_000)


def test_a_failed_upload_is_aborted(fake_lake, mariadb, big):
    fake_lake.server.fault(refuse(403, "AccessDenied"), "part", skip=1, times=None, before=True)
    assert f"{big}/t: " in Job(fake_lake, mariadb, databases=big).refusal()
    assert fake_lake.server.count("create") == fake_lake.server.count("abort") == 1
    assert not fake_lake.server.uploads and not any(key.endswith(".gz") for key in fake_lake.server.objects)


def test_a_connection_lost_among_the_rows_is_not_their_end(fake_lake, mariadb, big):
    gate = Gate(fake_lake.server, ".gz", "create")
    with Job(fake_lake, mariadb, databases=big).start() as process:
        gate.wait_for_download()
        mariadb.sql("KILL " + mariadb.sql(f"SELECT max(id) FROM information_schema.processlist WHERE db = '{big}'"))
        gate.open()
    assert process.returncode == 5
    assert not fake_lake.server.uploads and not any(key.endswith(".gz") for key in fake_lake.server.objects)


def test_a_collision_is_refused_before_anything_is_written(lake, mariadb):
    first, second = shard(mariadb, 1), shard(mariadb, 2)
    output = Job(lake, mariadb, databases=f"{first},{second}", partitions="i=${instance}").refusal()
    assert first in output and second in output and not files(lake.root)


def test_only_prune_deletes_and_only_what_the_job_wrote(lake, mariadb):
    kept, gone, theirs = (shard(mariadb, n) for n in (1, 2, 3))
    job = Job(lake, mariadb, databases=f"{kept},{gone}", partitions="db=${database}")
    job.run()
    Job(lake, mariadb, name="other/job.ini", databases=theirs, partitions="db=${database}").run("--prune")
    lake.put({f"t/db={gone}/mine.csv": "v\n4\n"})
    mariadb.sql(f"DROP DATABASE {gone}")
    for options in ([], ["--dry-run", "--prune"]):
        assert f"--prune deletes these:\n  t/db={gone}/part-0-t.csv.gz\n" in job.run(*options)
        assert sorted(column(lake, "v")) == [1, 2, 3, 4]
    job.run("--prune")
    assert sorted(column(lake, "v")) == [1, 3, 4]


@pytest.mark.parametrize("key", ["t/part-0-t.csv.gz", "t/_schema.json"])
def test_a_foreign_object_in_the_way_is_not_touched(lake, mariadb, key):
    lake.put({key: "{}"})
    job = Job(lake, mariadb, databases=shard(mariadb, 1), partitions="")
    for _ in range(2):
        assert "merge didn't write it" in job.refusal("--prune") and files(lake.root)[key] == b"{}"


def test_a_renamed_job_owns_its_objects_and_a_copy_does_not(lake, mariadb):
    first, second = shard(mariadb, 1), shard(mariadb, 2)
    original = Job(lake, mariadb, databases=f"{first},{second}")
    original.run()
    copy = Job(lake, mariadb, name="copy.ini", databases=first, partitions="db=${database}")
    assert "count twice" in copy.refusal("--prune") and sorted(column(lake, "v")) == [1, 2]
    original.path.unlink()
    copy.run("--prune")
    assert column(lake, "v") == [1]


def test_version_1_of_the_ledger(lake, mariadb):
    database = shard(mariadb, 1)
    objects = f"""[
        {{"key": "t/day=2020-01-01/part-0-t.csv.gz", "job": "old:/job.ini",
          "shard": "127.0.0.1:{mariadb.port}/{database}/t", "series": "t/day=DATE/part-0-t.csv.gz"}},
        {{"key": "t/day=2020-01-01/part-0-u.csv.gz", "job": "old:/job.ini", "shard": "gone/gone/u"}}]"""
    lake.put({"_merge.json": f'{{"format": 1, "objects": {objects}}}'})
    lake.put({entry["key"]: gzip.compress(b"v\n0\n") for entry in json.loads(objects)})
    job = Job(lake, mariadb, databases=database, partitions="day=${date}")
    job.run("--prune")
    assert column(lake, "v") == [0, 1]
    lake.put({"_merge.json": '{"format": 2, "objects": []}'})
    assert "_merge.json" in job.refusal()


@pytest.mark.long
@pytest.mark.parametrize("kind", ["lake", "s3_lake"])
def test_kills_leave_whole_objects_and_a_rerun_is_exact(request, mariadb, postgresql, kind):
    lake = request.getfixturevalue(kind)
    sources = [(server, big_shard(server, 12_000)) for server in (mariadb, postgresql)]
    job = Job(lake, mariadb, postgresql, databases=",".join(database for _, database in sources))
    start = time.monotonic()
    job.run()
    span, chance, kills = time.monotonic() - start, random.Random(8), 0
    for number in range(1, 21):
        for server, database in sources:
            server.sql(f"UPDATE t SET v = -{number} WHERE v <= 1", database)
        with job.start() as process:
            time.sleep(chance.uniform(0, span))
            process.kill()
        kills += process.returncode == -9
        assert len(column(lake, "v")) == 24_000
    job.run()
    assert kills and sorted(column(lake, "v")) == sorted(2 * [-20, *range(2, 12_001)])
