"""Why a text in a program's own language is refused."""

from __future__ import annotations

from rosh.judge.reasons import cite
from rosh.policy.entry import ArgumentSpec, Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Risk, Spanned
    from rosh.judge.inquiry import Inquiry


class Objection(Exception):
    """The clause completes a sentence that starts with the text, such as "the SQL ..."."""

    def __init__(self, clause: str, hint: str = "", risk: Risk | None = None) -> None:
        super().__init__(clause)
        self.clause, self.hint, self.risk = clause, hint, risk

    def report(self, inquiry: Inquiry, entry: Entry, subject: str, at: Spanned) -> None:
        message = f"{subject} {self.clause}"
        cause = ArgumentSpec(refuse=message, risk=self.risk)
        inquiry.ask("embedded-program", message, at, self.hint, cite(entry), cause)


def credential(name: str) -> Objection:
    return Objection(f"reads {name}, which can hold credentials", risk="unsafe")
