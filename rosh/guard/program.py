"""The real program behind a guard, and what every guard needs of its line."""

from __future__ import annotations

import fcntl
import os

from rosh import guard
from rosh.guard.rules import Rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Iterable, Sequence
    from typing import NoReturn

    from rosh.guard.notes import Kind
else:
    import _signal as signal  # the same, without the enums that take a millisecond to build

_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


class Refusal(Exception):
    """This command cannot be made safe. The arguments are a message and a hint."""


class Program:
    def __init__(self, name: str, environment: dict[str, str]) -> None:
        self.name, self.environment = os.path.basename(name), environment
        self.path = name if "/" in name else _find(name, environment.get("PATH", ""))
        self.rules = Rules.decode(environment[guard.RULES])
        self.notes = f"{environment[guard.SCRATCH]}/{os.path.basename(guard.NOTES)}"

    def become(self, arguments: Sequence[str]) -> NoReturn:
        for number in _IGNORED_BY_PYTHON:
            signal.signal(number, signal.SIG_DFL)
        os.execve(self.path, [self.name, *arguments], self.environment)

    def call(self, arguments: Sequence[str], stdin: int, stdout: int, stderr: int) -> int:
        """Run it on these descriptors, and give its status. subprocess is slow to import."""
        streams = [(os.POSIX_SPAWN_DUP2, fd, n) for n, fd in enumerate((stdin, stdout, stderr))]
        child = os.posix_spawn(
            self.path,
            [self.name, *arguments],
            self.environment,
            file_actions=streams,
            setsigdef=_IGNORED_BY_PYTHON,
        )
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return code if code >= 0 else 128 - code

    def ask(self, arguments: Sequence[str], stdin: int | None = None) -> bytes:
        """What it prints. Its errors are left for the real run to report."""
        output, nothing = memory_file(), _past_the_streams(os.open(os.devnull, os.O_RDWR))
        self.call(arguments, nothing if stdin is None else stdin, output, nothing)
        os.close(nothing)
        return content(output)

    def note(self, kind: Kind, names: Iterable[str]) -> None:
        with open(self.notes, "ab") as file:
            file.write(b"".join(os.fsencode(f"{kind} {name}\0") for name in names))

    def new_folder(self) -> str:
        """A new, empty folder, which is removed with the line's scratch folder."""
        path = f"{self.environment[guard.SCRATCH]}/{os.urandom(6).hex()}"
        os.mkdir(path)
        return path


def memory_file(initial: bytes = b"") -> int:
    descriptor = _past_the_streams(os.memfd_create("rosh"))
    os.pwrite(descriptor, initial, 0)
    return descriptor


def _past_the_streams(descriptor: int) -> int:
    """Move a descriptor above 2. It could have the number of a stream that the line has closed."""
    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, 3)
    os.close(descriptor)
    return moved


def content(descriptor: int) -> bytes:
    """All of a file, which is then closed."""
    with open(descriptor, "rb") as file:
        file.seek(0)
        return file.read()


def _find(name: str, search_path: str) -> str:
    for folder in search_path.split(":"):
        path = os.path.join(folder, name)
        if folder != guard.path_folder(name) and os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    raise FileNotFoundError("command not found")
