"""roshctl log: reads the audit log."""

import argparse
import json
import os
import pwd
import re
import sys
import time
from collections import Counter, deque
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from rosh import audit
from rosh.advice import advise, wording
from rosh.advice.trial import Trials
from rosh.audit.reading import VERDICTS, LogRecord, Trail
from rosh.base import process
from rosh.base.errors import PolicyError, UsageError
from rosh.base.paths import inside
from rosh.base.patterns import matches
from rosh.base.text import escape
from rosh.core.context import load_context
from rosh.core.decide import decide
from rosh.ctl.output import tell
from rosh.policy import load

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_SUMMARY_ROWS = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--verdict", choices=VERDICTS, action="append", help="only this verdict")
    outcome = parser.add_mutually_exclusive_group().add_argument
    outcome("--refused", action="store_true", help="only lines that were not run")
    outcome("--approved", action="store_true", help="only lines that a person approved")
    add("--user", metavar="NAME", help="only this user's lines; root reads that account's log")
    add("--folder", metavar="DIR", help="only lines from this folder, or one inside it")
    add("--grep", metavar="PATTERN", help="only lines that hold this text; * and ? are wildcards")
    add("--since", metavar="TIME", type=_time, help="from 2025-01-31, 2025-01-31T09:00, or 2h ago")
    add("--until", metavar="TIME", type=_time, help="before this time; units are s, m, h, d and w")
    add("-n", "--lines", metavar="N", type=_count, help="the last N records, or N summary rows")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("-f", "--follow", action="store_true", help="go on to print new records as they come")
    mode("--summary", action="store_true", help="the most refused commands, and how to allow each")
    add("--policy", metavar="NAME|FILE", help="the policy that the summary's rules would extend")
    add("--json", action="store_true", help="print JSON lines")
    add("--file", metavar="FILE", help="read this log, and its rotated files, instead of your own")


def run(arguments: argparse.Namespace) -> int:
    environment = process.environment()
    owner = None if arguments.file else _other_account(arguments.user)
    if owner:
        path = audit.log_file({"HOME": owner.pw_dir}, locked=False)
    else:
        path = arguments.file or audit.log_file(environment, load(None, environment, "/").locked)
    if arguments.file and not os.path.exists(path):
        raise UsageError(f"{path}: no such file")
    if not owner and os.path.exists(path) and not os.path.isfile(path):
        raise UsageError(f"{path}: not a regular file")
    if arguments.folder:
        arguments.folder = os.path.normpath(os.path.join(process.folder(), arguments.folder))
    log = Trail(path, tell, owner)
    if not log.found and not arguments.follow:
        tell(f"nothing has been logged to {path} yet")
    records: Iterable[LogRecord] = (r for r in log.read() if _wanted(r, arguments))
    if arguments.summary:
        _summarise(records, arguments, own=owner is None)
        return 0
    if arguments.lines is not None:
        records = deque(records, arguments.lines)
    while True:
        for record in records:
            print(json.dumps(record) if arguments.json else _row(record))
        if not arguments.follow:
            log.finish()
            return 0
        sys.stdout.flush()
        time.sleep(0.2)
        records = (record for record in log.read() if _wanted(record, arguments))


def _other_account(name: str | None) -> pwd.struct_passwd | None:
    """The account whose own log root asks for. For anybody else, `--user` only filters."""
    if name is None or os.geteuid() != 0:
        return None
    try:
        account = pwd.getpwnam(name)
    except KeyError:
        tell(f"there is no account `{name}`, so this searches your own log")
        return None
    return account if account.pw_uid != 0 else None


def _wanted(record: LogRecord, wanted: argparse.Namespace) -> bool:
    moment = datetime.fromisoformat(record["time"]).astimezone()
    return (
        (not wanted.verdict or record["verdict"] in wanted.verdict)
        and (not wanted.refused or _outcome(record) == "refused")
        and (not wanted.approved or _outcome(record) == "approved")
        and wanted.user in (None, record["user"])
        and (not wanted.folder or inside(record["folder"], wanted.folder))
        and (not wanted.grep or matches(f"*{wanted.grep}*", record["line"]))
        and (not wanted.since or moment >= wanted.since)
        and (not wanted.until or moment < wanted.until)
    )


def _outcome(record: LogRecord) -> str:
    if record.get("approver"):
        return "approved"
    return "allowed" if record["verdict"] == "allow" else "refused"


def _row(record: LogRecord) -> str:
    moment = datetime.fromisoformat(record["time"]).astimezone()
    cells = (f"{moment:%Y-%m-%d %H:%M:%S}", record["user"], f"{_outcome(record):8}")
    row = escape("  ".join((*cells, record["folder"], record["line"])))
    remark = f"by {record['approver']}" if record.get("approver") else record.get("reason")
    facts = [f"from {record['client']}"] if record.get("client") else []
    if "status" in record:
        facts.append(f"status {record['status']} after {record['seconds']:g} s")
    below = [remark, ", ".join(facts), *(f"sent {file}" for file in record.get("files", ()))]
    return row + "".join(f"\n    {escape(text)}" for text in below if text)


def _summarise(records: Iterable[LogRecord], arguments: argparse.Namespace, own: bool) -> None:
    load(arguments.policy, process.environment(), "/")  # a mistake here would spoil every row
    counts: Counter[str] = Counter()
    latest: dict[str, LogRecord] = {}
    for record in records:
        if _outcome(record) == "refused":
            counts.update(record.get("refused", ()))
            latest |= dict.fromkeys(record.get("refused", ()), record)
    rows = _SUMMARY_ROWS if arguments.lines is None else arguments.lines
    for name, count in counts.most_common(rows):
        line = latest[name]["line"]
        try:
            if own or arguments.policy:
                advice = _advice(line, latest[name]["folder"], arguments.policy)
            else:  # advice would be about root's policy, which does not bind that account
                advice = _Advice(latest[name].get("reason") or "no reason was logged")
        except PolicyError as error:  # one project's file must not hide the other rows
            advice = _Advice("its folder's policy cannot be read: " + str(error).partition("\n")[0])
        if arguments.json:
            print(json.dumps({"command": name, "count": count, "line": line, **advice._asdict()}))
            continue
        print(f"{count:5}  {escape(name)}")
        last = f"last: {line[:200]}" + ("..." if line[200:] else "")
        for row in (last, advice.note, *([f"  {advice.run}"] if advice.run else [])):
            print(f"       {escape(row)}")


class _Advice(NamedTuple):
    note: str
    allow: str | None = None  # as text for policy.toml
    run: str | None = None  # as a command


def _advice(line: str, folder: str, choice: str | None) -> _Advice:
    context = load_context(process.environment(), folder, choice)
    decision = decide(line, context, offline=True)
    if not decision.judgement.refusals:
        return _Advice("the policy in force here does not refuse it")
    trials = Trials(context)
    if not (change := advise(decision, trials)):
        return _Advice(f"no rule allows this form: {decision.judgement.refusals[0].message}")
    note = "to allow it, outside the sandbox:" if change.unconfined else "to allow it:"
    return _Advice(note, wording.as_toml(change, trials), wording.command(change, trials))


def _time(text: str) -> datetime:
    try:
        if found := re.fullmatch(r"(\d+) ?([smhdw])(?: ago)?", text):
            return datetime.now(UTC) - timedelta(**{_UNITS[found[2]]: int(found[1])})
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        message = f"{text!r} is not a time such as 2025-01-31, 2025-01-31T09:00, 30m, 2h or 7d"
        raise argparse.ArgumentTypeError(message) from None


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")
    return min(int(text), sys.maxsize)  # a deque takes no more
