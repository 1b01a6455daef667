"""The walk over a line's tree. It judges every command, even one that would never run."""

from __future__ import annotations

from rosh.base.text import quoted
from rosh.judge.bash import redirects as redirection
from rosh.judge.bash import simple, variables
from rosh.judge.bash.expansion import Expansion
from rosh.judge.bash.scope import NUMBER, OPAQUE, UNKNOWN, Branches, Scope, is_number, joined
from rosh.judge.command import builtins, nested
from rosh.judge.cursor import WORK_LIMIT
from rosh.judge.inquiry import Definition, Inquiry
from rosh.syntax import nodes

_MOST_TURNS = 32  # a `for` over more words is judged for any word, not for each
_COMPARISONS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")


def walk(inquiry: Inquiry, node: nodes.Command, scope: Scope) -> Branches:
    if id(node) in inquiry.budget.visited:
        inquiry.budget.spend(24 + getattr(node, "end", 0) - getattr(node, "start", 0))
    inquiry.budget.visited.add(id(node))
    match node:
        case nodes.Simple():
            return simple.check(inquiry, node, scope)
        case nodes.Sequence():
            after = scope, scope
            for command in node.commands:
                after = walk(inquiry, command, after[0].join(after[1]))
            return after
        case nodes.Chain():
            return _chain(inquiry, node, scope)
        case nodes.Pipeline():
            return _pipeline(inquiry, node, scope)
        case nodes.Subshell():
            if node.kind == "coproc":
                inquiry.ask(
                    "shell-feature",
                    "`coproc` starts a command that rosh cannot follow",
                    node,
                    "use a pipe",
                )
            _apart(inquiry, node.body, scope)
        case nodes.Redirected():
            expansion = Expansion(inquiry, scope)
            fails = [redirection.check(expansion, redirect) for redirect in node.redirects]
            succeeded, failed = walk(inquiry, node.command, expansion.scope)
            return succeeded, failed.join(expansion.scope) if any(fails) else failed
        case nodes.If():
            scope = _if(inquiry, node, scope)
        case nodes.While():
            inquiry.needs.mark_waits()
            scope = _loop(inquiry, scope, node.condition, node.body, node.step)
        case nodes.For():
            scope = _for(inquiry, node, scope)
        case nodes.Case():
            scope = _case(inquiry, node, scope)
        case nodes.Conditional():
            scope = _conditional(inquiry, node, scope)
        case nodes.Arithmetic():
            expansion = Expansion(inquiry, scope)
            expansion.arithmetic(node.expression, node, sure=True)
            scope = expansion.scope
        case nodes.Function():
            scope = _define(inquiry, node, scope)
        case _:
            from typing import assert_never  # type: ignore[unreachable]

            assert_never(node)
    return scope, scope


def _after(inquiry: Inquiry, node: nodes.Command, scope: Scope) -> Scope:
    """The scope after a command, whether it succeeded or failed."""
    succeeded, failed = walk(inquiry, node, scope)
    return succeeded.join(failed)


def _apart(inquiry: Inquiry, node: nodes.Command, scope: Scope) -> None:
    """Walk what runs in a process of its own, and so leaves this shell as it was."""
    with inquiry.within(inquiry.cursor, own_process=True):
        walk(inquiry, node, scope)


def _chain(inquiry: Inquiry, node: nodes.Chain, scope: Scope) -> Branches:
    succeeded, failed = walk(inquiry, node.commands[0], scope)
    for operator, command in zip(node.operators, node.commands[1:], strict=True):
        if operator == "&&":
            succeeded, other = walk(inquiry, command, succeeded)
            failed = other.join(failed)
        else:
            other, failed = walk(inquiry, command, failed)
            succeeded = other.join(succeeded)
    return succeeded, failed


def _pipeline(inquiry: Inquiry, node: nodes.Pipeline, scope: Scope) -> Branches:
    if node.timed:
        nested.check_wrapper(inquiry, "time", node)
    if len(node.commands) == 1:
        succeeded, failed = walk(inquiry, node.commands[0], scope)
        return (failed, succeeded) if node.negated else (succeeded, failed)
    for command in node.commands:
        _apart(inquiry, command, scope)
    return scope, scope


def _if(inquiry: Inquiry, node: nodes.If, scope: Scope) -> Scope:
    ends = None
    for condition, body in node.branches:
        succeeded, scope = walk(inquiry, condition, scope)
        ends = _after(inquiry, body, succeeded).join(ends)
    return (_after(inquiry, node.otherwise, scope) if node.otherwise else scope).join(ends)


