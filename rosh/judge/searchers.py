"""Programs that read whole trees, and how they are made to skip the secrets in them."""

import os

from rosh.hints import TYPE_CHECKING, re
from rosh.judge import paths
from rosh.judge.expansion import Argument
from rosh.judge.options import Reading

if TYPE_CHECKING:
    from rosh.judge.roles import Use

_MOST_EXCLUDES = 200


def check(use: "Use", reading: Reading, trees: list[tuple[Argument, str]]) -> None:
    account, exclude = use.account, reading.entry.exclude
    secrets: dict[str, str] = {}
    for word, real in trees:
        secrets.update(paths.search(account, word, real, use.follows))
    if not secrets:
        return
    # The kernel hides the secrets. But a searcher that meets an unreadable file fails, which would
    # break `&&`, so have it skip them where skipping by name is unlikely to drop another file.
    options = {
        exclude[-1 if os.path.isdir(real) else 0].replace("{}", name)
        for real, name in secrets.items()
        if exclude
        and re.fullmatch(r"(?a)[\w.-]+", name)
        and (name[0] == "." or account.secrets.rule(f"/\0/{name}"))
    }
    # They go after its last option, because the last word on a name is the one that it obeys.
    last = reading.arguments[reading.last_option] if reading.last_option >= 0 else use.words[0]
    hungry = any(slot.roles and not slot.optional and not v for _, slot, v in reading.given)
    if reading.unlisted or hungry or len(options) > _MOST_EXCLUDES or not use.add(last, options):
        options = set()
    account.exposed |= len(options) < len(set(secrets.values()))
