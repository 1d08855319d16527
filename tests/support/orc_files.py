"""ORC files: from Arrow tables through pyarrow, or field by field for what only Java's writers make."""

import io

from support.avro_files import long, varint
from support.tools import module

orc = module("pyarrow.orc")

CODECS = ["uncompressed", "zlib", "snappy", "lz4", "zstd"]
# Texts in the names of Arrow's types that ORC doesn't have.
LACKS = ["uint", "halffloat", "decimal256", "time32", "time64"]
KINDS = (
    "boolean byte short int long float double string binary timestamp list map struct union decimal date "
    "varchar char instant geometry geography"
).split()
STREAMS = {"present": 0, "data": 1, "length": 2, "dictionary": 3, "secondary": 5}
EPOCH = 1420070400  # of timestamps: 2015-01-01


def write_table(table, **options):
    out = io.BytesIO()
    orc.write_table(table, out, **options)
    return out.getvalue()


def message(fields):
    """Protocol Buffers, from numbers of fields to integers, text, bytes, messages, or lists of those."""
    out = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                out += varint(number * 8) + varint(value)
                continue
            data = message(value) if isinstance(value, dict) else value
            data = data.encode() if isinstance(data, str) else data
            out += varint(number * 8 + 2) + varint(len(data)) + data
    return out


def literals(items):
    """Up to 128 encoded values, as one run of bytes or of version 1 integers."""
    return bytes([256 - len(items)]) + b"".join(items)


def signed(*numbers):
    return literals([long(number) for number in numbers])


def unsigned(*numbers):
    return literals([varint(number) for number in numbers])


def bits(text):
    return literals([bytes([int(text[i : i + 8].ljust(8, "0"), 2)]) for i in range(0, len(text), 8)])


class Column:
    """A type, its children, and its streams by name. `more` has further fields of the Type message."""

    def __init__(self, kind, *children, names=(), more=(), attributes=(), encoding=(), **streams):
        self.children, self.streams, self.encoding = children, streams, dict(encoding) or {1: 0}
        pairs = [{1: key, 2: value} for key, value in dict(attributes).items()]
        self.fields = {1: KINDS.index(kind), 3: list(names), 7: pairs, **dict(more)}

    def flatten(self):
        return [self, *(inner for child in self.children for inner in child.flatten())]


def struct(present=None, **fields):
    return Column("struct", *fields.values(), names=fields, **({"present": present} if present else {}))


def build(root, rows, zone=None, footer=(), postscript=(), store=bytes):
    """A file of one stripe. `footer` and `postscript` replace fields of those messages; `store` compresses."""
    columns = root.flatten()
    streams = [(i, name, store(data)) for i, column in enumerate(columns) for name, data in column.streams.items()]
    content = b"".join(data for _, _, data in streams)
    stripe_footer = message(
        {
            1: [{1: STREAMS[name], 2: i, 3: len(data)} for i, name, data in streams],
            2: [column.encoding for column in columns],
            3: [zone] if zone else [],
        }
    )
    stripe_footer = store(stripe_footer)
    types = [{2: [columns.index(child) for child in column.children]} | column.fields for column in columns]
    stripe = {1: 3, 2: 0, 3: len(content), 4: len(stripe_footer), 5: rows}
    tail = store(message({3: stripe, 4: types, 6: rows, **dict(footer)}))
    last = message({1: len(tail), 2: 0, 4: bytes([0, 12]), **dict(postscript), 8000: "ORC"})
    return b"ORC" + content + stripe_footer + tail + last + bytes([len(last)])
