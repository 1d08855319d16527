"""The engines that can't be run here: their files are compared with expected ones, parsed, and must refuse."""

import gzip
import json
import os
import re
import shlex
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest
from support.samples import HOSTILE, arrow_table, parquet
from support.tools import TOOLS, missing, module, program

EXPECTED = Path(__file__).with_name("expected")
EXTERNAL = ["analyticdb", "athena", "bigquery", "dla", "hive", "redshift", "snowflake", "spark", "trino"]
REFUSAL = "lakemount_refuses_this_table"
ESCAPED = "".join(f"%{ord(letter):02X}" if letter in "%\n\\" else letter for letter in HOSTILE + "\\\nDROP")

TABLES = {
    "orders/dt=2024-01-01/a.csv": "id,total,at\n1,10.10,2024-01-01 10:00:00\n",
    "orders/dt=2024-01-02/a.csv": "id,total,at\n2,12345678901234567890.5,2024-01-02 10:00:00\n",
    "quoted/2024/01/a.csv.gz": gzip.compress(b'id;Name;ok\n12345678901234567890;"a;b";TRUE\n2;;NA\n', mtime=0),
    "events/a.jsonl": '{"id":1,"Kind":"x","at":"2024-01-31T05:05:00.250Z"}\n',
    "typed/k=__HIVE_DEFAULT_PARTITION__/a.parquet": parquet({"id": [1], "tags": [["x"]], "price": [Decimal("1.50")]}),
    "nested/a.parquet": parquet({"id": [1], "record": [{"a": 1, "b": ["x"]}]}),
    "documents/a.json": '{"id": 1, "user": {"a b": "x"}}',
}
SETTINGS = """
[table lake/documents]
format = document
column.id = int64 $.id
column.user = string $.user["a b"]
load-mode = replace
dataworks-concurrency = 8
[table lake/orders]
doris-model = aggregate
doris-key = dt, id
doris-aggregate = total:sum
doris-buckets = 16
doris-replicas = 1
"""


def tables_of(lake, scheme=None, settings=SETTINGS):
    """Mount the lake; a lake on S3 can pass for one on OSS or OBS."""
    (lake.scratch / "tables.ini").write_text(settings)
    options = ["--layout", "tables", "--config", lake.scratch / "tables.ini"]
    if scheme:
        lake.source = re.sub("^[a-z3]+", scheme, lake.source)
        keys = lake.environment["AWS_ACCESS_KEY_ID"], lake.environment["AWS_SECRET_ACCESS_KEY"]
        lake.environment |= dict(zip(["OSS_ACCESS_KEY_ID", "OSS_ACCESS_KEY_SECRET"], keys, strict=True))
        lake.environment |= dict(zip(["OBS_ACCESS_KEY_ID", "OBS_SECRET_ACCESS_KEY"], keys, strict=True))
        options += ["--endpoint", lake.server.endpoint, "--addressing", "path", "--region", "us-east-1"]
    return lake.mount(*options) / "lake"


def uncommented(text):
    return re.sub(r"^--.*\n", "", text, flags=re.M)


@pytest.mark.parametrize(
    ("scheme", "files"),
    [
        ("s3", "ddl/athena.sql ddl/bigquery.sql ddl/redshift.sql ddl/snowflake.sql ddl/hive.sql ddl/trino.sql"),
        ("s3", "ddl/doris.sql ddl/starrocks.sql load/doris-broker.sql load/starrocks-broker.sql"),
        ("oss", "ddl/analyticdb.sql ddl/dla.sql ddl/maxcompute.sql load/dataworks.json"),
        ("oss", "load/doris-broker.sql"),
        ("obs", "load/doris-broker.sql load/starrocks-broker.sql"),
    ],
)
def test_files_are_as_expected(s3_lake, scheme, files):
    """LAKEMOUNT_WRITE_EXPECTED=1 writes them anew."""
    tables = tables_of(s3_lake.put(TABLES), scheme)
    for file in files.split():
        paths = ["orders", "quoted", "events", "typed", "nested"]
        if "broker" in file and scheme != "s3":
            paths = ["orders"]
        elif "maxcompute" in file or "dataworks" in file:
            paths = ["orders/dt=2024-01-01", "documents", *paths[: 2 if "dataworks" in file else None]]
        text = "\n".join((tables / path / file).read_text() for path in paths)
        assert s3_lake.environment["AWS_SECRET_ACCESS_KEY"] not in text
        assert s3_lake.environment["AWS_ACCESS_KEY_ID"] not in text
        text = text.replace(s3_lake.prefix, "lake").replace(s3_lake.server.endpoint, "http://store")
        text = re.sub("lakemount_[0-9a-f]{32}", "lakemount_DIGEST", text.replace(str(s3_lake.scratch), "/folder"))
        expected = EXPECTED / f"{scheme}-{file.split('/')[1]}.txt"
        if os.environ.get("LAKEMOUNT_WRITE_EXPECTED"):
            expected.write_text(text)
        assert text == expected.read_text()


