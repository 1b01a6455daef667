"""Redirects: output goes only to /dev/null, descriptors and the line's own TMPDIR."""

from __future__ import annotations

import os

from rosh.base.text import quoted
from rosh.judge.bash import variables
from rosh.judge.bash.expansion import Argument, Expansion
from rosh.judge.bash.scope import IN_SCRATCH, NUMBER, UNKNOWN, either
from rosh.judge.files import paths
from rosh.judge.inquiry import Inquiry
from rosh.judge.judgement import Step
from rosh.syntax.nodes import Redirect, Substitution

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Spanned


STREAMS = {"/dev/stdout": "1", "/dev/stderr": "2"}
# A descriptor's "sources" are what the line points it at: other descriptors, or _FILE for anything
# that must not be opened again for writing.
_FILE = "file"
_ANY = "any"  # a descriptor that bash chooses


def check(expansion: Expansion, redirect: Redirect) -> bool:
    """Judge one redirect. Says whether it can fail, which skips its command."""
    inquiry, operator = expansion.inquiry, redirect.operator
    descriptor = redirect.descriptor or ("0" if operator[0] == "<" else "1")
    if descriptor.isdigit():
        descriptor = descriptor.lstrip("0") or "0"
    else:
        value = either(expansion.scope.value(descriptor), NUMBER)
        expansion.scope = variables.assign(inquiry, expansion.scope, descriptor, value, redirect)
        descriptor = _ANY
    sources = inquiry.findings.sources.setdefault(descriptor, set())

    if operator in ("<<", "<<-", "<<<"):
        with inquiry.within(inquiry.cursor._replace(exact=False)):
            expansion.text(redirect.target)
        sources.add(_FILE)
        return True
    (first, *others) = redirect.target.parts
    piped = not others and isinstance(first, Substitution) and first.opener in ("<(", ">(")
    if inquiry.cursor.posix:  # sh neither splits nor globs a target
        word = redirect.target
        text = expansion.text(word)
        targets = [
            Argument(text, word.start, word.end, "scratch" if text == IN_SCRATCH else "literal")
        ]
    else:
        targets = expansion.fields(redirect.target)
    for target in targets if not piped else ():
        text = target.text
        # `>&1-` moves a descriptor only if written so. From quotes or a variable, it names a file.
        number = text.removesuffix("-") if inquiry.written(target) == text else text
        if operator in ("<&", ">&") and number.isascii() and number.isdigit():
            sources.add(number.lstrip("0") or "0")
            if number != text:
                inquiry.findings.sources.setdefault(number.lstrip("0") or "0", set()).add(_FILE)
        elif operator == "<&" or (operator == ">&" and text == "-"):
            sources.add(_FILE)  # once closed, the next file opened takes its number
        elif text.startswith(("/dev/tcp/", "/dev/udp/")):
            inquiry.ask(
                "network",
                f"{inquiry.quote(redirect)} opens a network connection",
                redirect,
                subject=text,
            )
        elif operator == "<":
            sources.add(_FILE)
            _read(expansion, target)
        elif target.origin == "scratch":
            sources.add(_FILE)
            write_to_scratch(inquiry, target)
        elif text != "/dev/null":
            _write(expansion, redirect, target, sources)
    return len(descriptor) > 1 or [target.text for target in targets] != ["/dev/null"]


def _read(expansion: Expansion, target: Argument) -> None:
    inquiry = expansion.inquiry
    for folder in expansion.scope.folders:
        real = paths.check(inquiry, folder, target, content=True)
        if real and os.path.isdir(real):
            message = (
                f"{quoted(target.text)} is a folder, which /dev/stdin or /dev/fd can lead into"
            )
            inquiry.lose_sight("descriptor", message, target)


def _write(expansion: Expansion, redirect: Redirect, target: Argument, sources: set[str]) -> None:
    inquiry, text = expansion.inquiry, target.text
    stream = STREAMS.get(text) or text.removeprefix("/dev/fd/")
    if stream != text and stream.isascii() and stream.isdigit():
        sources.add(stream)
        if redirect.operator.startswith("&") or redirect.operator == ">&":
            inquiry.findings.sources.setdefault("2", set()).add(stream)
        hint = f"`>&{stream}` uses the descriptor without opening its file again"
        reopen(inquiry, stream, redirect, hint)
        if stream not in STREAMS.values():
            inquiry.doubt(
                "descriptor", f"descriptor {stream} may be a file of the caller's", redirect
            )
        return
    written = inquiry.written(target) if UNKNOWN in text else text
    hint = "leave the redirect out to see the output, or send it to /dev/null"
    if inquiry.policy.writes != "refused":
        hint = 'leave the redirect out to see the output; "$TMPDIR/NAME" can hold it for this line'
    inquiry.ask(
        "redirect",
        f"`{redirect.operator}` writes to {quoted(written)}",
        redirect,
        hint,
        subject=text,
    )
    at = inquiry.cursor.outer or redirect
    for folder in expansion.scope.folders:
        paths.check_named(inquiry, folder, target)
        step = Step("redirect", (redirect.operator, written), folder, "ask", at.start, at.end)
        inquiry.findings.steps.append(step)


def write_to_scratch(inquiry: Inquiry, target: Argument) -> None:
    inquiry.doubt("scratch", f"{inquiry.quote(target)} is written in the line's own TMPDIR", target)


def reopen(inquiry: Inquiry, stream: str, at: Spanned, hint: str = "") -> None:
    """Record that a descriptor's file is opened again for writing, for `check_reopened`."""
    message = f"{inquiry.quote(at)} would overwrite the file behind that descriptor"
    inquiry.findings.reopened.append(
        (stream, inquiry.reason("ask", "descriptor", message, at, hint))
    )


def check_reopened(inquiry: Inquiry) -> None:
    """Refuse a write to /dev/stdout or /dev/fd/N if that descriptor may lead to a file.

    Such a path opens the file behind the descriptor anew, so `echo 1<f >/dev/stdout` overwrites f.
    Loops and `exec` make the order of redirects hard to follow, so every redirect in the line
    counts.
    """
    unsafe = {_FILE, "0"}
    users: dict[str, list[str]] = {}
    for descriptor, sources in inquiry.findings.sources.items():
        for source in sources:
            users.setdefault(source, []).append(descriptor)
            # From 10 up, bash keeps descriptors of its own.
            if len(source) > 1 or (
                source not in inquiry.findings.sources and source not in ("1", "2")
            ):
                unsafe.add(source)
    pending = list(unsafe)
    for source in pending:
        fresh = [user for user in users.get(source, ()) if user not in unsafe]
        unsafe.update(fresh)
        pending += fresh
    for stream, reason in inquiry.findings.reopened:
        if stream in unsafe:
            inquiry.add(reason)
