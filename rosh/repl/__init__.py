"""The prompt. Each line takes the same path as `-c`, and runs on a terminal of its own."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import FrameType

from rosh.base.errors import REFUSED, PolicyError, UsageError
from rosh.repl import commands, enter, jobs, plain
from rosh.repl.editor import Editor
from rosh.repl.memory import Memory
from rosh.repl.notices import say
from rosh.repl.startup import read_promptrc
from rosh.session import Session

_GREETING = "rosh can look at anything and change nothing. `help` lists what may run."


def main(session: Session) -> int:
    memory = Memory(session)
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, _end)
    # Between the editor and a command, the terminal turns these keys into signals for rosh.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP):
        signal.signal(number, _ignore)
    try:
        print(_GREETING, flush=True)
        read_promptrc(memory)
        read = partial(_read_plainly, memory) if memory.dumb else Editor(memory).read
        while True:
            _turn(memory, read)
    except SystemExit as leaving:
        return int(leaving.code or 0)
    finally:
        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        for job in list(memory.jobs):
            jobs.end(memory, job)


def _end(number: int, frame: FrameType | None) -> None:
    sys.exit(128 + number)


def _ignore(number: int, frame: FrameType | None) -> None:
    """Unlike SIG_IGN, a handler is not inherited by the programs that rosh starts."""


@contextmanager
def _interruptible() -> Iterator[None]:
    """Ctrl-C raises KeyboardInterrupt once, so holding it down cannot break the recovery."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        signal.signal(signal.SIGINT, _ignore)
        raise KeyboardInterrupt

    try:
        signal.signal(signal.SIGINT, interrupt)
        yield
    finally:
        signal.signal(signal.SIGINT, _ignore)


def _read_plainly(memory: Memory) -> str:
    with _interruptible():
        return plain.read(memory)


def _turn(memory: Memory, read: Callable[[], str]) -> None:
    memory.warned_before, memory.warned_now = memory.warned_now, False
    try:
        with suppress(PolicyError):  # it is reported when a line needs the policy
            memory.session.reload()
        if memory.leave_missing_folder():
            say("the folder is gone, so rosh has moved to the nearest one above it")
        text = read()
    except KeyboardInterrupt:
        memory.set_status(130)
        return
    except EOFError:
        try:
            commands.leave(memory, memory.state.status)
        except UsageError as error:
            say(str(error))
        return
    try:
        memory.history.add(text)
        with _interruptible():
            enter.enter(memory, text)
    except KeyboardInterrupt:
        print()
        memory.set_status(130)
    except Exception as error:  # one line's fault must not log the person out
        say(f"internal error: {error!r}")
        memory.set_status(REFUSED)
