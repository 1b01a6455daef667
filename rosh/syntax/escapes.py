"""The escapes of `$'...'`."""

import re

_ESCAPE = re.compile(
    rb"\\(?:([0-7]{1,3})|x([0-9A-Fa-f]{1,2})|(u[0-9A-Fa-f]{1,4}|U[0-9A-Fa-f]{1,8})|c(\\\\|.)|(.))",
    re.DOTALL,
)
_LETTERS = dict(zip(b"abeEfnrtv\\'\"?", b"\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def unescape(text: str) -> str:
    """The value in a UTF-8 locale. Raises ValueError where that depends on bash's build."""
    value = _ESCAPE.sub(_replace, text.encode("utf-8", "surrogateescape"))
    return value.partition(b"\0")[0].decode("utf-8", "surrogateescape")


def _replace(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, unicode, control, letter = match.groups()
    if octal:
        return bytes([int(octal, 8) & 0xFF])
    if hexadecimal:
        return bytes([int(hexadecimal, 16)])
    if unicode:
        point = int(unicode[1:], 16)
        if point > 0x10FFFF:
            raise ValueError("not a character")
        return chr(point).encode()
    if control:
        if not control.isascii() or control == b"\\":
            raise ValueError("not a control character")
        return b"\x7f" if control == b"?" else bytes([control[0] & 0x1F])
    if letter == b"x" and match.string.startswith(b"{", match.end()):
        raise ValueError("undocumented")
    return bytes([_LETTERS[letter[0]]]) if letter[0] in _LETTERS else match[0]
