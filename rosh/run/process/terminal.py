"""Running a permit on a terminal of its own, and passing keys and output to and fro."""

import fcntl
import os
import select
import signal
import socket
import stat
import sys
import termios
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType
from typing import Any, cast

import pexpect

from rosh.base.errors import RunError
from rosh.base.notes import BACKGROUND
from rosh.run.launch import Launch, find_bash
from rosh.run.limits import Breach
from rosh.run.permit import Permit, Result, Streams
from rosh.run.process import leader, terminal_input
from rosh.run.process.keeper import ENDINGS
from rosh.run.process.terminal_screen import Screen

_CHUNK = 1 << 16
_GRACE = 0.5  # seconds in which a program can tidy the screen before it is stopped or killed
_TICK = 0.01
_SCREEN = 1
_TIOCGPTPEER = 0x5441  # opens the other end of a PTY
_PEER = os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK | os.O_CLOEXEC


def run(permit: Permit, streams: Streams) -> Result:
    """Run one line, for the prompt or for `--pty`. Raises RunError if nothing was run."""
    if streams.attend:
        return streams.attend(Job(permit, 0, streams.stdin if streams.stdin != 0 else None))
    if not sys.stdout:
        raise RunError("nothing was run: a terminal's output needs standard output to be open")
    heeded = [number for number in ENDINGS if signal.getsignal(number) != signal.SIG_IGN]
    try:
        with _handling(dict.fromkeys(heeded, _end)), _keyboard() as keyboard:
            job = Job(permit, keyboard, 0 if _holds_data(0) else None)
            try:
                while (result := job.attend(bytearray())) is None:
                    if keyboard is not None:  # Ctrl-Z was meant for rosh's whole pipeline
                        os.killpg(0, signal.SIGTSTP)
                return result
            finally:
                job.end()
    except SystemExit as ending:
        return Result(int(ending.code or 0))


def _end(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)


@contextmanager
def _handling(handlers: Mapping[int, Callable[[int, FrameType | None], object]]) -> Iterator[None]:
    saved = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield
    finally:
        for number, handler in saved.items():
            signal.signal(number, handler)


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Block signals for a while.

    A handler that raised during a fork would leave two copies of rosh running, and one that raised
    during clean-up would leave a process behind.
    """
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, ENDINGS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _holds_data(descriptor: int) -> bool:
    """A pipe or a file stays bash's standard input, since a terminal would edit its bytes."""
    return bool(sys.stdin) and not stat.S_ISCHR(os.fstat(descriptor).st_mode)


@contextmanager
def _keyboard() -> Iterator[int | None]:
    """The terminal that a person may be typing at, unless rosh is in its background."""
    with ExitStack() as stack:
        keyboard = 0 if os.isatty(0) else None
        with suppress(OSError):  # without a controlling terminal there is no background
            if keyboard is None and os.isatty(_SCREEN):
                keyboard = stack.enter_context(open("/dev/tty", "rb", 0)).fileno()
            if keyboard is not None and os.tcgetpgrp(keyboard) != os.getpgrp():
                keyboard = None
        yield keyboard


class _Spawn(pexpect.spawn):  # type: ignore[type-arg]
    """pexpect's terminal, whose first process is the leader and never reaches the exec."""

    def __init__(self, launch: Launch, channel: int, stdin: int | None) -> None:
        self._passed = (channel, stdin) if stdin else (channel,)
        super().__init__(find_bash(), preexec_fn=lambda: leader.lead(launch, channel, stdin or 0))

    def _spawnpty(self, args: list[str], **options: Any) -> Any:
        process = super()._spawnpty(args, pass_fds=self._passed, **options)  # type: ignore[misc]
        process.delayafterclose = 0
        return process


