"""The files that `find -exec` hands to a program that only reads them.

They lie in trees that the line names, so those can be searched for secrets, as for `grep -r`.
"""

from __future__ import annotations

import os
from fnmatch import fnmatchcase
from itertools import pairwise

from rosh.base.paths import inside
from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command.invocation import RUNNING_ROLES, Invocation
from rosh.judge.command.options import Parsed, specs_of
from rosh.judge.files import paths
from rosh.judge.programs import left_out
from rosh.policy.entry import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Role

# With these a program could take a path from another folder, or hand it on.
_INDIRECT: frozenset[Role] = RUNNING_ROLES | {"DIR"}
# With these find may see little of a tree, and searching all of it would be the slower way.
_PARTIAL = ("-maxdepth", "-prune", "-quit", "-xdev", "-mount")
_BY_NAME = {"-name", "-iname", "-type", "-o", "-or", "-exec", "-ok"}


def search(invocation: Invocation, parsed: Parsed, flag: Argument, words: list[Argument]) -> bool:
    """Search find's trees for secrets, and say whether that was done.

    It is done only if it would turn up every secret that the command can be given.
    """
    inquiry, entry = invocation.inquiry, parsed.entry
    if entry.syntax != "find" or flag.text not in ("-exec", "-ok") or not words:
        return False
    if any(given.text in _PARTIAL for given, _, _ in parsed.given):
        return False
    marked = [w.text for w in words if any(mark in w.text for mark in entry.placeholders)]
    if not marked or not set(marked) <= set(entry.placeholders):
        return False
    if not _only_reads(inquiry.policy.commands.get(words[0].text)):
        return False
    starts = parsed.operands or [invocation.words[0]._replace(text=entry.default)]
    trees = [(start, _tree(invocation, start.text)) for start in starts]
    if any(real == UNKNOWN for _, real in trees):
        return False
    missed = set()
    for start, real in trees:
        # Whether or not find follows a link, the program that is given its name does.
        for path, name in paths.search(inquiry, start, real, follow=True).items():
            inquiry.needs.mark_exposed()
            components = [name, *path.removeprefix(real).split("/")]
            if not inside(path, real) or _may_choose(parsed, components):
                missed.add(path)
    left_out.note_files(inquiry, invocation.folders[-1], list(missed))
    return True


def _may_choose(parsed: Parsed, names: list[str]) -> bool:
    """Whether find's tests may pass a path with these components. Only a note depends on it."""
    words = [word.text for word in parsed.arguments]
    tests = {flag.text for flag, _, _ in parsed.given}
    negated = any(a in ("!", "-not") and b != "-path" for a, b in pairwise(words))
    widened = "," in words or (tests & {"-o", "-or"} and not tests <= _BY_NAME)
    patterns = [
        values[0].text.lower().replace(UNKNOWN, "*")
        for flag, _, values in parsed.given
        if flag.text in ("-name", "-iname") and values
    ]
    if negated or widened or not patterns:
        return True
    return any(fnmatchcase(name.lower(), pattern) for name in names for pattern in patterns)


def _only_reads(entry: Entry | None) -> bool:
    if not entry or entry.builtin or entry.subcommands or not entry.operands:
        return False
    last = entry.operands[-1]
    direct = all(_INDIRECT.isdisjoint(spec.roles) for spec in specs_of(entry))
    return direct and last.repeats and last.roles in (("FILE",), ("TREE",))


def _tree(invocation: Invocation, start: str) -> str:
    """The real place of a starting point that is an ordinary folder, or else UNKNOWN."""
    inquiry, path = invocation.inquiry, paths.absolute(invocation.folders[-1], start)
    if start.startswith(("-", "+", "@")):  # its files could pass for options
        return UNKNOWN
    real = inquiry.disk.resolve(path)
    if real == UNKNOWN or not os.path.isdir(real) or real.split("/")[1] in ("", "proc", "dev"):
        return UNKNOWN
    closed = inquiry.secrets.rule(real) or inquiry.secrets.rule(os.path.normpath(path))
    return UNKNOWN if closed else real
