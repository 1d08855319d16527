"""Avro container files: from Arrow tables through fastavro, or byte by byte for what no writer will make."""

import io
import itertools
import json

from support.tools import module

fastavro = module("fastavro")
pa = module("pyarrow")

CODECS = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
# Texts in the names of Arrow's types that Avro doesn't have.
LACKS = ["uint", "halffloat", "decimal256", "time64[ns]"]
SYNC = bytes(range(0x80, 0x90))
UNITS = {"ms": "millis", "us": "micros", "ns": "nanos"}


def varint(number):
    return bytes([number & 0x7F | 0x80]) + varint(number >> 7) if number >= 0x80 else bytes([number])


def long(number):
    return varint(2 * number if number >= 0 else -2 * number - 1)


def sized(data):
    data = data.encode() if isinstance(data, str) else data
    return long(len(data)) + data


def record(name="row", **fields):
    return {"type": "record", "name": name, "fields": [{"name": k, "type": v} for k, v in fields.items()]}


def container(schema, *blocks, metadata=()):
    """Each block is a count of rows and their stored bytes."""
    entries = {"avro.schema": json.dumps(schema), **dict(metadata)}
    header = long(len(entries)) + b"".join(sized(k) + sized(v) for k, v in entries.items()) + long(0)
    return b"Obj\x01" + header + SYNC + b"".join(long(rows) + sized(data) + SYNC for rows, data in blocks)


def write_records(schema, records, **options):
    out = io.BytesIO()
    fastavro.writer(out, schema, records, sync_marker=SYNC, **options)
    return out.getvalue()


def field_schema(field, names):
    schema = type_schema(field.type, names)
    return [["null", schema], [schema, "null"]][next(names) % 2] if field.nullable else schema


def type_schema(kind, names):
    name = f"t{next(names)}"
    if pa.types.is_struct(kind):
        return record(name, **{field.name: field_schema(field, names) for field in kind})
    if pa.types.is_map(kind):
        value = field_schema(kind.item_field, names)
        if kind.key_type == pa.string():
            return {"type": "map", "values": value}
        return {"type": "array", "logicalType": "map", "items": record(name, key="int", value=value)}
    if pa.types.is_list(kind):
        return {"type": "array", "items": field_schema(kind.value_field, names)}
    if pa.types.is_decimal(kind):
        stored = {"type": "fixed", "name": name, "size": 16} if next(names) % 2 else {"type": "bytes"}
        return stored | {"logicalType": "decimal", "precision": kind.precision, "scale": kind.scale}
    if pa.types.is_fixed_size_binary(kind):
        return {"type": "fixed", "name": name, "size": kind.byte_width}
    if pa.types.is_temporal(kind):
        stored = {"type": "int" if kind.bit_width == 32 else "long"}
        if pa.types.is_date(kind):
            return stored | {"logicalType": "date"}
        family = "time" if pa.types.is_time(kind) else "timestamp" if kind.tz else "local-timestamp"
        return stored | {"logicalType": f"{family}-{UNITS[kind.unit]}"}
    if pa.types.is_integer(kind):
        return "long" if kind.bit_width == 64 else "int"
    return {"bool": "boolean", "binary": "bytes"}.get(str(kind), str(kind))


def datum(scalar):
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_struct(kind):
        return {field.name: datum(scalar[i]) for i, field in enumerate(kind)}
    if pa.types.is_map(kind):
        pairs = {datum(pair[0]): datum(pair[1]) for pair in scalar.values}
        return pairs if kind.key_type == pa.string() else [{"key": k, "value": v} for k, v in pairs.items()]
    if pa.types.is_list(kind):
        return [datum(item) for item in scalar.values]
    return scalar.value if pa.types.is_temporal(kind) else scalar.as_py()


def write_table(table, **options):
    rows = table.to_struct_array()
    return write_records(type_schema(rows.type, itertools.count()), map(datum, rows), **options)
