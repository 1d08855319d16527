"""What only a local directory can hold: links, special files, and our own folders."""

import os
import threading

import pytest
from support.store_shell import MIB, Object, StoreError
from support.tools import program, wait_until


@pytest.fixture
def root(tmp_path):
    (tmp_path / "lake/t").mkdir(parents=True)
    (tmp_path / "lake/t/a.csv").write_text("inside")
    (tmp_path / "other").mkdir()
    (tmp_path / "other/a.csv").write_text("beyond")
    return tmp_path / "lake"


def test_a_source_must_be_a_directory(open_store, root):
    with pytest.raises(StoreError, match="NOT_FOUND: .*none: No such file"):
        open_store(root / "none")
    with pytest.raises(StoreError, match="Not a directory"):
        open_store(root / "t/a.csv")
    assert open_store(f"file://{root}/t/../").info["url"] == str(root)


def test_limits_give_the_start_of_the_listing(open_store, root):
    for number in range(30):
        (root / f"t/{number:02}").write_text("12345")
    store = open_store(root)
    whole = store.list()[0]
    assert store.list(max_entries=7) == (whole[:8], [], False)
    assert store.list(max_bytes=20) == (whole[:5], [], False)
    assert store.list(max_entries=31) == (whole, [], True)


def test_special_files_are_left_out_and_never_waited_for(open_store, root):
    os.mkfifo(root / "t/pipe.csv")
    (root / "t/device.csv").symlink_to(os.devnull)
    store = open_store(root)
    assert store.keys() == ["t/a.csv"]
    entry = store.find("t/a.csv")
    (root / "t/pipe.csv").rename(root / "t/a.csv")
    with pytest.raises(StoreError, match="CHANGED"):
        store.read(entry)


def test_links_are_followed_but_not_in_circles(open_store, root):
    (root / "u").mkdir()
    for link, target in {"t/up": "..", "t/here": ".", "t/u": "../u", "u/t": "../t", "far": "../other"}.items():
        (root / link).symlink_to(target)
    (root / "u/b.csv").symlink_to(root / "far/a.csv")
    store = open_store(root)
    assert store.keys() == ["far/a.csv", "t/a.csv", "t/u/b.csv", "u/b.csv", "u/t/a.csv"]
    assert store.list("t/u/", recursive=False)[1] == []
    assert store.read("t/u/b.csv") == b"beyond"


@pytest.mark.parametrize(("target", "cause"), [("gone.csv", "can't follow a symbolic link"), ("b.csv", "loop")])
def test_a_broken_link_fails_rather_than_vanish(open_store, root, target, cause):
    (root / "t/b.csv").symlink_to(target)
    store = open_store(root)
    assert store.find("t/b.csv").size > 0
    with pytest.raises(StoreError, match=f"FAILED: .*{cause}"):
        store.read("t/b.csv")


def test_an_unreadable_directory_fails_the_listing(open_store, root):
    without_privilege = [program("setpriv"), "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    (root / "t/.Trash").mkdir(0)
    store = open_store(root, wrapper=without_privilege)
    assert store.keys() == ["t/.Trash/", "t/a.csv"]
    (root / "t/a.csv").chmod(0)
    with pytest.raises(StoreError, match="DENIED: .*Permission denied"):
        store.read("t/a.csv")
    (root / "t/dt=1").mkdir(0)
    with pytest.raises(StoreError, match="DENIED: .*t/dt=1/: .*Permission denied"):
        store.keys()


def test_a_shared_source_has_no_way_out(open_store, root):
    (root / "t/in.csv").symlink_to(root / "t/a.csv")
    (root / "t/out.csv").symlink_to("../../other/a.csv")
    (root / "far").symlink_to("../other")
    store = open_store(root, shared=1)
    assert store.read("t/in.csv") == b"inside"
    assert store.keys() == ["far", "t/a.csv", "t/in.csv", "t/out.csv"]
    for key in ["t/out.csv", "far/a.csv", "../other/a.csv", "t/../../other/a.csv"]:
        with pytest.raises(StoreError, match="DENIED: .*out of the source"):
            store.read(Object(key, None, 6))
    with pytest.raises(StoreError, match="DENIED"):
        store.keys("far/")
    assert store.info["identity"] != open_store(root).info["identity"]


def test_swapping_a_link_in_exposes_nothing(open_store, root):
    (root / "link").symlink_to("../other")
    store = open_store(root, shared=1)
    stop = threading.Event()

    def swap():
        while not stop.is_set():
            for name in ["t", "link"]:
                (root / name).rename(root / "x")
                os.sched_yield()
                (root / "x").rename(root / name)

    swapper = threading.Thread(target=swap)
    swapper.start()
    seen = []

    def read_once():
        try:
            seen.append(store.read(Object("x/a.csv", None, 6)))
        except StoreError as error:
            seen.append(str(error).partition(":")[0])
        return len(seen) > 20 and {b"inside", "DENIED"} <= set(seen)

    try:
        wait_until(read_once, "both outcomes")
    finally:
        stop.set()
        swapper.join()
    assert b"beyond" not in seen


def test_our_own_folders_are_not_data(open_store, root):
    store = open_store(root, own_folder=root / "t/cache/deep")
    (root / "t/cache/deep").mkdir(parents=True)
    (root / "t/cache/deep/segment").write_text("x")
    (root / "link").symlink_to("t/cache/deep")
    (root / "t/link.csv").symlink_to("cache/deep/segment")
    assert store.keys() == ["t/a.csv"]
    assert store.keys("t/cache/deep/") == store.keys("link/") == []
    assert open_store(root, own_folder=root.parent).keys("t/cache/") == ["t/cache/deep/segment"]


def test_a_change_in_place_is_noticed_even_with_the_old_mtime(open_store, root):
    path = root / "t/a.csv"
    path.write_bytes(b"1" * MIB)
    store = open_store(root)
    entry, before = store.find("t/a.csv"), path.stat()

    def rewrite():
        with path.open("r+b") as file:
            file.write(b"2")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return path.stat().st_ctime_ns != before.st_ctime_ns

    wait_until(rewrite, "the clock to move")
    with pytest.raises(StoreError, match="CHANGED"):
        store.read(entry)


def test_paths_stay_inside_the_source(open_store, root):
    store = open_store(root)
    for url in [f"{root}/t/a.csv", f"file:{root}/t/a.csv", f"file://{root}/x/../t/a.csv"]:
        assert store.call("locate", url)["object"][0] == "t/a.csv"
    for url in [f"{root}/../other/a.csv", f"{root}2/a.csv", "s3://tests/a.csv"]:
        with pytest.raises(StoreError, match="outside the source"):
            store.call("locate", url)
    with pytest.raises(StoreError, match="USAGE"):
        store.put("../other/a.csv", b"x")
    with pytest.raises(StoreError, match="USAGE"):
        store.delete("../other/a.csv")
    assert (root.parent / "other/a.csv").read_text() == "beyond"
