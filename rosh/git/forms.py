"""Which git commands print the content of files, or settings. The judge and the guard both ask."""

from __future__ import annotations

from rosh.base.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# Git's own options whose value can be the next word, which is then not the subcommand.
_TAKE_A_VALUE = (
    *("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--attr-source"),
    *("--config-env", "--super-prefix", "--shallow-file"),
)
_NESTED = {"stash": ("show", "list"), "reflog": ("show",), "lfs": ("env",)}

# These print content whatever their options are.
_READERS = ("grep", "blame", "annotate", "archive", "cat-file", "merge-tree")
_READERS_OF_PATCHES = ("format-patch", "range-diff", "stash show")
# These print a patch unless they are asked for a summary,
_PATCHES = ("diff", "show")
# and these only when they are asked for one.
_LISTS = (
    *("log", "whatchanged", "reflog", "reflog show", "stash list"),
    *("diff-tree", "diff-index", "diff-files"),
)
_SETTINGS = ("config", "remote", "ls-remote", "var", "lfs env")

_PATCH_LETTERS = frozenset("puUcmLSGW")
_PATCH_OPTIONS = (
    *("--patch-with-raw", "--patch-with-stat", "--unified", "--cc", "--dd", "--diff-merges"),
    *("--remerge-diff", "--binary", "--check", "--function-context"),
)
_SUMMARIES = (
    *("--stat", "--numstat", "--shortstat", "--name-only", "--name-status", "--raw", "--summary"),
    *("--compact-summary", "--dirstat", "--quiet", "-s", "--no-patch"),
)
# Beside any other option a summary may be that option's value, as in `git diff -I --stat`.
_WITHOUT_VALUE = (*_SUMMARIES, "--cached", "--staged", "--oneline", "--exit-code", "-w", "-z", "-M")


class Form(Record):
    own: Sequence[str]  # git's own options
    name: str  # "log", or "stash show"
    arguments: Sequence[str]

    @property
    def leading(self) -> Sequence[str]:
        """The arguments that may be options or revisions."""
        words = self.arguments
        return words[: words.index("--")] if "--" in words else words

    @property
    def words(self) -> list[str]:
        return [*self.own, *self.name.split(), *self.arguments]

    @property
    def prints_settings(self) -> bool:
        return self.name in _SETTINGS

    @property
    def checks_signatures(self) -> bool:
        marks = ("signature", "%G", "%+G", "%-G", "% G")
        asked = any(mark in word.lower() or mark in word for word in self.words for mark in marks)
        verifies = self.name == "tag" and any(
            _is_option(word, "v", ("--verify",)) for word in self.arguments
        )
        return asked or verifies or self.name.startswith("verify-")

    @property
    def reads_files(self) -> bool:
        """Whether some arguments would make this subcommand print content."""
        return self.name in (*_READERS, *_READERS_OF_PATCHES, *_PATCHES, *_LISTS, "status")

    @property
    def prints_files(self) -> bool:
        """Whether it prints, or searches, the content of the files that it comes upon."""
        if self.name == "status":
            return any(_is_option(word, "v", ("--verbose",)) for word in self.arguments)
        if self.name not in (*_PATCHES, *_LISTS):
            return self.reads_files
        if any(_is_option(word, _PATCH_LETTERS, _PATCH_OPTIONS) for word in self.arguments):
            return True
        return self.name in _PATCHES and not self._asks_for_summary()

    @property
    def prints_content(self) -> bool:
        """Like `prints_files`, but `git show --stat HEAD:a` also prints a file, summary or not."""
        return self.prints_files or self.name == "show"

    def _asks_for_summary(self) -> bool:
        before = ""
        for word in self.leading:
            free = not before.startswith("-") or "=" in before or before in _WITHOUT_VALUE
            if free and word.partition("=")[0] in _SUMMARIES:
                return True
            before = word
        return False


def form_of(words: Sequence[str]) -> Form:
    """`words` are git's arguments."""
    place = 0
    while place < len(words) and words[place].startswith("-"):
        place += 2 if words[place] in _TAKE_A_VALUE else 1
    name, rest = "".join(words[place : place + 1]), words[place + 1 :]
    if rest and rest[0] in _NESTED.get(name, ()):
        name, rest = f"{name} {rest[0]}", rest[1:]
    return Form(words[:place], name, rest)


def _is_option(word: str, letters: str | frozenset[str], names: Sequence[str]) -> bool:
    """Whether it may be one of these options: in a cluster, or abbreviated."""
    if word.startswith("--"):
        return word != "--" and any(name.startswith(word.partition("=")[0]) for name in names)
    return word.startswith("-") and any(letter in word for letter in letters)
