"""Lines that are no rows are skipped only on evidence, and a file that reads two ways is refused."""

import contextlib
import csv
import gzip
import sqlite3
from pathlib import Path

import pytest
from support.results import rows_of, settings, table
from support.stored import raw_refusal, raw_rows

SALES = "id,item,amount\n1,nail,2.50\n2,bolt,4.00\n3,nut,1.25\n"
STAFF = "firm,city,staff\nAcme,Oslo,30\nBrio,Rome,12\n"
CSV, REPORT = "lake/t/data.csv", "lake/t/report.txt"

# A line that starts with ! is skipped. Every other line is the header or a row, as written.
MARKED = {
    "year in the header": "Account,Description,2024\n4000,Sales,1200.50\n5000,Rent,300\n",
    "dates in the header": "region,2024-01-31,2024-02-29\nnorth,5,6\n",
    "times in the header": "room,08:00,09:00\nA,5,6\nB,7,8\n",
    "a year above fractions": "state,2021\nOhio,5.5\nUtah,3.25\n",
    "years apart": "land,1990,2000\nNO,5,7\nSE,6,8\n",
    "numbered questions": "id,1,2,3\n7,4,5,1\n8,2,2,3\n",
    "rising numbers": "n,0.1,0.5,2\n1,0.1,0.6,2.5\n",
    "a frame without names": ",0,1\n0,5,6\n1,7,8\n",
    "title above dates": "!Sales\n!\nregion,2024-01-31\nnorth,5\n",
    "total": SALES + "!Total,,7.75\n",
    "total in the second column": SALES + "!,TOTAL:,7.75\n",
    "total without a label": SALES + "!\n!,,7.75\n",
    "total of a text column": STAFF + "!Total,,42\n",
    "total of two columns": "item,n\nnail,5\nnut,7\n!Total,12\n",
    "total in a phrase": STAFF + "!Total staff,,42\n",
    "total beside an average": "item,n,rate\nnail,15,0.5\nnut,17,0.7\n!Total,32,0.6\n",
    "total with rounding": "item,share\na,33.3\nb,33.3\nc,33.3\n!Total,100.0\n",
    "total of money": 'item,cost\na,"$1,200.50"\nb,($200.25)\n!Total,"$1,000.25"\n',
    "margins of pandas": "item,n\nnail,5\nnut,7\n!All,12\n",
    "total in one cell": SALES + "!Total: 7.75,,\n",
    "a signature": SALES + "!\n!Prepared by,Ann,\n",
    "total of zeros": "id,item,n\n1,a,0\n2,b,0\n!Total,,0\n",
    "total and a footer": SALES + "!Total,,7.75\n!\n!Printed on 3 May\n",
    "total that is short": SALES + "!Total,7.75\n",
    "subtotals": "area,item,n\nn,a,1\nn,b,2\n!n Total,,3\ns,c,4\n!s Total,,4\n!Grand Total,,7\n",
    "subtotals beside their group": "area,item,n\nn,a,1\nn,b,2\n!n,Subtotal,3\ns,c,4\ns,d,4\n!s,Subtotal,8\n",
    "subtotals in the third column": "y,area,item,n\n1,n,a,1\n1,n,b,2\n!1,n,Subtotal,3\n1,s,c,4\n!1,s,Subtotal,4\n",
    "subtotals without labels": "item,n\na,1.5\nb,2.5\n!,4.0\nc,1.0\nd,2.0\n!,3.0\n!,7.0\n",
    "three levels": "k,n\na,10\nb,20\n!Total,30\nc,5\nd,6\n!Total,11\n!Total,41\ne,1\nf,2\n!Total,3\n!Total,44\n",
    "a firm called Total": STAFF + "Total,Paris,95\n",
    "that firm, and a total": STAFF + "Total,Paris,95\nZed,Bern,3\n!Total,,140\n",
    "that firm, counted": "n,firm,staff\n1,Acme,30\n2,Brio,12\n3,Total,95\n",
    "that firm, ranked": "firm,rank,staff\nAcme,1,30\nBrio,2,12\nTotal,3,95\n",
    "that firm, in the same year": "firm,year,staff\nAcme,2020,30\nTotal,2020,95\n",
    "Total as a category": "land,sex,n\nNO,m,15\nNO,f,16\nNO,Total,31\nSE,m,17\nSE,f,18\nSE,Total,35\n",
    "Total beside years": "sex,year,n\nm,2020,15\nf,2020,16\nTotal,2020,31\nm,2021,7\nf,2021,8\nTotal,2021,15\n",
    "a man called Max": "name,age\nAnn,5\nMax,5\n",
    "one row is no sum": "item,n\nnail,5\n,5\n",
    "an id is no sum": "id,v\n10,a\n20,b\n30,\n",
    "counting is no sum": "v,id\na,1\nb,2\n,3\n",
    "zeros are no sum": "item,n\nnail,0\nnut,0\n,0\n",
    "labels are often missing": "item,n\n,1\nnut,2\n,3\n",
    "small numbers add up by chance": "item,n\na,1\nb,2\n,3\nc,9\n",
    "numbers only": "a,b\n1,1\n2,3\n3,4\n",
    "count of rows": SALES + "!(3 rows)\n",
    "count of one column": "name\nann\nbo\n!(2 rows)\n",
    "an end mark as a value": "v\nb\n\\.\n",
    "count without rows": "id,name\n!(0 rows)\n",
    "underlines and count": "id,name\n!--,----\n1,ann\n!\n!(1 rows affected)\n",
    "known words": STAFF + "!Generated on May 3, 2024\n",
    "a sentence below numbers": SALES + "!Confidential, and not to be shared\n!Thank you\n",
    "a sentence after a blank line": STAFF + "!\n!All figures are estimates\n!ONS\n",
    "notes of a spreadsheet": STAFF + "!,,\n!Source: ONS,,\n!Figures are rounded.,,\n",
    "a comment at the end": STAFF + "!# end\n",
    "footer and title, each longer than the table": "!Staff\n!\nid,n\n1,2\n!\n!Note: one\n!Note: two\n",
    "a sparse last row": STAFF + "New Firm Ltd,,\n",
    "a last id with a letter": SALES + "A4,,\n",
    "comments": '!# probe\nid,name\n1,ann\n!# a,"b\n!# off, again\n!#\n2,bo\n',
    "comments of a spreadsheet": "!# probe,,\nid,a,b\n1,2,3\n!# paused,,\n4,5,6\n",
    "comments and colours": "!# palette\ncolour,n\n#ff0000,3\n!# more\n#00ff00,4\n",
    "comments above one column": "!# probe\nv\n1\n!# off\n2\n",
    "units": "mass,speed\n!(kg),[m/s]\n1.5,3\n2.5,4\n",
    "units of some columns": "!Run 7\nname,mass\n!,(kg)\na,3\n",
    "units without brackets": "item,n,cost\n!,-,$\nnail,2,3.5\n",
    "a fence": "!```csv\n" + STAFF + "!```\n",
    "units in joined files": "m,v\n!(kg),(l)\n1,2\n!m,v\n!(kg),(l)\n3,4\n",
    "negative amounts are no units": "a,b\n(12),(3.5)\n1,2\n",
    "a first row without values": "name,a,b\nann,-,unknown\nbo,1,2\ncy,3,4\n",
    "a header twice": "a,b\n!a,b\n1,2\n3,4\n",
    "labels above the table": "!Report,Sales\n!Author,Ann\n!\n" + SALES,
    "groups of text": "name,town\nann,oslo\n!\nbo,rome\ncy,bern\n",
    "groups with capitals": "Name,Town\nAnn,Oslo\n!\nBo,Rome\nCY,New York\n!\n!Name,Town\nDi,Kyiv\n",
    "groups of names of columns": "field,means\nid,number\n!\nname,title\ncity,place\n",
    "a group whose value recurs": "a,b\nbolt,type\n!\nitem,type\nnut,kind\n",
    "an attribute in each row": "part,a,b\nheight,5,6\nwidth,1,2\ncolor,red,blue\nweight,3,4\n",
    "settings and their values": "key,value\nport,80\nname,shop\norder,date\n",
    "words for missing figures": "who,a,b\n" + "ann,1,2\n" * 9 + "bo,absent,absent\ncy,unknown,late\ndi,3,4\n",
    "a name that is a value too": "name,married\nann,married\nbo,single\ncy,married\n",
    "a survey's boxes": "who,Tea\nann,Tea\nbo,\ncy,Tea\n",
    "joined, with padding": "a,b\nx,y\n!a ,b  \nv,w\n",
    "text joined twice": "a,b\nx,y\n!a,b\nv,w\n!a,b\nt,u\n",
    "a table of counts": ",0,1,2\n0,7,1,5\n1,9,1,4\n",
    "a gap below the header": "name,town\n!\nitem,city\nnut,oslo\n",
    "names in angle brackets": "<TICKER>,<OPEN>\nA,1\n",
}

