"""What datasketches_peer.py and spark_peer.py share: the keys, and calls to ./datasketches_client."""

import subprocess
import sys
from bisect import bisect_left, bisect_right
from pathlib import Path
from typing import Any, Iterable, Sequence

SIXTEENTHS = [part / 16 for part in range(17)]  # the quantiles that the client prints

# datasketches_test.cpp has the same.
ODD_KEYS: dict[str, list[Any]] = {
    "string": ["", "é", "日本語", "🙂", *("x" * length for length in range(1, 35))],
    "int64": [*range(-20, 20), 2**32 - 1, -(2**63), 2**63 - 1],
    "double": [0.0, -0.0, 5.0, -1.5, 0.1, 1e300, float("inf"), float("nan")],
}


def users(first: int, last: int) -> list[str]:
    return [f"user-{index}" for index in range(first, last)]


def shuffled(first: int, last: int) -> list[int]:
    return [first + index * 7919 % (last - first) for index in range(last - first)]


def expect(what: str, found: object, wanted: object = True) -> None:
    if found != wanted:
        sys.exit(f"{what}: found {found!r:.400}, wanted {wanted!r:.400}")


def expect_ranks(what: str, quantiles: Sequence[Any], values: Sequence[Any], tolerance: float) -> None:
    """The extremes must be exact, and the quantiles between within `tolerance` of their rank, and one value."""
    ordered = sorted(values)
    expect(f"{what}: min and max", [quantiles[0], quantiles[-1]], [ordered[0], ordered[-1]])
    reach = tolerance * len(ordered) + 1
    for share, answer in zip(SIXTEENTHS, quantiles, strict=True):
        near = bisect_left(ordered, answer) - reach <= share * len(ordered) <= bisect_right(ordered, answer) + reach
        expect(f"{what}: {answer} is near rank {share}", near)


def _client(words: list[object], files: Sequence[bytes], keys: Iterable[object]) -> bytes:
    names = [f"input{index}" for index in range(len(files))]
    for name, contents in zip(names, files):
        Path(name).write_bytes(contents)
    lines = "".join(f"{key}\n" for key in keys).encode()
    command = ["./datasketches_client", *map(str, words), *names]
    return subprocess.run(command, input=lines, stdout=subprocess.PIPE, check=True).stdout


def we_write(kind: str, size: float, keys: Iterable[object] = (), merged: Sequence[bytes] = (), form: int = 8) -> bytes:
    return _client([kind, "write", size, form], merged, keys)


def we_read(kind: str, sketch: bytes) -> list[str]:
    return _client([kind, "read"], [sketch], ()).decode().split("\n")[:-1]


def keep(name: str, sketch: bytes) -> None:
    """Sets a fixture aside, for the script to copy."""
    Path(f"{name}.bin").write_bytes(sketch)
