"""The note on a line that had to do without its overlay."""

from rosh.base.notes import Note
from rosh.run.permit import Restrictions

_SYMPTOMS = ("refused-write", "closed-socket")


def with_the_fix(
    notes: tuple[Note, ...], restrictions: Restrictions, status: int
) -> tuple[Note, ...]:
    """Add the note if something was refused. With no supervisor to tell, add it on any failure."""
    refused = any(note.code in _SYMPTOMS for note in notes)
    if not refused and (restrictions.supervision or not status):
        return notes
    message = (
        "with no overlay, the workspace is read-only and the line has no loopback: write to "
        f"$TMPDIR, or have a person run `roshctl doctor` outside rosh, since "
        f"{restrictions.no_overlay}"
    )
    return (*notes[:2], Note("no-overlay", message), *notes[2:])  # only three are shown
