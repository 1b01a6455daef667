"""Git's guard. A secret gets a diff driver that turns it into nothing, and records its name.

That covers patches, grep and blame. An archive leaves secrets out by another attribute, and the
forms that heed no attribute are refused where they could reach a secret.
"""

from __future__ import annotations

import os

from rosh import guard
from rosh.base.text import quoted, shell_word
from rosh.git import config
from rosh.git.files import Unreadable
from rosh.git.forms import Form, form_of
from rosh.guard import git_attributes as attributes
from rosh.guard.program import Program, Refusal, memory_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import NoReturn

    from rosh.guard.notes import Kind

# These use a driver's converter only when they are told to.
_UNCONVERTED = ("grep", "format-patch", "stash show", "diff-tree", "diff-index", "diff-files")
_TAKE_ANY_TEXT = ("-e", "-S", "-G", "--grep")
_NAMES_ONLY = (
    "`git log --stat -- FILE` and `git ls-tree` show what is known of it without its content"
)


def run(git: Program, arguments: list[str]) -> NoReturn:
    form = _without_alias(git, form_of(arguments))
    if form.prints_settings:
        from rosh.guard import git_settings

        git_settings.run(git, form)
    if not form.prints_content:
        git.become(arguments)
    repository = _Repository(git, form)
    try:
        git.become(_guarded(git, form, repository).words)
    except Unreadable as error:
        raise Refusal(
            f"git's {error} cannot be read", "`git status` may say what is wrong"
        ) from None


def _without_alias(git: Program, form: Form) -> Form:
    """What an alias stands for. One that starts a shell is a script like any other."""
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


