"""The catalog's file: its versions, damage, crashes, and processes that share it."""

import contextlib
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.tools import BINARY

ONE, TWO = "id,name\n1,ann\n", "id,name\n2,bo\n"


def catalog_file(lake):
    (path,) = (lake.scratch / "state").rglob("*.sqlite")
    return path


def query(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


@pytest.fixture
def used(lake):
    assert lake.put({"t/a.csv": ONE}).cat("lake/t/data.csv") == ONE
    return lake


def test_the_state_is_private_and_versioned(used):
    path = catalog_file(used)
    assert (path.parent.stat().st_mode & 0o777, path.stat().st_mode & 0o777) == (0o700, 0o600)
    assert query(path, "PRAGMA user_version") + query(path, "PRAGMA journal_mode") == [(2,), ("wal",)]


def test_a_catalog_of_format_1_is_opened(used):
    path = catalog_file(used)
    path.unlink()
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(Path(__file__).with_name("catalog-v1.sql").read_text())
    used.put({"s/eu/a.csv": ONE, "s/us/a.csv": TWO})
    assert used.ls("s") == ["eu", "eu_2", "us"]
    assert used.cat("s/eu_2/data.csv") == ONE
    report = used.cat("s/eu_2/report.txt")
    assert "it was so in format 1" in report and "2023-11-14 22:13:20+00:00: added the column city" in report


def released_catalog(lake):
    """Puts the catalog that 0.1.0 wrote in the place of the lake's own."""
    path = catalog_file(lake)
    path.unlink()
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(Path(__file__).with_name("catalog-0.1.0.sql").read_text())
    return path


def test_a_catalog_of_the_first_release_keeps_all_that_it_had(used):
    path = released_catalog(used)
    kept = {
        name: query(path, f"SELECT * FROM {name}") for name in ("verdicts", "tables", "columns", "history", "contents")
    }
    profiles = query(path, "SELECT owner, key, seal, profile FROM profiles")
    assert all(kept.values()) and profiles
    done = used.run("ls", used.source, "lake/t")
    assert (done.returncode, done.stderr, query(path, "PRAGMA user_version")) == (0, b"", [(2,)])
    assert all(set(rows) <= set(query(path, f"SELECT * FROM {name}")) for name, rows in kept.items())
    assert query(path, "SELECT owner, key, seal, profile FROM profiles") == profiles
    used.put({"t/a.csv": "city,id\nOslo,3\n"})
    assert used.cat("lake/t/data.csv") == "id,name,city\n3,,Oslo\n"
    assert "added city" in used.cat("lake/t/report.txt")
    assert not list(path.parent.glob("*damaged*"))


def test_a_migration_that_fails_leaves_the_catalog_as_it_was(used):
    path = released_catalog(used)
    query(path, "CREATE TABLE snapshot_objects (in_the_way)")
    before = query(path, "SELECT * FROM sqlite_master") + query(path, "SELECT * FROM profiles")
    done = used.run("cat", used.source, "lake/t/data.csv")
    assert done.stdout.decode() == ONE and b"nothing will be remembered" in done.stderr
    assert query(path, "SELECT * FROM sqlite_master") + query(path, "SELECT * FROM profiles") == before
    assert query(path, "PRAGMA user_version") == [(1,)]


def test_a_sound_file_with_other_tables_is_not_set_aside(used):
    path = catalog_file(used)
    query(path, "DROP TABLE contents")
    assert used.cat("lake/t/data.csv") == ONE
    assert not list(path.parent.glob("*damaged*")) and query(path, "SELECT name FROM tables") == [("t",)]


def test_a_locked_catalog_fails_no_read_and_is_used_again_once_free(used):
    mount = used.mount("--ttl", "0")
    used.put({f"t{n}x/a.csv": TWO for n in range(10)})
    with contextlib.closing(sqlite3.connect(catalog_file(used))) as holder:
        holder.execute("BEGIN IMMEDIATE")
        # Waiting at each of their writes would take minutes.
        streams = [mount / f"lake/t{n}x/data.csv" for n in range(10)]
        assert subprocess.check_output(["cat", *streams], timeout=60).decode() == TWO * 10
    used.put({"u/a.csv": TWO})
    assert (mount / "lake/u/data.csv").read_text() == TWO
    assert query(catalog_file(used), "SELECT 1 FROM columns WHERE owner = 'd u/'")


def test_profiles_are_kept_for_each_set_of_settings_until_it_is_unused(used):
    path, profiles = catalog_file(used), "SELECT rowid, * FROM profiles WHERE owner = 'd t/' AND key = 't/a.csv'"
    (usual,) = query(path, profiles)
    for setting in ("null=none", "select=id", "exclude=t/a.csv", "column.id=string"):
        used.run("cat", "--set", setting, used.source, "lake/t/data.csv")
    (used.scratch / "other.ini").write_text("[objects t/*]\nnull = ann\n")
    used.cat("lake/t/data.csv", "--config", used.scratch / "other.ini")
    assert usual in query(path, profiles) and len(query(path, profiles)) == 5
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE profile_sets SET used = used - 31 * 86400")
    used.put({"t/b.csv": TWO}).cat("lake/t/data.csv")
    assert query(path, profiles) == [usual]


@pytest.mark.parametrize("added", [[], ["t/c.csv"], ["t/c.csv", "t/d.csv"]], ids=len)
def test_a_profile_goes_with_its_object(used, added):
    used.put({"t/b.csv": TWO}).cat("lake/t/data.csv")
    (Path(used.source) / "t/a.csv").unlink()
    used.put(dict.fromkeys(added, ONE)).cat("lake/t/data.csv")
    keys = query(catalog_file(used), "SELECT key FROM profiles WHERE owner = 'd t/' ORDER BY key")
    assert [key for (key,) in keys] == ["t/b.csv", *added]


def test_a_newer_catalog_is_left_untouched(used):
    path = catalog_file(used)
    query(path, "PRAGMA user_version = 99")
    before = path.read_bytes()
    done = used.put({"u/a.csv": TWO}).run("cat", used.source, "lake/u/data.csv")
    assert (done.stdout.decode(), path.read_bytes()) == (TWO, before)
    assert b"newer" in done.stderr


@pytest.mark.parametrize("start", [0, 4096], ids=["header", "pages"])
def test_a_damaged_catalog_is_kept_aside(used, start):
    path = catalog_file(used)
    damaged = []
    for filler in (b"x", b"y"):
        damaged.append(path.read_bytes()[:start].ljust(path.stat().st_size, filler))
        path.write_bytes(damaged[-1])
        assert used.cat("lake/t/data.csv") == ONE
    assert [Path(f"{path}.damaged-{number}").read_bytes() for number in (1, 2)] == damaged
    assert query(path, "PRAGMA integrity_check") == [("ok",)]


def test_a_changed_profile_is_not_believed(used):
    with contextlib.closing(sqlite3.connect(catalog_file(used))) as database, database:
        rows = database.execute("SELECT rowid, profile FROM profiles WHERE owner = 'd t/'").fetchall()
        assert rows and b"name" in rows[0][1]
        database.execute(
            "UPDATE profiles SET profile = ? WHERE rowid = ?", (rows[0][1].replace(b"name", b"nome"), rows[0][0])
        )
    assert used.cat("lake/t/data.csv") == ONE


def test_a_deleted_state_folder_fails_no_read(used):
    mount = used.mount("--ttl", "0")
    assert (mount / "lake/t/data.csv").read_text() == ONE
    shutil.rmtree(used.scratch / "state")
    used.put({"u/a.csv": TWO})
    assert (mount / "lake/u/data.csv").read_text() == TWO


def test_an_unusable_state_folder_fails_no_read(used):
    assert used.cat("lake/t/data.csv", "--state-dir", used.root / "t/a.csv/state") == ONE


@pytest.mark.parametrize("room", [1000, 40_000, 80_000])
def test_a_state_that_cannot_grow_fails_no_read(lake, room):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    lake.put({f"t{n}x/a.csv": ONE for n in range(30)})
    done = lake.run("cat", lake.source, "lake/t7x/data.csv", preexec_fn=limit_files, restore_signals=False)
    assert done.stdout.decode() == ONE
    done = lake.run("ls", lake.source, "lake", preexec_fn=limit_files, restore_signals=False)
    assert len(done.stdout.split()) == 30 and b"remembered" in done.stderr
    assert lake.cat("lake/t9x/data.csv") == ONE


def test_processes_that_start_together_agree(lake):
    lake.put({f"s/t{n}x{end}": ONE for n in range(10) for end in (".csv", "/k=1/a.csv")})
    mount = lake.mount()
    commands = [("scan", lake.source), ("ls", lake.source, "s")] * 3
    with ThreadPoolExecutor(len(commands)) as pool:
        runs = pool.map(lambda command: lake.run(*command), commands)
        assert (mount / "s/t3x_2/data.csv").read_text() == ONE
        assert [(run.returncode, run.stderr) for run in runs] == [(0, b"")] * len(commands)
    assert sorted(path.name for path in (mount / "s").iterdir()) == lake.ls("s")
    assert query(catalog_file(lake), "SELECT count(*) FROM tables") == [(20,)]


@pytest.mark.long
def test_kill_9_at_any_point_leaves_a_sound_catalog(lake):
    rng = random.Random(9)
    lake.put({f"s/t{n}x/k={k}/a.csv": ONE for n in range(40) for k in range(5)})
    started = time.monotonic()
    lake.output("scan", lake.source)
    duration, killed = time.monotonic() - started, 0
    for turn in range(150):
        if turn % 3 == 0:
            shutil.rmtree(lake.scratch / "state")
        lake.put({f"s/t{n}x/k=0/a.csv": f"id,name\n{turn},ann\n" for n in range(40)})
        with subprocess.Popen([BINARY, "scan", lake.source], env=lake.environment, stdout=subprocess.DEVNULL) as scan:
            time.sleep(duration * rng.random() ** 3)
            scan.kill()
        killed += scan.returncode == -signal.SIGKILL
        assert lake.cat(f"s/t{rng.randrange(40)}x/k=0/data.csv") == f"id,name,k\n{turn},ann,0\n"
        assert query(catalog_file(lake), "PRAGMA integrity_check") == [("ok",)]
        assert not list((lake.scratch / "state").rglob("*damaged*"))
    assert killed > 50


def test_one_run_with_other_settings_loses_nothing(lake):
    lake.put({"t/eu/b.csv": ONE, "t/us/b.csv": TWO}).cat("lake/t/data.csv")
    lake.put({"t/asia/a.csv": "city,id\nOslo,3\n"})
    before = lake.cat("lake/t/data.csv")
    assert before.startswith("id,name,city,")
    assert lake.ls("t", "--set", "delimiter=,") == ["asia", "eu", "us"]
    assert lake.cat("lake/t/data.csv", "--set", "null=-").startswith("city,id,name,")
    assert lake.cat("lake/t/data.csv") == before


def test_a_catalog_upgraded_under_a_mount_is_not_taken_for_damaged(used):
    mount = used.mount("--ttl", "0")
    assert (mount / "lake/t/data.csv").read_text() == ONE
    query(catalog_file(used), "PRAGMA user_version = 99")
    query(catalog_file(used), "DROP TABLE verdicts")
    used.put({"u/a.csv": TWO})
    assert (mount / "lake/u/data.csv").read_text() == TWO
    assert query(catalog_file(used), "PRAGMA user_version") == [(99,)]


def test_a_mount_s_next_view_rereads_a_first_row_without_disturbing_an_open_file(lake):
    """Views share their profiles, and a new sibling shows that the first row was data."""
    table = lake.put({"t/p1.csv": "ann,oslo\nbo,rome\n"}).mount("--ttl=0", "--layout=tables") / "lake/t"
    with open(table / "data.csv") as early:
        lake.put({"t/p2.csv": "name,city\ncy,bern\n", "t/p3.csv": "name,city\ndi,riga\n"})
        later = (table / "data.csv").read_text()
        assert early.read() == "ann,oslo\nbo,rome\n"
    assert later == "name,city\nann,oslo\nbo,rome\ncy,bern\ndi,riga\n"
