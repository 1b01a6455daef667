"""What curl's options say of hosts: a Host header, --resolve, and following redirects."""

from __future__ import annotations

import re

from rosh.base.text import quoted
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.programs import destinations

_PROXIES = ("http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
# curl would pass over an entry that it cannot read, and look the name up.
_ADDRESS = r"(?:[\d.]+|\[[\da-fA-F]*:[\da-fA-F:.]+\])"
_RESOLVE = (
    r"(?P<name>\w[\w.-]{0,252}):(?P<port>[1-9]\d{0,4}):"
    rf"(?P<addresses>{_ADDRESS}(?:,{_ADDRESS})*)"
)


def check(invocation: Invocation, levels: list[Parsed]) -> None:
    parsed = levels[0]
    for word in parsed.values_of("-H"):
        name, _, value = word.text.partition(":")
        # One address can serve many names, and pass a request on by this one.
        if name.strip().lower() == "host" and value.strip():
            host = re.sub(r":\d+$", "", value.strip())
            destinations.check_name(invocation, word, host)
    for word in parsed.values_of("--resolve"):
        _check_resolve(invocation, word)
    if parsed.has("-L"):
        _check_following(invocation, parsed)


def _check_resolve(invocation: Invocation, word: Argument) -> None:
    if UNKNOWN in word.text:
        return
    found = re.fullmatch(_RESOLVE, word.text, re.ASCII)
    addresses = found["addresses"].split(",") if found else []
    if not found or not all(destinations.parse_address(text.strip("[]")) for text in addresses):
        message = f"{quoted(word.text)} is not a plain NAME:PORT:ADDRESS"
        invocation.inquiry.ask("url", message, word)
        return
    invocation.resolved[found["name"].lower(), int(found["port"])] = word.text
    for address in addresses:
        destinations.reach(invocation, word, address, int(found["port"]), "")


def _check_following(invocation: Invocation, parsed: Parsed) -> None:
    """curl cannot check where a redirect leads, so the broker becomes its proxy, and does."""
    inquiry = invocation.inquiry
    causes = [name for name in _PROXIES if inquiry.context.environment.get(name)]
    causes += [option for option in ("--noproxy", "-6") if parsed.has(option)]
    # These would describe the connection to the broker.
    formats = " ".join(word.text for word in parsed.values_of("-w"))
    causes += re.findall(r"%\{(?:(?:remote|local)_\w+|json)\}", formats, re.IGNORECASE)
    if causes:
        message = f"rosh cannot check the redirects of `curl -L` together with {quoted(causes[0])}"
        hint = "-I shows where a redirect leads; fetch that address"
        inquiry.ask("host", message, invocation.words[0], hint)
    if inquiry.context.brokered:
        inquiry.needs.redirects = invocation.resolved
