"""Saying where a policy that was read from another tool's file is looser than that file."""

from __future__ import annotations

from rosh.core.decide import Decision, preview
from rosh.policy.model import Rule

OPEN_OUTSIDE = (
    "reading outside the workspace is allowed, where the imported rules would ask; "
    "to settle it, set `external_directory` in them, or `outside_workspace` in a policy"
)


def bearing_on(decision: Decision) -> list[str]:
    """The gaps to mention with a line. A refused line has slipped through none."""
    context = decision.context
    if decision.judgement.verdict != "allow":
        return []
    gaps = list(context.policy.gaps)
    if context.policy.opens_outside and not context.policy.outside_workspace:
        closed = context.policy._replace(outside_workspace=(Rule("*", "ask", "", True, ""),))
        if preview(decision.text, context._replace(policy=closed)).refusals:
            gaps.append(OPEN_OUTSIDE)
    return gaps
