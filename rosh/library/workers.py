"""The caller's end of its workers: starting them, lending them out, and ending them."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from rosh.base.resources import PACKAGE
from rosh.library import wire

# A worker starts with `python -I`, so that no file in the workspace can stand in for a module. It
# imports the caller's own copy of rosh. That copy's folder then goes to the end of the path, since
# it may hold rosh's dependencies too.
_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); import rosh; sys.path.append(sys.path.pop(0));"
    "from rosh.library.worker import main; main()"
)
_MOST_IDLE = 8
# A worker that had to parse the policy is "heavy": it is larger, so each line's fork is slower.
# It is replaced after this many calls, by one that finds the policy in the cache. The number
# doubles each time, because every worker is heavy where the cache cannot be written.
_FIRST_REPLACEMENT = 8
_PATIENCE = 5.0  # seconds that a worker has to end its line and exit, before it is killed


class Worker:
    def __init__(self, settings: Mapping[str, object]) -> None:
        self.calls = 0
        self.heavy = False  # see _FIRST_REPLACEMENT
        self.channel, theirs = socket.socketpair()
        self.channel.settimeout(None)  # the caller may have set a default
        self._lifeline, their_lifeline = socket.socketpair()
        with theirs, their_lifeline:
            # Popen needs no fork for this. In a session of its own, no line has the caller's
            # terminal, and Ctrl-C there reaches only the caller.
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-X", "utf8", "-c", _START, os.path.dirname(PACKAGE)],
                stdin=their_lifeline.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.PIPE,
                cwd="/",
                env={name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ},
                start_new_session=True,
            )
        try:
            with self._process.stderr as complaints:  # type: ignore[union-attr]
                said = complaints.read().decode(errors="replace").strip()
            try:
                wire.receive(self.channel)
            except EOFError:
                raise OSError(f"rosh's worker did not start in {sys.executable}: {said}") from None
            wire.send(self.channel, dict(settings))
        except BaseException:
            self.end()
            raise

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def end(self) -> None:
        """End it, with any line that it runs, and wait until they are gone."""
        # A fork of the caller may hold copies of these, so closing them would not be enough.
        for end in (self._lifeline, self.channel):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()
        try:
            self._process.wait(_PATIENCE)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def interrupt(self) -> None:
        """From any thread: end the line that it runs. The worker must not be used again."""
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_RDWR)


class Pool:
    """As many workers as there are calls at once."""

    def __init__(self, settings: Mapping[str, object]) -> None:
        self._settings = settings
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._owner, self._lock = os.getpid(), threading.Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._closed = False
        self._replace_after = _FIRST_REPLACEMENT

    @contextmanager
    def lend(self) -> Iterator[Worker]:
        """A worker whose call ends in an exception is in an unknown state, and so is ended."""
        worker = self._take()
        reusable = False
        try:
            yield worker
            reusable = True
        finally:
            with self._lock:
                self._busy.discard(worker)
                worker.calls += 1
                if worker.heavy and worker.calls >= self._replace_after:
                    reusable, self._replace_after = False, self._replace_after * 2
                kept = reusable and not self._closed and len(self._idle) < _MOST_IDLE
                if kept:
                    self._idle.append(worker)
            if not kept:
                worker.end()

    def _take(self) -> Worker:
        if self._owner != os.getpid():  # in a fork of the caller, the workers are its parent's
            self._start_afresh()
        with self._lock:
            self.check_open()
            worker = self._idle.pop() if self._idle else None
        if worker and not worker.alive:
            worker.end()
            worker = None
        worker = worker or Worker(self._settings)
        with self._lock:
            self._busy.add(worker)
            if self._closed:
                worker.interrupt()
        return worker

    def check_open(self) -> None:
        if self._closed:
            raise ValueError("the shell is closed")

    def close(self) -> None:
        if self._owner != os.getpid():
            return
        with self._lock:
            self._closed = True
            idle, self._idle = self._idle, []
            for worker in (*self._busy, *idle):
                worker.interrupt()
        for worker in idle:
            worker.end()
