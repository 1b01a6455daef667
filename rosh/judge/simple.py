"""A simple command: its assignments, words and redirects, and the call of a function."""

from rosh.judge import commands, redirects, variables
from rosh.judge.account import Account, LimitError, quoted
from rosh.judge.expansion import Argument, Expansion
from rosh.judge.scope import OPAQUE, UNKNOWN, Outcome, Scope, either, numbered
from rosh.syntax.nodes import Assignment, Simple, Word


def check(account: Account, node: Simple, scope: Scope) -> Outcome:
    if len(scope.folders) == 1:
        return _in_folder(account, node, scope)
    # Globs and links differ from folder to folder.
    account.spend((node.end - node.start) * len(scope.folders) // 8)
    outcomes = [_in_folder(account, node, scope._replace(folders=(f,))) for f in scope.folders]
    succeeded, failed = outcomes[0]
    for one, other in outcomes[1:]:
        succeeded, failed = succeeded.join(one), failed.join(other)
    return succeeded, failed


def _in_folder(account: Account, node: Simple, scope: Scope) -> Outcome:
    expansion = Expansion(account, scope)
    words: list[Argument] = []
    for word in node.words:
        words += expansion.fields(word) if isinstance(word, Word) else _declared(expansion, word)
    before = expansion.scope
    for assignment in node.assignments:
        value = expansion.assigned(assignment)
        expansion.scope = variables.assign(
            account, expansion.scope, assignment.name, value, assignment, export=bool(words)
        )
    inside = expansion.scope
    fails = False
    if node.redirects:
        # Whether a redirect sees the command's own assignments differs from case to case.
        expansion.scope = before.join(inside)
        fails = any([redirects.check(expansion, redirect) for redirect in node.redirects])  # noqa: C419
        if expansion.scope != before.join(inside):
            inside = inside.join(expansion.scope)

    if not words:
        # Words that expand to nothing leave the assignments to this shell.
        succeeded = failed = inside
    elif words[0].origin == "literal" and words[0].text in inside.functions:
        succeeded = failed = _call(account, inside, words)
    else:
        succeeded, failed = commands.check(account, inside, words)
    for assignment in node.assignments if words else ():
        # They end with the command, except after a special builtin in POSIX mode.
        name = assignment.name
        succeeded = succeeded.assign(name, either(succeeded.value(name), before.value(name)))
        failed = failed.assign(name, either(failed.value(name), before.value(name)))
    return succeeded, failed.join(before) if fails else failed


def _declared(expansion: Expansion, node: Assignment) -> list[Argument]:
    """The argument that `declare` and its kin get for an assignment."""
    account, value = expansion.account, expansion.assigned(node)
    if node.value and "{" in account.written(node.value).replace("${", ""):
        expansion.fields(node.value)  # braces expand here too
        value = UNKNOWN
    if value == OPAQUE:
        expansion.scope = variables.assign(account, expansion.scope, node.name, OPAQUE, node)
    origin = "array" if node.value is None else "computed" if UNKNOWN in value else "folded"
    text = f"{node.name}={UNKNOWN if UNKNOWN in value else value}"
    return [Argument(text, node.start, node.end, origin)]


def _call(account: Account, scope: Scope, words: list[Argument]) -> Scope:
    name = words[0].text
    function = scope.functions[name]
    if function is None:
        account.refuse(f"{quoted(name)} may be a function here, or a program", words[0])
        return scope
    if name in account.calls:
        account.refuse(f"the function {quoted(name)} calls itself", words[0], "use a loop")
        return scope
    if len(account.calls) >= commands.DEPTH_LIMIT:
        raise LimitError(f"its functions call each other more than {commands.DEPTH_LIMIT} deep")
    ordered = [UNKNOWN if word.origin == "glob" else word.text for word in words[1:10]]
    saved = account.source, account.outer, account.jumped
    account.source, account.outer = account.defined[id(function)][2:]
    account.jumped = None
    account.calls.append(name)
    succeeded, failed = account.walk(
        account, function.body, scope.with_arguments(numbered(ordered))
    )
    after = succeeded.join(failed).join(account.jumped).with_arguments(scope.arguments())
    account.calls.pop()
    # Before bash 4.4, a `break` in a function ended the caller's loop.
    jumped = after.join(saved[2]) if account.jumped else saved[2]
    account.source, account.outer, account.jumped = saved[0], saved[1], jumped
    return after
