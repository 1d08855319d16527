"""Keyed targets are updated in place."""

from support.syncs import chiefly, only

FEED = {"key": "id", "latest_by": "at", "deleted_when": "op/D"}
HEAD = "id,op,at,v\n"


@chiefly("postgresql", "sqlite")
def test_a_feed_keeps_what_the_owner_added(nightly):
    nightly.set(**FEED).put(p1=HEAD + "1,I,1,a\n2,I,1,b\n3,I,1,c\n").run()
    children = "CREATE TABLE $S.notes (id bigint, FOREIGN KEY (id) REFERENCES $T (id) ON DELETE CASCADE)"
    nightly.sql(
        f"ALTER TABLE $T ADD mine text; UPDATE $T SET mine = 'yes'; {children}; INSERT INTO $S.notes VALUES (2)"
    )
    assert nightly.put(p2=HEAD + "2,U,3,B\n3,D,3,\n").run() == {"objectsAdded": 1, "rowsUpdated": 1, "rowsRemoved": 1}
    assert nightly.put(p0=HEAD + "2,U,2,late\n3,U,2,late\n4,I,2,d\n").run() == {"objectsAdded": 1, "rowsAdded": 1}
    assert nightly.rows("id v mine") == ["1|a|yes", "2|B|yes", "4|d|NULL"]
    assert "notes" in nightly.put(p3=HEAD + "2,D,4,\n").refusal()
    nightly.put(p3=None, p2=None).run("--delete")
    assert nightly.rows("id v mine") == ["1|a|yes", "2|late|yes", "3|late|NULL", "4|d|NULL"]
    assert nightly.rows("id", "notes") == ["2"]


@only("sqlite")
def test_an_object_that_only_grows_needs_no_other(nightly):
    nightly.set(**FEED).put(p1=HEAD + "1,I,1,a\n" * 999, p2=HEAD + "1,U,2,b\n").run()
    nightly.put(p2=HEAD + "1,U,2,b\n1,U,3,c\n").run()
    assert nightly.rows() == ["1|c"] and nightly.result["bytesRead"] < 999


@chiefly("mariadb")
def test_keys_are_compared_exactly(nightly):
    keys = ["a", "A", "a ", "x" * 300 + "1", "x" * 300 + "2"]
    nightly.set(key="id").put(p1="id,v\n" + "".join(f"{key},1\n" for key in keys)).run()
    assert nightly.rows("id") == sorted(keys)
    assert "id = 'A' is in more than one row" in nightly.put(p2="id,v\nA,2\n").refusal()
    assert "id = 'b' is in more than one row" in nightly.put(p2="id,v\nb,2\nb,3\n").refusal()


@only("mariadb", "sqlite")
def test_a_collation_never_joins_two_keys(nightly):
    collation = "NOCASE" if nightly.dialect == "sqlite" else "utf8mb4_general_ci"
    nightly.target.create("t", f"id varchar(9) COLLATE {collation} PRIMARY KEY, v text")
    nightly.set(key="id").put(p1="id,v\na,x\n").run()
    assert "collation" in nightly.put(p2="id,v\nA,y\n").refusal() and nightly.rows() == ["a|x"]


@only("sqlite")
def test_a_null_key_is_a_bad_row(nightly):
    assert "t/p1.csv: row 2: the key column id is NULL" in nightly.set(key="id").put(p1="id,v\n1,a\n,b\n").refusal()
    assert nightly.set(max_bad_rows=1).run()["rowsAdded"] == 1
    assert "max-bad-rows" in nightly.put(p2="id,v\n2,a\n,c\n").refusal()


@chiefly("mariadb")
def test_the_key_and_the_order_may_change(nightly):
    nightly.put(p1=HEAD + "k,I,2,a\nk,U,1,b\nm,D,1,c\n").run()
    assert "latest-by" in nightly.set(key="id").refusal() and len(nightly.rows()) == 3
    if nightly.dialect == "mysql":
        assert "empty the target" in nightly.refusal("--set=latest-by=at") and len(nightly.rows()) == 3
        nightly.sql("DELETE FROM $T")
    nightly.set(latest_by="at").run()
    assert nightly.rows() == ["k|a", "m|c"] and "add the key id" in nightly.messages
    nightly.set(latest_by="_object", deleted_when="op/D").run()
    assert nightly.rows() == ["k|b"] and nightly.run() == {}
    nightly.options.clear()
    assert "has the key id" in nightly.refusal()


@only("postgresql", "mariadb")
def test_the_owner_s_rows_are_adopted(nightly):
    nightly.target.create("t", "id bigint, v text, mine text")
    nightly.sql("INSERT INTO $T VALUES (1, 'old', 'yes'), (9, 'old', NULL)")
    nightly.set(key="id", load_mode="replace").put(p="id,v\n1,a\n2,b\n").run()
    assert nightly.rows("id v mine") == ["1|a|yes", "2|b|NULL"] and nightly.run() == {}


@chiefly("sqlite")
def test_a_key_moves_between_partitions(nightly):
    nightly.set(**FEED).put(d__1___p=HEAD + "1,I,1,a\n2,I,1,b\n").run(path="t/d=1")
    nightly.put(d__2___p=HEAD + "1,U,2,A\n", d__2___q=HEAD + "3,I,1,c\n").run(path="t/d=2")
    assert nightly.rows("id v d") == ["1|A|2", "2|b|1", "3|c|2"]
    nightly.put(d__2___p=None).run("--delete", path="t/d=2")
    nightly.run(path="t/d=1")
    nightly.check()
    nightly.run()
    nightly.check()
