"""The policy's path rules as git attributes, which no attribute of the repository overrides."""

from __future__ import annotations

import os

from rosh.git.files import CONFIG_LIMIT, read
from rosh.guard.rules import Rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

DRIVER = "rosh-secret"
_MOST_STARS = 8


def for_secrets(rules: Rules, tops: Iterable[str]) -> Iterator[str]:
    """Lines that give each secret the diff driver DRIVER. Git's paths start at one of `tops`.

    Each layer has a macro of its own, so that its exceptions undo nothing but its own rules.
    """
    for number, layer in enumerate(rules.layers):
        macro = f"{DRIVER}-{number}"
        # Without -whitespace, `git diff --check` would print a secret's faulty lines.
        yield f"[attr]{macro} diff={DRIVER} -whitespace"
        for top in tops:
            for pattern, hides in layer:
                for glob in _globs(pattern, top, hides):
                    yield f"{_quoted(glob)} {macro if hides else '-' + macro}"


def for_file(path: str, attribute: str) -> str:
    return f"{_quoted('/' + _escaped(path, '*?['))} {attribute}"


def shadow(common_dir: str, folder: str, lines: Iterable[str]) -> None:
    """Make `folder` a stand-in for git's own, with these lines at the end of info/attributes.

    That file outranks every other, and GIT_COMMON_DIR is the only way to put another in its place.
    """
    os.mkdir(f"{folder}/info")
    for inner, replaced in (("", "info"), ("/info", "attributes")):
        for name in os.listdir(common_dir + inner) if os.path.isdir(common_dir + inner) else ():
            if name != replaced:
                os.symlink(f"{common_dir}{inner}/{name}", f"{folder}{inner}/{name}")
    with open(f"{folder}/info/attributes", "wb") as file:
        file.write(read(f"{common_dir}/info/attributes", CONFIG_LIMIT) or b"")
        file.write(os.fsencode("".join(f"\n{line}" for line in lines) + "\n"))


def _globs(pattern: str, top: str, hides: bool) -> Iterator[str]:
    """In the policy a star crosses slashes. In git only `/**/` does."""
    if "/" not in pattern:
        yield _escaped(pattern, "[!")
        return
    for rest in _rests(pattern, top.rstrip("/") + "/"):
        first, *pieces = _escaped(rest, "[").split("*")
        if len(pieces) > _MOST_STARS:  # each star doubles the lines, so err towards hiding
            if hides:
                yield from (f"/{first}*", f"/{first}*/**")
            continue
        globs = [f"/{first}"]
        for piece in pieces:
            globs = [glob + star + piece for glob in globs for star in ("*", "*/**/*")]
        yield from globs


def _rests(pattern: str, start: str) -> set[str]:
    """The patterns for what may follow `start` in a path that matches."""
    rests = {pattern}
    for character in start:
        rests |= {rest.lstrip("*") for rest in rests}
        starred = {rest for rest in rests if rest.startswith("*")}
        rests = starred | {rest[1:] for rest in rests - starred if rest[:1] in (character, "?")}
    return rests - {""}


def _escaped(text: str, special: str) -> str:
    return "".join(f"\\{letter}" if letter in f"\\{special}" else letter for letter in text)


def _quoted(glob: str) -> str:
    return '"' + _escaped(glob, '"').replace("\n", "\\n") + '"'
