"""Git's guard. A secret gets a diff driver that turns it into nothing, and records its name.

That covers patches, grep and blame. An archive leaves secrets out by another attribute, and the
forms that heed no attribute are refused where they could reach a secret.
"""

from __future__ import annotations

import os

from rosh import guard
from rosh.base.text import shell_word
from rosh.git import config
from rosh.git.files import Unreadable
from rosh.git.forms import Form, form_of
from rosh.guard import git_attributes as attributes
from rosh.guard import git_refusals
from rosh.guard.git_repository import Repository
from rosh.guard.program import Program, Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import NoReturn

    from rosh.guard.notes import Kind

# These use a driver's converter only when they are told to.
_UNCONVERTED = ("grep", "format-patch", "stash show", "diff-tree", "diff-index", "diff-files")
_TAKE_ANY_TEXT = ("-e", "-S", "-G", "--grep")


def run(git: Program, arguments: list[str]) -> NoReturn:
    form = _without_alias(git, form_of(arguments))
    if form.prints_settings:
        from rosh.guard import git_settings

        git_settings.run(git, form)
    if not form.prints_content:
        git.become(arguments)
    repository = Repository(git, form)
    try:
        git.become(_guarded(git, form, repository).words)
    except Unreadable as error:
        raise Refusal(
            f"git's {error} cannot be read", "`git status` may say what is wrong"
        ) from None


def _without_alias(git: Program, form: Form) -> Form:
    """The command that an alias stands for. A shell alias (`!...`) is left as it is."""
    seen = set()
    while form.name not in seen and not (form.reads_files or form.prints_settings):
        seen.add(form.name)
        alias = os.fsdecode(git.ask([*form.own, "config", "--get", f"alias.{form.name}"]))
        if (
            alias[:1] in ("", "!")
            or os.fsencode(form.name) in git.ask(["--list-cmds=main"]).split()
        ):
            break
        import shlex

        try:
            form = form_of([*form.own, *shlex.split(alias), *form.arguments])
        except ValueError:
            break  # git reports the open quote
    return form


def _guarded(git: Program, form: Form, repository: Repository) -> Form:
    """Prepare git's environment, and give the command to run in it."""
    # To these two, `--` only ends the options, and an object may still follow.
    words = form.arguments if form.name in ("archive", "cat-file") else form.leading
    objects = list(repository.objects(list(words)))
    git_refusals.check(form, repository, objects)
    trees = [word for word, _, kind in objects if kind == "tree"]

    # In `git diff A:src B:src`, paths start at that folder.
    starts = {"", *(repository.path_in(word) or "" for word in trees)}
    tops = [os.path.normpath(f"{repository.top}/{start}") for start in sorted(starts)]
    lines = list(attributes.for_secrets(git.rules, tops))
    if form.name == "archive":
        lines += _unexported(git, form, repository, [word for word, _, _ in objects])

    converting = _converting(form)
    found = repository.text("config", "-z", "--get-regexp", r"^diff\.(.*\.textconv|submodule)$")
    current = dict(item.partition("\n")[::2] for item in found.split("\0") if item)
    settings = _drivers(git, form, current if converting != form else {})
    if form.name == "stash show":
        converting = _with_default_format(converting, repository)

    folder, environment = git.new_folder(), git.environment
    attributes.shadow(repository.common_dir or folder, folder, lines)
    if repository.common_dir:
        environment["GIT_COMMON_DIR"] = folder
        environment.update(_for_objects(git, form, repository))
    else:
        settings.append(("core.attributesFile", f"{folder}/info/attributes"))
    if repository.work_tree:  # beside GIT_COMMON_DIR, git ignores core.worktree
        environment["GIT_WORK_TREE"] = repository.work_tree
    if current.get("diff.submodule") == "diff" or "--submodule=diff" in form.leading:
        # git then runs git in each submodule, and looks for it in this folder first.
        environment["GIT_EXEC_PATH"] = guard.path_folder("git")
    environment["TMPDIR"] = environment[guard.SCRATCH]  # for the files that git hands a driver
    environment.update(config.as_variables(settings, environment))
    return converting


