"""Arithmetic. Bash evaluates each variable's value in turn, and runs what a subscript holds."""

from __future__ import annotations

import re

from rosh.base.text import quoted
from rosh.judge.bash import variables
from rosh.judge.bash.scope import NUMBER, OPAQUE, UNKNOWN, Scope, either, is_number
from rosh.judge.inquiry import Inquiry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Spanned


# These are kept as text, so that `re` compiles them only for a line that has arithmetic.
_NAME = (
    r"(?a)(\+\+\s*|--\s*)?(?<![\w#])([A-Za-z_]\w*+)(?=\s*(\+\+|--|(?:[-+*/%&|^]|<<|>>)?=(?!=))?)"
)
_GAP = r"[ \t\n]*"  # any other white space is an error
_TERM = rf"{_GAP}-?(?:0|[1-9]\d*|[A-Za-z_]\w*|\0){_GAP}"
_SURE = rf"(?a){_GAP}([A-Za-z_]\w*){_GAP}={_TERM}(?:[+*]{_TERM}|-(?!-){_TERM})*"
_GLUED = r"(?a)[A-Za-z_]\w*+\0|\0\d*[A-Za-z_]"


def evaluate(inquiry: Inquiry, scope: Scope, text: str, at: Spanned, sure: bool = False) -> Scope:
    """Judge an expanded expression, in which each NUL is a number.

    `sure` says that it is certain to be evaluated in this shell, so its assignments can be trusted.
    """
    if is_number(text):
        return scope
    if "$" in text or "`" in text:
        message = f"bash would expand {quoted(text.strip())} again, which can run commands"
        inquiry.ask("evaluation", message, at)
        return scope
    if "[" in text or (UNKNOWN in text and re.search(_GLUED, text)):
        inquiry.lose_sight(
            "evaluation", f"{inquiry.quote(at)} evaluates a variable that is computed", at
        )
    for piece in text.split(","):
        # Only an assignment that cannot fail, after others like it, is certain to happen.
        sure = sure and re.fullmatch(_SURE, piece) is not None
        scope = _piece(inquiry, scope, piece, at, sure)
    return scope


def _piece(inquiry: Inquiry, scope: Scope, text: str, at: Spanned, sure: bool) -> Scope:
    """Judge one of the expressions between commas, and give the scope after it."""
    after = scope
    for before, name, operator in dict.fromkeys(re.findall(_NAME, text)):
        value = scope.value(name)
        if (operator != "=" or before) and not is_number(value):
            inquiry.lose_sight(
                "evaluation", f"arithmetic evaluates `{name}`, which may not be a number", at
            )
        if operator or before or "[" in text:
            value = NUMBER if sure else either(value, NUMBER)
            after = variables.assign(inquiry, after, name, value, at)
        elif UNKNOWN in text and is_number(value):
            after = after.assign(name, NUMBER)  # a minus and a negative number make `--`
    return after


def reference(inquiry: Inquiry, scope: Scope, text: str, at: Spanned) -> Scope:
    """Judge text that bash takes as a variable's name, where a subscript is arithmetic."""
    _, bracket, subscript = text.partition("[")
    if text in (NUMBER, "@", "*"):
        return scope
    if UNKNOWN in text:
        inquiry.lose_sight(
            "evaluation", f"{inquiry.quote(at)} names a variable by a computed name", at
        )
    if bracket and subscript not in ("@]", "*]"):
        inquiry.exits.may_abort(scope)
        return evaluate(inquiry, scope, subscript.removesuffix("]"), at)
    return scope


def store(inquiry: Inquiry, scope: Scope, text: str, at: Spanned, value: str = UNKNOWN) -> Scope:
    """Judge a builtin's storing into the variable that `text` names."""
    name = text.partition("[")[0]
    if not variables.is_name(name):
        inquiry.ask("variable-name", f"{inquiry.quote(at)} is not a plain variable name", at)
        return scope
    scope = reference(inquiry, scope, text, at)
    return variables.assign(inquiry, scope, name, value if name == text else OPAQUE, at)
