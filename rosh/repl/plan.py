"""Separates the prompt's own commands from the part of a line that is bash's.

Those commands can start or end a line, or feed a pipe. What is between them stays one text, so that
it is still judged whole.
"""

from collections.abc import Mapping
from typing import NamedTuple

from rosh.repl.tokens import Token, scan
from rosh.syntax import nodes, parse

OWN = {
    "alias": "defines or lists aliases: alias ll='ls -l'",
    "clear": "clears the screen",
    "exit": "leaves rosh, as does Ctrl-D",
    "fg": "continues a job that Ctrl-Z stopped",
    "help": "lists what may run; `help git` describes one command",
    "history": "lists earlier lines; `history 20` the last twenty",
    "jobs": "lists the stopped jobs; `kill %1` ends one",
    "unalias": "removes aliases; -a removes all",
    "why": "explains the last refusal",
}
# The prompt handles these at the start or end of a line. Anywhere else, bash does.
_SHARED = {"exit", "logout", "clear", "set", "kill"}
_NAMES = {*OWN, *_SHARED, "bg"}
_PRINTING = {"alias", "help", "history", "jobs", "why"}


class Misuse(Exception):
    """One of the prompt's commands, in a place or form that cannot work."""

    def __init__(self, message: str, start: int, end: int) -> None:
        super().__init__(message)
        self.message, self.start, self.end = message, start, end


class Own(NamedTuple):
    """One of the prompt's own commands, and the operator before it."""

    condition: str  # "&&", "||" or ""
    words: tuple[nodes.Word, ...]


class Plan(NamedTuple):
    """A line in three parts: the prompt's commands, the text for bash, and the prompt's again."""

    text: str  # for bash; may be empty
    offset: int = 0  # of that text in the line
    condition: str = ""
    before: tuple[Own, ...] = ()
    feed: Own | None = None  # its output is the text's standard input
    after: tuple[Own, ...] = ()


def plan(text: str) -> Plan:
    tokens = [token for token in scan(text) if token.kind != "comment"]
    named = [t for t in tokens if t.kind == "command" and text[t.start : t.end] in _NAMES]
    if not named:
        return Plan(text if any(text[t.start : t.end] != "\n" for t in tokens) else "")
    try:
        commands = _listed(parse(text))
    except nodes.ParseError:
        return Plan(text)

    start, end, feed = 0, len(text), None
    before: list[Own] = []
    after: list[Own] = []
    while commands and (own := _own(*commands[0])):
        if len(commands) > 1 and commands[1][0] == "||" and not _own(*commands[1]):
            break
        before.append(own)
        start = _after_operator(tokens, own.words[-1].end, end)
        del commands[0]
    while commands and (own := _own(*commands[-1])):
        if any(t.start >= own.words[-1].end and t.kind == "string" for t in tokens if t.end <= end):
            break  # the body of an earlier here-document follows it
        after.insert(0, own)
        end = own.words[0].start
        if own.condition:
            end = max(t.start for t in tokens if t.end <= end and text[t.start] in "&|")
        del commands[-1]
    condition, first = commands[0] if commands else ("", None)
    if isinstance(first, nodes.Pipeline) and not (first.negated or first.timed):
        own = _own("", first.commands[0])
        if own and literal(own.words[0], {}) in _PRINTING:
            feed, start = own, _after_operator(tokens, own.words[-1].end, end)

    for token in named:
        name = text[token.start : token.end]
        if commands and start <= token.start < end and name not in _SHARED:
            places = "at the start or end of a line"
            if name in _PRINTING:
                places += ", or before a |"
            message = f"`{name}` is the prompt's own: it works {places}, with no redirect"
            raise Misuse(message, token.start, token.end)
    rest = text[start:end] if commands else ""
    offset = start + len(rest) - len(rest.lstrip(" \t\n"))
    return Plan(rest.lstrip(" \t\n"), offset, condition, tuple(before), feed, tuple(after))


def only_defines(text: str) -> bool:
    """Whether all that a line does is define functions or set bash's options, which do not last."""
    try:
        commands = _listed(parse(text))
    except nodes.ParseError:
        return False
    return all(isinstance(command, nodes.Function) or _sets(command) for _, command in commands)


def _sets(command: nodes.Command) -> bool:
    match _words(command):
        case ["set", "-o" | "+o"] | ["set"]:
            return False
        case ["set", *_] | ["shopt", "-s" | "-u", _, *_]:
            return True
    return False


def _words(command: nodes.Command) -> list[str | None]:
    words = command.words if isinstance(command, nodes.Simple) else ()
    return [literal(word, {}) for word in words if isinstance(word, nodes.Word)]


def literal(word: nodes.Word, variables: Mapping[str, str]) -> str | None:
    """A word's text with plain variables filled in, or None if bash would have to compute it."""
    pieces = []
    for part in word.parts:
        match part:
            case nodes.Text():
                pieces.append(part.value)
            case nodes.Parameter(prefix="", subscript=None, operator=""):
                pieces.append(variables.get(part.name, ""))
            case _:
                return None
    return "".join(pieces)


def _listed(script: nodes.Script) -> list[tuple[str, nodes.Command]]:
    """The outermost commands, each with the operator that it depends on."""
    listed: list[tuple[str, nodes.Command]] = []
    for command in (command for line in script.lines for command in line.commands):
        if isinstance(command, nodes.Chain):
            listed += zip(("", *command.operators), command.commands, strict=True)
        else:
            listed.append(("", command))
    return listed


def _own(condition: str, command: nodes.Command) -> Own | None:
    if not isinstance(command, nodes.Simple) or command.assignments or command.redirects:
        return None
    words = tuple(word for word in command.words if isinstance(word, nodes.Word))
    match _words(command):
        case ["set", "-o", "vi" | "emacs"]:
            return Own(condition, words)
        case ["kill", *_, str(job)] if job.startswith("%"):
            return Own(condition, words)
        case [name, *_] if name in _NAMES - {"set", "kill"}:
            for word in words:
                if literal(word, {}) is None:
                    message = f"`{name}` takes only plain words and variables; quote it with '...'"
                    raise Misuse(message, word.start, word.end)
            return Own(condition, words)
    return None


def _after_operator(tokens: list[Token], at: int, default: int) -> int:
    return next((t.end for t in tokens if t.start >= at and t.kind == "operator"), default)