@pytest.fixture
def parsed_tables(s3_lake):
    """The directories of the plain tables, and then of one whose names and values are hostile."""
    name = HOSTILE.replace("[*]", "").replace("{x}", "x")
    s3_lake.put(TABLES | {f"{name}/k={ESCAPED}/a.csv": f'id,"{HOSTILE.replace(chr(34), "")}"\n1,x\n'})
    tables = tables_of(s3_lake, "s3")
    return [tables / table for table in ("orders", "quoted", "events", "typed", "nested", name)]


def test_hive_spark_trino_and_athena_parse(parsed_tables, tmp_path):
    modules = TOOLS / "grammars/node_modules"
    if not (modules / "dt-sql-parser").exists():
        missing("dt-sql-parser")
    bundle = [modules / ".bin/esbuild", Path(__file__).with_name("grammar.js"), "--bundle", "--platform=node"]
    subprocess.run(
        [*bundle, f"--outfile={tmp_path}/grammar.js"], env=os.environ | {"NODE_PATH": str(modules)}, check=True
    )

    texts = [("hive", "CREATE EXTERNAL TABLE t (a INT) LOCATION 'it's';\n")]
    for table in parsed_tables:
        texts += [(name, (table / f"ddl/{name}.sql").read_text()) for name in ("hive", "spark", "trino")]
        tables, view, query = (table / "ddl/athena.sql").read_text().partition("CREATE VIEW")
        texts += [("hive", tables), *([("trino", view + query)] if view else [])]
    output = subprocess.check_output([program("node"), tmp_path / "grammar.js"], input=json.dumps(texts), text=True)
    broken, *results = json.loads(output)
    assert broken["errors"]
    for (_, text), result in zip(texts[1:], results, strict=True):
        assert REFUSAL not in text
        assert result == {"errors": [], "statements": uncommented(text).count(";\n")}, text


# sqlglot has no grammar for these statements, and hands them back unread.
UNREAD = {
    "doris": (),
    "starrocks": (),
    "clickhouse": (),
    "snowflake": ("CREATE STAGE", "ALTER EXTERNAL"),
    "bigquery": ("CREATE EXTERNAL",),
    "redshift": ("CREATE EXTERNAL", "ALTER TABLE"),
}


def test_other_dialects_parse_and_keep_hostile_values_in_one_string(parsed_tables):
    sqlglot = module("sqlglot")
    for dialect, unread in UNREAD.items():
        for table in parsed_tables:
            text = (table / f"ddl/{dialect}.sql").read_text()
            if "AGGREGATE KEY" in text:  # nor for this model, or the type LARGEINT
                continue
            statements = sqlglot.parse(text.replace("LARGEINT", "BIGINT"), dialect)
            assert len(statements) == uncommented(text).count(";\n"), text
            for statement in statements:
                if isinstance(statement, sqlglot.exp.Command):
                    assert uncommented(statement.sql(comments=False)).startswith(unread), text
    for file in "load/doris-broker.sql", "load/starrocks-broker.sql":
        assert REFUSAL in (parsed_tables[-1] / file).read_text(), "the key holds a glob's characters"


