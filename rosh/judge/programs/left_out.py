"""The note that names the secrets which a search has left out.

It names only those that the searcher would have read. The kernel hides all of them in any case.
"""

import os
from fnmatch import fnmatchcase

from rosh.base.notes import Note, listing
from rosh.base.paths import inside
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.options import Parsed
from rosh.judge.inquiry import Inquiry

# The types of file, as ripgrep names them, that take in .env and its kin.
_WIDE_TYPES = ("all", "sh", "shell", "config", "env")


def note_search(inquiry: Inquiry, parsed: Parsed, folder: str, secrets: dict[str, str]) -> None:
    """Add the note for a searcher. `secrets` maps each real path to the tree that holds it."""
    missed = [path for path, tree in secrets.items() if would_read(inquiry, parsed, tree, path)]
    note_files(inquiry, folder, missed)


def note_files(inquiry: Inquiry, folder: str, missed: list[str]) -> None:
    if missed:
        here = inquiry.disk.resolve(folder)
        names = [os.path.relpath(path, here) if inside(path, here) else path for path in missed]
        count = "1 secret file was" if len(missed) == 1 else f"{len(missed)} secret files were"
        message = f"{count} left out of the search: {listing(sorted(names))}"
        inquiry.needs.notes.append(Note("left-out", message))


def would_read(inquiry: Inquiry, parsed: Parsed, tree: str, path: str) -> bool:
    """Whether the searcher would read this file of a tree, given the options that select files."""
    if not inside(path, tree):  # a link leads to it, under a name that is not known here
        return True
    relative, name = os.path.relpath(path, tree), os.path.basename(path)
    chosen: dict[str, list[str]] = {}
    for _, spec, values in parsed.given:
        chosen.setdefault(spec.selects, []).extend(value.text for value in values)
    globs = chosen.get("glob", [])
    wanted = [*chosen.get("only", ()), *(glob for glob in globs if glob[:1] != "!")]
    unwanted = [*chosen.get("skip", ()), *(glob[1:] for glob in globs if glob[:1] == "!")]
    if any(_matches(pattern, relative) for pattern in unwanted):
        return False
    if os.path.isdir(path):  # it may hold a file of any name
        wanted, chosen["type"] = [], []
    if wanted:
        return any(_matches(pattern, relative) for pattern in wanted)
    if types := chosen.get("type"):
        return any(kind in (*_WIDE_TYPES, name.rpartition(".")[2]) for kind in types)
    skips = [] if "all" in chosen else [kind for kind in parsed.entry.skips if kind not in chosen]
    if "hidden" in skips and any(part.startswith(".") for part in relative.split("/")):
        return False
    return "ignored" not in skips or not _is_ignored(inquiry, tree, path)


def _matches(pattern: str, relative: str) -> bool:
    """Whether a glob takes in the path, or a folder on it. A computed part may be anything."""
    head, brace, choices = pattern.removesuffix("}").partition("{")
    patterns = [head + choice for choice in choices.split(",")] if brace else [pattern]
    bare = [each.removeprefix("**/").removesuffix("/**").strip("/") for each in patterns]
    names = (relative, *relative.split("/"))
    return any(fnmatchcase(name, each.replace(UNKNOWN, "*")) for each in bare for name in names)


def _is_ignored(inquiry: Inquiry, tree: str, path: str) -> bool:
    from rosh.git.ignoring import Ignoring

    workspace = inquiry.context.workspace
    if not workspace or not inside(tree, workspace) or not os.path.exists(f"{workspace}/.git"):
        return False

    def make() -> Ignoring:
        return Ignoring(workspace, inquiry.context.environment, lambda _: b"")

    ignoring = inquiry.disk.remember(("ignoring", workspace), make)
    return ignoring.ignores(os.path.relpath(path, workspace), os.path.isdir(path))
