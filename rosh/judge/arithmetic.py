"""Arithmetic. Bash evaluates each variable's value in turn, and runs what a subscript holds."""

import re

from rosh.judge import variables
from rosh.judge.account import Account, Spanned, quoted
from rosh.judge.scope import NUMBER, OPAQUE, UNKNOWN, Scope, either, is_number

# Patterns as text: `re` compiles them on first use, and most lines have no arithmetic.
_NAME = (
    r"(?a)(\+\+\s*|--\s*)?(?<![\w#])([A-Za-z_]\w*+)(?=\s*(\+\+|--|(?:[-+*/%&|^]|<<|>>)?=(?!=))?)"
)
_GAP = r"[ \t\n]*"  # any other white space is an error
_TERM = rf"{_GAP}-?(?:0|[1-9]\d*|[A-Za-z_]\w*|\0){_GAP}"
_SURE = rf"(?a){_GAP}([A-Za-z_]\w*){_GAP}={_TERM}(?:[+*]{_TERM}|-(?!-){_TERM})*"
_GLUED = r"(?a)[A-Za-z_]\w*+\0|\0\d*[A-Za-z_]"


def evaluate(account: Account, scope: Scope, text: str, at: Spanned, sure: bool = False) -> Scope:
    """Judge an expanded expression, in which each NUL is a number.

    `sure` says that it is certain to be evaluated in this shell, so its assignments can be trusted.
    """
    if is_number(text):
        return scope
    if "$" in text or "`" in text:
        message = f"bash would expand {quoted(text.strip())} again, which can run commands"
        account.refuse(message, at)
        return scope
    if "[" in text or (UNKNOWN in text and re.search(_GLUED, text)):
        account.lose_sight(f"{account.quote(at)} evaluates a variable that is computed", at)
    for piece in text.split(","):
        # Only an assignment that cannot fail, after others like it, is certain to happen.
        sure = sure and re.fullmatch(_SURE, piece) is not None
        scope = _piece(account, scope, piece, at, sure)
    return scope


def _piece(account: Account, scope: Scope, text: str, at: Spanned, sure: bool) -> Scope:
    after = scope
    for before, name, operator in dict.fromkeys(re.findall(_NAME, text)):
        value = scope.value(name)
        if (operator != "=" or before) and not is_number(value):
            account.lose_sight(f"arithmetic evaluates `{name}`, which may not be a number", at)
        if operator or before or "[" in text:
            value = NUMBER if sure else either(value, NUMBER)
            after = variables.assign(account, after, name, value, at)
        elif UNKNOWN in text and is_number(value):
            after = after.assign(name, NUMBER)  # a minus and a negative number make `--`
    return after


def reference(account: Account, scope: Scope, text: str, at: Spanned) -> Scope:
    """Judge text that bash takes as a variable's name, where a subscript is arithmetic."""
    _, bracket, subscript = text.partition("[")
    if text in (NUMBER, "@", "*"):
        return scope
    if UNKNOWN in text:
        account.lose_sight(f"{account.quote(at)} names a variable by a computed name", at)
    if bracket and subscript not in ("@]", "*]"):
        account.may_abort(scope)
        return evaluate(account, scope, subscript.removesuffix("]"), at)
    return scope


def store(account: Account, scope: Scope, text: str, at: Spanned, value: str = UNKNOWN) -> Scope:
    """Judge a builtin's storing into the variable that `text` names."""
    name = text.partition("[")[0]
    if not variables.is_name(name):
        account.refuse(f"{account.quote(at)} is not a plain variable name", at)
        return scope
    scope = reference(account, scope, text, at)
    return variables.assign(account, scope, name, value if name == text else OPAQUE, at)
