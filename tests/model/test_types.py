"""A column's type is the narrowest that holds every value, and its values come out canonical."""

import json

import pytest
from support.results import rows_of, settings, table, types_of

SAME = None
COLUMNS = [
    (["1", "-2", "9223372036854775807", "-9223372036854775808"], "int64", SAME),
    (["9223372036854775808"], "decimal(19,0)", SAME),
    (["10.10", "3", "-0.001"], "decimal(5,3)", SAME),
    ([".5", "-.25"], "decimal(2,2)", ["0.5", "-0.25"]),
    (["9" * 38], "decimal(38,0)", SAME),
    (["9" * 39], "string", SAME),
    (["9" * 30, "0." + "1" * 9], "string", SAME),
    (["1" + "0" * 30, "0." + "1" * 9], "double", SAME),
    (["007", "8"], "string", SAME),
    (["+7"], "string", SAME),
    (["1", "5."], "string", SAME),
    (["2310009E13"], "string", SAME),
    (["1e-05", "1.5E3", "2", "NaN", "-Infinity"], "double", SAME),
    (["1e-05", "9007199254740993"], "string", SAME),
    (["1.000000000000000056e-01"], "double", SAME),
    (["1.0e999"], "string", SAME),
    (["1.5", "inf", "nan"], "double", ["1.5", "Infinity", "NaN"]),
    (["Nan", "inf"], "string", SAME),
    (["TRUE", "false", "NA"], "boolean", ["true", "false", ""]),
    (["true", "1"], "string", SAME),
    ([" 1 ", "null", "N/A", "#n/a", "None"], "int64", ["1", "", "", "", ""]),
    (["NA", "None"], "string", SAME),
    (["1,234.50", "12"], "decimal(6,2)", ["1234.50", "12"]),
    (["1,234,567", "1,234"], "int64", ["1234567", "1234"]),
    (["1'234", "5\u00a0678"], "int64", ["1234", "5678"]),
    (["1,234", "12"], "string", SAME),
    (["555 123 456"], "string", SAME),
    (["2024-02-29", "0001-01-01"], "date", SAME),
    (["2024-01-01", "2023-02-29"], "string", SAME),
    (["2024-01-01", "0000-00-00"], "string", SAME),
    (["1/31/2024", "02/01/2024"], "date", ["2024-01-31", "2024-02-01"]),
    (["31.01.2024", "2024/02/01", "Mar 5, 2024"], "date", ["2024-01-31", "2024-02-01", "2024-03-05"]),
    (["31/01/2024", "01/31/2024"], "string", SAME),
    (["31/01/24"], "string", SAME),
    (["13:05:00", "1:05 PM", "00:00:00.50"], "time", ["13:05:00", "13:05:00", "00:00:00.5"]),
    (["10:30"], "string", SAME),
    (["2024-01-31 23:59:59", "2024-01-31 24:00:00"], "string", SAME),
    (["2024-01-31 00:00:00", "2024-01-31T13:05:00"], "timestamp", ["2024-01-31 00:00:00", "2024-01-31 13:05:00"]),
    (["2024-01-31", "1/31/2024 12:05 AM"], "timestamp", ["2024-01-31 00:00:00", "2024-01-31 00:05:00"]),
    (["2024-01-31 13:05:00.123456789"], "timestamp", SAME),
    (["2024-01-31 13:05:00.1234567891"], "string", SAME),
    (["2024-01-01T00:30:00+0100"], "timestamptz", ["2023-12-31 23:30:00+00:00"]),
    (["2024-01-01T00:30:00Z", "2024-01-01 00:30:00"], "string", SAME),
]


def field(value):
    return f'"{value}"' if "," in value else value


def test_each_column_gets_its_narrowest_type(lake):
    height = max(len(values) for values, _, _ in COLUMNS)

    def text(columns):
        lines = [[f"c{n}" for n in range(len(columns))]]
        lines += [[field(values[row % len(values)]) for values in columns] for row in range(height)]
        return "".join(",".join(line) + "\n" for line in lines)

    table(lake, {"a.csv": text([values for values, _, _ in COLUMNS])})
    assert list(zip(COLUMNS, types_of(lake).values(), strict=True)) == [(column, column[1]) for column in COLUMNS]
    assert lake.cat("lake/t/data.csv") == text([wanted or values for values, _, wanted in COLUMNS])


