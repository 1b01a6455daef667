"""roshctl draft: review the current workspace's drafts, and apply or discard one."""

import argparse
import os
import shlex
import sys
import time
from collections.abc import Iterable

from rosh import audit
from rosh.base import process, user
from rosh.base.errors import UsageError
from rosh.base.notes import listing
from rosh.base.paths import inside
from rosh.base.text import escape
from rosh.core.context import load_context
from rosh.ctl.output import tell
from rosh.draft import bases, clearing, history, holder, journal, later, patch, store
from rosh.draft.changes import Comparison, Hold, compare
from rosh.draft.store import Draft
from rosh.judge.context import Context
from rosh.judge.files.disk import Disk
from rosh.judge.files.secrets import Secrets
from rosh.judge.judgement import only_for
from rosh.judge.reasons import Reason
from rosh.policy import load

FAILED = 1
_COLOURS: dict[patch.Kind, str] = {"header": "1", "hunk": "36", "added": "32", "removed": "31"}
_HOLDS: dict[Hold, str] = {
    "secret": "the policy calls it secret",
    "special": "it is a pipe or a socket",
    "ignored": "git ignores it; name it to apply it",
    "git": "nothing is ever written inside .git",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "ROSH_DRAFT chooses among the drafts of the current workspace."
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def add(name: str, summary: str, action: object) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=summary, description=summary)
        added.set_defaults(action=action)
        return added

    add("list", "name this workspace's drafts", _list)
    diff = add("diff", "print the draft's changes, as a patch for git apply", _diff)
    diff.add_argument("--stat", action="store_true", help="print only a row for each file")
    diff.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")
    apply = add("apply", "make the draft's changes in the workspace, all or nothing", _apply)
    apply.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")
    discard = add("discard", "delete the draft, and end its processes", _discard)
    discard.add_argument("--all", action="store_true", help="every draft of this workspace")
    discard.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")


def run(arguments: argparse.Namespace) -> int:
    context = load_context(process.environment(), process.folder())
    if not context.workspace:
        raise UsageError("a draft belongs to a workspace; change to the project's folder")
    if os.path.ismount(holder.SPARE):
        raise UsageError("a draft is reviewed from outside; in here, `git diff` shows its changes")
    draft = store.chosen(context.trusted, context.workspace)
    if arguments.action is _apply and context.policy.locked:
        raise UsageError("this account's policy is locked, so it cannot apply a draft")
    if os.path.exists(store.interrupted_apply(draft)):
        with store.turn(draft):
            if journal.recover(draft):
                tell("an apply was cut short, and has been undone; its draft is whole")
    status: int = arguments.action(arguments, context, draft)
    return status


def _list(arguments: argparse.Namespace, context: Context, chosen: Draft) -> int:
    drafts = list(store.beside(chosen))
    if not drafts:
        tell(f"{chosen.workspace} has no drafts")
    for draft in drafts:
        with store.turn(draft):
            try:
                changes = _compare(context, draft, []).changes
            except (UsageError, OSError) as error:
                tell(f"{draft.name}: {error}")
                continue
        started = draft.path("started")
        when = os.stat(started if os.path.exists(started) else draft.path()).st_mtime
        facts = [_files(len(patch.edits(changes))) + " changed"]
        if conflicts := [change for change in changes if change.conflict]:
            facts.append(f"{len(conflicts)} in conflict")
        facts.append(time.strftime("last used %Y-%m-%d %H:%M", time.localtime(when)))
        print(f"{'*' if draft == chosen else ' '} {escape(draft.name)}: {', '.join(facts)}")
    return 0


def _diff(arguments: argparse.Namespace, context: Context, draft: Draft) -> int:
    if not draft.exists():
        tell(_none(draft))
        return 0
    named = _named(arguments.paths, context, draft)
    with store.turn(draft):
        found = _compare(context, draft, named)
        made = history.read(draft)
    edits = patch.edits(found.changes)
    if arguments.stat:
        _print_summary(edits)
    else:
        _print_patch(row for edit in edits for row in patch.rows(edit))
    for name in named:
        if not _has_change(found, name):
            tell(f"the draft has no change to {name}")
    _point_out(found)
    if not named:
        _point_out_history(made)
    _tell_conflicts(found)
    return 0


