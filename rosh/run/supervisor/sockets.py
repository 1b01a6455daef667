"""Telling which sockets a line tried to reach. Nothing here lets it reach one."""

from __future__ import annotations

import _socket
import errno
import os
import sys

from rosh.base.paths import inside_any
from rosh.run.sandbox.confinement import Confinement
from rosh.run.sandbox.kernel import AT_FDCWD, failure
from rosh.run.sandbox.landlock import UNIX_ABI
from rosh.run.supervisor.journal import Journal
from rosh.run.supervisor.listener import Call
from rosh.run.supervisor.lookup import Lookup

_LONGEST_ADDRESS = 128
_DNS = b"\0\x35"
_MAPPED = bytes(10) + b"\xff\xff"


class Sockets:
    def __init__(self, confinement: Confinement, lookup: Lookup, journal: Journal) -> None:
        self._confinement, self._lookup, self._journal = confinement, lookup, journal
        self._overlay = "overlay" in confinement.openings

    def socket(self, call: Call) -> None:
        """The filter sends only the sockets that it would refuse."""
        family = call.integer(0)
        if family == _socket.AF_UNIX:
            # A note needs the address, which comes only with `connect`. So the line gets one end
            # of a closed pair, which can never be connected to anything else.
            kept, other = _socket.socketpair()
            other.close()
            return call.give(kept.detach(), call.integer(1) & os.O_CLOEXEC)
        if family in (_socket.AF_INET, _socket.AF_INET6):
            # Libraries make an IPv6 socket as they load, to see whether there is such a thing.
            self._journal.add("network", sure=family == _socket.AF_INET)
        raise failure(errno.EPERM)

    def connect(self, call: Call) -> None:
        address = call.memory(1, max(0, min(call.integer(2), _LONGEST_ADDRESS)))
        family, openings = int.from_bytes(address[:2], sys.byteorder), self._confinement.openings
        if family == _socket.AF_UNIX and "unix" not in openings:
            self._note_service(call, address[2:])
            if not (self._overlay and self._confinement.level >= UNIX_ABI):
                raise failure(errno.EPERM)
        elif self._overlay and "network" not in openings and _is_elsewhere(family, address):
            self._journal.add("network")
        call.proceed()

    def _note_service(self, call: Call, address: bytes) -> None:
        if address.startswith(b"\0"):
            if not self._overlay:  # where such names are the line's own
                self._journal.add("service", "@" + os.fsdecode(address.replace(b"\0", b"")))
            return
        path = os.fsdecode(address.partition(b"\0")[0])
        with self._lookup.find(call, AT_FDCWD, path) as place:  # a missing one is just missing
            if not inside_any(place.real, self._confinement.writable):
                self._journal.add("service", place.real)


def _is_elsewhere(family: int, address: bytes) -> bool:
    """Whether an address lies beyond an overlay's own loopback, which has no name server."""
    if family == _socket.AF_INET:
        host = address[4:8]
    elif family == _socket.AF_INET6:
        host = address[8:24].removeprefix(_MAPPED)
    else:
        return False
    local = host.lstrip(b"\0") in (b"", b"\1") or (len(host) == 4 and host[0] == 127)
    return not local or address[2:4] == _DNS
