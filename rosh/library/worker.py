"""A worker: a process that decides and runs lines for a Shell, one at a time.

It keeps nothing from line to line but the policy: each request brings the shell's state, and its
answer takes the new one back. So any worker can serve any call.

The socket is descriptor 1, until it is moved. Descriptor 0 is the lifeline, a second socket, whose
closing raises SIGTERM. That ends a running line with all its processes, or else the worker.
"""

import fcntl
import gc
import io
import os
import signal
import socket
import sys
import time
from typing import Any

from rosh.base import user
from rosh.base.call import State
from rosh.base.errors import REFUSED, PolicyError, RunError, UsageError
from rosh.base.text import escape
from rosh.core.context import nearest_folder
from rosh.core.decide import Decision
from rosh.core.messages import as_json
from rosh.library import wire
from rosh.policy import layers
from rosh.review.answer import Answer
from rosh.run import sandbox
from rosh.run.children import close_all_but
from rosh.run.permit import Result, Streams
from rosh.session import Clearance, Session

_POLICY_AGE = 1.0  # seconds after which a policy is read again, for the sake of its catalogue


class _Session(Session):
    def __init__(self, channel: socket.socket, settings: dict[str, Any]) -> None:
        super().__init__(settings["environment"], settings["folder"], settings["policy"])
        self._channel, self._asks = channel, settings["asks"]
        self._project = f"{self.context.workspace or self.folder}/{layers.PROJECT_FILE}"
        self._read_at, self._stamps = time.monotonic(), self._file_stamps()

    def _file_stamps(self) -> list[tuple[int, int] | None]:
        others = (self._project, layers.user_file(self.context.inherited), layers.SYSTEM_FOLDER)
        return [_stamp(path) for path in (*self.policy.files, *others)]

    def take_up(self, state: tuple[Any, ...]) -> None:
        """Start from the shell's state, under the policy as its files have it now."""
        stamps = self._file_stamps()
        if stamps != self._stamps or time.monotonic() - self._read_at > _POLICY_AGE:
            self.reload()
            self._read_at, self._stamps = time.monotonic(), stamps
        self.move_to(State(*state))

    def run(self, clearance: Clearance, streams: Streams) -> Result:
        permit = clearance.permit
        if permit and permit.restrictions:
            # A supervisor hides by other means, and a broker's commands each hide other paths.
            plain = not permit.restrictions.supervision and not permit.companion
            sandbox.system().expect(permit.restrictions.hidden if plain else frozenset())
        return super().run(clearance, streams)

    def put_to_person(self, decision: Decision) -> Answer:
        if self._asks == "console":
            return super().put_to_person(decision)
        if self._asks == "nobody" or not decision.approvable:
            return Answer()
        from rosh.review.request import Request

        request = Request.make(decision)
        question = {
            "line": decision.text,
            "folder": request.folder,
            "reasons": as_json(decision.judgement)["reasons"],
            "explanation": tuple(f"{part.name}: {part.en}" for part in request.parts),
            "risk": request.label,
            "values": request.values,
        }
        wire.send(self._channel, ("question", question, False))
        approved, _ = wire.receive(self._channel)
        return Answer(user.name()) if approved else Answer(remark="it was not approved")


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_ctime_ns


def _check(session: _Session, line: str, _: list[int]) -> object:
    return as_json(session.decide(line).judgement)


def _describe(session: _Session, _line: str, _: list[int]) -> object:
    from rosh.clients.instructions import paragraph

    policy = session.policy
    frees = any(rule.verdict == "allow" and not rule.confine for rule in policy.rules)
    return {"instructions": paragraph(session), "changes": frees or policy.writes == "draft"}


def _run(session: _Session, line: str, descriptors: list[int]) -> object:
    stdin, stdout, stderr = descriptors
    sys.stderr = said = io.StringIO()  # rosh's own rows follow the output, and are never cut
    try:
        _check_folder(session)
        outcome = session.carry(line, Streams(stdin, stdout, stderr, background=False))
    except RunError as error:
        answer = {"status": REFUSED, "refused": True, "notes": [], "reasons": []}
        said.write(f"rosh: {escape(str(error))}\n")
    else:
        answer = {
            "status": outcome.result.status,
            "refused": not outcome.ran,
            "notes": [(note.code, escape(note.message)) for note in outcome.result.notes],
            "reasons": [] if outcome.ran else as_json(outcome.judgement)["reasons"],
        }
    return answer | {"said": said.getvalue(), "state": tuple(session.state or ())}


def _check_folder(session: _Session) -> None:
    """If the shell's folder is gone, refuse this line, and move up for the next one."""
    lost = session.folder
    folder = nearest_folder(session.context, lost)
    if folder != lost and session.state:
        session.move_to(session.state._replace(folder=folder))
        raise RunError(f"nothing was run: {lost} is gone, so the shell has moved to {folder}")


_ACTIONS = {"check": _check, "describe": _describe, "run": _run}


def _set_up_process() -> socket.socket:
    """Shed what the caller passed on: descriptors, and blocked or ignored signals."""
    close_all_but(0, 1, 2)
    lifeline, channel = os.dup(0), socket.socket(fileno=os.dup(1))
    null = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null, stream)
    os.close(null)
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGTERM)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    return channel


def main() -> None:
    channel = _set_up_process()
    wire.send(channel, "ready")  # from now on the lifeline works
    settings, _ = wire.receive(channel)
    session = None
    gc.freeze()
    while True:
        (action, line, state), descriptors = wire.receive(channel)
        try:
            if not session:
                os.chdir(settings["start"])  # a policy may be named by a relative path
                session = _Session(channel, settings)
            session.take_up(state)
            answer = "done", _ACTIONS[action](session, line, descriptors)
        except (PolicyError, UsageError) as error:
            answer = "bad-policy", str(error)
        except Exception as error:
            answer = "failed", repr(error)
        for descriptor in descriptors:
            os.close(descriptor)
        # The last item says whether this worker is heavy, which workers.py explains.
        wire.send(channel, (*answer, "rosh.policy.validation" in sys.modules))
