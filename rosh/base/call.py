"""What bash starts with, apart from the line and its environment."""

from __future__ import annotations

from rosh.base.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


class State(Record):
    """What a line leaves for the next one.

    The line itself reports it, so it is not trusted: `core.environment.vetted` filters it.
    """

    folder: str
    stack: tuple[str, ...]  # the folders that pushd has saved, without the current one
    variables: Mapping[str, str]  # including OLDPWD
    exported: frozenset[str]
    arrays: Mapping[str, tuple[str, ...]]
    status: int


class Call(Record):
    """How bash is called."""

    flags: tuple[str, ...] = ()  # such as "-e", or "-o" and "pipefail"
    arguments: tuple[str, ...] = ()  # $0, $1 and so on
    state: State | None = None  # from the last line; if given, the runner reports the new one
