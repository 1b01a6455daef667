"""What a person may have meant by a name that is not a program's."""

import shutil
from difflib import get_close_matches

from rosh.judge.judgement import Judgement
from rosh.repl.memory import Memory
from rosh.repl.plan import OWN
from rosh.repl.usable import Probe

# Names that people type from habit, and the answer to each.
_HABITS = {
    **dict.fromkeys(("q", "quit", "bye"), "`exit` or Ctrl-D leaves rosh"),
    "cls": "`clear` clears the screen",
    "ll": "bash's aliases are not read; alias ll='ls -l' makes this one",
    "la": "bash's aliases are not read; alias la='ls -A' makes this one",
}


def guess(judgement: Judgement, memory: Memory) -> str | None:
    """Advice on the first refused name that is neither described nor installed."""
    session = memory.session
    for step in judgement.steps:
        name = step.words[0]
        if step.entry or step.verdict == "allow":
            continue
        if name.startswith("!"):
            return "only `!!` and `!$` recall the last line; Up and Ctrl-R find earlier ones"
        path = session.context.inherited.get("PATH", "")
        if not name[:1].isalnum() or shutil.which(name, path=path):
            continue
        if name in _HABITS:
            return _HABITS[name]
        known = sorted({*Probe(session).programs(name[0]), *OWN, *memory.aliases})
        # Two swapped letters leave a short name too unlike itself for difflib.
        swapped = [other for other in known if sorted(other) == sorted(name)]
        for close in swapped or get_close_matches(name, known, 1, 0.75):
            return f"there is no `{name}`; did you mean `{close}`?"
    return None
