"""The example lines that a policy file and its catalogue hold."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from rosh.policy.entry import Entry
from rosh.policy.layers import Layer
from rosh.policy.model import Table


class Example(NamedTuple):
    line: str
    allowed: bool
    source: str


def own(table: Table, source: str) -> Iterator[Example]:
    """The examples at a policy's top level, or those of an entry and its subcommands."""
    yield from (Example(line, True, source) for line in table.get("allows", ()))
    yield from (Example(line, False, source) for line in table.get("refuses", ()))
    for inner in table.get("subcommands", {}).values():
        yield from own(inner, source)


def programs(layer: Layer, wanted: Collection[str]) -> list[str]:
    """The programs that a file describes. If `wanted` is not empty, only those among them."""
    names = set() if layer.kind == "project" else layer.source().names()
    return sorted(names.intersection(wanted) if wanted else names)


def of_program(layer: Layer, name: str) -> list[Example]:
    return [example for file, table in layer.source().tables(name) for example in own(table, file)]


def build_whole(entry: Entry) -> None:
    """Raise PolicyError for a fault in any subcommand, even one that no example uses."""
    for inner in entry.subcommands.values():
        build_whole(inner)