class Job:
    """One line on its terminal. It starts when first attended, and can stop and be continued."""

    def __init__(self, permit: Permit, keyboard: int | None, stdin: int | None = None) -> None:
        self.screen = Screen()
        self._stragglers = False  # something outlived bash, and was killed
        self._breach: Breach | None = None
        self._keyboard = keyboard
        self._started = False
        self._keys = bytearray()  # typed, and not yet passed on
        with _undisturbed(), ExitStack() as stack:
            self._launch = Launch(permit)
            stack.callback(self._launch.close)
            # Where the caller ignores SIGCHLD, the kernel would discard the leader's status.
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            self._channel, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            stack.enter_context(self._channel)
            with theirs, ExitStack() as copies:
                if stdin is not None:
                    copies.callback(os.close, stdin := fcntl.fcntl(stdin, fcntl.F_DUPFD_CLOEXEC, 3))
                self._child = _Spawn(self._launch, theirs.fileno(), stdin)
            stack.callback(self._dismiss_leader)
            self._leader, self._master = cast(int, self._child.pid), self._child.child_fd
            os.set_blocking(self._master, False)
            # Held open, the terminal keeps the keys that the line leaves unread.
            self._terminal = fcntl.ioctl(self._master, _TIOCGPTPEER, _PEER)
            stack.callback(os.close, self._terminal)
            if keyboard is not None:
                termios.tcsetattr(self._terminal, termios.TCSANOW, termios.tcgetattr(keyboard))
            self._cleanup = stack.pop_all()

    def attend(self, ahead: bytearray) -> Result | None:
        """Stay with the line until it ends, or until Ctrl-Z stops it, which gives None.

        It is given the keys in `ahead` first, and the keys that it did not read are left there.
        """
        self._keys = ahead
        try:
            with terminal_input.raw(self._keyboard), _handling({signal.SIGWINCH: self._resize}):
                try:
                    status = self._follow()
                finally:
                    with suppress(OSError):
                        _show(self.screen.undo() if os.isatty(_SCREEN) else b"")
            ahead[:0] = terminal_input.unread(self._terminal)
            if status is None:
                return None
            result = self._launch.finish(status)
        except BaseException:
            self.end()
            raise
        self.end()
        if self._breach:
            return self._breach.mark(result)
        if self._stragglers and BACKGROUND not in result.notes:
            return result._replace(notes=(*result.notes, BACKGROUND))
        return result

    def end(self) -> None:
        """Kill whatever is left of the line, and give up its terminal."""
        with _undisturbed():
            self._cleanup.close()

    def _dismiss_leader(self) -> None:
        self._channel.close()
        os.kill(self._leader, signal.SIGHUP)
        self._child.wait()
        self._child.close()

    def _follow(self) -> int | None:
        self._resize()
        if self._started:
            _show(self.screen.redo())
            leader.send(self._leader, signal.SIGCONT)
            # A secure less ignores Ctrl-Z, so it does not know that it must draw itself again.
            leader.send(self._leader, signal.SIGWINCH)
        else:
            terminal_input.type_quietly(self._keys, self._master, self._terminal)
            self._channel.send(b".")
        while True:
            while not self._relay(0.05 if self._keyboard is None else None, typing=self._started):
                if self._keyboard is None:
                    terminal_input.type_end_of_file(self._master, self._terminal)
            report = self._channel.recv(4096)
            if report == leader.STARTED:
                self._started = True
            elif report == leader.STOPPED:
                self._settle(lambda member: member.stoppable, signal.SIGSTOP)
                return None
            elif report.startswith(leader.BREACH):
                status, message = report.removeprefix(leader.BREACH).split(b" ", 1)
                self._breach = Breach(int(status), message.decode())
            elif report.isdigit():
                self._stragglers = self._settle(lambda member: True, signal.SIGKILL)
                return int(report)
            elif report:
                raise RunError(os.fsdecode(report.removeprefix(leader.FAILED)))
            else:
                raise OSError("the process that leads the line's terminal has died")

    def _settle(self, busy: Callable[[leader.Member], bool], insist: int) -> bool:
        """Give the line's processes a moment to follow bash, then signal any that are left."""
        deadline = time.monotonic() + _GRACE
        while any(map(busy, leader.members(self._leader))) and time.monotonic() < deadline:
            select.select([self._master], [], [], _TICK)
            self._drain(deadline)
        left = leader.send(self._leader, insist)
        # An approved sudo cannot be killed and may go on printing, so then the draining must end.
        self._drain(time.monotonic() + _GRACE if left else float("inf"))
        return left

    def _relay(self, timeout: float | None, typing: bool) -> bool:
        """Pass on what is ready, and say whether the leader has a report."""
        sources = [self._master, self._channel.fileno()]
        if typing and self._keyboard is not None and len(self._keys) < _CHUNK:
            sources.append(self._keyboard)
        sinks = [self._master] if typing and self._keys else []
        readable, writable, _ = select.select(sources, sinks, [], timeout)
        if self._master in readable:
            self._pass_output()
        if self._keyboard in readable:
            self._keys += self._read_keys()
        if writable:
            self._pass_keys()
        return self._channel.fileno() in readable

    def _read_keys(self) -> bytes:
        try:
            if keys := os.read(self._keyboard or 0, _CHUNK):
                return keys
        except BlockingIOError:
            return b""
        except OSError:
            pass  # a terminal that has hung up gives an error, or the end of the file
        raise SystemExit(128 + signal.SIGHUP)

    def _pass_keys(self) -> None:
        for number in terminal_input.type_keys(self._keys, self._master, self._terminal):
            leader.send(self._leader, number, spare=os.tcgetpgrp(self._master))

    def _pass_output(self) -> bool:
        try:
            output = os.read(self._master, _CHUNK)
        except BlockingIOError:
            return False
        self.screen.see(output)
        _show(output)
        return True

    def _drain(self, deadline: float) -> None:
        while self._pass_output() and time.monotonic() < deadline:
            pass

    def _resize(self, *_: object) -> None:
        for outer in (_SCREEN, self._keyboard or 0):
            with suppress(OSError):
                size = fcntl.ioctl(outer, termios.TIOCGWINSZ, bytes(8))
                fcntl.ioctl(self._master, termios.TIOCSWINSZ, size)
                return


def _show(output: bytes) -> None:
    while output:
        try:
            output = output[os.write(_SCREEN, output) :]
        except BlockingIOError:
            select.select([], [_SCREEN], [])
