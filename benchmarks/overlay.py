"""What an overlay adds to a line, in a small tree and in one of 100,000 files.

    python benchmarks/overlay.py [--runs N]

Each run is a new process, so imports count. The line writes one file, which rosh must find in order
to report it. Exits 1 if a median is over the target.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rosh.run import overlay

TARGET_MS = 50
RUNNER = """
import os, sys
import rosh.messages
from rosh.run import pipes
from rosh.run.permit import Call, Permit
here, path, opens = os.getcwd(), os.environ["PATH"], frozenset(sys.argv[2:])
if opens:
    from rosh.run import overlay
    assert not overlay.obstacle(path)
permit = Permit(sys.argv[1], {"PATH": path}, True, frozenset({here + "/.env"}), opens, here)
os._exit(pipes.run(permit, Call()).status)
"""
PLAIN, COVERED = ['echo x >"$TMPDIR/new"'], ["echo x >0/0/new", "overlay"]


def plant(top: Path, files: int) -> None:
    for number in range(files):
        folder = top / str(number // 5000) / str(number // 100)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").touch()
    (top / ".env").touch()


def milliseconds(tree: str, arguments: list[str]) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-I", "-c", RUNNER, *arguments]
    subprocess.run(command, cwd=tree, check=True, capture_output=True)
    return (time.perf_counter() - started) * 1000


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    runs = parser.parse_args().runs
    if obstacle := overlay.obstacle(os.environ["PATH"]):
        sys.exit(f"there is no overlay to measure: {obstacle}")
    print(f"{'files':>7}  {'confined':>8}  {'overlay':>8}  {'added':>8}  (median ms)")
    worst = 0.0
    for files in (100, 100_000):
        with tempfile.TemporaryDirectory() as tree:
            plant(Path(tree), files)
            pairs = [(milliseconds(tree, PLAIN), milliseconds(tree, COVERED)) for _ in range(runs)]
        plain, covered = map(statistics.median, zip(*pairs, strict=True))
        print(f"{files:>7}  {plain:>8.1f}  {covered:>8.1f}  {covered - plain:>8.1f}")
        worst = max(worst, covered - plain)
    print(f"target: under {TARGET_MS} ms added")
    return int(worst >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