HEADERLESS = ["ann,1999\nbo,2004\n", "1,TBD,5\n2,7,6\n", "4000,Sales,2024\n5000,Rent,300\n", "ann,1,2,3\nbo,5,7,2\n"]


def cells(text):
    return [[cell or "" for cell in row] for row in raw_rows(text)]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", MARKED)
def test_only_the_marked_lines_are_skipped(name, ending):
    lines = MARKED[name].splitlines()
    expected = list(csv.reader(line for line in lines if not line.startswith("!")))
    assert cells("".join(line.removeprefix("!") + ending for line in lines)) == expected


@pytest.mark.parametrize("text", HEADERLESS)
@pytest.mark.parametrize("comment", ["", "# probe 7\n"])
def test_a_first_row_like_the_others_is_a_row(text, comment):
    assert cells(comment + text)[1:] == [line.split(",") for line in text.splitlines()]


def test_a_commented_header_costs_no_row():
    assert cells("# from; to\nOslo; Rome\nBern; Kyiv\n") == [["# from", "to"], ["Oslo", "Rome"], ["Bern", "Kyiv"]]


def test_a_commented_header_above_rows_that_end_in_separators():
    assert [row[0] for row in cells("# from;to\nOslo;Rome;;\nBern;Kyiv;;\n")] == ["# from", "Oslo", "Bern"]


