"""What the judge says about a line."""

from __future__ import annotations

from rosh.base.records import Record
from rosh.judge.needs import Needs
from rosh.judge.reasons import Citation, Reason, strictest
from rosh.policy.entry import ArgumentSpec, Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from rosh.base.notes import Note
    from rosh.base.terms import Basis, Verdict


class Step(Record):
    """One command that the line can run, or one redirect that writes."""

    kind: Literal["command", "redirect"]
    words: tuple[str, ...]  # a computed word stands as it was written; a redirect is (">", file)
    folder: str  # where it runs
    verdict: Verdict
    start: int
    end: int
    entry: Entry | None = None  # the deepest subcommand that the policy describes
    named: int = 1  # how many words it takes to name that entry: 4 in `git -C src push origin`
    options: tuple[ArgumentSpec, ...] = ()  # its known options, and any operand that refuses
    rule: Citation | None = None

    @property
    def name(self) -> str:
        """The step without its arguments: `git push`, or a redirect's operator."""
        return self.entry.name if self.entry else self.words[0]


class Judgement(Record):
    refusals: tuple[Reason, ...]  # the most restrictive first
    doubts: tuple[Reason, ...]  # why the line counts on the sandbox
    steps: tuple[Step, ...]
    needs: Needs
    syntax: Literal["invalid", "incomplete"] | None = None  # if bash would not accept the text
    waived: tuple[Reason, ...] = ()  # the refusals that an overlay takes back

    @property
    def verdict(self) -> Verdict:
        return strictest(self.refusals)

    @property
    def basis(self) -> Basis | None:
        if self.refusals:
            return None
        return "confined" if self.doubts else "proved"

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """Why the line is refused, or else why it is only confined."""
        return self.refusals or self.doubts

    @property
    def notes(self) -> tuple[Note, ...]:
        """The notes that are known before the line runs."""
        return () if self.refusals else tuple(dict.fromkeys(self.needs.notes))

    def refused_for(self, *reasons: Reason) -> Judgement:
        """This judgement with more refusals, which go first among those of their weight."""
        return self._replace(refusals=in_order((*reasons, *self.refusals)))


def in_order(refusals: tuple[Reason, ...]) -> tuple[Reason, ...]:
    return tuple(sorted(refusals, key=lambda reason: reason.weight != "deny"))


def only_for(reason: Reason, syntax: Literal["invalid", "incomplete"] | None = None) -> Judgement:
    """The judgement on a text that is refused for one reason, without being judged further."""
    return Judgement((reason,), (), (), Needs(), syntax)
