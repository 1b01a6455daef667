"""What stands before the `$`: the folder, the branch, the policy, and a status that is not 0."""

from collections.abc import Iterator

from rosh.base.paths import inside
from rosh.base.text import escape
from rosh.core.context import draft_of
from rosh.repl.git import branch
from rosh.session import Session


def heading(session: Session) -> Iterator[tuple[str, str]]:
    """Pairs of a style and a text."""
    folder, home = session.folder, session.context.inherited.get("HOME", "").rstrip("/")
    if home and inside(folder, home):
        folder = "~" + folder.removeprefix(home)
    yield "class:folder", escape(folder)
    if name := branch(session.folder):
        yield "class:branch", f" ({escape(name)})"
    policy = session.policy.name
    if draft := draft_of(session.context):
        policy = f"draft:{draft.name}" if policy == "draft" else f"{policy} draft:{draft.name}"
    yield "class:policy", f" {escape(policy)}"
    if status := session.state and session.state.status:
        yield "class:failure", f" [{status}]"
