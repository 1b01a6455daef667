"""What a policy knows about one command. docs/catalogue.md describes the file behind it."""

from __future__ import annotations

from rosh.base.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Literal

    from rosh.base.terms import Completion, Effect, Opening, Reader, Risk, Role, Syntax


class ArgumentSpec(Record):
    """A place for an argument: an option that the command takes, or one of its operands."""

    names: tuple[str, ...] = ()  # every spelling of an option; empty for an operand
    roles: tuple[Role, ...] = ()  # one for each value that it takes
    optional: bool = False  # the value is taken only when attached
    repeats: bool = False  # an operand written `ROLE...`
    summary: str = ""
    zh: str = ""  # the summary in Simplified Chinese
    refuse: str = ""  # why a command that has it is refused
    confined: str = ""  # why a command that has it runs only in the sandbox
    hint: str = ""  # the read-only way to the same end
    risk: Risk | None = None
    when: tuple[str, ...] = ()  # `refuse` or `confined` holds only for a value that matches
    unless: tuple[str, ...] = ()  # or only for a value that does not
    fold: bool = False  # the value is matched in lower case
    needs: str = ""  # another option that must be given too, or this one is refused
    lifts: bool = False  # it makes a refused program allowed, as -t does for tar
    last: bool = False  # every word after it is an operand
    recursive: bool = False  # it makes the command read whole trees
    follows: bool = False  # it makes the command follow the links in those trees
    waits: bool = False  # it makes the command wait, and open files later
    opens: tuple[Opening, ...] = ()
    # How it changes which files a searcher reads. docs/catalogue.md describes each.
    selects: Literal["", "only", "skip", "glob", "type", "hidden", "ignored", "all"] = ""
    # they replace the entry's operands when this option is given
    operands: tuple[ArgumentSpec, ...] | None = None


class Entry(Record):
    """A program, a builtin or a subcommand."""

    name: str  # with its parents: "git stash list"
    source: str  # the file that describes it
    summary: str
    zh: str  # the summary in Simplified Chinese
    syntax: Syntax
    options: Mapping[str, ArgumentSpec]  # by spelling: "-k", "--key", "-NUM"
    operands: tuple[ArgumentSpec, ...]
    subcommands: Mapping[str, Entry]  # by name and by alias
    refuse: str  # why it is refused, unless an option lifts that
    verdict: Literal["ask", "deny"]  # of that refusal
    confined: str  # why it runs only in the sandbox
    hint: str  # the read-only way to the same end
    risk: Risk | None
    builtin: bool
    effect: Effect  # which case in judge/command/builtins.py models what it does to the shell
    reader: Reader | None  # the code that judges what roles cannot, such as SQL
    default: str  # the operand that it assumes when it is given none
    feeds: bool  # it appends computed arguments to the command that it runs, as xargs does
    waits: bool  # it lets time pass, in which files may come and go
    # the texts that it fills in within that command, such as find's {}
    placeholders: tuple[str, ...]
    exclude: tuple[str, ...]  # a searcher's options for skipping a file and a folder by name
    opens: tuple[Opening, ...]
    local: bool  # the program may be the project's own copy
    credentials: tuple[str, ...]  # the secret files that it needs
    variables: tuple[str, ...]  # patterns over the secret variables that it needs
    heeds: tuple[str, ...]  # settings that it would obey, and that the policy may hide from it
    obeys_input: bool  # it takes orders on standard input, and so the broker gives it none
    sends: bool  # it sends files to a client, so the audit log names those that it opens
    consults: tuple[str, ...]  # the files that it reads unasked, in its folder or above
    first: tuple[str, ...]  # options that rosh puts before the line's own
    pin: str  # its option or variable for fixing a host's addresses
    lists_variables: bool  # with no operand, it prints the environment
    subcommand_help: bool  # `--help` right after any subcommand only prints help
    skips: tuple[Literal["hidden", "ignored"], ...]  # the files that a searcher passes over
    environment: Mapping[str, str]  # set for any line that uses it
    harmless_config: tuple[str, ...]  # git's settings that name no program
    note: str  # how its answer differs in the sandbox
    completes: Mapping[str, Completion]  # what Tab offers after an option, or for "operands"
    allows: tuple[str, ...]  # example lines
    refuses: tuple[str, ...]
