"""Hiding secrets on a machine that has no supervisor: rosh searches for them beforehand."""

from __future__ import annotations

import os

from rosh.base.notes import Note, listing
from rosh.base.paths import inside
from rosh.base.text import quoted
from rosh.git import repository
from rosh.judge.inquiry import Inquiry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rosh.base.terms import Spanned

# Outside a workspace, `cat $file` must not wait for a search of the whole machine.
MOST_NAMES = 50_000


def check(inquiry: Inquiry, line: Spanned, obstacle: str) -> None:
    context, needs = inquiry.context, inquiry.needs
    for folder in {inquiry.top_folder, *needs.listed}:
        if folder == context.workspace:
            found = inquiry.secrets.search(folder, follow=False)
        elif context.workspace and inside(folder, context.workspace):
            continue
        else:
            found = inquiry.secrets.search(folder, follow=False, most=MOST_NAMES)
        needs.nearby.update(found.secrets)
        needs.unsearched.update(found.gaps)
    if needs.unsearched:
        folder = quoted(min(needs.unsearched))
        message = f"{folder} cannot be searched for secrets to its end, and {obstacle}"
        hint = "name the files, or a smaller folder; a person can run `roshctl doctor` outside rosh"
        inquiry.ask("unsearched", message, line, hint)


def note_tracked(inquiry: Inquiry, obstacle: str) -> None:
    """Only a supervisor can let git read a secret that is hidden from the line's other programs."""
    needs, start = inquiry.needs, inquiry.top_folder
    hidden = needs.nearby | needs.secrets
    own = repository.find(start) if needs.exposed and hidden else None
    uses_git = needs.repositories or "overlay" in needs.openings
    if own and uses_git and (tracked := repository.tracked(own, hidden)):
        names = listing(sorted(os.path.relpath(path, start) for path in tracked))
        message = f"git may take these hidden secrets for changed, since {obstacle}: {names}"
        needs.notes.append(Note("hidden-secret", message))
