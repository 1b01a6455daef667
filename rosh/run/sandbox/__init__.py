"""The kernel layer, behind one small interface. Linux is its only implementation."""

from __future__ import annotations

from rosh.base.obstacles import Obstacle
from rosh.run.sandbox.confinement import Confinement
from rosh.run.sandbox.linux import Linux

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Protocol

    from rosh.run.permit import Restrictions

    class Sandbox(Protocol):
        def obstacle(self) -> Obstacle | None:
            """Why no line can be confined here, if none can."""

        def supervisor_obstacle(self) -> Obstacle | None:
            """Why no line can be supervised here, if none can."""

        def can_hide(self, paths: Iterable[str]) -> bool:
            """Whether these can be hidden without a supervisor, and their neighbours still read."""

        def level(self) -> int:
            """How much the system can enforce. Ask only where there is no obstacle."""

        def expect(self, hidden: frozenset[str]) -> None:
            """Get ready to hide these, reusing the work that was done for earlier lines.

            This is for a process with one thread whose lines read no terminal and no named file
            as input. Once it has called this, it must do so just before each confined line.
            """

        def confine(self, confinement: Confinement) -> None:
            """Confine this process and all that it starts, for good. Raises OSError.

            For a supervised line this returns in a descendant, which is to become bash.
            """


def system() -> Sandbox:
    return Linux()


def obstacle() -> Obstacle | None:
    return system().obstacle()


def confinement_for(
    restrictions: Restrictions,
    own: tuple[str, ...],
    layers: tuple[str, ...] = (),
    journal: str | None = None,
) -> Confinement:
    """A permit's restrictions, with the folders that the runner has made writable."""
    hidden, openings = restrictions.hidden, restrictions.openings
    supervision = restrictions.supervision
    return Confinement(system().level(), hidden, openings, own, layers, supervision, journal)
