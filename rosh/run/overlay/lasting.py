"""One line in a draft: an overlay that lasts, and that all the draft's lines share."""

from __future__ import annotations

import os
from contextlib import suppress

from rosh.base.errors import RunError
from rosh.base.notes import Note, listing
from rosh.base.paths import inside, inside_any
from rosh.draft import bases, history, holder, store
from rosh.draft.store import Draft, read_list, write_list
from rosh.draft.view import NOWHERE, View
from rosh.run import sandbox
from rosh.run.overlay import bubblewrap, layers
from rosh.run.overlay.arranging import Arrangement, arrange, stale_files
from rosh.run.overlay.joining import join
from rosh.run.overlay.layers import PRIVATE
from rosh.run.overlay.opening import open_draft
from rosh.run.overlay.plan import Plan, prepare
from rosh.run.permit import Permit, Restrictions
from rosh.run.sandbox.confinement import JOURNAL
from rosh.run.scratch import Scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_MOST_STALE = 1 << 20  # bytes of names
_GIT_BEHIND = Note(
    "stale",
    "HEAD has moved outside the draft, but git in here keeps its own index and the branches that "
    "it changed; `git reset` renews the index",
)


class InDraft:
    """rosh.run.launch calls `plan`, `start`, `finish` and `close`, in turn."""

    def __init__(
        self, permit: Permit, restrictions: Restrictions, scratch: Scratch, draft: Draft
    ) -> None:
        self._permit, self._restrictions, self._scratch = permit, restrictions, scratch
        self._draft = draft
        self._visit: holder.Visit | None = None
        self._stale_list = scratch.create(".rosh-stale")
        self._stale = os.open(self._stale_list, os.O_RDONLY)

    def plan(self, bash: str, arguments: list[str], environment: dict[str, str]) -> None:
        draft, restrictions = self._draft, self._restrictions
        if fault := layers.uncoverable(draft.workspace):
            raise RunError(f"nothing was run: {fault}")
        program = bubblewrap.find(self._permit.environment.get("PATH", ""), draft.workspace)
        if not program:
            raise RunError(f"nothing was run: {bubblewrap.MISSING}")
        if inside(draft.shelf, draft.workspace):
            raise RunError(
                f"nothing was run: drafts are kept in {os.path.dirname(draft.shelf)}, which is in "
                "the workspace; set XDG_STATE_HOME to a folder outside it"
            )
        wanted = layers.choose(draft.workspace, restrictions.caches)
        with store.turn(draft):
            if os.path.exists(store.interrupted_apply(draft)):
                raise RunError(
                    "nothing was run: an apply was cut short; `roshctl draft list` undoes it"
                )
            if not draft.exists():
                store.create(draft)
            self._visit = open_draft(draft, program, wanted.covered)
            self._has_changed = bases.survey(draft, line_starts=True)
            covered = read_list(draft.path("layers"))
            writable = tuple(path for path in wanted.writable if inside_any(path, covered))
            own, journal = (*PRIVATE, self._scratch.path), f"{self._scratch.path}/{JOURNAL}"
            confinement = sandbox.confinement_for(restrictions, own, writable, journal)
            removed = self._withhold(confinement.masked, covered)
        self._git_is_behind = "git" in self._permit.text and history.is_behind(draft)
        if confinement.supervision:  # once the line is in the draft, nothing can be imported
            import rosh.run.supervisor.processes  # noqa: F401
        self._plan = Plan(
            confinement=confinement._replace(shared=True),
            removed={path: os.stat(os.path.dirname(path)).st_dev for path in removed},
            workspace=draft.workspace,
            bash=bash,
            arguments=tuple(arguments),
            environment=environment,
        )
        unreadable = self._scratch.create(".rosh-mask")
        os.chmod(unreadable, 0)
        masked = [*layers.to_mask(confinement.masked, removed), os.path.dirname(draft.shelf)]
        self._arrangement = Arrangement(
            covered, layers.installation(), masked, unreadable, self._scratch.path, None
        )

    def _withhold(self, secrets: frozenset[str], covered: list[str]) -> list[str]:
        """The secrets to delete from the view. They are listed, so as not to count as changes."""
        view, listed = View(self._draft), read_list(self._draft.path("withheld"))
        removed = [
            path
            for path in secrets
            if layers.removable(path, covered) and view.locate(path) in (path, NOWHERE)
        ]
        if not set(removed) <= set(listed):
            write_list(self._draft.path("withheld"), sorted({*listed, *removed}))
        return removed

    def start(self) -> NoReturn:
        """Become bash. The runner may have closed rosh's descriptors, so visit the holder again."""
        plan, folder = self._plan, self._permit.folder
        if not (visit := holder.visit(self._draft.path())):
            raise RunError("nothing was run: the draft was closed meanwhile")
        if "network" in plan.confinement.openings:
            del visit.namespaces["net"]
        terminal = next((_name_of(stream) for stream in (1, 0, 2) if os.isatty(stream)), None)
        on_terminal = any(map(os.isatty, (0, 1, 2)))
        # A process that leaves the terminal's foreground group could not read the keys.
        in_callers_group = on_terminal and os.getpgrp() != os.getpid()
        stale = os.open(self._stale_list, os.O_WRONLY)

        def look_and_arrange() -> None:
            names = stale_files(self._draft.workspace)
            os.write(stale, os.fsencode("".join(f"{name}\0" for name in names)))
            arrange(self._arrangement._replace(terminal=terminal))

        join(visit.namespaces, look_and_arrange, new_session=not on_terminal)
        prepare(plan)
        try:
            os.chdir(folder)
        except OSError as error:
            raise RunError(
                f"nothing was run: cannot enter {folder} in the draft: {error.strerror}"
            ) from None
        sandbox.system().confine(plan.confinement._replace(in_callers_group=in_callers_group))
        os.execve(plan.bash, plan.arguments, plan.environment)

    def finish(self, status: int) -> tuple[Note, ...]:
        stale = os.fsdecode(os.pread(self._stale, _MOST_STALE, 0)).split("\0")[:-1]
        notes = []
        if stale:
            message = (
                "the draft shows these as they were before they were replaced outside, since one "
                f"of its jobs has them open: {listing(stale)}"
            )
            notes.append(Note("stale", message))
        if self._git_is_behind:
            notes.append(_GIT_BEHIND)
        # The line has run. The next one surveys again, and `diff` says what cannot be read.
        with suppress(OSError, RecursionError), store.turn(self._draft):
            if self._draft.exists():  # else it was discarded meanwhile
                changed = bases.survey(self._draft, stale=stale) or self._has_changed
                announced = os.path.exists(self._draft.path("announced"))
                if not announced and (changed or bases.written_lately(self._draft)):
                    notes += self._announce()
        return tuple(notes)

    def _announce(self) -> list[Note]:
        from rosh.draft.changes import compare

        changes = compare(self._draft, self._plan.environment, lambda path: False).changes
        if not changes:
            return []
        write_list(self._draft.path("announced"), [])
        message = (
            "changes are kept in a draft until a person runs `roshctl draft apply`: "
            f"{listing(change.path for change in changes)}"
        )
        return [Note("draft", message)]

    def close(self) -> None:
        os.close(self._stale)
        if self._visit:
            self._visit.close()


def _name_of(terminal: int) -> str | None:
    try:
        return os.ttyname(terminal)
    except OSError:
        return None  # it belongs to another /dev, as in a container
