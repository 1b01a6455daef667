"""What is particular to git: its settings, its repository, and the paths inside its revisions."""

from rosh.hints import TYPE_CHECKING
from rosh.judge import paths, repository
from rosh.judge.account import Account, cite, quoted
from rosh.judge.disk import inside
from rosh.judge.expansion import Argument
from rosh.judge.scope import UNKNOWN
from rosh.policy.entry import Entry

if TYPE_CHECKING:
    from rosh.judge.roles import Use


def check_settings(account: Account, entry: Entry, settings: list[Argument]) -> None:
    for word in settings:
        if not repository.is_harmless(word.text, entry.harmless_config):
            message = f"the setting {quoted(word.text)} may make git write or run a program"
            account.refuse(message, word, rule=cite(entry))


def check(use: "Use", program: Entry, subcommand: Entry) -> None:
    account, at, folder = use.account, use.words[0], use.folders[-1]
    operands = use.paths(_paths_in(use.values.get("REVPATH", [])), content=True)
    real = UNKNOWN if UNKNOWN in folder else account.disk.resolve(folder)
    if real == UNKNOWN:
        account.confine("which repository git would use can only be told later", at)
        account.unseen = True
        return
    found, doubt = account.disk.remember((real, id(program)), lambda: _inspect(real, program))
    if doubt:
        account.confine(f"this repository {doubt}", at)
    # The programs that a repository names can read anything.
    account.unseen |= bool(doubt) or "GITDIR" in use.values
    if found:
        account.repositories[found.git_dir] = real
        # git moves to the top of its work tree, and opens some files from there.
        for word in use.values.get("FILE", ()) if found.top != real else ():
            paths.check(account, found.top, word, content=True)
    if len(account.repositories) > 1:
        # Unconfined, git needs a scratch copy of its index, and a line can have only one.
        account.confine("git may refresh the index of a second repository", at)
    # Given a path outside any repository, `git diff` compares trees as if told --no-index.
    outside = any(not (found and inside(place, found.top)) for _, place in operands)
    if outside and "--no-index" in subcommand.options:
        for word, place in operands:
            account.exposed |= bool(paths.search(account, word, place, follow=False))


def _inspect(folder: str, entry: Entry) -> tuple[repository.Repository | None, str | None]:
    found = repository.find(folder)
    return found, repository.distrust(found, entry.harmless_config) if found else None


def _paths_in(words: list[Argument]) -> list[Argument]:
    """The paths in revisions and pathspecs: `HEAD:.env` shows .env, and `:!.env` leaves it out."""
    found = []
    for word in words:
        text = word.text
        if ":" not in text:
            found.append(word)
        elif not text.startswith((":!", ":^", ":(exclude")):
            spellings = (text, text.rpartition(":")[2].lstrip("/"), text.partition(")")[2])
            found += [word._replace(text=path) for path in spellings]
    return found
