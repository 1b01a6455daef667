"""What hiding secrets costs: by supervisor where a line's files are unknown, else by search.

    python benchmarks/supervisor.py [--runs N] [--scale FRACTION]

Whole `rosh -c` and `bash -c` processes are timed. The cost of an open is that of a `cat` that opens
one file many times, less that of one that opens it once, and less the same difference under bash.
`--scale` shrinks the trees, to see that the benchmark works. Exits 1 if a target is missed.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from common import BIN, medians, meets, plant

from rosh.run import sandbox

OPENS = 20_000
COMPUTED = "cat $(echo README.md)"
# A file in each folder matches, since find and xargs fail if any one of their greps finds nothing.
KNOWN = ("grep -r '00 =' .", "find . -name '*.py' -exec grep '00 =' {} +")
FED = "find . -name '*.py' | xargs grep '00 ='"


def project(home: Path, files: int) -> Path:
    tree = home / f"tree-{files}"
    (tree / ".git").mkdir(parents=True)  # makes it a workspace
    plant(tree, files)
    (tree / "README.md").touch()
    return tree


def both(line: str, tree: Path, runs: int) -> dict[str, float]:
    environment = {"PATH": os.environ["PATH"], "HOME": str(tree.parent)}
    shells = {"rosh": [BIN / "rosh", "-c", line], "bash": ["bash", "-c", line]}
    return medians(shells, tree, environment, runs)


def per_open(tree: Path, runs: int) -> float:
    """Microseconds."""
    one, many = (both(f"cat $(yes README.md | head -{n})", tree, runs) for n in (1, OPENS))
    return (many["rosh"] - one["rosh"] - (many["bash"] - one["bash"])) * 1000 / OPENS


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--scale", type=float, default=1)
    arguments = parser.parse_args()
    if obstacle := sandbox.obstacle() or sandbox.system().supervisor_obstacle():
        sys.exit(f"there is no supervisor to measure: {obstacle}")
    runs, large, huge = arguments.runs, *(int(n * arguments.scale) for n in (50_000, 200_000))
    with tempfile.TemporaryDirectory(dir="/var/tmp") as top:
        small, searched, biggest = (project(Path(top), files) for files in (100, large, huge))
        met = [meets("µs added to an open", per_open(small, runs), most=30)]
        few, many = (both(COMPUTED, tree, runs)["rosh"] for tree in (small, biggest))
        met.append(meets(f"`{COMPUTED}`, {huge:,} files over 100", many / few, most=1.25))
        for line in KNOWN:
            ms = both(line, searched, runs)
            met.append(
                meets(f"`{line}`, {large:,} files, over bash", ms["rosh"] / ms["bash"], most=2)
            )
        ms = both(FED, searched, runs)
        print(f"     `{FED}`, {large:,} files: {ms['rosh']:,.0f} ms; bash {ms['bash']:,.0f} ms")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
