"""The guard of sqlite3. It opens a WAL database that is not in use, without making any file.

Even a reader of such a database needs its -wal and -shm files, and creates those that are missing.
SQLite can do without them only by taking no locks, so the guard looks whether a writer came by.
"""

from __future__ import annotations

import os
import sys
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from rosh.guard.program import Program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

# The options that take values, and how many each takes.
_VALUES = {
    **dict.fromkeys(("cmd", "init", "maxsize", "mmap", "newline", "nonce", "nullvalue"), 1),
    "separator": 1,
    "vfs": 1,
    "lookaside": 2,
    "pagecache": 2,
}
# In exclusive mode SQLite keeps its index of the log in memory. The pragma prints its answer.
_PRIVATE_INDEX = (
    *("-cmd", ".output /dev/null"),
    *("-cmd", "pragma locking_mode=exclusive"),
    *("-cmd", ".output stdout"),
)


def run(sqlite: Program, arguments: list[str]) -> NoReturn:
    place = _database_place(arguments)
    if place is None:
        sqlite.become(arguments)
    name, settings = _split(arguments[place])
    path = os.path.realpath(name)
    before = _state(path)
    has_log = os.path.exists(f"{path}-wal")
    if not _is_wal(path) or (has_log and os.path.exists(f"{path}-shm")) or _is_writable(path):
        sqlite.become(arguments)

    settings |= {"mode": "ro", "vfs": "unix-none"} if has_log else {"mode": "ro", "immutable": "1"}
    arguments[place] = f"file:{quote(os.fsencode(path))}?{urlencode(settings)}"
    if not has_log and any("journal_mode" in word.lower() for word in arguments):
        sqlite.note("journal-mode", [name])
    status = sqlite.call([*_PRIVATE_INDEX, *arguments] if has_log else arguments, 0, 1, 2)
    if _state(path) != before:
        sqlite.note("changed-database", [name])
    sys.exit(status)


def _database_place(arguments: list[str]) -> int | None:
    place = 0
    while place < len(arguments) and arguments[place].startswith("-"):
        place += 1 + _VALUES.get(arguments[place].lstrip("-"), 0)
    return place if place < len(arguments) else None


def _split(database: str) -> tuple[str, dict[str, str]]:
    """Its path, and the settings that it has if it is a URI."""
    if not database.startswith("file:"):
        return database, {}
    parts = urlsplit(database)
    return unquote(parts.path), dict(parse_qsl(parts.query))


def _is_wal(path: str) -> bool:
    """What cannot be read is left for sqlite3 to report."""
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            header = file.read(20)
    except OSError:
        return False
    return header.startswith(b"SQLite format 3\0") and header[19:] == b"\2"


def _is_writable(path: str) -> bool:
    """As in the scratch folder or an overlay. access(2) does not know of the sandbox."""
    try:
        os.close(os.open(path, os.O_RDWR))
    except OSError:
        return False
    return True


def _state(path: str) -> list[tuple[int, int, int] | None]:
    return [_stamp(path), _stamp(f"{path}-wal")]


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_ctime_ns
