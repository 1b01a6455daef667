"""roshctl check: the verdict on a line, without running it."""

import argparse
import json
import sys
import time
from collections.abc import Iterable

from rosh.advice import advise, wording
from rosh.advice.trial import Trials
from rosh.base import process
from rosh.base.text import escape
from rosh.core import gaps
from rosh.core.context import load_context
from rosh.core.decide import Decision, decide
from rosh.core.messages import as_json, details
from rosh.ctl.output import tell
from rosh.judge.context import Context
from rosh.judge.files.disk import Disk
from rosh.judge.judgement import Judgement, only_for
from rosh.judge.reasons import Reason

# Rows that arrive together share one view of the disk. After a pause, it may have changed.
_STALE_SECONDS = 0.05


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", help="use this policy: a name or a file")
    parser.add_argument("--json", action="store_true", help="answer with a JSON object")
    parser.add_argument("--advise", action="store_true", help="also say what would permit the line")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("line", nargs="?", metavar="LINE", help="the line to judge")
    source.add_argument(
        "--batch", action="store_true", help="judge the `command` of each JSON line on stdin"
    )


def run(arguments: argparse.Namespace) -> int:
    context = load_context(process.environment(), process.folder(), arguments.policy)
    trials = Trials(context) if arguments.advise else None
    if arguments.batch:
        _batch(context, trials, sys.stdin.buffer)
        return 0
    decision = decide(arguments.line, context)
    judgement = decision.judgement
    for gap in gaps.bearing_on(decision):
        tell(f"warning: {gap}")
    advice = _advice(decision, trials)
    if arguments.json:
        print(json.dumps(as_json(judgement) | advice))
    else:
        print(_report(arguments.line, judgement))
        if command := advice.get("advice"):
            print(f"to permit it: {escape(command)}")
    return 0 if judgement.verdict == "allow" else 1


def _advice(decision: Decision, trials: Trials | None) -> dict[str, str | None]:
    if not trials:
        return {}
    change = advise(decision, trials)
    return {"advice": wording.command(change, trials) if change else None}


def _batch(context: Context, trials: Trials | None, rows: Iterable[bytes]) -> None:
    """Answer each row at once and in order, so that a caller can keep the process open.

    No host is looked up: that could take seconds, and would tell its name to a server.
    """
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
            decision = decide(command, context, disk, offline=True)
            answer = as_json(decision.judgement) | _advice(decision, trials)
        else:
            message = f"input line {number} is not a JSON object with a string `command`"
            answer = as_json(only_for(Reason("deny", "syntax", message, 0, 0)))
        print(json.dumps(answer), flush=True)
        since = time.monotonic()


def _report(line: str, judgement: Judgement) -> str:
    rows = [f"{judgement.verdict} ({judgement.basis})" if judgement.basis else judgement.verdict]
    for reason in judgement.reasons:
        rows += [f"- {escape(reason.message)}", *details(line, reason)]
        rows += [f"  rule: {escape(reason.rule.text)}"] if reason.rule else []
    if judgement.verdict == "allow":
        rules = dict.fromkeys(step.rule.text for step in judgement.steps if step.rule)
        rows += [f"  rule: {escape(rule)}" for rule in rules]
    rows += [f"  note: {escape(note.message)}" for note in judgement.notes]
    return "\n".join(rows)
