"""Making the context in which lines are decided: the policy, the place and the machine."""

from __future__ import annotations

import os

from rosh.base.call import Call
from rosh.core.environment import cleaned, find_workspace
from rosh.judge.context import Context
from rosh.judge.files.disk import Disk
from rosh.policy import load
from rosh.policy.model import Policy
from rosh.run import sandbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rosh.base.obstacles import Obstacle
    from rosh.draft.store import Draft


def load_context(inherited: Mapping[str, str], folder: str, choice: str | None = None) -> Context:
    """The context of a shell that starts in `folder`. Raises PolicyError or UsageError."""
    workspace = find_workspace(folder, inherited.get("HOME"))
    context = under(load(choice, inherited, workspace or folder), inherited, folder, workspace)
    draft_of(context)  # a bad name is reported before any line is typed
    return context


def draft_of(context: Context) -> Draft | None:
    """The draft in which the context's lines run. Raises UsageError for a bad ROSH_DRAFT."""
    if context.policy.writes != "draft" or not context.workspace:
        return None
    from rosh.draft import store

    return store.chosen(context.trusted, context.workspace)


def nearest_folder(context: Context, folder: str) -> str:
    """The folder, or the nearest one above it that a line can still enter."""
    while folder != "/":
        place = _as_lines_see(context, folder)
        if os.path.isdir(place) and os.access(place, os.X_OK):
            break
        folder = os.path.dirname(folder) or "/"
    return folder


def _as_lines_see(context: Context, folder: str) -> str:
    """Where on the disk to find a folder that a line has entered.

    That is the folder itself, unless lines run in a draft, which may have made or deleted it.
    """
    if not (draft := draft_of(context)):
        return folder
    from rosh.draft.view import View

    disk = Disk(walk=False)
    disk.view = View(draft)
    return disk.locate(disk.resolve(folder))


def under(
    policy: Policy, inherited: Mapping[str, str], folder: str, workspace: str | None
) -> Context:
    """Like `load_context`, for a policy that is already loaded."""
    environment = cleaned(inherited, policy, workspace)
    no_sandbox: str | None = "it is switched off"
    if policy.sandbox != "off":
        no_sandbox = _clause(sandbox.obstacle())

    def no_overlay() -> str | None:
        from rosh.run import overlay

        return _clause(overlay.obstacle(environment["PATH"], workspace))

    def no_supervisor() -> str | None:
        return _clause(sandbox.system().supervisor_obstacle())

    return Context(
        policy,
        folder,
        workspace,
        inherited,
        environment,
        Call(),
        no_sandbox,
        no_overlay,
        no_supervisor,
    )


def _clause(obstacle: Obstacle | None) -> str | None:
    return obstacle.clause if obstacle else None
