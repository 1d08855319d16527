"""Merge jobs that write into a lake, whose default schema then holds their tables."""

import subprocess

from support.databases import PASSWORD
from support.results import rows_of
from support.tools import BINARY


class Job:
    """Keys are written with _ for -, and None leaves one out. No run may print the password."""

    def __init__(self, lake, *servers, name="job.ini", **keys):
        self.lake, self.path = lake, lake.scratch / name
        self.keys = {"destination": lake.source, "password_env": "JOB_PASSWORD"}
        self.keys["servers"] = ", ".join(getattr(server, "url", server) for server in servers) or None
        lake.environment["JOB_PASSWORD"] = PASSWORD
        self.change(**keys)

    def change(self, **keys):
        self.keys |= keys
        lines = [f"{key.replace('_', '-')} = {value}\n" for key, value in self.keys.items() if value is not None]
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text("".join(["[merge]\n", *lines]))
        return self

    def attempt(self, *options):
        done = self.lake.run("merge", "--log-level=debug", *options, self.path, encoding=None)
        output = (done.stdout + done.stderr).decode()
        assert PASSWORD not in output
        return done.returncode, output

    def run(self, *options):
        status, output = self.attempt(*options)
        assert status == 0, output
        return output

    def refusal(self, *options):
        status, output = self.attempt(*options)
        assert status != 0, output
        return output

    def start(self):
        return subprocess.Popen([BINARY, "merge", self.path], env=self.lake.environment, stdout=subprocess.DEVNULL)


def column(lake, name, table="t"):
    """As the bucket is now."""
    return [row[name] for row in rows_of(lake, "--ttl=0", path=f"lake/{table}")]


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def shard(server, *values, table="t", database=None):
    """A database whose table has these values in the column v."""
    database = database or server.new_database()
    inserts = "".join(f"INSERT INTO {table} VALUES ({value});" for value in values)
    server.sql(f"CREATE TABLE {table} (v int); {inserts}", database)
    return database