def test_total_with_decimal_commas():
    assert cells("item;n\na;1.200,50\nb;3,25\nSumme;1.203,75\n")[1:] == [["a", "1.200,50"], ["b", "3,25"]]


ESCAPED = {
    "postgresql": ("1\ta\\tb\n2\t\\N\n3\tC:\\\\tmp\\nend\n\\.\n", ["a\tb", None, "C:\\tmp\nend"]),
    "quotes in a dump": ('1\t"Heroes\n2\t\\N\n3\t"a"\n4\tb\\\\N\n', ['"Heroes', None, '"a"', "b\\N"]),
    "quotes beside \\N": ('1\t"a"\n2\t\\N\n3\tb\n', ['"a"', None, "b"]),
    "outfile": ("1\ta\\\tb\n2\t\\N\n3\tc\r\\\nd\\0\n", ["a\tb", None, "c\r\nd\0"]),
    "outfile without NULL": ("1\ta\\\nb\n2\tc\n3\td\\\\\n", ["a\nb", "c", "d\\"]),
    "outfile with quotes": ('1,"a\\"b"\n2,\\N\n3,"c\\\nd\\\\"\n', ['a"b', None, "c\nd\\"]),
    "outfile with commas": ("1,a\\,b\n2,\\N\n3,c\n", ["a,b", None, "c"]),
    "spark": ('1,"a\\\\b, c"\n2,"say \\"hi\\", go"\n3,d\\\\\n', ["a\\b, c", 'say "hi", go', "d\\\\"]),
    "spark with semicolons": ('1;"\\"a\\""\n2;"b\\"c"\n', ['"a"', 'b"c']),
    "paths": ("1\tC:\\new\\table\n2\t\\N\n3\tD:\\data\n", ["C:\\new\\table", None, "D:\\data"]),
    "escapes without NULL": ("1\ta\\tb\n2\tc\n", ["a\\tb", "c"]),
    "a path that ends a line": ("1\tC:\\\n2\t\\N\n3\tx\n", ["C:\\", None, "x"]),
    "a path that ends in a quote": ('1,"C:\\"\n2,"a""b"\n', ["C:\\", 'a"b']),
    "commas are no dump": ("1,a\\tb\n2,\\N\n", ["a\\tb", None]),
    "a real line break in quotes": ('1\t"a\nb"\n2\tc\n', ["a\nb", "c"]),
}


@pytest.mark.parametrize("name", ESCAPED)
def test_backslashes(name):
    text, values = ESCAPED[name]
    assert raw_rows(text)[1:] == [[str(number), value] for number, value in enumerate(values, 1)]


FILLER = "5\tplain\n" * 40_000  # more than a window

