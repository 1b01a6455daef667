"""One command as the line calls it, while its arguments are being judged."""

from __future__ import annotations

from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN, Branches, Scope
from rosh.judge.files import paths
from rosh.judge.inquiry import Inquiry
from rosh.judge.needs import Destination
from rosh.policy.entry import ArgumentSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from rosh.base.terms import Opening, Role

    # commands.check, which is passed in because the commands inside a command lead back to it.
    CommandCheck = Callable[[Inquiry, Scope, list[Argument]], Branches]

# The roles of an argument that is run: as a command, or as a line for a shell.
RUNNING_ROLES: frozenset[Role] = frozenset({"COMMAND", "BASH", "SH"})


class Invocation:
    def __init__(
        self, inquiry: Inquiry, scope: Scope, words: list[Argument], check_command: CommandCheck
    ) -> None:
        self.inquiry, self.scope, self.words = inquiry, scope, words
        self.check_command = check_command
        self.folders = [scope.folders[0]]  # the last is where it works, after options such as -C
        self.values: dict[Role, list[Argument]] = {}
        self.resolved: dict[tuple[str, int], str] = {}  # curl's --resolve, by name and port
        self.refusing: list[ArgumentSpec] = []  # the operands that it is refused for
        self.recursive = self.follows = False
        self.runs_code = False  # one of its arguments opens an overlay
        # the shell's state after a command that it runs, as `command cd` does
        self.after: Branches | None = None
        self.openings: set[Opening] = set()  # those for this command alone
        self.destinations: list[Destination] = []
        self.maybe_of_processes: list[str] = []  # its paths that may lie in /proc
        self.spelled: tuple[str, ...] = ()  # kept by brokered.spelling

    @property
    def wraps(self) -> bool:
        """Whether it has been given a command or a line to run."""
        return not RUNNING_ROLES.isdisjoint(self.values)

    def open(self, openings: tuple[Opening, ...]) -> None:
        """Record openings. An overlay is for the whole line, and the others for this command."""
        for opening in openings:
            if opening == "overlay":
                self.runs_code = True
            else:
                self.openings.add(opening)

    def check_inner(self, words: list[Argument]) -> Branches:
        """Judge a command that this one starts."""
        scope = self.scope._replace(folders=(self.folders[-1],))
        return self.check_command(self.inquiry, scope, words)

    def check_paths(self, values: list[Argument], content: bool) -> list[tuple[Argument, str]]:
        """Judge paths that it reads. Gives those that are allowed, each with its real place."""
        named = (
            paths.absolute(self.folders[-1], v.text) if v.text[:1] != UNKNOWN else v.text
            for v in values
        )
        self.maybe_of_processes += [
            path for path in named if "/proc" in path or UNKNOWN + "/" in path
        ]
        # Programs differ in which paths their -C applies to, so each folder counts.
        found = (
            (value, paths.check(self.inquiry, folder, value, content))
            for folder in self.folders
            for value in values
        )
        return [(value, real) for value, real in found if real]

    def insert(self, after: Argument, options: set[str]) -> bool:
        """Put options into the line's text after a word, if that word has a place of its own."""
        alone = [word.end for word in self.words].count(after.end) == 1
        placed = alone and self.inquiry.cursor.in_line and UNKNOWN not in after.text
        if placed:
            self.inquiry.needs.insertions.setdefault(after.end, set()).update(options)
        return placed
