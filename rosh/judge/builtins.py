"""What bash's builtins do to the shell. An entry's `effect` chooses among these models."""

import os
from itertools import pairwise

from rosh.hints import re
from rosh.judge import inner, paths, variables
from rosh.judge.account import Account, Spanned
from rosh.judge.expansion import Argument
from rosh.judge.options import Reading
from rosh.judge.roles import Use
from rosh.judge.scope import OPAQUE, UNKNOWN, Outcome, Scope
from rosh.policy.entry import Entry

# dash has these as builtins too, and they do the same there.
_POSIX = ("cd", "test", "jump", "shift", "set", "eval", "watch", "shell")


def plus_as_minus(entry: Entry, arguments: list[Argument]) -> list[Argument]:
    """To a shell, `+e` is an option as much as `-e`. So is a lone `-` or `+`."""
    words: list[Argument] = []
    for number, word in enumerate(arguments):
        text = word.text
        if text == "--" or not (text[:1] in "+-" or (words and words[-1].text.endswith("o"))):
            return words + arguments[number:]
        # `+n` takes back `-n`, so it must not be mistaken for it.
        odd = text in ("-", "+") or (text[:1] == "+" and entry.effect == "shell")
        words.append(word._replace(text="-+" if odd else re.sub(r"^\+", "-", text)))
    return words


def apply(account: Account, use: Use, reading: Reading) -> Outcome:
    scope, operands, at = use.scope, reading.operands, use.words[0]
    effect = reading.entry.effect
    if account.posix and effect not in _POSIX and (reading.given or effect != "printf"):
        account.lose_sight(f"in sh, `{at.text}` may not do what it does in bash", at)
    match effect:
        case "cd":
            return _cd(account, scope, reading, at)
        case "pushd" | "popd":
            return _stack(account, scope, reading, at)
        case "export" | "declare":
            export = effect == "export" or reading.has("-x")
            if reading.has("-f", "-F") and reading.has("-r"):
                account.refuse(
                    f"`{at.text} -rf` makes bash ignore a function's next definition", at
                )
            for word in operands:
                if export or word.text[:1] == "+" or not reading.has("-p", "-f", "-F"):
                    scope = _declare(account, scope, reading, word, export)
        case "unset":
            gone = {word.text: None for word in operands if word.text in scope.functions}
            scope = scope._replace(functions={**scope.functions, **gone})
        case "read":
            pass  # its VARIABLE operands have said it all
        case "printf":
            _printf(account, scope, operands)
        case "test":
            scope = _test(account, scope, operands)
        case "let":
            from rosh.judge import arithmetic

            for word in operands:
                scope = arithmetic.evaluate(account, scope, word.text, word)
        case "eval" | "watch" if operands and not reading.has("-x"):
            inner.floor(account, reading.entry.name, at)
            line = Argument(" ".join(w.text for w in operands), operands[0].start, operands[-1].end)
            if effect == "eval":
                return inner.text(account, scope, line)
            inner.shell(use, line, [], posix=True)
        case "eval" | "watch":
            pass
        case "shell":
            # An interactive shell ignores -n, and reads commands from its input.
            if reading.has("-i") and not reading.has("-c"):
                account.refuse(f"`{at.text} -i` runs commands that the line does not show", at)
        case "set" | "shift":
            account.may_abort(scope)
            if effect == "shift" or len(reading.arguments) > reading.last_option + 1:
                scope = scope.with_arguments({})
        case "jump":
            account.may_abort(scope)  # as `exit 1 2` does
            account.jumped = scope.join(account.jumped)
        case _:
            account.refuse(f"rosh has no model of the effect `{effect}`", at)
    return scope, scope


def _cd(account: Account, scope: Scope, reading: Reading, at: Argument) -> Outcome:
    if len(reading.operands) > 1:
        # Bash refuses several operands, and dash takes the first.
        lost = account.posix or any(UNKNOWN in word.text for word in reading.operands)
        return scope._replace(folders=(UNKNOWN,)) if lost else scope, scope
    word = reading.operands[0] if reading.operands else at._replace(text=scope.value("HOME"))
    if word.text == "-":
        word = word._replace(text=scope.value("OLDPWD"))
    return _enter(account, scope, word, physical=reading.has("-P"))


