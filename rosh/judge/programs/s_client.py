"""`openssl s_client`, which tells a server the name that it was given to connect to."""

from __future__ import annotations

from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.programs import destinations


def check(invocation: Invocation, levels: list[Parsed]) -> None:
    parsed = levels[-1]
    if not parsed.has("-servername", "-noservername"):
        # The broker puts an address in the name's place, which would get another certificate.
        entry = parsed.entry._replace(pin="-servername {name}")
        destinations.check(invocation, entry, invocation.values.get("HOST", []))
