"""A repository's branch and refs, read from its files. Running git could run its hooks."""

import os
from contextlib import suppress

from rosh.git import repository
from rosh.git.files import Unreadable, read

_KINDS = {"refs/heads/": "branch", "refs/tags/": "tag", "refs/remotes/": "remote branch"}
_LIMIT = 1 << 24


def branch(folder: str) -> str:
    """The branch, the start of a detached commit's name, or nothing."""
    found = repository.find(os.path.realpath(folder))
    head = _text(f"{found.git_dir}/HEAD").strip() if found else ""
    if not head.startswith("ref:"):
        return head[:7]
    name = head[4:].strip().removeprefix("refs/heads/")
    return "" if name == ".invalid" else name[:60]  # the reftable format keeps it elsewhere


def top(folder: str) -> str:
    found = repository.find(os.path.realpath(folder))
    return found.top if found else folder


def refs(folder: str) -> dict[str, str]:
    """Each ref's short name, and what it is."""
    found = repository.find(os.path.realpath(folder))
    if not found or not found.common_dir:
        return {}
    rows = _text(f"{found.common_dir}/packed-refs").split("\n")
    names = [row.partition(" ")[2] for row in rows]
    for parent, _, files in os.walk(f"{found.common_dir}/refs"):
        below = os.path.relpath(parent, found.common_dir)
        names += [f"{below}/{name}" for name in files if not name.endswith(".lock")]
    short = {
        n.removeprefix(p): kind for n in names for p, kind in _KINDS.items() if n.startswith(p)
    }
    return {"HEAD": "the current commit", **short}


def _text(path: str) -> str:
    with suppress(Unreadable):
        return os.fsdecode(read(path, _LIMIT) or b"")
    return ""
