"""Which commands must start through a guard, and whether they will. See rosh.guard."""

from __future__ import annotations

from rosh import guard
from rosh.base.text import quoted, shell_word
from rosh.git.forms import form_of
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed

# A guard is found through PATH and set up through variables. These options undo either.
_CLEARING = {"env": ("-i",), "command": ("-p",), "exec": ("-c",), "sh": ("-l",), "dash": ("-l",)}


def check(invocation: Invocation, name: str, levels: list[Parsed], inner: list[str]) -> None:
    """Give the command a guard if it needs one.

    `inner` are the guards of the commands inside it. A wrapper that would bypass those is refused.
    """
    if name == "bash":
        if inner and levels and levels[0].has("-l"):
            invocation.inquiry.needs.environment["BASH_ENV"] = guard.LOGIN
    elif name in _CLEARING:
        if inner and levels and _clears(levels[0]):
            message = f"`{name}` would start `{inner[0]}` in a way that lets it print secrets"
            hint = f"run `{inner[0]}` with the line's own PATH and variables"
            invocation.inquiry.ask("secret", message, invocation.words[0], hint)
    elif name == "git-upload-pack":
        require(invocation, name)
    elif name == "git":
        if _git_needs_one([word.text for word in invocation.words[1:]], levels):
            require(invocation, "git")
    elif name == "git-lfs":
        if any(word.text == "env" for word in invocation.words):
            require(invocation, "git")  # git-lfs asks git for the addresses that it prints
    elif not inner:
        from rosh.judge.programs import archives

        if not levels or archives.check(invocation, name, levels):
            require(invocation, "unzip" if name == "zipgrep" else name)


def _clears(parsed: Parsed) -> bool:
    unset = [v.text for _, spec, values in parsed.given if "-u" in spec.names for v in values]
    needed = any(text == "PATH" or text.startswith("ROSH_") or UNKNOWN in text for text in unset)
    return needed or parsed.has(*_CLEARING.get(parsed.entry.name, ()))


def _git_needs_one(arguments: list[str], levels: list[Parsed]) -> bool:
    form = form_of(arguments)
    computed = any(UNKNOWN in word for word in arguments)
    alias = bool(levels) and len(levels) == 1 and levels[0].subcommand is not None
    return alias or form.prints_settings or form.prints_content or (computed and form.reads_files)


def require(invocation: Invocation, program: str) -> None:
    inquiry, word = invocation.inquiry, invocation.words[0]
    inquiry.needs.guards.append(program)
    if not word.text.endswith(f"/{program}"):
        return
    # No PATH is searched for a path, so the guard goes into the line's text.
    if inquiry.cursor.in_line and inquiry.written(word) == word.text:
        inquiry.needs.insertions.setdefault(word.start, set()).add(f"{shell_word(guard.START)} ")
    else:
        message = f"{quoted(word.text)} may print secrets when it is started by its path"
        inquiry.ask("secret", message, word, f"write just `{program}`")
