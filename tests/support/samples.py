"""Values and names that loaders get wrong, as a list for each column."""

import io
from datetime import UTC, date, datetime, time
from decimal import Decimal

from support.tools import module

TEXTS = ["", None, "\\", "\\N", "\\.", "a\nb\r\nc\rd", "\n\\.\n", "tab\t'\"`,", " padded ", "NULL", "007", "日本語 😀"]
TEXTS += ["\\u0000", "\x1a\x1f\x7f", "$(touch escaped) -- ${x}; /*"]


def column(*values):
    return [*values, *[None] * (len(TEXTS) - len(values))]


HARD = {
    "id": list(range(len(TEXTS))),
    "select": TEXTS,
    "flag": column(True, False),
    "big": column(-(2**63), 2**63 - 1, 0),
    "huge": column(Decimal(10**20 - 1), Decimal(-(10**37) - 1)),
    "money": column(Decimal("10.10"), Decimal("-0.01"), Decimal("123456789012345678.99")),
    "fine": column(Decimal("0." + "1234567" * 5)),
    "ratio": column(0.1, 1e300, 5e-324, -2.2250738585072014e-308, 0.30000000000000004, 123456789.12345679),
    "wild": column(float("nan"), float("inf"), float("-inf"), 1.5),
    "day": column(date(2024, 2, 29), date(1, 1, 1), date(9999, 12, 31)),
    "clock": column(time(13, 5, 0, 250001), time(0, 0)),
    "wall": column(datetime(2024, 3, 10, 2, 30, 0, 999999), datetime(1900, 1, 1)),
    "moment": column(datetime(2024, 1, 31, 5, 5, 0, 250000, UTC), datetime(2100, 1, 1, tzinfo=UTC)),
    "bytes": column(bytes(range(256)), b"", b"\x00", b"\\"),
    "nested": column({"a": [1, None], "b": 'q"\\\n'}, {"a": [], "b": None}),
    "größe": column("x" * 70000),
}

# Each is a possible name of a directory.
HOSTILE = 'it\'s "a" `b` $(touch escaped) -- ${x}; [*] %s'


def arrow_table(columns):
    arrow = module("pyarrow")
    return arrow.table(columns)


def parquet(columns, **options):
    file = io.BytesIO()
    module("pyarrow.parquet").write_table(arrow_table(columns), file, **options)
    return file.getvalue()
