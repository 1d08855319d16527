"""DMS, Debezium and Airbyte, and look-alikes that must stay plain."""

import csv
import io
import json
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.fake_s3 import refuse
from support.feeds import FIRST, LOAD, SECOND, event, events, topic
from support.results import rows_of, settings, table, types_of

CSV = "lake/t/data.csv"
KEY = settings(key="id")
NAMED = settings(key="id", columns="id,v")
AIRBYTE = "2024_03_05_1709633700000_0"


def picked(lake, names, *options, path="lake/t"):
    return [tuple(row[name] for name in names.split()) for row in rows_of(lake, *options, path=path)]


def parquet(**columns):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out)
    return out.getvalue()


@pytest.mark.parametrize("folders", [("", ""), ("2024/03/31/", "2024/04/01/"), ("31-03-2024/", "01-04-2024/")])
@pytest.mark.parametrize(
    ("load_head", "load_op", "head", "options"),
    [
        ("", "", "", NAMED),
        ("", "I,", "", NAMED),
        ("id,v\n", "", "Op,id,v\n", KEY),
        ("Op,id,v\n", "I,", "Op,id,v\n", KEY),
    ],
)
def test_dms_changes_follow_the_full_load(lake, folders, load_head, load_op, head, options):
    table(
        lake,
        {
            LOAD: f"{load_head}{load_op}a,one\n{load_op}#b,two\n",
            "LOAD0000000A.csv": f"{load_head}{load_op}c,1\n{load_op}Total,1\n",
            folders[0] + FIRST: f"{head}U,a,x\nD,c,\nI,d,y\n",
            folders[1] + SECOND: f"{head}U,a,NULL\nD,d,\nI,d, z\n",
        },
    )
    assert [row["op"] or "I" for row in rows_of(lake)] == list("IIIIUDIUDI")
    assert picked(lake, "id v", *options) == [("#b", "two"), ("Total", "1"), ("a", None), ("d", " z")]


def test_dms_in_parquet_keeps_a_column_that_is_called_op(lake):
    load = parquet(id=[1, 2], op=["D", "x"])
    table(
        lake, {"LOAD00000001.parquet": load, FIRST[:-3] + "parquet": parquet(Op=["D", "I"], id=[2, 3], op=["x", "D"])}
    )
    assert picked(lake, "id source_op op", *KEY) == [(1, "D", None), (3, "D", "I")]
    assert lake.cat("lake/t/where/source_op/D/select/id/data.csv", *KEY) == "id\n1\n3\n"
    assert "own way" in lake.run("cat", lake.source, "lake/t/ddl/hive.sql").stdout.decode()
    assert "op" in lake.refusal(CSV, *settings(key="id", select="id"))


def test_dms_tables_of_the_same_shape_stay_apart(lake):
    lake.put({f"dms/shop/{name}/{LOAD}": "1,a\n" for name in "ab"} | {f"dms/shop/c/{FIRST}": "I,1,a\n"})
    (schema,) = [name for name in lake.ls() if "shop" in name]
    assert lake.ls(schema) == ["a", "b", "c"]


def test_dms_refuses_a_row_that_has_changed_its_key(lake):
    table(lake, {FIRST: "U,1,b\nU,7,c\n", SECOND: "U,7,d\nD,8,\n"})
    assert picked(lake, "id", *NAMED) == [(1,), (7,)]  # without a full load, any row may start with an update
    assert f"{FIRST}: line 2: the key id = '7' is updated" in table(lake, {LOAD: "1,a\n2,c\n"}).refusal(CSV, *NAMED)
    assert picked(lake, "id", *NAMED, *settings(latest_by="_object")) == [(2,), (1,), (7,)]


@pytest.mark.parametrize("changes", ["D,2,\nU,2,a\n", "U,7,a\nD,7,\n", "D,2,\nU,2,a\nD,2,\nI,2,c\n"])
def test_dms_refuses_a_move_to_a_key_that_has_other_changes(lake, changes):
    table(lake, {LOAD: "1,a\n2,b\n", FIRST: "U,1,a\n", SECOND: changes})
    assert "is updated while it has no row" in lake.refusal(CSV, *NAMED)