def _loop(inquiry: Inquiry, scope: Scope, *parts: nodes.Command | None) -> Scope:
    """Judge a loop again and again, until another turn no longer changes the scope.

    The result holds at every point of every turn.
    """
    while True:
        before = scope
        for part in filter(None, parts):
            scope = scope.join(_turn(inquiry, part, scope))
        if scope == before:
            return scope


def _turn(inquiry: Inquiry, body: nodes.Command, scope: Scope) -> Scope:
    """The state after a loop's body, which a `break` or `continue` can leave early."""
    outer, inquiry.exits.jumped = inquiry.exits.jumped, None
    scope = _after(inquiry, body, scope).join(inquiry.exits.jumped)
    inquiry.exits.jumped = joined(inquiry.exits.jumped, outer)
    return scope


def _for(inquiry: Inquiry, node: nodes.For, scope: Scope) -> Scope:
    expansion = Expansion(inquiry, scope)
    fields = [field for word in node.words or () for field in expansion.fields(word)]
    values, scope = [field.text for field in fields], expansion.scope
    known = node.words is not None and not node.select and UNKNOWN not in "".join(values)
    # Matches come in the locale's order, so each is judged from the state that any order can leave.
    few = known and 0 < len(values) <= _MOST_TURNS and inquiry.budget.spent < WORK_LIMIT // 8
    if not few:
        values = [NUMBER if known and values and all(map(is_number, values)) else UNKNOWN]
    while True:
        before = scope
        for value in dict.fromkeys(values):
            entered = variables.assign(inquiry, scope, node.name, value, node)
            scope = scope.join(_turn(inquiry, node.body, entered))
        if scope.assign(node.name, UNKNOWN) == before.assign(node.name, UNKNOWN):
            return scope


def _case(inquiry: Inquiry, node: nodes.Case, scope: Scope) -> Scope:
    expansion = Expansion(inquiry, scope)
    expansion.text(node.subject)
    ends = None
    for patterns, body, terminator in node.arms:
        for pattern in patterns:
            expansion.text(pattern)
        end = _after(inquiry, body, expansion.scope)
        ends = end.join(ends)
        if terminator != ";;":
            expansion.scope = expansion.scope.join(end)
    return expansion.scope.join(ends)


def _conditional(inquiry: Inquiry, node: nodes.Conditional, scope: Scope) -> Scope:
    expansion = Expansion(inquiry, scope)
    for operator, words in node.tests:
        for word in words:
            if operator in _COMPARISONS:
                expansion.arithmetic(word, word)
            elif operator in ("-v", "-R"):
                name = expansion.text(word)
                expansion.scope = builtins.is_set(inquiry, expansion.scope, name, word)
            else:
                expansion.text(word)
    return expansion.scope


def _define(inquiry: Inquiry, node: nodes.Function, scope: Scope) -> Scope:
    name = node.name
    entry = inquiry.policy.commands.get(name)
    # Bash calls that handler by itself, for any command that it cannot find. And in POSIX mode it
    # prefers some builtins to a function of the same name.
    if name == "command_not_found_handle" or (entry and entry.builtin):
        inquiry.ask(
            "function", f"a function cannot take the place of bash's own {quoted(name)}", node
        )
    elif not variables.is_name(name.replace("-", "_")):
        inquiry.ask("function", f"{quoted(name)} is not a plain function name", node)
    if len(scope.functions) >= variables.MOST_VARIABLES:
        inquiry.budget.spend(WORK_LIMIT)
    scope = scope._replace(functions={**scope.functions, name: node})
    inquiry.defined.setdefault(id(node), Definition(node, scope, inquiry.cursor))
    return scope


def check_uncalled(inquiry: Inquiry, final: Scope) -> None:
    """Judge the functions that the line defines and never calls."""
    visited = inquiry.budget.visited
    while pending := [
        found for found in inquiry.defined.values() if id(found.function.body) not in visited
    ]:
        for function, scope, cursor in pending:
            unknown = {
                name: OPAQUE for name in scope.variables if name not in ("HOME", "IFS", "TMPDIR")
            }
            known = {**final.functions, **scope.functions}
            entered = scope._replace(variables={**scope.variables, **unknown}, functions=known)
            with inquiry.within(inquiry.cursor._replace(source=cursor.source, outer=cursor.outer)):
                walk(inquiry, function.body, entered)
