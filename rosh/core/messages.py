"""A judgement as text for people and agents, and as JSON."""

from __future__ import annotations

from rosh.base.text import escape
from rosh.judge.judgement import Judgement
from rosh.judge.reasons import Reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from rosh.base.notes import Note


_MOST_REASONS = _MOST_NOTES = 3
_EXCERPT = 160


def refusal(text: str, judgement: Judgement, policy: str, advice: str = "") -> str:
    """The whole message for a line that was not run. Some agents never see the status."""
    # Each message is shown once, at its first place: `rm a; rm b` gives the same one twice.
    reasons = list({reason.message: reason for reason in reversed(judgement.refusals)}.values())
    reasons.sort(key=judgement.refusals.index)
    lead = "syntax error" if judgement.syntax else "refused"
    rows = []
    for number, reason in enumerate(reasons[:_MOST_REASONS]):
        opening = "  also: " if number else f"rosh: {lead}, nothing was run: "
        # A person's answer is about the whole line, which the reasons after it show anyway.
        whole_line = (reason.start, reason.end) == (0, len(text))
        general = len(reasons) > 1 and whole_line and not reason.rule
        rows += [opening + escape(reason.message), *details("" if general else text, reason)]
    if len(reasons) > _MOST_REASONS:
        rows.append(f"  and {len(reasons) - _MOST_REASONS} more")
    if not judgement.syntax:
        rows.append(f"  policy: {escape(policy)}" + (f" ({escape(advice)})" if advice else ""))
    return "\n".join(rows) + "\n"


def note_rows(notes: Sequence[Note]) -> str:
    """The first few notes as text. More rows would teach their reader to skip them."""
    return "".join(f"rosh: note: {escape(note.message)}\n" for note in notes[:_MOST_NOTES])


def details(text: str, reason: Reason) -> list[str]:
    """The rows under a reason's message: its place in the line, and its hint."""
    rows = _point(text, reason.start, reason.end) if text else []
    return [*rows, f"  hint: {escape(reason.hint)}"] if reason.hint else rows


def _point(text: str, start: int, end: int) -> list[str]:
    """The row of the line that holds a span, and a row of carets under that span."""
    start = min(start, len(text.rstrip("\n")))
    first = text.rfind("\n", 0, start) + 1
    last = len(text) if (found := text.find("\n", start)) < 0 else found
    left = first if last - first <= _EXCERPT else max(first, start - _EXCERPT // 2)
    right = min(last, left + _EXCERPT)
    number = f"line {text.count(chr(10), 0, start) + 1}: " if "\n" in text.strip() else ""
    before = number + ("..." if left > first else "") + escape(text[left:start])
    marked = escape(text[start : min(end, right)])
    after = escape(text[min(max(start, end), right) : right]) + ("..." if right < last else "")
    return [f"  {before}{marked}{after}", f"  {' ' * _width(before)}{'^' * max(1, _width(marked))}"]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return int(wcswidth(text))


def as_json(judgement: Judgement) -> dict[str, object]:
    """The public form of a verdict."""
    reasons = [
        {
            "code": reason.code,
            "message": escape(reason.message),
            "start": reason.start,
            "end": reason.end,
            "hint": reason.hint and escape(reason.hint),
            "rule": reason.rule and escape(reason.rule.text),
        }
        for reason in judgement.reasons
    ]
    notes = [{"code": note.code, "message": escape(note.message)} for note in judgement.notes]
    return {
        "verdict": judgement.verdict,
        "basis": judgement.basis,
        "reasons": reasons,
        "notes": notes,
    }
