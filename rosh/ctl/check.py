"""roshctl check: the verdict on a line, without running it."""

import argparse
import json
import sys
import time
from collections.abc import Iterable

from rosh import process
from rosh.judge.disk import Disk
from rosh.judge.verdict import Reason, Verdict
from rosh.line import Shell
from rosh.messages import as_json, details, escape

# Rows that arrive together share one view of the disk. After a pause, it may have changed.
_STALE_SECONDS = 0.05


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", help="use this policy: a name or a file")
    parser.add_argument("--json", action="store_true", help="answer with a JSON object")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("line", nargs="?", metavar="LINE", help="the line to judge")
    source.add_argument(
        "--batch", action="store_true", help="judge the `command` of each JSON line on stdin"
    )


def run(arguments: argparse.Namespace) -> int:
    shell = Shell(process.environment(), process.folder(), arguments.policy)
    if arguments.batch:
        _batch(shell, sys.stdin.buffer)
        return 0
    verdict = shell.check(arguments.line)
    print(json.dumps(as_json(verdict)) if arguments.json else _report(arguments.line, verdict))
    return 0 if verdict.verdict == "allow" else 1


def _batch(shell: Shell, rows: Iterable[bytes]) -> None:
    """Answer each row at once and in order, so that a caller can keep the process open."""
    disk, since = Disk(), time.monotonic()
    for number, row in enumerate(rows, 1):
        if not row.strip():
            continue
        if time.monotonic() - since > _STALE_SECONDS:
            disk = Disk()
        try:
            command = json.loads(row)["command"]
        except (ValueError, LookupError, TypeError, RecursionError):
            command = None
        if isinstance(command, str):
            verdict = shell.check(command, disk)
        else:
            message = f"input line {number} is not a JSON object with a string `command`"
            verdict = Verdict("deny", None, (Reason("deny", message, 0, 0),))
        print(json.dumps(as_json(verdict)), flush=True)
        since = time.monotonic()


def _report(line: str, verdict: Verdict) -> str:
    rows = [f"{verdict.verdict} ({verdict.basis})" if verdict.basis else verdict.verdict]
    for reason in verdict.reasons:
        rows += [f"- {escape(reason.message)}", *details(line, reason)]
        rows += [f"  rule: {escape(reason.rule)}"] if reason.rule else []
    if verdict.verdict == "allow":
        rules = dict.fromkeys(step.rule for step in verdict.steps if step.rule)
        rows += [f"  rule: {escape(rule)}" for rule in rules]
    return "\n".join(rows)