def test_a_broker_load_has_a_clause_for_each_object_and_keeps_values_as_text(s3_lake):
    value = 'it\'s "a" `b` $(c) -- ;\nDROP'
    s3_lake.put({"t/k=1/a.csv": "id,v\n1,x\n", "t/k=2/a.csv": "id,v\n2,x\n", "t/k=2/b.csv": "v|w|id\nx|y|3\n"})
    s3_lake.put({f"t/k={value.replace(chr(10), '%0A')}/a.csv": "id,v\n4,x\n"})
    script = tables_of(s3_lake, "s3") / "t/load/doris-broker.sql"
    text = script.read_text()
    assert re.findall(r"^    \((`.*)\)$", text, re.M) == ["`id`, `v`", "`id`, `v`", "`v`, `raw_w`, `id`", "`id`, `v`"]
    assert text.count("COLUMNS FROM PATH AS (`k`)") == 3 and text.count("DATA INFILE") == text.count("s3://") == 4
    tokens = module("sqlglot").tokenize(text[text.index("`k` = ") :], "doris")
    assert tokens[2].text == value and tokens[3].text == ")"

    assert script.read_text() == text
    s3_lake.put({"t/k=1/a.csv": "id,v\n5,x\n"})
    assert re.search("LABEL (.*)", script.read_text())[1] != re.search("LABEL (.*)", text)[1]


PLAIN = "id,v\n1,x\n"
MISREAD = {
    "differ in their columns": {"a.csv": PLAIN, "b.csv": "v,id\ny,2\n"},
    "differ in separator": {"a.csv": PLAIN, "b.csv": "id;v\n2;y\n"},
    "spelled in a way that no cast reads": {"a.csv": "id,day\n1,31/01/2024\n"},
    "no cast reads exactly (at)": {"a.csv": "id,at\n1,2024-01-31T13:05:00Z\n2,2024-01-31T13:05:00+08:00\n"},
    "lines before the header": {"a.csv": "Report\n\nid,v\n1,x\n2,y\n"},
    "padded": {"a.csv": "id , v\n1 , x\n"},
    "blank, short or bad rows": {"a.csv": "id,v\n1,x\n,\n2,y\n"},
    "not one to a line": {"a.json": '[{"id": 1}, {"id": 2}]'},
    "doesn't tell its compression": {"a.csv": gzip.compress(PLAIN.encode())},
    "no part of the table": {"a.csv": PLAIN, "README.csv": "about"},
    "lies inside another's": {"k=1/a.csv": PLAIN, "k=1/n=2/a.csv": PLAIN},
    "half float": {"a.parquet": parquet({"id": module("pyarrow").array([1.5], "float16")})},
    "another type": {"a.parquet": parquet({"id": [1]}), "b.parquet": parquet({"id": ["x"]})},
}


def test_every_engine_refuses_what_it_would_misread(lake):
    for number, objects in enumerate(MISREAD.values()):
        lake.put({f"t{number}/{key}": data for key, data in objects.items()})
    tables = tables_of(lake)
    for number, cause in enumerate(MISREAD):
        for engine in EXTERNAL:
            text = (tables / f"t{number}/ddl/{engine}.sql").read_text()
            assert cause in text and re.search(f"lakemount export .* lake/t{number} DESTINATION", text), text
            assert uncommented(text) == f"SELECT * FROM {REFUSAL}_see_the_comment_above;\n"


@pytest.mark.parametrize(
    ("data", "able"),
    [
        ('id,v\n1,"a\nb"\n', {"spark", "bigquery", "snowflake"}),
        ('id,v\n1,"a"\n2,\n3,""\n', {"spark", "bigquery", "snowflake"}),
        ('id,v\r\n1,"a\r\nb"\r\n', set()),
        ('id,v\n1,"a,b"\n', set(EXTERNAL) - {"analyticdb"}),
        ('id,v\n1,"\\N"\n2,\n', set()),
    ],
)
def test_only_able_engines_read_quoted_text(lake, data, able):
    table = tables_of(lake.put({"t/a.csv": data})) / "t"
    assert {engine for engine in EXTERNAL if REFUSAL not in (table / f"ddl/{engine}.sql").read_text()} == able


