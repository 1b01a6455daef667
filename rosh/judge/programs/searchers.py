"""Programs that read whole trees, and how they are made to skip the secrets in them."""

from __future__ import annotations

import os

from rosh.judge.bash.expansion import Argument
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
    from rosh.judge.programs import reach

    for real, tree in list(holders.items()):
        # Skipping every `config` would drop the project's own, so all of git's folder is skipped.
        if real.endswith("/.git/config") and reach.reaches(inquiry, parsed, tree, real):
            folder = os.path.dirname(real)
            if exclude and folder != tree:
                del secrets[real], holders[real]
                secrets[folder], holders[folder] = ".git", tree
    reach.note_left_out(inquiry, parsed, invocation.folders[-1], holders)
    import re

    # The kernel hides the secrets. But a searcher that meets an unreadable file fails, which would
    # break `&&`, so have it skip them where skipping by name is unlikely to drop another file.
    options = {
        exclude[-1 if os.path.isdir(real) else 0].replace("{}", name)
        for real, name in secrets.items()
        if exclude
        and re.fullmatch(r"(?a)[\w.-]+", name)
        and (name[0] == "." or inquiry.secrets.rule(f"/\0/{name}"))
    }
    # The options go after the searcher's own, since the last option that matches a name wins.
    last = parsed.arguments[parsed.last_option] if parsed.last_option >= 0 else invocation.words[0]
    lacks_value = any(spec.roles and not spec.optional and not v for _, spec, v in parsed.given)
    if (
        parsed.unlisted
        or lacks_value
        or len(options) > _MOST_EXCLUDES
        or not invocation.insert(last, options)
    ):
        options = set()
    if len(options) < len(set(secrets.values())):
        inquiry.needs.mark_exposed()
