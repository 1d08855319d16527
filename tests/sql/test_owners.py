"""A load keeps what the target's owner put there: types, columns, and the rows of other tables."""

import datetime
import re
import subprocess
from decimal import Decimal

import pytest
from support.databases import ANY_INDEX, MYSQLD
from support.targets import MariaDBTarget, PostgreSQLTarget, scripts
from support.tools import program, wait_until

SERVERS = ["postgresql", "mysql"]
ALL = pytest.mark.parametrize(
    "target", [*SERVERS, "sqlite", "duckdb", pytest.param("clickhouse", marks=pytest.mark.long)], indirect=True
)
WITH_ZONES = pytest.mark.parametrize(
    "target", [*SERVERS, "duckdb", pytest.param("clickhouse", marks=pytest.mark.long)], indirect=True
)
ZONED = {"mysql": "TIMESTAMP NULL", "clickhouse": "DateTime('Asia/Tokyo')"}


def create(target, columns):
    """ClickHouse's columns take NULL only when told to, and its DATE is a short one."""
    if target.dialect == "clickhouse":
        columns = ", ".join(f"{column} NULL" for column in columns.split(", "))
    target.create("t", columns)
    return target.types("t")


@ALL
def test_values_that_fit_enter_the_owners_types(lake, target):
    before = create(
        target,
        "id BIGINT, paid BOOLEAN, due DATE, amount DECIMAL(9,2), n BIGINT, bit SMALLINT, day DATE, "
        "code INT, word BOOLEAN, r DOUBLE PRECISION",
    )
    header = "id,paid,due,amount,n,bit,day,code,word,r\n"
    rows = "1,1,,1.5e1,7.0,true,2024-01-31 00:00:00,12,true,0.1\n2,0,,3.250,9007199254740993.0,false,,-3,0,2\n"
    lake.put({"t/a.csv": header + rows})
    output = target.load(scripts(lake, target, "alter=none", "column.code=string", "column.amount=string")("t"))
    assert target.types("t") == before and "column" not in output
    wanted = {"id": [1, 2], "paid": [True, False], "due": [None, None], "amount": [15, Decimal("3.25")]}
    wanted |= {"n": [7, 9007199254740993], "bit": [1, 0], "day": [datetime.date(2024, 1, 31), None]}
    target.check("t", wanted | {"code": [12, -3], "word": [True, False], "r": [0.1, 2.0]})


@ALL
def test_a_value_that_does_not_fit_is_named_and_changes_nothing(lake, target):
    misfits = {"amount": "TBD", "code": "007", "paid": "2", "due": "2024-01-31 08:00:00", "r": "9007199254740993"}
    before = create(target, "id BIGINT, amount DECIMAL(9,2), code INT, paid BOOLEAN, due DATE, r DOUBLE PRECISION")
    for name, value in misfits.items():
        lake.put({f"{name}/a.csv": f"id,{name},added\n1,,x\n2,{value},x\n"})
    script = scripts(lake, target, "target=t")
    for name, value in misfits.items():
        output = target.refusal(script(name))
        assert f"the column {name} is " in output and f"cannot hold '{value}' (alter = any would" in output
    assert target.types("t") == before
    target.check("t", {"id": []})


@WITH_ZONES
def test_columns_widen_within_their_kind_unless_alter_is_none(lake, target):
    coarse = {"mysql": "DATETIME", "postgresql": "timestamp(0)", "duckdb": "TIMESTAMP_S"}
    columns = "id SMALLINT, edge SMALLINT, n INT, d DECIMAL(4,1), s VARCHAR(2), kept VARCHAR(2)"
    before = create(target, f"""{columns}, w {coarse.get(target.dialect, "DateTime('UTC')")}""")
    lake.put({"t/a.csv": "id,edge,n,d,s,kept,w,new\n32768,-32768,0.25,1234.25,long,éé,2024-01-31 01:02:03.75,x\n"})
    assert "alter = widen would" in target.refusal(scripts(lake, target, "alter=none")("t"))
    assert target.types("t") == before

    output = target.load(scripts(lake, target)("t"))
    changed = {"id", "n", "d", "w", *(["s"] if target.dialect in SERVERS else [])}
    assert {name for name in before if f"changed the column {name} from" in output} == changed
    assert "added the column new" in output and target.types("t")["s"] == before["s"]
    wanted = {"id": [32768], "edge": [-32768], "n": [Decimal("0.25")], "d": [Decimal("1234.25")], "s": ["long"]}
    target.check("t", wanted | {"kept": ["éé"], "w": [datetime.datetime(2024, 1, 31, 1, 2, 3, 750000)]})


