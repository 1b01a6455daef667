"""Looks up the hosts that a line names, and checks their addresses against the policy."""

from __future__ import annotations

import _socket

from rosh.base.records import Record
from rosh.judge.needs import Host
from rosh.judge.programs import destinations
from rosh.judge.reasons import Reason, cite, weight_of
from rosh.policy.model import Policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator


class Lookup(Record):
    host: Host
    addresses: tuple[str, ...]
    error: str = ""  # why there are none


def look_up(host: Host) -> Lookup:
    try:
        # Given as text, the name would load the IDNA codec. The judge lets only ASCII through.
        answers = _socket.getaddrinfo(host.name.encode(), None, 0, _socket.SOCK_STREAM)
    except OSError as error:
        return Lookup(host, (), str(error))
    return Lookup(host, tuple(dict.fromkeys(str(answer[4][0]) for answer in answers)))


def refusals(lookups: Iterable[Lookup], policy: Policy) -> Iterator[Reason]:
    """A reason for each address that the policy refuses."""
    for host, addresses, _ in lookups:
        for address in addresses:
            parsed = destinations.parse_address(address)
            if rule := destinations.refusing(policy.hosts, None, parsed):
                message = destinations.objection(f"`{host.name}` is at {address}, which", rule)
                yield Reason(
                    weight_of(rule), "host", message, host.start, host.end, rule=cite(rule)
                )


def failures(lookups: Iterable[Lookup]) -> Iterator[Reason]:
    """A reason for each host that has no address.

    The policy has not refused such a host, but its command cannot run unchecked.
    """
    for host, addresses, error in lookups:
        if not addresses:
            message = (
                f"the address of `{host.name}` cannot be looked up, and so not checked: {error}"
            )
            yield Reason("ask", "host-lookup", message, host.start, host.end)
