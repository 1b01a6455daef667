"""Commands inside commands: wrappers, `find -exec`, `bash -c` and `eval`."""

from rosh.hints import TYPE_CHECKING
from rosh.judge.account import Account, Spanned
from rosh.judge.expansion import Argument
from rosh.judge.scope import DEFAULT_IFS, UNKNOWN, Outcome, Scope, numbered
from rosh.policy.entry import Entry
from rosh.syntax import ParseError, parse
from rosh.syntax.nodes import Script

if TYPE_CHECKING:
    from rosh.judge.roles import Use


def floor(account: Account, name: str, at: Spanned) -> None:
    if account.policy.wrappers == "ask":
        message = f"`{name}` runs another command, which needs a person's approval"
        account.refuse(message, at, "run that command by itself", 'wrappers = "ask"')


def command(use: "Use", entry: Entry, words: list[Argument]) -> Outcome | None:
    """A wrapper's command. Only a builtin such as `command` can run it in this shell."""
    if entry.feeds:
        use.account.lose_sight(f"`{entry.name}` takes arguments from its input", use.words[0])
        words = _filled(words, [word.text for word in use.values.get("PLACEHOLDER", ())], True)
    start = use.folders[0]
    if len(use.folders) > 1 and use.account.disk.resolve(start) != start:
        # A shell keeps the inherited PWD if that names its folder, and takes `cd ..` from there.
        use.account.lose_sight(f"`{entry.name}` changes folder behind a link", use.words[0])
    outcome = use.judge_command(use.account, use.scope._replace(folders=(use.folders[-1],)), words)
    return outcome if entry.builtin else None


def per_file(use: "Use", entry: Entry, flag: Argument, words: list[Argument]) -> None:
    """The command that `find -exec` or `fd -x` runs on what it finds."""
    use.account.lose_sight(f"`{entry.name} {flag.text}` takes arguments from the disk", flag)
    if words:
        filled = _filled(words, list(entry.placeholders), entry.feeds)
        use.judge_command(use.account, use.scope._replace(folders=(use.folders[-1],)), filled)


def _filled(words: list[Argument], placeholders: list[str], feeds: bool) -> list[Argument]:
    filled = []
    for word in words:
        text = word.text
        for placeholder in filter(None, placeholders):
            text = text.replace(placeholder, UNKNOWN)
        origin = "placeholder" if UNKNOWN not in word.text else "computed"
        filled.append(word if text == word.text else Argument(text, word.start, word.end, origin))
    if feeds and filled == words:
        filled.append(Argument(UNKNOWN, words[0].start, words[-1].end, "computed"))
    return filled


def shell(use: "Use", line: Argument, arguments: list[Argument], posix: bool) -> None:
    """A line for a new shell, which starts with none of this one's variables or functions."""
    account = use.account
    fresh = {"IFS": DEFAULT_IFS, "HOME": use.scope.value("HOME")}
    fresh.update(numbered([argument.text for argument in arguments[1:]]))
    saved = account.posix, account.aborted, account.jumped
    account.posix = posix
    text(account, Scope((use.folders[-1],), (), fresh, {}), line)
    account.posix, account.aborted, account.jumped = saved


def text(account: Account, scope: Scope, line: Argument) -> Outcome:
    """Parse an argument as a line, and judge it."""
    source = line.text
    if line.origin == "placeholder":
        source = source.replace(UNKNOWN, "${_}")  # the wrapper has already confined the line
    if UNKNOWN in source:
        message = f"{account.quote(line)} is run as commands, but is computed"
        account.refuse(message, line, "write the commands out")
        return scope, scope
    account.spend(len(source) // 4)
    try:
        parsed = account.scripts.get(source) or parse(source)
    except ParseError as error:
        account.refuse(f"{account.quote(line)} cannot be read as commands: {error.message}", line)
        return scope, scope
    account.scripts[source] = parsed
    if account.posix and not parsed.posix:
        account.lose_sight("sh may be dash, which reads this text differently from bash", line)
    saved = account.source, account.outer
    account.source, account.outer = source, account.outer or line
    scope = script(account, parsed, scope)
    account.source, account.outer = saved
    return scope, scope


def script(account: Account, parsed: Script, scope: Scope) -> Scope:
    """After an expansion error, bash drops the rest of that line and goes on with the next."""
    aborted = account.aborted
    for line in parsed.lines:
        account.aborted = None
        succeeded, failed = account.walk(account, line, scope)
        scope = succeeded.join(failed).join(account.aborted)
        if account.aborted:
            aborted = account.aborted.join(aborted)
    account.aborted = aborted
    return scope
