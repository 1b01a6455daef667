"""The `rosh` command."""

from __future__ import annotations

import os
import sys

from rosh import __version__
from rosh.base import process
from rosh.base.call import Call
from rosh.cli import arguments
from rosh.run.permit import Streams
from rosh.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

# How a coding agent's envelope begins or ends. This quick test spares other lines the import of
# rosh.clients.envelopes, which does the exact match.
_STARTS = ("shopt -u promptvars ", "{ 'eval' ", "\n      \\builtin ", 'if [ -z "${BASH_ENV')
_ENDS = ("-cwd", "-cwd'")


def main() -> NoReturn:
    process.finish("rosh", _run)


def _run() -> int:
    given, flags, operands = arguments.parse(sys.argv[1:])
    if "--help" in given or "--version" in given:
        print(arguments.usage() if "--help" in given else f"rosh {__version__}\n", end="")
        return 0
    process.require_linux()
    from_input = "-c" not in given and ("-s" in given or not operands)
    names = operands  # $0, $1 and so on
    if "-c" in given:
        names = operands[1:]
    elif from_input:
        names = ["bash", *operands]
    call = Call(flags, tuple(names))
    environment = process.environment()
    session = Session(environment, process.folder(), given.get("--policy"), call, "--ask" in given)
    if "--tighten" in given:
        session.tighten(given["--tighten"])
    if from_input and os.isatty(0) and os.isatty(1):
        from rosh import repl

        return repl.main(session)

    if "-c" in given and ("pgrep" in operands[0] or "pidwait" in operands[0]):
        process.hide_arguments()
    streams = Streams(terminal="--pty" in given or session.policy.pty == "always")
    if "-c" in given:
        return _run_line(session, operands[0], streams)
    from rosh.cli import scripts

    if from_input:
        return scripts.run_input(session, streams)
    return scripts.run_file(session, operands[0], streams)


def _run_line(session: Session, line: str, streams: Streams) -> int:
    if line.startswith(_STARTS) or line.endswith(_ENDS):
        from rosh.clients import envelopes

        return envelopes.carry(session, line, streams)
    if session.policy.locked:
        from rosh.cli import guarded

        if line.startswith(guarded.GUARD):
            return guarded.carry(session, line)
    return session.carry(line, streams).result.status
