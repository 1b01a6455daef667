"""What one `rosh -c` costs beside bash, bare Python and lshell. Exits 1 if a target is missed.

    python benchmarks/startup.py [--runs N]

Needs the `benchmarks` extra, git and GNU time.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from common import BIN, medians, meets, plant

LIST, STATUS, GREP = "ls | head -1", "git status", "grep -r value_7 ."
LSHELL = """\
[global]
logpath: {home}
loglevel: 0
[default]
allowed: ['ls', 'head', 'git', 'grep']
forbidden: []
warning_counter: -1
home_path: '{tree}'
overssh: ['ls', 'head', 'git', 'grep']
"""


def megabytes(command: list[str | Path], tree: Path, environment: dict[str, str]) -> float:
    """The peak of the largest process. Asked from here, the kernel would count this one's too."""
    timed = ["/usr/bin/time", "--format=%M", *command]
    done = subprocess.run(timed, cwd=tree, env=environment, capture_output=True, check=True)
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def search_time(tree: Path, environment: dict[str, str], runs: int) -> float:
    """Milliseconds to find and hide the secrets, which a grep that is never reached also costs."""
    lines = {"with": f"true || {GREP}", "without": "true"}
    commands = {name: [BIN / "rosh", "-c", line] for name, line in lines.items()}
    times = medians(commands, tree, environment, runs)
    return times["with"] - times["without"]


def measure(home: Path, files: int, runs: int) -> list[bool]:
    tree = home / f"tree-{files}"
    environment = {"PATH": os.defpath, "HOME": str(home), "LC_ALL": "C.UTF-8"}
    plant(tree, files)
    (tree / ".gitignore").write_text(".env\n")
    identity = "-c user.name=Example -c user.email=dev@example.test -c gc.auto=0"
    script = f"git init -q && git add . && git {identity} commit -qm start && sleep 1 && git status"
    subprocess.run(script, shell=True, cwd=tree, env=environment, check=True, capture_output=True)
    (home / "lshell.conf").write_text(LSHELL.format(home=home, tree=tree))
    shells: dict[str, list[str | Path]] = {
        "bash": ["/bin/bash", "-c"],
        "lshell": [BIN / "lshell", "--config", home / "lshell.conf", "-c"],
        "rosh": [BIN / "rosh", "-c"],
    }

    print(f"\n{f'{files:,} files':<20}", *(f"{name:>18}" for name in ("python", *shells)))
    times, memory = {}, {}
    for line in (LIST, STATUS, GREP):
        commands: dict[str, list[str | Path]] = {"python": [sys.executable, "-I", "-c", "pass"]}
        commands |= {name: [*shell, line] for name, shell in shells.items()}
        for name in shells:  # a shell that is quick because it did nothing is no yardstick
            done = subprocess.run(commands[name], cwd=tree, env=environment, capture_output=True)
            if not done.stdout or done.returncode:
                sys.exit(f"{name} did not run `{line}`: {done.stderr!r}")
        slow = line != LIST and files > 1000
        times[line] = medians(commands, tree, environment, max(runs // 5, 1) if slow else runs)
        memory[line] = {name: megabytes(each, tree, environment) for name, each in commands.items()}
        cells = (f"{times[line][name]:7.1f} ms {memory[line][name]:4.1f} MB" for name in commands)
        print(f"{line:<20}", *cells)

    ls, grep = times[LIST], times[GREP]
    results = [
        meets("ls, times bare Python", ls["rosh"] / ls["python"], most=3.5),
        meets("ls, times lshell", ls["rosh"] / ls["lshell"], most=0.6),
        meets("ls, MB", memory[LIST]["rosh"], most=25),
    ]
    if files > 1000:
        search = search_time(tree, environment, runs // 3 + 1)
        results.append(meets("finding secrets, % of grep", 100 * search / grep["bash"], most=30))
        added = grep["rosh"] - grep["bash"] - (ls["rosh"] - ls["bash"])
        print(f"     with the kernel's check of each open, %: {100 * added / grep['bash']:.2f}")
    return results


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--runs", type=int, default=60)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as home:
        return int(not all([*measure(Path(home), 100, runs), *measure(Path(home), 100_000, runs)]))


if __name__ == "__main__":
    sys.exit(main())