@pytest.mark.parametrize(
    ("objects", "wanted"),
    [
        (["id;v\n1;1.234\n", "id;v\n2;12,75\n"], ["1234", "12.75"]),
        (["id;v\n1;1.234\n2;5.678\n"], ["1.234", "5.678"]),
        (["id;v\n1;12,75\n", "id,v\n2,1.234\n"], ["12.75", "1.234"]),
        (["id;v\n1;1 234,5\n"], ["1234.5"]),
        (["id;v\n1;12,75\n2;12.75\n"], ['"12,75"', "12.75"]),
        (["id;v\n1;1,234\n", "id,v\n2,1.5\n"], ['"1,234"', "1.5"]),
        (["id;v\n1;1.234.567\n"], ["1.234.567"]),
    ],
)
def test_the_whole_column_decides_the_decimal_mark(lake, objects, wanted):
    table(lake, {f"p{n}.csv": text for n, text in enumerate(objects)})
    assert [line.partition(",")[2] for line in lake.cat("lake/t/data.csv").splitlines()[1:]] == wanted


@pytest.mark.parametrize(
    ("given", "value", "wanted"),
    [
        ({"decimal_mark": "comma"}, '"1,234"', "1.234"),
        ({"decimal_mark": "point"}, '"1,234"', "1234"),
        ({"date_format": "%m/%d/%y"}, "01/02/24", "2024-01-02"),
        ({"date_format": "%Y%m%d"}, "20240131", "2024-01-31"),
        ({"date_format": "%Y%m%d"}, "202411", "202411"),
        ({"date_format": "%d/%m/%Y"}, "01/02/2024 10:00", "2024-02-01 10:00:00"),
        ({"column.v": "timestamptz", "time_zone": "Asia/Shanghai"}, "2024-01-01 08:00", "2024-01-01 00:00:00+00:00"),
        ({"column.v": "int64"}, "007", "7"),
        ({"column.v": "boolean"}, "1", "true"),
        ({"column.v": "decimal(3,1)"}, "12.500", "12.5"),
    ],
)
def test_settings_settle_what_is_ambiguous(lake, given, value, wanted):
    table(lake, {"a.csv": f"id,v\n1,{value}\n"})
    assert lake.cat("lake/t/data.csv", *settings(**given)) == f"id,v\n1,{wanted}\n"


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("int64", "2.5"),
        ("decimal(3,1)", "1.25"),
        ("decimal(3,1)", "100"),
        ("double", "9007199254740993"),
        ("float", "16777217"),
        ("date", "01/02/2024"),
        ("date", "2024-01-01 10:00:00"),
        ("timestamptz", "2024-01-01 10:00:00"),
        ("json", "{oops"),
        ("binary", "00ff"),
    ],
)
def test_a_declared_type_never_rounds_or_guesses(lake, declared, value):
    table(lake, {"a.csv": f"id,v\n1,\n2,{value}\n"})
    message = lake.refusal("lake/t/data.csv", "--set", f"column.v={declared}")
    assert "a.csv: line 3" in message and value in message


def test_rows_that_miss_a_declared_type_can_be_set_aside(lake):
    table(lake, {"a.csv": "id,v\n1,2\n2,x\n3,4\n"})
    options = settings(max_bad_rows=1, **{"column.v": "int64"})
    assert lake.cat("lake/t/data.csv", *options) == "id,v\n1,2\n3,4\n"
    reject = json.loads(lake.cat("lake/t/rejects.jsonl", *options))
    assert (reject["line"], reject["text"]) == (3, "2,x") and reject["object"].endswith("a.csv")
    table(lake, {"b.csv": "id,v\n4,y\n"})
    assert "max-bad-rows" in lake.refusal("lake/t/data.csv", *options)


def test_json_strings_stay_strings_unless_they_are_dates(lake):
    records = ['{"a":"1","b":"true","c":"2024-01-31","d":1,"e":[1],"f":1e5}', '{"a":2,"c":"","d":"NA","e":2,"f":1}']
    table(lake, {"a.json": "\n".join(records)})
    assert list(types_of(lake).values()) == ["string", "string", "date", "string", "string", "double"]
    assert rows_of(lake)[1] == {"a": "2", "b": None, "c": None, "d": "NA", "e": "2", "f": 1}


def test_a_schema_file_declares_types(lake):
    fields = [("zip", "string"), ("raw", "binary"), ("doc", "json"), ("none", "date"), ("p", "string")]
    schema = {"fields": [{"name": name, "dataType": kind} for name, kind in fields], "partitionKeys": ["p"]}
    table(lake, {"_schema.json": json.dumps(schema), "p=1/a.csv": 'zip,raw,doc\n12,\\x00FF,"{""a"": 1}"\n,,\n'})
    assert types_of(lake) == dict(fields)
    assert rows_of(lake) == [
        {"zip": "12", "raw": "\\x00ff", "doc": {"a": 1}, "none": None, "p": "1"},
        {"zip": None, "raw": None, "doc": None, "none": None, "p": "1"},
    ]
