"""What the audit log adds to `rosh -c`. Exits 1 if it adds more than 5% to an ordinary line.

    python benchmarks/audit.py [RUNS]

The baseline has an empty module in the place of rosh.audit, so that the figure includes the
imports, which `audit = "off"` would still pay for.
"""

import os
import sys
import tempfile
from pathlib import Path

from common import medians, meets

ORDINARY = ("true", "ls | head -1", "grep -rn --include=*.py 'token: ' . | sort --key=2")
WITH_A_SECRET = "echo https://me:password@example.invalid/?token=abc"
# As bin/rosh starts it.
START = "import gc; gc.disable(); {}from rosh.cli import main; gc.freeze(); gc.enable(); main()"
STUB = (
    "import sys, rosh; stub = sys.modules['rosh.audit'] = rosh.audit = type(sys)('audit'); "
    "stub.warning = None; stub.record = lambda *_: stub; stub.record_end = lambda *_: None; "
)


def percent_added(line: str, runs: int) -> float:
    programs = {"without": START.format(STUB), "with": START.format("")}
    commands = {n: [sys.executable, "-I", "-c", code, "-c", line] for n, code in programs.items()}
    with tempfile.TemporaryDirectory() as home:
        Path(home, "work").mkdir()
        environment = {"PATH": os.defpath, "HOME": home, "LC_ALL": "C.UTF-8"}
        times = medians(commands, Path(home, "work"), environment, runs)
        if Path(home, ".local/state/rosh/audit.jsonl").read_text().count("\n") != runs + 1:
            sys.exit("the log does not hold one record for each logged run")
    print(f"{times['without']:.2f} ms without the log, {times['with']:.2f} ms with it: {line}")
    return 100 * (times["with"] / times["without"] - 1)


def main() -> int:
    runs = int(sys.argv[1]) if sys.argv[1:] else 300
    met = [meets("percent added", percent_added(line, runs), most=5) for line in ORDINARY]
    print(f"     percent added where a secret is masked: {percent_added(WITH_A_SECRET, runs):.2f}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
