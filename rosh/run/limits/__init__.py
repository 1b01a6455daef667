"""Holding a line to its limits, from the process that all of the line descends from.

The kernel's resource limits would not do: they hold for one process or for a whole account, and
Node, Go and the JVM reserve far more address space than they use. So the line is measured.
"""

from __future__ import annotations

import time

from rosh.base.notes import Note
from rosh.base.records import Record
from rosh.run.permit import Limits, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Iterable

    from rosh.run.limits.meter import Meter
else:
    import _signal as signal

OUT_OF_TIME, KILLED = 124, 128 + signal.SIGKILL

# Seconds between two looks. Most lines end before the first, and never load the meter.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 0.4
_PAUSE_PER_LOOK = 20  # times the look's own duration, which keeps watching cheap


class Breach(Record):
    """A limit that was passed, and for which the line was ended."""

    status: int
    message: str

    def mark(self, result: Result) -> Result:
        notes = (Note("limit", self.message), *result.notes)
        return result._replace(status=self.status, notes=notes)


class Watch:
    """One line's limits. Its time limit counts from when this is made."""

    def __init__(
        self, limits: Limits | None, folders: list[str], overlay: bool, since: int = 0
    ) -> None:
        """The line may write in `folders`, and with `overlay` also in mounts of its own.

        In a draft, the files with a ctime before `since` are the work of earlier lines.
        """
        self._since = since
        self.limited = limits is not None
        self.breach: Breach | None = None
        self._limits, self._folders, self._overlay = limits, folders, overlay
        self._meter: Meter | None = None
        self._seconds = limits.of("seconds", float("inf")) if limits else float("inf")
        self._deadline = time.monotonic() + self._seconds
        self._next_look = min(time.monotonic() + _SHORTEST_PAUSE, self._deadline)

    def wait(self, signals: Iterable[int]) -> int | None:
        """Wait for one of these blocked signals. None means that the line has just been ended."""
        while self._limits and not self.breach:
            pause = self._next_look - time.monotonic()
            if pause <= 0:
                if self.look():
                    return None
            elif received := signal.sigtimedwait(signals, pause):
                return received.si_signo
        return signal.sigwait(signals)

    def look(self) -> Breach | None:
        """Measure the line now. If it is past a limit, kill all of it and set `breach`."""
        if not self._limits or self.breach:
            return self.breach
        if not self._meter:
            from rosh.run.limits.meter import Meter

            self._meter = Meter(self._limits, self._folders, self._overlay, self._since)
        began = time.monotonic()
        if began >= self._deadline:
            message = f"the line was ended at its time limit (seconds = {self._seconds:g})"
            self.breach = Breach(OUT_OF_TIME, message)
        elif excess := self._meter.excess():
            self.breach = Breach(KILLED, excess)
        if self.breach:
            self._meter.kill()
        now = time.monotonic()
        pause = min(max((now - began) * _PAUSE_PER_LOOK, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        self._next_look = min(now + pause, self._deadline)
        return self.breach

    def look_back(self) -> None:
        """Look again after bash ends: its last writes count, and a cgroup may have killed it."""
        if self._meter and not self.breach and (excess := self._meter.excess()):
            self.breach = Breach(KILLED, excess)
            self._meter.kill()

    def close(self) -> None:
        """Call this once the line's processes are gone."""
        if self._meter:
            self._meter.close()
