"""Seeded random Arrow tables, and what data.jsonl must hold for them.

table = random_table(seed, types=scalars(without=["uint", "halffloat"]))
assert_rows(lake.cat("lake/t/data.jsonl"), table)
"""

import datetime
import json
import math
import random
import struct
import uuid
from dataclasses import dataclass
from decimal import Decimal

from support.tools import module

pa = module("pyarrow")

SCALARS = [
    pa.bool_(),
    *(pa.type_for_alias(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)),
    pa.float16(),
    pa.float32(),
    pa.float64(),
    *(pa.decimal128(*digits) for digits in [(1, 0), (5, 5), (9, 2), (18, 6), (25, 0), (38, 10), (38, 38)]),
    pa.decimal256(76, 20),
    pa.date32(),
    pa.time32("ms"),
    pa.time64("us"),
    pa.time64("ns"),
    *(pa.timestamp(unit, zone) for unit in ("ms", "us", "ns") for zone in (None, "UTC")),
    pa.string(),
    pa.binary(),
    pa.binary(5),
]
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
FLOAT_CODES = {16: "e", 32: "f", 64: "d"}
FIRST_DAY, LAST_DAY = -719162, 2932896  # 0001-01-01 and 9999-12-31
PIECES = ["a", "bc", "word ", "0", ",", '"', "\\", "\n", "\r", "\t", "\x01", "é", "深圳", "😀", "\\N", "null"]


def scalars(without=()):
    """The scalar types, less those whose name as Arrow prints it holds one of these texts, such as "[ns"."""
    return [kind for kind in SCALARS if not any(text in str(kind) for text in without)]


def random_type(rng, types, depth):
    shape = rng.choice(["list", "struct", "map"]) if depth else None
    if not shape:
        return rng.choice(types)

    def child(name):
        return pa.field(name, random_type(rng, types, rng.randrange(depth)), nullable=rng.random() < 0.8)

    if shape == "list":
        return pa.list_(child("element"))
    if shape == "map":
        return pa.map_(rng.choice([pa.string(), pa.int32()]), child("value"))
    return pa.struct([child(f"f{i}") for i in range(rng.randint(1, 3))])


def random_integer(rng, low, high):
    """Of any length, and now and then at an end of the range."""
    if rng.random() < 0.1:
        return rng.choice([low, high])
    return max(low, min(high, rng.choice([-1, 1]) * rng.getrandbits(rng.randint(0, high.bit_length()))))


