"""Making a command use the addresses that rosh checked.

If the program looked the name up again, it could get other addresses. A pin is the option or
variable that tells it which to use, such as curl's --resolve.
"""

from __future__ import annotations

from rosh.base.text import shell_word
from rosh.core.decide import Decision
from rosh.judge.needs import Brokered, Destination

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from rosh.core.hosts import Lookup


def text_of(words: Sequence[str]) -> str:
    """The line that runs exactly these words."""
    return " ".join(map(shell_word, words))


def with_addresses(words: Sequence[str], command: Brokered, decision: Decision) -> tuple[str, ...]:
    """The words, with an address in place of each name that has no other pin."""
    changed = list(words)
    for destination, lookup in _looked_up(command, decision):
        if not destination.pin:
            number = sum(1 for end in _ends(words) if end < destination.place)
            word, address = changed[number], _preferred(lookup)
            start = word.lower().rindex(destination.name)
            rest = word[start + len(destination.name) :]
            shown = _bracketed(address) if rest.startswith(":") else address
            changed[number] = word[:start] + shown + rest
    return tuple(changed)


def add(words: Sequence[str], command: Brokered, decision: Decision) -> None:
    """Add the entry's first options, and the pins that are options or variables, to the needs."""
    needs, options = decision.judgement.needs, list(command.entry.first)
    for destination, lookup in _looked_up(command, decision):
        name, equals, value = destination.pin.partition("=")
        if equals and name.isidentifier():
            needs.environment[name] = _filled(value, lookup)
        elif destination.pin:
            options.append(text_of(_filled(destination.pin, lookup).split()))
    # An option that a subcommand lists follows that subcommand, and any other the program.
    ends, placed = _ends(words), dict[int, list[str]]()
    for option in dict.fromkeys(options):
        listed = option.split()[0].strip("'").partition("=")[0] in command.entry.options
        placed.setdefault(ends[command.named - 1 if listed else 0], []).append(option)
    for place, added in placed.items():
        needs.insertions.setdefault(place, set()).add(" ".join(added))


def _looked_up(command: Brokered, decision: Decision) -> list[tuple[Destination, Lookup]]:
    lookups = {(lookup.host.name, lookup.host.port): lookup for lookup in decision.lookups}
    named = [place for place in command.destinations if (place.name, place.port) in lookups]
    return [(place, lookups[place.name, place.port]) for place in dict.fromkeys(named)]


def _ends(words: Sequence[str]) -> list[int]:
    """Where each word ends in `text_of` them."""
    ends = [-1]
    for word in words:
        ends.append(ends[-1] + 1 + len(shell_word(word)))
    return ends[1:]


def _filled(template: str, lookup: Lookup) -> str:
    listed = ",".join(map(_bracketed, lookup.addresses))
    return (
        template.replace("{}", f"{{name}}:{{port}}:{listed}")
        .replace("{name}", lookup.host.name)
        .replace("{port}", str(lookup.host.port))
        .replace("{address}", _preferred(lookup))
    )


def _preferred(lookup: Lookup) -> str:
    """One address, IPv4 if there is one: many servers on `localhost` do not listen on IPv6."""
    return min(lookup.addresses, key=lambda address: ":" in address)


def _bracketed(address: str) -> str:
    return f"[{address}]" if ":" in address else address
