"""Programs that read whole trees, and how they are made to skip the secrets in them."""

from __future__ import annotations

import os

from rosh.judge.bash.expansion import Argument
from rosh.judge.bash.scope import UNKNOWN
from rosh.judge.command import multicall
from rosh.judge.command.invocation import Invocation
from rosh.judge.command.options import Parsed
from rosh.judge.files import paths

_MOST_EXCLUDES = 200


def check(invocation: Invocation, parsed: Parsed, trees: list[tuple[Argument, str]]) -> None:
    inquiry, exclude = invocation.inquiry, parsed.entry.exclude
    secrets: dict[str, str] = {}
    holders: dict[str, str] = {}
    for word, real in trees:
        found = paths.search(inquiry, word, real, invocation.follows)
        secrets.update(found)
        holders.update(dict.fromkeys(found, real))
    if not secrets:
        return
    from rosh.judge.programs import left_out

    for real, tree in list(holders.items()):
        # Skipping every `config` would drop the project's own, so all of git's folder is skipped.
        if real.endswith("/.git/config") and left_out.would_read(inquiry, parsed, tree, real):
            folder = os.path.dirname(real)
            if exclude and folder != tree:
                del secrets[real], holders[real]
                secrets[folder], holders[folder] = ".git", tree
    left_out.note_search(inquiry, parsed, invocation.folders[-1], holders)
    # Even a searcher that is told to skip a secret can reach it, by a link or by `rg --iglob`.
    inquiry.needs.mark_exposed()
    if exclude and not multicall.behind(inquiry, invocation.words[0]):  # BusyBox has no such option
        _skip(invocation, parsed, secrets, [real for _, real in trees])


def _skip(
    invocation: Invocation, parsed: Parsed, secrets: dict[str, str], trees: list[str]
) -> None:
    """Add options that make the searcher skip the secrets.

    The kernel hides the secrets in any case. But a searcher that meets an unreadable file fails,
    which would break `&&`. `secrets` has the name under which the trees hold each real path.
    """
    names = set(secrets.values())
    skipped = {name for name in names if _can_skip(invocation, parsed, name, secrets, trees)}
    options = {
        parsed.entry.exclude[-1 if os.path.isdir(real) else 0].replace("{}", name)
        for real, name in secrets.items()
        if name in skipped
    }
    # The options go after the searcher's own, since the last option that matches a name wins.
    last = parsed.arguments[parsed.last_option] if parsed.last_option >= 0 else invocation.words[0]
    if not parsed.unlisted and not parsed.lacks_value and len(options) <= _MOST_EXCLUDES:
        invocation.insert(last, options)


def _can_skip(
    invocation: Invocation, parsed: Parsed, name: str, secrets: dict[str, str], trees: list[str]
) -> bool:
    """Whether skipping everything of this name leaves out no ordinary file."""
    import re

    known = invocation.inquiry.secrets
    if not re.fullmatch(r"(?a)[\w.-]+", name):
        return False
    if name == ".git" or known.rule(f"/{UNKNOWN}/{name}"):  # the second is a secret in any folder
        return True
    operands = [word.text for word in parsed.operands]
    if any(UNKNOWN in text or os.path.basename(text.rstrip("/")) == name for text in operands):
        return False
    present = sum(known.search(tree, invocation.follows).names.count(name) for tree in trees)
    return present == list(secrets.values()).count(name)
