"""A person's `always` answers. They are kept in memory, and end with the console."""

import shlex
from collections.abc import Sequence

from rosh.base.text import escape
from rosh.review.patterns import Command
from rosh.review.request import Request

_LONGEST_OFFER = 150  # characters; a pattern is offered only if it can be shown whole


class Grants:
    def __init__(self) -> None:
        self._lines: set[object] = set()
        self._patterns: set[tuple[str | None, Command]] = set()  # each for one account

    def add(self, request: Request, by_pattern: bool) -> None:
        self._lines.add(_exactly(request))
        if by_pattern:
            self._patterns.update((request.account, pattern) for pattern in offered(request))

    def cover(self, request: Request) -> bool:
        if _exactly(request) in self._lines:
            return True
        return bool(request.commands) and all(
            self._matches(request.account, command) for command in request.commands
        )

    def _matches(self, account: str | None, command: Command) -> bool:
        return any(
            command.words[: len(pattern.prefix)] == pattern.prefix
            and set(command.causes) <= set(pattern.causes)
            for owner, pattern in self._patterns
            if owner == account
        )


def offered(request: Request) -> tuple[Command, ...]:
    return request.commands if len(describe(request.commands)) <= _LONGEST_OFFER else ()


def describe(patterns: Sequence[Command]) -> str:
    shown = dict.fromkeys(f"`{escape(shlex.join(pattern.prefix))} *`" for pattern in patterns)
    return f"{' and '.join(shown)} in any folder, with no new option"


def _exactly(request: Request) -> object:
    return request.account, request.text, request.folder, request.values
