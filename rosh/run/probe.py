"""Finding out what the kernel enforces, by trying it through the real runner.

Every attempt is aimed at a folder or a listener that was made for it, and runs twice: unconfined,
to show that it can succeed here at all, and confined.
"""

import os
import select
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    """Call this from the main thread."""
    attempts = []
    for probe in _PROBES:
        bare, confined, error = None, None, ""
        try:
            bare = _works(probe, confined=False)
            confined = _works(probe, confined=True)
        except (RunError, OSError) as failure:
            error = str(failure)
        attempts.append(Attempt(probe.name, probe.action, probe.harmful, bare, confined, error))
    return attempts


def _works(probe: _Probe, confined: bool) -> bool:
    with _target(listening="$2" in probe.line) as target:
        hidden = frozenset([target.file] if probe.hides else [])
        text = f"{{ {probe.line}; }} >/dev/null 2>&1 || exit {_FAILED}"
        arguments = ("bash", target.file, str(target.listener.getsockname()[1]))
        restrictions = Restrictions(hidden) if confined else None
        permit = Permit(text, "/", _ENVIRONMENT, restrictions, call=Call((), arguments))
        status = run(permit, Streams()).status
        if status not in (0, _FAILED):
            raise RunError(f"bash ended with status {status}")
        return status == 0 or bool(probe.effect and probe.effect(target))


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
