"""roshctl log: reads the audit log."""

import argparse
import contextlib
import json
import os
import re
import sys
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, BinaryIO, NamedTuple

from rosh import audit
from rosh.advice import advise, wording
from rosh.advice.trial import Trials
from rosh.base import process
from rosh.base.errors import PolicyError, UsageError
from rosh.base.paths import inside
from rosh.base.patterns import matches
from rosh.base.text import escape
from rosh.core.context import load_context
from rosh.core.decide import decide
from rosh.policy import load

LogRecord = dict[str, Any]

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_TEXTS = ("time", "user", "folder", "line", "verdict")
_VERDICTS = ("allow", "ask", "deny")
_SUMMARY_ROWS = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--verdict", choices=_VERDICTS, action="append", help="only this verdict")
    outcome = parser.add_mutually_exclusive_group().add_argument
    outcome("--refused", action="store_true", help="only lines that were not run")
    outcome("--approved", action="store_true", help="only lines that a person approved")
    add("--user", metavar="NAME", help="only this user's lines")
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
    path = arguments.file or audit.log_file(environment, load(None, environment, "/").locked)
    if arguments.file and not os.path.exists(path):
        raise UsageError(f"{path}: no such file")
    if os.path.exists(path) and not os.path.isfile(path):
        raise UsageError(f"{path}: not a regular file")
    if arguments.folder:
        arguments.folder = os.path.normpath(os.path.join(process.folder(), arguments.folder))
    log = _Log(path)
    if not log.found and not arguments.follow:
        _note(f"nothing has been logged to {path} yet")
    records: Iterable[LogRecord] = (r for r in log.read() if _wanted(r, arguments))
    if arguments.summary:
        _summarise(records, arguments)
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


class _Log:
    """The rotated files and the current one, oldest first. Each `read` gives what is new."""

    def __init__(self, path: str) -> None:
        self._paths = [*(f"{path}.{n}" for n in range(audit.OLD_FILES, 0, -1)), path]
        self._file: BinaryIO | None = None  # the newest so far; a rotation only renames it
        self._row = 0
        self._half = b""  # a record that is still being written
        self.found = any(map(os.path.exists, self._paths))

    def read(self) -> Iterator[LogRecord]:
        newer = self._open_newer()
        yield from self._drain()
        for file in newer:
            self.finish()
            self._file, self._row = file, 0
            yield from self._drain()

    def finish(self) -> None:
        if self._file:
            if self._half:
                _note(f"{self._file.name}:{self._row + 1}: skipped an unfinished record")
            self._half = b""
            self._file.close()

    def _open_newer(self) -> list[BinaryIO]:
        """Newest first, so that a rotation meanwhile shows a file twice rather than hiding one."""
        files: dict[int, BinaryIO] = {}
        known = self._file and os.fstat(self._file.fileno()).st_ino
        for path in filter(_may_be_log, reversed(self._paths)):
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                file = open(path, "rb")  # noqa: SIM115 (`finish` closes it)
                inode = os.fstat(file.fileno()).st_ino
                if inode == known or files.setdefault(inode, file) is not file:
                    file.close()
                if inode == known:
                    break
        return list(reversed(files.values()))

    def _drain(self) -> Iterator[LogRecord]:
        while self._file and (data := self._file.readline()):
            data, self._half = self._half + data, b""
            if not data.endswith(b"\n"):
                self._half = data
                return
            self._row += 1
            if isinstance(record := _parse(data), dict):
                yield record
            elif data.strip():
                _note(f"{self._file.name}:{self._row}: skipped {record}")


def _may_be_log(path: str) -> bool:
    """Opening a FIFO would hang. A path that cannot be examined is opened, for its error."""
    return os.path.isfile(path) or not os.path.exists(path)


def _parse(data: bytes) -> LogRecord | str:
    """A record, or what is there instead."""
    try:
        record: LogRecord = json.loads(data.lstrip(b"\0"))  # what a power cut leaves
        if record.get("format", audit.FORMAT) != audit.FORMAT:
            return f"a record of format {record['format']}, which this rosh cannot read"
        datetime.fromisoformat(record["time"]).astimezone()
        texts = [record[key] for key in _TEXTS] + [record.get("approver") or ""]
        texts += [record.get("reason") or "", *(refused := record.get("refused", []))]
        "".join(texts).encode(errors="surrogateescape")  # raises for what no shell could hold
        known = record["verdict"] in _VERDICTS and isinstance(refused, list)
        if known and "\0" not in record["folder"]:
            return record
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        pass
    return "an unreadable record"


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
    if record.get("approver"):
        return f"{row}\n    by {escape(record['approver'])}"
    return f"{row}\n    {escape(record['reason'])}" if record.get("reason") else row


def _summarise(records: Iterable[LogRecord], arguments: argparse.Namespace) -> None:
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
            advice = _advice(line, latest[name]["folder"], arguments.policy)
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
    return int(text)


def _note(text: str) -> None:
    print(f"roshctl: {escape(text)}", file=sys.stderr, flush=True)
