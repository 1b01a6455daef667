"""Commands from a script file or from standard input. What runs is the text that was judged."""

import os
import select

from rosh.line import Runner, Shell
from rosh.process import UsageError
from rosh.syntax import LIMIT_LENGTH, ParseError, open_here_document, parse

_ENOUGH = LIMIT_LENGTH + 4  # one byte past the limit, after a byte-order mark
_PAUSE_SECONDS = 0.25


def run_file(shell: Shell, path: str, runner: Runner) -> int:
    # A refusal quotes the script, so the script must be a file that a line could read.
    reading = "< '" + path.replace("'", "'\\''") + "'"
    if shell.check(reading).basis != "proved" and not (outcome := shell.carry(reading)).ran:
        return outcome.status
    try:
        with open(path, "rb") as file:
            data = file.read(_ENOUGH)
    except OSError as error:
        raise UsageError(f"cannot read the script {path}: {error.strerror}") from None
    return shell.carry(_text(data), runner).status


def run_input(shell: Shell, runner: Runner) -> int:
    """Judge the input whole. If it pauses after complete commands, as `ssh -T` does, run those."""
    status, data = 0, bytearray()
    while len(data) < _ENOUGH and (more := os.read(0, _ENOUGH)):
        data += more
        if select.select([0], [], [], _PAUSE_SECONDS)[0] or not _is_complete(_text(data)):
            continue
        if not shell.call.state:
            shell.track()
        shell.reload()
        outcome = shell.carry(_text(data), runner)
        status, data = outcome.status, bytearray()
        if outcome.exited or (status and "-e" in shell.call.flags):
            return status
    return shell.carry(_text(data), runner).status if data else status


def _text(data: bytes | bytearray) -> str:
    return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def _is_complete(text: str) -> bool:
    if not text.endswith("\n") or text.endswith("\\\n") or open_here_document(text):
        return False
    try:
        parse(text)
    except ParseError as error:
        return error.kind != "incomplete"
    return True
