"""Reading what lakemount makes of the table `t`."""

import json
from decimal import Decimal


def table(lake, objects):
    return lake.put({f"t/{key}": data for key, data in objects.items()})


def settings(**values):
    return [word for key, value in values.items() for word in ("--set", f"{key.replace('_', '-')}={value}")]


def types_of(lake, *options, path="lake/t"):
    return {f["name"]: f["dataType"] for f in json.loads(lake.cat(f"{path}/schema.json", *options))["fields"]}


def rows_of(lake, *options, path="lake/t"):
    lines = lake.cat(f"{path}/data.jsonl", *options).split("\n")[:-1]
    return [json.loads(line, parse_float=Decimal) for line in lines]


def downloads(server):
    """The last components of the keys that a FakeS3 was asked for."""
    return sorted({request.key.rpartition("/")[2] for request in server.requests if request.kind == "get"})
