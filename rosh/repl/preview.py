"""What Enter would do, worked out for each keystroke."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from rosh.base.errors import UsageError
from rosh.judge.judgement import Judgement
from rosh.repl.aliases import expand
from rosh.repl.plan import OWN, Misuse, literal, plan
from rosh.repl.tokens import scan
from rosh.review.answer import has_console
from rosh.session import Session
from rosh.syntax import ParseError, open_here_document, parse

_LONGEST = 20_000  # characters; judging more on each keystroke would make typing slow


class Preview(NamedTuple):
    kind: Literal["allowed", "refused", "unfinished", ""] = ""  # empty for a quiet note
    message: str = ""
    hint: str | None = None
    marks: tuple[tuple[int, int], ...] = ()  # the refused parts, as they were typed


def unfinished(typed: str, aliases: Mapping[str, str]) -> bool:
    """Whether bash would read another row before it ran this text."""
    try:
        text = expand(typed, aliases).text
        parse(text + "\n")
    except UsageError:
        return False
    except ParseError as error:
        return error.kind == "incomplete"
    last = scan(text + "x")[-1]
    continued = (len(text) - len(text.rstrip("\\"))) % 2 == 1 and last.kind != "comment"
    return continued or open_here_document(text + "\n")


def preview(typed: str, session: Session, aliases: Mapping[str, str]) -> Preview:
    if len(typed) > _LONGEST:
        return Preview("unfinished", "a long text: it is judged when you press Enter")
    try:
        line = expand(typed, aliases)
        parts = plan(line.text)
    except UsageError as error:
        return Preview("refused", f"refused: {error}")
    except Misuse as error:
        mark = line.typed(error.start, error.end)
        return Preview("refused", f"refused: {error.message}", None, (mark,))
    if not parts.text:
        if not parts.before:
            return Preview()
        name = literal(parts.before[-1].words[0], {}) or ""
        return Preview("allowed", f"allowed: {name} {OWN[name]}" if name in OWN else "allowed")

    judgement = session.preview(parts.text)
    open_ended = "<<" in parts.text or parts.text.endswith("\\")
    if judgement.verdict == "allow" and open_ended and unfinished(typed, aliases):
        return Preview("unfinished", "unfinished: Enter starts the next row")
    if judgement.verdict == "allow":
        confined = judgement.basis == "confined" and judgement.reasons
        why = f", confined by the kernel: {judgement.reasons[0].message}" if confined else ""
        why = f", but {judgement.notes[0].message}" if judgement.notes else why
        return Preview("allowed", "allowed" + why)
    reasons = judgement.refusals
    if judgement.syntax == "incomplete":
        return Preview("unfinished", f"unfinished: {reasons[0].message}")
    marks = tuple(line.typed(parts.offset + r.start, parts.offset + r.end) for r in reasons)
    if _half_a_name(typed[marks[0][0] :], session):
        return Preview("", reasons[0].message, None, marks)
    message = f"{_outlook(judgement, session)}: {reasons[0].message}"
    return Preview("refused", message, reasons[0].hint, marks)


def _outlook(judgement: Judgement, session: Session) -> str:
    """The words before a refusal's reason, which say whether anybody would be asked."""
    policy = session.policy
    if judgement.syntax:
        return "syntax error"
    if judgement.verdict == "deny":
        return "refused"
    if policy.locked:
        return f"needs approval by {policy.approvers}" if policy.approvers else "refused"
    return "needs approval" if session.ask or has_console(session.context.inherited) else "refused"


def _half_a_name(word: str, session: Session) -> bool:
    """Whether the word is the start of a known command's name.

    Every command is unknown until its last letter is typed, and that is not shown as a refusal.
    """
    names = {*session.policy.commands, *OWN} if word.isalnum() else set()
    return word not in names and any(name.startswith(word) for name in names)
