"""What engines' files make of a source's widths, comments, names and long values, and of settings that choose rows."""

import json
import re

import pytest
from support.avro_files import write_records
from support.samples import parquet
from support.tools import module

REFUSAL = "lakemount_refuses_this_table"


def columns_of(text):
    return re.findall(r"^    (`.*?),?$", text, re.M)


def typed(id_type, nullable=False):
    arrow = module("pyarrow")
    fields = [("id", id_type, nullable), ("tiny", "int8", True), ("u16", "uint16", True), ("city", "string", False)]
    noted = {"fields": [{"name": "id", "metadata": {"comment": "the order's\nnumber"}}]}
    schema = arrow.schema(
        [arrow.field(*field) for field in fields], {"org.apache.spark.sql.parquet.row.metadata": json.dumps(noted)}
    )
    sink = arrow.BufferOutputStream()
    module("pyarrow.parquet").write_table(arrow.table([[1], [1], [1], ["x"]], schema), sink)
    return sink.getvalue().to_pybytes()


def test_doris_gets_what_all_objects_declare(lake):
    lake.put({"t/a.parquet": typed("int32")})
    options = "--set", "doris-key=id", "--set", "doris-distribution=city"
    for _ in "read", "remembered":
        text = lake.cat("lake/t/ddl/doris.sql", *options)
        assert columns_of(text) == [
            "`id` INT NOT NULL COMMENT 'the order''s number'",
            "`tiny` TINYINT",
            "`u16` INT",
            "`city` VARCHAR(65533) NOT NULL",
        ]
    assert "KEY (`id`)\nDISTRIBUTED BY HASH (`city`)" in text
    lake.put({"t/b.parquet": typed("int64", nullable=True)})
    assert columns_of(lake.cat("lake/t/ddl/doris.sql"))[0] == "`id` BIGINT COMMENT 'the order''s number'"
    assert "different widths" in lake.cat("lake/t/ddl/redshift.sql")


def test_doris_gets_what_iceberg_declares(lake):
    types = module("pyiceberg.types")
    catalog = module("pyiceberg.catalog.sql").SqlCatalog("tests", uri=f"sqlite:///{lake.scratch}/catalog.db")
    catalog.create_namespace("lake")
    fields = (
        types.NestedField(1, "id", types.IntegerType(), True, doc="key"),
        types.NestedField(2, "n", types.LongType(), False),
    )
    catalog.create_table("lake.t", module("pyiceberg.schema").Schema(*fields), location=f"file://{lake.root}/t")
    assert columns_of(lake.cat("lake/t/ddl/starrocks.sql")) == ["`id` INT NOT NULL COMMENT 'key'", "`n` BIGINT"]


def test_avro_declares_too_and_redshift_refuses_what_its_manual_rules_out(lake):
    day = {"name": "day", "type": ["null", {"type": "int", "logicalType": "date"}]}
    schema = {"type": "record", "name": "r", "fields": [{"name": "id", "type": "int", "doc": "key"}, day]}
    binary = parquet({"id": [1], "data": [b"x"]})
    lake.put(
        {
            "dated/a.avro": write_records(schema, [{"id": 1, "day": 0}]),
            "flat/a.parquet": binary,
            "parted/k=1/a.parquet": binary,
        }
    )
    assert columns_of(lake.cat("lake/dated/ddl/doris.sql")) == ["`id` INT NOT NULL COMMENT 'key'", "`day` DATE"]
    assert "from this format (day)" in lake.cat("lake/dated/ddl/redshift.sql")
    assert "with partitions (data)" in lake.cat("lake/parted/ddl/redshift.sql")
    assert '"data" VARBYTE' in lake.cat("lake/flat/ddl/redshift.sql")


def test_a_name_is_kept_or_put_in_a_comment(lake):
    lake.put({"订单/a.csv": "id,城市,नाम\n1,x,y\n"})
    doris = lake.cat("lake/订单/ddl/doris.sql")
    assert "SET enable_unicode_name_support = true;" in doris and "`lake`.`订单`" in doris
    assert columns_of(doris)[1] == "`城市` STRING" and columns_of(doris)[2].endswith("COMMENT 'नाम'")
    assert "/api/lake/%E8%AE%A2%E5%8D%95/_stream_load" in lake.cat("lake/订单/load/doris-stream.sh")
    for engine in "maxcompute", "analyticdb", "dla", "bigquery":
        assert re.search("(-- |COMMENT ')城市", lake.cat(f"lake/订单/ddl/{engine}.sql")), engine


