"""Other people's text, made safe for a terminal, a message or a shell."""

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


def escape_rows(text: str, indent: str = "") -> str:
    """Like `escape`, but newlines stay, and each is followed by the indent."""
    return f"\n{indent}".join(map(escape, text.split("\n")))


def _spell(character: str) -> str:
    code = ord(character)
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    if character.isprintable() and not any(low <= code <= high for low, high in _BLANK):
        return character
    return character.encode("unicode_escape").decode()


def quoted(text: str) -> str:
    """A piece of the line, cut to fit in a message."""
    text = text.replace("\0", "...")
    return f"`{text}`" if len(text) <= 60 else f"`{text[:57]}...`"


def shell_word(text: str) -> str:
    """The text as one word for bash. shlex.quote would import re."""
    return "'" + text.replace("\0", "").replace("'", "'\\''") + "'"