def random_float(rng, bits):
    code = FLOAT_CODES[bits]
    if rng.random() < 0.5:
        return struct.unpack(code, rng.randbytes(bits // 8))[0]
    value = rng.choice([0.0, -0.0, math.inf, -math.inf, math.nan, *[rng.randint(-99999, 99999) / 100] * 10])
    return struct.unpack(code, struct.pack(code, value))[0]


def random_scalar(rng, kind):
    """Dates and times are counts of their unit."""
    if pa.types.is_boolean(kind):
        return rng.random() < 0.5
    if pa.types.is_integer(kind):
        low = -(2 ** (kind.bit_width - 1)) if pa.types.is_signed_integer(kind) else 0
        return random_integer(rng, low, low + 2**kind.bit_width - 1)
    if pa.types.is_floating(kind):
        return random_float(rng, kind.bit_width)
    if pa.types.is_decimal(kind):
        return Decimal(f"{random_integer(rng, 1 - 10**kind.precision, 10**kind.precision - 1)}e-{kind.scale}")
    if pa.types.is_date(kind):
        return random_integer(rng, FIRST_DAY, LAST_DAY)
    if pa.types.is_temporal(kind):
        days = (-106750, 106750) if kind.unit == "ns" else (FIRST_DAY, LAST_DAY)
        day = 0 if pa.types.is_time(kind) else random_integer(rng, *days)
        unit = PER_SECOND[kind.unit]
        return (day * 86400 + rng.randrange(86400)) * unit + rng.choice([0, unit // 4, rng.randrange(unit)])
    if pa.types.is_string(kind):
        return "".join(rng.choices(PIECES[: rng.choice([4, len(PIECES)])], k=rng.choice([0, 1, 2, 5, 20])))
    return rng.randbytes(kind.byte_width if pa.types.is_fixed_size_binary(kind) else rng.randrange(12))


def random_value(rng, field, nulls):
    kind = field.type
    if field.nullable and rng.random() < nulls:
        return None
    if pa.types.is_struct(kind):
        return {child.name: random_value(rng, child, nulls) for child in kind}
    if pa.types.is_map(kind):
        keys = dict.fromkeys(random_scalar(rng, kind.key_type) for _ in range(rng.randrange(4)))
        return [(key, random_value(rng, kind.item_field, nulls)) for key in keys]
    if pa.types.is_list(kind):
        return [random_value(rng, kind.value_field, nulls) for _ in range(rng.randrange(4))]
    return random_scalar(rng, kind)


def random_column(rng, field, rows):
    """Some columns have no NULLs, and some have few distinct values, in runs."""
    nulls, values = rng.choice([0, 0.1, 0.1, 0.5]), []
    repeats = rng.choice([0, 0, 0.5, 0.95])
    while len(values) < rows:
        if values and rng.random() < repeats:
            values += [rng.choice(values)] * rng.choice([1, 1, 1, 20])
        else:
            values.append(random_value(rng, field, nulls))
    return pa.array(values[:rows], field.type)


def random_table(seed, rows=200, types=SCALARS, nested=6, depth=3):
    """A column of each of `types`, then `nested` columns of lists, maps and structs over them: c0, c1 and so on."""
    rng = random.Random(seed)
    kinds = [*types, *(random_type(rng, types, rng.randint(1, depth)) for _ in range(nested))]
    schema = pa.schema(pa.field(f"c{i}", kind, nullable=rng.random() < 0.8) for i, kind in enumerate(kinds))
    return pa.table([random_column(rng, field, rows) for field in schema], schema=schema)


@dataclass(frozen=True)
class Number:
    """A JSON number, digit for digit."""

    text: str


@dataclass(eq=False)
class Float:
    """Equal to any Number that reads back as this finite value."""

    value: float
    code: str

    def __eq__(self, other):
        return isinstance(other, Number) and struct.pack(self.code, float(other.text)) == struct.pack(
            self.code, self.value
        )


def date_text(days):
    cycles, rest = divmod(days - FIRST_DAY, 146097)  # the calendar repeats every 400 years
    date = datetime.date.fromordinal(rest + 1)
    year = date.year + 400 * cycles
    return f"{'-' * (year < 0)}{abs(year):04}-{date.month:02}-{date.day:02}"


def clock_text(count, unit):
    seconds, nanos = divmod(count * (10**9 // PER_SECOND[unit]), 10**9)
    fraction = f".{nanos:09}".rstrip("0") if nanos else ""
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


def key_text(key):
    return key.text if isinstance(key, Number) else json.dumps(key) if isinstance(key, bool) else key


def expected_value(scalar):
    """An Arrow scalar as parse_json gives its canonical text."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if isinstance(kind, pa.UuidType):
        return str(uuid.UUID(bytes=scalar.value.as_py()))
    if isinstance(kind, pa.JsonType):
        return parse_json(scalar.value.as_py())
    if pa.types.is_dictionary(kind) or isinstance(kind, pa.BaseExtensionType):
        return expected_value(scalar.value)
    if pa.types.is_struct(kind):
        return {field.name: expected_value(scalar[i]) for i, field in enumerate(kind)}
    if pa.types.is_map(kind):
        return {key_text(expected_value(pair[0])): expected_value(pair[1]) for pair in scalar.values}
    if pa.types.is_nested(kind):
        return [expected_value(item) for item in scalar.values]
    if pa.types.is_date32(kind):
        return date_text(scalar.value)
    if pa.types.is_time(kind):
        return clock_text(scalar.value, kind.unit)
    if pa.types.is_timestamp(kind):
        days, rest = divmod(scalar.value, 86400 * PER_SECOND[kind.unit])
        return f"{date_text(days)} {clock_text(rest, kind.unit)}{'+00:00' if kind.tz else ''}"
    value = scalar.as_py()
    if pa.types.is_floating(kind):
        return Float(value, "d" if kind.bit_width == 64 else "f") if math.isfinite(value) else json.dumps(value)
    if pa.types.is_decimal(kind):
        return Number(f"{value:f}") if kind.precision <= 38 else f"{value:f}"
    if pa.types.is_integer(kind):
        return Number(str(value))
    return "\\x" + value.hex() if isinstance(value, bytes) else value


def parse_json(text):
    return json.loads(text, parse_int=Number, parse_float=Number)


def parse_rows(text):
    """The lines of data.jsonl, with each number as a Number."""
    return [parse_json(line) for line in text.split("\n")[:-1]]


def expected_rows(table):
    columns = [[expected_value(scalar) for scalar in column] for column in table.columns]
    return [dict(zip(table.column_names, row, strict=True)) for row in zip(*columns, strict=True)]


def expected_type(kind):
    """The column's dataType in schema.json."""
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})" if kind.precision <= 38 else "string"
    if pa.types.is_timestamp(kind):
        return "timestamptz" if kind.tz else "timestamp"
    for test, name in [
        (pa.types.is_boolean, "boolean"),
        (pa.types.is_uint64, "decimal(20,0)"),
        (pa.types.is_integer, "int64"),
        (pa.types.is_float64, "double"),
        (pa.types.is_floating, "float"),
        (pa.types.is_date, "date"),
        (pa.types.is_time, "time"),
        (pa.types.is_nested, "json"),
    ]:
        if test(kind):
            return name
    return "binary" if "binary" in str(kind) else "string"


def assert_rows(got, table):
    """`got` is data.jsonl, or its parsed rows. A row may be a list of values, as read-object prints it."""
    got = parse_rows(got) if isinstance(got, str) else got
    assert len(got) == table.num_rows, f"{len(got)} rows, wanted {table.num_rows}"
    for number, (row, wanted) in enumerate(zip(got, expected_rows(table), strict=True)):
        assert isinstance(row, list) or list(row) == list(wanted), f"columns {list(row)}, wanted {list(wanted)}"
        for field, value in zip(table.schema, row if isinstance(row, list) else row.values(), strict=True):
            assert wanted[field.name] == value, f"row {number}, {field}: {value!r}, wanted {wanted[field.name]!r}"
