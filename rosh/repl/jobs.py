"""Lines on their terminals: running one, and stopping and continuing it."""

import os
import signal
import sys
from typing import TYPE_CHECKING

from rosh.judge.disk import Disk
from rosh.messages import escape
from rosh.process import UsageError
from rosh.repl.memory import Memory
from rosh.repl.notices import say
from rosh.repl.pager import paged
from rosh.run.permit import Call, Permit, Result

if TYPE_CHECKING:
    from rosh.run.terminal import Job

STOPPED = 128 + signal.SIGTSTP


def start(memory: Memory, title: str, feed: str | None, permit: Permit, call: Call) -> Result:
    """Run a permit in the foreground. With `feed`, that text is its standard input."""
    from rosh.run.terminal import Job

    steps = memory.shell.check(permit.text, Disk(walk=False)).steps
    programs = {step.entry.name for step in steps if step.entry}
    permit = permit._replace(environment=paged(permit.environment, programs, memory.dumb))
    with open(os.memfd_create("rosh"), "w+b", 0) as stdin:
        os.pwrite(stdin.fileno(), os.fsencode(feed or ""), 0)
        job = Job(permit, call, sys.stdin.fileno(), None if feed is None else stdin.fileno())
    return _attend(memory, max(memory.jobs, default=0) + 1, title, job)


def resume(memory: Memory, number: int) -> int:
    """The prompt has moved on since the job began, so its folder and variables are dropped."""
    title, job = memory.jobs.pop(number)
    print(escape(title), flush=True)
    return _attend(memory, number, title, job).status


def end(memory: Memory, number: int) -> None:
    memory.jobs.pop(number)[1].end()


def find(memory: Memory, name: str) -> int:
    """A job by bash's names for it: `%2`, `%less`, `%+` or `%-`."""
    numbers, wanted = list(memory.jobs), name.removeprefix("%")
    if wanted in ("", "%", "+", "-"):
        numbers = numbers[-2:-1] if wanted == "-" else numbers
    elif wanted.isdecimal():
        numbers = [number for number in numbers if str(number) == wanted]
    else:
        numbers = [number for number in numbers if memory.jobs[number][0].startswith(wanted)]
    if not numbers:
        raise UsageError(f"{name}: no such job" if wanted else "no job is stopped")
    return numbers[-1]


def row(memory: Memory, number: int) -> str:
    mark = dict(zip(reversed(memory.jobs), "+-", strict=False)).get(number, " ")
    return f"[{number}]{mark}  Stopped  {escape(memory.jobs[number][0])}"


def _attend(memory: Memory, number: int, title: str, job: "Job") -> Result:
    result = job.attend(memory.ahead)
    if job.screen.mid_row:
        # A row's worth of blanks wraps only if the cursor was not at the start of one.
        blanks = " " * os.get_terminal_size().columns
        print(end="\n" if memory.dumb or not blanks else f"{blanks}\r\x1b[K", flush=True)
    if result is None:
        memory.jobs[number] = title, job
        print(row(memory, number), flush=True)
    elif job.stragglers:
        say("what the line left running has been ended; there are no background jobs here")
    return result or Result(STOPPED)
