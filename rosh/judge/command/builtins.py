"""What bash's builtins do to the shell. An entry's `effect` chooses among these models."""

from __future__ import annotations

import os
from itertools import pairwise

from rosh.judge.bash import variables
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import OPAQUE, UNKNOWN, Branches, Scope
from rosh.judge.command import nested
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.files import paths
from rosh.judge.inquiry import Inquiry
from rosh.policy.entry import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Effect, Spanned


# dash has these as builtins too, and they do the same there.
_POSIX: tuple[Effect, ...] = ("cd", "test", "jump", "shift", "set", "eval", "watch", "shell")


def plus_as_minus(entry: Entry, arguments: list[Argument]) -> list[Argument]:
    """To a shell, `+e` is an option as much as `-e`. So is a lone `-` or `+`."""
    words: list[Argument] = []
    for number, word in enumerate(arguments):
        text = word.text
        if text == "--" or not (text[:1] in "+-" or (words and words[-1].text.endswith("o"))):
            return words + arguments[number:]
        # `+n` takes back `-n`, so it must not be mistaken for it.
        odd = text in ("-", "+") or (text[:1] == "+" and entry.effect == "shell")
        if odd:
            text = "-+"
        elif text.startswith("+"):
            text = "-" + text[1:]
        words.append(word._replace(text=text))
    return words


def apply(inquiry: Inquiry, invocation: Invocation, parsed: Parsed) -> Branches:
    scope, operands, at = invocation.scope, parsed.operands, invocation.words[0]
    effect = parsed.entry.effect
    if inquiry.cursor.posix and effect not in _POSIX and (parsed.given or effect != "printf"):
        inquiry.lose_sight("dialect", f"in sh, `{at.text}` may not do what it does in bash", at)
    match effect:
        case "cd":
            return _cd(inquiry, scope, parsed, at)
        case "pushd" | "popd":
            return _stack(inquiry, scope, parsed, at)
        case "export" | "declare":
            export = effect == "export" or parsed.has("-x")
            if parsed.has("-f", "-F") and parsed.has("-r"):
                inquiry.ask(
                    "shell-feature",
                    f"`{at.text} -rf` makes bash ignore a function's next definition",
                    at,
                )
            for word in operands:
                if export or word.text[:1] == "+" or not parsed.has("-p", "-f", "-F"):
                    scope = _declare(inquiry, scope, parsed, word, export)
        case "unset":
            gone = {word.text: None for word in operands if word.text in scope.functions}
            scope = scope._replace(functions={**scope.functions, **gone})
        case "read":
            pass  # the role VARIABLE has already judged what it sets
        case "printf":
            _printf(inquiry, operands)
        case "test":
            scope = _test(inquiry, scope, operands)
        case "let":
            from rosh.judge.bash import arithmetic

            for word in operands:
                scope = arithmetic.evaluate(inquiry, scope, word.text, word)
        case "eval" | "watch" if operands and not parsed.has("-x"):
            nested.check_wrapper(inquiry, parsed.entry.name, at)
            line = Argument(" ".join(w.text for w in operands), operands[0].start, operands[-1].end)
            if effect == "eval":
                return nested.text(invocation, scope, line)
            nested.shell(invocation, line, [], posix=True)
        case "eval" | "watch":
            pass
        case "shell":
            # An interactive shell ignores -n, and reads commands from its input.
            if parsed.has("-i") and not parsed.has("-c"):
                inquiry.ask(
                    "unseen-commands",
                    f"`{at.text} -i` runs commands that the line does not show",
                    at,
                )
        case "set" | "shift":
            inquiry.exits.may_abort(scope)
            if effect == "set" and not parsed.arguments:  # it prints every variable
                variables.note_withheld(inquiry, list(inquiry.context.inherited))
            if effect == "shift" or len(parsed.arguments) > parsed.last_option + 1:
                scope = scope.with_arguments({})
        case "trap":
            from rosh.judge.command import traps

            traps.check(invocation, parsed)
        case "jump":
            inquiry.exits.may_abort(scope)  # as `exit 1 2` does
            inquiry.exits.jumped = scope.join(inquiry.exits.jumped)
        case _:
            inquiry.ask("shell-feature", f"rosh has no model of the effect `{effect}`", at)
    return scope, scope


def _cd(inquiry: Inquiry, scope: Scope, parsed: Parsed, at: Argument) -> Branches:
    if len(parsed.operands) > 1:
        # Bash refuses several operands, and dash takes the first.
        lost = inquiry.cursor.posix or any(UNKNOWN in word.text for word in parsed.operands)
        return scope._replace(folders=(UNKNOWN,)) if lost else scope, scope
    word = parsed.operands[0] if parsed.operands else at._replace(text=scope.value("HOME"))
    if word.text == "-":
        word = word._replace(text=scope.value("OLDPWD"))
    return _enter(inquiry, scope, word, physical=parsed.has("-P"))


