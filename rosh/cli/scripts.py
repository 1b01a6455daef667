"""Commands from a script file or from standard input. What runs is the text that was judged."""

import os
import select

from rosh.base.errors import UsageError
from rosh.base.text import shell_word
from rosh.run.permit import Streams
from rosh.session import Session
from rosh.syntax import LIMIT_LENGTH, ParseError, open_here_document, parse

# Reading stops after this many bytes. A text that is cut there must still be over the limit, and so
# be refused, once `_text` has dropped a byte-order mark and turned each CRLF into one byte.
_ENOUGH = 3 + 2 * (LIMIT_LENGTH + 1)
_PAUSE_SECONDS = 0.25


def run_file(session: Session, path: str, streams: Streams) -> int:
    # A refusal quotes the script, so the script must be a file that a line could read.
    reading = f"< {shell_word(path)}"
    if session.decide(reading).judgement.basis != "proved":
        outcome = session.carry(reading)  # which asks a person, or prints the refusal
        if not outcome.ran:
            return outcome.result.status
    try:
        with open(path, "rb") as file:
            data = file.read(_ENOUGH)
    except OSError as error:
        raise UsageError(f"cannot read the script {path}: {error.strerror}") from None
    return session.carry(_text(data), streams).result.status


def run_input(session: Session, streams: Streams) -> int:
    """Run the commands on standard input, which are judged together.

    An interactive caller such as `ssh -T` sends some commands and waits. So when the input pauses
    after complete commands, those are judged and run at once.
    """
    status, data = 0, bytearray()
    while len(data) < _ENOUGH and (more := os.read(0, _ENOUGH)):
        data += more
        if select.select([0], [], [], _PAUSE_SECONDS)[0] or not _is_complete(_text(data)):
            continue
        if not session.state:
            session.track()
        session.reload()
        outcome = session.carry(_text(data), streams)
        status, data = outcome.result.status, bytearray()
        if outcome.result.exited or (status and "-e" in session.context.call.flags):
            return status
    return session.carry(_text(data), streams).result.status if data else status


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
