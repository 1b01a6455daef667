"""What a draft costs, in a small tree and in a large one, both tracked by git.

    python benchmarks/draft.py [--runs N] [--files N]

Whole processes are timed:

    dev     a line that writes a file, in a throwaway overlay
    draft   the same line in a draft that is open, and holds ten changed files
    diff    `roshctl draft diff` of that draft
    apply   `roshctl draft apply` of ten changed files, which also closes the draft

Exits 1 if a draft's line costs more than dev's, or if diff or apply grows with the tree.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import BIN, medians, meets, plant

from rosh.run import overlay

MOST_GROWTH = 1.5
LINE = "source bin/activate"
EDIT = "for n in 0 1 2 3 4 5 6 7 8 9; do echo more >>0/0/$n.py; done"


def measure(top: Path, files: int, runs: int) -> dict[str, float]:
    home, tree = top / "home", top / "home/tree"
    plant(tree, files)
    (tree / "bin").mkdir()
    (tree / "bin/activate").write_text("echo x >0/0/new\n")
    (tree / ".gitignore").write_text(".env\n")
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}

    def run(*command: str | Path) -> float:
        started = time.perf_counter()
        subprocess.run(command, cwd=tree, env=environment, capture_output=True, check=True)
        return (time.perf_counter() - started) * 1000

    run("git", "init")
    run("git", "add", ".")
    dev, draft = ([BIN / "rosh", "--policy", policy, "-c"] for policy in ("dev", "draft"))
    ctl = [BIN / "roshctl", "draft"]
    try:
        run(*draft, EDIT)
        commands = {"dev": [*dev, LINE], "draft": [*draft, LINE], "diff": [*ctl, "diff"]}
        ms, applies = medians(commands, tree, environment, runs), []
        for _ in range(runs):
            run(*draft, EDIT)
            applies.append(run(*ctl, "apply"))
    finally:
        run(*ctl, "discard")
    return ms | {"apply": statistics.median(applies)}


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--files", type=int, default=100_000)
    arguments, found, met = parser.parse_args(), [], []
    if obstacle := overlay.obstacle(os.environ["PATH"]):
        sys.exit(f"there is no draft to measure: {obstacle}")
    for files in (100, arguments.files):
        with tempfile.TemporaryDirectory(dir="/var/tmp") as top:
            found.append(ms := measure(Path(top), files, arguments.runs))
        print(f"{files:,} files, median ms:", ", ".join(f"{k} {v:.1f}" for k, v in ms.items()))
        met.append(meets("a draft's line over dev's", ms["draft"] / ms["dev"], most=1))
    for name in ("diff", "apply"):
        growth = found[1][name] / found[0][name]
        met.append(meets(f"{name} in the large tree over the small", growth, most=MOST_GROWTH))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
