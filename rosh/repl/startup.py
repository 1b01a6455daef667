"""The `promptrc` file: aliases and the choice of keys. Nothing in it is ever run."""

import os

from rosh.base import places
from rosh.base.errors import UsageError
from rosh.repl import commands
from rosh.repl.memory import Memory
from rosh.repl.notices import say
from rosh.repl.plan import Misuse, literal, plan


def read_promptrc(memory: Memory) -> None:
    path = os.path.join(places.config(memory.session.context.inherited), "promptrc")
    if memory.session.policy.locked or not os.path.isfile(path):
        return
    try:
        with open(path, encoding="utf-8-sig") as file:
            rows = file.read().split("\n")
    except (OSError, UnicodeError) as error:
        say(f"{path} was not read: {error}")
        return
    for number, row in enumerate(rows, 1):
        try:
            _apply(memory, row)
        except (Misuse, UsageError) as error:
            say(f"{path}:{number}: {error}")


def _apply(memory: Memory, row: str) -> None:
    parts = plan(row)
    settings = [[literal(w, memory.variables) or "" for w in own.words] for own in parts.before]
    if parts.text or any(words[0] not in ("alias", "set") for words in settings):
        raise UsageError("only `alias NAME='TEXT'` and `set -o vi` can stand here")
    for words in settings:
        commands.perform(memory, words, [], piped=False)
