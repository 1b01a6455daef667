"""`rosh.Shell`: it checks its arguments, keeps the state, and hands each line to a worker."""

import asyncio
import inspect
import os
import threading
import weakref
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Literal, Self, TypeVar

from rosh.base.call import State
from rosh.base.process import require_linux
from rosh.library.call import Call, OutOfTime
from rosh.library.output import MAX_OUTPUT, Capture, gathered
from rosh.library.results import Check, Note, Question, Reason, Result
from rosh.library.workers import Pool

_T = TypeVar("_T")
_OUT_OF_TIME = 124

Asker = Callable[[Question], bool | Awaitable[bool]]


class Shell:
    """A shell that keeps its folder and variables from line to line.

    Any thread or task may use it at any time. Making one raises PolicyError for a policy that
    cannot be used, as does a later call if the policy's files have gained an error since.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] = ".",
        policy: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
        ask: Asker | Literal["console", "nobody"] = "console",
    ) -> None:
        """`env` takes the place of this process's variables. `ask` answers for an `ask` verdict."""
        require_linux()
        folder = os.path.abspath(os.fsdecode(folder))
        if not os.path.isdir(folder):
            raise NotADirectoryError(f"a shell cannot start in {folder}, which is not a folder")
        if not callable(ask) and ask not in ("console", "nobody"):
            raise ValueError(f'ask must be a function, "console" or "nobody", not {ask!r}')
        environment = _checked(os.environ if env is None else env)
        chosen = None if policy is None else os.fsdecode(policy)
        settings = {
            "folder": folder,
            "policy": chosen,
            "environment": environment,
            "start": os.getcwd() if chosen or "ROSH_POLICY" in environment else "/",
            "asks": "caller" if callable(ask) else ask,
        }
        self._asker = ask if callable(ask) else None
        self._state = State(folder, (), {}, frozenset(), {}, 0)
        self._lock = threading.Lock()
        self._pool = Pool(settings)
        self._close = weakref.finalize(self, self._pool.close)
        try:
            self.check("")
        except BaseException:
            self.close()
            raise

    @property
    def folder(self) -> str:
        """Where the next line starts."""
        return self._state.folder

    def instructions(self) -> str:
        """A few lines for a model on what this shell allows, as for a tool's description."""
        return str(self._request("describe")["instructions"])

    def is_read_only(self) -> bool:
        """Whether the policy lets no line leave a change behind, unless it is approved."""
        return not self._request("describe")["changes"]

    def check(self, line: str) -> Check:
        """The verdict on a line, which is neither run nor logged."""
        answer = self._request("check", line)
        return Check(answer["verdict"], answer["basis"], _reasons(answer))

    def run(
        self,
        line: str,
        timeout: float | None = None,
        *,
        input: str | bytes | None = None,
        max_output: int | None = MAX_OUTPUT,
    ) -> Result:
        """Run a line if it may be run. A refusal or a time-out is a result, not an exception.

        Of each stream `max_output` bytes are kept, from its start and its end.
        """
        _check_options(timeout, input, max_output)
        return self._run(Call(self._pool, timeout), line, timeout, input, max_output, _no_loop)

    async def arun(
        self,
        line: str,
        timeout: float | None = None,
        *,
        input: str | bytes | None = None,
        max_output: int | None = MAX_OUTPUT,
    ) -> Result:
        """Like `run`. Cancelling it ends every process of the line before it returns."""
        _check_options(timeout, input, max_output)
        call, loop = Call(self._pool, timeout), asyncio.get_running_loop()
        cancelled = loop.create_future()

        def wait_for(answer: Awaitable[bool]) -> bool:
            return asyncio.run_coroutine_threadsafe(_unless(cancelled, answer), loop).result()

        done = _in_thread(lambda: self._run(call, line, timeout, input, max_output, wait_for))
        try:
            return await asyncio.shield(done)
        except asyncio.CancelledError:
            call.cancel()
            cancelled.set_result(None)
            # A blocking `ask` function cannot be interrupted. Its line has not started, and will
            # not, so there is nothing to wait for.
            if not call.asking:
                with suppress(Exception):
                    await asyncio.shield(done)
            raise

    def close(self) -> None:
        """End the shell's workers, and any lines that are running."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def _request(self, action: str, line: str = "") -> Any:
        return Call(self._pool).make((action, _text(line), tuple(self._state)))

    def _run(
        self,
        call: Call,
        line: str,
        timeout: float | None,
        given: str | bytes | None,
        max_output: int | None,
        wait_for: Callable[[Awaitable[bool]], bool],
    ) -> Result:
        def ask(fields: dict[str, Any]) -> bool:
            fields["reasons"] = _reasons(fields)
            answer = self._asker(Question(**fields)) if self._asker else False
            # Only True approves. A text such as "no" would pass a test for truth.
            return (wait_for(answer) if inspect.isawaitable(answer) else answer) is True

        stdout, stderr = Capture("the output", max_output), Capture("standard error", max_output)
        data = given.encode(errors="surrogateescape") if isinstance(given, str) else given
        before = self._state
        try:
            answer = call.run(("run", _text(line), tuple(before)), data, (stdout, stderr), ask)
        except OutOfTime:
            late = Note("limit", f"the line was ended at its time-out of {timeout:g} seconds")
            self._keep(before, before._replace(status=_OUT_OF_TIME))
            return gathered(stdout, stderr, Result("", "", _OUT_OF_TIME), (late,))
        self._keep(before, State(*answer["state"]))
        notes = tuple(Note(*note) for note in answer["notes"])
        status, refused = answer["status"], answer["refused"]
        ending = Result("", answer["said"], status, refused, notes, _reasons(answer))
        return gathered(stdout, stderr, ending)

    def _keep(self, before: State, after: State) -> None:
        """Take over a line's last state, or only its status if it changed nothing else.

        Otherwise it would undo the `cd` of a line that ran at the same time.
        """
        with self._lock:
            unchanged = after._replace(status=before.status) == before
            self._state = self._state._replace(status=after.status) if unchanged else after


def _reasons(answer: Mapping[str, Any]) -> tuple[Reason, ...]:
    return tuple(
        Reason(r["code"], r["message"], r["start"], r["end"], r["hint"], r["rule"])
        for r in answer["reasons"]
    )


def _text(line: object) -> str:
    if not isinstance(line, str):
        raise TypeError(f"a line is a str, not {type(line).__name__}; shlex.join makes one")
    return "".join(line) if type(line) is not str else line  # marshal takes no subclass


def _check_options(timeout: object, given: object, max_output: object) -> None:
    """A mistake must be raised before the line starts, and not after an approved line has run."""
    if not isinstance(timeout, int | float | None):
        raise TypeError(f"timeout is a number of seconds, not {type(timeout).__name__}")
    if timeout is not None and not timeout >= 0:
        raise ValueError(f"timeout must be 0 or more, not {timeout}; None sets no limit")
    if not isinstance(given, str | bytes | bytearray | memoryview | None):
        raise TypeError(f"input is a str or bytes, not {type(given).__name__}")
    if not isinstance(max_output, int | None):
        raise TypeError(f"max_output is a whole number of bytes, not {type(max_output).__name__}")
    if max_output is not None and max_output < 0:
        raise ValueError("max_output cannot be negative; None keeps all output")


def _checked(environment: Mapping[str, object]) -> dict[str, str]:
    checked = {}
    for name, value in environment.items():
        if not isinstance(value, str | os.PathLike):
            raise TypeError(f"env[{name!r}] must be a str, not {type(value).__name__}")
        checked[name] = os.fspath(value)
        if not name or "=" in name or "\0" in name + checked[name]:
            raise ValueError(f"env[{name!r}] cannot be passed to a process")
    return checked


def _no_loop(answer: Awaitable[bool]) -> bool:
    if inspect.iscoroutine(answer):
        answer.close()
    raise TypeError("an async `ask` function needs `arun`")


async def _unless(cancelled: asyncio.Future[None], answer: Awaitable[bool]) -> bool:
    asking = asyncio.ensure_future(answer)
    cancelled.add_done_callback(lambda _: asking.cancel())
    return await asking


def _in_thread(work: Callable[[], _T]) -> asyncio.Future[_T]:
    """A thread of its own: a few slow lines would fill the loop's executor, which others share."""
    future: Future[_T] = Future()

    def attend() -> None:
        future.set_running_or_notify_cancel()
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=attend, name="rosh", daemon=True).start()
    done = asyncio.wrap_future(future)
    # asyncio logs an exception that nobody has fetched, as after a cancelled call.
    done.add_done_callback(lambda _: done.cancelled() or done.exception())
    return done