@WITH_ZONES
def test_a_time_needs_a_zone_to_enter_a_column_with_one(lake, target):
    create(target, f"id INT, seen {ZONED.get(target.dialect, 'TIMESTAMPTZ')}".removesuffix(" NULL"))
    lake.put({"t/a.csv": "id,seen\n1,2024-01-31 08:00:00\n", "u/a.csv": "id,seen\n2,2024-01-31T00:00:00.5Z\n"})
    output = target.refusal(scripts(lake, target, "alter=any")("t"))
    assert "the column seen is" in output and "time-zone" in output
    script = scripts(lake, target, "time-zone=+08:00", "target=t", "load-mode=append")
    target.load(script("t"))
    target.load(script("u"))
    named = scripts(lake, target, "time-zone=Asia/Shanghai", "load-mode=append")("t")
    if target.dialect == "mysql":
        assert "does not know the time zone Asia/Shanghai" in target.refusal(named)
    else:
        target.load(named)
    epoch = {"mysql": "unix_timestamp(seen)", "clickhouse": "toFloat64(seen)"}.get(target.dialect)
    query = f"SELECT DISTINCT id, {epoch or 'extract(epoch FROM seen)'} FROM {target.table('t')} ORDER BY id"
    assert [float(word) for word in target.sql(query).replace("|", " ").split()] == [1, 1706659200, 2, 1706659200.5]


@pytest.mark.parametrize("target", [*SERVERS, "duckdb"], indirect=True)
def test_enums_and_uuids_take_their_own_values(lake, target):
    labels, key = "ENUM ('new', 'paid')", "123e4567-e89b-12d3-a456-426614174000"
    if target.dialect == "postgresql":
        target.sql(f"CREATE SCHEMA {target.schema}; CREATE TYPE {target.schema}.state AS {labels}")
        labels = f"{target.schema}.state"
    has_uuid = not (MYSQLD and target.dialect == "mysql")
    before = create(target, f"id INT, state {labels}, k {'UUID' if has_uuid else 'CHAR(36)'}")
    rows = {"t": f"paid,{key}", "word": f"lost,{key}", "place": f"2,{key}", "key": "new,123"}
    script = scripts(
        lake.put({f"{name}/a.csv": f"id,state,k\n1,{row}\n" for name, row in rows.items()}), target, "target=t"
    )
    assert all("state" in target.refusal(script(name)) for name in ("word", "place"))
    assert not has_uuid or "the column k is" in target.refusal(script("key"))
    target.load(script("t"))
    assert target.types("t") == before
    target.check("t", {"id": [1], "state": ["paid"], "k": [key]})


@ALL
def test_replace_keeps_what_the_owner_filled_in(lake, target):
    create(target, "id INT, v TEXT, k INT, reviewed TEXT, idle TEXT")
    target.sql(f"ALTER TABLE {target.table('t')} ADD COLUMN stamp INT DEFAULT 5")
    target.sql(f"INSERT INTO {target.table('t')} VALUES (1, 'a', 1, 'yes', NULL, 5), (2, 'b', 2, NULL, NULL, 5)")
    lake.put({"t/k=1/a.csv": "id,v\n1,A\n", "t/k=2/a.csv": "id,v\n2,B\n"})
    script = scripts(lake, target, "load-mode=replace")
    for path in "t", "t/k=1":
        assert "lose the values of the column reviewed" in target.refusal(script(path))
    target.load(script("t/k=2"))
    target.check("t", {"id": [1, 2], "v": ["a", "B"], "reviewed": ["yes", None], "stamp": [5, 5]})


@pytest.mark.parametrize("action", ["CASCADE", "SET NULL"])
@pytest.mark.parametrize("target", [*SERVERS, "sqlite"], indirect=True)
def test_replace_never_reaches_through_a_foreign_key(lake, target, action):
    table, own = target.table("t"), f"FOREIGN KEY (boss, k) REFERENCES {target.table('t')} (id, k) ON DELETE CASCADE"
    create(target, f"id INT, boss INT, k INT, PRIMARY KEY (id, k), {own}")
    key = "" if target.dialect == "sqlite" else "(id, k)"
    target.create("notes", f"b INT, a INT, FOREIGN KEY (a, b) REFERENCES {table} {key} ON DELETE {action}")
    target.sql(f"INSERT INTO {table} VALUES (7, NULL, 1), (8, NULL, 2), (9, 8, 2)")
    target.sql(f"INSERT INTO {target.table('notes')} VALUES (1, 7)")
    lake.put({"t/k=1/a.csv": "id,boss\n7,\n", "t/k=2/a.csv": "id,boss\n5,\n"})
    script = scripts(lake, target, "load-mode=replace")
    for path in "t", "t/k=1":
        assert "notes" in target.refusal(script(path)).partition("through a foreign key")[0]
    target.load(script("t/k=2"))
    target.check("t", {"id": [5, 7]})
    target.check("notes", {"a": [7]})


