"""Which repository git would use, and whether reading it can run a program or write.

No process is started to find out, since asking git is the very thing that may be unsafe.
"""

from __future__ import annotations

import os

from rosh.base.patterns import matches
from rosh.base.records import Record
from rosh.git import config, credentials
from rosh.git.files import CONFIG_LIMIT, Index, Unreadable, index, read, settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

# The one hook that a reading form reaches: `git diff` runs it when it refreshes the index.
_HOOK = "post-index-change"
_MOST_SUBMODULES = 1000


class Repository(Record):
    top: str  # the work tree; git_dir in a bare repository, or from inside .git
    git_dir: str  # holds HEAD and the index
    common_dir: str  # holds the configuration; another folder only for a linked work tree


def find(folder: str) -> Repository | None:
    """The repository that git discovers from this real path.

    git may give up sooner, at a mount point or a ceiling, but it never picks another one.
    """
    while True:
        dot_git = os.path.join(folder, ".git")
        try:
            if os.path.isfile(dot_git):  # git stops here even if the file leads nowhere
                return _linked(folder)
            if repository := _at(folder, dot_git) or _at(folder, folder):
                return repository
        except Unreadable:
            place = dot_git if os.path.lexists(dot_git) else folder
            return Repository(folder, place, "")  # `distrust` rejects the empty common_dir
        if folder == (parent := os.path.dirname(folder)):
            return None
        folder = parent


def distrust(repository: Repository, harmless: tuple[str, ...]) -> str | None:
    """Why reading the repository may run a program or write. It follows "this repository"."""
    try:
        for member, entries in family(repository):
            if clause := _objection(member, entries, harmless):
                if member == repository:
                    return clause
                return (
                    f"has a submodule, {os.path.relpath(member.top, repository.top)}, that {clause}"
                )
    except Unreadable as error:
        return f"has a damaged or unreadable {error}"
    return None


def is_harmless(setting: str, harmless: tuple[str, ...]) -> bool:
    """Whether the value of a `git -c` matches one of the patterns."""
    key, equals, value = setting.partition("=")
    return _listed(key, value if equals else "true", harmless)


def tracked(repository: Repository, paths: Iterable[str]) -> set[str]:
    """The absolute paths among these that git must read.

    Those are its settings, and the files in its index or in a submodule's.
    """
    wanted = set(paths)
    found = set(filter(credentials.held_by, wanted))
    if not any(path.startswith(os.path.join(repository.top, "")) for path in wanted):
        return found
    try:
        for member, entries in family(repository):
            top, names = os.path.join(member.top, ""), set(entries.files)
            inside = (path for path in wanted if path.startswith(top))
            found.update(path for path in inside if os.fsencode(path[len(top) :]) in names)
    except Unreadable:
        pass  # what is not known to be tracked stays hidden
    return found


def own_folders(workspace: str) -> tuple[str, ...]:
    """A linked work tree and a submodule keep git's own files outside the workspace."""
    found = find(workspace)
    return (found.git_dir, found.common_dir) if found and found.common_dir else ()


def files(repository: Repository) -> Iterator[str]:
    """The absolute paths in its index and in its submodules', as far as they can be read."""
    try:
        for member, entries in family(repository):
            yield from (os.path.join(member.top, os.fsdecode(name)) for name in entries.files)
    except Unreadable:
        return


def exclude_files(repository: Repository | None, environment: Mapping[str, str]) -> list[str]:
    """The files of patterns that hold beside each folder's .gitignore, the weakest first."""
    if not repository:
        return []
    home = environment.get("HOME", "")
    personal = f"{config.user_folder(environment)}/ignore"
    try:
        for key, value in config.every_setting(environment, own_files(repository)):
            if key == "core.excludesfile":
                personal = config.expanded(value, repository.top, home) or personal
    except Unreadable:
        pass  # git fails on such a file too, so there is no answer to match
    return [personal, f"{repository.common_dir}/info/exclude"]


def quieting(repository: Repository, environment: Mapping[str, str]) -> dict[str, str]:
    """Variables that switch off the file monitor, the hook and index splitting, where they are on.

    They show in `git config --list`, which is why they are not always set.
    """
    overrides = {
        "core.fsmonitor": "false",
        "core.splitindex": "false",
        "core.hookspath": os.devnull,
    }
    try:
        found = list(config.every_setting(environment, own_files(repository)))
    except Unreadable:
        return config.as_variables(overrides.items(), environment)
    on = {key for key, value in found if config.is_on(value)} - {"core.hookspath"}
    if _has_hook(repository, found, environment.get("HOME")):
        on.add("core.hookspath")
    return config.as_variables([item for item in overrides.items() if item[0] in on], environment)


