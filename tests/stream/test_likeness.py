"""Objects that are like their neighbours are passed over, and no type or row shows it."""

import json
import random

import pytest
from support.results import rows_of, table, types_of

# Each spelling, and what it is in a column of numbers or of booleans. A word makes a column text.
NUMBERS = {"7": 7, "NA": None, "x": "x"}
FLAGS = {"true": True, "TRUE": True, "y?": "y?"}


def wanted_column(spellings, meanings):
    values = [meanings[spelling] for spelling in spellings]
    return spellings if any(isinstance(value, str) for value in values) else values


@pytest.mark.parametrize("seed", range(3))
def test_a_mount_follows_objects_that_come_and_go_among_many_alike(lake, seed):
    rng, objects = random.Random(seed), {}

    def put(place, number="7", flag="true", swapped=False):
        objects[place] = number, flag
        text = f"flag,number\n{flag},{number}\n" if swapped else f"number,flag\n{number},{flag}\n"
        table(lake, {f"p={place // 20}/{place:02}.csv": text})

    for place in range(0, 60, 2):
        put(place)
    mount = lake.mount("--ttl=0")
    for _ in range(40):
        odd = [place for place, (number, flag) in sorted(objects.items()) if number == "x" or flag == "y?"]
        if odd and rng.random() < 0.45:
            del objects[odd[0]]
            table(lake, {f"p={odd[0] // 20}/{odd[0]:02}.csv": None})
        else:
            put(rng.randrange(60), rng.choice([*NUMBERS]), rng.choice([*FLAGS]), rng.random() < 0.1)
        rows = [json.loads(line) for line in (mount / "lake/t/data.jsonl").read_text().splitlines()]
        numbers, flags = map(list, zip(*[objects[place] for place in sorted(objects)], strict=True))
        assert [row["number"] for row in rows] == wanted_column(numbers, NUMBERS)
        assert [row["flag"] for row in rows] == wanted_column(flags, FLAGS)
        assert [row["p"] for row in rows] == [place // 20 for place in sorted(objects)]


def test_known_values_count_anew_beside_other_neighbours(lake):
    """The last object has nothing new in either column, but only there does 2.155 stand beside a decimal comma."""
    texts = ["1\t1", "1\t1", "2.155\t1", "1\t12,75", "2.155\t12,75"]
    table(lake, {f"{n}.csv": f"a\tb\n{text}\n" for n, text in enumerate(texts[:-1])})
    assert types_of(lake)["a"] == "decimal(4,3)"
    table(lake, {"9.csv": f"a\tb\n{texts[-1]}\n"})
    assert types_of(lake)["a"] == "string"


def test_each_of_many_headerless_objects_gets_its_names(lake):
    table(lake, {f"{n}.csv": f"{n},x\n" for n in range(1, 9)})
    assert len(rows_of(lake)) == 8
    table(lake, {"0.csv": "id,v\n0,x\n"})
    assert rows_of(lake) == [{"id": n, "v": "x"} for n in range(9)]