def _drivers(git: Program, form: Form, unwanted: Iterable[str]) -> list[tuple[str, str]]:
    """The secrets' driver. The keys in `unwanted` name converters that git was not asked to use."""
    own = f"diff.{attributes.DRIVER}"
    settings = [(f"{own}.{key}", _recorder(git, "git", ":")) for key in ("textconv", "command")]
    # git has no way to unset a setting, so each unwanted converter is replaced by `cat`.
    same = "cat" if form.name == "grep" else _recorder(git, "converter", 'cat -- "$1"')
    for driver, _, name in (key.rpartition(".") for key in unwanted):
        if name == "textconv" and driver != own:
            settings += [(f"{driver}.textconv", same), (f"{driver}.cachetextconv", "false")]
    return settings


def _for_objects(git: Program, form: Form, repository: Repository) -> dict[str, str]:
    """Variables for the commands that store objects only to read them again."""
    alternate = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": f"{repository.common_dir}/objects"}
    if any(word.startswith(("--remerge", "--diff-merges")) for word in form.leading):
        return alternate | {"GIT_OBJECT_DIRECTORY": git.new_folder()}
    # The line has an LFS store of its own, which LFS fills from the store beside an alternate.
    return alternate if form.name in ("archive", "cat-file") else {}


def _recorder(git: Program, kind: Kind, then: str) -> str:
    """A command for the shell, to which git appends a file's name."""
    record = f"printf '{kind} %s\\0' \"${{1##*/}}\" >>{shell_word(git.notes)}"
    return f"record() {{ {record}; {then}; }}; record"


def _converting(form: Form) -> Form:
    """The same command, with converters switched on."""
    words = list(form.arguments)
    for place, word in enumerate(form.leading):
        negates = word.startswith("--no-textc") and "--no-textconv".startswith(word)
        if negates and not (place and words[place - 1] in _TAKE_ANY_TEXT):
            words[place] = "--textconv"
    if form.name in _UNCONVERTED and form.leading[:1] != ["--textconv"]:
        words.insert(0, "--textconv")
    return form._replace(arguments=words)


def _with_default_format(form: Form, repository: Repository) -> Form:
    """Given any option of git diff, even ours, `git stash show` drops its own default format."""
    own = ("-u", "--include-untracked", "--no-include-untracked", "--only-untracked")
    if any(word.startswith("-") and word not in own for word in form.arguments[1:]):
        return form
    formats = [
        option
        for option, key, default in (("--stat", "showStat", "true"), ("-p", "showPatch", "false"))
        if repository.text("config", "--bool", f"--default={default}", f"stash.{key}") == "true\n"
    ]
    return form._replace(arguments=[*(formats or ["-s"]), *form.arguments])


def _unexported(git: Program, form: Form, repository: Repository, trees: list[str]) -> list[str]:
    """Attributes that keep the secrets out of `git archive`."""
    if not trees:
        return []
    after = form.arguments[form.arguments.index(trees[0]) + 1 :]
    wanted = [os.path.normpath(word) for word in after if not word.startswith("-")]
    start = os.path.join(repository.path_in(trees[0]) or "", repository.prefix)
    names = repository.text("ls-tree", "-r", "-z", "--name-only", trees[0]).split("\0")[:-1]
    hidden = [name for name in names if repository.hides(start + name)]
    git.note("git", [name for name in hidden if _may_choose(wanted, name)])
    # Versions of git differ in whether they look attributes up from the top or from here.
    paths = [path for name in hidden for path in {name, repository.prefix + name}]
    return [attributes.for_file(path, "export-ignore") for path in paths]


def _may_choose(pathspecs: list[str], name: str) -> bool:
    plain = all(word != "." and set(word).isdisjoint("*?[:") for word in pathspecs)
    return not pathspecs or not plain or any(f"{name}/".startswith(f"{p}/") for p in pathspecs)