class _Repository:
    """The one that this command uses, as git itself describes it."""

    def __init__(self, git: Program, form: Form) -> None:
        self._git, self._own = git, form.own
        # Without a work tree git stops at the last question, and outside a repository at the first.
        answers = self.text("rev-parse", "--git-common-dir", "--show-prefix", "--show-toplevel")
        common, self.prefix, self.work_tree = [*answers.split("\n"), "", ""][:3]
        here = os.getcwd()
        for option, value in zip(form.own, form.own[1:], strict=False):
            here = os.path.join(here, value) if option == "-C" else here
        self.common_dir = common and os.path.realpath(os.path.join(here, common))
        self.top = self.work_tree or self.common_dir or os.path.realpath(here)
        if answers.count("\n") > 3:
            raise Refusal("this repository's path holds a line break", "rename that folder")

    def text(self, *arguments: str, stdin: str = "") -> str:
        return os.fsdecode(self._git.ask([*self._own, *arguments], memory_file(os.fsencode(stdin))))

    def hides(self, path: str) -> bool:
        return self._git.rules.hides(f"{self.top}/{path}")

    def path_in(self, revision: str) -> str | None:
        """The path of `HEAD:src/a`, `:0:a` or `main@{10:00}:./a`, from the top of the work tree."""
        depth = 0
        for place, character in enumerate(revision):
            depth += {"{": 1, "}": -1}.get(character, 0)
            if character == ":" and not depth:
                path = revision[place + 1 :]
                if place == 0 and path[:1].isdigit() and path[1:2] == ":":
                    path = path[2:]
                return self.prefix + path if path.startswith(("./", "../")) else path
        return None

    def objects(self, words: list[str]) -> Iterator[tuple[str, str, str]]:
        """Those of the words that name an object, each with its hash and its kind."""
        words = [word for word in words if word[:1] not in ("", "-") and "\n" not in word]
        if not words:
            return
        asked = "".join(f"{word}\n" for word in words)
        rows = self.text("cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=asked)
        for word, row in zip(words, rows.split("\n"), strict=False):
            digest, _, kind = row.rpartition(" ")
            if kind in ("blob", "tree", "commit", "tag"):
                yield word, digest, kind

    def stored_secrets(self) -> dict[str, str]:
        """The hash and path of each version of each secret. This reads the whole history."""
        listed = self.text("rev-list", "--objects", "--all", "--reflog", "--indexed-objects")
        rows = [row.partition(" ") for row in listed.split("\n")]
        hidden = set(filter(self.hides, {path for _, _, path in rows if path}))
        return {digest: path for digest, _, path in rows if path in hidden}


def _guarded(git: Program, form: Form, repository: _Repository) -> Form:
    """Prepare git's environment, and give the command to run in it."""
    objects = list(repository.objects(list(form.leading)))
    _check_named(form, repository, objects)
    _check_unattributed(form, repository)
    for word, _, kind in objects:
        if kind == "tree" and form.name == "grep":
            _check_tree(repository, word)
    # In `git diff A:src B:src` and `git archive A:src`, paths start at that folder.
    subtrees = [repository.path_in(word) or "" for word, _, kind in objects if kind == "tree"]
    tops = [os.path.normpath(f"{repository.top}/{inner}") for inner in ("", *subtrees)]
    lines = list(attributes.for_secrets(git.rules, list(dict.fromkeys(tops))))
    if form.name == "archive":
        lines += _unexported(git, form, repository, [word for word, _, _ in objects])

    found = repository.text("config", "-z", "--get-regexp", r"^diff\.(.*\.textconv|submodule)$")
    current = dict(item.partition("\n")[::2] for item in found.split("\0") if item)
    empty = _recorder(git, "git", ":")
    settings = [(f"diff.{attributes.DRIVER}.{key}", empty) for key in ("textconv", "command")]
    converting = _converting(form)
    if converting != form:
        # The other drivers' converters were not asked for, and a setting cannot be taken back.
        same = "cat" if form.name == "grep" else _recorder(git, "converter", 'cat -- "$1"')
        for driver in (key.removesuffix(".textconv") for key in current if key != "diff.submodule"):
            if driver != f"diff.{attributes.DRIVER}":
                settings += [(f"{driver}.textconv", same), (f"{driver}.cachetextconv", "false")]

    folder, environment = git.new_folder(), git.environment
    attributes.shadow(repository.common_dir or folder, folder, lines)
    if repository.common_dir:
        environment["GIT_COMMON_DIR"] = folder
        if repository.work_tree:  # beside GIT_COMMON_DIR, git ignores core.worktree
            environment["GIT_WORK_TREE"] = repository.work_tree
    else:
        settings.append(("core.attributesFile", f"{folder}/info/attributes"))
    if current.get("diff.submodule") == "diff" or "--submodule=diff" in form.leading:
        # git then runs git in each submodule, and looks for it in this folder first.
        environment["GIT_EXEC_PATH"] = guard.path_folder("git")
    if form.name in ("archive", "cat-file") and os.path.isdir(f"{repository.common_dir}/lfs"):
        # The line has an LFS store of its own. LFS fills it from the store beside an alternate.
        environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = f"{repository.common_dir}/objects"
    environment["TMPDIR"] = environment[guard.SCRATCH]  # for the files that git hands a driver
    environment.update(config.as_variables(settings, environment))
    if form.name == "stash show" and converting.leading[1:] == form.leading:
        return _with_default_format(converting, repository)
    return converting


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


def _with_default_format(form: Form, repository: _Repository) -> Form:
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


def _check_named(form: Form, repository: _Repository, objects: list[tuple[str, str, str]]) -> None:
    """Git prints a file that is named as an object just as it is stored."""
    if form.name == "cat-file" and {"-e", "-t", "-s"}.intersection(form.leading):
        return
    blobs = [(word, digest) for word, digest, kind in objects if kind == "blob"]
    bare = any(repository.path_in(word) is None for word, _ in blobs)
    stored = repository.stored_secrets() if bare else {}
    for word, digest in blobs:
        path = repository.path_in(word) or stored.get(digest)
        if path and repository.hides(path):
            raise Refusal(f"{quoted(word)} is a version of a secret, {quoted(path)}", _NAMES_ONLY)


def _check_unattributed(form: Form, repository: _Repository) -> None:
    """The forms that heed no attribute, and choose their files as they go."""
    if form.name == "merge-tree" or (form.name == "cat-file" and any(map(_is_batch, form.leading))):
        if stored := repository.stored_secrets():
            message = f"it may print a secret from the history, {quoted(min(stored.values()))}"
            raise Refusal(message, "`git show REVISION:FILE` and `git diff` leave secrets out")
    elif form.name not in ("blame", "annotate", "grep"):
        for path in _traced(form):
            revisions = [word for word, _, _ in repository.objects(list(form.leading))]
            listing = ("log", "--follow", "--name-only", "-z", "--format=", *revisions, "--", path)
            for name in (repository.prefix + path, *repository.text(*listing).split("\0")):
                if name and repository.hides(name):
                    message = f"-L would print lines of a secret, {quoted(name)}"
                    raise Refusal(message, "`git log -p --follow -- FILE` leaves secrets out")


def _check_tree(repository: _Repository, word: str) -> None:
    """git grep looks attributes up only for a commit."""
    names = repository.text("ls-tree", "-r", "-z", "--name-only", "--full-tree", word).split("\0")
    for name in filter(None, names):
        if repository.hides(f"{repository.path_in(word) or ''}/{name}"):
            message = f"{quoted(word)} holds a secret, {quoted(name)}"
            raise Refusal(message, "`git grep PATTERN COMMIT -- FOLDER` leaves secrets out")


def _is_batch(word: str) -> bool:
    name = word.partition("=")[0]
    return name == "--batch" or name.startswith("--batch-co")


def _traced(form: Form) -> Iterator[str]:
    """The files of `-L 1,5:FILE` and `-L :function:FILE`, whose ranges may hold colons too."""
    words = form.leading
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word.startswith("-L"):
            yield (word[2:] or following).rpartition(":")[2]


def _unexported(git: Program, form: Form, repository: _Repository, trees: list[str]) -> list[str]:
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
