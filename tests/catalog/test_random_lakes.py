"""Random lakes under random changes, against a small model of the layout rules and of what is remembered."""

import csv
import io
import os
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

COLUMNS = [("id", "name"), ("id", "name"), ("id", "name", "city"), ("id", "pet", "legs")]
WORDS = ["eu", "us", "logs", "crm.db"]
PARTITIONS = ["k=1", "k=2", "2024"]
STEMS = ["orders", "users", "part"]


def is_partition(name):
    return "=" in name or name[0].isdigit()


def stem(key):
    return re.search(r"([a-z]+)_\d+\.csv$", key)[1]


def unrelated(one, other):
    return not (one <= other or other <= one) and len(one & other) < 0.7 * len(one | other)


class Model:
    """`files` maps each key to its columns and its one row's id. A stem has the same columns in a directory."""

    def __init__(self):
        self.files, self.groups, self.schemas, self.names = {}, {}, {}, {}

    def below(self, directory):
        return sorted(key for key in self.files if key.startswith(directory))

    def entries(self, directory):
        rests = [key[len(directory) :] for key in self.below(directory)]
        names = sorted({rest.split("/")[0] + "/" for rest in rests if "/" in rest})
        files = [directory + rest for rest in rests if "/" not in rest]
        words = [directory + name for name in names if not is_partition(name)]
        return files, words, [directory + name for name in names if is_partition(name)]

    def columns(self, directory):
        return frozenset(name for key in self.below(directory) for name in self.files[key][0])

    def has_unrelated(self, files):
        return any(unrelated(set(self.files[a][0]), set(self.files[b][0])) for a in files for b in files)

    def looks_like_group(self, directory):
        files, words, partitions = self.entries(directory)
        if partitions and not words:
            return False
        wraps = directory.count("/") == 1 and len(words) == 1 and not files and not partitions
        return bool(
            not directory
            or directory.endswith(".db/")
            or any(self.looks_like_group(word) or self.entries(word)[2] for word in words)
            or len({self.columns(word) for word in words}) > 1
            or self.has_unrelated(files)
            or (wraps and not self.entries(words[0])[1])
        )

    def is_group(self, directory):
        return self.groups.setdefault(directory, self.looks_like_group(directory))

    def survey(self, group, found):
        """Adds each group's tables, as (name, kind, what) in the order in which they get their names."""
        files, words, partitions = self.entries(group)
        own = group.split("/")[-2].removesuffix(".db") if group else "lake"
        found[group] = [(word.split("/")[-2], "directory", word) for word in words if not self.is_group(word)]
        found[group] += [(own if stem(key) == "part" else stem(key), "files", (group, stem(key))) for key in files]
        found[group] += [(own, "partitions", group)] if partitions else []
        for word in filter(self.is_group, words):
            self.survey(word, found)
        return found

    @staticmethod
    def give_names(given, wanted):
        for numbers in ([""], [f"_{n}" for n in range(2, 9)]):
            for name, thing in wanted:
                free = [name + number for number in numbers if name + number not in given.values()]
                if free:
                    given.setdefault(thing, free[0])

    def keys_of(self, kind, what):
        if kind == "directory":
            return self.below(what)
        if kind == "files":
            return [key for key in self.entries(what[0])[0] if stem(key) == what[1]]
        return [key for directory in self.entries(what)[2] for key in self.below(directory)]

    def tables(self):
        """The keys of each table, by path."""
        found = self.survey("", {}) if self.is_group("") else {"": [("lake", "directory", "")]}
        groups = sorted(group for group in found if found[group])
        self.give_names(self.schemas, [(g.replace(".db/", "/")[:-1].replace("/", "_") or "lake", g) for g in groups])
        for group in groups:
            self.give_names(self.names.setdefault(group, {}), [(table[0], table[1:]) for table in found[group]])
        return {
            f"{self.schemas[group]}/{name}": self.keys_of(*table)
            for group, names in self.names.items()
            for table, name in names.items()
        }

    def is_refused(self, keys):
        return any(self.has_unrelated([k for k in keys if os.path.dirname(k) == os.path.dirname(key)]) for key in keys)


def change(rng, lake, model, number):
    if model.files and number >= 10 and rng.random() < 0.35:
        key = rng.choice(sorted(model.files))
        del model.files[key]
        lake.put({key: None})
        return
    levels = rng.choices(WORDS, k=rng.choice([0, 1, 1, 2, 2, 3])) + rng.choices(PARTITIONS, k=rng.choice([0, 0, 1]))
    start = "/".join([*levels, rng.choice(STEMS)])
    columns = random.Random(start).choice(COLUMNS)
    key = f"{start}_{rng.randrange(3)}.csv"
    model.files[key] = columns, str(number)
    lake.put({key: f"{','.join(columns)}\n{number}{',x' * (len(columns) - 1)}\n"})


def ids(directory):
    return [row["id"] for row in csv.DictReader(io.StringIO((directory / "data.csv").read_text()))]


def compare(rng, mount, model):
    expected = model.tables()
    # Opening a path before anything is listed must give it the same name.
    assert (mount / rng.choice(sorted(expected))).is_dir()
    assert sorted(f"{path.parent.name}/{path.name}" for path in mount.glob("[!.]*/*")) == sorted(expected)
    for path, keys in expected.items():
        if model.is_refused(keys):
            with pytest.raises(OSError):
                ids(mount / path)
            continue
        assert ids(mount / path) == [model.files[key][1] for key in keys], path
        parts = [found for partition in (mount / path).glob("*=*") for found in ids(partition)]
        assert len(parts) == len(set(parts)) and set(parts) <= {model.files[key][1] for key in keys}
        assert all(model.files[key][1] in parts for key in keys if is_partition(("x/" + key).split("/")[-2]))


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(n, marks=pytest.mark.long) for n in range(6, 120))])
def test_the_mount_follows_the_model(lake, seed):
    rng, model = random.Random(seed), Model()
    mount = None
    for number in range(30):
        change(rng, lake, model, number)
        if number % 5 == 4 and number > 5 * (seed % 2):
            if not mount or rng.random() < 0.3:
                lake.unmount()
                mount = lake.mount("--ttl", "0")
            compare(rng, mount, model)


def test_tables_come_and_go_under_concurrent_readers(fake_lake, fake_s3):
    fake_s3.check_signatures = False
    steady = {f"s{n}x/steady/k={k}/f.csv": f"id\n{k}\n" for n in range(2) for k in range(2)}
    mount = fake_lake.put(steady).mount("--ttl", "0", "--set", "on-delete=drop")

    def work(worker):
        schema = f"s{worker % 2}x"
        for turn in range(3):
            key = f"{schema}/own{worker}x/k={turn}/f.csv"
            fake_lake.put({key: f"id\n{turn}\n"})
            assert f"own{worker}x" in os.listdir(mount / schema)
            assert ids(mount / schema / f"own{worker}x") == [str(turn)]
            fake_lake.put({key: None})
            assert f"own{worker}x" not in os.listdir(mount / schema)
            assert ids(mount / schema / "steady") == ["0", "1"]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
