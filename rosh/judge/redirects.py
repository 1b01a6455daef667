"""Redirects: output goes only to /dev/null, the standard streams and descriptors."""

import os

from rosh.judge import paths, variables
from rosh.judge.account import Account, Spanned, quoted
from rosh.judge.expansion import Argument, Expansion
from rosh.judge.scope import NUMBER, UNKNOWN, either
from rosh.judge.verdict import Step
from rosh.syntax.nodes import Redirect, Substitution

STREAMS = {"/dev/stdout": "1", "/dev/stderr": "2"}
_FILE = "file"  # as a descriptor's source: anything that must not be opened again for writing
_ANY = "any"  # a descriptor that bash chooses


def check(expansion: Expansion, redirect: Redirect) -> bool:
    """Judge one redirect. Says whether it can fail, which skips its command."""
    account, operator = expansion.account, redirect.operator
    descriptor = redirect.descriptor or ("0" if operator[0] == "<" else "1")
    if descriptor.isdigit():
        descriptor = descriptor.lstrip("0") or "0"
    else:
        value = either(expansion.scope.value(descriptor), NUMBER)
        expansion.scope = variables.assign(account, expansion.scope, descriptor, value, redirect)
        descriptor = _ANY
    sources = account.sources.setdefault(descriptor, set())

    if operator in ("<<", "<<-", "<<<"):
        exact, account.exact = account.exact, False
        expansion.text(redirect.target)
        account.exact = exact
        sources.add(_FILE)
        return True
    (first, *others) = redirect.target.parts
    piped = not others and isinstance(first, Substitution) and first.opener in ("<(", ">(")
    if account.posix:  # sh neither splits nor globs a target
        word = redirect.target
        targets = [Argument(expansion.text(word), word.start, word.end)]
    else:
        targets = expansion.fields(redirect.target)
    for target in targets if not piped else ():
        text = target.text
        # `>&1-` moves a descriptor only if written so. From quotes or a variable, it names a file.
        number = text.removesuffix("-") if account.written(target) == text else text
        if operator in ("<&", ">&") and number.isascii() and number.isdigit():
            sources.add(number.lstrip("0") or "0")
            if number != text:
                account.sources.setdefault(number.lstrip("0") or "0", set()).add(_FILE)
        elif operator == "<&" or (operator == ">&" and text == "-"):
            sources.add(_FILE)  # once closed, the next file opened takes its number
        elif text.startswith(("/dev/tcp/", "/dev/udp/")):
            account.refuse(f"{account.quote(redirect)} opens a network connection", redirect)
        elif operator == "<":
            sources.add(_FILE)
            _read(expansion, target)
        elif text != "/dev/null":
            _write(account, redirect, target, sources)
    return len(descriptor) > 1 or [target.text for target in targets] != ["/dev/null"]


def _read(expansion: Expansion, target: Argument) -> None:
    account = expansion.account
    for folder in expansion.scope.folders:
        unseen, account.unseen = account.unseen, False
        real = paths.check(account, folder, target, content=True)
        if real and os.path.isdir(real):
            message = (
                f"{quoted(target.text)} is a folder, which /dev/stdin or /dev/fd can lead into"
            )
            account.lose_sight(message, target)
        account.exposed |= account.unseen
        account.unseen |= unseen


def _write(account: Account, redirect: Redirect, target: Argument, sources: set[str]) -> None:
    text = target.text
    stream = STREAMS.get(text) or text.removeprefix("/dev/fd/")
    if stream != text and stream.isascii() and stream.isdigit():
        sources.add(stream)
        if redirect.operator.startswith("&") or redirect.operator == ">&":
            account.sources.setdefault("2", set()).add(stream)
        hint = f"`>&{stream}` uses the descriptor without opening its file again"
        reopen(account, stream, redirect, hint)
        if stream not in STREAMS.values():
            account.confine(f"descriptor {stream} may be a file of the caller's", redirect)
        return
    written = account.written(target) if UNKNOWN in text else text
    hint = "leave the redirect out to see the output, or send it to /dev/null"
    account.refuse(f"`{redirect.operator}` writes to {quoted(written)}", redirect, hint)
    at = account.outer or redirect
    account.steps.append(
        Step((redirect.operator, written), None, (), "ask", None, at.start, at.end)
    )


def reopen(account: Account, stream: str, at: Spanned, hint: str = "") -> None:
    """Note that a descriptor's file is opened again for writing, for `check_reopened`."""
    message = f"{account.quote(at)} would overwrite the file behind that descriptor"
    account.reopened.append((stream, account.reason("ask", message, at, hint)))


def check_reopened(account: Account) -> None:
    """Opening /dev/stdout opens the file behind it anew: `echo 1<f >/dev/stdout` overwrites f.

    Loops and `exec` make order hard to follow, so any such pointing in the whole line counts.
    """
    unsafe = {_FILE, "0"}
    users: dict[str, list[str]] = {}
    for descriptor, sources in account.sources.items():
        for source in sources:
            users.setdefault(source, []).append(descriptor)
            # From 10 up, bash keeps descriptors of its own.
            if len(source) > 1 or (source not in account.sources and source not in ("1", "2")):
                unsafe.add(source)
    pending = list(unsafe)
    for source in pending:
        fresh = [user for user in users.get(source, ()) if user not in unsafe]
        unsafe.update(fresh)
        pending += fresh
    account.reasons += (reason for stream, reason in account.reopened if stream in unsafe)
