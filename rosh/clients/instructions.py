"""A few lines for an agent's instructions, made from the policy by asking the judge."""

import textwrap
import tomllib
from collections.abc import Iterable
from pathlib import Path

from rosh.base import resources
from rosh.base.paths import inside
from rosh.session import Session

_HABITS = Path(__file__).with_name("habits.toml")
_WRITES = {
    "refused": "You can write nowhere, not even a scratch file, so use pipes.",
    "scratch": 'You may write only in "$TMPDIR", which is emptied when the line ends.',
    "discarded": (
        "What a line writes lasts to the end of that line, and is then thrown away. So make and "
        "use a file in one line, and keep scratch files in /tmp."
    ),
    "draft": (
        "Your edits go into a draft, which later lines see. They reach the real files only when a "
        "person applies them, so say when they are ready. Keep scratch files in /tmp."
    ),
}


def paragraph(session: Session) -> str:
    policy = session.policy
    kinds: dict[str, list[str]] = {"allowed": [], "overlaid": [], "refused": []}
    for name, line in tomllib.loads(_HABITS.read_text()).items():
        judgement = session.preview(line)
        overlay = "overlay" in judgement.needs.openings
        kind = "refused" if judgement.verdict != "allow" else "overlaid" if overlay else "allowed"
        kinds[kind].append(name)
    # Of two rules with one pattern, the last counts.
    own = {r.pattern: r for r in policy.rules if not inside(r.source, resources.POLICIES)}.values()
    added = [r.pattern for r in own if r.verdict == "allow" and r.confine]
    free = [r.pattern for r in own if r.verdict == "allow" and not r.confine]
    denied = [r.pattern for r in (*own, *policy.project_rules) if r.verdict != "allow"]
    secrets = [r.pattern for r in (*policy.paths, *policy.project_paths) if r.verdict != "allow"]
    rows = [
        [
            f"Your shell is rosh, a guarded bash, under the policy `{policy.name}`.",
            _listing("Use it to look around, with commands such as {}.", added + kinds["allowed"]),
        ],
        [
            _WRITES[policy.writes],
            _listing("You can also run {}.", kinds["overlaid"]),
            _listing("As an exception, these may make changes: {}.", free),
        ],
        [
            "It refuses a line that would change the real files.",
            _listing("It also refuses {}.", denied + kinds["refused"]),
            "Do not use xargs, find -exec, timeout or bash -c." if policy.wrappers == "ask" else "",
            _listing("Files such as {} cannot be read.", secrets, 4),
        ],
        [
            "A refusal starts with `rosh: refused`, and then no part of the line has run.",
            "Follow its hint, or tell the user what you would change.",
            "Do not look for a way around it.",
        ],
        [
            "A row that starts with `rosh: note:` is no error, and not the command's output.",
            "It says why the answer may differ from plain bash's, as when a file was hidden.",
        ],
    ]
    texts = (" ".join(filter(None, sentences)) for sentences in rows)
    wrapper = textwrap.TextWrapper(100, "- ", "  ", break_long_words=False, break_on_hyphens=False)
    return "\n".join(wrapper.fill(text) for text in texts if text)


def _listing(sentence: str, items: Iterable[str], most: int = 24) -> str:
    names = [f"`{item}`" for item in dict.fromkeys(items)][:most]
    return sentence.format(", ".join(names)) if names else ""
