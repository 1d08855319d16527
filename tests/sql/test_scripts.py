"""The files of load/ for Doris, MaxCompute, DataWorks and Python, against stand-ins on loopback."""

import base64
import csv
import http.server
import json
import os
import re
import runpy
import sqlite3
import subprocess
import sys
import threading
from decimal import Decimal

import pytest
from support.samples import HARD, HOSTILE, arrow_table, parquet
from support.tools import module, program

PASSWORD = "p\"a$s:s'"


class Doris(http.server.BaseHTTPRequestHandler):
    """A front end that redirects before it takes the body, and a back end that remembers labels."""

    protocol_version = "HTTP/1.1"

    def handle_expect_100(self):
        return self.server.back_end is not None or super().handle_expect_100()

    def answer(self, status, body="", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body), "Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def is_stranger(self):
        return self.headers["Authorization"] != "Basic " + base64.b64encode(f"loader:{PASSWORD}".encode()).decode()

    def do_POST(self):
        statement = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["stmt"]
        if self.is_stranger():
            return self.answer(401, "Access denied")
        self.server.back_end.queries.append((self.path, statement))
        self.answer(200, json.dumps(self.server.back_end.result))

    def do_PUT(self):
        server = self.server
        if self.is_stranger():
            return self.answer(401, "Access denied")
        if server.back_end:
            assert self.headers["Expect"] == "100-continue"
            return self.answer(307, Location=f"http://127.0.0.1:{server.back_end.server_port}{self.path}")
        body = self.rfile.read(int(self.headers["Content-Length"]))
        repeated = any(headers["label"] == self.headers["label"] for _, headers, _ in server.loads)
        reply = {"Status": "Label Already Exists" if repeated else "Success", "NumberLoadedRows": body.count(b"\n")}
        if not repeated and not server.override:
            server.loads.append((self.path, self.headers, body))
        self.answer(200, json.dumps(reply | server.override | {"LoadTimeMs": 1}, indent=4))

    def log_message(self, *arguments):
        pass


def result_set(rows):
    return {"msg": "success", "code": 0, "data": {"type": "result_set", "data": rows, "time": 1}, "count": 0}


@pytest.fixture
def doris():
    front, back = (http.server.HTTPServer(("127.0.0.1", 0), Doris) for _ in range(2))
    front.back_end, back.back_end, back.loads, back.override = back, None, [], {}
    back.queries, back.result = [], result_set([])
    back.login = {
        "DORIS_URL": f"http://127.0.0.1:{front.server_port}",
        "DORIS_USER": "loader",
        "DORIS_PASSWORD": PASSWORD,
    }
    for server in front, back:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield back
    for server in front, back:
        server.shutdown()
        server.server_close()


def run(lake, script, **variables):
    environment = lake.environment | {"no_proxy": "*"} | variables
    done = subprocess.run(
        ["bash", script], env=environment, cwd=lake.scratch, capture_output=True, text=True, timeout=60
    )
    assert not (lake.scratch / "escaped").exists()
    return done


def test_doris_gets_the_stream_once_through_a_redirect(lake, doris):
    lake.put({f"{HOSTILE}/a.parquet": parquet(HARD)})
    table = lake.mount("--layout", "tables") / "lake" / HOSTILE
    script = table / "load/doris-stream.sh"
    assert run(lake, script, **doris.login).stdout == f"{len(HARD['id'])} rows loaded\n"
    again = run(lake, script, **doris.login)
    assert again.returncode == 1 and "have been loaded" in again.stderr

    ((path, headers, body),) = doris.loads
    ddl = (table / "ddl/doris.sql").read_text()
    assert path == f"/api/lake/{re.search(r'`lake`[.]`(.*)`', ddl)[1]}/_stream_load"
    assert body == (table / "data.jsonl").read_bytes()
    assert re.findall("`(.*?)`", headers["columns"].encode("latin-1").decode()) == re.findall("^    `(.*?)`", ddl, re.M)
    assert json.loads(headers["jsonpaths"].encode("latin-1")) == [f"$.{name}" for name in HARD]
    assert (headers["strict_mode"], headers["timezone"], headers["num_as_string"]) == ("true", "UTC", "true")


@pytest.mark.parametrize(
    ("override", "login", "message"),
    [
        ({"Status": "Fail", "Message": 'too many filtered rows, "Status": "Success",'}, {}, "too many filtered rows"),
        ({"NumberLoadedRows": 21}, {}, "another number of rows than 2"),
        ({}, {"DORIS_PASSWORD": "wrong"}, "Access denied"),
        ({}, {"DORIS_URL": ""}, "HTTP address of a front end"),
    ],
)
def test_doris_failures_are_not_success(lake, doris, override, login, message):
    lake.put({"t/a.csv": "id,v\n1,x\n2,y\n"})
    script = lake.scratch / "script.sh"
    script.write_text(lake.cat("lake/t/load/doris-stream.sh"))
    doris.override = override
    done = run(lake, script, **doris.login | login)
    assert done.returncode != 0 and message in done.stderr


def test_doris_loads_only_where_it_sees_no_rows_of_the_partition(lake, doris):
    lake.put({'t/k=it\'s "$(touch escaped)"/a.csv': "id,v\n1,x\n"})
    path, script = "lake/t/k=it%27s %22$(touch escaped)%22/load/doris-stream.sh", lake.scratch / "script.sh"
    script.write_text(lake.cat(path))
    unknown = {"msg": "Error", "code": 1, "data": "Unknown table", "count": 0}
    for doris.result, message in (result_set([[1]]), "already holds rows"), (unknown, "Unknown table"):
        done = run(lake, script, **doris.login)
        assert done.returncode == 1 and message in done.stderr and not doris.loads
    statement = "SELECT 1 FROM `t` WHERE `k` = 'it''s \"$(touch escaped)\"' LIMIT 1"
    assert doris.queries == [("/api/query/default_cluster/lake", statement)] * 2

    script.write_text(lake.cat(path, "--set", "load-mode=append"))
    assert run(lake, script, **doris.login).stdout == "1 rows loaded\n"