@pytest.mark.parametrize("unfinished", ["_temporary/0/k=1/b.csv", "k=1/.b.csv.inprogress.1f", ".spark-staging-1/b"])
def test_replace_waits_for_a_writer(lake, unfinished):
    lake.put({"t/k=1/a.csv": "id,v\n1,a\n", "t/k=2/a.csv": "id,v\n2,b\n", f"t/{unfinished}": "id,v\n3,c\n"})
    replace = "--set", "load-mode=replace"
    for path in "t", "t/k=1":
        named = re.search(r"(\S+) is unfinished", lake.refusal(f"lake/{path}/load/sqlite.sql", *replace))[1]
        assert f"t/{unfinished}".startswith(named)
        assert "DELETE" in lake.cat(f"lake/{path}/load/sqlite.sql", *replace, "--set", f"exclude={named}")
    assert "INSERT" in lake.cat("lake/t/load/sqlite.sql")
    assert not unfinished.startswith("k=1") or "DELETE" in lake.cat("lake/t/k=2/load/sqlite.sql", *replace)


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
def test_replace_empties_a_table_only_on_evidence(lake, target):
    script = scripts(lake.put({"t/a.csv": "id,v\n1,a\n"}), target, "load-mode=replace")("t")
    target.load(script)
    lake.put({"t/a.csv": ""})
    options = "--layout", "tables", "--schema", target.schema, "--set", "load-mode=replace"
    assert "no object is left" in lake.refusal(f"{target.schema}/t/load/sqlite.sql", *options)
    lake.put({"t/a.csv": "id,v\n"})
    target.load(script)
    target.check("t", {"id": []})


@ALL
def test_a_pipe_fails_when_cat_does(lake, target, tmp_path):
    lake.put({"t/a.csv": "id,v\n1,a\n2,b\n3,c,extra\n4,d\n"})
    script = tmp_path / ("clickhouse.sh" if target.dialect == "clickhouse" else f"{target.dialect}.sql")
    for table, setting in ("t", "alter=any"), ("missing", "alter=any"), ("t", "alter=wrong"):
        done = lake.run("cat", lake.source, f"lake/{table}/load/{script.name}", "--set", setting)
        script.write_bytes(done.stdout)
        assert done.returncode and target.attempt(script)[0]


@pytest.mark.parametrize(
    ("mode", "write", "message"),
    [
        ("refuse", "INSERT INTO {} VALUES (2, 'b', NULL)", "already holds rows"),
        ("replace", "INSERT INTO {} VALUES (2, 'b', 'yes')", "the column mine"),
    ],
)
@pytest.mark.parametrize("target", SERVERS, indirect=True)
def test_checks_hold_after_a_wait_for_another_writer(lake, target, mode, write, message):
    create(target, "id INT, v TEXT, mine TEXT")
    script = scripts(lake.put({"t/a.csv": "id,v\n1,a\n"}), target, f"load-mode={mode}")("t")
    mysql = target.dialect == "mysql"
    command = [*target.command("-"), *(["--unbuffered", "-N"] if mysql else ["-qAt"])]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=lake.environment | target.login, **pipes) as writer:
        print(f"BEGIN; {write.format(target.table('t'))}; SELECT 1;", file=writer.stdin, flush=True)
        writer.stdout.readline()
        load = target.start(script)
        waits = (
            "SHOW STATUS LIKE 'innodb_row_lock_current_waits'"
            if mysql
            else "SELECT count(*) FROM pg_locks WHERE NOT granted"
        )
        wait_until(lambda: target.sql(waits).split()[-1] != "0", "the load to wait")
        writer.communicate("COMMIT;\n")
    assert message in load.communicate(timeout=60)[0] and load.returncode
    target.check("t", {"id": [2]})