# What is refused, the words of the message, and the settings with which it then has so many rows.
REFUSED = {
    "year or amount": ("ann,2021\nbo,35\n", "line 1: 'ann,2021' may be", {"header=true": 1, "header=false": 2}),
    "word among values": ("1,high,2.5\n2,7,3.5\n", "set header to", {"header=false": 2}),
    "average": (SALES + "Average,,2.58\n", "line 5: 'Average,,2.58'", {"skip-footer=1": 3, "skip-footer=0": 4}),
    "average and total": ("id,n\n1,5\n2,7\nMean,6\nTotal,12\n", "line 4", {"skip-footer=2": 2}),
    "total first": ("age,n\nTotal,12\n1,5\n2,7\n", "line 2", {"skip-footer=0": 3, "header-rows=2": 2}),
    "wrong total": (SALES + "Total,,9.00\n", "skip-footer", {"skip-footer=1": 3}),
    "trailer": (SALES + "TRAILER,3,0\n\n", "skip-footer", {"skip-footer=1": 3}),
    "one subtotal is wrong": ("k,n\na,1\nb,2\nTotal,3\nc,4\nTotal,9\n", "line 6", {"skip-footer=0": 5}),
    "row cut short": (STAFF + "Acme Corp\n", "line 4: 1 field", {"skip-footer=1": 2}),
    "text cut in two": ("id,s\n1,Dear Bob\nKind regards\n", "skip-footer", {"skip-footer=1": 1}),
    "count above more rows": ("id,n\n1,2\n(1 row)\n3,4\n", "line 3", {"max-bad-rows=1": 2}),
    "row commented out": ("# a\nid,v\n1,10\n#2,20\n3,30\n", "line 4: '#2,20'", {"comment=#": 2, "comment=none": 3}),
    "comment without warning": ("id,v\n1,10\n# off\n3,30\n", "comment", {"comment=#": 2}),
    "second header row": ("a,b\nAge,Height\n31,170\n", "header-rows", {"header-rows=2": 1, "header-rows=1": 2}),
    "an unknown unit": ("id,v\n,furlongs\n1,2\n", "header-rows", {"header-rows=2": 1}),
    "survey": ("a,b\nAge,Height\nq1,q2\n31,170\n45,182\n", "line 2", {"header-rows=3": 2}),
    "table above another": ("owner,team\nann,north\n\n" + SALES, "line 1: 'owner,team'", {"skip-lines=3": 3}),
    "table of the same width": ("a,b\n1,2\n\np,q\n3,4\n", "line 4: 'p,q'", {"skip-lines=3": 1, "skip-footer=2": 1}),
    "text with a name in common": ("a,b\nx,y\n\na,c\nv,w\n", "line 4: 'a,c'", {"skip-lines=3": 1, "skip-footer=0": 3}),
    "text with usual names": ("a,b\nx,y\n\n\nproduct,maker\nv,w\n", "line 5: 'product,maker'", {"skip-lines=4": 1}),
    "text spelled as the header": ("a,b\nAnn,Oslo\n,\nPets,\np,q\nRex,Dog\n", "line 5: 'p,q'", {"skip-footer=3": 1}),
    "text below numbers": ("x,y\n1,2\n\nStage,Sex\nOne,Male\n", "line 4", {"skip-footer=2": 1}),
    "the same years": ("Men,1950,1955\nNO,1.5,2.5\n\nWomen,1950,1955\nNO,1.6,2.7\n", "line 4", {"skip-lines=3": 1}),
    "joined, in another order": ("a,b\nx,y\nb,a\nw,v\n", "line 3: 'b,a'", {"skip-lines=2": 1, "skip-footer=0": 3}),
    "joined, in another case": ("id,s\n1,x\n\nID,S\n2,y\n", "line 4: 'ID,S'", {"skip-lines=3": 1}),
    "joined, with a name changed": ("id,s,t\n1,x,y\nid,s,u\n2,v,w\n", "line 3", {"skip-footer=2": 1}),
    "joined, with usual names": ("a,b\nx,1\ncity,amount\ny,2\n", "line 3", {"skip-footer=2": 1}),
    "joined, below many figures": ("a,b\n" + "1,2\n" * 8192 + "p,q\n3,4\n", "line 8194", {"skip-footer=2": 8192}),
    "text without a header": ("a1,ok\na2,ok\na3,lost\na4,ok\n", "set header", {"header=false": 4, "header=true": 3}),
    "two signatures": (SALES + "\nPrepared by,Ann,\nAuthor,Bo,\n", "skip-footer", {"skip-footer=2": 3}),
    "late table": ("a\tb\n" + FILLER + "\nsize\tweight\n3\t4\n", "line 40003", {"skip-footer=2": 40_000}),
    "stray quote": ('id\tt\n1\t"Heroes\n2\tLow\n3\t7"\n', "line 2: a quote", {"quote=none": 3, 'quote="': 1}),
    "late path": ("1\ta\\tb\n2\t\\N\n" + FILLER + "3\tD:\\data\n", "unescape", {"unescape=false": 40_003}),
    "late NULL": ("1\ta\\tb\n" + FILLER + "2\t\\N\n", "unescape", {"unescape=true": 40_002}),
    "late Spark": ('1\t"a\\\\b"\n' + FILLER + '2\t"\\"c\\" d"\n', "escape", {"escape=\\": 40_002}),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_setting_decides_what_reads_two_ways(lake, name):
    text, words, remedies = REFUSED[name]
    assert words in table(lake, {"a.csv": text}).refusal(CSV)
    assert {remedy: len(rows_of(lake, "--set", remedy)) for remedy in remedies} == remedies


def test_other_objects_settle_a_first_row_whose_words_recur(lake):
    table(lake, {"1.csv": "name,city,result\na,b,c\n", "2.csv": "d,oslo,ok\ne,oslo,ok\nf,oslo,ok\n"})
    table(lake, {"3.csv": "g,bodo,lost\nh,bodo,lost\n"})
    assert [row["name"] for row in rows_of(lake)] == list("adefgh")


UNREADABLE = {
    '\ufeff<?xml version="1.0"?><a/>': "XML",
    '<rows>\n <row id="1"/>\n</rows>\n': "XML",
    gzip.compress(b"<a><b>1</b></a>", mtime=0): "XML",
    "\n<!DOCTYPE HTML>\n<p>Not found, sorry\n": "web page",
    "-----BEGIN PGP MESSAGE-----\n\nhQEM\n": "PGP",
    b"\x85\x01\x0c\x03\x9a\x11\x22\x33": "PGP",
    "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n": "Git LFS",
    b"SQLite format 3\0\x10\0": "SQLite",
}


@pytest.mark.parametrize("data", UNREADABLE)
def test_what_may_hide_rows_is_refused_by_name(data):
    assert UNREADABLE[data] in raw_refusal(data)


def test_markup_can_be_read_as_text(lake):
    assert rows_of(table(lake, {"a": "<a>\n<b/>\n"}), *settings(format="text")) == [
        {"record": "<a>"},
        {"record": "<b/>"},
    ]


def test_skipped_lines_are_quoted(lake):
    table(lake, {"a.csv": "# probe\nid,n\n(no.),(kg)\n1,5\n# off\n2,6\nTotal,11\n(2 rows)\n"})
    report = lake.cat(REPORT)
    assert [
        text for text in ["# probe", "(no.),(kg)", "start with #", "Total,11", "(2 rows)"] if text not in report
    ] == []


def test_every_row_counts_beside_a_schema(lake):
    schema = '{"version":1,"fields":[{"name":"item","dataType":"string"},{"name":"n","dataType":"string"}]}'
    text = "item,n\n(a),(kg)\nnail,5\nnut,7\nTotal,12\n"
    assert table(lake, {"a.csv": text, "_schema.json": schema}).cat(CSV) == text


@pytest.mark.parametrize("last", ["\\N", "\\\\N"])
def test_our_own_tsv_reads_back(lake, last):
    rows = rows_of(table(lake, {"a.csv": f'id,s\n1,"a\tb\r\nc"\n2,\n3,"""q"""\n4,C:\\new\n5,"{last}"\n'}))
    lake.put({"u/a.tsv": lake.cat("lake/t/data.tsv")})
    assert rows_of(lake, *settings(columns="id,s"), path="lake/u") == rows


@pytest.mark.parametrize(
    "data, more, value, count",
    [
        (b"id,s\n1,Zo\xeb \xe2\x82 \xf0", {}, "Zo\ufffd \ufffd \ufffd", 3),
        (gzip.compress(b"id,s\n" + b"1,\xc3\xa9\xff\n" * 70_000), {}, "é\ufffd", 70_000),
        (b"id,s\n1,\x81 \xba\xbc\n", {"encoding": "GBK"}, "\ufffd 杭", 1),
        ("id,s\n1,\ud83dx\n".encode("utf-16", "surrogatepass"), {"encoding": "UTF-16"}, "\ufffdx", 1),
        (
            b'{"s":"\\ud83d \\ude00 \\ud83d\\ude00 \\\\ud83d \xff"}\n' * 9000,
            {},
            "\ufffd \ufffd 😀 \\ud83d \ufffd",
            27_000,
        ),
    ],
    ids=["utf-8", "windows", "gbk", "utf-16", "json"],
)
def test_invalid_text_is_replaced_and_counted(lake, data, more, value, count):
    assert "invalid-text" in table(lake, {"a": data}).refusal(CSV, *settings(**more))
    options = settings(invalid_text="replace", **more)
    assert {row["s"] for row in rows_of(lake, *options)} == {value}
    assert f": {count} invalid character" in lake.cat(REPORT, *options)


# The last lines, what stands in the middle, and the settings.
LARGE = {
    "total": ("Total,,340000\n\nGenerated on 3 May\n", "", {}),
    "subtotals": ("Subtotal,,170000\n,,340000\n", "Subtotal,,170000\n", {}),
    "footer and comment": ("(170000 rows)\n", "# paused\n", {}),
    "trailer": ("TRAILER,1,2\n" * 3000, "", {"skip_footer": 3000}),
}


@pytest.mark.parametrize("name", LARGE)
def test_slices_read_as_the_whole_does(lake, name):
    last, middle, more = LARGE[name]
    half = f"7,{'x' * 200},2\n" * 85_000
    table(lake, {"a.csv": f"# probe\nid,s,n\n{half}{middle}{half}{last}"})
    assert lake.cat(CSV, *settings(**more)) == f"id,s,n\n{half}{half}"


@pytest.mark.parametrize("label", ["", "north total"])
@pytest.mark.parametrize(("count", "values"), [(1001, [2]), (4096, [2]), (9000, [900, -899]), (85_000, [3])])
def test_subtotals_that_look_like_rows_may_start_late(lake, label, count, values):
    numbers = (values * count)[:count]
    group = "".join(f"{'x' * 200},{number}\n" for number in numbers)
    table(lake, {"a.csv": "s,n\n" + f"{group}{label},{sum(numbers)}\n" * 2 + "last,1\n"})
    assert lake.cat(CSV) == f"s,n\n{group}{group}last,1\n"
    text = f"s,n\n{group}{label},2\n{group}{label},{10**9}\nlast,1\n"
    assert table(lake, {"a.csv": text}).cat(CSV) == text


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_tail_is_found_wherever_a_window_ends(pack):
    tail = "Total,,520\n\nNote: one\nNote: two\n"
    rows = "id,s,n\n" + f"7,{'x' * 995},2\n" * 259
    for beyond in [*range(-2, len(tail) + 3, 3), 8190, 8192, 8194, 8192 + len(tail)]:
        text = rows + f"8,{'y' * (256 * 1024 + beyond - len(rows) - len(tail) - 5)},2\n"
        assert cells(pack((text + tail).encode())) == [line.split(",") for line in text.splitlines()]


def test_escapes_may_start_late():
    assert raw_rows("1\t\\N\n" + FILLER + "2\ta\\tb\n")[-1] == ["2", "a\tb"]
    assert raw_rows(FILLER + '2\t"a \\"b\\" c"\n')[-1] == ["2", 'a "b" c']


@pytest.mark.parametrize("options", [[], settings(on_field_change="ignore")])
def test_numbered_columns_of_the_first_release_give_way_to_the_header(lake, options):
    text = "account,description,2024\n4000,Sales,1200.50\n5000,Rent,300.00\n"
    table(lake, {"a.csv": text}).ls()
    (path,) = (lake.scratch / "state").rglob("*.sqlite")
    path.unlink()
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(Path(__file__).with_name("catalog-without-header.sql").read_text())
    assert lake.cat(CSV, *options) == text
    assert "added account" in lake.cat(REPORT, *options)


@pytest.mark.parametrize("text", [SALES + "Total,,7.75\n", "m,v\n(kg),(l)\n1,2\n", "1\ta\\tb\n2\t\\N\n"])
def test_engines_are_not_pointed_at_such_objects(lake, text):
    script = table(lake, {"a.csv": text}).cat("lake/t/ddl/hive.sql")
    assert "totals or footers" in script or "written with escapes" in script
    assert "CREATE EXTERNAL TABLE" not in script
