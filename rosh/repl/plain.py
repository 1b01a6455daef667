"""The prompt for a terminal that cannot move its cursor. The kernel edits the line."""

import os
import sys

from rosh.repl.heading import heading
from rosh.repl.memory import Memory
from rosh.repl.preview import unfinished


def read(memory: Memory) -> str:
    """One line or block. Raises KeyboardInterrupt for Ctrl-C, and EOFError for Ctrl-D."""
    text = _row(memory, "".join(part for _, part in heading(memory.shell)) + " $ ")
    while unfinished(text, memory.aliases):
        try:
            text += "\n" + _row(memory, "> ")
        except EOFError:
            break
    return text


def _row(memory: Memory, prompt: str) -> str:
    row, ending, rest = memory.ahead.partition(b"\n")
    memory.ahead[:] = rest
    print(prompt, os.fsdecode(bytes(row + ending)), sep="", end="", flush=True)
    try:
        while not ending:
            if not (more := os.read(sys.stdin.fileno(), 1)):
                raise EOFError
            row, ending = (row, bytearray(more)) if more == b"\n" else (row + more, ending)
    except (KeyboardInterrupt, EOFError):
        print(flush=True)
        raise
    return os.fsdecode(bytes(row))
