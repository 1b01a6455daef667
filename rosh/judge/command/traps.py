"""`trap`, whose text runs later, when the shell may be in any state."""

from __future__ import annotations

from rosh.base.notes import Note
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import OPAQUE, UNKNOWN, Scope
from rosh.judge.command import nested
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed

_EXIT = ("EXIT", "0")
_STATE_IS_LOST = Note(
    "setting",
    "rosh carries the folder and variables to the next line with a trap on EXIT; where the line "
    "replaces that trap, its `cd` and assignments are not kept",
)


def check(invocation: Invocation, parsed: Parsed) -> None:
    inquiry, at = invocation.inquiry, invocation.words[0]
    if parsed.given or not parsed.operands:
        return  # it lists signals or traps
    action, *signals = parsed.operands
    for word in signals or [action]:
        if UNKNOWN in word.text or word.origin == "glob" or action.origin == "glob":
            message = f"{inquiry.quote(word)} computes what `trap` acts on"
            inquiry.ask("unseen-commands", message, word, "write the commands and the signals out")
    names = {word.text.upper() for word in signals or [action]}
    if inquiry.context.call.state and names.intersection(_EXIT):
        inquiry.needs.notes.append(_STATE_IS_LOST)
    if not signals or action.text in ("", "-"):
        return  # it ignores a signal, or resets it
    if names & {"DEBUG", "RETURN"}:
        message = "a trap on DEBUG or RETURN runs between the line's own commands"
        inquiry.ask("shell-feature", message, at, "a trap on EXIT, ERR or a signal is allowed")
    nested.check_wrapper(inquiry, "trap", at)
    inquiry.lose_sight("unseen-commands", "`trap` runs its commands later", at)
    if _changes_the_shell(invocation, action) and names.difference(_EXIT):
        message = f"{inquiry.quote(action)} can change the folder or a variable at any moment"
        inquiry.ask("shell-feature", message, action, "trap EXIT instead")


def _changes_the_shell(invocation: Invocation, action: Argument) -> bool:
    """Judge a trap's text, and say whether it can change the folder, a variable or a function."""
    inquiry, later = invocation.inquiry, _at_any_time(invocation.scope)
    earlier, inquiry.findings.assigned = inquiry.findings.assigned, {}
    first_step = len(inquiry.findings.steps)
    with inquiry.within(inquiry.cursor, own_process=True):
        after, _ = nested.text(invocation, later, action)
    assigned = inquiry.findings.assigned
    inquiry.findings.assigned = assigned | earlier
    # An unknown value absorbs an assignment, so the scope alone would not show every change.
    effects = {step.entry.effect for step in inquiry.findings.steps[first_step:] if step.entry}
    moved = set(after.folders) != set(later.folders) or "OLDPWD" in after.variables
    return (
        moved
        or after.functions != later.functions
        or bool(assigned)
        or not effects.isdisjoint(("set", "shift", "unset"))
    )


def _at_any_time(scope: Scope) -> Scope:
    """What is known of the shell at any later moment. No line can set HOME or TMPDIR."""
    kept = {
        name: value
        for name, value in scope.variables.items()
        if name in ("HOME", "TMPDIR") or value == OPAQUE
    }
    return scope._replace(folders=(*scope.folders, UNKNOWN), stack=None, variables=kept)
