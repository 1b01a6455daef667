"""One call of a Shell: a request to a worker, and the wait for its answer and the line's output."""

import os
import select
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from math import inf
from typing import Any

from rosh.base.errors import PolicyError
from rosh.library import wire
from rosh.library.output import Capture
from rosh.library.workers import Pool, Worker

_CHUNK = 1 << 16
_MOST_LATE_CHUNKS = 17  # more than a pipe can hold, unless root has made it larger
_LONGEST_POLL = 3600.0  # seconds; poll takes no longer than about 24 days


class Interrupted(Exception):
    """Another thread has cancelled the call."""


class OutOfTime(Exception):
    """The call's time is up, and every process of its line has been ended."""


class _Lost(Exception):
    """The worker has gone."""


class Call:
    def __init__(self, pool: Pool, timeout: float | None = None) -> None:
        self._pool = pool
        self._deadline = inf if timeout is None else time.monotonic() + timeout
        self._captures: dict[int, Capture] = {}  # by the pipe's descriptor
        self._lock = threading.Lock()
        self._worker: Worker | None = None
        self._cancelled = False
        self.asking = False  # it waits for the caller's answer to a question

    def cancel(self) -> None:
        """Call this from another thread. The call's own thread then gets Interrupted."""
        with self._lock:
            self._cancelled = True
            if self._worker:
                self._worker.interrupt()

    def run(
        self,
        request: tuple[object, ...],
        given: bytes | None,
        captures: Sequence[Capture],
        ask: Callable[[Any], bool],
    ) -> Any:
        """Like `make`, with standard input, and a capture for each of the two other streams."""
        with ExitStack() as stack:
            # With no input it is /dev/null: ripgrep would search an empty file, and not the folder.
            stdin = os.open(os.devnull, os.O_RDONLY) if given is None else os.memfd_create("input")
            stack.callback(os.close, stdin)
            if given:
                with open(stdin, "wb", closefd=False) as file:
                    file.write(given)
                    file.seek(0)
            streams = [stdin]
            for capture in captures:
                reader, writer = os.pipe()
                stack.callback(os.close, reader)
                stack.callback(os.close, writer)
                os.set_blocking(reader, False)
                self._captures[reader] = capture
                streams.append(writer)
            stack.callback(self._drain)
            return self.make(request, streams, ask)

    def make(
        self,
        request: tuple[object, ...],
        streams: Sequence[int] = (),
        ask: Callable[[Any], bool] = lambda _: False,
    ) -> Any:
        """The worker's answer. Raises OutOfTime, Interrupted, PolicyError or OSError."""
        with self._pool.lend() as worker, self._using(worker):
            self._send(worker, request, streams)
            while True:
                kind, content, worker.heavy = self._receive(worker)
                if kind != "question":
                    break
                self._send(worker, self._answer(ask, content))
        if kind == "bad-policy":
            raise PolicyError(content)
        if kind == "failed":
            raise OSError(f"rosh's worker failed: {content}")
        return content

    def _answer(self, ask: Callable[[Any], bool], question: object) -> bool:
        asked_at, self.asking = time.monotonic(), True
        self._check_wanted()
        approved = ask(question)
        self.asking = False
        self._deadline += time.monotonic() - asked_at  # a person's time is not the line's
        self._check_wanted()
        return approved

    @contextmanager
    def _using(self, worker: Worker) -> Iterator[None]:
        with self._lock:
            self._worker = worker
        try:
            self._check_wanted()
            yield
        except _Lost:
            self._check_wanted()
            raise OSError("rosh's worker ended before it answered") from None
        finally:
            with self._lock:
                self._worker = None
        self._check_wanted()

    def _check_wanted(self) -> None:
        if self._cancelled:
            raise Interrupted
        self._pool.check_open()

    def _send(self, worker: Worker, message: object, streams: Sequence[int] = ()) -> None:
        try:
            wire.send(worker.channel, message, streams)
        except ConnectionError:
            raise _Lost from None

    def _receive(self, worker: Worker) -> Any:
        """Take in the output until the worker has something to say."""
        poll = select.poll()
        for descriptor in (*self._captures, worker.channel.fileno()):
            poll.register(descriptor, select.POLLIN)
        while (left := self._deadline - time.monotonic()) > 0:
            for descriptor, _ in poll.poll(min(left, _LONGEST_POLL) * 1000):
                if descriptor in self._captures:
                    self._take_output(descriptor)
                    continue
                try:
                    return wire.receive(worker.channel)[0]
                except (EOFError, ConnectionError):
                    raise _Lost from None
        raise OutOfTime

    def _take_output(self, reader: int) -> None:
        # The other end stays open in this process, so there is never an end of file to wait for.
        self._captures[reader].add(os.read(reader, _CHUNK))

    def _drain(self) -> None:
        for reader in self._captures:
            with suppress(BlockingIOError):
                for _ in range(_MOST_LATE_CHUNKS):
                    self._take_output(reader)
