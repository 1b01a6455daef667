"""What the broker adds to a command, and to a line that has no use for it.

    python benchmarks/broker.py [--runs N]

Each line runs `nothing`, a link to /bin/true, in a whole `rosh -c` process. One policy gives that
program the network, and the other does not. The cost of a command is the difference between the two
for a line of ten commands. A line that has no opening must not even import the broker.
Exits 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from common import BIN, medians, meets

TARGET_MS = 25
MANY = 10
POLICIES = {"plain": "[]", "brokered": '["network"]'}


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        top, commands = Path(name), {}
        (top / "bin").mkdir()
        (top / "bin/nothing").symlink_to("/bin/true")
        (top / "project").mkdir()
        for policy, opens in POLICIES.items():
            file = top / f"{policy}.toml"
            file.write_text(f'extends = "ops"\n[commands.nothing]\nopens = {opens}\n')
            for count in (1, MANY):
                line = "; ".join(["nothing"] * count)
                commands[f"{policy} x{count}"] = [BIN / "rosh", "--policy", file, "-c", line]
        environment = {"PATH": f"{top}/bin:{os.environ['PATH']}", "HOME": str(top)}
        ms = medians(commands, top / "project", environment, runs)
        traced = [
            sys.executable,
            "-I",
            "-X",
            "importtime",
            "-c",
            "from rosh.cli import main; main()",
        ]
        imports = subprocess.run(
            [*traced, *commands["plain x1"][1:]],
            cwd=top / "project",
            env=environment,
            capture_output=True,
            text=True,
            check=True,
        ).stderr
    print("median ms:", ", ".join(f"{name} {value:.1f}" for name, value in ms.items()))
    each = (ms[f"brokered x{MANY}"] - ms[f"plain x{MANY}"]) / MANY
    met = [
        meets(
            "ms added to a line's only command", ms["brokered x1"] - ms["plain x1"], most=TARGET_MS
        ),
        meets(f"ms added to each of {MANY} commands", each, most=TARGET_MS),
        meets("its modules in a line with no opening", imports.count("broker"), most=0),
    ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