def test_dms_changes_keep_their_order_when_keys_do_not_fit_memory(lake):
    def lines(op):
        return "".join(f"{op}{n:0200},a\n" for n in range(20_000))

    table(lake, {LOAD: lines(""), f"31-03-2024/{FIRST}": lines("U,") + lines("D,")})
    table(lake, {f"01-04-2024/{SECOND}": lines("I,") + lines("U,")})
    assert lake.cat(CSV, *NAMED, "--memory", "32M").count("\n") == 20_001


def test_dms_changes_may_lack_the_operation(lake):
    assert picked(table(lake, {LOAD: "1,a\n2,b\n", FIRST: "1,c\n"}), "id v", *NAMED) == [(2, "b"), (1, "c")]


@pytest.mark.parametrize("changes", ["U,1,new,a\n", "U,1\n"])
def test_dms_without_names_refuses_another_width(lake, tmp_path, changes):
    table(lake, {LOAD: "1,a\n", FIRST: "U,1,b\n", SECOND: changes})
    assert "are new or gone" in lake.refusal(CSV, *NAMED)
    (config := tmp_path / "a.ini").write_text(f"[objects t/{SECOND}]\ncolumns = {'id,w,v' if 'a' in changes else 'id'}")
    assert picked(lake, "id v", *NAMED, "--config", config) == [(1, "a" if "a" in changes else None)]


def test_dms_refuses_what_it_cannot_tell(lake):
    assert "set header" in table(lake, {LOAD: "us,America\nno,Norway\n"}).refusal(CSV)
    assert picked(lake, "column_1", *settings(header="false")) == [("us",), ("no",)]
    assert "line 2: the operation is 'T'" in table(lake, {FIRST: "I,a,b\n", SECOND: "I,a,b\nT,,\n"}).refusal(CSV)


def test_archived_changes_can_be_left_out(fake_lake):
    table(fake_lake, {FIRST: "I,1,a\n", SECOND: "I,2,b\n"})
    fake_lake.server.fault(refuse(403, "InvalidObjectState"), "get", FIRST, times=None)
    assert picked(fake_lake, "op column_1", *settings(exclude=f"*/{FIRST}")) == [("I", 2)]
    assert "archived" in fake_lake.refusal(CSV)


def test_a_snapshot_of_a_feed_keeps_its_order(lake):
    table(lake, {LOAD: "1,a\n", FIRST: "U,1,b\n"})
    old = lake.cat("lake/t/version.txt").strip()
    new = table(lake, {SECOND: "D,1,\n"}).cat("lake/t/version.txt").strip()
    assert picked(lake, "op", path=f"lake/t/snapshots/{old}") == [(None,), ("U",)]
    assert picked(lake, "op", path=f"lake/t/snapshots/{new}/since/{old}") == [("D",)]


def test_debezium_goes_by_offsets(lake):
    first = "null\n" + events(event("r", id=1, op="d"), event("r", id=2, op="x"), event("m"), event("c", id=3, op="y"))
    later = events(event("d", id=2, op="__debezium_unavailable_value"), None, {"schema": None, "payload": None})
    table(lake, {topic(0): first, topic(5): later, topic(9): "null\n", topic(0, 10): events(event("c", id=4))})
    assert picked(lake, "id op") == [(1, "r"), (2, "r"), (3, "c"), (2, "d"), (4, "c")]
    assert picked(lake, "id source_op", *KEY) == [(1, "d"), (3, "y"), (4, None)]
    assert picked(lake, "id", *KEY, path="lake/t/partition=0") == [(1,), (3,)]


@pytest.mark.parametrize("keys", [(topic(0), topic(0, 1)), (f"state=a/{topic(0)}", f"state=b/{topic(1)}")])
def test_debezium_refuses_a_key_in_two_partitions(lake, keys):
    table(lake, {keys[0]: events(event("u", id=1, at=2)), keys[1]: events(event("c", id=1, at=1))})
    assert "another partition" in lake.refusal(CSV, *KEY)
    assert picked(lake, "at", *settings(key="id", latest_by="at")) == [(2,)]


