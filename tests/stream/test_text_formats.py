"""The three text streams hold the same values, whichever way they came to be rendered."""

import csv
import io
import json
import random

import pytest
from support.results import table

PIECES = ["a", "é", "杭", ",", '"', "\n", "\r\n", "\t", "\\", " ", "\\N", "\\.", "\x01", "x" * 15, "y" * 33]


def csv_field(value):
    if value is None:
        return ""
    plain = value and not set(value) & set(',"\r\n') and value == value.strip(" ") and value not in ("\\N", "\\.")
    return value if plain else '"' + value.replace('"', '""') + '"'


def tsv_field(value):
    return "\\N" if value is None else value.translate({92: "\\\\", 9: "\\t", 10: "\\n", 13: "\\r"})


def random_rows(rng, count):
    def text():
        return None if rng.random() < 0.1 else "".join(rng.choices(PIECES, k=rng.randrange(5)))

    return [{"id": str(n), "s": text(), "u": text()} for n in range(count)]


@pytest.mark.parametrize("seed", range(4))
def test_streams_match_a_model(lake, seed):
    rng = random.Random(seed)
    rows = []
    for number in range(4):
        own = random_rows(rng, rng.choice([3, 3000]))
        names = rng.sample(["id", "s", "u"], 3) if number else ["id", "s", "u"]
        if seed % 2:
            text = "".join(json.dumps({name: row[name] for name in names}) + "\n" for row in own)
        else:
            lines = [names, *([csv_field(row[name]) for name in names] for row in own)]
            text = "".join(",".join(line) + "\n" for line in lines)
        table(lake, {f"k=a, {number}/f": text})
        rows += [row | {"k": f"a, {number}"} for row in own]

    wanted = "id,s,u,k\n" + "".join(",".join(map(csv_field, row.values())) + "\n" for row in rows)
    assert len(list(csv.reader(io.StringIO(wanted, newline="")))) == len(rows) + 1
    typed = [row | {"id": row["id"] if seed % 2 else int(row["id"])} for row in rows]
    streams = {
        "data.csv": wanted,
        "data.tsv": "".join("\t".join(map(tsv_field, row.values())) + "\n" for row in rows),
        "data.jsonl": "".join(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in typed),
    }
    # The first is rendered while the objects are profiled, and the others from their profiles.
    for name in rng.sample(list(streams), 3):
        assert lake.cat(f"lake/t/{name}") == streams[name]


def test_a_guess_that_turns_out_wrong_is_rendered_again(lake):
    many = "".join(f"{n},TRUE,01/02/2024\n" for n in range(20_000))
    table(lake, {"a.csv": f"id,b,d\n{many}", "b.csv": f"id,b,d\n{many}1.5,maybe,13/02/2024\n"})
    lines = lake.cat("lake/t/data.jsonl").splitlines()
    assert lines[0] == '{"id":0,"b":"TRUE","d":"2024-02-01"}' and len(lines) == 40_001
    assert lines[-1] == '{"id":1.5,"b":"maybe","d":"2024-02-13"}'
