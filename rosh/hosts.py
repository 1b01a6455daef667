"""Looks up the hosts of a line that is about to run, and ties it to the addresses that pass."""

import socket

from rosh.judge import urls
from rosh.judge.account import cite
from rosh.judge.verdict import Needs, Reason, Verdict
from rosh.policy.model import Policy


def pinned(verdict: Verdict, needs: Needs, policy: Policy) -> Verdict:
    """The program gets no lookup of its own, whose answer could differ from this one."""
    pins = {}
    refusals = []  # all of them, since no person may approve a line that holds a `deny`
    for number, (name, port, start, end) in enumerate(needs.hosts):
        try:
            answers = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            message = f"the address of `{name}` cannot be looked up, and so not checked: {error}"
            refusals.append(Reason("ask", message, start, end))
            continue
        addresses = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
        for address in addresses:
            if rule := urls.refusing(policy.hosts, None, urls.parse_address(address)):
                message = urls.objection(f"`{name}` is at {address}, which", rule)
                refusals.append(Reason(rule.verdict, message, start, end, None, cite(rule)))
        listed = ",".join(f"[{address}]" if ":" in address else address for address in addresses)
        pins[f"ROSH_HOST_{number}"] = f"{name}:{port}:{listed}"
    if refusals:
        refusals.sort(key=lambda reason: reason.verdict != "deny")
        return Verdict(refusals[0].verdict, None, tuple(refusals), verdict.steps)
    return verdict._replace(needs=needs._replace(environment={**needs.environment, **pins}))
