"""All that a process needs to confine itself. It is plain data, so it can cross an exec."""

from __future__ import annotations

import marshal
import os

from rosh.base.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from rosh.base.terms import Opening

JOURNAL = ".rosh-journal"  # in the scratch folder


class Supervision(Record):
    """What a supervisor keeps from a line as it opens files, beside the paths that are hidden."""

    policy: str  # its name, for notes
    # Lists of path patterns, each with whether it hides. In each list the first match decides, and
    # a path is hidden if any list says so. A pattern with no slash is about the last component.
    patterns: tuple[tuple[tuple[str, bool], ...], ...] = ()
    spared: frozenset[str] = frozenset()  # real paths of the credentials that the line may read
    git: frozenset[str] = frozenset()  # real paths of the programs that may open `tracked`
    tracked: frozenset[str] = frozenset()  # real paths of the secrets that a repository tracks
    sends: bool = False  # the line is a download, so the journal names the files that it opens


class Confinement(Record):
    level: int  # what the sandbox can enforce: on Linux, Landlock's ABI
    hidden: frozenset[str]  # real paths of files and folders that stay unreadable
    openings: frozenset[Opening]
    own: tuple[str, ...]  # writable folders that hold only what the line puts there
    layers: tuple[str, ...] = ()  # writable folders that an overlay covers
    supervision: Supervision | None = None
    journal: str | None = None  # a file in which the supervisor says what was refused
    shared: bool = False  # it may reach the other processes and sockets of its namespaces
    in_callers_group: bool = False  # of a shared line: its process group reaches outside them

    @property
    def writable(self) -> tuple[str, ...]:
        return self.own + self.layers

    @property
    def masked(self) -> frozenset[str]:
        """The paths that Landlock must hide. A supervisor hides them itself, at each open."""
        return frozenset() if self.supervision else self.hidden

    def packed(self) -> bytes:
        """Paths travel as bytes, since the Python that unpacks them may have another locale."""
        return marshal.dumps(recoded(self, os.fsencode))

    @staticmethod
    def unpack(packed: bytes) -> Confinement:
        found = Confinement(*recoded(marshal.loads(packed), os.fsdecode))
        return found._replace(supervision=found.supervision and Supervision(*found.supervision))


def recoded(value: Any, convert: Callable[[Any], str | bytes]) -> Any:
    """A copy in which `convert` has encoded or decoded every text, at any depth."""
    if isinstance(value, dict):
        return {convert(key): recoded(item, convert) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple([recoded(each, convert) for each in value])
    if isinstance(value, frozenset):
        return frozenset(map(convert, value))
    return convert(value) if isinstance(value, (str, bytes)) else value
