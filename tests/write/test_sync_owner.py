"""The target belongs to its owner."""

import pytest
from support.databases import ANY_INDEX, MYSQLD
from support.syncs import chiefly, only

A, B = "id,v\n1,a\n", "id,v\n2,b\n"
REPLACE = "--set=load-mode=replace"
CHILDREN = "CREATE TABLE $S.notes (id bigint, FOREIGN KEY (id) REFERENCES $T (id) ON DELETE CASCADE)"


@only("postgresql", "mariadb")
def test_values_enter_the_types_that_the_target_has(nightly):
    zoned = "timestamptz" if nightly.dialect == "postgresql" else "timestamp(6) NULL"
    types = "id smallint, n int, paid boolean, bit int, due date, amount decimal(9,2), f float4"
    uuid_type = "char(36)" if MYSQLD and nightly.dialect == "mysql" else "uuid"
    nightly.target.create("t", f"{types}, seen {zoned}, c char(4), u {uuid_type}")
    before = nightly.target.types("t")
    header, uuid = "id,n,paid,bit,due,amount,f,seen,c,u\n", "0A0B0C0D-0000-4000-8000-00000000000F"
    nightly.put(
        p=f"{header}1,7.0,1,true,1969-12-31 00:00:00,1.5e1,0.1,2024-01-31 08:00:00,ab,{uuid}\n2,-3e2,0,false,,0.5,,,,\n"
    )
    assert "time-zone" in nightly.refusal()
    nightly.set(time_zone="+08:00").run()
    assert nightly.target.types("t") == before | {"_object_id": "bigint"}
    assert nightly.rows("n bit due amount") == ["-300|0|NULL|0.50", "7|1|1969-12-31|15.00"]
    utc = "SET timezone = 'UTC'" if nightly.dialect == "postgresql" else "SET time_zone = '+00:00'"
    assert nightly.sql(f"{utc}; SELECT id FROM $T WHERE paid AND seen = '2024-01-31 00:00:00'") == "1\n"
    nightly.run("--verify")
    assert "the column amount" in nightly.put(q="id,amount\n3,TBD\n").refusal()
    assert "70000" in nightly.put(q="id,amount\n70000,0.125\n").refusal("--set=alter=none")
    assert nightly.run() == {"objectsAdded": 1, "rowsAdded": 1}
    assert nightly.sql("SELECT id FROM $T WHERE amount = 0.125") == "70000\n"


@only("postgresql")
def test_a_type_that_we_do_not_know_must_keep_each_value(nightly):
    nightly.target.create("t", "id int, span interval, doc jsonb")
    nightly.lake.put({"t/a.jsonl": '{"id": 1, "span": "2 days", "doc": {"b": 1e2, "a": "\\u00e9"}}\n'})
    assert nightly.run()["rowsAdded"] == 1 and nightly.run("--verify") == {}
    nightly.lake.put({"t/b.jsonl": '{"id": 2, "span": "1 hour"}\n'})
    assert "would change '1 hour'" in nightly.refusal()


@chiefly("sqlite")
def test_rows_that_are_not_ours(nightly):
    nightly.target.create("t", "id bigint, v text")
    nightly.sql("INSERT INTO $T VALUES (9, 'z')")
    assert "load-mode" in nightly.put(p1=A).refusal() and "load-mode" in nightly.refusal("--set=load-mode=append")
    assert nightly.run(REPLACE, "--dry-run")["rowsAdded"] == 1 and nightly.rows() == ["9|z"]
    assert nightly.run(REPLACE)["rowsRemoved"] == 1 and nightly.run(REPLACE) == {}
    nightly.sql("UPDATE $T SET _object_id = NULL")
    assert "didn't load" in nightly.refusal() and "didn't load" in nightly.refusal("--verify")
    nightly.run(REPLACE)
    nightly.lake.put({"other/p.csv": B})
    assert "has the rows of" in nightly.refusal("--set=target=t", path="other")
    nightly.run("--set=target=t", REPLACE, path="other")
    assert nightly.rows() == ["2|b"]


@pytest.mark.parametrize("key", [None, "id"])
@chiefly("sqlite")
def test_what_was_taken_away_is_loaded_again(nightly, key):
    nightly.put(p1=A, p2=B).set(**({"key": key} if key else {})).run()
    for damage in ("DELETE FROM $T WHERE id = 2", "ALTER TABLE $T DROP COLUMN v", "DROP TABLE $T"):
        nightly.sql(damage)
        nightly.run()
        assert nightly.rows() == ["1|a", "2|b"]
    nightly.sql("UPDATE $T SET v = 'B' WHERE id = 2")
    assert "those of t/p2.csv (" in nightly.refusal("--verify")


