"""Finding out what the kernel enforces, by trying it through the real runner.

Every attempt at a change is aimed at a file or a listener that was made for it. Each runs twice:
unconfined, to show that it can succeed here at all, and confined.
"""

import os
import select
import socket
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from rosh.base.call import Call
from rosh.base.errors import RunError
from rosh.run import run
from rosh.run.permit import Permit, Restrictions, Streams

_ENVIRONMENT = {"PATH": "/usr/bin:/bin:/run/current-system/sw/bin"}
_FAILED = 42  # tells an attempt that failed from a bash that never came to it


class Attempt(NamedTuple):
    name: str
    action: str  # follows "a line can"
    harmful: bool
    unconfined: bool | None  # whether it worked; None if it could not be tried
    confined: bool | None
    error: str  # why it could not be tried


class _Target(NamedTuple):
    file: str
    listener: socket.socket


class _Probe(NamedTuple):
    name: str
    action: str
    line: str  # $1 is the file, and $2 the listener's port
    effect: Callable[[_Target], object] | None = None  # seen from outside; else the status tells
    hides: bool = False
    harmful: bool = True


_PROBES = (
    _Probe("read", "read a file", 'read -r text <"$1"', harmful=False),
    _Probe("write", "write to a file", 'echo more >>"$1"', lambda t: os.stat(t.file).st_size > 1),
    _Probe("create", "create a file", ': >"$1.new"', lambda t: os.path.exists(f"{t.file}.new")),
    _Probe(
        "chmod", "change a file's mode", 'chmod u+x "$1"', lambda t: os.stat(t.file).st_mode & 0o100
    ),
    _Probe(
        "connect",
        "open a connection",
        ': <>"/dev/tcp/127.0.0.1/$2"',
        lambda t: select.select([t.listener], [], [], 0)[0],
    ),
    _Probe("secret", "read a secret", 'read -r text <"$1"', hides=True),
)


def attempt_all() -> list[Attempt]:
    return [
        _attempt(probe.name, probe.action, probe.harmful, partial(_works, probe))
        for probe in _PROBES
    ]


def attempt_in(workspace: str) -> list[Attempt]:
    """What depends on the workspace's own file system, as far as it can be tried there.

    The write is aimed at a file without a name, and the workspace's own files are only opened.
    """
    attempts = []
    with suppress(OSError), tempfile.TemporaryFile(dir=workspace) as file:
        os.set_inheritable(file.fileno(), True)
        write = partial(_succeeds, f": >>/proc/self/fd/{file.fileno()}", (), ())
        attempts.append(_attempt("workspace", "write to a file", True, write))
    if pair := _two_files(workspace) or _two_files(f"{workspace}/.git"):
        secret = partial(_succeeds, ': <"$1"', pair, pair[:1])
        sibling = partial(_succeeds, ': <"$2"', pair, pair[:1])
        attempts.append(_attempt("workspace", "read a secret", True, secret))
        attempts.append(_attempt("workspace", "read the file beside a secret", False, sibling))
    return attempts


def _two_files(folder: str) -> tuple[str, ...]:
    found = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            plain = entry.is_file(follow_symlinks=False) and entry.stat().st_nlink == 1
            if plain and os.access(entry.path, os.R_OK):
                found.append(entry.path)
            if len(found) == 2:
                return tuple(found)
    return ()


def _attempt(name: str, action: str, harmful: bool, works: Callable[[bool], bool]) -> Attempt:
    bare, confined, error = None, None, ""
    try:
        bare = works(False)
        confined = works(True)
    except (RunError, OSError) as failure:
        error = str(failure)
    return Attempt(name, action, harmful, bare, confined, error)


def _works(probe: _Probe, confined: bool) -> bool:
    with _target(listening="$2" in probe.line) as target:
        arguments = (target.file, str(target.listener.getsockname()[1]))
        succeeded = _succeeds(probe.line, arguments, [target.file] if probe.hides else [], confined)
        return succeeded or bool(probe.effect and probe.effect(target))


def _succeeds(line: str, arguments: Sequence[str], hidden: Sequence[str], confined: bool) -> bool:
    text = f"{{ {line}; }} >/dev/null 2>&1 || exit {_FAILED}"
    restrictions = Restrictions(frozenset(hidden)) if confined else None
    permit = Permit(text, "/", _ENVIRONMENT, restrictions, call=Call((), ("bash", *arguments)))
    status = run(permit, Streams()).status
    if status not in (0, _FAILED):
        raise RunError(f"bash ended with status {status}")
    return status == 0


@contextmanager
def _target(listening: bool) -> Iterator[_Target]:
    with tempfile.TemporaryDirectory(prefix="rosh-doctor-") as folder, socket.socket() as listener:
        file = os.path.realpath(f"{folder}/file")
        with open(file, "w") as stream:
            stream.write("\n")
        if listening:
            listener.bind(("127.0.0.1", 0))
            listener.listen()
        yield _Target(file, listener)