def test_names_that_an_engine_cannot_spell_are_exported_as_csv(lake, tmp_path):
    lake.put({"t/a.parquet": parquet({"id": [1], "名前": ["x"]})})
    command = re.search("lakemount (export .*) DESTINATION", lake.cat("lake/t/ddl/analyticdb.sql"))[1]
    lake.output(*shlex.split(command), tmp_path / "copy/t")
    lake.source = str(tmp_path / "copy")
    assert "STORED AS TEXTFILE" in lake.cat("copy/t/ddl/analyticdb.sql")


def test_loose_files_that_share_a_directory_are_refused(lake):
    lake.put({"orders.csv": PLAIN, "users.csv": "name,age\nx,1\n"})
    assert "other tables' objects" in lake.cat("lake/orders/ddl/spark.sql")


def test_a_table_with_a_log_is_registered_or_refused(lake):
    catalog = module("pyiceberg.catalog.sql").SqlCatalog("tests", uri=f"sqlite:///{lake.scratch}/catalog.db")
    catalog.create_namespace("lake")
    rows = arrow_table({"id": [1, 2]})
    table = catalog.create_table("lake.t", rows.schema, location=f"file://{lake.root}/t")
    table.append(rows)
    table.delete("id = 1")
    ddl = tables_of(lake) / "t/ddl"
    for engine in "spark", "trino", "bigquery":
        assert os.path.basename(table.metadata_location) in (ddl / f"{engine}.sql").read_text()
    for engine in "hive", "athena", "redshift", "snowflake", "analyticdb":
        assert "only the table's log" in (ddl / f"{engine}.sql").read_text()


UNCHECKED = "Not checked: the table is larger"


def test_ddl_of_a_sampled_table_stays_usable_and_says_so_until_a_scan(lake):
    for table in "even", "odd":
        lake.put({f"{table}/k={number}/a.csv": "id,v\n" + "1,x\n" * 1000 for number in range(100, 250)})
    lake.put({"odd/k=101/a.csv": "v,id\n" + "x,1\n" * 1000})

    def ddl(path):
        return lake.cat(f"lake/{path}/ddl/athena.sql", "--scan-limit", "8K")

    for text in ddl("even"), ddl("odd"):
        assert text.index(UNCHECKED) < text.index("CREATE") and REFUSAL not in text
        assert (text.count("ALTER TABLE"), text.count("PARTITION (")) == (2, 150)
    assert UNCHECKED not in ddl("even/k=102")
    lake.output("scan", lake.source)
    assert UNCHECKED not in ddl("even") and REFUSAL not in ddl("even")
    assert REFUSAL in ddl("odd")


def test_nanoseconds_are_refused_only_if_real(lake):
    arrow = module("pyarrow")
    for table, nanos in ("coarse", 10**18), ("fine", 10**18 + 1):
        lake.put({f"{table}/a.parquet": parquet({"at": arrow.array([nanos], arrow.timestamp("ns"))})})
    assert UNCHECKED in lake.cat("lake/fine/ddl/trino.sql", "--scan-limit", "1")
    coarse = lake.cat("lake/coarse/ddl/trino.sql")
    assert UNCHECKED not in coarse and REFUSAL not in coarse
    assert "--set column.at=string" in lake.cat("lake/fine/ddl/trino.sql")


def test_footers_judge_a_large_table_unless_its_text_may_be_too_long(lake):
    lake.put({"t/a.parquet": parquet({"id": [1], "body": ["x" * 65536]})})
    lake.cat("lake/t/schema.json")
    spark = lake.cat("lake/t/ddl/spark.sql", "--scan-limit", "1")
    assert UNCHECKED not in spark and REFUSAL not in spark
    assert UNCHECKED in lake.cat("lake/t/ddl/redshift.sql", "--scan-limit", "1")
    assert REFUSAL in lake.cat("lake/t/ddl/redshift.sql")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["doris-model=unique"], "needs doris-key"),
        (["doris-key=absent"], "no column absent"),
        (["doris-key=ratio"], "to be a key"),
        (["doris-distribution=ratio"], "to be hashed"),
        (["doris-model=unique", "doris-key=id", "doris-distribution=ratio"], "not in doris-key"),
        (["doris-aggregate=ratio:sum"], "needs doris-model = aggregate"),
        (["doris-aggregate=ratio:sum); DROP"], "doris-aggregate"),
        (["doris-buckets=1; DROP"], "doris-buckets"),
    ],
)
def test_wrong_doris_settings_are_named(lake, settings, message):
    lake.put({"t/a.csv": "ratio,id\n1.5e-3,1\n"})
    assert message in lake.refusal("lake/t/ddl/doris.sql", *[word for text in settings for word in ("--set", text)])


