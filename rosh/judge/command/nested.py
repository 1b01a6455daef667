"""Commands inside commands: wrappers, `find -exec`, `bash -c` and `eval`."""

from __future__ import annotations

from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import DEFAULT_IFS, UNKNOWN, Branches, Scope, joined, numbered
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.inquiry import Inquiry
from rosh.judge.reasons import Citation
from rosh.policy.entry import Entry
from rosh.syntax import ParseError, parse
from rosh.syntax.nodes import Script

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Spanned
    from rosh.judge.bash.expansion import Origin


def check_wrapper(inquiry: Inquiry, name: str, at: Spanned) -> None:
    if inquiry.policy.wrappers == "ask":
        message = f"`{name}` runs another command, which needs a person's approval"
        inquiry.ask(
            "wrapper", message, at, "run that command by itself", Citation('wrappers = "ask"')
        )


def command(invocation: Invocation, entry: Entry, words: list[Argument]) -> Branches | None:
    """Judge the command that a wrapper runs.

    Gives the shell's state after it if the wrapper is a builtin, such as `command`, which runs it
    in this shell.
    """
    if entry.feeds:
        invocation.inquiry.lose_sight(
            "fed-arguments", f"`{entry.name}` takes arguments from its input", invocation.words[0]
        )
        words = _filled(
            words, [word.text for word in invocation.values.get("PLACEHOLDER", ())], True
        )
    start = invocation.folders[0]
    moves = len(invocation.folders) > 1
    if moves and (UNKNOWN in start or invocation.inquiry.disk.resolve(start) != start):
        # A shell keeps the inherited PWD if that names its folder, and takes `cd ..` from there.
        message = f"`{entry.name}` changes folder from one that may be behind a link"
        invocation.inquiry.lose_sight("computed-path", message, invocation.words[0])
    after = invocation.check_inner(words)
    return after if entry.builtin else None


def per_file(invocation: Invocation, parsed: Parsed, flag: Argument, words: list[Argument]) -> None:
    """The command that `find -exec` or `fd -x` runs on what it finds."""
    from rosh.judge.command import found

    inquiry, entry = invocation.inquiry, parsed.entry
    message = f"`{entry.name} {flag.text}` takes arguments from the disk"
    filled = _filled(words, list(entry.placeholders), entry.feeds) if words else []
    if found.search(invocation, parsed, flag, words):
        inquiry.doubt("fed-arguments", message, flag)
        filled = [
            new._replace(origin="found") if old.text in entry.placeholders else new
            for old, new in zip(words, filled, strict=True)
        ]
    else:
        inquiry.lose_sight("fed-arguments", message, flag)
    if filled:
        invocation.check_inner(filled)


def _filled(words: list[Argument], placeholders: list[str], feeds: bool) -> list[Argument]:
    """The words with UNKNOWN for each placeholder, or else for the arguments that are appended."""
    filled = []
    for word in words:
        text = word.text
        for placeholder in filter(None, placeholders):
            text = text.replace(placeholder, UNKNOWN)
        origin: Origin = "placeholder" if UNKNOWN not in word.text else "computed"
        filled.append(word if text == word.text else Argument(text, word.start, word.end, origin))
    if feeds and filled == words:
        filled.append(Argument(UNKNOWN, words[0].start, words[-1].end, "computed"))
    return filled


def shell(invocation: Invocation, line: Argument, arguments: list[Argument], posix: bool) -> None:
    """A line for a new shell, which starts with none of this one's variables or functions."""
    inquiry = invocation.inquiry
    fresh = {
        "IFS": DEFAULT_IFS,
        **{name: invocation.scope.value(name) for name in ("HOME", "TMPDIR")},
    }
    fresh.update(numbered([argument.text for argument in arguments[1:]]))
    with inquiry.within(inquiry.cursor._replace(posix=posix), own_process=True):
        text(invocation, Scope((invocation.folders[-1],), (), fresh, {}), line)


def text(invocation: Invocation, scope: Scope, line: Argument) -> Branches:
    """Parse an argument as a line, and judge it."""
    inquiry, source = invocation.inquiry, line.text
    if line.origin == "placeholder":
        source = source.replace(UNKNOWN, "${_}")  # the wrapper has already confined the line
    if UNKNOWN in source:
        message = f"{inquiry.quote(line)} is run as commands, but is computed"
        inquiry.ask("unseen-commands", message, line, "write the commands out")
        _search_for_denials(invocation, scope, line)
        return scope, scope
    inquiry.budget.spend(len(source) // 4)
    try:
        parsed = inquiry.findings.scripts.get(source) or parse(source)
    except ParseError as error:
        inquiry.ask(
            "unreadable", f"{inquiry.quote(line)} cannot be read as commands: {error.message}", line
        )
        _search_for_denials(invocation, scope, line)
        return scope, scope
    inquiry.findings.scripts[source] = parsed
    if inquiry.cursor.posix and not parsed.posix:
        inquiry.lose_sight(
            "dialect", "sh may be dash, which reads this text differently from bash", line
        )
    outer = inquiry.cursor.outer or line
    with inquiry.within(
        inquiry.cursor._replace(
            source=source, outer=outer, command="", in_git=False, kind=None, risky=False
        )
    ):
        scope = script(inquiry, parsed, scope)
    return scope, scope


def _search_for_denials(invocation: Invocation, scope: Scope, line: Argument) -> None:
    from rosh.judge.command import denials

    denials.search_text(invocation.inquiry, scope, line, invocation.check_command)


def script(inquiry: Inquiry, parsed: Script, scope: Scope) -> Scope:
    """After an expansion error, bash drops the rest of that line and goes on with the next."""
    aborted = inquiry.exits.aborted
    for line in parsed.lines:
        inquiry.exits.aborted = None
        succeeded, failed = inquiry.walk(inquiry, line, scope)
        scope = succeeded.join(failed).join(inquiry.exits.aborted)
        aborted = joined(inquiry.exits.aborted, aborted)
    inquiry.exits.aborted = aborted
    return scope
