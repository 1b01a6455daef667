"""The policy that an importer puts together, and its account of what did not carry over."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from rosh.policy.model import Table

if TYPE_CHECKING:
    from rosh.base.terms import Verdict

Section = Literal["rules", "paths", "outside_workspace"]


class Conversion:
    def __init__(self, origin: str) -> None:
        self.origin = origin  # the tool whose rules these are
        self.settings: Table = {}
        self.sections: dict[Section, Table] = {"rules": {}, "paths": {}, "outside_workspace": {}}
        self.notes: list[str] = []  # on what is left out or changed, and lets nothing more through
        self.gaps: list[str] = []  # on what the source refuses, and this policy may not
        self.opens_outside = False  # the source asks before a read outside the workspace

    def add(self, section: Section, pattern: str, verdict: Verdict, reason: str = "") -> None:
        """Put a rule last, where it outweighs all before it."""
        rules = self.sections[section]
        rules.pop(pattern, None)
        rules[pattern] = {"verdict": verdict, "reason": reason} if reason else verdict

    def leave_out(self, what: str, verdict: Verdict, why: str) -> None:
        """Account for a rule that rosh has no way to write."""
        if verdict == "allow":
            self.notes.append(f"`{what}` is left out: {why}")
        else:
            self.gaps.append(f"`{what}` ({verdict}) is not enforced: {why}")

    def pass_over(self, key: str) -> None:
        self.notes.append(f"`{key}` has no meaning in a shell, and is left out")

    @property
    def table(self) -> Table:
        """As a policy file's."""
        heading = {"format": 1, "summary": f"imported from {self.origin}", "extends": "readonly"}
        filled = {name: rules for name, rules in self.sections.items() if rules}
        return heading | self.settings | filled
