"""A line through rosh.Shell and through `roshctl mcp`, beside plain bash; and memory over many.

python benchmarks/library.py [RUNS [LINES]]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from common import BIN, meets, plant

import rosh
from rosh.run.process.family import Family

LINE = "ls | head -1"


class Server:
    """A bare client, so that what is timed is the server."""

    def __init__(self, folder: Path, environment: dict[str, str]) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(
            [BIN / "roshctl", "mcp"], cwd=folder, env=environment, **pipes
        )
        client = {"name": "benchmark", "version": "1"}
        self.call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def send(self, **message: object) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def call(self, method: str, **params: object) -> dict:
        self.send(id=1, method=method, params=params)
        return json.loads(self.process.stdout.readline())["result"]

    def run(self, line: str) -> str:
        return self.call("tools/call", name="run", arguments={"command": line})["content"][0][
            "text"
        ]


def medians(ways: dict[str, Callable[[str], str]], runs: int) -> dict[str, float]:
    """Milliseconds for a line. The ways take turns, so they share any drift."""
    samples: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(runs):
        for name, run in ways.items():
            started = time.perf_counter()
            output = run(LINE)
            samples[name].append((time.perf_counter() - started) * 1000)
            assert output.strip() == "0", output
    return {name: statistics.median(times) for name, times in samples.items()}


def mebibytes() -> float:
    """Of this process, the server and the workers."""
    pids = (os.getpid(), *Family().members())
    pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids)
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def growth(run: Callable[[str], str], lines: int) -> float:
    """Each line is another, so that a cache of them would show. The first tenth warms up."""
    for number in range(lines):
        if number == lines // 10:
            before = mebibytes()
        assert run(f"n={number}; echo $n").strip() == str(number)
    return mebibytes() - before


def main(runs: int = 300, lines: int = 10_000) -> bool:
    with tempfile.TemporaryDirectory() as home:
        plant(folder := Path(home, "project"), 100)
        environment = {"HOME": home, "PATH": "/usr/bin:/bin"}
        environment["TMPDIR"] = os.environ.get("TMPDIR", "/tmp")
        options = {"cwd": folder, "env": environment, "capture_output": True, "text": True}
        bash = partial(subprocess.run, stdin=subprocess.DEVNULL, **options)
        server = Server(folder, environment)
        with rosh.Shell(folder, env=environment) as shell, server.process:
            ways = {"the library": lambda line: shell.run(line).stdout, "the server": server.run}
            times = medians({"bash": lambda line: bash(["bash", "-c", line]).stdout, **ways}, runs)
            print(", ".join(f"{name} {taken:.2f} ms" for name, taken in times.items()))
            met = [meets(f"{way}, times bash", times[way] / times["bash"], most=4) for way in ways]
            for way, run in ways.items():
                met.append(meets(f"{way}, MiB more in {lines:,} lines", growth(run, lines), most=2))
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else 1)
