"""git-upload-pack's guard. A clone cannot leave a file out, so it is all or nothing."""

from __future__ import annotations

import os

from rosh.base.text import quoted
from rosh.guard.program import Program, Refusal, content, memory_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import NoReturn

_SUFFIXES = ("/.git", "", ".git/.git", ".git")  # what git tries after a repository's name


def run(server: Program, arguments: list[str]) -> NoReturn:
    git = Program("git", server.environment)
    names = [os.path.expanduser(word).rstrip("/") for word in arguments]
    for place in filter(os.path.exists, (name + suffix for name in names for suffix in _SUFFIXES)):
        if secret := next(_secrets_in(git, place), None):
            raise Refusal(
                f"the repository's history holds a secret, {quoted(secret)}",
                "copy the other files with scp or rsync; an administrator can allow that path",
            )
    server.become(arguments)


def _secrets_in(git: Program, place: str) -> Iterator[str]:
    """The secrets that a client could ask for, if `place` is git's own folder or points to one."""
    chosen = f"--git-dir={place}"
    if not git.ask([chosen, "rev-parse", "--git-dir"]):
        return
    listing, errors = memory_file(), memory_file()
    command = [chosen, "--no-replace-objects", "rev-list", "--objects", "--all", "--reflog"]
    if git.call(command, memory_file(), listing, errors):
        raise Refusal("its history cannot be searched for secrets", os.fsdecode(content(errors)))
    top = os.path.realpath(place.removesuffix("/.git"))
    paths = {row.partition(" ")[2] for row in os.fsdecode(content(listing)).split("\n")}
    yield from (path for path in sorted(paths) if path and git.rules.hides(f"{top}/{path}"))
