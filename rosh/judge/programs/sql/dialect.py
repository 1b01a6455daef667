"""What is known of one kind of server: its harmless functions, and its secrets."""

from collections.abc import Container
from functools import cache
from typing import Literal, NamedTuple

from rosh.base import resources
from rosh.judge.programs.objection import Objection
from rosh.judge.programs.sql.tokens import Statement

DialectName = Literal["postgres", "mysql", "sqlite"]


class Dialect(NamedTuple):
    """Each list is a key of policies/sql/NAME.toml, which describes it."""

    name: DialectName
    functions: frozenset[str] = frozenset()
    other_functions: frozenset[str] = frozenset()
    keywords: frozenset[str] = frozenset()
    secret_names: frozenset[str] = frozenset()
    secret_tables: frozenset[str] = frozenset()
    explain_options: frozenset[str] = frozenset()
    pragmas: frozenset[str] = frozenset()
    settings: frozenset[str] = frozenset()

    def check_calls(self, statement: Statement, aliases: Container[int] = ()) -> None:
        """Any name before a parenthesis is a call, but for the aliases at these places."""
        for place, token in enumerate(statement[:-1]):
            if statement[place + 1].keyword != "(" or not token.name:
                continue
            if place in aliases and not self.may_act(token.name):
                continue
            qualified = place > 1 and statement[place - 1].keyword == "."
            name = f"{statement[place - 2].text}.{token.text}" if qualified else token.text
            plain = name.lower()
            if self.name == "postgres":
                plain = plain.removeprefix("pg_catalog.")
            if plain not in self.functions and plain not in self.keywords:
                raise unknown_function(name)

    def may_act(self, name: str) -> bool:
        """Whether the server has a function of this name that is not known to only read."""
        # A later version has functions that the lists do not.
        system = self.name == "postgres" and name.startswith("pg_")
        return (system or name in self.other_functions) and name not in self.functions


def unknown_function(name: str) -> Objection:
    return Objection(f"calls {name}, which is not a function that is known to only read")


@cache
def load(name: DialectName) -> Dialect:
    import tomllib

    lists: dict[str, frozenset[str]] = {}
    for file in (f"{name}.toml", f"{name}-functions.toml"):
        with open(f"{resources.POLICIES}/sql/{file}", "rb") as source:
            for key, words in tomllib.load(source).items():
                lists[key] = lists.get(key, frozenset()).union(words.split())
    return Dialect(name, **lists)
