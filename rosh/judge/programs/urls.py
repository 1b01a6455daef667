"""Web addresses: which host a command would contact."""

from __future__ import annotations

import re

from rosh.base.text import quoted
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.programs import destinations
from rosh.judge.reasons import cite
from rosh.policy.entry import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.judge.command.invocation import Invocation

_URL = re.compile(
    rf"(?:(?P<scheme>https?|\0)://)?{destinations.AUTHORITY}(?:[/?#].*)?", re.ASCII | re.IGNORECASE
)


def check(invocation: Invocation, entry: Entry, urls: list[Argument]) -> None:
    inquiry, program = invocation.inquiry, invocation.words[0]
    for word in invocation.words:
        if not word.text.replace(UNKNOWN, "").isprintable():
            # A line break in a header would start a request of its own.
            inquiry.ask("url", f"the arguments of `{entry.name}` must be printable text", word)
            break
    if not entry.pin:
        message = f"rosh cannot tie `{entry.name}` to the addresses that it has checked"
        inquiry.ask("url", message, program, "its entry needs a `pin`", cite(entry))
    for word in urls:
        # The entry's default only stands in for a missing address, and is not a URL.
        if word != program._replace(text=entry.default):
            check_address(invocation, entry, word)


def check_address(invocation: Invocation, entry: Entry, word: Argument) -> None:
    found = _URL.fullmatch(word.text)
    if not found or not destinations.is_plain(found["name"]):
        message = f"{quoted(word.text)} is not a plain http or https address"
        invocation.inquiry.ask("url", message, word, rule=cite(entry))
        return
    usual = 443 if (found["scheme"] or "").lower() == "https" else 80
    name, port = found["name"].lower(), destinations.port_of(found["port"], usual)
    if (name, port) in invocation.resolved:
        destinations.check_name(invocation, word, name)
    else:
        destinations.reach(invocation, word, name, port, entry.pin)