def test_mysql_loads_past_a_transaction_on_another_table_of_the_database(lake, mariadb, tmp_path):
    target = MariaDBTarget(tmp_path, mariadb)
    target.create("other", "id INT")
    script = scripts(lake.put({"t/a.csv": "id,v\n1,a\n", "u/a.csv": "id,v\n2,b\n"}), target)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*mariadb.client(), "--unbuffered"], env=mariadb.environment, **pipes) as writer:
        print(f"BEGIN; INSERT INTO {target.table('other')} VALUES (1); SELECT 1;", file=writer.stdin, flush=True)
        writer.stdout.readline()
        target.load(script("t", "ddl")), target.load(script("t"))
        lake.environment |= target.login
        done = lake.run("sync", "--schema", target.schema, lake.source, f"{target.schema}/u", mariadb.url)
        assert done.returncode == 0, done.stderr
    target.check("t", {"id": [1]}), target.check("u", {"id": [2]})


def test_postgresql_checks_types_that_the_script_does_not_know(lake, postgresql, tmp_path):
    target = PostgreSQLTarget(tmp_path, postgresql)
    target.create("t", "id INT, host INET, cost MONEY, doc JSONB")
    lake.put({"t/a.csv": 'id,host,doc\n1,10.1.2.3,"{""a"": 1}"\n', "u/a.csv": "id,cost\n1,1.005\n"})
    script = scripts(lake, target, "target=t")
    assert "cost is money, which would change '1.005'" in target.refusal(script("u"))
    target.load(script("t"))
    target.check("t", {"id": [1], "host": ["10.1.2.3/32"], "doc": [{"a": 1}]})


def test_mariadb_takes_rows_that_are_too_wide_for_innodb(lake, mariadb, tmp_path):
    target = MariaDBTarget(tmp_path, mariadb)
    names = [f"c{number}" for number in range(250)]

    def put(path, length, *ids):
        rows = [",".join([str(number), *["x" * length] * len(names)]) for number in ids]
        lake.put({f"{path}/a.csv": "\n".join([",".join(["id", *names]), *rows, ""])})

    put("t/k=1", 38, 1), put("t/k=2", 2, 2), put("short", 2, 1)
    script = scripts(lake, target, "load-mode=replace")
    target.load(script("t")), target.load(script("short"))
    if not MYSQLD:  # MySQL goes by the number of columns alone
        target.load(script("short"))
    assert "cannot undo a load" in target.refusal(script("t/k=2"))
    script = scripts(lake, target, "load-mode=replace", "mysql-atomic=false")
    target.sql(f"ALTER TABLE {target.table('t')} ADD UNIQUE (id)")
    put("t/k=2", 2, 3, 1)
    assert "Duplicate" in target.refusal(script("t/k=2"))
    target.check("t", {"id": [1, 2]})
    put("t/k=2", 3, 3)
    target.load(script("t/k=2"))
    target.check("t", {"id": [1, 3], "c249": ["x" * 38, "xxx"]})
    target.check("short", {"id": [1]})
    assert ("MyISAM" if MYSQLD else "InnoDB") in target.sql(f"SHOW CREATE TABLE {target.table('short')}")


def test_no_reader_sees_half_a_load_into_aria_even_if_its_client_is_killed(lake, mariadb, tmp_path):
    target = MariaDBTarget(tmp_path, mariadb)
    header, rest = ",".join(f"c{number}" for number in range(250)), f",{'x' * 38}" * 249
    script, table = scripts(lake, target, "load-mode=replace", "mysql-atomic=false"), target.table("t")
    lake.put({"t/a.csv": f"{header}\n1{rest}\n"})
    target.load(script("t"))
    target.sql(f"CREATE TRIGGER {target.table('slow')} AFTER DELETE ON {table} FOR EACH ROW DO sleep(1)")
    lake.put({"t/a.csv": f"{header}\n2{rest}\n3{rest}\n"})
    with target.start(script("t")) as client:
        deleting = (
            f"SELECT id FROM information_schema.processlist WHERE state = 'User sleep' AND db = '{target.schema}'"
        )
        wait_until(lambda: target.sql(deleting), "the deletion")
        client.kill()
    assert target.sql(f"SELECT c0 FROM {table} ORDER BY c0").split() == ["2", "3"]


