"""A large object is read in slices, with the same result as in one piece."""

from support.results import table

FILLER = "x" * 1000
ROWS = 40_000


def test_slices_that_start_inside_quotes_lose_nothing(lake):
    text = "id,s\n" + "".join(f'{n},"{n},a\n{n},{FILLER}\n{n},b"\n' for n in range(ROWS))
    table(lake, {"a.csv": text})
    assert lake.cat("lake/t/data.csv") == text


def test_a_bad_row_in_a_late_slice_has_its_line(lake):
    table(lake, {"a.csv": "id,s\n" + f"1,{FILLER}\n" * ROWS + "1,2,3\n"})
    assert f"line {ROWS + 2}:" in lake.refusal("lake/t/data.csv")


def test_json_keys_keep_their_first_seen_order(lake):
    early, late = f'{{"a":1,"s":"{FILLER}"}}\n', f'{{"b":true,"s":"{FILLER}","a":2.5}}\n'
    table(lake, {"a.json": early * (ROWS // 2) + late * (ROWS // 2)})
    assert lake.cat("lake/t/data.csv") == "a,s,b\n" + f"1,{FILLER},\n" * (ROWS // 2) + f"2.5,{FILLER},true\n" * (
        ROWS // 2
    )
    assert lake.cat("lake/t/data.tsv").endswith(f"2.5\t{FILLER}\t1\n")
