"""Which variables a line may set, and pass on to programs."""

from __future__ import annotations

from rosh.base.notes import Note, listing
from rosh.base.patterns import matches_any
from rosh.base.text import quoted
from rosh.judge.bash.scope import COUNTERS, IN_SCRATCH, NUMBER, OPAQUE, SCRATCH, UNKNOWN, Scope
from rosh.judge.cursor import LimitError
from rosh.judge.inquiry import Inquiry
from rosh.judge.reasons import Citation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Spanned


MOST_VARIABLES = 256
_EXPORTABLE, _PROTECTED = Citation("variables.exportable"), Citation("variables.protected")
_LOCALE_NAMES = ("LC_ALL", "LC_CTYPE", "LANG")


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def check_inherited_locale(inquiry: Inquiry, line: Spanned) -> None:
    locales = (inquiry.context.environment.get(name) for name in _LOCALE_NAMES)
    _check_locale(inquiry, next(filter(None, locales), ""), line)


def _check_locale(inquiry: Inquiry, locale: str, at: Spanned) -> None:
    """In encodings such as GBK, a backslash or a bar can be the second half of a character."""
    plain = locale in ("", "C", "POSIX") or locale.lower().endswith((".utf-8", ".utf8"))
    if not plain and not inquiry.text.isascii():
        inquiry.lose_sight(
            "dialect", f"bash may read this text differently in locale {quoted(locale)}", at
        )


def check_overridden(inquiry: Inquiry, line: Spanned) -> None:
    """Refuse to set a variable that the entry of one of the line's programs sets.

    Such a variable is already exported, so even a plain assignment would reach the program.
    """
    state = inquiry.context.call.state
    earlier = state.variables if state else {}
    for name, value in inquiry.needs.environment.items():
        if name in inquiry.findings.assigned and matches_any(
            inquiry.policy.variables.protected, name
        ):
            continue  # refused already, by assign()
        kept = earlier.get(name, value) == value and name not in inquiry.findings.assigned
        if not kept and not matches_any(inquiry.policy.variables.exportable, name):
            message = f"`{name}` cannot be set: rosh sets it for a program of this line"
            inquiry.ask(
                "fixed-variable",
                message,
                inquiry.findings.assigned.get(name, line),
                rule=_EXPORTABLE,
                subject=name,
            )


def assign(
    inquiry: Inquiry, scope: Scope, name: str, value: str, at: Spanned, export: bool = False
) -> Scope:
    """Judge the setting of a variable, by whatever route, and note its value."""
    policy = inquiry.policy
    fixed = policy.environment.get(name)
    if fixed == value:
        return scope  # `PAGER=cat git log` changes nothing
    if name in ("PAGER", "GIT_PAGER") and value == "":
        return scope  # an empty pager is no pager
    if matches_any(policy.variables.protected, name):
        message = f"`{name}` cannot be set: it chooses or configures what runs"
        hint = f"leave it out: the policy sets {name}={fixed}" if fixed is not None else ""
        inquiry.ask("protected-variable", message, at, hint, _PROTECTED, subject=name)
    elif name in COUNTERS:
        inquiry.ask(
            "protected-variable",
            f"`{name}` cannot be set: bash keeps it",
            at,
            "choose another name",
        )
    elif (export or name in inquiry.context.environment) and not matches_any(
        policy.variables.exportable, name
    ):
        message = f"`{name}` is not among the variables that a line may pass to programs"
        hint = f"{name}=VALUE; on its own sets a variable for this shell alone"
        inherited = name in inquiry.context.environment
        inquiry.ask(
            "exported-variable", message, at, "" if inherited else hint, _EXPORTABLE, subject=name
        )
    inquiry.findings.assigned.setdefault(name, inquiry.cursor.outer or at)
    if name in _LOCALE_NAMES:
        _check_locale(inquiry, value, at)
    if len(scope.variables) >= MOST_VARIABLES and name not in scope.variables:
        raise LimitError(f"it sets more than {MOST_VARIABLES} variables")
    if scope.value(name) == OPAQUE:
        inquiry.exits.may_abort(scope)  # it may be a constant
    vague = UNKNOWN in value and value not in (NUMBER, OPAQUE, SCRATCH, IN_SCRATCH)
    return scope.assign(name, UNKNOWN if vague else value)


def note_read(inquiry: Inquiry, scope: Scope, name: str) -> None:
    """The line reads this variable. Add a note if it would have got the caller's value in bash."""
    if name in inquiry.context.inherited and name not in scope.variables:
        note_withheld(inquiry, [name])


def note_withheld(inquiry: Inquiry, names: list[str]) -> None:
    """Add a note if the policy hides or changes any of these variables, which the line reads."""
    inherited, given = inquiry.context.inherited, inquiry.context.environment
    hidden = [name for name in names if name in inherited and name not in given]
    changed = [name for name in names if inherited.get(name, given.get(name)) != given.get(name)]
    if hidden:
        message = f"the policy hides these variables: {listing(sorted(hidden))}"
        inquiry.needs.notes.append(Note("setting", message))
    elif changed:
        message = f"the policy changes these variables: {listing(sorted(changed))}"
        inquiry.needs.notes.append(Note("setting", message))