def _enter(inquiry: Inquiry, scope: Scope, word: Argument, physical: bool = False) -> Branches:
    (folder,) = scope.folders
    paths.check(inquiry, folder, word, content=False)
    path = paths.absolute(folder, word.text)
    moved = scope.assign("OLDPWD", folder)
    if UNKNOWN in path:
        return moved._replace(folders=(UNKNOWN,)), scope
    # Bash takes `..` off the name as written, and follows the disk only if that fails.
    logical, real = os.path.normpath(path), inquiry.disk.resolve(path)
    if real == UNKNOWN or inquiry.disk.resolve(logical) == UNKNOWN:
        return moved._replace(folders=(UNKNOWN,)), scope
    if physical:
        return moved._replace(folders=(real,) if real == logical else (real, logical)), scope
    enterable = os.access(path + "/.", os.X_OK) and os.access(logical + "/.", os.X_OK)
    if enterable and os.path.isdir(inquiry.disk.locate(real)):  # a draft may have deleted it
        moved = moved._replace(folders=(logical,))
        return moved, moved
    same = inquiry.disk.resolve(logical) == real
    return moved._replace(folders=(logical,) if same else (logical, real)), scope


def _stack(inquiry: Inquiry, scope: Scope, parsed: Parsed, at: Argument) -> Branches:
    operands, stack = parsed.operands, scope.stack
    if parsed.entry.effect == "pushd" and len(operands) == 1 and operands[0].text[:1] not in "+-":
        target, stack = operands[0], None if stack is None else (*scope.folders, *stack)[:64]
    elif parsed.entry.effect == "popd" and not operands and stack:
        target, stack = at._replace(text=stack[0]), stack[1:]
    else:
        lost = scope._replace(folders=(UNKNOWN,), stack=None).assign("OLDPWD", UNKNOWN)
        return lost, lost
    succeeded, failed = _enter(inquiry, scope, target)
    moved = succeeded._replace(stack=stack)
    return moved, moved if failed is succeeded else failed._replace(stack=None)


def _declare(inquiry: Inquiry, scope: Scope, parsed: Parsed, word: Argument, export: bool) -> Scope:
    name, equals, value = word.text.partition("=")
    name = name.removesuffix("+")
    if not variables.is_name(name):
        inquiry.ask(
            "variable-name", f"{inquiry.quote(word)} does not set a plain variable name", word
        )
        return scope
    # For an array, which `read -a` can also make, bash expands a value in parentheses once more.
    array = parsed.has("-a", "-A") or scope.value(name) == OPAQUE
    if value.startswith("(") and any(sign in value[1:] for sign in "$`[("):
        inquiry.ask("evaluation", f"bash would expand {inquiry.quote(word)} again", word)
    elif value.startswith("(") or (array and value[:1] == UNKNOWN and word.origin != "array"):
        inquiry.lose_sight("evaluation", f"bash may expand {inquiry.quote(word)} again", word)
    if parsed.entry.effect == "declare":
        return variables.assign(inquiry, scope, name, OPAQUE, word, export)
    sure = equals and word.text.startswith(name + "=") and not parsed.given
    return variables.assign(inquiry, scope, name, value if sure else UNKNOWN, word, export)


def _printf(inquiry: Inquiry, operands: list[Argument]) -> None:
    import re

    if operands and re.search(r"%[^%a-zA-Z]*[hjlLtz]*n", operands[0].text.replace("%%", "")):
        inquiry.ask(
            "variable-name", "`printf %n` sets the variable that an argument names", operands[0]
        )


def _test(inquiry: Inquiry, scope: Scope, operands: list[Argument]) -> Scope:
    may_have_test = any(word.text in ("-v", "-R") for word in operands)
    for operator, word in pairwise(operands):
        if word.origin == "glob" or operator.origin == "glob":
            # The order of the matches is the locale's, so any of them may follow a `-v`.
            tested = may_have_test
        else:
            tested = operator.text in ("-v", "-R")
        if tested:
            scope = is_set(inquiry, scope, word.text, word)
    return scope


def is_set(inquiry: Inquiry, scope: Scope, name: str, at: Spanned) -> Scope:
    """`test -v NAME` evaluates the subscript in the name."""
    from rosh.judge.bash import arithmetic

    variables.note_read(inquiry, scope, name)
    return arithmetic.reference(inquiry, scope, name, at)
