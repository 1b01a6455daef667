"""What bash starts with, beside a line and its environment."""

from __future__ import annotations

from rosh.base.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


class State(Record):
    """What a line leaves for the next one. It comes from the line, so it is not trusted."""

    folder: str
    stack: tuple[str, ...]  # pushd's, below the folder itself
    variables: Mapping[str, str]  # OLDPWD too
    exported: frozenset[str]
    arrays: Mapping[str, tuple[str, ...]]
    status: int


class Call(Record):
    """How bash is called."""

    flags: tuple[str, ...] = ()  # such as "-e", or "-o" and "pipefail"
    arguments: tuple[str, ...] = ()  # $0, $1 and so on
    state: State | None = None  # to start from; the final one is then reported
