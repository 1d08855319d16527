"""What sync loads, refuses and reports."""

import contextlib
import datetime
import decimal
import json
import random
import sqlite3
import subprocess

import pytest
from support.databases import PASSWORD, Relay, run_pgbouncer
from support.fake_s3 import error_reply
from support.logged_tables import DeltaTable, IcebergTable, delta_field, parquet, put_table
from support.syncs import Nightly, chiefly, only, open_target
from support.tools import BINARY, ROOT, module

A, B = "id,v\n1,a\n", "id,v\n2,b\n"


def typed_columns(count):
    """The extremes of each type, and then seeded values."""
    chance, number = random.Random(1), decimal.Decimal

    def moment():
        return datetime.datetime.min + datetime.timedelta(microseconds=chance.randrange(315537897600 * 10**6))

    columns = {
        "id": ([], iter(range(count)).__next__),
        "flag": ([None], lambda: chance.random() < 0.5),
        "whole": ([-(2**63), 2**63 - 1, 0, None], lambda: chance.randrange(-(10**12), 10**12)),
        "exact": (
            [number("0.00001"), number("-" + "9" * 25 + ".99999"), number("10000.00000"), number("0.00000"), None],
            lambda: number(chance.randrange(-(10**15), 10**15) // 10 ** chance.randrange(15)).scaleb(-5),
        ),
        "real": ([5e-324, -1.7976931348623157e308, 0.1, None], lambda: chance.uniform(-1e6, 1e6)),
        "day": ([datetime.date.min, datetime.date.max, None], lambda: moment().date()),
        "clock": ([datetime.time.min, datetime.time.max, None], lambda: moment().time()),
        "wall": ([datetime.datetime.min, datetime.datetime.max, None], moment),
        "zoned": ([None], lambda: moment().replace(tzinfo=datetime.UTC)),
        "bytes": ([b"", bytes(range(256)), None], lambda: chance.randbytes(chance.randrange(9))),
        "nested": ([[], None], lambda: [chance.randrange(99)]),
        "text": (["", "\\N", "\\.", "a\tb\r\n'\"\\", "😀 ", "x" * 253, "x" * 254, "y" * 70000, None], lambda: "é"),
    }
    return {name: first + [more() for _ in range(count - len(first))] for name, (first, more) in columns.items()}


def check_every_type(nightly):
    columns = typed_columns(900)
    nightly.lake.put({"t/a.parquet": parquet(module("pyarrow").table(columns))})
    assert nightly.run() == {"objectsAdded": 1, "rowsAdded": 900}
    nightly.target.check("t", columns)
    nightly.run("--verify")


def test_every_type_arrives_exactly(nightly):
    check_every_type(nightly)


@only("mariadb")
def test_a_server_that_forbids_local_files_gets_inserts(nightly):
    nightly.sql("SET GLOBAL local_infile = OFF")
    try:
        check_every_type(nightly)
    finally:
        nightly.sql("SET GLOBAL local_infile = ON")


@chiefly("postgresql")
def test_a_night_costs_what_changed(nightly):
    assert nightly.put(p5=A, p6=B).run() == {"objectsAdded": 2, "rowsAdded": 2}
    assert nightly.run() == {}
    nightly.put(p1="id,v,w\n3,c,new\n", p6="id,v\n2,B\n4,d\n")
    counts = {"objectsAdded": 1, "objectsChanged": 1, "rowsAdded": 3, "rowsRemoved": 1}
    assert nightly.run("--dry-run") == counts and nightly.rows() == ["1|a", "2|b"]
    assert all(line in nightly.messages for line in ("add the column w", "load t/p1.csv", "reload t/p6.csv"))
    assert "w" not in nightly.target.types("t") and "lacks the column w" in nightly.refusal("--set=alter=none")
    assert nightly.run() == counts and "add the column w" in nightly.messages
    assert nightly.rows("id v w") == ["1|a|NULL", "2|B|NULL", "3|c|new", "4|d|NULL"]
    assert (
        nightly.sql("SELECT object FROM $T JOIN $S._lakemount_objects USING (_object_id) WHERE id = 3") == "t/p1.csv\n"
    )


@chiefly("sqlite")
def test_old_rows_follow_a_new_type_or_setting(nightly):
    nightly.put(p1="id,v\n1,7\n2,NA\n").run()
    assert "maybe" in nightly.put(p2="id,v\n3,maybe\n").refusal() and nightly.rows() == ["1|7", "2|NULL"]
    assert nightly.run("--set=alter=any")["objectsChanged"] == 1 and "change the column v" in nightly.messages
    assert nightly.rows() == ["1|7", "2|NA", "3|maybe"]
    nightly.run("--set=select=id")
    assert nightly.rows() == ["1|NULL", "2|NULL", "3|NULL"]


@only("postgresql", "mariadb")
def test_a_wider_number_reloads_nothing(nightly):
    nightly.put(p1="id,v\n1,7\n").run()
    assert nightly.put(p2="id,v\n2,2.5\n").run() == {"objectsAdded": 1, "rowsAdded": 1}
    nightly.check()


@only("sqlite")
def test_objects_that_vanish_and_come_back(nightly):
    nightly.put(p1=A, p2=B, p3="id,v\n").run()
    assert nightly.put(p3=None).run() == {"objectsRemoved": 1}
    assert "t/p1.csv" in nightly.put(p1=None).refusal()
    assert nightly.run("--keep") == nightly.run() == nightly.run("--delete") == nightly.run("--verify") == {}
    nightly.put(p1=A).run()
    assert nightly.rows() == ["1|a", "2|b"]
    nightly.put(p1=None).run("--keep")
    assert "earlier object" in nightly.put(p1="id,v\n3,cc\n").refusal()
    nightly.run("--keep")
    assert nightly.put(p1=None).run("--delete") == {"objectsRemoved": 1, "rowsRemoved": 1}
    assert nightly.rows() == ["1|a", "2|b"]


@chiefly("sqlite")
def test_only_its_rows_tell_a_restored_object_from_a_namesake_of_its_size(nightly):
    nightly.put(p1=A, p2=B).run()
    nightly.put(p1=None).run("--keep")
    nightly.put(p1=A, p3="id,v,note\n3,c,x\n").run("--keep")
    assert nightly.rows() == ["1|a", "2|b", "3|c"]
    nightly.put(p1=None).run("--keep")
    assert "earlier object" in nightly.put(p1=A.replace("1,a", "4,d")).refusal()
    nightly.run("--keep")
    assert nightly.rows() == ["1|a", "2|b", "3|c", "4|d"]


@only("sqlite")
def test_nothing_is_deleted_while_a_job_writes_or_nothing_is_left(nightly):
    nightly.put(p1=A, p2=B).run()
    assert "_temporary" in nightly.put(p1=None, _temporary___0___p1=A).refusal("--delete")
    nightly.remembers = True
    assert "no object is left" in nightly.put(p2=None, _temporary___0___p1=None).refusal("--delete")
    assert nightly.rows() == ["1|a", "2|b"]
    nightly.put(p3="id,v\n").run("--delete")
    assert nightly.rows() == []


@only("sqlite")
def test_what_a_log_removes_goes_without_asking(nightly):
    table = DeltaTable()
    first, second = table.add({"id": [1, 2]}), table.add({"id": [3]})
    table.commit(first, second)
    put_table(nightly.lake, table.objects)
    nightly.run()
    table.commit({"remove": first["add"]})
    put_table(nightly.lake, table.objects)
    assert nightly.run() == {"objectsRemoved": 1, "rowsRemoved": 2} and nightly.rows("id") == ["3"]


@chiefly("sqlite")
def test_a_partition_leaves_the_others_alone(nightly):
    nightly.put(d__1___p=A, d__2___p=B).run(path="t/d=1")
    assert nightly.rows() == ["1|a"]
    nightly.sql("INSERT INTO $T (id, d) VALUES (9, 2)")
    assert nightly.run(path="t/d=1") == nightly.run("--verify", path="t/d=1") == {}
    assert "load-mode" in nightly.refusal(path="t/d=2")
    nightly.put(d__1___p="id,v\n1,changed\n").run("--set=load-mode=replace", path="t/d=2")
    assert nightly.rows() == ["1|a", "2|b"]
    assert nightly.run() == {"objectsChanged": 1, "rowsAdded": 1, "rowsRemoved": 1}


@chiefly("mariadb")
def test_a_failure_leaves_the_target_as_it_was(nightly):
    nightly.target.create("t", "id bigint, v varchar(9) CHECK (v <> 'bad')")
    nightly.put(p1=A).run()
    assert "t/p3.csv: line 3" in nightly.put(p1="id,v\n1,A\n", p2=B, p3="id,v\n3,c\n4,d,e\n5,f\n").refusal()
    assert "constraint" in nightly.put(p3="id,v\n3,bad\n").refusal().lower() and nightly.rows() == ["1|a"]
    nightly.refusal("--commit-every=1")
    assert nightly.rows() == ["1|A", "2|b"]
    assert nightly.put(p3="id,v\n3,c\n").run() == {"objectsAdded": 1, "rowsAdded": 1}


@only("sqlite")
def test_a_full_disk_is_named(nightly):
    nightly.put(p1=A).run()
    nightly.put(p2="id,v\n" + f"2,{'x' * 99}\n" * 9000)
    limit = ["bash", "-c", 'trap "" XFSZ; ulimit -f 600; exec "$@"', "-", BINARY, *nightly.sync_arguments()]
    done = subprocess.run(limit, env=nightly.lake.environment, capture_output=True, text=True)
    assert done.returncode == 1 and "File too large" in done.stderr and nightly.rows() == ["1|a"]


@only("postgresql")
def test_a_nul_is_refused_by_object_and_column(nightly):
    nightly.lake.put({"t/a.jsonl": '{"v": "a\\u0000b"}\n'})
    assert "t/a.jsonl: the column v" in nightly.refusal() and not nightly.target.types("t")


@chiefly("postgresql")
def test_runs_at_once_load_each_row_once(nightly):
    nightly.put(**{f"p{n}": "id,v\n" + f"{n},a\n" * 300 for n in range(8)}).remembers = True
    runs = [nightly.start(*options) for options in ([], ["--commit-every=8K"], [])]
    assert [run.wait(120) for run in runs] == [0, 0, 0]
    assert nightly.sql("SELECT count(*) FROM $T") == "2400\n"


def test_names_stay_text(nightly):
    name = "a'b\"c`d;\\{{e}}$$%s"
    nightly.lake.put({f"{name}/{name}.csv": "select,order\n1,2\n"})
    nightly.set(key="select").run(path=name)
    nightly.lake.put({f"{name}/{name}.csv": "select,order\n1,3\n"})
    assert nightly.run(path=name) == {"objectsChanged": 1, "rowsUpdated": 1}
    assert nightly.run("--verify", path=name) == {}


@only("sqlite")
def test_a_table_that_fails_does_not_stop_the_others(nightly):
    lake = nightly.lake.put({"a/t/p.csv": A, "a/bad/p.csv": "id,v\n1,a\n2,b,c\n3,d\n", "a/u/p.csv": B})
    arguments = ["sync", "--layout=schemas", lake.source, nightly.url]
    assert lake.run(*arguments, "--dry-run").returncode == 6 and not (lake.scratch / "target.sqlite").exists()
    done = lake.run(*arguments)
    assert done.returncode == 6 and b"a/bad: " in done.stderr and b"FAILED" in done.stdout
    assert (nightly.rows(), nightly.rows(table="u")) == (["1|a"], ["2|b"])
    done = lake.put({"b/t/p.csv": B}).run(*arguments, "--json")
    assert [result["target"] for result in json.loads(done.stdout)] == ["bad", "t", "u", "b__t"]
    assert b"same target" in lake.run(*arguments, "--set=target=one", "--set=load-mode=replace").stderr
    assert not nightly.target.types("one")


@pytest.mark.parametrize("settings", ["", "[shards all]\nschemas = b%\n"], ids=["group", "shard"])
def test_a_group_that_cannot_be_listed_fails_the_night(fake_lake, settings):
    fake_lake.put({"a/t/p.csv": A, "b/u/p.csv": B})
    (fake_lake.scratch / "lake.ini").write_text(settings)

    def deny(request, reply):
        return error_reply(403, "AccessDenied") if request.query.get("prefix", "").endswith("/b/") else None

    fake_lake.server.fault(deny, "list", times=None, before=True)
    options = ["--layout=schemas", "--json", "--config", fake_lake.scratch / "lake.ini"]
    done = fake_lake.run("sync", *options, fake_lake.source, f"sqlite:{fake_lake.scratch}/target.sqlite")
    synced, *missed = json.loads(done.stdout)
    assert (synced["table"], synced["rowsAdded"], done.returncode) == ("a/t", 1, 4)
    assert ["can't be listed" in result["problem"] for result in missed] == [True]
    done = fake_lake.run("scan", *options, fake_lake.source)
    assert [(result["table"], result["rows"]) for result in json.loads(done.stdout)] == [("a/t", 1), ("*", None)]
    assert done.returncode == 6


@only("sqlite")
def test_format_1_of_the_ledger(nightly):
    nightly.set(key="id", latest_by="at", deleted_when="v/gone")
    with contextlib.closing(sqlite3.connect(nightly.lake.scratch / "target.sqlite")) as database:
        database.executescript(
            (ROOT / "tests/write/sync-ledger-v1.sql").read_text().replace("$SOURCE", nightly.lake.source)
        )
    assert nightly.put(p2="id,at,v\n1,1,late\n2,1,late\n3,1,new\n").run() == {"objectsAdded": 1, "rowsAdded": 1}
    assert nightly.rows() == ["1|kept", "3|new"]
    nightly.sql("UPDATE _lakemount_tables SET format = 2")
    assert "format 2" in nightly.refusal()


@only("postgresql")
def test_passwords_come_from_the_client_s_own_files(nightly, mariadb):
    lake = nightly.put(p1=A).lake
    del lake.environment["PGPASSWORD"], lake.environment["MYSQL_PWD"]
    assert nightly.attempt().returncode == nightly.attempt(url=mariadb.url).returncode == 4
    assert "without a password" in nightly.refusal(url=nightly.url.replace("@", f":{PASSWORD}@"))
    (lake.scratch / ".my.cnf").write_text(f"[client]\npassword = {PASSWORD}\n")
    (lake.scratch / ".pgpass").write_text(f"*:*:*:*:{PASSWORD}\n")
    (lake.scratch / ".pgpass").chmod(0o600)
    assert nightly.run() == nightly.run(url=mariadb.url) == {"objectsAdded": 1, "rowsAdded": 1}
    assert "--schema" in nightly.refusal(url=f"{mariadb.url}/other")
    assert "TLS" in nightly.refusal("--tls=require", url=mariadb.url)
    lake.environment["PGSSLMODE"] = "require"
    assert "SSL" in nightly.refusal()


@only("mariadb")
def test_mysql_tls_is_no_weaker_than_the_option_file_asks(nightly, tls_mariadb):
    def options(text):
        (nightly.lake.scratch / ".my.cnf").write_text(f"[client]\n{text}\n")
        return nightly

    nightly.put(p=A)
    for demand in "ssl-mode=REQUIRED", "ssl_mode = 'VERIFY_CA'", "ssl-verify-server-cert":
        assert "no TLS" in options(demand).refusal()
    options("ssl-mode=PREFERRED\nssl-verify-server-cert=0\n[mysqldump]\nssl-verify-server-cert").run()
    options("ssl-mode=REQUIRED").run(url=tls_mariadb.url)
    for demand in "ssl-mode=VERIFY_IDENTITY", "ssl\nssl-verify-server-cert # strict":
        assert "certificate" in options(demand).refusal(url=tls_mariadb.url)
        options(f"{demand}\nssl-ca={tls_mariadb.certificate}").run(url=tls_mariadb.url)


@only("mariadb")
@pytest.mark.parametrize("line", ["ssl-verify-server-cert=0", "ssl-verify-server-cert"])
def test_mysql_s_option_file_never_undoes_tls_verify(nightly, tls_mariadb, line):
    (nightly.lake.scratch / ".my.cnf").write_text(f"[client]\n{line}\n")
    assert "certificate" in nightly.put(p=A).refusal("--tls=verify", url=tls_mariadb.url)


@only("postgresql")
def test_through_a_pooler(nightly, postgresql):
    nightly.put(p1=A, p2=B).set(key="id")
    with run_pgbouncer(postgresql) as pooler:
        nightly.run("--commit-every=1", url=f"{pooler.url}/postgres")
        assert (
            pooler.sql(
                "SHOW timezone; SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory'"
            )
            == "Asia/Kathmandu\n0\n"
        )
    assert nightly.rows() == ["1|a", "2|b"]


@pytest.mark.parametrize("keyed", [False, True])
def test_a_night_without_state_downloads_only_what_is_new(request, fake_lake, keyed):
    nightly, server = Nightly(fake_lake, open_target(request, "sqlite", fake_lake.scratch)), fake_lake.server
    nightly.set(**({"key": "id", "latest_by": "v"} if keyed else {}))
    nightly.put(**{f"d__{n % 3}___p{n}": f"id,v\n{n % 7},{n}\n" for n in range(60)}).run()
    nightly.put(d__1___p100="id,v\n1,100\n")
    server.reset()
    assert nightly.run()["objectsAdded"] == 1
    assert [request.path.rpartition("/")[2] for request in server.requests if request.kind == "get"] == ["p100.csv"]
    nightly.check()


@only("sqlite")
@pytest.mark.parametrize("settings", [{}, {"key": "id"}, {"provenance": "true"}])
def test_a_new_delta_column_reloads_only_the_files_that_hold_it(nightly, settings):
    table, fields = DeltaTable(), [delta_field("id", "long")]
    put_table(nightly.lake, table.commit(table.add({"id": [1]}), table.add({"id": [2], "a": ["early"]})))
    nightly.set(**settings).run()
    for row, (name, changed) in enumerate([("a", 1), ("b", 0)], 3):
        fields.append(delta_field(name, "string"))
        table.metadata["metaData"]["schemaString"] = json.dumps({"type": "struct", "fields": fields})
        before = set(table.objects)
        table.commit(table.metadata, table.add({"id": [row], name: ["new"]}))
        put_table(nightly.lake, {key: table.objects[key] for key in table.objects.keys() - before})
        assert nightly.run().get("objectsChanged", 0) == changed
        assert nightly.run() == nightly.run("--verify") == {}
    assert nightly.rows("id a b") == ["1|NULL|NULL", "2|early|NULL", "3|new|NULL", "4|NULL|new"]


@pytest.mark.parametrize(
    ("default", "settings", "changed"), [({}, {}, 0), ({"initial-default": 7}, {}, 1), ({}, {"rename.k": "j"}, 1)]
)
def test_a_new_iceberg_column_costs_the_footers(request, fake_lake, default, settings, changed):
    nightly, table = Nightly(fake_lake, open_target(request, "sqlite", fake_lake.scratch)), IcebergTable()
    old = table.data(id=[1] * 40, k=[random.Random(n).randbytes(25_000).hex() for n in range(40)])
    put_table(fake_lake, table.commit(old))
    nightly.run()
    table.fields.append({"id": 3, "name": "n", "type": "long"} | default)
    put_table(fake_lake, table.commit(table.data(id=[2], k=["b"], n=[5])))
    assert nightly.set(**settings).run().get("objectsChanged", 0) == changed
    assert changed or nightly.result["bytesRead"] < old["file_size_in_bytes"] / 4
    assert nightly.run() == {}
    nightly.check()


def late_surprises(rows):
    """Each column shows its true type only at the end of the last object, where no sample looks."""
    objects = {
        f"p{part}": "id,word,number,wide\n" + "".join(f"{part * 10**6 + n},{n},,1.5\n" for n in range(rows))
        for part in range(1, 4)
    }
    return objects | {"p3": objects["p3"] + "9,maybe,7,12345.678\n"}


@pytest.mark.parametrize("key", [None, "id"])
@chiefly("mariadb")
def test_a_load_that_resumes_ends_with_the_whole_table_s_types(nightly, key):
    objects = late_surprises(4500)
    nightly.put(**objects | {"p3": objects["p3"] + "1,2,3,4,5,6\n"}).set(alter="none", **({"key": key} if key else {}))
    assert "t/p3.csv" in nightly.refusal("--commit-every=1")
    if not (key and nightly.dialect == "sqlite"):
        assert nightly.sql("SELECT count(*) FROM $T") == "4500\n"
    nightly.put(p3=objects["p3"]).run("--commit-every=1")
    types = nightly.target.types("t")
    assert "text" in types["word"] and "int" in types["number"]
    assert nightly.run("--verify") == {} and nightly.sql("SELECT count(*) FROM $T") == "13501\n"
    assert "maybe" in nightly.put(p4="id,number\n8,maybe\n").refusal("--commit-every=1")


@only("postgresql")
@pytest.mark.long
def test_a_large_load_streams_in_one_transaction(nightly):
    body = "id,v\n" + f"1,{'x' * 9998}\n" * 900
    nightly.put(**{f"p{n}": body for n in range(6)}, p9="id,v\n" + "1,a\n" * 5000 + "1,a,b\n").refusal()
    assert not nightly.target.types("t")
    assert nightly.put(p9=None).run() == {"objectsAdded": 6, "rowsAdded": 5400}
    assert nightly.result["bytesRead"] < 9 * len(body)


@chiefly("sqlite")
def test_the_target_equals_a_selection(nightly):
    nightly.put(d__1___p=A + "5,x\n", d__2___p=B, d__3___p="id,v\n3,c\n")
    nightly.run(path="t/where/d/1..2/where/id/..4/select/id,v")
    assert nightly.rows() == ["1|a", "2|b"] and "d" not in nightly.target.types("t")
    assert nightly.run(path="t/where/d/1..2/where/id/..4/select/id,v") == {}
    later = "t/where/d/2../where/id/..4/select/id,v"
    assert "t/d=1/p.csv" in nightly.refusal(path=later)
    nightly.run("--delete", path=later)
    assert nightly.rows() == ["2|b", "3|c"] and nightly.run("--verify", path=later) == {}


@only("mariadb")
def test_a_selection_of_parquet_gets_types_that_hold_its_values(nightly):
    arrow = module("pyarrow")
    times = arrow.array([10**18, None], arrow.timestamp("ns"))
    nightly.lake.put({"t/a.parquet": parquet(arrow.table({"id": [1, 2], "v": [float("nan"), 1.5], "at": times}))})
    nightly.run(path="t/where/id/1..")
    assert nightly.rows() == ["1|NaN", "2|1.5"] and nightly.target.types("t")["at"] == "datetime"


def test_a_wrong_password_is_tried_once(lake, postgresql):
    logins = []
    lake.put({"a/p.csv": A, "b/p.csv": B}).environment["PGPASSWORD"] = "wrong"
    with Relay(postgresql, lambda data: logins.append(b"application_name" in data) or data) as relay:
        done = lake.run("sync", "--layout=tables", lake.source, relay.url)
    assert done.returncode == 4 and done.stderr.count(b"authentication failed") == 2 and sum(logins) == 1
