"""Which refusals an overlay takes back, since there the line can change nothing real.

Each refusal plays one of three parts:

opens   The command runs code. The line gets an overlay, and the refusal is dropped.
joins   The command edits. The refusal is dropped only if the line has an overlay anyway, since an
        edit alone would vanish and mislead its author. Under `draft`, every line has an overlay.
stands  The refusal is kept. This is so for all the others, and for each of a person's own rules.
"""

from __future__ import annotations

import os

from rosh.base.patterns import matches_command
from rosh.judge.bash.expansion import Argument
from rosh.judge.command.options import Parsed
from rosh.judge.inquiry import Inquiry
from rosh.judge.reasons import Reason
from rosh.policy.model import Policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from rosh.judge.codes import Code
    from rosh.policy.model import CommandKind

    Part = Literal["opens", "joins", "stands"]

_ABOUT_A_COMMAND: tuple[Code, ...] = (
    "entry",
    "argument",
    "unknown-program",
    "unknown-subcommand",
    "computed-subcommand",
)
_RUNNING: tuple[Code, ...] = (
    "computed-program",
    "unknown-argument",
    "unseen-commands",
    "unreadable",
    "evaluation",
    "shell-feature",
    "function",
    "git-setting",
    "embedded-program",
)
_EDITING: tuple[Code, ...] = ("redirect", "output", "descriptor", "variable-name")
_PASSING: tuple[Code, ...] = ("exported-variable", "fixed-variable")
_LOOPBACK = ("/dev/tcp/127.", "/dev/tcp/localhost/", "/dev/udp/127.", "/dev/udp/localhost/")
_BEYOND: dict[CommandKind | None, str] = {
    "need_the_network": "it needs the outside network, which an overlay does not have",
    "change_the_machine": "it acts on the machine itself, which an overlay does not cover",
}
_NOTHING_LASTS = (
    "an edit lasts only to the end of a line here, so make it on the line that runs the code "
    "(`EDIT && pytest`); scratch files can go in $TMPDIR; to keep edits, ask the user for the "
    "draft policy"
)


def kind_of(
    policy: Policy, name: str, words: list[Argument], levels: list[Parsed]
) -> CommandKind | None:
    """What the policy's `commands_that` says of a command."""
    if levels:
        last = levels[-1]
        # `python -m pip install` is `pip install`.
        modules = [n for n, parsed in enumerate(levels[:-1], 1) if parsed.subcommand_flags]
        lead = last.entry.name.split()[max(modules, default=0) :]
        rest = last.after_name
    else:
        lead, rest = [os.path.basename(name)], words[1:]
    text = " ".join([*lead, *(word.text for word in rest[:8])])
    found = [
        start
        for start in policy.commands_that
        if start.startswith(lead[0]) and matches_command(f"{start} *", text)
    ]
    if found:
        return policy.commands_that[max(found, key=len)]
    # A client of a service would only fail in an overlay, where it cannot reach the service.
    served = levels and set(levels[-1].entry.opens) & {"network", "unix"}
    return "need_the_network" if served else None


def settle(inquiry: Inquiry, refusals: tuple[Reason, ...]) -> tuple[bool, tuple[Reason, ...]]:
    """Whether the line runs in an overlay, and the refusals that stand."""
    policy, opened = inquiry.policy, "overlay" in inquiry.needs.openings
    local = inquiry.findings.fit_for_overlay
    parts = ["joins" if reason in local else _part(policy, reason) for reason in refusals]
    overlaid = opened or "opens" in parts or policy.writes == "draft"
    standing = []
    for reason, part in zip(refusals, parts, strict=True):
        if part == "stands":
            standing.append(_explained(reason))
        elif not overlaid:
            edits = policy.writes == "discarded" and reason.code not in _PASSING
            standing.append(reason._replace(hint=_NOTHING_LASTS) if edits else reason)
    return overlaid, tuple(standing)


def _part(policy: Policy, reason: Reason) -> Part:
    code, kind = reason.code, reason.kind
    if reason.weight == "deny":
        return "stands"
    if code in _PASSING:  # the line runs any code anyway, so passing it a variable adds nothing
        return "joins"
    if kind == "run_code" and code in (*_ABOUT_A_COMMAND, "unknown-argument", "output"):
        return "opens"
    if not policy.overlays:
        return "stands"
    if kind in _BEYOND:
        return "stands"
    if code in _ABOUT_A_COMMAND or code in _RUNNING:
        return "joins" if kind == "only_edit" else "opens"
    if code == "protected-variable":  # rosh's own variables steer what it starts outside the line
        return "stands" if reason.subject.startswith("ROSH_") else "joins"
    if code == "network":
        return "joins" if reason.subject.startswith(_LOOPBACK) else "stands"
    return "joins" if code in _EDITING else "stands"


def _explained(reason: Reason) -> Reason:
    if reason.weight == "deny" or reason.code not in _ABOUT_A_COMMAND or reason.kind not in _BEYOND:
        return reason
    message = f"{reason.message}; {_BEYOND[reason.kind]}"
    if reason.code == "unknown-program":  # an allow rule would not help
        return reason._replace(code="beyond-overlay", message=message)
    return reason._replace(message=message)
