"""What the audit log adds to `rosh -c`. Exits 1 if it adds 5% or more to an ordinary line.

    python benchmarks/audit.py [RUNS]

The baseline has an empty module in the place of rosh.audit, so that the figure includes the
imports, which `audit = "off"` would still pay for. The two alternate, to share any drift.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

TARGET = 0.05
ORDINARY = ("true", "ls | head -1", "grep -rn --include=*.py 'token: ' . | sort --key=2")
WITH_SECRETS = ("echo https://me:password@example.invalid/?token=abc",)
LOGGED = "from rosh.cli import main; main()"
UNLOGGED = (
    "import sys, rosh; stub = sys.modules['rosh.audit'] = rosh.audit = type(sys)('audit'); "
    f"stub.record = lambda *_: None; {LOGGED}"
)


def seconds(program: str, line: str, home: str) -> float:
    environment = {"PATH": os.defpath, "HOME": home, "LC_ALL": "C.UTF-8"}
    argv = [sys.executable, "-I", "-c", program, "-c", line]
    start = time.perf_counter()
    subprocess.run(argv, env=environment, cwd=f"{home}/work", stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def overhead(line: str, runs: int) -> float:
    with tempfile.TemporaryDirectory() as home:
        os.mkdir(f"{home}/work")
        seconds(LOGGED, line, home)  # fills the policy cache
        pairs = [(seconds(UNLOGGED, line, home), seconds(LOGGED, line, home)) for _ in range(runs)]
        with open(f"{home}/.local/state/rosh/audit.jsonl") as log:
            if len(log.readlines()) != runs + 1:
                sys.exit("the log does not hold one record for each logged run")
    base = statistics.median(without for without, _ in pairs)
    added = statistics.median(logged - without for without, logged in pairs)
    print(f"{base * 1e3:6.1f} ms {added * 1e3:+6.2f} ms {added / base:+6.1%}  {line}")
    return added / base


def main() -> int:
    runs = int(sys.argv[1]) if sys.argv[1:] else 300
    print(f"without the log, and what it adds: medians of {runs} pairs")
    worst = max(overhead(line, runs) for line in ORDINARY)
    for line in WITH_SECRETS:
        overhead(line, runs)
    return int(worst >= TARGET)


if __name__ == "__main__":
    sys.exit(main())
