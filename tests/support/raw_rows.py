"""What a reader makes of one object before any inference, through tests/tools/read-object."""

import json
import subprocess

from support.tools import BUILD


def run(data):
    data = data.encode() if isinstance(data, str) else data
    done = subprocess.run([BUILD / "tests/tools/read-object", "/dev/stdin"], input=data, capture_output=True)
    assert done.returncode in (0, 1) and b"Sanitizer" not in done.stderr, done.stderr
    return done


def raw_rows(data):
    """The names, then each row. NULL is None."""
    done = run(data)
    assert done.returncode == 0, done.stderr
    *rows, last = map(json.loads, done.stdout.splitlines())
    return [[name for name, _ in last["fields"]], *rows]


def raw_refusal(data):
    done = run(data)
    assert done.returncode == 1, done.stdout[:500]
    return done.stderr.decode()
