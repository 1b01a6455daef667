"""The judging of one line: its inputs, and the parts that every check reports to."""

from __future__ import annotations

from rosh.base.records import Record
from rosh.base.text import quoted
from rosh.judge.context import Context
from rosh.judge.cursor import Budget, Cursor, Exits
from rosh.judge.files.disk import Disk
from rosh.judge.files.secrets import Secrets
from rosh.judge.findings import Findings
from rosh.judge.needs import Needs
from rosh.judge.reasons import Citation, Reason, cite, weight_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from rosh.base.terms import Spanned
    from rosh.judge.bash.scope import Branches, Scope
    from rosh.judge.codes import Code
    from rosh.judge.reasons import Weight
    from rosh.policy.entry import ArgumentSpec
    from rosh.policy.model import Rule
    from rosh.syntax.nodes import Command, Function


class Definition(Record):
    """A function of the line's, and the point at which the walk met it."""

    function: Function
    scope: Scope
    cursor: Cursor


class Inquiry:
    def __init__(
        self,
        text: str,
        context: Context,
        disk: Disk,
        walk: Callable[[Inquiry, Command, Scope], Branches],
    ) -> None:
        self.text, self.context, self.policy, self.disk = text, context, context.policy, disk
        self.secrets = Secrets.of(context.policy, context.home, disk)
        self.walk = walk  # flow.walk, for the words and commands that hold further commands

        self.findings, self.needs = Findings(), Needs()
        self.cursor, self.exits, self.budget = Cursor(text), Exits(), Budget()
        self.defined: dict[int, Definition] = {}  # by the id of the function's node

    @property
    def top_folder(self) -> str:
        """The workspace, or else the real folder in which the line starts."""
        return self.context.workspace or self.disk.resolve(self.context.folder)

    def within(self, cursor: Cursor, own_process: bool = False) -> _Detour:
        """Move the cursor for the length of a `with` block.

        With `own_process`, the block is a subshell, so an `exit` or an error in it does not affect
        this shell.
        """
        return _Detour(self, cursor, Exits() if own_process else self.exits)

    def reason(
        self,
        weight: Weight,
        code: Code,
        message: str,
        at: Spanned,
        hint: str = "",
        rule: Citation | None = None,
        spec: ArgumentSpec | None = None,
        subject: str = "",
    ) -> Reason:
        cursor = self.cursor
        at, kind = cursor.outer or at, cursor.kind
        # The catalogue gives a risk only to an entry or option that is known to make a change.
        changes = bool(spec.risk) if spec else cursor.risky and code == "entry"
        if changes and not kind:
            kind = "only_edit"
        return Reason(
            weight,
            code,
            message,
            at.start,
            at.end,
            hint or None,
            rule,
            cursor.command,
            spec,
            subject,
            kind,
        )

    def add(self, reason: Reason) -> None:
        self.findings.reasons.append(reason)

    def ask(
        self,
        code: Code,
        message: str,
        at: Spanned,
        hint: str = "",
        rule: Citation | None = None,
        spec: ArgumentSpec | None = None,
        subject: str = "",
    ) -> None:
        """Refuse the line, unless a person approves it."""
        self.add(self.reason("ask", code, message, at, hint, rule, spec, subject))

    def obey(
        self, rule: Rule, code: Code, message: str, at: Spanned, hint: str = "", subject: str = ""
    ) -> None:
        """Refuse the line with this rule's verdict: `deny`, or else `ask`."""
        self.add(self.reason(weight_of(rule), code, message, at, hint, cite(rule), None, subject))

    def doubt(self, code: Code, message: str, at: Spanned, rule: Citation | None = None) -> None:
        """Let the line run only in the sandbox."""
        self.add(self.reason("doubt", code, message, at, "", rule))

    def doubt_files(
        self, code: Code, message: str, at: Spanned, rule: Citation | None = None
    ) -> None:
        """Like `doubt`, where the current command may open files that the judge cannot name."""
        self.doubt(code, message, at, rule)
        self.needs.mark_unseen()
        if not self.cursor.in_git:
            self.needs.mark_exposed()

    def lose_sight(self, code: Code, message: str, at: Spanned) -> None:
        """Like `doubt`, where any program may run, and may open any file."""
        self.doubt(code, message, at)
        self.needs.mark_unseen()
        self.needs.mark_exposed()

    def written(self, at: Spanned) -> str:
        """The text of a span, as it stands in the line."""
        return self.cursor.source[at.start : at.end]

    def quote(self, at: Spanned) -> str:
        return quoted(self.written(at))


class _Detour:
    def __init__(self, inquiry: Inquiry, cursor: Cursor, exits: Exits) -> None:
        self._inquiry, self._inside = inquiry, (cursor, exits)
        self._outside = inquiry.cursor, inquiry.exits

    def __enter__(self) -> None:
        self._inquiry.cursor, self._inquiry.exits = self._inside

    def __exit__(self, *error: object) -> None:
        self._inquiry.cursor, self._inquiry.exits = self._outside
