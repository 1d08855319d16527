"""Columns are matched by name across objects, and headerless objects lean on their siblings."""

import json
import sqlite3

import pytest
from support.results import settings, table, types_of


@pytest.mark.parametrize(
    ("objects", "wanted"),
    [
        (["p $\n1\n", "p €\n2\n", "p €,p $\n3,4\n"], "p,p_2\n1,\n,2\n4,3\n"),
        (["p $,p €\n1,2\n", "p £,x\n3,4\n"], "p,p_2,p_3,x\n1,2,,\n,,3,4\n"),
        (["id,id\n1,2\n", "id_2,id\n4,3\n"], "id,id_2\n1,2\n3,4\n"),
        (["Caf\u00e9,n\nx,1\n", "cafe\u0301,n\ny,2\n"], "café,n\nx,1\ny,2\n"),
        ([f"{'é' * 40}a,{'é' * 40}b\n1,2\n"], f"{'é' * 31},{'é' * 30}_2\n1,2\n"),
        (["a,,b\n1,,2\n"], "a,b\n1,2\n"),
        (["a,b\n1,2\n", "3,4\n", "b,a\n6,5\n", "8,7\n"], "a,b\n1,2\n3,4\n5,6\n7,8\n"),
        (["1,x\n", "id,name\n2,y\n"], "id,name\n1,x\n2,y\n"),
        (["id,name\n", "2,y\n"], "id,name\n2,y\n"),
        (["name,age\nann,3\n", "bo,\ncy,4\n"], "name,age\nann,3\nbo,\ncy,4\n"),
        (["a,b\nw,x\n", "a,b\ny,z\n", "p,q\nr,s\n"], "a,b\nw,x\ny,z\np,q\nr,s\n"),
        (["a,b\nx,1\n", "c,d\ny,z\n"], "a,b,c,d\nx,1,,\n,,y,z\n"),
    ],
)
def test_objects_are_merged_by_name(lake, objects, wanted):
    table(lake, {f"p{n}.csv": text for n, text in enumerate(objects)})
    assert lake.cat("lake/t/data.csv") == wanted


def test_a_partition_takes_a_header_from_another(lake):
    table(lake, {"p=1/a.csv": "id,name\n1,x\n", "p=2/a.csv": "2,y\n"})
    assert lake.cat("lake/t/p=2/data.csv") == "id,name,p\n2,y,2\n"
    assert lake.cat("lake/t/p=2/data.csv", *settings(**{"column.id": "string"})) == "id,name,p\n2,y,2\n"
    table(lake, {"p=1/a.csv": None})
    assert lake.cat("lake/t/data.csv", *settings(**{"column.id": "string"})) == "id,name,p\n2,y,2\n"


def test_given_names_make_a_row_of_text_data(lake):
    table(lake, {"a.csv": "ann,Oslo\nbo,Rome\n"})
    assert lake.cat("lake/t/data.csv", *settings(columns="name,city")) == "name,city\nann,Oslo\nbo,Rome\n"
    assert "a.csv: line 1" in lake.refusal("lake/t/data.csv", *settings(columns="a,b,c", header="false"))


def test_a_repaired_table_gets_its_narrow_type_back(lake):
    table(lake, {"a.csv": "id,v\n1,1\n", "b.csv": "id,v,gone\n2,x,7\n"})
    assert types_of(lake) == {"id": "int64", "v": "string", "gone": "int64"}
    table(lake, {"b.csv": "id,v\n2,2\n"})
    assert types_of(lake) == {"id": "int64", "v": "int64", "gone": "int64"}
    report = lake.cat("lake/t/report.txt")
    assert "v: string -> int64" in report


def test_a_column_that_some_objects_lack_does_not_hide_its_partition_key(lake):
    table(lake, {"dt=1/a.csv": "id,dt\n1,1\n", "dt=2/a.csv": "id\n2\n"})
    assert lake.cat("lake/t/data.csv") == "id,dt,dt_partition\n1,1,1\n2,,2\n"


def test_select_keeps_partition_columns(lake):
    table(lake, {"dt=1/a.json": '{"id":1,"dt":1,"x":2}\n'})
    assert lake.cat("lake/t/data.csv", *settings(select="id")) == "id,dt\n1,1\n"
    assert lake.cat("lake/t/data.csv") == "id,dt,x\n1,1,2\n"


def test_a_broken_partition_leaves_the_others_readable(lake):
    table(lake, {"p=1/a.csv": "id,v\n1,2\n", "p=2/a.csv": "id,v\n1,2\n3,4\n5,6,7\n"})
    assert "p=2/a.csv: line 4" in lake.refusal("lake/t/data.csv")
    assert lake.cat("lake/t/p=1/data.csv") == "id,v,p\n1,2,1\n"
    assert json.loads(lake.cat("lake/t/p=1/schema.json"))["exact"] is False
    assert "broken" in lake.cat("lake/t/files.csv")


def test_columns_stored_by_the_first_release_still_open(lake):
    """The catalog's own tables are covered in catalog/; this is the JSON inside them."""
    table(lake, {"a.csv": "a\n1\n"})
    lake.cat("lake/t/data.csv")
    stored = (
        '{"data":[{"name":"old","type":"any","dataType":"none","base":"old","spellings":["1:Old"],'
        '"values":[32,4,2,2,1,1,0],"ignored":false,"disagrees":false}],"keys":[],"format":"csv","header":["Old"],'
        '"reading":"AAAAAAAAAAAAAAAAAAAAAA==","basis":"AAAAAAAAAAAAAAAAAAAAAA==","exact":true,"scanned":true}'
    )
    (path,) = (lake.scratch / "state").rglob("*.sqlite")
    with sqlite3.connect(path) as catalog:
        assert catalog.execute("UPDATE columns SET columns = ?", [stored]).rowcount == 1
    catalog.close()
    assert types_of(lake) == {"old": "decimal(3,1)", "a": "int64"}


