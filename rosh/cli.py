"""The `rosh` command."""

import os
import sys

from rosh import __version__, arguments, process
from rosh.hints import NoReturn
from rosh.line import Runner, Shell
from rosh.run import pipes
from rosh.run.permit import Call

# How the clients' wrappers and snapshots begin or end. rosh.clients.wrappers takes the close look.
_STARTS = ("shopt -u promptvars ", "{ 'eval' ", "\n      \\builtin ", 'if [ -z "${BASH_ENV')
_ENDS = ("-cwd", "-cwd'")


def main() -> NoReturn:
    process.finish("rosh", _run)


def _run() -> int:
    given, flags, operands = arguments.parse(sys.argv[1:])
    if "--help" in given or "--version" in given:
        print(arguments.usage() if "--help" in given else f"rosh {__version__}\n", end="")
        return 0
    from_input = "-c" not in given and ("-s" in given or not operands)
    names = operands[1:] if "-c" in given else ["bash", *operands] if from_input else operands
    call = Call(flags, tuple(names))
    environment = process.environment()
    shell = Shell(environment, process.folder(), given.get("--policy"), call, "--ask" in given)
    if from_input and os.isatty(0) and os.isatty(1):
        from rosh import repl

        return repl.main(shell)

    runner: Runner = pipes.run
    if "--pty" in given or shell.policy.pty == "always":
        from rosh.run import terminal

        runner = terminal.run
    if "-c" in given and (operands[0].startswith(_STARTS) or operands[0].endswith(_ENDS)):
        from rosh.clients import wrappers

        return wrappers.carry(shell, operands[0], runner)
    if "-c" in given:
        return shell.carry(operands[0], runner).status

    from rosh import scripts

    if from_input:
        return scripts.run_input(shell, runner)
    return scripts.run_file(shell, operands[0], runner)