def test_unique_keys_lead_and_maxcompute_can_do_without_partitions(lake):
    lake.put({"t/k=a%2Fb/a.csv": "ratio,name\n1.5e-3,x\n"})
    text = lake.cat("lake/t/ddl/starrocks.sql", "--set", "doris-model=unique", "--set", "doris-key=Name")
    assert "(\n    `name` VARCHAR(65533),\n    `ratio` DOUBLE," in text
    assert "UNIQUE KEY (`name`)\nDISTRIBUTED BY HASH (`name`);" in text

    assert "can't name a partition" in json.loads(lake.cat("lake/t/load/dataworks.json"))["causes"][0]
    plain = "--set", "maxcompute-partitioned=false"
    reader, writer = (step["parameter"] for step in json.loads(lake.cat("lake/t/load/dataworks.json", *plain))["steps"])
    assert (reader["column"][2]["value"], writer["column"][2], writer["partition"]) == ("a/b", "k", "")
    assert "PARTITIONED" not in lake.cat("lake/t/ddl/maxcompute.sql", *plain)


@pytest.mark.parametrize("file", ["dataworks.json", "maxcompute-tunnel.sh"])
def test_maxcompute_never_empties_a_table_to_replace_a_partition(lake, file):
    lake.put({"t/k=1/a.csv": "id,v\n1,x\n", "t/k=2/a.csv": "id,v\n2,y\n"})
    path, replace = f"lake/t/k=1/load/{file}", ("--set", "load-mode=replace")
    assert re.search('"truncate": true|--overwrite true', lake.cat(path, *replace))
    assert "not partitioned by k" in lake.refusal(path, *replace, "--set", "maxcompute-partitioned=false")


def test_maxcompute_reads_parquet_timestamps_without_its_zoneless_type(s3_lake):
    arrow = module("pyarrow")
    s3_lake.put({"t/a.parquet": parquet({"at": arrow.array([0], arrow.timestamp("us"))})})
    native, external = (tables_of(s3_lake, "oss") / "t/ddl/maxcompute.sql").read_text().split("CREATE EXTERNAL")
    assert "`at` TIMESTAMP_NTZ\n" in native and native.endswith("timezone = UTC;\n") and "`at` TIMESTAMP\n" in external


def test_tidy_tables_get_ddl_in_every_dialect(s3_lake):
    formats = {"csv": "id,v\n1,x\n2,\n", "jsonl": '{"id":1,"v":"x"}\n', "parquet": parquet({"id": [1], "v": ["x"]})}
    layouts = {"flat": [""], "hive": ["dt=2024-01-01/", "dt=2024-01-02/"], "positional": ["2024/01/", "2024/02/"]}
    for extension, data in formats.items():
        for layout, places in layouts.items():
            s3_lake.put({f"{extension}_{layout}/{place}a.{extension}": data for place in places})
    files = list(tables_of(s3_lake, "oss").glob("*/ddl/*"))
    assert len(files) == 9 * 17
    assert [file for file in files if REFUSAL in file.read_text()] == []


def test_every_file_opens_and_no_name_starts_a_line(lake):
    name = "a\nINJECTED\rINJECTED"
    lake.put({f"{name}/k=x%0AINJECTED/b\nINJECTED.csv": 'id,"v\nINJECTED"\n1,x\n', "nothing/a.json": "[]"})
    lake.put({f"{name}2/a\nINJECTED.parquet": parquet({"v\nINJECTED": [{"w\nINJECTED": 1}]})})
    files = [file for folder in ("ddl", "load") for file in tables_of(lake).glob(f"*/{folder}/*")]
    assert len(files) == 3 * 28
    for file in files:
        text = file.read_bytes().decode()
        assert not re.search("[\r\n]INJECTED", text), file
        if file.suffix == ".json":
            json.loads(text)