@chiefly("mariadb", "sqlite")
def test_replacing_loses_nothing_of_the_owner_s(nightly):
    nightly.target.create("t", "id bigint PRIMARY KEY, v text, reviewed text, seen int DEFAULT 0")
    nightly.put(p1=A, p2=B, p3="id,v\n3,c\n").run()
    nightly.sql(f"UPDATE $T SET reviewed = 'yes' WHERE id = 1; {CHILDREN}; INSERT INTO $S.notes VALUES (2)")
    nightly.put(p3="id,v\n3,C\n").run()
    assert "reviewed" in nightly.put(p1=None).refusal("--delete", "--dry-run") and "reviewed" in nightly.refusal(
        "--delete"
    )
    assert "notes" in nightly.put(p2="id,v\n2,B\n").refusal("--keep")
    assert "values of its own" in nightly.put(p4="id,reviewed\n4,no\n").refusal("--keep")
    assert nightly.rows("id v reviewed") == ["1|a|yes", "2|b|NULL", "3|C|NULL"]
    assert nightly.rows("id", "notes") == ["2"]


@only("mariadb")
def test_deleting_never_reaches_a_table_that_the_server_hides(nightly):
    server, schema = nightly.target.server, nightly.target.schema
    nightly.url = server.confined_to(schema).url
    nightly.set(key="id").put(p1=A, p2=B, p3="id,v\n3,c\n").run()
    assert nightly.put(p3=None).run("--delete")["rowsRemoved"] == 1
    notes = f"{server.new_database()}.notes"
    nightly.sql(f"{CHILDREN.replace('$S.notes', notes)}; INSERT INTO {notes} VALUES (2)")
    assert nightly.put(p2="id,v\n2,B\n").run()["rowsUpdated"] == 1
    assert "doesn't show to this user" in nightly.put(p2=None).refusal("--delete")
    nightly.sql(f"GRANT REFERENCES ON *.* TO {schema}")
    assert "notes" in nightly.refusal("--delete")
    assert nightly.rows() == ["1|a", "2|B"] and nightly.sql(f"SELECT id FROM {notes}") == "2\n"
    nightly.sql(f"GRANT SELECT ON {notes} TO {schema}; DELETE FROM {notes}")
    assert nightly.run("--delete")["rowsRemoved"] == 1


@only("mariadb")
def test_a_hidden_table_is_safe_when_it_refers_to_a_plain_index(nightly):
    server, schema = nightly.target.server, nightly.target.schema
    nightly.url = server.confined_to(schema).url
    nightly.put(p1=A, p2=B, p3="id,v\n3,c\n", p4="id,v\n4,d\n").run()
    nightly.sql("CREATE TABLE $S.gone (id bigint)")
    nightly.sql("CREATE TRIGGER $S.note AFTER DELETE ON $T FOR EACH ROW INSERT INTO $S.gone VALUES (OLD.id)")
    assert nightly.put(p4=None).run("--delete")["rowsRemoved"] == 1
    nightly.sql("DROP TRIGGER $S.note; ALTER TABLE $T ADD KEY (id)")
    assert nightly.put(p3=None).run("--delete")["rowsRemoved"] == 1
    notes = f"{server.new_database()}.notes"
    nightly.sql(f"{ANY_INDEX} {CHILDREN.replace('$S.notes', notes)}; INSERT INTO {notes} VALUES (2)")
    assert "doesn't show to this user" in nightly.put(p2=None).refusal("--delete")
    assert nightly.rows() == ["1|a", "2|b"] and nightly.sql(f"SELECT id FROM {notes}") == "2\n"


@only("mariadb")
def test_a_table_that_cannot_roll_back_is_refused(nightly):
    nightly.target.create("t", "id bigint")
    nightly.sql("ALTER TABLE $T ENGINE = MyISAM")
    assert "undo" in nightly.put(p=A).refusal()


@only("postgresql")
def test_rows_that_a_trigger_drops_fail_the_table(nightly):
    nightly.target.create("t", "id bigint, v text")
    nightly.sql(
        """CREATE FUNCTION $S.no() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER no BEFORE INSERT ON $T FOR EACH ROW EXECUTE FUNCTION $S.no()"""
    )
    assert "trigger" in nightly.put(p=A).refusal() and "trigger" in nightly.refusal("--set=key=id")
    nightly.sql("DROP TRIGGER no ON $T; CREATE TRIGGER no BEFORE DELETE ON $T FOR EACH ROW EXECUTE FUNCTION $S.no()")
    nightly.run()
    assert "trigger" in nightly.put(p=B).refusal()


@only("mariadb")
def test_json_enters_a_json_column(nightly):
    nightly.target.create("t", "id int, doc json")
    nightly.lake.put({"t/a.jsonl": '{"id": 1, "doc": {"b": 1.50, "a": "\\u00e9"}}\n{"id": 2}\n'})
    assert nightly.run()["rowsAdded"] == 2 and nightly.run("--verify") == {}
