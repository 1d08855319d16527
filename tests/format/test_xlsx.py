"""Each sheet of a workbook is an object, whose cells keep their types."""

import datetime
import io
import json
import random
import zipfile

import pytest
from support.compression import zipped
from support.tools import module
from support.workbooks import parts, row, workbook

xlsxwriter = module("xlsxwriter")

FORMATS = {
    datetime.date: "d mmm yyyy",
    datetime.datetime: 'yyyy-mm-dd "at" hh:mm',
    datetime.time: "h:mm AM/PM",
    datetime.timedelta: "[h]:mm:ss",
    float: '[Red]0.0 "days";\\-0',
}
PARTS = [["Item", "Price"], ["bolt", 10.25], ["nut", 3]]
PARTS_CSV = "item,price\nbolt,10.25\nnut,3\n"


def written(sheets, corner=(0, 0), **options):
    """By XlsxWriter. A tuple is a formula and its value."""
    with xlsxwriter.Workbook(out := io.BytesIO(), {"strings_to_urls": False} | options) as book:
        styles = {kind: book.add_format({"num_format": code}) for kind, code in FORMATS.items()}
        for name, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
            sheet = book.add_worksheet(name)
            for y, cells in enumerate(rows, corner[0]):
                for x, value in enumerate(cells, corner[1]):
                    if isinstance(value, tuple):
                        sheet.write_formula(y, x, value[0], None, value[1])
                    else:
                        (sheet.write_string if isinstance(value, str) else sheet.write)(
                            y, x, value, styles.get(type(value))
                        )
    return out.getvalue()


def read(lake, data, *options):
    return lake.put({"t/a.xlsx": data}).cat("lake/t/data.csv", *options)


def records(lake):
    return [json.loads(line) for line in lake.cat("lake/t/data.jsonl").splitlines()]


@pytest.mark.parametrize("options", [{}, {"date_1904": True}, {"constant_memory": True}], ids=str)
def test_cells_keep_their_types(lake, options):
    columns = {
        "code": (["120", "7"], "string"),
        "word": (["true", "false"], "string"),
        "written": (["2024-01-31", "2024-02-01"], "string"),
        "done": ([True, False], "boolean"),
        "count": ([("=1+1", 2), 2**53], "integer"),
        "day": ([datetime.date(2024, 2, 29), datetime.date(1904, 1, 2)], "date"),
        "moment": ([datetime.datetime(2024, 1, 31, 23, 59, 59, 999000), datetime.datetime(2024, 1, 1)], "datetime"),
        "clock": ([datetime.time(13, 5), datetime.time(0, 0)], "time"),
        "took": ([datetime.timedelta(hours=30, seconds=1), datetime.timedelta(minutes=1)], "string"),
    }
    assert read(
        lake, written([list(columns), *zip(*(cells for cells, _ in columns.values()), strict=True)], **options)
    ) == (
        ",".join(columns) + "\n"
        "120,true,2024-01-31,true,2,2024-02-29,2024-01-31 23:59:59.999,13:05:00,30:00:01\n"
        "7,false,2024-02-01,false,9007199254740992,1904-01-02,2024-01-01 00:00:00,00:00:00,00:01:00\n"
    )
    fields = json.loads(lake.cat("lake/t/schema.json"))["fields"]
    assert [field["type"] for field in fields] == [kind for _, kind in columns.values()]


def test_numbers_are_the_shortest_text_of_what_is_stored(lake):
    stored = ["0.10000000000000001", "1.1000000000000001", "20.0", "2.5E-2", "1.234", "12345678901234567"]
    rows = row("n") + "".join(row(f"<c><v>{number}</v></c>") for number in stored)
    for options in [(), ("--set", "decimal-mark=,")]:
        assert read(lake, workbook(rows), *options).split() == ["n", "0.1", "1.1", "20", "0.025", "1.234", stored[-1]]


def test_the_days_around_the_leap_day_that_1900_lacks(lake):
    rows = row("day") + "".join(row(f'<c s="1"><v>{serial}</v></c>') for serial in (1, 59, 60, 61, 61.5))
    assert read(lake, workbook(rows)).splitlines()[1:] == [
        *("1900-01-01", "1900-02-28", "1900-02-29", "1900-03-01", "1900-03-01 12:00:00")
    ]


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}], ids=str)
def test_any_text_comes_back(lake, options):
    rng = random.Random(1)
    pieces = [
        '"',
        ",",
        "\n",
        "\r",
        "\t",
        " ",
        "\\",
        "\\N",
        "\x1b",
        "f",
        "\u2060",
        "_x0041_",
        "1",
        "-",
        "é",
        "😀",
        "<&>",
    ]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(1, 7))) + "y" * rng.choice([0, 0, 300]) for _ in range(4000)]
    lake.put({"t/a.xlsx": written([["n", "text"], *enumerate(texts)], **options)})
    assert records(lake) == [{"n": n, "text": text} for n, text in enumerate(texts)]


def test_runs_are_joined_without_their_phonetic_guides(lake):
    strings = "<si><r><t>a</t></r><r><rPr><b/></rPr><t> b</t></r><rPh><t>x</t></rPh></si><si/>"
    shared = [f'<c t="s"><v>{n}</v></c>' for n in (0, 1)]
    assert read(lake, workbook(row("x", "y") + row(*shared), strings)) == "x,y\na b,\n"


