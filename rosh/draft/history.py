"""What git has done inside a draft. None of it is ever applied, so the people involved are told.

Git is not started, since it would run what the draft has configured. Its reflogs are plain text.
"""

from __future__ import annotations

import os

from rosh.base.files import status_of
from rosh.base.paths import inside
from rosh.base.records import Record
from rosh.draft.store import Draft, read_list
from rosh.draft.tree import Tree
from rosh.draft.view import View
from rosh.git import repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_COMMITTING = ("commit", "cherry-pick", "revert", "am")  # the first word of a reflog's message
_LARGEST_LOG = 16 << 20


class History(Record):
    commits: list[str]  # their subjects, oldest first
    aside: list[str]  # the stash and other branches, if they hold work that the files may lack


def read(draft: Draft) -> History:
    if not (folders := repository.own_folders(draft.workspace)):
        return History([], [])
    own, common = folders
    view = View(draft)
    aside = ["the stash"] if _new_messages(draft, f"{common}/logs/refs/stash") else []
    head = _in_draft(draft, f"{own}/HEAD") or _content(Tree(own), "HEAD")
    branches = f"{common}/logs/refs/heads"
    logs = [branches]
    for log in logs:
        logs += [f"{log}/{name}" for name in sorted(view.names(log))]
        branch = os.path.relpath(log, branches)
        if head.strip() != f"ref: refs/heads/{branch}" and _commits(draft, log):
            aside.append(f"the branch {branch}")
    return History(_commits(draft, f"{own}/logs/HEAD"), aside)


def is_behind(draft: Draft) -> bool:
    """Whether the real HEAD has moved since git last wrote an index of the draft's own."""
    if not (folders := repository.own_folders(draft.workspace)):
        return False
    own, _ = folders
    index = View(draft).locate(f"{own}/index")
    written, moved = status_of(index), status_of(f"{own}/logs/HEAD")
    if written and moved and inside(index, draft.path()):
        return moved.st_mtime_ns > written.st_mtime_ns
    return False


def uppers_of(draft: Draft, path: str) -> Iterator[tuple[Tree, str]]:
    """Each upper folder that may hold the draft's version of a path, with the path in it."""
    for covered in sorted(read_list(draft.path("layers")), reverse=True):  # inner ones first
        if inside(path, covered):
            yield Tree(draft.upper(covered)), os.path.relpath(path, covered)


def _commits(draft: Draft, log: str) -> list[str]:
    entries = (message.partition(": ") for message in _new_messages(draft, log))
    subjects = (subject for verb, _, subject in entries if verb.split(" ")[0] in _COMMITTING)
    return list(dict.fromkeys(subjects))  # an amended commit is there twice


def _new_messages(draft: Draft, log: str) -> list[str]:
    """The messages of the rows that the draft has added to a reflog."""
    if not (rows := _in_draft(draft, log)):
        return []
    real = set(_content(Tree(os.path.dirname(log)), os.path.basename(log)).split("\n"))
    return [row.partition("\t")[2] for row in rows.split("\n") if row and row not in real]


def _in_draft(draft: Draft, path: str) -> str:
    return next((_content(tree, inner) for tree, inner in uppers_of(draft, path)), "")


def _content(tree: Tree, path: str) -> str:
    try:
        with tree.open(path) as file:
            return os.fsdecode(file.read(_LARGEST_LOG))
    except OSError:
        return ""
