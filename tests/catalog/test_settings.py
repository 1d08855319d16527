"""The settings file and --set, as a user meets them."""

import pytest

MISTAKES = [
    ("[table lake/t]\n\ndelimeter = ;", ["line 3", "delimeter", "'delimiter'"]),
    ("[shards s]\nschema = a", ["line 2", "'schemas'"]),
    ("[shards s]\ntable-names = identity", ["line 1", "schemas"]),
    ("[shards a/b]\nschemas = a", ["line 1", "NAME"]),
    ("format = csv", ["line 1", "SECTION"]),
    ("[tables lake/t]", ["line 1", "unknown section"]),
    ("[table t]", ["line 1", "SCHEMA/TABLE"]),
    ("[table lake/t] # mine", ["line 1", "comments"]),
    ("[table */*]\nheader", ["line 2", "KEY = VALUE"]),
    ("[table */*]\nexclude = a\nexclude = b", ["line 3", "line 2"]),
    ("[table no/such]\nformat = plain", ["line 2", "parquet"]),
    ("[table */*]\nexclude = *.bak ; *.tmp", ["line 2", "exclude", "comment"]),
    ("[table */*]\ncolumns = id, name ;checked", ["line 2", "columns", "comment"]),
    ("[table */*]\nnull = NA #as R has it", ["line 2", "null", "comment"]),
    ('[table */*]\ndelimiter = ";"', ["line 2", "without quotes"]),
    ("[table */*]\ndelimiter = \t", ["line 2", "\\t"]),
    ("[table */*]\nquote = ''", ["line 2", "one ASCII"]),
    ("[table */*]\nheader = atuo", ["line 2", "auto, true, false"]),
    ("[table */*]\nskip-lines = -1", ["line 2", "whole number"]),
    ("[table */*]\nencoding = klingon", ["line 2", "encoding"]),
    ("[table */*]\ntime-zone = Mars/Base", ["line 2", "Mars/Base"]),
    ("[table */*]\npartition-time = yyyy/MM/dd", ["line 2", "strptime"]),
    ("[table */*]\ncolumns = a,,b", ["line 2", "missing"]),
    ("[table */*]\ncolumn.a = number", ["line 2", "column.a"]),
    ("[table */*]\ncolumn.a = int64 $.a[", ["line 2", "column.a"]),
    ("[table */*]\ninclude = s3://lake/t/*", ["line 2", "below the source"]),
    ("[table */*]\n".encode("utf-16"), ["line 1", "UTF-8"]),
]


@pytest.mark.parametrize("text, words", MISTAKES)
def test_a_mistake_names_its_place_and_cause(lake, text, words):
    config = lake.scratch / "my.ini"
    config.write_bytes(text if isinstance(text, bytes) else text.encode())
    message = lake.put({"t/a.csv": "id\n1\n"}).refusal("lake/t/data.csv", "--config", config)
    assert [word for word in ["my.ini", *words] if word not in message] == []


def test_a_comment_is_told_from_signs_in_a_value(lake):
    config = lake.scratch / "my.ini"
    lines = ["delimiter = ;", "null = #N/A", "columns = Order #, # of items, Line #2", "exclude = t/old [#]a*  # a, b"]
    config.write_text("\n".join(["[table */*]", *lines]))
    lake.put({"t/a.csv": "1;#N/A;3\n", "t/old #a.csv": "4;5;6\n"})
    assert lake.cat("lake/t/data.csv", "--config", config).splitlines()[1:] == ["1,,3"]


def test_set_wins_over_the_file(lake):
    config = lake.scratch / "my.ini"
    config.write_bytes(b"\xef\xbb\xbf[table lake/*]\r\ndelimiter = #\r\n")
    lake.put({"t/a.csv": "a#b c\n1#2 3\n"})
    assert lake.cat("lake/t/data.csv", "--config", config) == "a,b_c\n1,2 3\n"
    assert lake.cat("lake/t/data.csv", "--config", config, "--set", "delimiter= ") == "a_b,c\n1#2,3\n"


CHANGES = {
    "null=x": "id,v,partition_0\n1,,2024\n",
    "select=v": "v,partition_0\nx,2024\n",
    "header=false": "column_1,column_2,partition_0\nid,v,2024\n1,x,2024\n",
    "format=text": 'record,partition_0\n"id,v",2024\n"1,x",2024\n',
    "column.w=date": "id,v,w,partition_0\n1,x,,2024\n",
    "partitions=year": "id,v,year\n1,x,2024\n",
    "partition-time=%Y": "id,v,partition_time\n1,x,2024-01-01 00:00:00+00:00\n",
}


def test_a_changed_setting_takes_effect_and_can_be_undone(lake):
    plain = "id,v,partition_0\n1,x,2024\n"
    assert lake.put({"t/2024/a.csv": "id,v\n1,x\n"}).cat("lake/t/data.csv") == plain
    for setting, expected in CHANGES.items():
        assert lake.cat("lake/t/data.csv", "--set", setting) == expected
        assert lake.cat("lake/t/data.csv") == plain, setting


def test_a_section_that_matches_nothing_is_reported(lake):
    config = lake.scratch / "my.ini"
    config.write_text("[table lake/t]\nnull = -\n[table lake/typo]\nnull = -\n")
    report = lake.put({"t/a.csv": "id\n1\n"}).cat(".lakemount/report.txt", "--config", config)
    assert "[table lake/typo]" in report and "[table lake/t]" not in report


def test_named_columns_make_headerless_text_one_table(lake):
    lake.put({"t/c7f1_0": "ann,Oslo\n", "t/e9a2_0": "bo,Rome\n"})
    assert lake.cat("lake/t/data.csv", "--set", "columns=who,city") == "who,city\nann,Oslo\nbo,Rome\n"


@pytest.mark.parametrize("section", ["shop/custmers", "lake/customers", "shop/Customers", "*/cusotmers", "shp/*"])
def test_a_section_that_just_misses_its_table_fails_it(lake, section):
    config = lake.scratch / "my.ini"
    config.write_text(f"[table {section}]\nselect = id\n")
    lake.put({"shop/customers/a.csv": "id,email\n1,a@b\n", "crm/notes/a.csv": "id\n1\n"})
    options = "--layout=schemas", "--config", config
    assert f"[table {section}]" in lake.refusal("shop/customers/data.csv", *options)
    assert f"[table {section}]" in lake.cat("shop/customers/report.txt", *options)
    assert lake.cat("crm/notes/data.csv", *options) == "id\n1\n"
    for command in ["export", lake.source, "shop/customers", "out"], ["sync", lake.source, "shop", "sqlite:out.db"]:
        assert lake.run(*command, *options, cwd=lake.scratch).returncode == 2
    assert lake.run("ingest", "--config", config, lake.scratch / "shop/customers", input=b"id\n1\n").returncode == 2
    config.write_text(f"[table {section}]\nselect = id\n[table shop/customers]\nformat = auto\n")
    assert lake.cat("shop/customers/data.csv", *options) == "id,email\n1,a@b\n"


@pytest.mark.parametrize("section", ["eu/orders_2024", "e?/orders_2024", "us/orders_2025", "us/order_2024", "us/other"])
def test_a_section_for_another_table_is_no_mistake(lake, section):
    config = lake.scratch / "my.ini"
    config.write_text(f"[table {section}]\nexclude = *\n")
    lake.put({f"{name}/a.csv": "id\n1\n" for name in ("eu/orders_2024", "us/orders_2024", "us/order_2024")})
    assert lake.cat("us/orders_2024/data.csv", "--layout=schemas", "--config", config) == "id\n1\n"
