"""What Enter would do, worked out for each keystroke."""

from collections.abc import Mapping
from typing import NamedTuple

from rosh.base.errors import UsageError
from rosh.repl.aliases import expand
from rosh.repl.plan import OWN, Misuse, literal, plan
from rosh.repl.tokens import scan
from rosh.review.answer import has_console
from rosh.session import Session
from rosh.syntax import ParseError, open_here_document, parse

_LONGEST = 20_000


class Preview(NamedTuple):
    kind: str = ""  # "allowed", "refused" or "unfinished"; empty for a quiet note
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
    asked = judgement.verdict == "ask" and not session.policy.locked
    lead = (
        "needs approval"
        if asked and (session.ask or has_console(session.context.inherited))
        else "refused"
    )
    if judgement.verdict == "ask" and session.policy.locked and session.policy.approvers:
        lead = f"needs approval by {session.policy.approvers}"
    lead = "syntax error" if judgement.syntax else lead
    return Preview("refused", f"{lead}: {reasons[0].message}", reasons[0].hint, marks)


def _half_a_name(word: str, session: Session) -> bool:
    """Every command is unknown until its last letter, which is no cause for alarm."""
    names = {*session.policy.commands, *OWN} if word.isalnum() else set()
    return word not in names and any(name.startswith(word) for name in names)