def _enter(account: Account, scope: Scope, word: Argument, physical: bool = False) -> Outcome:
    (folder,) = scope.folders
    paths.check(account, folder, word, content=False)
    path = paths.absolute(folder, word.text)
    moved = scope.assign("OLDPWD", folder)
    if UNKNOWN in path:
        return moved._replace(folders=(UNKNOWN,)), scope
    # Bash takes `..` off the name as written, and follows the disk only if that fails.
    logical, real = os.path.normpath(path), account.disk.resolve(path)
    if real == UNKNOWN or account.disk.resolve(logical) == UNKNOWN:
        return moved._replace(folders=(UNKNOWN,)), scope
    if physical:
        return moved._replace(folders=(real, logical)[: 1 + (real != logical)]), scope
    if os.access(path + "/.", os.X_OK) and os.access(logical + "/.", os.X_OK):
        moved = moved._replace(folders=(logical,))
        return moved, moved
    same = account.disk.resolve(logical) == real
    return moved._replace(folders=(logical,) if same else (logical, real)), scope


def _stack(account: Account, scope: Scope, reading: Reading, at: Argument) -> Outcome:
    operands, stack = reading.operands, scope.stack
    if reading.entry.effect == "pushd" and len(operands) == 1 and operands[0].text[:1] not in "+-":
        target, stack = operands[0], None if stack is None else (*scope.folders, *stack)[:64]
    elif reading.entry.effect == "popd" and not operands and stack:
        target, stack = at._replace(text=stack[0]), stack[1:]
    else:
        lost = scope._replace(folders=(UNKNOWN,), stack=None).assign("OLDPWD", UNKNOWN)
        return lost, lost
    succeeded, failed = _enter(account, scope, target)
    moved = succeeded._replace(stack=stack)
    return moved, moved if failed is succeeded else failed._replace(stack=None)


def _declare(
    account: Account, scope: Scope, reading: Reading, word: Argument, export: bool
) -> Scope:
    name, equals, value = word.text.partition("=")
    name = name.removesuffix("+")
    if not variables.is_name(name):
        account.refuse(f"{account.quote(word)} does not set a plain variable name", word)
        return scope
    # For an array, which `read -a` can also make, bash expands a value in parentheses once more.
    array = reading.has("-a", "-A") or scope.value(name) == OPAQUE
    if value.startswith("(") and any(sign in value[1:] for sign in "$`[("):
        account.refuse(f"bash would expand {account.quote(word)} again", word)
    elif value.startswith("(") or (array and value[:1] == UNKNOWN and word.origin != "array"):
        account.lose_sight(f"bash may expand {account.quote(word)} again", word)
    if reading.entry.effect == "declare":
        return variables.assign(account, scope, name, OPAQUE, word, export)
    sure = equals and word.text.startswith(name + "=") and not reading.given
    return variables.assign(account, scope, name, value if sure else UNKNOWN, word, export)


def _printf(account: Account, scope: Scope, operands: list[Argument]) -> None:
    if operands and re.search(r"%[^%a-zA-Z]*[hjlLtz]*n", operands[0].text.replace("%%", "")):
        account.refuse("`printf %n` sets the variable that an argument names", operands[0])


def _test(account: Account, scope: Scope, operands: list[Argument]) -> Scope:
    for operator, word in pairwise(operands):
        if word.origin == "glob" or operator.origin == "glob":
            # The order of the matches is the locale's, so any of them may follow a `-v`.
            tested = (
                any(other.text in ("-v", "-R") for other in operands[:64]) or len(operands) > 64
            )
        else:
            tested = operator.text in ("-v", "-R")
        if tested:
            scope = is_set(account, scope, word.text, word)
    return scope


def is_set(account: Account, scope: Scope, name: str, at: Spanned) -> Scope:
    """`test -v NAME` evaluates the subscript in the name."""
    from rosh.judge import arithmetic

    return arithmetic.reference(account, scope, name, at)
