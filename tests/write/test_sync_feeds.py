"""With only a key, sync keeps a database equal to the source of a change feed."""

import random

from support.feeds import FIRST, LOAD, SECOND, event, events, topic
from support.results import table
from support.syncs import only


def test_dms(nightly):
    table(nightly.set(key="id", columns="id,v").lake, {LOAD: "1,a\n2,b\n3,c\n"})
    assert nightly.run()["rowsAdded"] == 3
    table(nightly.lake, {"20240402-000000000.csv": "U,1,new\nD,2,\n"})
    assert nightly.run() == {"objectsAdded": 1, "rowsUpdated": 1, "rowsRemoved": 1}
    table(nightly.lake, {FIRST: "U,1,late\nU,2,late\n", "LOAD00000002.csv": "4,d\n"})
    assert nightly.run() == {"objectsAdded": 2, "rowsAdded": 1}
    assert nightly.rows() == ["1|new", "3|c", "4|d"]


def test_dms_refuses_a_row_that_has_changed_its_key(nightly):
    table(nightly.set(key="id", columns="id,v").lake, {LOAD: "1,a\n2,b\n", FIRST: "U,1,c\nI,3,d\nU,3,e\n"})
    nightly.run("--commit-every", "1")
    table(nightly.lake, {SECOND: "U,3,f\nU,7,b\n"})
    assert "id = '7' is updated" in nightly.refusal() and nightly.rows() == ["1|c", "2|b", "3|e"]
    nightly.set(latest_by="_object").run()
    assert nightly.rows() == ["1|c", "2|b", "3|f", "7|b"]


def test_dms_refuses_a_move_to_a_key_that_was_deleted(nightly):
    table(nightly.set(key="id", columns="id,v").lake, {LOAD: "1,a\n2,b\n", FIRST: "D,2,\n"})
    nightly.run()
    for changes in "U,2,a\n", "I,2,c\nD,2,\nU,2,a\n", "U,2,a\nD,2,\n":
        table(nightly.lake, {SECOND: changes})
        assert "id = '2' is updated" in nightly.refusal()
    table(nightly.lake, {SECOND: "I,2,c\nU,2,d\nU,1,e\n"})
    nightly.run()
    assert nightly.rows() == ["1|e", "2|d"]


@only("sqlite")
def test_a_full_load_with_names_is_followed_by_its_changes(nightly):
    table(nightly.set(key="id").lake, {LOAD: "id,v\n1,a\n2,b\n"})
    nightly.run()
    table(nightly.lake, {f"2024/03/31/{FIRST}": "Op,id,v\nU,1,new\nD,2,\n"})
    nightly.run()
    assert nightly.rows() == ["1|new"]


def test_debezium(nightly):
    chance, source = random.Random(2), {}
    nightly.set(key="id")
    for night in range(3):
        partitions = [[], []]
        for key in chance.choices(range(20), k=60):
            op = chance.choice("ud") if key in source else "c"
            source[key] = f"v{chance.random()}"
            partitions[key % 2].append(event(op, id=key, v=source.pop(key) if op == "d" else source[key]))
        table(nightly.lake, {topic(100 * night, n): events(*changes) for n, changes in enumerate(partitions)})
        assert nightly.run()["objectsAdded"] == 2
        assert nightly.rows() == sorted(f"{key}|{value}" for key, value in source.items())

    for change, cause in [(event("t"), "truncated"), (event("u", id=1, v="x"), "another partition")]:
        table(nightly.lake, {topic(900): events(change)})
        assert cause in nightly.refusal() and len(nightly.rows()) == len(source)
