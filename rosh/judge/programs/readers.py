"""The programs whose arguments take more than roles to judge. An entry's `reader` names one."""

from __future__ import annotations

from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Reader


def check(invocation: Invocation, levels: list[Parsed], reader: Reader) -> None:
    """Judge a command with its entry's reader.

    A reader need not refuse a computed word. Either the broker judges the real one later, or the
    line is confined.
    """
    match reader:
        case "psql":
            from rosh.judge.programs.databases.psql import check
        case "mysql":
            from rosh.judge.programs.databases.mysql import check
        case "redis":
            from rosh.judge.programs.databases.redis import check
        case "sqlite":
            from rosh.judge.programs.databases.sqlite import check
        case "curl":
            from rosh.judge.programs.curl import check
        case "dig":
            from rosh.judge.programs.dig import check
        case "s_client":
            from rosh.judge.programs.s_client import check
        case "graphql":
            from rosh.judge.programs.graphql import check
        case "ls-remote":
            from rosh.judge.programs.ls_remote import check
        case "npm":
            from rosh.judge.programs.npm import check
        case "ps":
            from rosh.judge.programs.ps import check
    check(invocation, levels)
