"""What an overlay adds to a line, in a small tree and in one of 100,000 files.

    python benchmarks/overlay.py [--runs N]

Four whole `rosh --policy dev -c` processes are timed, none of which starts a program:

    proved     a line that the judge proves
    confined   one that may read any file, and so has a supervisor
    overlay    the same, and an overlay with a write in it, which rosh finds and reports
    ignoring   the same, in a tree with a .gitignore, which rosh then has to apply

The overlay's cost is the third less the second. The supervisor's start is shown too.
Exits 1 if the overlay misses its target.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from common import BIN, medians, meets, plant

from rosh.run import overlay

TARGET_MS = 50
LINES = {"proved": ":", "confined": "true || cat $file", "overlay": "source bin/activate"}


def measure(top: Path, files: int, runs: int) -> dict[str, float]:
    home, tree = top / "home", top / "home/tree"
    plant(tree, files)
    (tree / "bin").mkdir()
    (tree / "bin/activate").write_text("echo x >0/0/new\n")
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    rosh = [BIN / "rosh", "--policy", "dev", "-c"]
    ms = medians({name: [*rosh, line] for name, line in LINES.items()}, tree, environment, runs)
    (tree / ".gitignore").write_text("*.pyc\n")
    return ms | medians({"ignoring": [*rosh, LINES["overlay"]]}, tree, environment, runs)


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    runs, met = parser.parse_args().runs, []
    if obstacle := overlay.obstacle(os.environ["PATH"]):
        sys.exit(f"there is no overlay to measure: {obstacle}")
    for files in (100, 100_000):
        with tempfile.TemporaryDirectory(dir="/var/tmp") as top:
            ms = measure(Path(top), files, runs)
        print(f"{files:,} files, median ms:", ", ".join(f"{k} {v:.1f}" for k, v in ms.items()))
        print(f"     ms added by the supervisor: {ms['confined'] - ms['proved']:.2f}")
        met.append(meets("ms added by the overlay", ms["overlay"] - ms["confined"], most=TARGET_MS))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
