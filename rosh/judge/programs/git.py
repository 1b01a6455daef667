"""What is particular to git: its settings, its repository, and the paths inside its revisions."""

from __future__ import annotations

from rosh.base.notes import Note, listing
from rosh.base.paths import inside
from rosh.base.text import quoted
from rosh.git import drivers, repository
from rosh.git.forms import Form, form_of
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import Invocation
from rosh.judge.files import paths
from rosh.judge.inquiry import Inquiry
from rosh.judge.reasons import cite
from rosh.policy.entry import Entry


def check_settings(inquiry: Inquiry, entry: Entry, settings: list[Argument]) -> None:
    for word in settings:
        if not repository.is_harmless(word.text, entry.harmless_config):
            message = f"the setting {quoted(word.text)} may make git write or run a program"
            inquiry.ask("git-setting", message, word, rule=cite(entry))


def check(invocation: Invocation, program: Entry, subcommand: Entry) -> None:
    inquiry, at, folder = invocation.inquiry, invocation.words[0], invocation.folders[-1]
    form = form_of([word.text for word in invocation.words[1:]])
    operands = _check_revisions(invocation, form)
    real = inquiry.disk.resolve(folder)
    if real == UNKNOWN:
        inquiry.doubt("repository", "git's repository is known only when the line runs", at)
        inquiry.needs.mark_unseen()
        _provide_for_helpers(inquiry, form)
        return
    found, doubt = inquiry.disk.remember((real, id(program)), lambda: _inspect(real, program))
    if doubt:
        inquiry.doubt("repository", f"this repository {doubt}", at)
    elif doubt := _driver(invocation, form, found, real):
        inquiry.doubt("repository", doubt, at)
    # The programs that a repository names or chooses can read anything.
    if doubt or "GITDIR" in invocation.values:
        inquiry.needs.mark_unseen()
        _provide_for_helpers(inquiry, form)
    if form.checks_signatures or _is_set_to_check_signatures(inquiry, form, found):
        from rosh.judge.programs import settings

        settings.give_public_keys(inquiry)
    _note_lost_settings(inquiry)
    if found:
        inquiry.needs.repositories[found.git_dir] = real
        # git moves to the top of its work tree, and opens some files from there.
        for word in invocation.values.get("FILE", ()) if found.top != real else ():
            paths.check(inquiry, found.top, word, content=True)
    if len(inquiry.needs.repositories) > 1:
        # Unconfined, git needs a scratch copy of its index, and a line can have only one.
        inquiry.doubt("repository", "git may refresh the index of a second repository", at)
    # Given a path outside any repository, `git diff` compares trees as if told --no-index.
    outside = any(not (found and inside(place, found.top)) for _, place in operands)
    if outside and "--no-index" in subcommand.options:
        for word, place in operands:
            if paths.search(inquiry, word, place, follow=False):
                inquiry.needs.mark_exposed()


def _provide_for_helpers(inquiry: Inquiry, form: Form) -> None:
    """Give Git LFS a scratch folder: it stores each file that it filters, even for a diff."""
    if not drivers.ignores_attributes(form):
        inquiry.needs.git_settings["lfs.storage"] = "$TMPDIR/.rosh-lfs"


def _is_set_to_check_signatures(
    inquiry: Inquiry, form: Form, found: repository.Repository | None
) -> bool:
    return found is not None and drivers.checks_signatures(form, found, inquiry.context.environment)


def _note_lost_settings(inquiry: Inquiry) -> None:
    context = inquiry.context
    if "GIT_CONFIG_COUNT" in context.trusted:
        from rosh.git import variables

        if keys := variables.lost(context.trusted, context.environment):
            message = f"`git` ran without settings that may name a program: {listing(keys)}"
            inquiry.needs.notes.append(Note("setting", message))


def _driver(
    invocation: Invocation, form: Form, found: repository.Repository | None, folder: str
) -> str | None:
    """Why this command may run a program that the user's or the system's settings define."""
    inquiry, context = invocation.inquiry, invocation.inquiry.context
    # Under the sandbox a driver that is missed does no harm, so no tree is searched for it.
    search = context.no_sandbox is not None and inquiry.disk.walk
    return inquiry.disk.remember(
        ("drivers", folder, *form.words, search),
        lambda: drivers.doubt(form, found, folder, context.environment, search),
    )


def _inspect(folder: str, entry: Entry) -> tuple[repository.Repository | None, str | None]:
    found = repository.find(folder)
    return found, repository.distrust(found, entry.harmless_config) if found else None


def _check_revisions(invocation: Invocation, form: Form) -> list[tuple[Argument, str]]:
    """Judge the paths in revisions and pathspecs. Gives the allowed ones, with their places.

    A secret is refused only where its content would be printed. Its history may be listed.
    """
    found = []
    for word in invocation.values.get("REVPATH", []):
        is_object = ":" in word.text and word.text not in form.arguments[len(form.leading) :]
        content = form.prints_files or is_object
        found += invocation.check_paths(_paths_in([word]), content)
    return found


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
