"""Reading a TOML file that has a schema, through a cache of what was already parsed and checked."""

from __future__ import annotations

import marshal
import os
import zlib

from rosh import __version__
from rosh.base import places, resources
from rosh.base.errors import PolicyError
from rosh.base.files import UnfitFile, read_regular
from rosh.policy.model import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

Key = tuple[str | int | bytes, ...]  # all that a cached table was made from

LARGEST = 1 << 20
_READ = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY  # opening a FIFO must not wait for a writer


class Cache:
    """Parsed and checked files, stored in marshal's format.

    rosh works without the cache, so every failure here counts as a miss.
    """

    def __init__(self, folder: str, owner: int, writes: bool = True) -> None:
        self.folder, self._owner, self._writes = folder, owner, writes

    def get(self, path: str, key: Key) -> Table | None:
        try:
            with open(os.open(self._file(path), _READ | os.O_NOFOLLOW), "rb", 0) as file:
                status = os.fstat(file.fileno())
                if status.st_uid != self._owner or status.st_mode & 0o022:
                    return None
                stored = file.read(status.st_size) or b""
            if stored[:4] != _checksum(stored[4:]):  # marshal does not survive damaged input
                return None
            stored_key, table = marshal.loads(stored[4:])
        except (OSError, EOFError, ValueError, TypeError):
            return None
        return table if stored_key == key else None

    def put(self, path: str, key: Key, table: Table) -> None:
        if not self._writes:
            return
        from contextlib import suppress

        body = marshal.dumps((key, table))
        draft = f"{self._file(path)}.{os.urandom(6).hex()}"
        try:
            self._make(self.folder, levels=3)  # ~/.cache/rosh/policy, but never the home itself
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644), "wb") as file:
                file.write(_checksum(body) + body)
                os.fchmod(file.fileno(), 0o644)  # the folder's mode says who may read
            os.replace(draft, self._file(path))
        except OSError:
            with suppress(OSError):
                os.unlink(draft)

    def _make(self, folder: str, levels: int) -> None:
        if levels and not os.path.isdir(folder):
            self._make(os.path.dirname(folder), levels - 1)
            os.makedirs(folder, 0o700, exist_ok=True)
        # Root with another account's HOME must leave nothing there that its owner cannot remove.
        if os.stat(folder).st_uid != 0 and self._owner == 0:
            raise PermissionError(folder)

    def _file(self, path: str) -> str:
        return f"{self.folder}/{_checksum(os.fsencode(path)).hex()}"


def user_cache(environment: Mapping[str, str]) -> Cache | None:
    if not any(environment.get(name, "").startswith("/") for name in ("XDG_CACHE_HOME", "HOME")):
        return None
    return Cache(f"{places.cache(environment)}/policy", os.geteuid())


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def read_toml(path: str, schema_name: str, cache: Cache | None = None) -> Table:
    """The file's content, checked against rosh/schemas/NAME.json. Raises PolicyError.

    A policy file may also be in another tool's format, which is then converted.
    """
    return parsed(path, read_bytes(path), schema_name, cache, may_import=schema_name == "policy")


def parsed(
    path: str, source: bytes, schema_name: str, cache: Cache | None, may_import: bool
) -> Table:
    """Like `read_toml`, for bytes already read. Only `may_import` admits other formats."""
    revision = os.stat(f"{resources.SCHEMAS}/{schema_name}.json").st_mtime_ns
    key = (__version__, schema_name, revision, may_import, path, source)
    table = cache.get(path, key) if cache else None
    if table is None:
        table = _checked(path, source, schema_name, may_import)
        if cache:
            cache.put(path, key, table)
    return table


def _checked(path: str, source: bytes, schema_name: str, may_import: bool) -> Table:
    from rosh.policy import importers
    from rosh.policy.validation import checked_toml

    conversion = importers.recognised(path, source) if may_import else None
    if conversion is None:
        return checked_toml(path, source, schema_name)
    gaps = [f"{path}: {gap}" for gap in conversion.gaps]
    return conversion.table | {"gaps": gaps, "opens_outside": conversion.opens_outside}


def read_bytes(path: str, largest: int = LARGEST, follow: bool = True) -> bytes:
    """Like `read_regular`, but raises PolicyError."""
    try:
        return read_regular(path, largest, follow)
    except UnfitFile as error:
        raise PolicyError(f"{path}: {error}") from None
    except OSError as error:
        from rosh.policy.validation import unreadable

        raise unreadable(path, error) from None


def present(path: str) -> bool:
    """Whether an optional file exists.

    If that cannot be told, the answer is yes. Reading the file then fails with an error, so that no
    policy is skipped silently.
    """
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        pass
    return True
