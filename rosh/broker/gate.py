"""The way out for `curl -L`: a proxy that judges each host before it connects there.

It speaks SOCKS4a, in which a client names a host and then talks to it directly, TLS included.
"""

from __future__ import annotations

import contextlib
import os
import secrets
import socket
import threading
from collections.abc import Callable
from typing import NoReturn

from rosh.base.errors import REFUSED
from rosh.broker import pins
from rosh.core.decide import Decision, decide
from rosh.core.hosts import failures

_CONNECT = b"\4\1"  # SOCKS version 4, and its command for connecting
_GRANTED, _REJECTED = b"\0\x5a" + bytes(6), b"\0\x5b" + bytes(6)
_PROXY_FAILED, _CANNOT_CONNECT = 97, 7  # curl's statuses
_LONGEST_FIELD = 256


class Gate:
    """For one command. Its process is the worker's child, and is killed with the command's."""

    def __init__(
        self,
        decision: Decision,
        refuse: Callable[[Decision], None],
        complain: Callable[[str], None],
    ) -> None:
        self._context, self._resolved = decision.context, decision.judgement.needs.redirects or {}
        self._program = decision.judgement.needs.brokered[-1].entry.name
        self._refuse, self._complain = refuse, complain
        self._key = secrets.token_hex(16)  # without it, any local account could use the proxy
        self._worker_end, self._gate_end = socket.socketpair()

    def open(self) -> dict[str, str]:
        """Start it, and give the variables that lead curl through it."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            if not os.fork():
                self._serve(listener)
            proxy = f"socks4a://{self._key}@127.0.0.1:{listener.getsockname()[1]}"
        return {"all_proxy": proxy, "no_proxy": "", "NO_PROXY": ""}

    def status(self, reported: int) -> int:
        """curl gives one status for every refusal by a proxy. Replace it with the real cause's."""
        with contextlib.suppress(BlockingIOError):
            if reported in (_PROXY_FAILED, _CANNOT_CONNECT):
                return self._worker_end.recv(4096, socket.MSG_DONTWAIT)[-1]
        return reported

    def _serve(self, listener: socket.socket) -> NoReturn:
        try:
            self._worker_end.close()
            threading.Thread(target=self._accept, args=(listener,), daemon=True).start()
            self._gate_end.recv(1)  # returns when the worker is gone
        finally:
            os._exit(0)

    def _accept(self, listener: socket.socket) -> None:
        while True:
            threading.Thread(target=self._attend, args=listener.accept()[:1], daemon=True).start()

    def _attend(self, client: socket.socket) -> None:
        with contextlib.suppress(OSError), client:
            head = client.recv(8, socket.MSG_WAITALL)
            if head[:2] != _CONNECT:
                return
            if not secrets.compare_digest(_field(client), self._key.encode()):
                return
            named = head[4:7] == bytes(3)  # the address 0.0.0.x says that a host's name follows
            host = os.fsdecode(_field(client)) if named else socket.inet_ntoa(head[4:])
            server = self._connect(host, int.from_bytes(head[2:4]))
            client.sendall(_GRANTED if server else _REJECTED)
            if server:
                with server:
                    back = threading.Thread(target=_pass_on, args=(server, client), daemon=True)
                    back.start()
                    _pass_on(client, server)
                    back.join()

    def _connect(self, host: str, port: int) -> socket.socket | None:
        decision = self._judge(host, port)
        if decision.judgement.refusals:
            self._refuse(decision)
            self._gate_end.send(bytes([REFUSED]))
            return None
        addresses = [address for lookup in decision.lookups for address in lookup.addresses]
        given = [place.name for place in decision.judgement.needs.brokered[-1].destinations]
        cause = None
        for address in addresses or given:
            try:
                server = socket.create_connection((address, port))
            except OSError as error:
                cause = error.strerror
            else:
                server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return server
        self._complain(f"cannot connect to {host} port {port}: {cause}")
        self._gate_end.send(bytes([_CANNOT_CONNECT]))
        return None

    def _judge(self, host: str, port: int) -> Decision:
        """A hop is allowed if the command could have named it."""
        resolve = self._resolved.get((host.lower(), port))
        url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        words = [self._program, *(("--resolve", resolve) if resolve else ()), url]
        decision = decide(pins.text_of(words), self._context)
        return decision._replace(
            judgement=decision.judgement.refused_for(*failures(decision.lookups))
        )


def _field(client: socket.socket) -> bytes:
    field = b""
    while len(field) < _LONGEST_FIELD and (byte := client.recv(1)) not in (b"", b"\0"):
        field += byte
    return field


def _pass_on(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)
