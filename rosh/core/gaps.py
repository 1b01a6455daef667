"""Saying where a policy that was read from another tool's file is looser than that file."""

from __future__ import annotations

from rosh.core.decide import Decision, preview
from rosh.judge.context import Context
from rosh.policy.model import Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

OPEN_OUTSIDE = (
    "reading outside the workspace is allowed, where the imported rules would ask; "
    "to settle it, set `external_directory` in them, or `outside_workspace` in a policy"
)


def bearing_on(decision: Decision) -> list[str]:
    """The gaps to warn of with this line. A refused line gets none, since nothing ran."""
    context = decision.context
    if decision.judgement.verdict != "allow":
        return []
    gaps = list(context.policy.gaps)
    opens = context.policy.opens_outside and not context.policy.outside_workspace
    if opens and reads_outside(decision.text, context):
        gaps.append(OPEN_OUTSIDE)
    return gaps


def reads_outside(text: str, context: Context) -> Literal["does", "may"] | None:
    """Whether an allowed line names a file outside the workspace, or could compute one."""
    closed = context.policy._replace(outside_workspace=(Rule("*", "deny", "", True, ""),))
    match preview(text, context._replace(policy=closed)).verdict:
        case "deny":
            return "does"
        case "ask":
            return "may"
    return None
