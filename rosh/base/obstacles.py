"""Why this machine cannot give a line a sandbox, a supervisor or an overlay."""

from __future__ import annotations

from rosh.base.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    ObstacleCode = Literal[
        "system",  # it is not Linux
        "machine",  # the processor or the Python is of another kind
        "no-landlock",
        "landlock-off",
        "landlock-blocked",
        "no-seccomp",
        "no-listener",  # nothing can answer a line's system calls
        "no-tracing",  # nothing can read their arguments
        "no-bubblewrap",  # it is missing, or too old
        "no-namespaces",
        "mount-inside",  # the workspace has another mount in it
    ]


class Obstacle(Record):
    code: ObstacleCode
    clause: str  # for people; it completes a sentence after "since" or "but"

    def __str__(self) -> str:
        return self.clause
