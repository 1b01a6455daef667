"""What a policy knows about one command. docs/catalogue.md describes the file behind it."""

from rosh.hints import Mapping, NamedTuple


# A wholly quoted annotation would make NamedTuple start the compiler, which slows every line.
class Slot(NamedTuple):
    """An option, or a place in the list of operands."""

    names: tuple[str, ...] = ()  # every spelling of an option; empty for an operand
    roles: tuple[str, ...] = ()  # one for each value that it takes
    optional: bool = False  # the value is taken only when attached
    repeats: bool = False  # an operand written `ROLE...`
    summary: str = ""
    zh: str = ""
    refuse: str = ""
    confined: str = ""
    hint: str = ""
    risk: str = ""
    when: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    fold: bool = False
    lifts: bool = False
    last: bool = False
    recursive: bool = False
    follows: bool = False
    opens: tuple[str, ...] = ()
    operands: tuple["Slot", ...] | None = None


class Entry(NamedTuple):
    """A program, a builtin or a subcommand."""

    name: str  # with its parents: "git stash list"
    source: str  # the file that describes it
    summary: str
    zh: str
    syntax: str
    options: Mapping[str, Slot]  # by spelling: "-k", "--key", "-NUM"
    operands: tuple[Slot, ...]
    subcommands: Mapping[str, "Entry"]  # by name and by alias
    refuse: str
    verdict: str  # of a refusal: "ask" or "deny"
    confined: str
    hint: str
    risk: str
    builtin: bool
    effect: str
    default: str
    feeds: bool
    placeholders: tuple[str, ...]
    exclude: tuple[str, ...]
    opens: tuple[str, ...]
    local: bool
    credentials: tuple[str, ...]
    first: tuple[str, ...]
    pin: str
    environment: Mapping[str, str]
    harmless_config: tuple[str, ...]
    allows: tuple[str, ...]
    refuses: tuple[str, ...]
