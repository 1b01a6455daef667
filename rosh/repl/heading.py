"""What stands before the `$`: the folder, the branch, the policy, and a status that is not 0."""

from collections.abc import Iterator

from rosh.line import Shell
from rosh.messages import escape
from rosh.repl.git import branch


def heading(shell: Shell) -> Iterator[tuple[str, str]]:
    """Pairs of a style and a text."""
    folder, home = shell.folder, shell.inherited.get("HOME", "").rstrip("/")
    if home and f"{folder}/".startswith(f"{home}/"):
        folder = "~" + folder.removeprefix(home)
    yield "class:folder", escape(folder)
    if name := branch(shell.folder):
        yield "class:branch", f" ({escape(name)})"
    yield "class:policy", f" {escape(shell.policy.name)}"
    if status := shell.call.state and shell.call.state.status:
        yield "class:failure", f" [{status}]"