ODPSCMD = """
import csv, json, os, re, shutil, sys
command, log = sys.argv[-1], os.environ["UPLOADS"]
uploads = [json.loads(line) for line in open(log)]
if command.startswith("tunnel upload"):
    print(json.dumps([command, open(command.split()[2], newline="").read()]), file=open(log, "a"))
else:
    print("| rows=%d |" % sum(len(list(csv.reader(text.splitlines(True)))) for _, text in uploads))
"""


def test_tunnel_uploads_each_partition_with_null_apart_from_empty(lake):
    odpscmd, log = lake.scratch / "odpscmd", lake.scratch / "uploads"
    odpscmd.write_text(f"#!{sys.executable}{ODPSCMD}")
    odpscmd.chmod(0o755)
    log.touch()
    lake.put({"t/dt=2024-01-01/a.csv": 'v,b\n"a,""\\\n",true\n"",\n', "t/dt=2024-01-02/a.csv": "v,b\n,false\n"})
    lake.put({f"odd/k={HOSTILE}/a.csv": "v,n\nx,1\n"})
    tables = lake.mount("--layout", "tables") / "lake"
    variables = {"PATH": f"{lake.scratch}{os.pathsep}{os.environ['PATH']}", "UPLOADS": str(log)}
    assert "can't name a partition" in run(lake, tables / "odd/load/maxcompute-tunnel.sh", **variables).stderr
    assert run(lake, tables / "t/load/maxcompute-tunnel.sh", **variables).stdout == "3 rows loaded\n"
    assert "already holds rows" in run(lake, tables / "t/load/maxcompute-tunnel.sh", **variables).stderr

    uploads = [json.loads(line) for line in log.read_text().splitlines()]
    null = re.search(r"--null-indicator (\S+)", uploads[0][0])[1]
    assert {command.split()[3]: list(csv.reader(text.splitlines(True))) for command, text in uploads} == {
        't/dt="2024-01-01"': [['a,"\\\n', "true"], ["", null]],
        't/dt="2024-01-02"': [[null, "false"]],
    }


@pytest.mark.parametrize("partitioned", ["true", "false"])
def test_dataworks_counts_the_rows_of_its_partition_before_and_after(lake, partitioned):
    lake.put({"t/k=a/p.csv": "id,v\n1,x\n2,y\n", "t/k=b/p.csv": "id,v\n3,z\n"})
    target = sqlite3.connect(":memory:")
    target.create_function("FAILIF", 2, lambda fails, message: message if fails else None)
    target.executescript("CREATE TABLE t (id, v, k); INSERT INTO t VALUES (3, 'z', 'b')")

    def failures(mode, moment):
        settings = "--set", f"load-mode={mode}", "--set", f"maxcompute-partitioned={partitioned}"
        writer = json.loads(lake.cat("lake/t/k=a/load/dataworks.json", *settings))["steps"][1]["parameter"]
        return "".join(target.execute(query).fetchone()[0] or "" for query in writer.get(moment, []))

    assert not failures("refuse", "preSql")
    target.execute("INSERT INTO t VALUES (1, 'x', 'a')")
    assert "already holds rows" in failures("refuse", "preSql")
    assert "than 2" in failures("refuse", "postSql")
    assert not failures("append", "preSql") + failures("append", "postSql")
    if partitioned == "true":
        assert not failures("replace", "preSql") and "than 2" in failures("replace", "postSql")
    target.execute("INSERT INTO t VALUES (2, 'y', 'a')")
    assert not failures("refuse", "postSql")
    target.close()


@pytest.mark.parametrize("name", ["clickhouse.sh", "doris-stream.sh", "maxcompute-tunnel.sh"])
def test_shell_scripts_pass_shellcheck(lake, name):
    lake.put({f"{HOSTILE}/a.csv": "id,v\n1,x\n"})
    script = lake.cat(f"lake/{HOSTILE}/load/{name}", "--layout", "tables")
    done = subprocess.run([program("shellcheck"), "-S", "warning", "-"], input=script, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout


def test_python_gets_exact_types(lake):
    module("pandas"), module("polars")
    lake.put({f"{HOSTILE}/k=1/a.parquet": parquet(HARD)})
    (partition,) = (lake.mount("--layout", "tables") / "lake" / HOSTILE).glob("k=*")
    script = runpy.run_path(str(partition / "load/python.py"))
    wanted = arrow_table(HARD | {"k": [1] * len(HARD["id"])})
    pandas, polars = script["to_pandas"](), script["to_polars"]()
    assert list(pandas.columns) == polars.columns == wanted.column_names
    for name in set(wanted.column_names) - {"wild", "nested"}:
        values = wanted[name].to_pylist()
        assert polars[name].to_list() == module("pyarrow").array(pandas[name]).to_pylist() == values, name
    assert str(pandas["big"].dtype) == "int64[pyarrow]" and isinstance(polars["huge"][0], Decimal)


def test_python_runs_without_a_mount(lake):
    module("pandas")
    lake.put({"t/a.csv": "id,v\n12345678901234567890,x\n"})
    script = lake.cat("lake/t/load/python.py")
    shown = subprocess.check_output([sys.executable, "-"], input=script, env=lake.environment, text=True)
    assert "12345678901234567890" in shown
