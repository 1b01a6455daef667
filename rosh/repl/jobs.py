"""Lines on their terminals: running one, and stopping and continuing it."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from rosh.audit import Logged
from rosh.base.errors import UsageError
from rosh.base.text import escape
from rosh.core.messages import note_rows
from rosh.repl.memory import Memory, Stopped
from rosh.run.permit import Result, Streams
from rosh.session import log_end

if TYPE_CHECKING:
    from rosh.run.process.terminal import Job

STOPPED = 128 + signal.SIGTSTP


@contextmanager
def terminal_for(
    memory: Memory, title: str, feed: str | None, logged: Logged | None
) -> Iterator[Streams]:
    """The streams of a line in the foreground. With `feed`, that text is its standard input."""
    attend = partial(_attend, memory, max(memory.jobs, default=0) + 1, title, logged)
    with open(os.memfd_create("rosh"), "w+b", 0) as fed:
        os.pwrite(fed.fileno(), os.fsencode(feed or ""), 0)
        yield Streams(stdin=0 if feed is None else fed.fileno(), terminal=True, attend=attend)


def resume(memory: Memory, number: int) -> int:
    """Continue a stopped job, and return its status.

    The prompt has moved on since the job began, so the job's last folder and variables are dropped.
    """
    title, job, logged = memory.jobs.pop(number)
    print(escape(title), flush=True)
    result = _attend(memory, number, title, logged, job)
    log_end(logged, result)
    if memory.session.policy.notes:
        sys.stderr.write(note_rows(result.notes))
    return result.status


def end(memory: Memory, number: int) -> None:
    _, job, logged = memory.jobs.pop(number)
    job.end()
    log_end(logged, Result(128 + signal.SIGKILL))


def find(memory: Memory, name: str) -> int:
    """A job by bash's names for it: `%2`, `%less`, `%+` or `%-`."""
    numbers, wanted = list(memory.jobs), name.removeprefix("%")
    if wanted in ("", "%", "+", "-"):
        numbers = numbers[-2:-1] if wanted == "-" else numbers
    elif wanted.isdecimal():
        numbers = [number for number in numbers if str(number) == wanted]
    else:
        numbers = [number for number in numbers if memory.jobs[number].title.startswith(wanted)]
    if not numbers:
        raise UsageError(f"{name}: no such job" if wanted else "no job is stopped")
    return numbers[-1]


def row(memory: Memory, number: int) -> str:
    mark = dict(zip(reversed(memory.jobs), "+-", strict=False)).get(number, " ")
    return f"[{number}]{mark}  Stopped  {escape(memory.jobs[number].title)}"


def _attend(memory: Memory, number: int, title: str, logged: Logged | None, job: "Job") -> Result:
    """Stay with a job until it ends or stops. A stopped job is kept under `number`."""
    result = job.attend(memory.ahead)
    if job.screen.mid_row:
        # Start the prompt on a fresh row. A full row of blanks wraps only if the cursor is mid-row.
        blanks = " " * os.get_terminal_size().columns
        print(end="\n" if memory.dumb or not blanks else f"{blanks}\r\x1b[K", flush=True)
    if result is None:
        memory.jobs[number] = Stopped(title, job, logged)
        print(row(memory, number), flush=True)
    return result or Result(STOPPED)
