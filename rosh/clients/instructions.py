"""A paragraph for an agent's instructions, made from the policy by asking the judge."""

import textwrap
import tomllib
from collections.abc import Iterable
from pathlib import Path

from rosh.base import resources
from rosh.base.paths import inside
from rosh.session import Session

_HABITS = Path(__file__).with_name("habits.toml")


def paragraph(session: Session) -> str:
    policy = session.policy
    kinds: dict[str, list[str]] = {"allowed": [], "thrown away": [], "refused": []}
    for name, line in tomllib.loads(_HABITS.read_text()).items():
        judgement = session.preview(line)
        overlay = "overlay" in judgement.needs.openings
        kind = (
            "refused" if judgement.verdict != "allow" else "thrown away" if overlay else "allowed"
        )
        kinds[kind].append(name)
    # Of two rules with one pattern, the last counts.
    own = {r.pattern: r for r in policy.rules if not inside(r.source, resources.POLICIES)}.values()
    added = [r.pattern for r in own if r.verdict == "allow" and r.confine]
    free = [r.pattern for r in own if r.verdict == "allow" and not r.confine]
    denied = [r.pattern for r in (*own, *policy.project_rules) if r.verdict != "allow"]
    secrets = [r.pattern for r in (*policy.paths, *policy.project_paths) if r.verdict != "allow"]
    sentences = [
        f"Your shell is rosh, a read-only bash, under the policy `{policy.name}`.",
        _listing("Use it to look around, with commands such as {}.", added + kinds["allowed"]),
        _listing("You can run {}, but what they write is thrown away.", kinds["thrown away"]),
        _listing("As an exception, these may make changes: {}.", free),
        "It refuses a line that would change anything, such as a redirect to a file.",
        _listing("It also refuses {}.", denied + kinds["refused"]),
        "Do not use xargs, find -exec, timeout or bash -c." if policy.wrappers == "ask" else "",
        _listing("Files such as {} cannot be read.", secrets, 4),
        "A refusal starts with `rosh: refused`, and then no part of the line has run. Follow its",
        "hint, or tell the user what you would change. Do not look for a way around it.",
    ]
    text = " ".join(filter(None, sentences))
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def _listing(sentence: str, items: Iterable[str], most: int = 24) -> str:
    names = [f"`{item}`" for item in dict.fromkeys(items)][:most]
    return sentence.format(", ".join(names)) if names else ""