def _apply(arguments: argparse.Namespace, context: Context, draft: Draft) -> int:
    if not draft.exists():
        raise UsageError(_none(draft))
    named = _named(arguments.paths, context, draft)
    with store.turn(draft):
        if holder.lines_running(draft.path()):
            tell("nothing was applied: a line is running in the draft; wait for it to end")
            return FAILED
        found = _compare(context, draft, named)
        _check_named(found, named)
        if found.changes and not any(change.conflict for change in found.changes):
            holder.stop(draft.path())  # a background job could still be writing
            found = _compare(context, draft, named)
        if _tell_conflicts(found):
            tell(
                "nothing was applied, and the draft is kept; merge each conflict with `roshctl "
                "draft diff PATH | git apply`, drop it with `roshctl draft discard PATH`, and "
                "apply again"
            )
            return FAILED
        made = history.read(draft)
        if not found.changes:
            if made.commits and not made.aside:
                holder.stop(draft.path())
                clearing.forget_git(draft)
            print("Nothing to apply.")
            _point_out(found)
            _point_out_history(made)
            return 0
        rows = list(map(patch.summary, patch.edits(found.changes)))
        _log(context, draft, "apply", [change.path for change in found.changes])
        try:
            journal.commit(draft, found.changes)
        except journal.ChangedMeanwhile as error:
            tell(f"nothing was applied, and the draft is kept: {error} has just been changed")
            return FAILED
        except OSError as error:
            undone = not os.path.exists(store.interrupted_apply(draft))
            outcome = (
                "nothing was applied" if undone else "`roshctl draft list` must undo the apply"
            )
            tell(f"{outcome}, and the draft is kept: {error}")
            return FAILED
        clearing.forget_applied(draft, found)
        if not named and not made.aside:
            clearing.forget_git(draft)
    _print_table(rows)
    print(f"Applied {_files(len(rows))}.")
    _point_out(found)
    if not named:
        _point_out_history(made)
    return 0


def _discard(arguments: argparse.Namespace, context: Context, chosen: Draft) -> int:
    if arguments.all and arguments.paths:
        raise UsageError("--all discards whole drafts, so it takes no path")
    if named := _named(arguments.paths, context, chosen):
        return _discard_paths(context, chosen, named)
    drafts = [draft for draft in store.beside(chosen) if arguments.all or draft == chosen]
    if not drafts:
        tell(_none(chosen))
    for draft in drafts:
        with store.turn(draft):
            _log(context, draft, "discard", [])
            clearing.discard(draft)
        print(f"Discarded the draft {escape(draft.name)}.")
    return 0


def _discard_paths(context: Context, draft: Draft, named: list[str]) -> int:
    if not draft.exists():
        raise UsageError(_none(draft))
    with store.turn(draft):
        if holder.lines_running(draft.path()):
            tell("nothing was discarded: a line is running in the draft; wait for it to end")
            return FAILED
        _check_discardable(_compare(context, draft, named), named)
        _log(context, draft, "discard", named)
        holder.stop(draft.path())
        bases.survey(draft)  # a background job may have changed more
        clearing.forget_paths(draft, named)
        if ".git" in named:
            clearing.forget_git(draft)
    print(f"Discarded the draft's changes to {escape(', '.join(named))}.")
    return 0


def _none(draft: Draft) -> str:
    return f"{draft.workspace} has no draft named {draft.name}"


def _named(words: list[str], context: Context, draft: Draft) -> list[str]:
    """The paths relative to the workspace. An empty list means the whole workspace."""
    paths = []
    for word in words:
        path = os.path.normpath(os.path.join(os.path.realpath(context.folder), word))
        if not inside(path, draft.workspace):
            path = os.path.realpath(path)  # the workspace may go by another name
        if not word or not inside(path, draft.workspace):
            raise UsageError(f"`{escape(word)}` is outside the workspace, {draft.workspace}")
        paths.append(os.path.relpath(path, draft.workspace))
    return [] if "." in paths else paths


