"""What a guard asks git about the repository before it lets a command run."""

from __future__ import annotations

import os

from rosh.git.forms import Form
from rosh.guard.program import Program, Refusal, memory_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class Repository:
    """The repository that this command uses, as git itself describes it."""

    def __init__(self, git: Program, form: Form) -> None:
        self._git, self._own = git, form.own
        # Git gives only two answers if there is no work tree, and none outside a repository.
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
