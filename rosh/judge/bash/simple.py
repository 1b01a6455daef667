"""A simple command: its assignments, words and redirects, and the call of a function."""

from __future__ import annotations

from rosh.base.text import quoted
from rosh.judge.bash import redirects, variables
from rosh.judge.bash.expansion import Argument, Expansion
from rosh.judge.bash.scope import OPAQUE, UNKNOWN, Branches, Scope, either, numbered
from rosh.judge.command import commands
from rosh.judge.cursor import DEPTH_LIMIT, LimitError
from rosh.judge.inquiry import Inquiry
from rosh.syntax.nodes import Assignment, Simple, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.judge.bash.expansion import Origin


def check(inquiry: Inquiry, node: Simple, scope: Scope) -> Branches:
    if len(scope.folders) == 1:
        return _in_folder(inquiry, node, scope)
    # Globs and links differ from folder to folder.
    inquiry.budget.spend((node.end - node.start) * len(scope.folders) // 8)
    ends = [_in_folder(inquiry, node, scope._replace(folders=(f,))) for f in scope.folders]
    succeeded, failed = ends[0]
    for one, other in ends[1:]:
        succeeded, failed = succeeded.join(one), failed.join(other)
    return succeeded, failed


def _in_folder(inquiry: Inquiry, node: Simple, scope: Scope) -> Branches:
    expansion = Expansion(inquiry, scope)
    words: list[Argument] = []
    for word in node.words:
        words += expansion.fields(word) if isinstance(word, Word) else _declared(expansion, word)
    before = expansion.scope
    for assignment in node.assignments:
        value = expansion.assigned(assignment)
        expansion.scope = variables.assign(
            inquiry, expansion.scope, assignment.name, value, assignment, export=bool(words)
        )
    inside = expansion.scope
    fails = False
    if node.redirects:
        # Whether a redirect sees the command's own assignments differs from case to case.
        expansion.scope = before.join(inside)
        can_fail = [redirects.check(expansion, redirect) for redirect in node.redirects]
        fails = any(can_fail)
        if expansion.scope != before.join(inside):
            inside = inside.join(expansion.scope)

    if not words:
        # Words that expand to nothing leave the assignments to this shell.
        succeeded = failed = inside
    elif words[0].origin == "literal" and words[0].text in inside.functions:
        succeeded = failed = _call(inquiry, inside, words)
    else:
        succeeded, failed = commands.check(inquiry, inside, words)
    for assignment in node.assignments if words else ():
        # Assignments before a command end with it, except after a special builtin in POSIX mode.
        name = assignment.name
        succeeded = succeeded.assign(name, either(succeeded.value(name), before.value(name)))
        failed = failed.assign(name, either(failed.value(name), before.value(name)))
    return succeeded, failed.join(before) if fails else failed


def _declared(expansion: Expansion, node: Assignment) -> list[Argument]:
    """The argument that `declare` and its kin get for an assignment."""
    inquiry, value = expansion.inquiry, expansion.assigned(node)
    if node.value and "{" in inquiry.written(node.value).replace("${", ""):
        expansion.fields(node.value)  # braces expand here too
        value = UNKNOWN
    if value == OPAQUE:
        expansion.scope = variables.assign(inquiry, expansion.scope, node.name, OPAQUE, node)
    origin: Origin = "computed" if UNKNOWN in value else "folded"
    if node.value is None:
        origin = "array"
    text = f"{node.name}={UNKNOWN if UNKNOWN in value else value}"
    return [Argument(text, node.start, node.end, origin)]


def _call(inquiry: Inquiry, scope: Scope, words: list[Argument]) -> Scope:
    name = words[0].text
    function = scope.functions[name]
    if function is None:
        inquiry.ask("function", f"{quoted(name)} may be a function here, or a program", words[0])
        commands.check(inquiry, scope, words)  # if it is the program, a rule may deny it
        return scope
    if name in inquiry.cursor.calls:
        inquiry.ask("function", f"the function {quoted(name)} calls itself", words[0], "use a loop")
        return scope
    if len(inquiry.cursor.calls) >= DEPTH_LIMIT:
        raise LimitError(f"its functions call each other more than {DEPTH_LIMIT} deep")
    ordered = [UNKNOWN if word.origin == "glob" else word.text for word in words[1:10]]
    defined, exits = inquiry.defined[id(function)].cursor, inquiry.exits
    calls = (*inquiry.cursor.calls, name)
    outer_jump, exits.jumped = exits.jumped, None
    with inquiry.within(
        inquiry.cursor._replace(source=defined.source, outer=defined.outer, calls=calls)
    ):
        succeeded, failed = inquiry.walk(
            inquiry, function.body, scope.with_arguments(numbered(ordered))
        )
    after = succeeded.join(failed).join(exits.jumped).with_arguments(scope.arguments())
    # Before bash 4.4, a `break` in a function ended the caller's loop.
    exits.jumped = after.join(outer_jump) if exits.jumped else outer_jump
    return after
