"""Text to an immutable tree, by bash's grammar. What the tree cannot account for is an error."""

from rosh.syntax.grammar import Parser
from rosh.syntax.nodes import ParseError, Script
from rosh.syntax.source import LIMIT_NESTING, TOO_DEEP, Findings

__all__ = ["LIMIT_LENGTH", "LIMIT_NESTING", "ParseError", "open_here_document", "parse"]

LIMIT_LENGTH = 1 << 20  # bytes of UTF-8


def parse(text: str) -> Script:
    """Raises ParseError, and nothing else."""
    return _parse(text, Findings())


def open_here_document(text: str) -> bool:
    """Whether the text ends inside a here-document, which `parse` accepts as bash does."""
    findings = Findings()
    try:
        _parse(text, findings)
    except ParseError as error:
        return error.kind == "incomplete" and findings.open_document
    return findings.open_document


def _parse(text: str, findings: Findings) -> Script:
    _check_characters(text)
    try:
        lines = Parser(text, range(len(text) + 1), findings).lines()
    except RecursionError:  # within LIMIT_NESTING, but the caller had used up the stack
        raise ParseError("limit", TOO_DEEP, 0, len(text)) from None
    return Script(lines, findings.posix, findings.bang_parenthesis)


def _check_characters(text: str) -> None:
    try:
        size = len(text.encode("utf-8", "surrogateescape"))
    except UnicodeEncodeError as error:
        message = "this is half of a UTF-16 pair, not a character"
        raise ParseError("invalid", message, error.start, error.start + 1) from None
    if size > LIMIT_LENGTH:
        raise ParseError("limit", "the text is longer than the limit of 1 MiB", 0, 0)
    if (at := text.find("\0")) >= 0:
        raise ParseError("invalid", "a command cannot hold a NUL character", at, at + 1)
    # Bash marks quoting with these two bytes, and in places mistakes the text's for its own.
    for mark in "\x01\x7f":
        if (at := text.find(mark)) >= 0:
            message = f"bash can misread this control character; write it as $'\\x{ord(mark):02x}'"
            raise ParseError("unsupported", message, at, at + 1)
