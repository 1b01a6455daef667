"""What the benchmarks share: trees to work in, and fair timing."""

import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

BIN = Path(sys.executable).parent


def plant(top: Path, files: int) -> None:
    """A tree of source files of about 1 KB, a hundred to a folder, with a secret at its top."""
    for number in range(files):
        folder = top / str(number // 5000) / str(number // 100)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.py").write_text(f"value_{number} = compute({number})\n" * 32)
    (top / ".env").write_text("TOKEN=needle\n")


def medians(
    commands: Mapping[str, Sequence[str | Path]],
    folder: Path,
    environment: Mapping[str, str],
    runs: int,
) -> dict[str, float]:
    """Milliseconds for each whole process. The commands take turns, so they share any drift."""
    samples: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(runs + 1):
        for name, command in commands.items():
            started = time.perf_counter()
            subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
            samples[name].append((time.perf_counter() - started) * 1000)
    return {name: statistics.median(times[1:]) for name, times in samples.items()}  # 0 warms caches


def meets(what: str, measured: float, *, most: float = float("inf"), least: float = 0) -> bool:
    """Print a figure beside its target."""
    met = measured <= most and (not least or measured >= least)
    target = f"at least {least:,}" if least else f"at most {most:,}"
    print(f"{'ok  ' if met else 'MISS'} {what}: {measured:,.2f} ({target})")
    return met
