"""The prompt's own commands. Each adds its output to `rows` and returns a status."""

import shlex
from collections import deque
from typing import NoReturn

from rosh.base.errors import UsageError
from rosh.base.text import escape, escape_rows
from rosh.repl import aliases, jobs
from rosh.repl.memory import Memory


def perform(memory: Memory, words: list[str], rows: list[str], piped: bool) -> int:
    """Raises UsageError for a mistake, and SystemExit to end the prompt."""
    match words:
        case ["alias"] | ["alias", "-p"]:
            rows += [_definition(memory, name) for name in sorted(memory.aliases)]
        case ["alias", *definitions]:
            for definition in definitions:
                rows += _alias(memory, definition)
        case ["unalias", "-a"]:
            memory.aliases.clear()
        case ["unalias", *names] if names:
            for name in names:
                _definition(memory, name)
                del memory.aliases[name]
        case ["set", "-o", mode]:
            memory.vi = mode == "vi"
        case ["clear"] | ["clear", "-x"]:
            print(end="" if memory.dumb else "\x1b[H\x1b[2J", flush=True)
        case ["exit" | "logout"]:
            leave(memory, memory.state.status)
        case ["exit" | "logout", status] if _is_number(status.removeprefix("-")):
            leave(memory, int(status) & 0xFF)
        case ["history"]:
            rows += _history(memory)
        case ["history", count] if _is_number(count):
            rows += deque(_history(memory), maxlen=int(count))
        case ["jobs"]:
            rows += [jobs.row(memory, number) for number in sorted(memory.jobs)]
        case ["fg"] | ["fg", _]:
            return jobs.resume(memory, jobs.find(memory, "".join(words[1:])))
        case ["kill", *names] if names[0] in ("-9", "-KILL", "-TERM") or names[0].startswith("%"):
            for name in names[1:] if names[0].startswith("-") else names:
                jobs.end(memory, jobs.find(memory, name))
        case ["bg", *_]:
            raise UsageError("there are no background jobs here; `fg` continues a stopped one")
        case ["help", "-h" | "--help"]:
            return perform(memory, ["help"], rows, piped)
        case ["help", *topic]:
            from rosh.repl import manual

            session = memory.session
            rows += manual.describe(session, topic) if topic else manual.overview(session, piped)
        case ["why"] if memory.refusal:
            from rosh.repl import manual

            rows += manual.explain(*memory.refusal, memory.session)
        case ["why"]:
            rows.append("Nothing has been refused yet.")
        case _:
            raise UsageError(f"usage: {words[0]} {_USAGE.get(words[0], '')}".rstrip())
    return 0


_USAGE = {
    "exit": "[STATUS]",
    "logout": "[STATUS]",
    "fg": "[%JOB]",
    "history": "[COUNT]",
    "kill": "%JOB...",
    "unalias": "-a | NAME...",
}


def leave(memory: Memory, status: int) -> NoReturn:
    """End the prompt. As in bash, the first attempt only warns if there are stopped jobs."""
    if memory.jobs and not memory.warned_before:
        memory.warned_now = True
        raise UsageError("there are stopped jobs; leaving again will end them")
    raise SystemExit(status)


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 19


def _alias(memory: Memory, definition: str) -> list[str]:
    name, equals, value = definition.partition("=")
    if not equals:
        return [_definition(memory, name)]
    if not aliases.NAME.fullmatch(name):
        raise UsageError(f"`{name}` cannot be the name of an alias")
    memory.aliases[name] = value
    return []


def _definition(memory: Memory, name: str) -> str:
    if name not in memory.aliases:
        raise UsageError(f"{name}: no such alias")
    return escape(f"alias {name}={shlex.quote(memory.aliases[name])}")


def _history(memory: Memory) -> list[str]:
    return [
        f"{number:5}  " + escape_rows(line, "       ")
        for number, line in enumerate(memory.history.lines(), 1)
    ]
