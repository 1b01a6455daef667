"""Looks up the hosts of a line, and ties the line to the addresses that pass."""

import socket
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rosh.judge.needs import Host
from rosh.judge.programs import urls
from rosh.judge.reasons import Reason, cite, weight_of
from rosh.policy.model import Policy


class Lookup(NamedTuple):
    host: Host
    addresses: tuple[str, ...]
    error: str = ""  # why there are none


def look_up(host: Host) -> Lookup:
    try:
        answers = socket.getaddrinfo(host.name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        return Lookup(host, (), str(error))
    return Lookup(host, tuple(dict.fromkeys(str(answer[4][0]) for answer in answers)))


def refusals(lookups: Iterable[Lookup], policy: Policy) -> Iterator[Reason]:
    """The policy's word on each address."""
    for host, addresses, _ in lookups:
        for address in addresses:
            if rule := urls.refusing(policy.hosts, None, urls.parse_address(address)):
                message = urls.objection(f"`{host.name}` is at {address}, which", rule)
                yield Reason(
                    weight_of(rule), "host", message, host.start, host.end, rule=cite(rule)
                )


def failures(lookups: Iterable[Lookup]) -> Iterator[Reason]:
    """A name without an address says nothing about the policy, but the line cannot run."""
    for host, addresses, error in lookups:
        if not addresses:
            message = (
                f"the address of `{host.name}` cannot be looked up, and so not checked: {error}"
            )
            yield Reason("ask", "host-lookup", message, host.start, host.end)


def pins(lookups: Iterable[Lookup]) -> dict[str, str]:
    """Variables that spare the program a lookup of its own, whose answer could differ."""
    variables = {}
    for number, (host, addresses, _) in enumerate(lookups):
        listed = ",".join(f"[{address}]" if ":" in address else address for address in addresses)
        variables[f"ROSH_HOST_{number}"] = f"{host.name}:{host.port}:{listed}"
    return variables
