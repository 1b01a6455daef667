"""One request, from its arrival to the end of its command."""

from __future__ import annotations

import _socket
import fcntl
import os
import select

from rosh import audit
from rosh.base.errors import REFUSED, PolicyError, RunError
from rosh.base.notes import Note
from rosh.base.text import escape, quoted
from rosh.broker import client, ruling
from rosh.broker.line import Line
from rosh.broker.request import Request, receive
from rosh.core import grant
from rosh.core.decide import Decision
from rosh.core.messages import details, note_rows
from rosh.run.children import close_all_but, shell_status
from rosh.run.launch import Launch
from rosh.run.process import keeper
from rosh.run.sandbox import kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from typing import NoReturn
else:
    import _signal as signal


def serve(line: Line, connection: _socket.socket) -> None:
    """Call this in a process of its own, in which signals are blocked."""
    request = receive(connection)
    try:
        decision = _rule_while_wanted(line, request, connection)
        if decision is None:
            connection.send(client.INSIDE)
            return
        if decision.judgement.refusals:
            _refuse(request, decision)
            ending = client.EXITED + bytes([REFUSED])
        else:
            run = _run if decision.judgement.needs.redirects is None else _run_gated
            ending, notes = run(request, decision, connection)
            if line.context.policy.notes:
                _say(request, note_rows([*notes, *ruling.notes(line, request)]))
    except Exception as error:
        _complain(request, error)
        ending = client.EXITED + bytes([REFUSED])
    connection.send(ending)


def _rule_while_wanted(line: Line, request: Request, connection: _socket.socket) -> Decision | None:
    """A lookup can take long. If the client ends meanwhile, SIGIO ends this process."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGIO})
    fcntl.fcntl(connection, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(connection, fcntl.F_SETFL, os.O_ASYNC)
    try:
        if select.select([connection], [], [], 0)[0]:
            os._exit(0)  # it has ended already
        return ruling.rule(line, request)
    finally:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())


def _refuse(request: Request, decision: Decision, outcome: str = "") -> None:
    """The rest of the line goes on, so this must not say that nothing was run."""
    reason = decision.judgement.refusals[0]
    outcome = outcome or f"{escape(quoted(request.words[0]))} was not run"
    rows = [
        f"rosh: refused, {outcome}: {escape(reason.message)}",
        *details(decision.text, reason),
        f"  policy: {escape(decision.context.policy.name)}",
    ]
    _say(request, "\n".join(rows) + "\n")
    audit.record(decision.text, decision.context, decision.judgement, None)


def _run(
    request: Request, decision: Decision, connection: _socket.socket
) -> tuple[bytes, tuple[Note, ...]]:
    """Run the command to its end. Gives the last answer for the client, and the notes."""
    if any(command.entry.obeys_input for command in decision.judgement.needs.brokered):
        nothing = {0: os.open(os.devnull, os.O_RDONLY)}
        request = request._replace(descriptors=request.descriptors | nothing)
    _join_group(request.client)
    kernel.adopt_orphans()
    permit = grant.allowed(decision)
    supervised = bool(permit.restrictions and permit.restrictions.supervision)
    launch = Launch(permit)
    try:
        command = keeper.fork(lambda: _become_command(request, launch))
        connection.send(client.STARTED)  # no sooner, or a signal to the group could miss it
        status = _follow(command, connection, supervised)
        return _ending(status, supervised), launch.finish(shell_status(status)).notes
    finally:
        _kill_the_rest()
        launch.close()


def _ending(status: int, supervised: bool) -> bytes:
    if os.WIFSIGNALED(status):
        return client.KILLED + bytes([os.WTERMSIG(status)])
    code = os.WEXITSTATUS(status)
    if supervised and code > 128:  # a supervisor reports signal N as status 128+N
        return client.KILLED + bytes([code - 128])
    return client.EXITED + bytes([code])


def _run_gated(
    request: Request, decision: Decision, connection: _socket.socket
) -> tuple[bytes, tuple[Note, ...]]:
    """Like `_run`, with a proxy that judges each redirect."""
    from rosh.broker.gate import Gate

    gate = Gate(
        decision,
        refuse=lambda hop: _refuse(request, hop, "a redirect was not followed"),
        complain=lambda message: _complain(request, RunError(message)),
    )
    gated = decision.copy()
    gated.judgement.needs.environment.update(gate.open())
    ending, notes = _run(request, gated, connection)
    if ending.startswith(client.EXITED):
        ending = client.EXITED + bytes([gate.status(ending[-1])])
    return ending, notes


def _join_group(process: int) -> None:
    """Join the client's process group, so that the command gets Ctrl-C and may read a terminal."""
    try:
        os.setpgid(0, os.getpgid(process))
    except OSError:
        return  # the client has left the session, and the terminal with it
    finally:
        # Drop the signals that were sent to the earlier group.
        while signal.sigtimedwait(client.PASSED_ON, 0):
            pass


def _become_command(request: Request, launch: Launch) -> NoReturn:
    above = max([2, *request.descriptors]) + 1
    copies = {
        number: fcntl.fcntl(held, fcntl.F_DUPFD_CLOEXEC, above)
        for number, held in request.descriptors.items()
    }
    close_all_but(*copies.values())
    for number, copy in copies.items():
        os.dup2(copy, number)
    for number in client.PASSED_ON:
        signal.signal(number, signal.SIG_IGN if number in request.ignored else signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    try:
        launch.start()
    except RunError as error:
        _complain(request._replace(descriptors=copies), error)
        raise


def _follow(command: int, connection: _socket.socket, supervised: bool) -> int:
    """Pass the client's signals on until the command ends, and give its wait status."""
    while True:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == command:
                return ended[1]
        try:
            numbers = connection.recv(64, _socket.MSG_DONTWAIT)
        except BlockingIOError:
            signal.sigwait(keeper.WAKERS)
            continue
        except ConnectionError:
            numbers = b""
        if not numbers:  # the client was killed
            os.kill(command, signal.SIGKILL)
            return os.waitpid(command, 0)[1]
        for number in filter(client.PASSED_ON.__contains__, numbers):
            # If this process got the signal too, the whole group did, and so the command has it.
            if not signal.sigtimedwait([number], 0):
                _signal(command, number, supervised)


def _signal(command: int, number: int, supervised: bool) -> None:
    if not supervised:
        os.kill(command, number)
        return
    from rosh.run.process.family import Family

    Family().send(number)  # the command lies below two processes that block all signals


def _kill_the_rest() -> None:
    """No process that holds an opening or a credential outlives its command."""
    try:
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                from rosh.run.process.family import Family

                Family().kill()
                os.waitpid(-1, 0)
    except ChildProcessError:
        return


def _complain(request: Request, error: Exception) -> None:
    known = isinstance(error, RunError | PolicyError | audit.AuditError)
    message = str(error) if known else f"internal error: {error!r}"
    _say(request, f"rosh: {escape(request.words[0])}: {escape(message)}\n")


def _say(request: Request, rows: str) -> None:
    try:
        if rows and 2 in request.descriptors:
            os.write(request.descriptors[2], os.fsencode(rows))
    except OSError:
        return
