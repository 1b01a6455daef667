"""The policy that an importer puts together, and its account of what did not carry over."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal, cast

from rosh.policy.model import Table

if TYPE_CHECKING:
    from rosh.base.terms import Verdict
    from rosh.policy.importers.regexes import Patterns

Section = Literal["rules", "paths", "outside_workspace"]
# rosh's rules see one command at a time, without its redirects or the variables set before it.
BEYOND_A_COMMAND = r"[|;&<>]|\A\w+="
WEAKEST_FIRST: tuple[Verdict, ...] = ("allow", "ask", "deny")


class Conversion:
    def __init__(self, origin: str) -> None:
        self.origin = origin  # the tool whose rules these are
        self.settings: Table = {}
        self.sections: dict[Section, Table] = {"rules": {}, "paths": {}, "outside_workspace": {}}
        # Messages for the user, about three kinds of rule that did not carry over as written:
        self.notes: list[str] = []  # those whose loss lets nothing more through
        self.lost: list[str] = []  # refusals that rosh has no way to write
        self.spanning: list[str] = []  # refusals that only a whole line's text could match
        self.covers_other_tools = False  # the source has rules for tools such as an editor
        self.ignores_case = False  # the source ignores case in paths, and rosh does not
        self.opens_outside = False  # the source asks before a read outside the workspace

    def add(self, section: Section, pattern: str, verdict: Verdict, reason: str = "") -> None:
        """Put a rule last, where it outweighs all before it."""
        rules = self.sections[section]
        rules.pop(pattern, None)
        rules[pattern] = {"verdict": verdict, "reason": reason} if reason else verdict

    def add_prefix(self, words: str, verdict: Verdict, reason: str = "") -> None:
        """A rule for the commands that start with these very words."""
        if verdict == "allow" and {"*", "?"} & set(words):
            self.leave_out(words, verdict, "rosh would read a wildcard in it")
            return
        if re.search(BEYOND_A_COMMAND, words):
            self.leave_spanning(words, verdict)
            if verdict == "allow":
                return
        self.add("rules", f"{words.replace('*', '?')} *".lstrip(), verdict, reason)

    def add_expression(
        self, what: str, patterns: Patterns | None, verdict: Verdict, reason: str = ""
    ) -> None:
        """Rules for a regular expression. A refusal may come out wider, but an allow may not."""
        if patterns is None or (verdict == "allow" and not patterns.exact):
            self.leave_out(what, verdict, "its expression cannot be written with wildcards")
            return
        if any(re.search(BEYOND_A_COMMAND, text) for text in patterns.texts):
            self.leave_spanning(what, verdict)
        rules = self.sections["rules"]
        denials = {text: rule for text, rule in rules.items() if verdict_of(rule) == "deny"}
        for text in patterns.texts:
            self.add("rules", text, verdict, reason)
        if not patterns.exact:
            self.notes.append(f"`{what}` is widened to: {', '.join(patterns.texts)}")
            # A widened `ask` must not outweigh a denial, so the denials move to the end again.
            for text in denials if verdict == "ask" else ():
                del rules[text]
                rules[text] = denials[text]

    def leave_out(self, what: str, verdict: Verdict, why: str) -> None:
        """Account for a rule that rosh has no way to write."""
        if verdict == "allow":
            self.notes.append(f"`{what}` is left out: {why}")
        else:
            self.lost.append(f"`{what}` ({verdict}) is not enforced: {why}")

    def leave_spanning(self, what: str, verdict: Verdict) -> None:
        """Account for a rule with a pipe, a redirect or the like in it."""
        why = "a rule in rosh sees one command's words"
        if verdict == "allow":
            self.leave_out(what, verdict, why)
        else:
            self.spanning.append(f"`{what}` ({verdict}) is not enforced: {why}")

    def pass_over(self, key: str) -> None:
        self.covers_other_tools = True
        self.notes.append(f"`{key}` has no meaning in a shell, and is left out")

    @property
    def gaps(self) -> list[str]:
        """What the source refuses, and the policy may not."""
        return [*self.lost, *self.spanning]

    @property
    def table(self) -> Table:
        """The policy, as the table that reading a policy file would give."""
        heading = {"format": 1, "summary": f"imported from {self.origin}", "extends": "readonly"}
        filled = {name: rules for name, rules in self.sections.items() if rules}
        return heading | self.settings | filled


def verdict_of(rule: str | Table) -> Verdict:
    return cast("Verdict", rule if isinstance(rule, str) else rule["verdict"])
