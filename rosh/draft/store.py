"""Where a draft lies, and the lock that its users take in turn."""

from __future__ import annotations

import fcntl
import hashlib
import os
from contextlib import contextmanager

from rosh.base import places
from rosh.base.errors import UsageError
from rosh.base.files import make_private, names_in, status_of
from rosh.base.records import Record
from rosh.base.text import quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

FORMAT = 1
DEFAULT = "default"
_LONGEST_NAME = 64


class Draft(Record):
    """One draft's place. It exists once a line has run in it."""

    shelf: str  # the folder of all the workspace's drafts
    name: str
    workspace: str

    def path(self, name: str = "") -> str:
        return f"{self.shelf}/{self.name}/{name}".rstrip("/")

    def upper(self, covered: str) -> str:
        """The folder that takes the writes to a covered folder."""
        return self.path("changes" if covered == self.workspace else f"caches/{_digest(covered)}")

    def last_start(self) -> int:
        """When the latest line started, in nanoseconds on the clock that dates files, or 0."""
        found = status_of(self.path("started"))
        return found.st_mtime_ns if found else 0

    def exists(self) -> bool:
        """Raises UsageError if the draft exists in a format that this release cannot read."""
        if not os.path.isdir(self.path()):
            return False
        found = read_list(self.path("format"))
        if found != [str(FORMAT)]:
            raise UsageError(
                f"the draft in {self.path()} has format {' '.join(found) or 'none'}, and this rosh "
                f"reads format {FORMAT}; use a newer rosh, or run `roshctl draft discard`"
            )
        return True


def chosen(environment: Mapping[str, str], workspace: str) -> Draft:
    """The draft that ROSH_DRAFT names. Raises UsageError."""
    name = environment.get("ROSH_DRAFT") or DEFAULT
    plain = name.isascii() and name[0].isalnum() and all(c.isalnum() or c in "._-" for c in name)
    if not plain or len(name) > _LONGEST_NAME:
        raise UsageError(
            f"ROSH_DRAFT is {quoted(name)}, which cannot name a draft: use up to {_LONGEST_NAME} "
            "letters, digits, `.`, `_` and `-`, and start with a letter or a digit"
        )
    return Draft(f"{os.path.realpath(root(environment))}/{_digest(workspace)}", name, workspace)


def for_trial(environment: Mapping[str, str], workspace: str) -> Draft:
    """A new draft whose name ROSH_DRAFT cannot choose, and that `list` does not show."""
    default = chosen({**environment, "ROSH_DRAFT": DEFAULT}, workspace)
    return default._replace(name=f".trial-{os.urandom(6).hex()}")


def root(environment: Mapping[str, str]) -> str:
    return f"{places.state(environment)}/drafts"


def beside(draft: Draft) -> list[Draft]:
    """All the drafts of the same workspace."""
    names = sorted(name for name in names_in(draft.shelf) if not name.startswith("."))
    return [draft._replace(name=name) for name in names]


def _digest(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


@contextmanager
def turn(draft: Draft) -> Iterator[None]:
    """Hold the lock that is needed to mount, survey, apply or discard a workspace's drafts."""
    make_private(draft.shelf, levels=5)  # from ~/.local down
    lock = os.open(draft.shelf, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


def create(draft: Draft) -> None:
    """Make an empty draft, whole or not at all."""
    new = draft._replace(name=f".new-{os.urandom(6).hex()}")
    for name in ("", "changes", "caches", "bases", "tmp", "work"):
        os.mkdir(new.path(name), 0o700)
    os.chmod(new.path("tmp"), 0o1777)
    write_list(new.path("format"), [str(FORMAT)])
    write_list(new.path("workspace"), [draft.workspace])
    os.rename(new.path(), draft.path())


def read_list(path: str) -> list[str]:
    """Each item ends in NUL, the one byte that no path holds. A missing file is an empty list."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).split("\0")[:-1]
    except FileNotFoundError:
        return []


def write_list(path: str, items: Iterable[str]) -> None:
    """The file is replaced whole, even if the machine crashes. Call this during a `turn`."""
    with open(f"{path}.new", "wb") as file:
        file.write(os.fsencode("".join(f"{item}\0" for item in items)))
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{path}.new", path)


def interrupted_apply(draft: Draft) -> str:
    """The file that exists for as long as an `apply` has anything of its own in the workspace."""
    return f"{draft.shelf}/.staging"