def _compare(context: Context, draft: Draft, named: list[str]) -> Comparison:
    """A file is secret if the person's policy says so, or the `draft` policy does."""
    if not draft.exists():
        raise UsageError(_none(draft))
    policies = [context.policy]
    if not context.policy.locked:
        policies.append(load("draft", context.inherited, draft.workspace))
    rules = [Secrets(policy, context.home, Disk()) for policy in policies]
    anchors = {path for secrets in rules for path in secrets.anchors()}  # ~/.netrc may be a link

    def is_secret(path: str) -> bool:
        return path in anchors or any(secrets.rule(path) for secrets in rules)

    return compare(draft, context.environment, is_secret, named)


def _check_named(found: Comparison, named: list[str]) -> None:
    for name in named:
        for path, hold in found.held.items():
            if inside(name, path):
                raise UsageError(
                    f"nothing was applied: {escape(name)} cannot be, since {_HOLDS[hold]}"
                )
        if not any(inside(change.path, name) for change in found.changes):
            raise UsageError(f"nothing was applied: the draft has no change to {escape(name)}")


def _check_discardable(found: Comparison, named: list[str]) -> None:
    files = [change.path for change in found.changes if change.new and not change.new.is_folder]
    for name in named:
        for file in files:
            if file != name and inside(name, file):
                raise UsageError(
                    f"nothing was discarded: {escape(file)} is not a folder in the draft, so name "
                    f"it in place of {escape(name)}"
                )
        if name != ".git" and not _has_change(found, name):
            raise UsageError(f"nothing was discarded: the draft has no change to {escape(name)}")


def _has_change(found: Comparison, name: str) -> bool:
    """Whether the draft has a change at or below a path, even one that cannot be applied."""
    paths = [*found.held, *(change.path for change in found.changes)]
    return any(inside(path, name) for path in paths)


def _log(context: Context, draft: Draft, action: str, paths: list[str]) -> None:
    """The audit log holds lines, so the action is recorded as a line that this person approved."""
    text = f"ROSH_DRAFT={draft.name} " + shlex.join(["roshctl", "draft", action, *paths])
    reason = Reason("ask", "answer", f"only a person can {action} a draft", 0, len(text))
    try:
        warning = audit.record(text, context, only_for(reason), user.name()).warning
    except audit.AuditError as error:
        raise UsageError(f"nothing was done: {error}") from None
    if warning:
        tell(warning)


def _print_patch(rows: Iterable[patch.Row]) -> None:
    """The text is not trusted, so its control characters are spelled out for a terminal."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines(row + b"\n" for _, row in rows)
        return
    for kind, row in rows:
        text = "\t".join(map(escape, os.fsdecode(row).split("\t")))
        coloured = kind in _COLOURS and not os.environ.get("NO_COLOR")
        print(f"\x1b[{_COLOURS[kind]}m{text}\x1b[0m" if coloured else text)


def _print_summary(edits: list[patch.Edit]) -> None:
    _print_table(list(map(patch.summary, edits)))
    print(f"{_files(len(edits))} changed")


def _print_table(rows: list[tuple[str, str]]) -> None:
    width = min(max((len(escape(path)) for path, _ in rows), default=0), 60)
    for path, words in rows:
        print(f" {escape(path):{width}} | {escape(words)}")


def _point_out(found: Comparison) -> None:
    for change in found.changes:
        is_folder = all(side.is_folder for side in (change.old, change.new) if side)
        if not is_folder and (reason := later.warning(change.path)):
            tell(f"takes effect later: {change.path} ({reason})")
    for hold, reason in _HOLDS.items():
        if paths := [path for path, its_hold in found.held.items() if its_hold == hold]:
            tell(f"left out: {listing(paths)} ({reason})")


def _point_out_history(made: history.History) -> None:
    for subject in made.commits:
        tell(f"left out: the commit `{subject}` (only files are applied, so commit them yourself)")
    if made.aside:
        tell(
            f"left out: {', '.join(made.aside)} (this work stays in the draft; to apply it, first "
            "have a line bring it into the files)"
        )


def _tell_conflicts(found: Comparison) -> bool:
    conflicts = [change for change in found.changes if change.conflict]
    for change in conflicts:
        reason = "the workspace has changed there since the draft did"
        if not change.base_known:
            reason += "; merge it by hand, since its patch would undo that change"
        tell(f"conflict: {change.path} ({reason})")
    return bool(conflicts)


def _files(number: int) -> str:
    return "1 file" if number == 1 else f"{number} files"
