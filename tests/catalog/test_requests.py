"""What discovery and look-ups cost, in requests."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.fake_s3 import error_reply, refuse

ONE = "id,name\n1,ann\n"


def listed(lake):
    prefixes = [request.query.get("prefix", "") for request in lake.server.requests if request.kind == "list"]
    return [prefix.removeprefix(lake.prefix + "/") for prefix in prefixes]


def fetched(lake):
    return sorted({r.key.removeprefix(lake.prefix + "/") for r in lake.server.requests if r.kind == "get"})


def fill(lake, keys):
    lake.server.check_signatures = False
    lake.server.put_many((f"{lake.prefix}/{key}" for key in keys), ONE.encode())


def test_browsing_200_tables_takes_8_requests(fake_lake, fake_s3):
    fill(fake_lake, (f"t{n:03}/dt={day}/f.csv" for n in range(200) for day in range(20)))
    schema = fake_lake.mount("--layout", "tables") / "lake"
    for path in (schema, schema / "t007", schema / "t007/dt=3"):
        subprocess.run(["ls", "-l", path], check=True, stdout=subprocess.DEVNULL)
    assert fake_s3.count() <= 8 and not fetched(fake_lake)


def test_a_known_path_decides_only_its_own_directories(fake_lake):
    fill(fake_lake, (f"s{s}/t{t:02}/dt=1/f.csv" for s in range(9) for t in range(50)))
    assert fake_lake.cat("s4/t33/data.csv") == "id,name,dt\n1,ann,1\n"
    assert {prefix[:2] for prefix in listed(fake_lake)} == {"", "s4"}
    assert fetched(fake_lake) == ["s4/t33/dt=1/f.csv"]


def test_a_decision_is_bounded_and_made_once(fake_lake, fake_s3):
    fill(fake_lake, (f"t/city{n}x/f{name}.csv" for n in range(500) for name in "abcdef"))
    assert fake_lake.ls("lake") == ["t"]
    assert fake_s3.count() <= 110
    fake_s3.reset()
    assert fake_lake.ls("lake") == ["t"]
    assert set(listed(fake_lake)) == {""} and not fetched(fake_lake)


@pytest.mark.parametrize("name", ["k={:06}", "{:06}"])
def test_one_partition_of_many_is_found_without_listing_its_level(fake_lake, fake_s3, name):
    fill(fake_lake, (f"t/{name.format(n)}/f.csv" for n in range(30_000)))
    key = "k" if "=" in name else "partition_0"
    assert "f.csv" in fake_lake.cat(f"lake/t/{key}=029876/files.csv", "--scan-limit", "100")
    assert fake_s3.count("list") <= 15
    assert fake_lake.refusal(f"lake/t/{key}=999999/data.csv")


def test_a_huge_level_still_shows_its_log_and_all_spellings(fake_lake):
    fill(fake_lake, [*(f"t/K={n:04}/f.csv" for n in range(1100)), "t/K=z z/f.csv", "t/K=z%20z/f.csv"])
    assert fake_lake.cat("lake/t/K=z z/data.csv", "--scan-limit", "100") == "id,name,k\n" + "1,ann,z z\n" * 2
    fake_lake.put({"t/_spark_metadata/0": "v1"})
    assert "_spark_metadata" in fake_lake.refusal("lake/t/K=1099/data.csv", "--scan-limit", "100")


@pytest.mark.parametrize("spelling", ["k=2%2D150", "k=%32-150", "%6B=2-150", "k=2-15%30"])
def test_a_needless_escape_is_found_in_a_huge_level(fake_lake, spelling):
    fill(fake_lake, [*(f"t/k={n // 1000}-{n % 1000:03}/f.csv" for n in range(3000)), f"t/{spelling}/f.csv"])
    assert fake_lake.cat("lake/t/k=2-150/data.csv", "--scan-limit", "100").count("ann") == 2


def test_one_hour_is_found_without_listing_the_others(fake_lake, fake_s3):
    fill(
        fake_lake,
        (
            f"t/2024/{m:02}/{d:02}/{h:02}/f{n}"
            for m in range(1, 13)
            for d in range(1, 29)
            for h in range(24)
            for n in range(4)
        ),
    )
    path = "lake/t/partition_time=2024-12-05 07%3A00%3A00+00%3A00/data.csv"
    assert fake_lake.cat(path, "--set", "partition-time=%Y/%m/%d/%H", "--scan-limit", "100").count("ann") == 4
    assert fake_s3.count("list") <= 15


@pytest.mark.long
def test_a_million_objects(fake_lake, fake_s3):
    fill(fake_lake, (f"t/k={n:06}/part-{part}.csv" for n in range(100_000) for part in range(10)))
    table = fake_lake.mount() / "lake/t"
    assert (table / "k=098765/data.csv").read_text().count("ann") == 10
    assert fake_s3.count("list") <= 60


def test_listings_are_trusted_for_the_ttl_and_shared(fake_lake, fake_s3):
    fill(fake_lake, ["t/k=1/f.csv"])
    mount = fake_lake.mount("--layout", "tables")
    fake_s3.reset()
    fake_s3.latency = 0.05
    with ThreadPoolExecutor(8) as pool:
        assert all("data.csv" in names for names in pool.map(os.listdir, [mount / "lake/t/k=1"] * 8))
    assert sorted(listed(fake_lake)) == ["", "t/", "t/k=1/"]
    fill(fake_lake, ["t/k=2/f.csv"])
    assert "k=2" not in os.listdir(mount / "lake/t")
    fake_lake.output("refresh", mount / "lake/t")
    assert "k=2" in os.listdir(mount / "lake/t")


def test_a_failed_listing_is_not_kept(fake_lake, fake_s3):
    fill(fake_lake, ["t/f.csv"])
    mount = fake_lake.mount()
    fake_s3.fault(refuse(403, "AccessDenied"), "list", times=None)
    with pytest.raises(OSError):
        os.listdir(mount)
    fake_s3.faults.clear()
    assert (mount / "lake/t/data.csv").read_text() == ONE


@pytest.mark.parametrize("old", [["t/a.csv"], ["t/a.csv", "t/b.csv"], ["t/k=1/a.csv", "t/k=2/a.csv"]])
def test_after_a_remount_only_a_new_object_is_downloaded(fake_lake, fake_s3, old):
    fill(fake_lake, old)
    fake_lake.cat("lake/t/data.csv")
    new = old[-1].replace(".csv", "new.csv")
    fill(fake_lake, [new])
    fake_s3.reset()
    assert fake_lake.cat("lake/t/data.csv").count("ann") == len(old) + 1
    assert fetched(fake_lake) == [new]


@pytest.mark.long
def test_a_server_in_trouble_is_no_answer(fake_lake, fake_s3):
    """Neither "no such schema" nor a group's tables merged into one."""
    fill(fake_lake, ["s/a/k=1/f.csv", "s/b/k=1/f.csv", "t/f.csv"])

    def flaky(request, reply):
        return error_reply(503, "SlowDown") if request.query["prefix"].endswith("/s/") else reply

    fake_s3.fault(flaky, "list", times=None)
    with ThreadPoolExecutor(3) as pool:
        refusals = pool.map(fake_lake.refusal, ["s/a/data.csv", "lake/s/data.csv"])
        assert fake_lake.ls("lake") == ["s", "t"]
        assert all("503" in refusal for refusal in refusals)
    fake_s3.faults.clear()
    assert (fake_lake.ls("lake"), fake_lake.ls("s")) == (["t"], ["a", "b"])
