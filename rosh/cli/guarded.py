"""A line from another machine that only a locked rosh may run. `roshctl mcp --ssh` sends these.

The sender puts GUARD before the line. To bash or any other shell that text means `exit 126`, so the
line never runs there. A locked rosh recognises it, prints GREETING, and judges the line as usual.

One release may send these texts to another, so they cannot change.
"""

import os

from rosh.base.errors import UsageError
from rosh.session import Session

GUARD = "exit 126 # for a locked rosh only; seconds="
GREETING = b"rosh: this login is locked\n"


def guarded(line: str, seconds: float) -> str:
    return f"{GUARD}{seconds}\n{line}"


def carry(session: Session, text: str) -> int:
    """Run the line behind the guard. The session's policy must be locked."""
    policy = session.policy
    given, _, line = text.removeprefix(GUARD).partition("\n")
    try:
        seconds = float(given)
    except ValueError:
        seconds = 0
    if not seconds > 0:
        raise UsageError("nothing was run: the line's guard has no time limit")
    # sshd does not end a command when its client leaves, so the caller's time-out is held here.
    seconds = min(seconds, policy.project_limits.get("seconds", seconds))
    policy = policy._replace(
        project_limits={**policy.project_limits, "seconds": seconds},
        # The MCP server has told its client that the tool changes nothing. So no rule may lift the
        # sandbox, and no write is kept in a draft.
        rules=tuple(rule._replace(confine=True) for rule in policy.rules),
        writes="discarded" if policy.writes == "draft" else policy.writes,
    )
    session.context = session.context._replace(policy=policy)
    os.write(1, GREETING)
    return session.carry(line).result.status
