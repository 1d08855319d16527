"""Listing a bucket: what it costs, and servers that page in their own way."""

import random
import re

import pytest
from support.fake_s3 import refuse
from support.mock_http import Reply
from support.store_shell import StoreError

KEYS = sorted([f"t/dt={day}/{part}.csv" for day in range(12) for part in range(3)] + ["t/dt=1", "t/top.csv"])


def page(body):
    return lambda request, reply: Reply(200, f"<ListBucketResult>{body}</ListBucketResult>".encode())


def edit(pattern, replacement):
    return lambda request, reply: Reply(200, re.sub(pattern, replacement, reply.body))


def test_opening_and_a_short_listing_cost_one_request_each(open_store, fake_s3):
    fake_s3.put_many(KEYS, b"x")
    store = open_store("s3://tests/t", fake_s3)
    assert fake_s3.count() == 1
    assert store.keys() == [key.removeprefix("t/") for key in KEYS]
    assert (fake_s3.count(), fake_s3.connections) == (2, 1)


@pytest.mark.parametrize("dialect", ["v2", "ignores v2", "refuses v2", "obs"])
def test_paging_in_each_dialect(open_store, fake_s3, dialect):
    fake_s3.put_many(KEYS, b"x")
    fake_s3.page_size, fake_s3.knows_v2 = 5, dialect == "v2"
    if dialect == "refuses v2":
        fake_s3.fault(refuse(501, "NotImplemented"), "list")
    store = open_store("obs://tests" if dialect == "obs" else "s3://tests", fake_s3)
    assert store.keys() == KEYS
    objects, directories, _ = store.list("t/", recursive=False)
    assert [entry.key for entry in objects] == ["t/dt=1", "t/top.csv"]
    assert directories == sorted(f"t/dt={day}/" for day in range(12))
    assert ("list-type" in fake_s3.requests[-1].query) == (dialect == "v2")
    assert dialect != "obs" or not any({"list-type", "encoding-type"} & set(r.query) for r in fake_s3.requests)


def test_limits_stop_the_paging(open_fake, fake_s3):
    fake_s3.put_many(KEYS, b"12345")
    fake_s3.page_size = 4
    store = open_fake()
    for limit in [{"max_entries": 6}, {"max_bytes": 30}]:
        objects, _, complete = store.list(**limit)
        assert [entry.key for entry in objects] == KEYS[:8] and not complete
    assert fake_s3.count() == 4


@pytest.mark.parametrize(("partitions", "each"), [(6, 500), (300, 10), (3000, 1), (1, 3000)])
def test_a_long_listing_fans_out_at_little_cost(open_fake, fake_s3, partitions, each):
    keys = sorted(f"t/p={p:04}/{n}.csv" for p in range(partitions) for n in range(each))
    fake_s3.put_many(keys, b"x")
    fake_s3.page_size, fake_s3.latency, fake_s3.check_signatures = 100, 0.02, False
    assert open_fake().keys("t/") == keys
    assert fake_s3.count() <= 2 * len(keys) / 100
    assert (fake_s3.most_at_once > 1) == (partitions in (6, 300))


@pytest.mark.parametrize("seed", range(6))
def test_any_tree_is_listed_exactly(open_fake, fake_s3, seed):
    chance = random.Random(seed)
    names = ["a", "ab", "a b", "a-", "é", "è", "日", "本", "", ".", "..", "0", "+"]
    keys = {"t/" + "/".join(chance.choices(names, k=chance.choice([1, 2, 3, 3, 3, 4]))) for _ in range(900)}
    fake_s3.put_many(keys, b"x")
    fake_s3.page_size, fake_s3.knows_v2, fake_s3.check_signatures = chance.choice([8, 30, 200]), seed % 2, False
    assert open_fake().keys("t/") == sorted(keys)


def test_keys_that_are_no_paths_are_read(open_fake, fake_s3):
    keys = ["/lead", "a", "a/", "a//b", "a/./b", "a/../b", "a/b", "b", "cr\r", "lf\n", "x/" * 500 + "long"]
    for key in keys:
        fake_s3.put(key, key.encode())
    store = open_fake()
    objects = store.list()[0]
    assert [store.read(entry).decode() for entry in objects] == [entry.key for entry in objects] == sorted(keys)
    objects, directories, _ = store.list("a/", recursive=False)
    assert ([entry.key for entry in objects], directories) == (["a/", "a/b"], ["a/../", "a/./", "a//"])


def test_empty_truncated_pages_are_passed(open_fake, fake_s3):
    fake_s3.put_many(KEYS, b"x")
    store = open_fake()
    for token in ["YQ==", "Yg=="]:
        fake_s3.fault(page(f"<IsTruncated>true</IsTruncated><NextContinuationToken>{token}</NextContinuationToken>"))
    assert store.keys() == KEYS


@pytest.mark.parametrize("body", [b"", b"<ListBucketResult><Contents>", b"<Error></Error>", b"<html>hello</html>"])
def test_a_broken_page_is_asked_for_again(open_fake, fake_s3, body):
    fake_s3.put_many(KEYS, b"x")
    store = open_fake()
    fake_s3.fault(lambda request, reply: Reply(200, body))
    assert store.keys() == KEYS


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (page("<IsTruncated>true</IsTruncated><NextContinuationToken>YQ==</NextContinuationToken>"), "circles"),
        (page("<IsTruncated>true</IsTruncated><Contents><Key>t/a</Key><Size>1</Size></Contents>"), "circles"),
        (page("<IsTruncated>true</IsTruncated>"), "cut short"),
        (page("<Contents><Key>u/a</Key><Size>1</Size></Contents>"), "not below the prefix"),
        (page("<CommonPrefixes><Prefix>t/a/</Prefix></CommonPrefixes>"), "wasn't asked"),
        (refuse(403, "AccessDenied"), "HTTP 403 AccessDenied"),
    ],
)
def test_a_listing_that_cannot_be_whole_fails(open_fake, fake_s3, fault, cause):
    store = open_fake()
    fake_s3.fault(fault, times=None)
    with pytest.raises(StoreError, match=f"listing s3://tests/t/: .*{cause}"):
        store.keys("t/")


def test_a_server_that_encodes_unasked(open_fake, fake_s3):
    store = open_fake()
    entries = "<Contents><Key>a+b%2Bc</Key><Size>1</Size></Contents><EncodingType>url</EncodingType>"
    fake_s3.fault(page(entries))
    assert store.keys() == ["a b+c"]


def test_a_parallel_file_system_lists_directories_as_objects(open_fake, fake_s3):
    fake_s3.put_many(["t/", "t/d/", "t/d/a.csv"], b"")
    store = open_fake("obs://tests")
    fake_s3.fault(edit(b"<CommonPrefixes>", b"<Contents><Key>t/d/</Key><Size>0</Size></Contents><CommonPrefixes>"))
    objects, directories, _ = store.list("t/", recursive=False)
    assert ([entry.key for entry in objects], directories) == (["t/"], ["t/d/"])


def test_without_etags_the_time_tells_versions_apart(open_fake, fake_s3):
    fake_s3.put("a", b"old")
    store = open_fake()
    fake_s3.fault(edit(b"<ETag>.*?</ETag>", b""), "list", times=None)
    entry = store.find("a")
    fake_s3.put("a", b"new")
    fake_s3.objects["a"].mtime += 5
    with pytest.raises(StoreError, match="CHANGED"):
        store.read(entry)
    assert store.read("a") == b"new"
