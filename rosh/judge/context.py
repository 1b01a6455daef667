"""All that a verdict depends on, beside the line and the disk."""

from __future__ import annotations

from rosh.base.call import Call
from rosh.base.records import Record
from rosh.policy.model import Policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Literal


class Context(Record):
    """Where and how a line would run. rosh.core.context makes one."""

    policy: Policy
    folder: str
    workspace: str | None
    inherited: Mapping[str, str]  # the caller's variables, secrets included
    environment: Mapping[str, str]  # as bash will get them
    call: Call
    no_sandbox: str | None  # why the kernel cannot confine a line here
    # why it can have no overlay; a function, since finding out is slow
    no_overlay: Callable[[], str | None]
    no_supervisor: Callable[[], str | None]  # why it can have no supervisor
    # For a command that the broker judges alone: whether the line computed any of its words.
    brokered: Literal["literal", "computed"] | None = None

    @property
    def trusted(self) -> Mapping[str, str]:
        """The caller's variables that may steer rosh itself. A locked account has none."""
        return {} if self.policy.locked else self.inherited

    @property
    def untrusted_path(self) -> list[str]:
        """The folders of the caller's PATH that a line does not get, such as the workspace's."""
        callers, kept = self.trusted.get("PATH", ""), self.environment["PATH"]
        if callers in ("", kept):
            return []
        return [folder for folder in callers.split(":") if folder not in kept.split(":")]

    @property
    def home(self) -> str | None:
        return self.environment.get("HOME")
