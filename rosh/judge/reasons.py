"""A reason says why a part of a line is refused, or may run only in the sandbox."""

from __future__ import annotations

from rosh.base.records import Record
from rosh.policy.entry import ArgumentSpec, Entry
from rosh.policy.model import Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Literal

    from rosh.base.terms import Verdict
    from rosh.judge.codes import Code
    from rosh.policy.model import CommandKind

    # A doubt refuses nothing: it makes an allowed line confined, where it would have been proved.
    Weight = Literal["deny", "ask", "doubt"]


class Citation(Record):
    """The part of a policy that decided: a pattern rule, a catalogue entry or a setting."""

    name: str  # the pattern, the command or the setting
    source: str = ""  # its file
    rule: Rule | None = None  # if it is a pattern rule

    @property
    def text(self) -> str:
        if self.rule:
            return f'"{self.name}" = {self.rule.verdict} in {self.source}'
        return f"{self.name} in {self.source}" if self.source else self.name


class Reason(Record):
    weight: Weight
    code: Code
    message: str
    start: int
    end: int
    hint: str | None = None
    rule: Citation | None = None
    command: str = ""  # the command that was being judged, with its subcommands: "git push"
    spec: ArgumentSpec | None = None  # the option or operand at fault
    subject: str = ""  # the path or the variable at fault
    kind: CommandKind | None = None  # what that command does, which says if an overlay would help


def cite(part: Rule | Entry) -> Citation:
    if isinstance(part, Entry):
        return Citation(part.name, part.source)
    return Citation(part.pattern, part.source, part)


def weight_of(rule: Rule) -> Weight:
    """The weight of a refusing rule. A `secret` is an `ask`, since a person can approve it."""
    return "deny" if rule.verdict == "deny" else "ask"


def strictest(reasons: Iterable[Reason]) -> Verdict:
    weights = {reason.weight for reason in reasons}
    if "deny" in weights:
        return "deny"
    return "ask" if "ask" in weights else "allow"
