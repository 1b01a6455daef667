"""The hosts that a command names, and what the policy says of them.

A reader that finds a host among a program's arguments calls `reach`, and the broker does the rest.
"""

from __future__ import annotations

import ipaddress
import re

from rosh.base.patterns import matches
from rosh.base.text import quoted
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command import brokered
from rosh.judge.needs import Destination, Host
from rosh.judge.reasons import cite
from rosh.policy.entry import Entry
from rosh.policy.model import Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from rosh.judge.command.invocation import Invocation

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
# Only the spelling that every reader agrees on: no user, escapes, wildcards or closing dot. A name
# that starts with a dash would turn curl's pin into an order to forget one. A NUL is computed.
AUTHORITY = (
    r"(?P<name>\[[0-9a-f:.]+\]|[\w\0][\w\0-]*(?:\.[\w\0-]+)*)"
    r"(?::(?P<port>[1-9]\d{0,4}|\d*\0[\d\0]*))?"
)


def check(invocation: Invocation, entry: Entry, words: list[Argument]) -> None:
    """The role HOST: a name or an address, with or without a port."""
    ports = " ".join(word.text for word in invocation.values.get("PORT", ()))
    port = int(ports) if re.fullmatch(r"[0-9]{1,5}", ports) else 0
    for word in words:
        text = f"[{word.text}]" if word.text.count(":") > 1 and "[" not in word.text else word.text
        found = re.fullmatch(AUTHORITY, text, re.ASCII | re.IGNORECASE)
        if found and is_plain(found["name"]):
            reach(invocation, word, found["name"], port_of(found["port"], port), entry.pin)
        else:
            message = f"{quoted(word.text)} is not a plain host name or address"
            invocation.inquiry.ask("url", message, word, rule=cite(entry))


def check_domains(invocation: Invocation, entry: Entry, words: list[Argument]) -> None:
    """The role DOMAIN: a name or an address that a command asks about, and does not connect to.

    The question reaches the name's own DNS servers, so the rules on hosts apply. rosh does not look
    the name up.
    """
    for word in words:
        name = word.text.lower().removesuffix(".") or "."
        if not re.fullmatch(r"[\w\0.*-]+", name, re.ASCII) and not parse_address(name):
            message = f"{quoted(word.text)} is not a plain name or address"
            invocation.inquiry.ask("url", message, word, rule=cite(entry))
        elif check_name(invocation, word, name) and not _is_undecided(name):
            _check_data(invocation, word, name)


def check_name(invocation: Invocation, word: Argument, name: str) -> bool:
    """Apply the policy's rules to a name or an address. Says whether it has passed."""
    if _is_undecided(name):
        return True  # the broker will judge the real one
    inquiry, sample = invocation.inquiry, name.lower().removesuffix(".").replace(UNKNOWN, "x")
    if rule := refusing(inquiry.policy.hosts, sample, parse_address(sample.strip("[]"))):
        inquiry.obey(rule, "host", objection(quoted(name), rule), word, subject=sample)
    return rule is None


def is_trusted(invocation: Invocation, name: str) -> bool:
    """Whether a host may be sent computed words or a password: it is loopback, or listed."""
    sample = name.replace(UNKNOWN, "x")
    return _is_loopback(name) or _listed(invocation, sample, parse_address(name))


def _is_loopback(name: str) -> bool:
    address = parse_address(name)
    return address.is_loopback if address else name == "localhost"


def _check_data(invocation: Invocation, word: Argument, name: str) -> bool:
    """Refuse to send a computed word to a host that is not trusted. Says whether it passed."""
    if not _carries_data(invocation) or is_trusted(invocation, name):
        return True
    message = f"a word that is computed as the line runs may not be sent to {quoted(name)}"
    hint = "write the words out, or allow the host by name in the policy's [hosts]"
    subject = name.replace(UNKNOWN, "x")
    invocation.inquiry.ask("computed-argument", message, word, hint, subject=subject)
    return False


def is_plain(name: str) -> bool:
    """2852039166 and 0xa9.254.1.1 are addresses too, to some programs."""
    if UNKNOWN in name or parse_address(name.strip("[]")):
        return True
    return not re.search(r":|(^|\.)(\d+|0x[0-9a-f]*)$", name.lower())


def port_of(digits: str | None, default: int) -> int:
    if digits is None:
        return default
    return 0 if UNKNOWN in digits else int(digits)


def reach(invocation: Invocation, word: Argument, name: str, port: int, pin: str) -> None:
    """Judge a host that `word` names, and have the broker tie the program to its addresses.

    `port` is the TCP port, or 0. `pin` has a form that docs/catalogue.md lists for that key.
    """
    inquiry, name = invocation.inquiry, name.lower().strip("[]")
    invocation.destinations.append(Destination(name, port, _is_loopback(name), word.start, pin))
    if _is_undecided(name):
        return  # the broker will judge the real one
    if not check_name(invocation, word, name):
        return
    if not _check_data(invocation, word, name) and inquiry.context.brokered:
        return  # the name may be computed too, and looking it up would send it
    if not parse_address(name) and UNKNOWN not in name:
        at = inquiry.cursor.outer or word
        inquiry.needs.hosts.setdefault((name, port), Host(name, port, at.start, at.end))


def _is_undecided(name: str) -> bool:
    """Whether a host is computed, and may yet turn out to be the loopback or a listed address."""
    if UNKNOWN not in name:
        return False
    known = name.replace(UNKNOWN, "")
    return known == "localhost" or not known.strip("0123456789.")


def _carries_data(invocation: Invocation) -> bool:
    if invocation.inquiry.context.brokered:
        return invocation.inquiry.context.brokered == "computed"
    return UNKNOWN in "".join(brokered.spelling(invocation))


def _listed(invocation: Invocation, name: str, address: Address | None) -> bool:
    """Whether a rule allows this host in particular. A rule that allows every host does not."""
    for rule in invocation.inquiry.policy.hosts:
        if rule.verdict != "allow":
            continue
        if network := _network(rule):
            if address and address in network and network.prefixlen:
                return True
        elif rule.pattern.strip("*?.") and matches(rule.pattern.lower(), name):
            return True
    return False


def parse_address(text: str) -> Address | None:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_unspecified:  # Linux connects it to the loopback
        return ipaddress.ip_address("127.0.0.1" if address.version == 4 else "::1")
    return address


def _network(rule: Rule) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    try:
        return ipaddress.ip_network(rule.pattern, strict=False)
    except ValueError:
        return None


def refusing(rules: Sequence[Rule], name: str | None, address: Address | None) -> Rule | None:
    """The rule that refuses a host. No pattern over names can allow a refused address."""
    by_address = either = None
    for rule in rules:
        if network := _network(rule):
            if address and address in network:
                by_address = either = rule
        elif name and matches(rule.pattern.lower(), name):
            either = rule
    refusals = [rule for rule in (by_address, either) if rule and rule.verdict != "allow"]
    return max(refusals, key=lambda rule: rule.verdict == "deny", default=None)


def objection(subject: str, rule: Rule) -> str:
    why = f": {rule.reason}" if rule.reason else ""
    return f"{subject} is not a host that the policy allows{why}"
