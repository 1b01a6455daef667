"""Text for people and agents: refusals, and lines made safe for a terminal."""

from rosh.judge.verdict import Reason, Verdict

REFUSED = 126
USAGE = 2
ADVICE = "this shell is read-only; ask its user to make the change"

_MOST_REASONS = 3
_EXCERPT = 160
# Python calls these printable, but they draw nothing: the grapheme joiner, Hangul and Khmer
# fillers, variation selectors and the blank Braille pattern.
_BLANK = (
    (0x34F, 0x34F),
    (0x115F, 0x1160),
    (0x17B4, 0x17B5),
    (0x180B, 0x180F),
    (0x2800, 0x2800),
    (0x3164, 0x3164),
    (0xFE00, 0xFE0F),
    (0xFFA0, 0xFFA0),
    (0xE0100, 0xE01EF),
)


def escape(text: str) -> str:
    """Spell out control, bidi and zero-width characters, and bytes that are not UTF-8."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(map(_spell, text))


def _spell(character: str) -> str:
    code = ord(character)
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    if character.isprintable() and not any(low <= code <= high for low, high in _BLANK):
        return character
    return character.encode("unicode_escape").decode()


def refusal(text: str, verdict: Verdict, policy: str, advice: str = ADVICE) -> str:
    """The whole message for a line that was not run. Some agents never see the status."""
    reasons = [reason for reason in verdict.reasons if reason.verdict != "allow"]
    lead = "syntax error" if verdict.syntax else "refused"
    rows = []
    for number, reason in enumerate(reasons[:_MOST_REASONS]):
        opening = "  also: " if number else f"rosh: {lead}, nothing was run: "
        # A person's answer is about the whole line, which the reasons after it show anyway.
        general = reasons[1:] and not reason.rule and (reason.start, reason.end) == (0, len(text))
        rows += [opening + escape(reason.message), *details("" if general else text, reason)]
    if len(reasons) > _MOST_REASONS:
        rows.append(f"  and {len(reasons) - _MOST_REASONS} more")
    if not verdict.syntax:
        rows.append(f"  policy: {escape(policy)} ({advice})")
    return "\n".join(rows) + "\n"


def details(text: str, reason: Reason) -> list[str]:
    """The rows under a reason's message: its place in the line, and its hint."""
    rows = _point(text, reason.start, reason.end) if text else []
    return [*rows, f"  hint: {escape(reason.hint)}"] if reason.hint else rows


def _point(text: str, start: int, end: int) -> list[str]:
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


def as_json(verdict: Verdict) -> dict[str, object]:
    """The public form of a verdict."""
    reasons = [
        {
            "message": escape(reason.message),
            "start": reason.start,
            "end": reason.end,
            "hint": reason.hint and escape(reason.hint),
            "rule": reason.rule and escape(reason.rule),
        }
        for reason in verdict.reasons
    ]
    return {"verdict": verdict.verdict, "basis": verdict.basis, "reasons": reasons}