def test_a_first_load_into_aria_that_is_interrupted_leaves_no_rows(lake, mariadb, tmp_path):
    target = MariaDBTarget(tmp_path, mariadb)
    header, rest = ",".join(f"c{number}" for number in range(250)), f",{'x' * 38}" * 249
    lake.put({"t/a.csv": f"{header}\n1{rest}\n2{rest}\n3{rest}\n"})
    script, table = scripts(lake, target)("t"), target.table("t")
    target.load(script.parents[1] / "ddl/mysql.sql")
    target.create("pause", "seconds INT")
    target.sql(f"INSERT INTO {target.table('pause')} VALUES (60)")
    pause = f"sleep(if(NEW.c0 = 2, (SELECT seconds FROM {target.table('pause')}), 0))"
    target.sql(f"CREATE TRIGGER {target.table('slow')} AFTER INSERT ON {table} FOR EACH ROW SET @slept = {pause}")
    asleep = f"SELECT id FROM information_schema.processlist WHERE state = 'User sleep' AND db = '{target.schema}'"
    with target.start(script) as client:
        wait_until(lambda: target.sql(asleep), "the second row")
        target.sql(f"KILL {target.sql(asleep)}")
        assert client.wait() != 0
    assert "t" not in target.sql(f"SHOW TABLES FROM {target.schema}").split()
    target.sql(f"UPDATE {target.table('pause')} SET seconds = 0")
    target.load(script)
    target.check("t", {"c0": [1, 2, 3]})
    assert target.sql(f"SHOW TABLES FROM {target.schema}").split() == ["pause", "t"]
    assert "slow" in target.sql(f"SHOW TRIGGERS FROM {target.schema}")


@pytest.mark.parametrize("key", ["PRIMARY KEY (id)", "UNIQUE (id)", "KEY (id)", "KEY (id), UNIQUE (unset)"])
def test_replace_never_reaches_a_table_that_mariadb_hides(lake, mariadb, tmp_path, key):
    owner = MariaDBTarget(tmp_path, mariadb)
    owner.create("t", f"id INT, v TEXT, unset INT, twice INT AS (2 * id) VIRTUAL, {key}")
    target = MariaDBTarget(tmp_path, mariadb.confined_to(owner.schema))
    target.schema = owner.schema
    script = scripts(lake.put({"t/a.csv": "id,v\n1,a\n2,b\n"}), target, "load-mode=replace")
    for _ in range(2):
        target.load(script("t"))
    notes = f"{mariadb.new_database()}.notes"
    reference = f"FOREIGN KEY (id) REFERENCES {owner.table('t')} (id) ON DELETE CASCADE"
    owner.sql(f"{ANY_INDEX} CREATE TABLE {notes} (id INT, {reference})")
    owner.sql(f"INSERT INTO {notes} VALUES (1), (2)")
    assert "cannot see" in target.refusal(script("t"))
    assert owner.sql(f"SELECT count(*) FROM {notes}") == "2\n"
    owner.sql(f"DELETE FROM {notes}")
    target.load(scripts(lake, target, "load-mode=replace", "mysql-sees-all=true")("t"))
    owner.sql(f"DELETE FROM {owner.table('t')}")
    target.load(script("t"))


def test_mariadb_keeps_a_zero_in_a_column_that_counts_up(lake, mariadb, tmp_path):
    target = MariaDBTarget(tmp_path, mariadb)
    target.create("t", "id INT AUTO_INCREMENT PRIMARY KEY, v TEXT")
    target.load(scripts(lake.put({"t/a.csv": "id,v\n0,a\n5,b\n"}), target)("t"))
    target.check("t", {"id": [0, 5]})


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
def test_a_conflict_clause_of_the_target_loses_no_row(lake, target):
    target.create("t", "id INTEGER UNIQUE ON CONFLICT REPLACE, v TEXT")
    assert "UNIQUE" in target.refusal(scripts(lake.put({"t/a.csv": "id,v\n1,a\n1,b\n"}), target)("t"))
    target.check("t", {"id": []})


def test_sqlite_never_moves_or_shares_a_target_unasked(lake, tmp_path):
    def load(path, *options):
        script = lake.cat(f"{path}/load/sqlite.sql", "--layout", "schemas", "--set", "load-mode=replace", *options)
        command = [program("sqlite3"), tmp_path / "target.db"]
        return subprocess.run(command, input=script, env=lake.environment, capture_output=True, text=True)

    lake.put({"a/orders/x.csv": "id,v\n1,a\n"})
    assert load("a/orders").returncode == 0
    lake.put({"b/orders/x.csv": "id,v\n2,b\n"})
    assert "made for another table" in load("b/orders", "--set", "exclude=a/*").stderr
    assert "went to orders before" in load("a/orders").stderr
    assert load("b/orders").returncode == load("a/orders", "--set", "target=orders").returncode == 0