@pytest.mark.parametrize("ending", ["avro", "snappy.parquet"])
def test_debezium_in_avro_and_parquet(lake, ending):
    def record(name, **fields):
        return {"type": "record", "name": name, "fields": [{"name": k, "type": ["null", v]} for k, v in fields.items()]}

    def put(offset, *changes):
        out = io.BytesIO()
        if ending == "avro":
            fastavro.writer(out, schema, changes)
        else:
            row = pa.array([full]).type
            types = pa.schema({"before": row, "after": row, "source": pa.struct({"connector": "str"}), "op": "str"})
            stored = pa.Table.from_pylist(changes, types.with_metadata({"parquet.avro.schema": json.dumps(schema)}))
            pq.write_table(stored, out)
        return table(lake, {topic(offset).replace("json", ending): out.getvalue()})

    variable = "io.debezium.data.VariableScaleDecimal"
    value = record(
        "Value",
        id="int",
        price={"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2},
        day={"type": "int", "connect.name": "io.debezium.time.Date"},
        any=record(variable, scale="int", value="bytes") | {"connect.name": variable},
        more=variable,
        blob="bytes",
    )
    schema = record("Envelope", before=value, after="Value", source=record("Source", connector="string"), op="string")
    number = {"scale": 1, "value": b"\xfb"}
    full = {"id": 1, "price": Decimal("10.10"), "day": 19753, "any": number, "more": number, "blob": b"a"}
    put(0, *(event("r", **full | {"id": n}) for n in range(1, 9000)))
    put(9000, *(event("d", id=n) for n in range(2, 9000)))
    assert lake.cat(CSV, *KEY) == "id,price,day,any,more,blob,op,partition\n1,10.10,2024-01-31,-0.5,-0.5,\\x61,r,0\n"
    assert "unavailable" in put(18000, event("u", id=1, blob=b"__debezium_unavailable_value")).refusal(CSV)
    assert lake.cat(CSV, *settings(key="id", select="id,op")) == "id,op,partition\n1,u,0\n"


def test_debezium_needs_no_schema_for_a_decimal_that_has_its_scale(lake):
    table(lake, {topic(0): events(event("c", n={"scale": 2, "value": "A/I="}))})
    assert lake.cat(CSV) == "n,op,partition\n10.10,c,0\n"


def test_debezium_needs_the_scale_of_any_other_decimal(lake):
    stored = ["AYag", "A/I=", "/A4=", "AA==", None]
    table(lake, {topic(0): events(*(event("c", id=1, Price=price) for price in stored))})
    assert "line 2: column Price: it has base64" in lake.refusal(CSV)
    wanted = [(price and Decimal(price),) for price in ("1000.00", "10.10", "-10.10", "0.00", None)]
    assert picked(lake, "price", "--set", "column.price=decimal(10,2)") == wanted
    assert picked(lake, "cost", "--set", "column.cost=decimal(10,2)", "--set", "rename.price=cost") == wanted
    assert picked(lake, "price", "--set", "column.price=string") == [(price,) for price in stored]
    assert picked(lake, "id", *settings(select="id")) == [(1,)] * 5
    assert "it has base64" in table(lake, {topic(0): events(event("c", price="AY9g"))}).refusal(CSV)
    assert "or to json" in table(lake, {topic(0): events(event("c", prices=["A/I="]))}).refusal(CSV)


def test_debezium_keeps_text_that_is_unlike_a_decimal(lake):
    texts = ["bolt", "SaaS", "AB12", "Mg/L", "aGVsbG8=", "AAE=", "x+y=", "3q2+796tvu/erb7v3q2+7w==", "a=b="]
    table(lake, {topic(0): events(*(event("c", text=text, n="1234", m="12.5") for text in texts))})
    assert picked(lake, "text") == [(text,) for text in texts]
    fixed = ["--set", "column.n=decimal(9,0)", "--set", "column.m=decimal(9,1)"]
    assert picked(lake, "n m", *fixed)[0] == (1234, Decimal("12.5"))
    assert "digits or base64" in lake.refusal(CSV, "--set", "column.n=decimal(9,2)")


def test_debezium_decodes_what_its_schema_describes(lake):
    decimal = {"name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}
    columns = {
        "price": (decimal, "/A4=", Decimal("-10.10")),
        "prices": ({"items": decimal}, ["AIA=", None], [Decimal("1.28"), None]),
        "any": ({"name": "io.debezium.data.VariableScaleDecimal"}, {"scale": -2, "value": "Bw=="}, 700),
        "day": ({"name": "io.debezium.time.Date"}, -1, "1969-12-31"),
        "at": ({"name": "io.debezium.time.MicroTimestamp"}, 1500000, "1970-01-01 00:00:01.5"),
        "clock": ({"name": "io.debezium.time.Time"}, 61000, "00:01:01"),
    }
    fields = [{"field": name} | column[0] for name, column in columns.items()]

    def put(**other):
        payload = event("c", **{name: column[1] for name, column in columns.items()} | other)
        record = {"schema": {"fields": [{"field": "after", "fields": fields}]}, "payload": payload}
        return table(lake, {topic(0): events(record)})

    assert picked(put(), " ".join(columns)) == [tuple(column[2] for column in columns.values())]
    assert "column price: " in put(price="?").refusal(CSV)
    assert "column at: " in put(at=2**63 - 1).refusal(CSV)


def test_debezium_refuses_a_truncate(lake):
    table(lake, {topic(0): events(event("c", id=1), event("t"), event("c", id=2))})
    assert "line 2: the source table was truncated" in lake.refusal(CSV, *settings(key="id", max_bad_rows=9))
    assert picked(lake, "id", *settings(key="id", skip_lines=2)) == [(2,)]


@pytest.mark.parametrize(
    "value",
    ["__debezium_unavailable_value", "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==", list(b"__debezium_unavailable_value")],
)
def test_debezium_refuses_an_unavailable_value(lake, value):
    table(lake, {topic(0): events(event("c", id=1, big="x"), event("u", id=1, big=value))})
    assert lake.cat(CSV, *settings(key="id", select="id,op")) == "id,op,partition\n1,u,0\n"
    assert "json: line 2: the value of big is unavailable" in lake.refusal(CSV, *KEY)


def test_a_path_into_the_envelope_keeps_it_on(lake):
    table(lake, {topic(0): events(event("c", id=1, place={"town": "Oslo"}))})
    assert picked(lake, "n", "--set", "column.n=int64 $.after.id") == [(1,)]
    assert picked(lake, "id town", "--set", "column.town=string $.place.town") == [(1, "Oslo")]


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_airbyte_streams_are_tables_of_their_data(lake, kind):
    def stream(*rows):
        records = [{"_airbyte_raw_id": "a", "_airbyte_extracted_at": 5, "_airbyte_data": row} for row in rows]
        if kind == "jsonl":
            return events(*records)
        out = io.StringIO()
        csv.writer(out).writerows([list(records[0]), *(["a", 5, json.dumps(row)] for row in rows)])
        return out.getvalue()

    many = [{"id": n, "zip": f"0{n}"} for n in range(9000)]
    lake.put({f"s/a/{AIRBYTE}.{kind}": stream(*many), f"s/b/{AIRBYTE}.{kind}": stream({"id": 1, "zip": {"a": 1}})})
    assert picked(lake, "id zip _airbyte_extracted_at", path="s/a") == [(n, f"0{n}", 5) for n in range(9000)]
    assert picked(lake, "zip", path="s/b") == [({"a": 1},)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Op,id\nD,1\n"),
        (FIRST, "op,id\nD,1\n"),
        (FIRST, "Op,id\nadd,1\n"),
        (LOAD, "op,id\nD,1\n"),
        (topic(0), '{"op":"d","id":1,"before":{"id":2},"source":"shop"}'),
        (topic(0), events(event("d") | {"id": 1, "source": {"connector": "mongodb"}})),
        ("a.json", events(event("d", id=2) | {"id": 1})),
        (f"{AIRBYTE}.jsonl", '{"op":"d","id":1}'),
    ],
)
def test_look_alikes_stay_plain(lake, name, text):
    assert picked(table(lake, {name: text}), "id", *KEY) == [(1,)] and "source_op" not in types_of(lake)
    assert "by its rules" not in lake.cat("lake/t/report.txt")