def test_a_string_past_an_engines_limit_is_noticed(lake):
    lake.put({f"t{size}/a.csv": f"id,body\n1,{'x' * size}\n" for size in (65535, 65536, 2**20 + 1)})
    assert REFUSAL not in lake.cat("lake/t65535/ddl/redshift.sql")
    assert re.search(r"longer than.*\(body\)", lake.cat("lake/t65536/ddl/redshift.sql"))
    long = f"lake/t{2**20 + 1}"
    assert "longer than this type holds" in lake.cat(f"{long}/ddl/starrocks.sql")
    assert REFUSAL in lake.cat(f"{long}/load/starrocks-broker.sql")
    assert "body has a value of 1048577 bytes" in lake.refusal(f"{long}/load/doris-stream.sh")
    assert "_stream_load" in lake.cat(f"{long}/load/doris-stream.sh", "--set", "doris-string-limit=2000000")


def test_dataworks_is_given_no_timestamp(lake):
    lake.put({"t/a.csv": "id,at\n1,2024-01-31 08:00:00\n"})
    assert "TIMESTAMP_NTZ NULL" in json.loads(lake.cat("lake/t/load/dataworks.json"))["causes"][0]
    assert "steps" in json.loads(lake.cat("lake/t/load/dataworks.json", "--set", "column.at=string"))


@pytest.mark.parametrize("setting", ["key=id", "provenance=true", "name-pattern={part}.csv"])
def test_raw_objects_are_refused_where_settings_make_other_rows(lake, setting):
    lake.put({"t/a.csv": "id,v\n1,x\n"})
    for file in "ddl/spark.sql", "load/doris-broker.sql", "load/dataworks.json":
        assert "lakemount export" in lake.cat(f"lake/t/{file}", "--set", setting)


def test_some_objects_are_neither_a_table_to_register_nor_one_to_replace(lake):
    old = lake.put({"t/a.csv": "id,v\n1,x\n"}).cat("lake/t/version.txt").strip()
    new = lake.put({"t/b.csv": "id,v\n2,y\n"}).cat("lake/t/version.txt").strip()
    since = f"lake/t/snapshots/{new}/since/{old}"
    assert REFUSAL in lake.cat(f"{since}/ddl/hive.sql") and REFUSAL in lake.cat(f"lake/t/snapshots/{old}/ddl/hive.sql")
    assert re.findall(r"t/(\w).csv", lake.cat(f"{since}/load/doris-broker.sql")) == ["b"]
    assert "only a part" in lake.refusal(f"{since}/load/sqlite.sql", "--set", "load-mode=replace")


@pytest.mark.parametrize(("unit", "refused"), [("ms", False), ("us", True)])
def test_an_engine_may_not_round_a_timestamp_inside_a_nested_value(lake, unit, refused):
    arrow = module("pyarrow")
    sink = arrow.BufferOutputStream()
    module("pyarrow.parquet").write_table(
        arrow.table({"seen": arrow.array([[1001]], arrow.list_(arrow.timestamp(unit)))}), sink
    )
    lake.put({"t/a.parquet": sink.getvalue().to_pybytes()})
    assert (REFUSAL in lake.cat("lake/t/ddl/trino.sql")) == refused
    assert REFUSAL not in lake.cat("lake/t/ddl/spark.sql")
    lake.output("export", "--format=parquet", lake.source, "lake/t", f"{lake.source}/copy")
    assert '"seen" VARCHAR' in lake.cat("lake/copy/ddl/trino.sql")


@pytest.mark.parametrize(("kind", "refused"), [("int64", True), ("string", False)])
def test_an_engine_cannot_retype_a_stored_column(lake, kind, refused):
    lake.put({"t/a.parquet": parquet({"n": ["1"]})})
    setting = "--set", f"column.n={kind}"
    assert (REFUSAL in lake.cat("lake/t/ddl/spark.sql", *setting)) == refused
    lake.output("export", "--format=parquet", *setting, lake.source, "lake/t", f"{lake.source}/copy")
    assert REFUSAL not in lake.cat("lake/copy/ddl/spark.sql")
