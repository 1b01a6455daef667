"""Reads the audit log, whose files may be damaged, or be another account's."""

import contextlib
import json
import math
import os
import pwd
import stat
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, BinaryIO

from rosh import audit

LogRecord = dict[str, Any]
Owner = pwd.struct_passwd | None

VERDICTS = ("allow", "ask", "deny")
_TEXTS = ("time", "user", "folder", "line", "verdict")
_LONGEST = 256 * 1024 * 1024  # bytes of one record; a sparse file could fill any memory
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


class Trail:
    """The decisions, each with its line's end if that is logged. Each `read` gives what is new.

    With an `owner`, root reads that account's log, and nothing else that its paths may lead to.
    """

    def __init__(self, path: str, note: Callable[[str], None], owner: Owner = None) -> None:
        self._decisions = _Files(path, _is_decision, note, owner)
        self._ends = _Files(audit.ends_file(path), _is_end, note, owner)
        self.found = self._decisions.found

    def read(self) -> Iterator[LogRecord]:
        # A line that was stopped and continued has several ends, of which the last counts.
        ends = {
            end["id"]: {key: end[key] for key in ("status", "seconds", "files") if key in end}
            for end in self._ends.read()
        }
        for record in self._decisions.read():
            yield record | ends.get(record.get("id"), {})

    def finish(self) -> None:
        self._decisions.finish()
        self._ends.finish()


class _Files:
    """The rotated files and the current one, oldest first."""

    def __init__(
        self,
        path: str,
        valid: Callable[[LogRecord], bool],
        note: Callable[[str], None],
        owner: Owner,
    ) -> None:
        self._paths = [*(f"{path}.{n}" for n in range(audit.OLD_FILES, 0, -1)), path]
        self._valid, self._note, self._owner = valid, note, owner
        self._file: BinaryIO | None = None  # the newest so far, which stays open across a rotation
        self._row = 0
        self._half = b""  # a record that is still being written
        self._skipped: set[str] = set()
        self.found = any(map(os.path.lexists, self._paths))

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
                self._note(f"{self._file.name}:{self._row + 1}: skipped an unfinished record")
            self._half = b""
            self._file.close()

    def _open_newer(self) -> list[BinaryIO]:
        """Newest first, so that a rotation meanwhile shows a file twice rather than hiding one."""
        files: dict[int, BinaryIO] = {}
        known = self._file and os.fstat(self._file.fileno()).st_ino
        for file in filter(None, map(self._open, reversed(self._paths))):
            inode = os.fstat(file.fileno()).st_ino
            if inode == known or files.setdefault(inode, file) is not file:
                file.close()
            if inode == known:
                break
        return list(reversed(files.values()))

    def _open(self, path: str) -> BinaryIO | None:
        """A file is looked at before it is opened: a FIFO would hang, and a device might act."""
        try:
            found = os.open(path, os.O_PATH | (os.O_NOFOLLOW if self._owner else 0))
        except (FileNotFoundError, NotADirectoryError):
            return None
        try:
            if not (fault := self._fault(os.fstat(found))):
                return open(
                    path, "rb", opener=lambda _, how: os.open(f"/proc/self/fd/{found}", how)
                )
        finally:
            os.close(found)
        if path not in self._skipped:
            self._skipped.add(path)
            self._note(f"{path}: skipped, since it is {fault}")
        return None

    def _fault(self, status: os.stat_result) -> str | None:
        if not stat.S_ISREG(status.st_mode):
            return "not a regular file"
        if self._owner and status.st_uid != self._owner.pw_uid:
            return f"not {self._owner.pw_name}'s file"
        return None

    def _drain(self) -> Iterator[LogRecord]:
        while self._file and (data := self._file.readline(_LONGEST)):
            data, self._half = self._half + data, b""
            if len(data) >= _LONGEST:
                self._note(
                    f"{self._file.name}:{self._row + 1}: skipped the rest, at an endless record"
                )
                self._file.seek(0, os.SEEK_END)
                return
            if not data.endswith(b"\n"):
                self._half = data
                return
            self._row += 1
            if isinstance(record := self._parse(data), dict):
                yield record
            elif data.strip():
                self._note(f"{self._file.name}:{self._row}: skipped {record}")

    def _parse(self, data: bytes) -> LogRecord | str:
        """A record, or what is there instead."""
        with contextlib.suppress(*_MALFORMED):
            record: LogRecord = json.loads(data.lstrip(b"\0"))  # a power cut can leave NULs
            if record.get("format", audit.FORMAT) != audit.FORMAT:
                return f"a record of format {record['format']}, which this rosh cannot read"
            if self._valid(record):
                return record
        return "an unreadable record"


def _is_decision(record: LogRecord) -> bool:
    """Whether a record is a sound decision. A damaged one may also raise one of _MALFORMED."""
    datetime.fromisoformat(record["time"]).astimezone()
    optional = [record.get(key) or "" for key in ("approver", "reason", "client")]
    refused = record.get("refused", [])
    _check_texts([*(record[key] for key in _TEXTS), record.get("id", ""), *optional, *refused])
    record["folder"].encode(errors="surrogateescape")  # raises for a text that cannot be a path
    if record.keys() & {"status", "files"} and not _is_end(record):  # from `roshctl log --json`
        return False
    return (
        record["verdict"] in VERDICTS and isinstance(refused, list) and "\0" not in record["folder"]
    )


def _is_end(record: LogRecord) -> bool:
    files = record.get("files", [])
    _check_texts([record["id"], *files])
    return (
        isinstance(record["status"], int)
        and math.isfinite(record["seconds"])
        and isinstance(files, list)
    )


def _check_texts(texts: list[object]) -> None:
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("a field that should be text is not")
