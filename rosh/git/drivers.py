"""Programs that the user's or the system's settings define, and a repository makes git run.

Git LFS is the usual one. Its filter is defined for every repository, and runs only in those whose
attributes choose it.
"""

from __future__ import annotations

import os

from rosh.git import config
from rosh.git.files import CONFIG_LIMIT, Unreadable, read
from rosh.git.forms import Form
from rosh.git.repository import Repository, family, own_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

# The settings of a driver that name a program. Merge drivers are left out, since every git command
# that merges is confined anyway.
_PROGRAMS = {"filter": ("clean", "smudge", "process"), "diff": ("textconv", "command")}
_LOGS = ("log", "show", "whatchanged", "reflog", "stash", "range-diff", "shortlog", "rev-list")
# These look at references, settings and stored objects, and never at a file's attributes.
_PLAIN = (
    *("", "branch", "tag", "for-each-ref", "show-ref", "show-branch", "symbolic-ref", "rev-parse"),
    *("merge-base", "name-rev", "config", "var", "remote", "ls-remote", "ls-tree", "cat-file"),
    *("count-objects", "version", "notes", "worktree", "check-ignore", "check-attr", "describe"),
    *("check-ref-format", "check-mailmap", "stripspace", "patch-id", "shortlog", "rev-list"),
)
_WITH_ATTRIBUTES = ("--dirty", "--broken", "--textconv", "--filters")
_WITHOUT_REPOSITORY = ("diff", "grep", "hash-object", "apply")
_MOST_FOLDERS = 100_000


def doubt(
    form: Form,
    repository: Repository | None,
    folder: str,
    environment: Mapping[str, str],
    search: bool,
) -> str | None:
    """Why a git command may run such a program. With `search`, untracked folders count too."""
    name, words = form.name.partition(" ")[0], form.words
    if not repository and name not in _WITHOUT_REPOSITORY:
        return None
    try:
        found = list(config.every_setting(environment, own_files(repository) if repository else ()))
        if key := _unconditional(name, words, found):
            return f"the setting {key} makes git run another program"
        defined = set() if ignores_attributes(form) else _defined(found)
        if not defined:
            return None
        if _reads_stored_attributes(name, words, found):
            return f"a commit's attributes may choose {min(defined)}, which runs a program"
        # Some versions read a bare repository's attributes from HEAD. It has nothing to filter.
        converters = {driver for driver in defined if driver.startswith("diff=")}
        if converters and repository and repository.top == repository.git_dir:
            return f"a commit's attributes may choose {min(converters)}, which runs a program"
        for path in _attribute_files(repository, folder, found, environment, search):
            if chosen := defined.intersection(os.fsdecode(read(path, CONFIG_LIMIT) or b"").split()):
                return f"this repository's attributes choose {min(chosen)}, which runs a program"
    except Unreadable as error:
        return f"git's {error} cannot be checked, and may make it run a program"
    return None


def ignores_attributes(form: Form) -> bool:
    """Whether this command never runs a driver.

    A plain log never does. With a summary it may compare files to find renames, but unconverted.
    """
    plain_log = form.name in ("log", "reflog") and not form.prints_files
    if form.name in ("describe", "cat-file"):
        return not any(word.startswith(_WITH_ATTRIBUTES) for word in form.arguments)
    return plain_log or form.name == "lfs env" or form.name in _PLAIN


def _unconditional(name: str, words: Sequence[str], found: list[tuple[str, str]]) -> str | None:
    """A setting by which this subcommand runs a program, whatever the attributes are."""
    formats = {word.removeprefix("--format=").removeprefix("--pretty=") for word in words}
    for key, value in found:
        section, _, rest = key.partition(".")
        if key == "diff.external":
            runs = name == "diff" and "--no-ext-diff" not in words
        elif key == "diff.default.textconv":  # the driver of each file that has no other
            runs = name not in _PLAIN
        elif section == "tar" and rest.endswith(".command"):
            runs = name == "archive" and rest.removesuffix(".command") in formats
        else:
            runs = _asks_for_signatures(name, words, key, value)
        if runs and config.is_on(value):
            return key
    return None


def checks_signatures(form: Form, repository: Repository, environment: Mapping[str, str]) -> bool:
    """Whether a setting makes this command run gpg."""
    name = form.name.partition(" ")[0]
    if name not in (*_LOGS, "branch", "tag"):
        return False
    try:
        found = config.every_setting(environment, own_files(repository))
        return any(_asks_for_signatures(name, form.words, *setting) for setting in found)
    except Unreadable:
        return False


def _asks_for_signatures(name: str, words: Sequence[str], key: str, value: str) -> bool:
    if key == "log.showsignature":
        return name in _LOGS and config.is_on(value) and "--no-show-signature" not in words
    if key == "format.pretty" or key.startswith("pretty."):
        chosen = key == "format.pretty" or any(
            w.endswith("=" + key.partition(".")[2]) for w in words
        )
        return name in _LOGS and chosen and any(f"%{f}G" in value for f in ("", "+", "-", " "))
    return key == f"{name}.sort" and "signature" in value


def _defined(found: list[tuple[str, str]]) -> set[str]:
    """Each driver that has a program, as an attribute would choose it: `filter=lfs`."""
    drivers = set()
    for key, value in found:
        kind, _, rest = key.partition(".")
        driver, dot, setting = rest.rpartition(".")
        if dot and value and setting in _PROGRAMS.get(kind, ()):
            drivers.add(f"{kind}={driver}")
    return drivers


def _reads_stored_attributes(name: str, words: Sequence[str], found: list[tuple[str, str]]) -> bool:
    told = any(word.startswith("--attr-source") for word in words)
    return name == "archive" or told or any(key == "attr.tree" for key, _ in found)


def _attribute_files(
    repository: Repository | None,
    folder: str,
    found: list[tuple[str, str]],
    environment: Mapping[str, str],
    search: bool,
) -> Iterator[str]:
    top = repository.top if repository else folder
    yield "/etc/gitattributes"
    yield f"{config.user_folder(environment)}/attributes"
    for key, value in found:
        if key == "core.attributesfile" and value not in ("", os.devnull):
            if (path := config.expanded(value, top, environment.get("HOME"))) is None:
                raise Unreadable(value)
            yield path
    yield f"{top}/.gitattributes"
    for member, entries in family(repository) if repository else ():
        yield f"{member.common_dir}/info/attributes"
        for name in entries.files:
            if name.endswith(b".gitattributes"):
                path = os.path.join(member.top, os.fsdecode(name))
                if os.path.islink(path) or not os.path.isfile(path):
                    raise Unreadable(path)  # git then reads the version that the index holds
                yield path
    for number, (inner, folders, names) in enumerate(os.walk(top) if search else ()):
        if number > _MOST_FOLDERS:
            raise Unreadable("work tree")
        if ".git" in folders:
            folders.remove(".git")
        if ".gitattributes" in names:
            yield f"{inner}/.gitattributes"
