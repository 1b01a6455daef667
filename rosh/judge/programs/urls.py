"""Web addresses: which host a line would contact, and what the policy says of that host."""

from __future__ import annotations

import ipaddress
import re

from rosh.base.patterns import matches
from rosh.base.text import quoted
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.needs import Host
from rosh.judge.reasons import cite
from rosh.policy.entry import Entry
from rosh.policy.model import Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from rosh.judge.command.invocation import Invocation

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
# Only the spelling that every reader agrees on: no user, escapes, wildcards or closing dot. A
# name that starts with a dash would turn curl's pin into an order to forget one.
_URL = re.compile(
    r"(?:(https?)://)?(\[[0-9a-f:.]+\]|\w[\w-]*(?:\.[\w-]+)*)(?::([1-9]\d{0,4}))?(?:[/?#].*)?",
    re.ASCII | re.IGNORECASE,
)


def check(invocation: Invocation, entry: Entry, urls: list[Argument]) -> None:
    inquiry = invocation.inquiry
    for word in invocation.words:
        if word.origin != "literal" or not word.text.isprintable():
            # A line break in a header would start a request of its own.
            message = f"the arguments of `{entry.name}` must be literal, printable text"
            inquiry.ask("url", message, word, "write it out, in single quotes")
            break
    added = [*entry.first]
    for word in urls:
        if word.start == invocation.words[0].start:
            continue  # the entry's default, which is there so that `first` is never left out
        if UNKNOWN in word.text and not _URL.fullmatch(word.text):
            continue  # refused above, and its host is computed
        found = _URL.fullmatch(word.text)
        name = found[2].lower().strip("[]") if found else ""
        address = parse_address(name)
        # 2852039166 and 0xa9.254.1.1 are addresses too.
        if not found or (not address and re.search(r":|(^|\.)(\d+|0x[0-9a-f]*)$", name)):
            message = f"{quoted(word.text)} is not a plain http or https address"
            inquiry.ask("url", message, word, rule=cite(entry))
        elif rule := refusing(inquiry.policy.hosts, name, address):
            inquiry.obey(rule, "host", objection(quoted(name), rule), word, subject=name)
        elif not address:
            port = int(found[3] or (443 if (found[1] or "").lower() == "https" else 80))
            at = inquiry.cursor.outer or word
            host = inquiry.needs.hosts.setdefault((name, port), Host(name, port, at.start, at.end))
            # The address is looked up when the line runs, and arrives in this variable.
            number = list(inquiry.needs.hosts.values()).index(host)
            added.append(entry.pin.replace("{}", f'"${{ROSH_HOST_{number}:?}}"'))
    if not entry.pin or not invocation.insert(invocation.words[0], {" ".join(added)}):
        message = f"rosh cannot tie `{entry.name}` to the addresses that it has checked"
        inquiry.ask(
            "url", message, invocation.words[0], "run it outside eval, backquotes and other shells"
        )


def parse_address(text: str) -> Address | None:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_unspecified:  # Linux connects it to the loopback
        return ipaddress.ip_address("127.0.0.1" if address.version == 4 else "::1")
    return address


def refusing(rules: Sequence[Rule], name: str | None, address: Address | None) -> Rule | None:
    """The rule that refuses a host. No pattern over names can allow a refused address."""
    by_address = either = None
    for rule in rules:
        try:
            network = ipaddress.ip_network(rule.pattern, strict=False)
        except ValueError:
            either = rule if name and matches(rule.pattern.lower(), name) else either
        else:
            if address and address in network:
                by_address = either = rule
    refusals = [rule for rule in (by_address, either) if rule and rule.verdict != "allow"]
    return max(refusals, key=lambda rule: rule.verdict == "deny", default=None)


def objection(subject: str, rule: Rule) -> str:
    return f"{subject} is not a host that the policy allows" + (rule.reason and f": {rule.reason}")