def test_titles_margins_and_totals_are_skipped(lake):
    rows = [
        ["Parts, 2024"],
        [],
        ["Item", "Net\nprice", "2024"],
        ["bolt", 10.25, 1],
        [],
        ["nut", 3],
        ["Total", 13.25, 1],
    ]
    assert read(lake, written(rows, corner=(2, 1))) == "item,net_price,2024\nbolt,10.25,1\nnut,3,\n"
    assert "line 3 is skipped as a title" in lake.cat("lake/t/report.txt")


def test_an_error_cell_is_a_bad_row(lake):
    rows = [["item", "price"], ["two\nlines", 1], ["nut", ("=1/0", "#DIV/0!")], ["pin", ("=NA()", "#N/A")]]
    lake.put({"t/a.xlsx": written(rows)})
    assert "a.xlsx/Sheet1: line 3: cell B3 holds #DIV/0!" in lake.refusal("lake/t/data.csv")
    assert lake.cat("lake/t/data.csv", "--set", "max-bad-rows=1") == 'item,price\n"two\nlines",1\npin,\n'


def test_sheets_are_one_table_or_several_as_files_are(lake):
    lake.put(
        {
            "drop/shop.xlsx": written({"Sheet1": PARTS, "Sheet2": [["Town", "Bays"], ["Oslo", 4]], "Sheet3": []}),
            "drop/parts_01.xlsx": written({"Jan": PARTS, "Empty": []}),
            "drop/parts_02.xlsx": written({"Feb": PARTS}),
            "t/a.xlsx": written({"1": PARTS, "2": PARTS}),
            "t/b.zip": zipped({"c.xlsx": written(PARTS), "d.csv": PARTS_CSV}),
        }
    )
    assert lake.ls("drop") == ["parts", "shop_Sheet1", "shop_Sheet2"]
    assert lake.cat("drop/shop_Sheet2/data.csv") == "town,bays\nOslo,4\n"
    assert ",xlsx,used," in lake.cat("drop/parts/files.csv")
    assert lake.cat("drop/parts/data.csv").count("bolt") == 2
    assert lake.cat("lake/t/data.csv") == "item,price\n" + "bolt,10.25\nnut,3\n" * 4


def test_a_late_value_beside_the_table_is_kept(lake):
    lake.put({"t/a.xlsx": written([["a", "b"], *([n, n] for n in range(3000)), [1, 2, None, "note"]])})
    assert list(records(lake)[-1].values()) == [1, 2, "note"]


def test_strings_that_outgrow_memory(lake):
    rng = random.Random(1)
    texts = [f"x{rng.randbytes(500).hex()}" for _ in range(5000)]
    order = [*range(5000), *rng.sample(range(5000), 500)]
    rows = row("text") + "".join(row(f'<c t="s"><v>{n}</v></c>') for n in order)
    data = workbook(rows, "".join(f"<si><t>{text}</t></si>" for text in texts))
    assert read(lake, data, "--memory", "32M").split() == ["text", *(texts[n] for n in order)]


HEAD = row("a", "b") + row(1, 2)


def test_a_formula_of_xlsxwriter_has_no_value(lake):
    saved = parts(HEAD + row("<c><f>1+1</f><v>2</v></c>", "<c><f>A3-A2</f><v>0</v></c>"))
    assert lake.put({"t/a.xlsx": zipped(saved)}).cat("lake/t/data.csv") == "a,b\n1,2\n2,0\n"
    saved["book/main.xml"] = saved["book/main.xml"].replace("</sheets>", '</sheets><calcPr fullCalcOnLoad="1"/>')
    assert "cell B3 has a formula, but no saved" in lake.put({"t/a.xlsx": zipped(saved)}).refusal("lake/t/data.csv")


REFUSED = {
    "has a DTD": lambda: workbook(HEAD, prologue='<!DOCTYPE w [<!ENTITY e "eee">]>'),
    "undefined entity": lambda: workbook(HEAD + row("<c><v>&e;</v></c>")),
    "nested deeper": lambda: workbook(HEAD + "<x>" * 300 + "</x>" * 300),
    "tag is longer": lambda: workbook(HEAD + f'<row x="{"x" * 5_000_000}"/>'),
    "cell A3 has a formula, but no saved value": lambda: workbook(HEAD + row("<c><f>1+1</f><v/></c>", 2)),
    "cell B3 holds 1,5": lambda: workbook(HEAD + row(1, "<c><v>1,5</v></c>")),
    "string that the workbook lacks": lambda: workbook(HEAD + row('<c t="s"><v>0</v></c>')),
    "wrong number": lambda: workbook(HEAD + '<row r="2"/>'),
    "out of place": lambda: workbook(HEAD + row('<c r="B3"><v>1</v></c>', '<c r="A3"><v>1</v></c>')),
    "cell C3002 lies beside": lambda: workbook(HEAD + row(1, 2) * 2999 + row(1, 2, 3)),
    "sheet S is missing": lambda: zipped({name: data for name, data in parts(HEAD).items() if name != "cells.xml"}),
    "wrong checksum": lambda: zipped(parts(HEAD), zipfile.ZIP_STORED).replace(b"<v>2", b"<v>3"),
    "cut short": lambda: workbook(HEAD)[:-40],
    "no workbook": lambda: zipped({"xl/workbook.bin": "x"}),
    "encrypted or of the old kind": lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_cause(lake, cause):
    refusal = lake.put({"t/a.xlsx": REFUSED[cause]()}).refusal("lake/t/data.csv")
    assert "t/a.xlsx" in refusal and cause in refusal
