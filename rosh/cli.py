"""The `rosh` command."""

import os
import sys
from typing import BinaryIO, NoReturn

from rosh import __version__, arguments, process
from rosh.line import Runner, Shell
from rosh.run import pipes
from rosh.run.permit import Call
from rosh.syntax import LIMIT_LENGTH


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
    if "-c" in given:
        return shell.carry(operands[0], runner).status
    if from_input:
        return shell.carry(_text(sys.stdin.buffer), runner).status
    return _script(shell, operands[0], runner)


def _script(shell: Shell, path: str, runner: Runner) -> int:
    # A refusal quotes the script, so the script must be a file that a line could read.
    reading = "< '" + path.replace("'", "'\\''") + "'"
    if path not in ("/dev/stdin", "/dev/fd/63") and shell.check(reading).basis != "proved":
        outcome = shell.carry(reading, runner)
        if not outcome.ran:
            return outcome.status
    try:
        with open(path, "rb") as file:
            text = _text(file)
    except OSError as error:
        raise process.UsageError(f"cannot read the script {path}: {error.strerror}") from None
    return shell.carry(text, runner).status


def _text(file: BinaryIO) -> str:
    """A script, which is judged whole. One byte past the limit is enough to have it refused."""
    data = file.read(LIMIT_LENGTH + 4)
    return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
