"""The console of `roshctl approve`, which takes waiting lines from its sockets."""

import asyncio
import contextlib
import json
import os
import pwd
import secrets
import signal
import socket
from collections.abc import Awaitable, Callable
from functools import partial

from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import Layout, Window
from prompt_toolkit.layout.controls import FormattedTextControl

from rosh import __version__
from rosh.review import group, transport
from rosh.review.answer import SOCKET, Answer
from rosh.review.desk import Desk
from rosh.review.dialog import Dialog, Waiting
from rosh.review.display import application
from rosh.review.request import Request
from rosh.review.trial import Trial

_LARGEST_REQUEST = 64 * 1024 * 1024
_SOCKET_CHECK = 0.5  # seconds between two looks at whether the socket is still there
_IDLE = "Waiting for lines that need approval. Ctrl-C closes the console."
_LEFT = "its caller stopped waiting"
_Admit = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[Waiting | None]]


class Console:
    """Puts waiting lines to the person, in the order of their arrival.

    They come from this user's shells, and from the locked accounts that this user answers for.
    """

    def __init__(self, desk: Desk, folder: str) -> None:
        self._desk, self._folder = desk, folder
        self._queue: list[Waiting] = []
        keys = KeyBindings()
        for key in ("c-c", "c-d"):
            keys.add(key)(lambda event: event.app.exit(exception=EOFError))
        idle = Layout(Window(FormattedTextControl(_IDLE), wrap_lines=True))
        self._idle = application(desk.terminal, desk.environment, idle, keys)

    async def serve(self) -> None:
        """Returns when the person leaves. The waiting shells see their connections close."""
        with contextlib.ExitStack() as own_socket, contextlib.ExitStack() as group_socket:
            await self._open(own_socket)
            await self._listen(group_socket, group.listen(), self._admit_locked)
            loop, asking = asyncio.get_running_loop(), asyncio.ensure_future(self._ask())
            for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, asking.cancel)
            # Cleaners of temporary files, and the end of a login, delete sockets that are in use.
            while not (await asyncio.wait([asking], timeout=_SOCKET_CHECK))[0]:
                if not os.path.lexists(os.path.join(self._folder, SOCKET)):
                    own_socket.close()
                    await self._open(own_socket)
            with contextlib.suppress(EOFError, asyncio.CancelledError):
                await asking

    async def _open(self, closing: contextlib.ExitStack) -> None:
        await self._listen(
            closing, closing.enter_context(transport.listen(self._folder)), self._admit_own
        )

    async def _listen(
        self, closing: contextlib.ExitStack, listener: socket.socket, admit: _Admit
    ) -> None:
        server = await asyncio.start_unix_server(
            partial(self._accept, admit),
            sock=listener,
            limit=_LARGEST_REQUEST,
            backlog=socket.SOMAXCONN,
        )
        closing.callback(server.close)

    async def _ask(self) -> None:
        desk = self._desk
        while True:
            while not self._queue:
                await self._idle.run_async(self._wake, handle_sigint=False)
            waiting = self._queue[0]
            await desk.settle_unasked(waiting)  # an `a` since its arrival may cover it
            if not waiting.answer.done():
                desk.terminal.write("\a")  # the person is most likely in another window
                await Dialog(
                    waiting, desk.grants, desk.terminal, desk.environment, self._behind
                ).run()
            desk.report(self._queue.pop(0))

    def _behind(self) -> int:
        return sum(not waiting.answer.done() for waiting in self._queue[1:])

    def _wake(self) -> None:
        if self._queue and self._idle.future and not self._idle.future.done():
            self._idle.exit(result="")

    async def _accept(
        self, admit: _Admit, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        # Whatever a connection does wrong ends that connection, which its shell takes as a refusal.
        errors = (OSError, ValueError, LookupError, TypeError, RecursionError)
        with contextlib.closing(writer), contextlib.suppress(*errors, asyncio.CancelledError):
            if not (waiting := await admit(reader, writer)):
                writer.write(transport.encode({"note": "the approval console is another user's"}))
                return
            self._queue.append(waiting)
            self._wake()
            hang_up = asyncio.ensure_future(_hang_up(reader, waiting))
            try:
                answer = await asyncio.shield(waiting.answer)
            finally:
                hang_up.cancel()
            writer.write(
                transport.encode({"approved": bool(answer.approver), "note": answer.remark})
            )
            await writer.drain()

    async def _admit_own(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> Waiting | None:
        pid, uid = transport.peer(writer.get_extra_info("socket"))
        if uid != os.geteuid():
            return None
        waiting = await self._desk.receive(await self._hear(reader, writer), _caller(pid))
        waiting.start_trial = lambda: writer.write(transport.encode({"trial": True}))
        return waiting

    async def _admit_locked(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> Waiting | None:
        pid, uid = transport.peer(writer.get_extra_info("socket"))
        if not group.may_answer(os.geteuid(), uid):
            return None
        writer.write(
            transport.encode({"version": __version__, "timeout": self._desk.config.timeout})
        )
        request = Request.decode(json.loads(await reader.readline()))
        name = pwd.getpwuid(uid).pw_name
        return await self._desk.receive(
            request._replace(account=name), f"the account {name} (pid {pid})"
        )

    async def _hear(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Request:
        number, timeout = secrets.randbits(128), self._desk.config.timeout
        proof = transport.proof_file(self._folder, number)
        writer.write(
            transport.encode({"version": __version__, "timeout": timeout, "proof": number})
        )
        try:
            line = await reader.readline()
            os.lstat(proof)  # a confined peer cannot create this file
        finally:
            transport.remove(proof)
        return Request.decode(json.loads(line))


async def _hang_up(reader: asyncio.StreamReader, waiting: Waiting) -> None:
    """Refuse the line once its shell hangs up, or sends anything but a trial that was asked for."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        if await reader.read(1) == b"{" and waiting.trial:
            waiting.trial = Trial.decode(json.loads(b"{" + await reader.readline())["trial"])
            await reader.read(1)
    waiting.settle(Answer(remark=_LEFT))


def _caller(pid: int) -> str:
    """The program that started the waiting shell, from the kernel rather than from the request."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            parent = int(file.read().rpartition(b")")[2].split()[1])
        with open(f"/proc/{parent}/comm", "rb") as file:
            return f"{os.fsdecode(file.read().strip())} (pid {parent})"
    except OSError:
        return "an unknown program"
