"""The notes on a supervised line, from its journal."""

from __future__ import annotations

import os

from rosh.base.notes import Note, listing
from rosh.base.paths import inside, inside_any
from rosh.run.permit import Permit
from rosh.run.supervisor import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_SEPARATORS_TO_SPACES = str.maketrans(dict.fromkeys("\"'=;|&()<", " "))


def notes_on(permit: Permit, descriptor: int, status: int) -> Iterator[Note]:
    assert permit.restrictions and permit.restrictions.supervision
    policy = f"the {permit.restrictions.supervision.policy} policy"
    events, folder = journal.read(descriptor, failed=status != 0), os.path.realpath(permit.folder)

    def named(paths: list[str]) -> str:
        return listing(path.removeprefix(folder + "/") for path in paths)

    if "lost" in events:
        yield Note("supervisor", "the line was ended, since the process that supervised it died")
    if paths := events.get("secret"):
        what = "secret files were" if paths[1:] else "a secret file was"
        yield Note("hidden-secret", f"{what} hidden from the line: {named(paths)}")
    if paths := _not_ignored(permit, events.get("unstaged", [])):
        yield Note("left-out", f"git left these untracked, since they are secret: {named(paths)}")
    if "network" in events:
        yield Note("closed-socket", f"the line tried to use the network, which {policy} closes")
    if paths := events.get("service"):
        message = f"the line tried to reach a local service, which {policy} closes"
        yield Note("closed-socket", f"{message}: {named(paths)}")
    # A tool that succeeds has done without its cache, as cargo does without its lock there.
    spared = () if status else [os.path.realpath(path) for path in permit.restrictions.caches]
    if paths := [path for path in events.get("write", ()) if not inside_any(path, spared)]:
        yield Note(
            "refused-write",
            f"the line tried to write where {policy} does not let it: {named(paths)}",
        )
    if "overlay" in permit.restrictions.openings:
        sought = events.get("missing", []) + (_spelled(permit) if status else [])
        if paths := [path for path in dict.fromkeys(sought) if os.path.lexists(path)]:
            yield Note("not-shown", f"the line has a /tmp of its own, which lacks {listing(paths)}")


def _not_ignored(permit: Permit, paths: list[str]) -> list[str]:
    """Git would have left the ignored ones alone anyway."""
    if not paths or not permit.workspace:
        return paths
    from rosh.git.ignoring import Ignoring

    top = os.path.realpath(permit.workspace)
    ignoring = Ignoring(top, permit.environment, lambda path: b"")
    return [
        path
        for path in paths
        if not (inside(path, top) and ignoring.ignores(os.path.relpath(path, top), False))
    ]


def _spelled(permit: Permit) -> list[str]:
    """The paths under /tmp in the line's text. Only opens are supervised, and `ls` makes none."""
    words = permit.text.translate(_SEPARATORS_TO_SPACES).split()
    paths = [os.path.normpath(word) for word in words if word.startswith("/tmp/")]
    shown = [os.path.realpath(place) for place in (permit.workspace, permit.folder) if place]
    return [
        p for p in paths if p != "/tmp" and not any(inside(p, s) or inside(s, p) for s in shown)
    ]
