"""Codex's `.rules` files, as rosh's rules. Of the rules that match there, the strictest wins.

The files are Starlark, whose syntax is Python's. Nothing in one is ever run.
"""

from __future__ import annotations

import ast
import itertools
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

from rosh.policy.importers.conversion import WEAKEST_FIRST, Conversion
from rosh.policy.validation import error_at, suggestion

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from rosh.base.terms import Verdict

_VERDICTS: dict[str, Verdict] = {"allow": "allow", "prompt": "ask", "forbidden": "deny"}
_MOST_FORMS = 10_000
_MOST_STEPS = 100_000  # statements and rules in one file, where nested loops multiply both
_READ = ("pattern", "decision", "justification")
_ARGUMENTS = (*_READ, "match", "not_match")  # the last two are a rule's own examples


class Prefix(NamedTuple):
    words: tuple[str, ...]
    verdict: Verdict
    reason: str


def convert(path: str, text: str) -> Conversion:
    conversion = Conversion("Codex")
    add(conversion, prefixes(conversion, path, text))
    return conversion


def add(conversion: Conversion, rules: Iterable[Prefix]) -> None:
    for words, verdict, reason in sorted(rules, key=lambda rule: WEAKEST_FIRST.index(rule.verdict)):
        conversion.add_prefix(" ".join(words), verdict, reason)


def prefixes(conversion: Conversion, path: str, text: str) -> list[Prefix]:
    """The rules of a file. What cannot be worked out without running it becomes a gap."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Starlark keeps an unknown escape
            statements = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError) as error:
        problem = f"not a valid rules file: {getattr(error, 'msg', error)}"
        raise error_at(path, getattr(error, "lineno", None), problem) from None
    steps = list(itertools.islice(_statements(conversion, path, statements, {}), _MOST_STEPS + 1))
    if len(steps) > _MOST_STEPS:
        raise error_at(path, None, "its loops or lists make too many rules; write fewer")
    return [step for step in steps if step]


def expanded(pattern: Any, decision: Any = "allow", justification: Any = "") -> Iterator[Prefix]:
    """A rule for each choice among a pattern's alternatives. Raises TypeError."""
    if not isinstance(decision, str) or decision not in _VERDICTS:
        raise TypeError(f"`decision` must be one of {', '.join(_VERDICTS)}")
    if not isinstance(pattern, list) or not pattern or not all(w != [] for w in pattern):
        raise TypeError("`pattern` must be a list of words")
    if not isinstance(justification, str):
        raise TypeError("`justification` must be text in quotes")
    choices = [word if isinstance(word, list) else [word] for word in pattern]
    for number, words in enumerate(itertools.product(*choices)):
        if number > _MOST_FORMS or not all(isinstance(word, str) for word in words):
            raise TypeError("`pattern` must hold only words, and short lists of them")
        yield Prefix(words, _VERDICTS[decision], justification)


def _statements(
    conversion: Conversion, path: str, statements: list[ast.stmt], names: dict[str, Any]
) -> Iterator[Prefix | None]:
    """The rules, and a None for each statement, so that the caller can limit the work."""
    for statement in statements:
        yield None
        try:
            match statement:
                case ast.Assign([ast.Name(name)], value):
                    names.pop(name, None)
                    names[name] = _value(value, names)
                case ast.For(ast.Name(name), items, body):
                    for item in _value(items, names):
                        names[name] = item
                        yield from _statements(conversion, path, body, names)
                case ast.Expr(ast.Call(ast.Name("prefix_rule"), ordered, named)):
                    _check_names(named)
                    options = {k.arg: _value(k.value, names) for k in named if k.arg in _READ}
                    if len(ordered) > 2 or any(keyword.arg is None for keyword in named):
                        raise LookupError
                    yield from expanded(*(_value(node, names) for node in ordered), **options)
                case ast.Expr(ast.Call(ast.Name("host_executable"))):
                    conversion.leave_out(_start(statement), "allow", "rosh finds programs itself")
                case ast.Expr(ast.Call(ast.Name("network_rule"))) if _allows(statement):
                    conversion.pass_over(_start(statement))
                case ast.Expr(ast.Constant()):
                    pass
                case _:
                    raise LookupError
        except TypeError as error:
            raise error_at(path, statement.lineno, str(error)) from None
        except LookupError:
            conversion.lost.append(
                f"line {statement.lineno}, `{_start(statement)}`, is not enforced: "
                "rosh reads only prefix_rule, lists, names and for loops"
            )


def _allows(network_rule: ast.stmt) -> bool:
    return "'allow'" in ast.unparse(network_rule)


def _check_names(keywords: list[ast.keyword]) -> None:
    """A rule without `decision` allows, so a misspelt one must not be passed over."""
    for name in (keyword.arg for keyword in keywords):
        if name and name not in _ARGUMENTS:
            raise TypeError(f"prefix_rule has no `{name}`; {suggestion(name, _ARGUMENTS)}")


def _value(node: ast.expr, names: dict[str, Any]) -> Any:
    """Raises LookupError for anything that would have to be run."""
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return names[name]
        case ast.List(items) | ast.Tuple(items):
            return [_value(item, names) for item in items]
        case ast.BinOp(left, ast.Add(), right):
            joined = _value(left, names) + _value(right, names)
            if len(joined) < _MOST_FORMS:
                return joined
    raise LookupError


def _start(statement: ast.stmt) -> str:
    return ast.unparse(statement).partition("\n")[0][:80]
