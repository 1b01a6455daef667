"""What the readers of database clients share."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable

from rosh.base.paths import expand_home
from rosh.base.patterns import matches_any
from rosh.base.text import quoted
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import Invocation
from rosh.judge.programs import destinations
from rosh.judge.programs.objection import Objection
from rosh.policy.entry import Entry


def check_orders(
    invocation: Invocation, entry: Entry, orders: Iterable[Argument], read: Callable[[str], None]
) -> None:
    """Judge the queries or commands for a server. `read` raises Objection for one that writes."""
    for word in orders:
        try:
            read(word.text.replace(UNKNOWN, "x"))
        except Objection as objection:
            # A computed text is refused now only if it plainly writes. The broker judges the rest.
            if UNKNOWN not in word.text or objection.risk == "unsafe":
                objection.report(invocation.inquiry, entry, "the query", word)


def connect(invocation: Invocation, entry: Entry, host: Argument, pin: str = "") -> None:
    """Judge the server that a line names. A client offers its stored password to any server."""
    inquiry = invocation.inquiry
    earlier = len(invocation.destinations)
    destinations.check(invocation, entry._replace(pin=pin), [host])
    for name in (place.name for place in invocation.destinations[earlier:]):
        # The broker has replaced a name by its address, and has judged any computed host itself.
        if inquiry.context.brokered or UNKNOWN in name or destinations.is_trusted(invocation, name):
            continue
        if stored := _stored_password(invocation, entry):
            message = f"`{entry.name}` could send the password in {stored} to {quoted(name)}"
            hint = "allow the host by name in the policy's [hosts]"
            inquiry.ask("host", message, host, hint, subject=name)


def _stored_password(invocation: Invocation, entry: Entry) -> str | None:
    context = invocation.inquiry.context
    variables = [name for name in context.trusted if matches_any(entry.variables, name)]
    files = [path for path in entry.credentials if os.path.exists(expand_home(path, context.home))]
    return next(iter(variables + files), None)
