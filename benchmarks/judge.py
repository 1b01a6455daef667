"""How much of a corpus each policy allows, and how fast lines are judged. Nothing is executed.

    python benchmarks/judge.py CORPUS.jsonl.gz

Each row of the corpus has a `command`. Exits 1 if a target is missed.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from common import BIN, meets

from rosh.session import Session
from rosh.syntax import LIMIT_LENGTH

# The start of a line, the part that is repeated up to the wanted length, and the end.
SHAPES = {
    "commands": ("", "grep -n 'some words to find' src/package/module.py | head -20; ", "ls"),
    "operands": ("cat", " src/package/some_module_name.py", ""),
    "one word": ("echo '", "text ", "'"),
    "here-document": ("cat <<END\n", "a row of text that goes on for a while, and $HOME\n", "END"),
    "sed program": ("sed -n '", "s/some old text/some new text/g;", "p' file"),
    "empty commands": ("", ":;", ":"),
}


def batch(policy: str, corpus: bytes, folder: str, environment: dict[str, str]) -> float:
    """Print the policy's verdicts, and return the lines judged in a second, start-up included."""
    command = [BIN / "roshctl", "check", "--batch", "--policy", policy]
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        output = subprocess.check_output(command, input=corpus, cwd=folder, env=environment)
        seconds.append(time.perf_counter() - started)
    bases = Counter(json.loads(row)["basis"] for row in output.splitlines())
    allowed, total = bases["proved"] + bases["confined"], bases.total()
    print(f"     {policy} allows {allowed:,} of {total:,} ({allowed / total:.1%}),", end=" ")
    print(f"{bases['proved']:,} of them proved")
    return total / sorted(seconds)[1]


def growth(shell: Session, shape: str) -> float:
    """Print the time at three lengths. Return how much dearer a byte is at the longest."""
    start, part, end = SHAPES[shape]
    costs, cells = [], []
    for length in (LIMIT_LENGTH // 16, LIMIT_LENGTH // 4, LIMIT_LENGTH):
        text = start + part * ((length - len(start + end)) // len(part)) + end
        seconds = []
        for _ in range(3):
            started = time.perf_counter()
            verdict = shell.decide(text).judgement.verdict
            seconds.append(time.perf_counter() - started)
        costs.append(min(seconds) / length)
        cells.append(f"{length // 1024} KiB {min(seconds) * 1000:,.0f} ms ({verdict})")
    print(f"     {shape}: {', '.join(cells)}")
    return costs[-1] / costs[0]


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = gzip.decompress(parser.parse_args().corpus.read_bytes())
    with tempfile.TemporaryDirectory() as home:
        environment = {"PATH": os.environ["PATH"], "HOME": home, "LC_ALL": "C.UTF-8"}
        folder = f"{home}/project"
        subprocess.run(["git", "init", "-q", folder], env=environment, check=True)
        results = [
            meets("lines a second", batch(policy, corpus, folder, environment), least=3000)
            for policy in ("readonly", "strict", "dev")
        ]
        shell = Session(environment, folder)
        results += [meets("growth of a byte's cost", growth(shell, s), most=2) for s in SHAPES]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