def _at(top: str, git_dir: str) -> Repository | None:
    """The repository at `git_dir`, if git would take that folder for one.

    git goes on to the parent folder if not, so this test must be exactly git's own.
    """
    if not _is_head(os.path.join(git_dir, "HEAD")):
        return None
    common = os.path.join(git_dir, _path_in(os.path.join(git_dir, "commondir")))
    if not all(os.access(os.path.join(common, name), os.X_OK) for name in ("objects", "refs")):
        return None
    return Repository(top, os.path.realpath(git_dir), os.path.realpath(common))


def _linked(top: str) -> Repository | None:
    line = _path_in(os.path.join(top, ".git"))
    if not line.startswith("gitdir: "):
        return None
    return _at(top, os.path.join(top, line.removeprefix("gitdir: ")))


def _path_in(file: str) -> str:
    content = read(file, CONFIG_LIMIT) or b""
    if b"\0" in content:
        raise Unreadable(file)
    return os.fsdecode(content.rstrip(b"\r\n"))


def _is_head(path: str) -> bool:
    try:
        return os.readlink(path).startswith("refs/")
    except (OSError, ValueError):
        if not os.path.exists(path) or os.path.isdir(path):
            return False
    head = (read(path, CONFIG_LIMIT) or b"")[:255]
    if head.startswith(b"ref:"):
        return head[4:].lstrip(b" \t\r\n").startswith(b"refs/")
    return len(head) >= 40 and not head[:40].strip(b"0123456789abcdefABCDEF")


def own_files(repository: Repository) -> list[str]:
    if not repository.common_dir:
        raise Unreadable(".git")
    return [f"{repository.common_dir}/config", f"{repository.git_dir}/config.worktree"]


def family(repository: Repository) -> Iterator[tuple[Repository, Index]]:
    """The repository and its populated submodules, each with its index.

    `git status` runs git in every folder that the index marks so, named in .gitmodules or not.
    """
    members = [repository]
    for member in members:
        formats = dict(settings(own_files(member)[0]))
        hash_size = 32 if formats.get("extensions.objectformat") == "sha256" else 20
        entries = index(f"{member.git_dir}/index", hash_size)
        for name in entries.submodules:
            top = os.path.join(member.top, os.fsdecode(name))
            if not os.path.exists(dot_git := os.path.join(top, ".git")):
                continue
            top = os.path.realpath(top)
            inner = _linked(top) if os.path.isfile(dot_git) else _at(top, dot_git)
            if inner and inner not in members:
                members.append(inner)
            if len(members) > _MOST_SUBMODULES:
                raise Unreadable("index")
        yield member, entries


def _objection(repository: Repository, entries: Index, harmless: tuple[str, ...]) -> str | None:
    found = [setting for path in own_files(repository) for setting in settings(path)]
    for key, value in dict.fromkeys(found):
        # Whether these two are harmless depends on the path they name, which no pattern can test.
        if key == "core.worktree":
            fine = os.path.realpath(os.path.join(repository.git_dir, value)) == repository.top
        else:
            fine = key == "core.hookspath" or _listed(key, value, harmless)
        if not fine:
            return f"sets {key}"
    if _has_hook(repository, found, None):
        return f"may have a {_HOOK} hook"
    if not entries.complete:
        return "has a sparse or threaded index, which can hide a submodule"
    try:
        if any(name.startswith("sharedindex.") for name in os.listdir(repository.git_dir)):
            return "has a split index, which git touches when it reads it"
    except OSError as error:
        raise Unreadable(repository.git_dir) from error
    return None


def _listed(key: str, value: str, harmless: tuple[str, ...]) -> bool:
    # Key and value are matched apart: a subsection may hold "=", and a value may look like a key.
    key = key.lower()
    for pattern in harmless:
        if pattern[:1] in (key[:1], "*", "?"):
            keys, equals, values = pattern.partition("=")
            if matches(keys, key) and (not equals or matches(values, value)):
                return True
    return False


def _has_hook(repository: Repository, found: list[tuple[str, str]], home: str | None) -> bool:
    folders = [value for key, value in found if key == "core.hookspath"]
    for folder in (f"{repository.common_dir}/hooks", *folders):
        path = config.expanded(folder, repository.top, home)
        if path is None or os.path.exists(os.path.join(path, _HOOK)):
            return True
    return False
