"""The forms of git that heed no attribute. They are refused where they could reach a secret."""

from __future__ import annotations

from rosh.base.text import quoted
from rosh.git.forms import Form
from rosh.guard.git_repository import Repository
from rosh.guard.program import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_NAMES_ONLY = (
    "`git log --stat -- FILE` and `git ls-tree` show what is known of it without its content"
)


def check(form: Form, repository: Repository, objects: list[tuple[str, str, str]]) -> None:
    """`objects` are the arguments that name one, each with its hash and its kind."""
    _check_named(form, repository, objects)
    _check_unattributed(form, repository)
    for word, _, kind in objects:
        if kind == "tree" and form.name == "grep":
            _check_tree(repository, word)


def _check_named(form: Form, repository: Repository, objects: list[tuple[str, str, str]]) -> None:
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


def _check_unattributed(form: Form, repository: Repository) -> None:
    """Refuse the commands that print stored files whose names are not among their arguments."""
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


def _check_tree(repository: Repository, word: str) -> None:
    """git grep heeds attributes in a commit but not in a bare tree, so that may hold no secret."""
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