def test_a_data_column_settles_how_its_partition_key_is_read(lake):
    table(lake, {f"d={day}/a.csv": f"id,d\n1,{day}\n" for day in ("01.02.2024", "31.01.2024")})
    assert lake.cat("lake/t/data.csv") == "id,d\n1,2024-02-01\n1,2024-01-31\n"


@pytest.mark.parametrize("rule", ["add", "ignore"])
@pytest.mark.parametrize(
    ("first", "second", "wanted"),
    [("1,x\n", "id,v\n2,y\n", "id,v\n1,x\n2,y\n"), ("a,b\n", "c,d\n", "column_1,column_2\na,b\nc,d\n")],
)
def test_a_revised_header_leaves_no_columns_behind(lake, rule, first, second, wanted):
    options = ("--set", f"on-field-change={rule}")
    table(lake, {"p1.csv": first})
    lake.cat("lake/t/data.csv", *options)
    table(lake, {"p2.csv": second})
    assert lake.cat("lake/t/data.csv", *options) == wanted


def test_a_headerless_table_stays_so_with_one_object_left(lake):
    table(lake, {"p1.csv": "a,b\n", "p2.csv": "c,d\n"})
    lake.cat("lake/t/data.csv")
    table(lake, {"p1.csv": None, "p2.csv": None, "p3.csv": "e,f\n"})
    assert lake.cat("lake/t/data.csv") == "column_1,column_2\ne,f\n"


def test_short_headerless_rows_are_padded_to_the_widest(lake):
    pad = ("--set", "short-rows=pad")
    table(lake, {"a.csv": "1,x\n2,y\n3,z,w\n"})
    assert lake.cat("lake/t/data.csv", *pad).endswith("\n2,y,\n3,z,w\n")
    table(lake, {"a.csv": "1,x\n" * 100 + "3,z,w\n"})
    assert lake.cat("lake/t/data.csv", *pad, *settings(columns="a,b,c")).endswith("\n1,x,\n3,z,w\n")


def test_a_declared_type_never_reaches_a_column_of_a_colliding_name(lake):
    table(lake, {"p1.csv": "p $,p €\n007,2\n", "p2.csv": "p €,p $\n4,008\n"})
    assert "p2.csv" in lake.refusal("lake/t/data.csv", *settings(**{"column.p_2": "int64"}))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("id,v\n1,a\nid,v\nid,v\n2,b\nid,v\n", "id,v\n1,a\n2,b\n"),
        ('\ufeff"id","v"\r\n1,a\r\n\ufeff"id","v"\r\n2,b\r\n', "id,v\n1,a\n2,b\n"),
        (",v,w\n0,a,b\n,v,w\n1,v,w\n", "column_1,v,w\n0,a,b\n1,v,w\n"),
        ("id,v\n" * 5000 + "1,a\n", "id,v\n1,a\n"),
        ("id\n1\nid\n2\n", "id\n1\n2\n"),
        ("word\nverb\nword\n", "word\nverb\nword\n"),
    ],
    ids=["plain", "bom", "nameless", "many", "one-typed", "one-text"],
)
def test_joined_files_have_one_header(lake, text, wanted):
    table(lake, {"a.csv": text})
    assert lake.cat("lake/t/data.csv") == wanted


def test_a_row_whose_values_recur_is_no_header_below_a_title(lake):
    table(lake, {"a.csv": "ann,,\nbo,Rome,x\ncy,Rome,y\n"})
    assert lake.cat("lake/t/data.csv").endswith("\nbo,Rome,x\ncy,Rome,y\n")
    table(lake, {"a.csv": "tags\nred,green\nblue,red\n"})
    assert "delimiter" in lake.refusal("lake/t/data.csv")


def test_unrelated_stems_are_found_in_any_partition(lake):
    table(lake, {f"p={n:02}/{stem}{chr(97 + n)}.csv": "id,v\n1,a\n" for n in range(12) for stem in "xy"})
    table(lake, {"p=11/pets.csv": "pet,legs\ncat,4\n"})
    assert "pets.csv" in lake.refusal("lake/t/data.csv")
    table(lake, {"p=11/pets.csv": None})
    assert lake.cat("lake/t/data.csv").startswith("id,v,p\n")


def test_given_names_apply_to_json_arrays(lake):
    table(lake, {"a.json": '[1,"a"]\n[2,"b",3]\n'})
    assert lake.cat("lake/t/data.csv", *settings(columns="id,v")) == "id,v,column_3\n1,a,\n2,b,3\n"
    assert lake.cat("lake/t/data.csv", *settings(columns="n,w", select="w")) == "w\na\nb\n"


def test_thousands_of_repeats_of_a_name_are_numbered(lake):
    table(lake, {"a.csv": "x_3," + "x," * 15_999 + "x\n" + "1," * 16_000 + "1\n"})
    names = lake.cat("lake/t/data.csv").splitlines()[0].split(",")
    assert names == ["x_3", "x", "x_2", *(f"x_{n}" for n in range(4, 16_002))]
