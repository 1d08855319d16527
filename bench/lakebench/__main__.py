"""Runs benchmarks by name, and prints their figures."""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path

from lakebench import increments, limits, loads, orders, race, remote, selections, shards
from lakebench.measure import Bench, seconds_of

BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    "race": race.against_peers,
    "floor": race.without_parsing,
    "parquet": race.to_parquet,
    "selection": selections.against_peers,
    "postgresql": loads.into_postgresql,
    "night": loads.second_night,
    "increment": increments.one_new_object,
    "reread": race.second_read,
    "browse": race.browsing_under_load,
    "minio": remote.against_bucket_mounts,
    "latency": remote.with_latency,
    "peek": remote.peeking,
    "million": remote.one_partition_of_many,
    "overflow": limits.larger_than_the_cache,
    "memory": limits.resident_memory,
    "keys": limits.many_keys,
    "scaling": limits.scaling,
    "merge": shards.against_dumps,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("names", nargs="*", choices=list(BENCHMARKS), help="default: all")
    parser.add_argument("--data", type=Path, default=Path("build/bench"), help="for generated tables; takes 15 GB")
    parser.add_argument(
        "--runs", type=int, default=5, help="timings are medians of this many, or of three for slow parts"
    )
    parser.add_argument("--chart", type=Path, help="draw the race into this SVG file, such as docs/race.svg")
    arguments = parser.parse_args()
    bench = Bench(arguments.data.resolve(), arguments.runs, arguments.chart)
    orders.write_lake(bench.lake)
    for name in arguments.names or BENCHMARKS:
        print(f"== {name}", flush=True)
        print(f"({seconds_of(functools.partial(BENCHMARKS[name], bench)):.0f} s in all)", flush=True)


main()
