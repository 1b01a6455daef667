"""The overlay: a view of the files in which a line's writes work, and leave the real ones alone.

bubblewrap.py   finding the program that makes the namespaces, and whether it works here
layers.py       which folders are covered, and how the secrets are kept out of the view
plan.py         what a process does inside the view, before it becomes bash
throwaway.py    one line's overlay, which boot.py enters and discarded.py reports on
lasting.py      one line in a draft: opening.py starts the draft's holder, joining.py enters its
                namespaces, and arranging.py makes the line's view, with the calls of mounts.py
missed.py       the note on a line that had to do without
"""

from rosh.base.obstacles import Obstacle
from rosh.run.overlay import bubblewrap, layers


def obstacle(path: str, workspace: str | None = None) -> Obstacle | None:
    """Why no overlay can be had here, if none can. `path` is a PATH."""
    program = bubblewrap.find(path, workspace)
    fault = bubblewrap.fault(program, workspace) if program else bubblewrap.MISSING
    return fault or layers.uncoverable(workspace)
