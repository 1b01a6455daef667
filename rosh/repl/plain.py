"""The prompt for a terminal that cannot move its cursor. The terminal driver edits the line."""

import os
import sys

from rosh.base.text import escape_rows
from rosh.repl.heading import heading
from rosh.repl.memory import Memory
from rosh.repl.preview import unfinished
from rosh.repl.recall import recalled

_CTRL_D = b"\x04"


def read(memory: Memory) -> str:
    """One line or block. Raises KeyboardInterrupt for Ctrl-C, and EOFError for Ctrl-D."""
    text = _row(memory, "".join(part for _, part in heading(memory.session)) + " $ ")
    while unfinished(text, memory.aliases):
        try:
            text += "\n" + _row(memory, "> ")
        except EOFError:
            break
    meant = recalled(text, memory.history.lines())
    if meant != text:
        print(escape_rows(meant), flush=True)
    return meant


def _row(memory: Memory, prompt: str) -> str:
    """Typed-ahead keys come first. The rest is read by the byte, to leave a command its input."""
    row = bytes(memory.ahead[: memory.ahead.find(b"\n") + 1 or None])
    del memory.ahead[: len(row)]
    try:
        if row.startswith(_CTRL_D):
            raise EOFError
        print(prompt, os.fsdecode(row), sep="", end="", flush=True)
        while not row.endswith(b"\n"):
            if not (more := os.read(sys.stdin.fileno(), 1)):
                raise EOFError
            row += more
    except (KeyboardInterrupt, EOFError):
        print(flush=True)
        raise
    return os.fsdecode(row[:-1])
