"""ddl/trino.sql in real Trino, whose Hive connector reads as Hive and Athena do."""

import json
import os
import subprocess
import urllib.request
from decimal import Decimal
from operator import itemgetter

import pytest
from support.raw_tables import LAYOUTS, RAW, as_csv, as_json, as_orc, comparable
from support.samples import HARD, parquet
from support.tools import TOOLS, free_port, program, wait_until

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def trino(tmp_path_factory):
    java, home = program("java", "trino"), TOOLS / "trino/opt/trino-server"
    folder, port = tmp_path_factory.mktemp("trino"), free_port()
    (folder / "etc/catalog").mkdir(parents=True)
    (folder / "plugin").mkdir()
    (folder / "plugin/hive").symlink_to(home / "plugin/hive")
    (folder / "etc/config.properties").write_text(
        f"coordinator=true\nhttp-server.http.port={port}\ndiscovery.uri=http://127.0.0.1:{port}\n"
        "node.environment=tests\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\n"
    )
    (folder / "etc/catalog/hive.properties").write_text(
        f"connector.name=hive\nhive.metastore=file\nhive.metastore.catalog.dir=file://{folder}/metastore\n"
        "hive.allow-register-partition-procedure=true\nhive.security=allow-all\nhive.parquet.time-zone=UTC\n"
    )
    options = [
        "-Xmx2G",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseG1GC",
        "-Djdk.attach.allowAttachSelf=true",
        "-Dfile.encoding=UTF-8",
    ]
    command = [java, *options, "-Dconfig=etc/config.properties", "-cp", f"{home}/lib/*", "io.trino.server.TrinoServer"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def query(text):
        headers = {"X-Trino-User": "tests", "X-Trino-Catalog": "hive", "X-Trino-Time-Zone": "America/New_York"}
        reply, rows = {"nextUri": f"http://127.0.0.1:{port}/v1/statement"}, []
        while "nextUri" in reply:
            request = urllib.request.Request(reply["nextUri"], None if "id" in reply else text.encode(), headers)
            reply = json.load(opener.open(request), parse_float=Decimal)
            rows += reply.get("data", [])
        if "error" in reply:
            raise RuntimeError(f"{text}: {reply['error']['message']}")
        return rows

    log = folder / "log"
    with log.open("w") as file, subprocess.Popen(command, cwd=folder, stdout=file, stderr=file) as process:
        try:
            wait_until(lambda: process.poll() is not None or "SERVER STARTED" in log.read_text(), "Trino", 600)
            assert process.poll() is None, log.read_text()[-3000:]
            yield query
        finally:
            process.kill()


def run(trino, lake, *options):
    """Whether Trino took the table; if it did, its rows must equal data.jsonl."""
    schema = f"s{os.urandom(4).hex()}"
    options = "--layout", "tables", "--schema", schema, *options
    try:
        for statement in lake.cat(f"{schema}/t/ddl/trino.sql", *options).split(";\n")[:-1]:
            trino(statement)
    except RuntimeError as error:
        assert "would misread" in str(error)
        return False
    fields = json.loads(lake.cat(f"{schema}/t/schema.json", *options))["fields"]
    names, kinds = [field["name"] for field in fields], [field["dataType"] for field in fields]
    lines = lake.cat(f"{schema}/t/data.jsonl", *options).split("\n")[:-1]
    ours = [json.loads(line, parse_float=Decimal).values() for line in lines]

    def values(rows, from_engine):
        return [[comparable(value, kind, from_engine) for value, kind in zip(row, kinds, strict=True)] for row in rows]

    assert values(trino(f"SELECT * FROM {schema}.t ORDER BY id"), True) == sorted(
        values(ours, False), key=itemgetter(names.index("id"))
    )
    return True


def as_flat_json(first):
    return as_json(first).replace(',"tags":{"a":[1.10,null]}', "").replace("Full Name", "Name")


def as_parquet(first):
    columns = {name: values for name, values in HARD.items() if name not in ("clock", "wall", "nested")}
    return parquet(columns | {"id": [first + number for number in HARD["id"]]})


@pytest.mark.parametrize("folders", LAYOUTS, ids=str)
@pytest.mark.parametrize("make", [as_csv, as_flat_json, as_parquet, as_orc])
def test_hive_and_positional_layouts(trino, lake, make, folders):
    assert run(trino, lake.put({f"t/{folder}/part": make(100 * index) for index, folder in enumerate(folders)}))


@pytest.mark.parametrize("case", RAW)
def test_raw_text_is_read_exactly_or_refused(trino, lake, case):
    lake.put({f"t/{key}": data for key, data in RAW[case].items()})
    taken = run(trino, lake, *(["--set", "columns=id,v"] if case == "no header" else []))
    assert taken == (case not in ("quotes and line breaks", "quoted CR LF", "mixed JSON"))
