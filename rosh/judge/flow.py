"""The walk over a tree. It judges every command on every way through, also one that never runs."""

from rosh.hints import assert_never
from rosh.judge import builtins, inner, simple, variables
from rosh.judge import redirects as redirection
from rosh.judge.account import WORK_LIMIT, Account, quoted
from rosh.judge.expansion import Expansion
from rosh.judge.scope import NUMBER, OPAQUE, UNKNOWN, Outcome, Scope, is_number
from rosh.syntax import nodes

_MOST_TURNS = 32  # a `for` over more words is judged for any word, not for each
_COMPARISONS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")


def walk(account: Account, node: nodes.Command, scope: Scope) -> Outcome:
    if id(node) in account.visited:
        account.spend(24 + getattr(node, "end", 0) - getattr(node, "start", 0))
    account.visited.add(id(node))
    match node:
        case nodes.Simple():
            return simple.check(account, node, scope)
        case nodes.Sequence():
            outcome = scope, scope
            for command in node.commands:
                outcome = walk(account, command, outcome[0].join(outcome[1]))
            return outcome
        case nodes.Chain():
            return _chain(account, node, scope)
        case nodes.Pipeline():
            return _pipeline(account, node, scope)
        case nodes.Subshell():
            if node.kind == "coproc":
                account.refuse(
                    "`coproc` starts a command that rosh cannot follow", node, "use a pipe"
                )
            _apart(account, node.body, scope)
        case nodes.Redirected():
            expansion = Expansion(account, scope)
            fails = [redirection.check(expansion, redirect) for redirect in node.redirects]
            succeeded, failed = walk(account, node.command, expansion.scope)
            return succeeded, failed.join(expansion.scope) if any(fails) else failed
        case nodes.If():
            scope = _if(account, node, scope)
        case nodes.While():
            scope = _loop(account, scope, node.condition, node.body, node.step)
        case nodes.For():
            scope = _for(account, node, scope)
        case nodes.Case():
            scope = _case(account, node, scope)
        case nodes.Conditional():
            scope = _conditional(account, node, scope)
        case nodes.Arithmetic():
            expansion = Expansion(account, scope)
            expansion.arithmetic(node.expression, node, sure=True)
            scope = expansion.scope
        case nodes.Function():
            scope = _define(account, node, scope)
        case _:
            assert_never(node)
    return scope, scope


def _after(account: Account, node: nodes.Command, scope: Scope) -> Scope:
    succeeded, failed = walk(account, node, scope)
    return succeeded.join(failed)


def _apart(account: Account, node: nodes.Command, scope: Scope) -> None:
    """Walk what runs in a process of its own, and so leaves this shell as it was."""
    saved = account.aborted, account.jumped
    walk(account, node, scope)
    account.aborted, account.jumped = saved


def _chain(account: Account, node: nodes.Chain, scope: Scope) -> Outcome:
    succeeded, failed = walk(account, node.commands[0], scope)
    for operator, command in zip(node.operators, node.commands[1:], strict=True):
        if operator == "&&":
            succeeded, other = walk(account, command, succeeded)
            failed = other.join(failed)
        else:
            other, failed = walk(account, command, failed)
            succeeded = other.join(succeeded)
    return succeeded, failed


def _pipeline(account: Account, node: nodes.Pipeline, scope: Scope) -> Outcome:
    if node.timed:
        inner.floor(account, "time", node)
    if len(node.commands) == 1:
        succeeded, failed = walk(account, node.commands[0], scope)
        return (failed, succeeded) if node.negated else (succeeded, failed)
    for command in node.commands:
        _apart(account, command, scope)
    return scope, scope


def _if(account: Account, node: nodes.If, scope: Scope) -> Scope:
    ends = None
    for condition, body in node.branches:
        succeeded, scope = walk(account, condition, scope)
        ends = _after(account, body, succeeded).join(ends)
    return (_after(account, node.otherwise, scope) if node.otherwise else scope).join(ends)


def _loop(account: Account, scope: Scope, *parts: nodes.Command | None) -> Scope:
    """Go round until another turn teaches nothing new. The result holds at every point between."""
    while True:
        before = scope
        for part in filter(None, parts):
            scope = scope.join(_turn(account, part, scope))
        if scope == before:
            return scope


def _turn(account: Account, body: nodes.Command, scope: Scope) -> Scope:
    """The state after a loop's body, which a `break` or `continue` can leave early."""
    outer, account.jumped = account.jumped, None
    scope = _after(account, body, scope).join(account.jumped)
    account.jumped = account.jumped.join(outer) if account.jumped else outer
    return scope


def _for(account: Account, node: nodes.For, scope: Scope) -> Scope:
    expansion = Expansion(account, scope)
    fields = [field for word in node.words or () for field in expansion.fields(word)]
    values, scope = [field.text for field in fields], expansion.scope
    known = node.words is not None and not node.select and UNKNOWN not in "".join(values)
    # Matches come in the locale's order, so each is judged from the state that any order can leave.
    few = known and 0 < len(values) <= _MOST_TURNS and account.work < WORK_LIMIT // 8
    if not few:
        values = [NUMBER if known and values and all(map(is_number, values)) else UNKNOWN]
    while True:
        before = scope
        for value in dict.fromkeys(values):
            entered = variables.assign(account, scope, node.name, value, node)
            scope = scope.join(_turn(account, node.body, entered))
        if scope.assign(node.name, UNKNOWN) == before.assign(node.name, UNKNOWN):
            return scope


def _case(account: Account, node: nodes.Case, scope: Scope) -> Scope:
    expansion = Expansion(account, scope)
    expansion.text(node.subject)
    ends = None
    for patterns, body, terminator in node.arms:
        for pattern in patterns:
            expansion.text(pattern)
        end = _after(account, body, expansion.scope)
        ends = end.join(ends)
        if terminator != ";;":
            expansion.scope = expansion.scope.join(end)
    return expansion.scope.join(ends)


def _conditional(account: Account, node: nodes.Conditional, scope: Scope) -> Scope:
    expansion = Expansion(account, scope)
    for operator, words in node.tests:
        for word in words:
            if operator in _COMPARISONS:
                expansion.arithmetic(word, word)
            elif operator in ("-v", "-R"):
                name = expansion.text(word)
                expansion.scope = builtins.is_set(account, expansion.scope, name, word)
            else:
                expansion.text(word)
    return expansion.scope


def _define(account: Account, node: nodes.Function, scope: Scope) -> Scope:
    name = node.name
    entry = account.policy.commands.get(name)
    # Bash calls that handler unasked, and in POSIX mode it prefers some builtins to a function.
    if name == "command_not_found_handle" or (entry and entry.builtin):
        account.refuse(f"a function cannot take the place of bash's own {quoted(name)}", node)
    elif not variables.is_name(name.replace("-", "_")):
        account.refuse(f"{quoted(name)} is not a plain function name", node)
    if len(scope.functions) >= variables.MOST_VARIABLES:
        account.spend(WORK_LIMIT)
    scope = scope._replace(functions={**scope.functions, name: node})
    account.defined.setdefault(id(node), (node, scope, account.source, account.outer))
    return scope


def check_uncalled(account: Account, final: Scope) -> None:
    """Judge the functions that the line defines and never calls."""
    while pending := [d for d in account.defined.values() if id(d[0].body) not in account.visited]:
        for function, scope, account.source, account.outer in pending:
            unknown = {name: OPAQUE for name in scope.variables if name not in ("HOME", "IFS")}
            known = {**final.functions, **scope.functions}
            entered = scope._replace(variables={**scope.variables, **unknown}, functions=known)
            walk(account, function.body, entered)
